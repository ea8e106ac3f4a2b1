package aws

import (
	"cmp"
	"context"
	"slices"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/kedge/kedge/executors"
)

const vpcNotFound = "InvalidVpcID.NotFound"

// ipamFields are how a VPC or a subnet would take its addresses from an IPAM pool.
var ipamFields = []string{
	"ipv4IpamPoolId", "ipv4IpamPoolIdRef", "ipv4IpamPoolIdSelector", "ipv4NetmaskLength", "ipv6IpamPoolId", "ipv6NetmaskLength",
}

type vpc struct {
	Region              *string           `json:"region,omitzero" kedge:"immutable"`
	CIDRBlock           *string           `json:"cidrBlock,omitzero" kedge:"required,immutable"`
	InstanceTenancy     *string           `json:"instanceTenancy,omitzero"`
	AssignGeneratedIPv6 *bool             `json:"assignGeneratedIpv6CidrBlock,omitzero"`
	IPv6BorderGroup     *string           `json:"ipv6CidrBlockNetworkBorderGroup,omitzero" kedge:"immutable"`
	DNSSupport          *bool             `json:"enableDnsSupport,omitzero"`
	DNSHostnames        *bool             `json:"enableDnsHostnames,omitzero"`
	AddressUsageMetrics *bool             `json:"enableNetworkAddressUsageMetrics,omitzero"`
	Tags                map[string]string `json:"tags,omitzero"`

	ID                *string `json:"id,omitzero" kedge:"output"`
	ARN               *string `json:"arn,omitzero" kedge:"output"`
	OwnerID           *string `json:"ownerId,omitzero" kedge:"output"`
	DHCPOptionsID     *string `json:"dhcpOptionsId,omitzero" kedge:"output"`
	IPv6CIDRBlock     *string `json:"ipv6CidrBlock,omitzero" kedge:"output"`
	IPv6AssociationID *string `json:"ipv6AssociationId,omitzero" kedge:"output"`
}

func vpcReader() ec2Reader[vpc, ec2types.Vpc] {
	return ec2Reader[vpc, ec2types.Vpc]{
		notFound: vpcNotFound, idFilter: "vpc-id", describe: describeVPCs, observe: observeVPC,
		id: func(v ec2types.Vpc) *string { return v.VpcId },
	}
}

func vpcKind() executors.Kind {
	reader := vpcReader()
	return executors.Define(executors.Definition[*client, vpc]{
		Schema:      upboundSchema("ec2/VPC", []string{"v1beta1"}, ipamFields...),
		Consistency: ec2Consistency, ListBatch: ec2FilterValues,
		Calls:     taggedEC2Calls("DescribeVpcs DescribeVpcAttribute CreateVpc DeleteVpc ModifyVpcAttribute ModifyVpcTenancy AssociateVpcCidrBlock DisassociateVpcCidrBlock"),
		SweepCost: "1 call for each 200, and 1 each for each declared DNS or metrics flag",
		Find:      reader.find, Read: readVPC, List: reader.list,
		Create: createVPC, Update: updateVPC, Tag: tagEC2[vpc], Delete: deleteVPC,
		Normalize: func(want, have *vpc) {
			acceptIf(sameCIDR, &want.CIDRBlock, have.CIDRBlock)
			if have.IPv6CIDRBlock == nil { // the border group is chosen along with the block
				want.IPv6BorderGroup = nil
			}
		},
	})
}

func vpcsNamedBy(call *trailRecord) []string {
	if call.is("CreateVpc", "DeleteVpc", "ModifyVpcAttribute", "ModifyVpcTenancy", "AssociateDhcpOptions",
		"AssociateVpcCidrBlock", "DisassociateVpcCidrBlock") {
		return ec2Subject(call, "vpc")
	}
	return ec2Retagged(call, "vpc-")
}

func describeVPCs(c *client, q ec2Query) pager[ec2types.Vpc] {
	pages := ec2.NewDescribeVpcsPaginator(c.ec2, &ec2.DescribeVpcsInput{VpcIds: q.ids, Filters: q.filters, MaxResults: q.pageSize})
	return pagesOf(pages, func(p *ec2.DescribeVpcsOutput) []ec2types.Vpc { return p.Vpcs })
}

func observeVPC(ctx context.Context, c *client, want vpc, v ec2types.Vpc) (*executors.Observation[vpc], error) {
	ipv6 := first(where(v.Ipv6CidrBlockAssociationSet, func(a ec2types.VpcIpv6CidrBlockAssociation) bool {
		return isAssociated(value(a.Ipv6CidrBlockState).State) && cmp.Or(value(a.Ipv6Pool), "Amazon") == "Amazon"
	}))
	o := &executors.Observation[vpc]{ID: value(v.VpcId), State: vpc{
		Region: &c.region, CIDRBlock: v.CidrBlock, InstanceTenancy: optional(string(v.InstanceTenancy)), Tags: fromEC2Tags(v.Tags),
		AssignGeneratedIPv6: new(ipv6.AssociationId != nil), IPv6BorderGroup: ipv6.NetworkBorderGroup,
		IPv6CIDRBlock: nonZero(ipv6.Ipv6CidrBlock), IPv6AssociationID: ipv6.AssociationId,
		ID: v.VpcId, ARN: c.regionalARN("ec2", "vpc/"+value(v.VpcId)), OwnerID: v.OwnerId, DHCPOptionsID: v.DhcpOptionsId,
	}}
	o.Phase, o.Detail = ec2Phase(string(v.State))
	flags, err := readVPCFlags(ctx, c, o.ID, want)
	if err != nil {
		return nil, err
	}
	o.State.setFlags(flags)
	return o, nil
}

func (v *vpc) setFlags(from vpc) {
	v.DNSSupport, v.DNSHostnames, v.AddressUsageMetrics = from.DNSSupport, from.DNSHostnames, from.AddressUsageMetrics
}

// readVPCFlags reads only the declared flags, since each costs a call.
func readVPCFlags(ctx context.Context, c *client, id string, want vpc) (vpc, error) {
	var have vpc
	read := func(name ec2types.VpcAttributeName, declared *bool, into **bool) func() error {
		return func() error {
			if declared == nil {
				return nil
			}
			out, err := c.ec2.sdk().DescribeVpcAttribute(ctx, &ec2.DescribeVpcAttributeInput{VpcId: &id, Attribute: name})
			if err == nil {
				*into = value(cmp.Or(out.EnableDnsSupport, out.EnableDnsHostnames, out.EnableNetworkAddressUsageMetrics)).Value
			}
			return err
		}
	}
	err := together(
		read(ec2types.VpcAttributeNameEnableDnsSupport, want.DNSSupport, &have.DNSSupport),
		read(ec2types.VpcAttributeNameEnableDnsHostnames, want.DNSHostnames, &have.DNSHostnames),
		read(ec2types.VpcAttributeNameEnableNetworkAddressUsageMetrics, want.AddressUsageMetrics, &have.AddressUsageMetrics),
	)
	return have, err
}

func readVPC(ctx context.Context, c *client, r executors.Resource[vpc]) (*executors.Observation[vpc], error) {
	var found *executors.Observation[vpc]
	var flags vpc
	exists, err := readParts(r.Last != nil, func() (_ bool, err error) {
		found, err = vpcReader().read(ctx, c, executors.Resource[vpc]{ID: r.ID})
		return found != nil, err
	}, func() (err error) {
		flags, err = readVPCFlags(ctx, c, r.ID, r.Want)
		return err
	})
	if !exists {
		return nil, err
	}
	found.State.setFlags(flags)
	return found, nil
}

func createVPC(ctx context.Context, c *client, r executors.Resource[vpc]) (string, error) {
	out, err := c.ec2.sdk().CreateVpc(ctx, &ec2.CreateVpcInput{
		CidrBlock: r.Want.CIDRBlock, InstanceTenancy: ec2types.Tenancy(value(r.Want.InstanceTenancy)),
		AmazonProvidedIpv6CidrBlock: nonZero(r.Want.AssignGeneratedIPv6), Ipv6CidrBlockNetworkBorderGroup: r.Want.IPv6BorderGroup,
		TagSpecifications: ec2TagsAtCreate(ec2types.ResourceTypeVpc, r.Want.Tags),
	})
	if err != nil {
		return "", err
	}
	return createdID("CreateVpc", value(out.Vpc).VpcId)
}

func updateVPC(ctx context.Context, c *client, r executors.Resource[vpc], have vpc, changed []string) error {
	w := only(r.Want, changed)
	// EC2 takes one attribute a call, and host names need DNS support to be on.
	attributes := []ec2.ModifyVpcAttributeInput{
		{EnableDnsSupport: ec2Flag(w.DNSSupport)},
		{EnableDnsHostnames: ec2Flag(w.DNSHostnames)},
		{EnableNetworkAddressUsageMetrics: ec2Flag(w.AddressUsageMetrics)},
	}
	if !value(w.DNSSupport) {
		slices.Reverse(attributes)
	}
	for _, in := range without(attributes, []ec2.ModifyVpcAttributeInput{{}}) {
		in.VpcId = &r.ID
		if _, err := c.ec2.sdk().ModifyVpcAttribute(ctx, &in); err != nil {
			return err
		}
	}
	if w.InstanceTenancy != nil {
		in := &ec2.ModifyVpcTenancyInput{VpcId: &r.ID, InstanceTenancy: ec2types.VpcTenancy(*w.InstanceTenancy)}
		if _, err := c.ec2.sdk().ModifyVpcTenancy(ctx, in); err != nil {
			return err
		}
	}
	switch {
	case w.AssignGeneratedIPv6 == nil:
		return nil
	case *w.AssignGeneratedIPv6:
		return errorOf(c.ec2.sdk().AssociateVpcCidrBlock(ctx, &ec2.AssociateVpcCidrBlockInput{
			VpcId: &r.ID, AmazonProvidedIpv6CidrBlock: new(true), Ipv6CidrBlockNetworkBorderGroup: r.Want.IPv6BorderGroup,
		}))
	default:
		return errorOf(c.ec2.sdk().DisassociateVpcCidrBlock(ctx, &ec2.DisassociateVpcCidrBlockInput{AssociationId: have.IPv6AssociationID}))
	}
}

func deleteVPC(ctx context.Context, c *client, r executors.Resource[vpc], _ vpc) error {
	return unless(errorOf(c.ec2.sdk().DeleteVpc(ctx, &ec2.DeleteVpcInput{VpcId: &r.ID})), vpcNotFound)
}
