package aws

import (
	"cmp"
	"context"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/kedge/kedge/executors"
)

const allocationNotFound = "InvalidAllocationID.NotFound"

type elasticIP struct {
	Region      *string           `json:"region,omitzero" kedge:"immutable"`
	Domain      *string           `json:"domain,omitzero" kedge:"immutable" enum:"vpc"`
	Address     *string           `json:"address,omitzero" kedge:"immutable"`
	Pool        *string           `json:"publicIpv4Pool,omitzero" kedge:"immutable"`
	BorderGroup *string           `json:"networkBorderGroup,omitzero" kedge:"immutable"`
	Instance    *string           `json:"instance,omitzero" kedge:"attached" ref:"ec2.aws.upbound.io/Instance"`
	Interface   *string           `json:"networkInterface,omitzero" kedge:"attached" ref:"ec2.aws.upbound.io/NetworkInterface"`
	AssociateTo *string           `json:"associateWithPrivateIp,omitzero"`
	Tags        map[string]string `json:"tags,omitzero"`

	ID            *string `json:"id,omitzero" kedge:"output"`
	ARN           *string `json:"arn,omitzero" kedge:"output"`
	AllocationID  *string `json:"allocationId,omitzero" kedge:"output"`
	AssociationID *string `json:"associationId,omitzero" kedge:"output"`
	PublicIP      *string `json:"publicIp,omitzero" kedge:"output"`
	PrivateIP     *string `json:"privateIp,omitzero" kedge:"output"`
}

func (e elasticIP) declaresHolder() bool {
	return cmp.Or(e.Instance, e.Interface, e.AssociateTo) != nil
}

func elasticIPKind() executors.Kind {
	reader := ec2Reader[elasticIP, ec2types.Address]{
		notFound: allocationNotFound, idFilter: "allocation-id", describe: describeAddresses, observe: observeElasticIP,
		id: func(a ec2types.Address) *string { return a.AllocationId },
	}
	return executors.Define(executors.Definition[*client, elasticIP]{
		Schema: upboundSchema("ec2/EIP", []string{"v1beta1"}, "customerOwnedIpv4Pool", "ipamPoolId"), Consistency: ec2Consistency, SweepCost: "1 call",
		Calls: taggedEC2Calls("DescribeAddresses AllocateAddress ReleaseAddress AssociateAddress DisassociateAddress"),
		Find:  reader.find, Read: reader.read, List: reader.list,
		Create: allocateAddress, Update: moveAddress, Tag: tagEC2[elasticIP], Delete: releaseAddress,
	})
}

func elasticIPsNamedBy(call *trailRecord) []string {
	if call.is("AllocateAddress", "ReleaseAddress", "AssociateAddress", "DisassociateAddress") {
		return append(ec2Subject(call, "allocation"), call.asked("associationId", "publicIp")...)
	}
	return ec2Retagged(call, "eipalloc-")
}

// describeAddresses has one page, since EC2 does not page addresses.
func describeAddresses(c *client, q ec2Query) pager[ec2types.Address] {
	return func(ctx context.Context) ([]ec2types.Address, bool, error) {
		out, err := c.ec2.sdk().DescribeAddresses(ctx, &ec2.DescribeAddressesInput{AllocationIds: q.ids, Filters: q.filters})
		return value(out).Addresses, false, err
	}
}

func observeElasticIP(_ context.Context, c *client, want elasticIP, a ec2types.Address) (*executors.Observation[elasticIP], error) {
	id := value(a.AllocationId)
	state := elasticIP{
		Region: &c.region, Domain: optional(string(a.Domain)), Address: a.PublicIp, Pool: a.PublicIpv4Pool, BorderGroup: a.NetworkBorderGroup, Tags: fromEC2Tags(a.Tags),
		ID: &id, AllocationID: &id, ARN: c.regionalARN("ec2", "elastic-ip/"+id), AssociationID: nonZero(a.AssociationId), PublicIP: a.PublicIp, PrivateIP: nonZero(a.PrivateIpAddress),
	}
	// A NAT gateway or a load balancer that takes the address is no drift.
	if want.declaresHolder() {
		state.Instance, state.Interface, state.AssociateTo = nonZero(a.InstanceId), nonZero(a.NetworkInterfaceId), state.PrivateIP
	}
	return &executors.Observation[elasticIP]{ID: id, Aliases: []string{value(a.PublicIp), value(a.AssociationId)}, State: state}, nil
}

func allocateAddress(ctx context.Context, c *client, r executors.Resource[elasticIP]) (string, error) {
	out, err := c.ec2.sdk().AllocateAddress(ctx, &ec2.AllocateAddressInput{
		Domain: ec2types.DomainTypeVpc, Address: nonZero(r.Want.Address), PublicIpv4Pool: nonZero(r.Want.Pool), NetworkBorderGroup: nonZero(r.Want.BorderGroup),
		TagSpecifications: ec2TagsAtCreate(ec2types.ResourceTypeElasticIp, r.Want.Tags),
	})
	if err != nil {
		return "", err
	}
	return createdID("AllocateAddress", out.AllocationId)
}

func moveAddress(ctx context.Context, c *client, r executors.Resource[elasticIP], have elasticIP, _ []string) error {
	in := &ec2.AssociateAddressInput{AllocationId: &r.ID, PrivateIpAddress: nonZero(r.Want.AssociateTo), AllowReassociation: new(true)}
	switch {
	case value(r.Want.Interface) != "":
		in.NetworkInterfaceId = r.Want.Interface
	case value(r.Want.Instance) != "":
		in.InstanceId = r.Want.Instance
	case in.PrivateIpAddress != nil:
		return invalidf("spec.forProvider.associateWithPrivateIp needs instance or networkInterface")
	default:
		return disassociateAddress(ctx, c, have)
	}
	return errorOf(c.ec2.sdk().AssociateAddress(ctx, in))
}

func disassociateAddress(ctx context.Context, c *client, have elasticIP) error {
	if have.AssociationID == nil {
		return nil
	}
	return unless(errorOf(c.ec2.sdk().DisassociateAddress(ctx, &ec2.DisassociateAddressInput{AssociationId: have.AssociationID})), associationNotFound)
}

// releaseAddress takes the address only from a holder that the spec gave it.
func releaseAddress(ctx context.Context, c *client, r executors.Resource[elasticIP], have elasticIP) error {
	if r.Want.declaresHolder() {
		if err := disassociateAddress(ctx, c, have); err != nil {
			return err
		}
	}
	return unless(errorOf(c.ec2.sdk().ReleaseAddress(ctx, &ec2.ReleaseAddressInput{AllocationId: &r.ID, NetworkBorderGroup: have.BorderGroup})), allocationNotFound)
}
