package aws

import (
	"cmp"
	"context"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/kedge/kedge/executors"
)

const subnetNotFound = "InvalidSubnetID.NotFound"

type subnet struct {
	Region              *string           `json:"region,omitzero" kedge:"immutable"`
	VPCID               *string           `json:"vpcId,omitzero" kedge:"required,immutable" ref:"ec2.aws.upbound.io/VPC"`
	CIDRBlock           *string           `json:"cidrBlock,omitzero" kedge:"immutable"`
	AvailabilityZone    *string           `json:"availabilityZone,omitzero" kedge:"immutable"`
	AvailabilityZoneID  *string           `json:"availabilityZoneId,omitzero" kedge:"immutable"`
	OutpostARN          *string           `json:"outpostArn,omitzero" kedge:"immutable"`
	IPv6Native          *bool             `json:"ipv6Native,omitzero" kedge:"immutable"`
	IPv6CIDRBlock       *string           `json:"ipv6CidrBlock,omitzero"`
	AssignIPv6Address   *bool             `json:"assignIpv6AddressOnCreation,omitzero"`
	MapPublicIPOnLaunch *bool             `json:"mapPublicIpOnLaunch,omitzero"`
	DNS64               *bool             `json:"enableDns64,omitzero"`
	DNSARecord          *bool             `json:"enableResourceNameDnsARecordOnLaunch,omitzero"`
	DNSAAAARecord       *bool             `json:"enableResourceNameDnsAaaaRecordOnLaunch,omitzero"`
	HostnameType        *string           `json:"privateDnsHostnameTypeOnLaunch,omitzero"`
	Tags                map[string]string `json:"tags,omitzero"`

	ID                *string `json:"id,omitzero" kedge:"output"`
	ARN               *string `json:"arn,omitzero" kedge:"output"`
	OwnerID           *string `json:"ownerId,omitzero" kedge:"output"`
	IPv6AssociationID *string `json:"ipv6CidrBlockAssociationId,omitzero" kedge:"output"`
}

func subnetKind() executors.Kind {
	reader := ec2Reader[subnet, ec2types.Subnet]{
		notFound: subnetNotFound, idFilter: "subnet-id", describe: describeSubnets, observe: observeSubnet,
		id: func(s ec2types.Subnet) *string { return s.SubnetId },
	}
	unsupported := append([]string{"customerOwnedIpv4Pool", "enableLniAtDeviceIndex", "mapCustomerOwnedIpOnLaunch"}, ipamFields...)
	return executors.Define(executors.Definition[*client, subnet]{
		Schema:      upboundSchema("ec2/Subnet", []string{"v1beta1"}, unsupported...),
		Consistency: ec2Consistency,
		Calls:       taggedEC2Calls("DescribeSubnets CreateSubnet DeleteSubnet ModifySubnetAttribute AssociateSubnetCidrBlock"), SweepCost: "1 call for each 1,000",
		Find: reader.find, Read: reader.read, List: reader.list,
		Create: createSubnet, Update: updateSubnet, Tag: tagEC2[subnet], Delete: deleteSubnet,
		Normalize: func(want, have *subnet) {
			acceptIf(sameCIDR, &want.CIDRBlock, have.CIDRBlock)
			acceptIf(sameCIDR, &want.IPv6CIDRBlock, have.IPv6CIDRBlock)
		},
	})
}

func subnetsNamedBy(call *trailRecord) []string {
	if call.is("CreateSubnet", "DeleteSubnet", "ModifySubnetAttribute", "AssociateSubnetCidrBlock", "DisassociateSubnetCidrBlock") {
		return ec2Subject(call, "subnet")
	}
	return ec2Retagged(call, "subnet-")
}

func describeSubnets(c *client, q ec2Query) pager[ec2types.Subnet] {
	pages := ec2.NewDescribeSubnetsPaginator(c.ec2, &ec2.DescribeSubnetsInput{SubnetIds: q.ids, Filters: q.filters, MaxResults: q.pageSize})
	return pagesOf(pages, func(p *ec2.DescribeSubnetsOutput) []ec2types.Subnet { return p.Subnets })
}

func observeSubnet(_ context.Context, c *client, _ subnet, s ec2types.Subnet) (*executors.Observation[subnet], error) {
	ipv6 := first(where(s.Ipv6CidrBlockAssociationSet, func(a ec2types.SubnetIpv6CidrBlockAssociation) bool {
		return isAssociated(value(a.Ipv6CidrBlockState).State)
	}))
	names := value(s.PrivateDnsNameOptionsOnLaunch)
	o := &executors.Observation[subnet]{ID: value(s.SubnetId), State: subnet{
		Region: &c.region, VPCID: s.VpcId, CIDRBlock: s.CidrBlock, Tags: fromEC2Tags(s.Tags),
		AvailabilityZone: s.AvailabilityZone, AvailabilityZoneID: s.AvailabilityZoneId, OutpostARN: s.OutpostArn,
		IPv6Native: s.Ipv6Native, IPv6CIDRBlock: ipv6.Ipv6CidrBlock, AssignIPv6Address: s.AssignIpv6AddressOnCreation,
		MapPublicIPOnLaunch: s.MapPublicIpOnLaunch, DNS64: s.EnableDns64, HostnameType: optional(string(names.HostnameType)),
		DNSARecord: names.EnableResourceNameDnsARecord, DNSAAAARecord: names.EnableResourceNameDnsAAAARecord,
		ID: s.SubnetId, ARN: s.SubnetArn, OwnerID: s.OwnerId, IPv6AssociationID: ipv6.AssociationId,
	}}
	o.Phase, o.Detail = ec2Phase(string(s.State))
	return o, nil
}

func createSubnet(ctx context.Context, c *client, r executors.Resource[subnet]) (string, error) {
	w := r.Want
	out, err := c.ec2.sdk().CreateSubnet(ctx, &ec2.CreateSubnetInput{
		VpcId: w.VPCID, CidrBlock: w.CIDRBlock, Ipv6CidrBlock: nonZero(w.IPv6CIDRBlock), Ipv6Native: nonZero(w.IPv6Native),
		AvailabilityZone: w.AvailabilityZone, AvailabilityZoneId: w.AvailabilityZoneID, OutpostArn: w.OutpostARN,
		TagSpecifications: ec2TagsAtCreate(ec2types.ResourceTypeSubnet, w.Tags),
	})
	if err != nil {
		return "", err
	}
	return createdID("CreateSubnet", value(out.Subnet).SubnetId)
}

func updateSubnet(ctx context.Context, c *client, r executors.Resource[subnet], have subnet, changed []string) error {
	w := only(r.Want, changed)
	var failure error
	if w.IPv6CIDRBlock != nil {
		failure = associateIPv6Block(ctx, c, r.ID, have, w.IPv6CIDRBlock)
	}
	// EC2 takes one attribute a call. One that it refuses does not hold up the others.
	for _, in := range without([]ec2.ModifySubnetAttributeInput{
		{MapPublicIpOnLaunch: ec2Flag(w.MapPublicIPOnLaunch)},
		{AssignIpv6AddressOnCreation: ec2Flag(w.AssignIPv6Address)},
		{EnableDns64: ec2Flag(w.DNS64)},
		{PrivateDnsHostnameTypeOnLaunch: ec2types.HostnameType(value(w.HostnameType))},
		{EnableResourceNameDnsARecordOnLaunch: ec2Flag(w.DNSARecord)},
		{EnableResourceNameDnsAAAARecordOnLaunch: ec2Flag(w.DNSAAAARecord)},
	}, []ec2.ModifySubnetAttributeInput{{}}) {
		in.SubnetId = &r.ID
		failure = cmp.Or(failure, errorOf(c.ec2.sdk().ModifySubnetAttribute(ctx, &in)))
	}
	return failure
}

func associateIPv6Block(ctx context.Context, c *client, id string, have subnet, block *string) error {
	if have.IPv6CIDRBlock != nil {
		return invalidf("spec.forProvider.ipv6CidrBlock can be added but not changed, and the subnet has %s", *have.IPv6CIDRBlock)
	}
	return errorOf(c.ec2.sdk().AssociateSubnetCidrBlock(ctx, &ec2.AssociateSubnetCidrBlockInput{SubnetId: &id, Ipv6CidrBlock: block}))
}

func deleteSubnet(ctx context.Context, c *client, r executors.Resource[subnet], _ subnet) error {
	return unless(errorOf(c.ec2.sdk().DeleteSubnet(ctx, &ec2.DeleteSubnetInput{SubnetId: &r.ID})), subnetNotFound)
}
