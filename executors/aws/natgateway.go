package aws

import (
	"cmp"
	"context"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/kedge/kedge/executors"
)

const natNotFound = "NatGatewayNotFound"

type natGateway struct {
	Region       *string           `json:"region,omitzero" kedge:"immutable"`
	SubnetID     *string           `json:"subnetId,omitzero" kedge:"required,immutable" ref:"ec2.aws.upbound.io/Subnet"`
	AllocationID *string           `json:"allocationId,omitzero" kedge:"immutable" ref:"ec2.aws.upbound.io/EIP"`
	Connectivity *string           `json:"connectivityType,omitzero" kedge:"immutable" enum:"public,private"`
	Availability *string           `json:"availabilityMode,omitzero" kedge:"immutable" enum:"zonal"`
	PrivateIP    *string           `json:"privateIp,omitzero" kedge:"immutable"`
	Tags         map[string]string `json:"tags,omitzero"`

	ID            *string `json:"id,omitzero" kedge:"output"`
	AssociationID *string `json:"associationId,omitzero" kedge:"output"`
	InterfaceID   *string `json:"networkInterfaceId,omitzero" kedge:"output"`
	PublicIP      *string `json:"publicIp,omitzero" kedge:"output"`
}

func natGatewayKind() executors.Kind {
	reader := ec2Reader[natGateway, ec2types.NatGateway]{
		notFound: natNotFound, idFilter: "nat-gateway-id", describe: describeNATGateways, observe: observeNATGateway,
		id: func(g ec2types.NatGateway) *string { return g.NatGatewayId },
	}
	return executors.Define(executors.Definition[*client, natGateway]{
		Schema: upboundSchema("ec2/NATGateway", []string{"v1beta1"}, "availabilityZoneAddress", "vpcId", "vpcIdRef", "vpcIdSelector",
			"secondaryAllocationIds", "secondaryAllocationIdsRefs", "secondaryAllocationIdsSelector", "secondaryPrivateIpAddressCount", "secondaryPrivateIpAddresses"),
		Consistency: ec2Consistency, SweepCost: "1 call for each 1,000", Calls: taggedEC2Calls("DescribeNatGateways CreateNatGateway DeleteNatGateway"),
		Find: reader.find, Read: reader.read, List: reader.list,
		Create: createNATGateway, Update: neverUpdated[natGateway], Tag: tagEC2[natGateway],
		Delete: func(ctx context.Context, c *client, r executors.Resource[natGateway], _ natGateway) error {
			return unless(errorOf(c.ec2.sdk().DeleteNatGateway(ctx, &ec2.DeleteNatGatewayInput{NatGatewayId: &r.ID})), natNotFound)
		},
	})
}

func neverUpdated[T any](_ context.Context, _ *client, _ executors.Resource[T], _ T, changed []string) error {
	return invalidf("spec.forProvider.%s cannot change after creation", first(changed))
}

func natGatewaysNamedBy(call *trailRecord) []string {
	if strings.Contains(call.Operation, "NatGateway") {
		return append(ec2Subject(call, "natGateway"), call.answered(call.Operation+"Response.natGateway.natGatewayId")...)
	}
	return ec2Retagged(call, "nat-")
}

func describeNATGateways(c *client, q ec2Query) pager[ec2types.NatGateway] {
	pages := ec2.NewDescribeNatGatewaysPaginator(c.ec2, &ec2.DescribeNatGatewaysInput{NatGatewayIds: q.ids, Filter: q.filters, MaxResults: q.pageSize})
	return pagesOf(pages, func(p *ec2.DescribeNatGatewaysOutput) []ec2types.NatGateway { return p.NatGateways })
}

func observeNATGateway(_ context.Context, c *client, _ natGateway, g ec2types.NatGateway) (*executors.Observation[natGateway], error) {
	if g.State == ec2types.NatGatewayStateDeleted {
		return nil, nil
	}
	address := first(append(where(g.NatGatewayAddresses, func(a ec2types.NatGatewayAddress) bool { return value(a.IsPrimary) }), g.NatGatewayAddresses...))
	o := &executors.Observation[natGateway]{ID: value(g.NatGatewayId), State: natGateway{
		Region: &c.region, SubnetID: g.SubnetId, AllocationID: nonZero(address.AllocationId), PrivateIP: address.PrivateIp, Tags: fromEC2Tags(g.Tags),
		Connectivity: optional(string(g.ConnectivityType)), Availability: new(cmp.Or(string(g.AvailabilityMode), "zonal")),
		ID: g.NatGatewayId, AssociationID: address.AssociationId, InterfaceID: address.NetworkInterfaceId, PublicIP: address.PublicIp,
	}}
	if o.Phase, o.Detail = ec2Phase(string(g.State)); value(g.FailureMessage) != "" {
		o.Detail += ": " + *g.FailureMessage
	}
	return o, nil
}

func createNATGateway(ctx context.Context, c *client, r executors.Resource[natGateway]) (string, error) {
	out, err := c.ec2.sdk().CreateNatGateway(ctx, &ec2.CreateNatGatewayInput{
		ClientToken: optional(r.Intent), SubnetId: r.Want.SubnetID, AllocationId: nonZero(r.Want.AllocationID), PrivateIpAddress: nonZero(r.Want.PrivateIP),
		ConnectivityType: ec2types.ConnectivityType(value(r.Want.Connectivity)), TagSpecifications: ec2TagsAtCreate(ec2types.ResourceTypeNatgateway, r.Want.Tags),
	})
	if err != nil {
		return "", err
	}
	return createdID("CreateNatGateway", value(out.NatGateway).NatGatewayId)
}
