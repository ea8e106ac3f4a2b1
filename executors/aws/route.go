package aws

import (
	"context"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/kedge/kedge/executors"
)

type tableRoute struct {
	Region     *string `json:"region,omitzero" kedge:"immutable"`
	TableID    *string `json:"routeTableId,omitzero" kedge:"required,immutable" ref:"ec2.aws.upbound.io/RouteTable"`
	CIDR       *string `json:"destinationCidrBlock,omitzero" kedge:"immutable"`
	IPv6CIDR   *string `json:"destinationIpv6CidrBlock,omitzero" kedge:"immutable"`
	PrefixList *string `json:"destinationPrefixListId,omitzero" kedge:"immutable" ref:"ec2.aws.upbound.io/ManagedPrefixList"`
	routeTarget

	ID     *string `json:"id,omitzero" kedge:"output"`
	Origin *string `json:"origin,omitzero" kedge:"output"`
	State  *string `json:"state,omitzero" kedge:"output"`
}

type routeTarget struct {
	Carrier     *string `json:"carrierGatewayId,omitzero"`
	CoreNetwork *string `json:"coreNetworkArn,omitzero"`
	EgressOnly  *string `json:"egressOnlyGatewayId,omitzero" ref:"ec2.aws.upbound.io/EgressOnlyInternetGateway"`
	Gateway     *string `json:"gatewayId,omitzero" ref:"ec2.aws.upbound.io/InternetGateway"`
	Local       *string `json:"localGatewayId,omitzero"`
	NAT         *string `json:"natGatewayId,omitzero" ref:"ec2.aws.upbound.io/NATGateway"`
	Interface   *string `json:"networkInterfaceId,omitzero" ref:"ec2.aws.upbound.io/NetworkInterface"`
	ODBNetwork  *string `json:"odbNetworkArn,omitzero"`
	Transit     *string `json:"transitGatewayId,omitzero" ref:"ec2.aws.upbound.io/TransitGateway"`
	Endpoint    *string `json:"vpcEndpointId,omitzero" ref:"ec2.aws.upbound.io/VPCEndpoint"`
	Peering     *string `json:"vpcPeeringConnectionId,omitzero" ref:"ec2.aws.upbound.io/VPCPeeringConnection"`
}

func (t routeTarget) ids() []string {
	all := []*string{t.Carrier, t.CoreNetwork, t.EgressOnly, t.Gateway, t.Local, t.NAT, t.Interface, t.ODBNetwork, t.Transit, t.Endpoint, t.Peering}
	return without(each(all, value), []string{""})
}

func observedTarget(r ec2types.Route) routeTarget {
	t := routeTarget{
		Carrier: nonZero(r.CarrierGatewayId), CoreNetwork: nonZero(r.CoreNetworkArn), EgressOnly: nonZero(r.EgressOnlyInternetGatewayId),
		Gateway: nonZero(r.GatewayId), Local: nonZero(r.LocalGatewayId), NAT: nonZero(r.NatGatewayId), Interface: nonZero(r.NetworkInterfaceId),
		ODBNetwork: nonZero(r.OdbNetworkArn), Transit: nonZero(r.TransitGatewayId), Peering: nonZero(r.VpcPeeringConnectionId),
	}
	if strings.HasPrefix(value(t.Gateway), "vpce-") {
		t.Gateway, t.Endpoint = nil, t.Gateway
	}
	return t
}

func routeKind() executors.Kind {
	return executors.Define(executors.Definition[*client, tableRoute]{
		Schema: upboundSchema("ec2/Route", []string{"v1beta2", "v1beta1"}), Consistency: ec2Consistency, Sensitive: true,
		Calls: callsTo("ec2", routeOperations), SweepCost: "1 call for each 100 tables",
		Part: &executors.Part[tableRoute]{
			Whole: "ec2/RouteTable", Fields: []string{"route"}, Of: func(t tableRoute) (string, string) { return value(t.TableID), "route" },
		},
		ID: func(r executors.Resource[tableRoute]) string { return r.Want.key() }, Read: readRoute, List: listRoutes, Create: createRoute,
		Update: func(ctx context.Context, c *client, r executors.Resource[tableRoute], have tableRoute, _ []string) error {
			have.routeTarget = r.Want.routeTarget
			return have.inline().replace(ctx, c, *have.TableID)
		},
		Delete: func(ctx context.Context, c *client, _ executors.Resource[tableRoute], have tableRoute) error {
			return have.inline().delete(ctx, c, *have.TableID)
		},
		Normalize: func(want, have *tableRoute) {
			acceptIf(sameCIDR, &want.CIDR, have.CIDR)
			acceptIf(sameCIDR, &want.IPv6CIDR, have.IPv6CIDR)
		},
	})
}

func routesNamedBy(call *trailRecord) []string {
	table := first(call.asked("routeTableId"))
	switch {
	case call.is("CreateRoute", "ReplaceRoute", "DeleteRoute") && table != "":
		return []string{table + "_" + canonicalCIDR(first(call.asked("destinationCidrBlock", "destinationIpv6CidrBlock", "destinationPrefixListId")))}
	case call.is("DeleteRouteTable"):
		return []string{table}
	}
	return nil
}

func (t tableRoute) inline() inlineRoute {
	return inlineRoute{t.CIDR, t.IPv6CIDR, t.PrefixList, t.routeTarget}
}

func (t tableRoute) key() string { return value(t.TableID) + "_" + t.inline().destination() }

// namedRoute reads an id. Upbound's external name ends in a hash, so the spec says which route that is.
func namedRoute(r executors.Resource[tableRoute]) (table, destination string) {
	if strings.HasPrefix(r.ID, "r-rtb-") {
		r.ID = r.Want.key()
	}
	table, destination, _ = strings.Cut(r.ID, "_")
	return table, canonicalCIDR(destination)
}

func readRoute(ctx context.Context, c *client, r executors.Resource[tableRoute]) (*executors.Observation[tableRoute], error) {
	id, destination := namedRoute(r)
	if id == "" || destination == "" {
		return nil, invalidf("a route needs routeTableId and one destination in spec.forProvider, or an external name such as rtb-0123_0.0.0.0/0")
	}
	table, err := routeTableReader().item(ctx, c, id)
	if table == nil {
		return nil, err
	}
	return observeRoute(c, r, *table), nil
}

func listRoutes(ctx context.Context, c *client, resources []executors.Resource[tableRoute]) ([]executors.Observation[tableRoute], error) {
	return observeInParents(ctx, c, routeTableReader().survey(c), resources, func(r executors.Resource[tableRoute]) string {
		table, _ := namedRoute(r)
		return table
	}, func(r executors.Resource[tableRoute], t ec2types.RouteTable) *executors.Observation[tableRoute] {
		return observeRoute(c, r, t)
	})
}

func observeRoute(c *client, r executors.Resource[tableRoute], table ec2types.RouteTable) *executors.Observation[tableRoute] {
	id, destination := namedRoute(r)
	for _, found := range ownRoutes(table) {
		if route := observedRoute(found); route.destination() == destination {
			key := id + "_" + destination
			return &executors.Observation[tableRoute]{ID: key, Aliases: []string{id}, State: tableRoute{
				Region: &c.region, TableID: &id, CIDR: route.CIDR, IPv6CIDR: route.IPv6CIDR, PrefixList: route.PrefixList, routeTarget: route.routeTarget,
				ID: &key, Origin: optional(string(found.Origin)), State: optional(string(found.State)),
			}}
		}
	}
	return nil
}

func createRoute(ctx context.Context, c *client, r executors.Resource[tableRoute]) (string, error) {
	table, destination := namedRoute(r)
	if err := checkNamed(table+"_"+destination, r.Want.key()); err != nil {
		return "", err
	}
	return createdName(r.Want.key(), r.Want.inline().create(ctx, c, table))
}

func (r inlineRoute) input(table string) (*ec2.CreateRouteInput, error) {
	if len(r.ids()) != 1 {
		return nil, invalidf("the route to %s needs exactly one target, such as gatewayId or natGatewayId", r.destination())
	}
	return &ec2.CreateRouteInput{
		RouteTableId: &table, DestinationCidrBlock: nonZero(r.CIDR), DestinationIpv6CidrBlock: nonZero(r.IPv6CIDR), DestinationPrefixListId: nonZero(r.PrefixList),
		CarrierGatewayId: nonZero(r.Carrier), CoreNetworkArn: nonZero(r.CoreNetwork), EgressOnlyInternetGatewayId: nonZero(r.EgressOnly),
		GatewayId: nonZero(r.Gateway), LocalGatewayId: nonZero(r.Local), NatGatewayId: nonZero(r.NAT), NetworkInterfaceId: nonZero(r.Interface),
		OdbNetworkArn: nonZero(r.ODBNetwork), TransitGatewayId: nonZero(r.Transit), VpcEndpointId: nonZero(r.Endpoint), VpcPeeringConnectionId: nonZero(r.Peering),
	}, nil
}

func (r inlineRoute) create(ctx context.Context, c *client, table string) error {
	in, err := r.input(table)
	if err != nil {
		return err
	}
	return errorOf(c.ec2.sdk().CreateRoute(ctx, in))
}

func (r inlineRoute) replace(ctx context.Context, c *client, table string) error {
	in, err := r.input(table)
	if err != nil {
		return err
	}
	return errorOf(c.ec2.sdk().ReplaceRoute(ctx, &ec2.ReplaceRouteInput{
		RouteTableId: &table, DestinationCidrBlock: in.DestinationCidrBlock, DestinationIpv6CidrBlock: in.DestinationIpv6CidrBlock, DestinationPrefixListId: in.DestinationPrefixListId,
		CarrierGatewayId: in.CarrierGatewayId, CoreNetworkArn: in.CoreNetworkArn, EgressOnlyInternetGatewayId: in.EgressOnlyInternetGatewayId,
		GatewayId: in.GatewayId, LocalGatewayId: in.LocalGatewayId, NatGatewayId: in.NatGatewayId, NetworkInterfaceId: in.NetworkInterfaceId,
		OdbNetworkArn: in.OdbNetworkArn, TransitGatewayId: in.TransitGatewayId, VpcEndpointId: in.VpcEndpointId, VpcPeeringConnectionId: in.VpcPeeringConnectionId,
	}))
}

func (r inlineRoute) delete(ctx context.Context, c *client, table string) error {
	return unless(errorOf(c.ec2.sdk().DeleteRoute(ctx, &ec2.DeleteRouteInput{
		RouteTableId: &table, DestinationCidrBlock: r.CIDR, DestinationIpv6CidrBlock: r.IPv6CIDR, DestinationPrefixListId: r.PrefixList,
	})), "InvalidRoute.NotFound", routeTableNotFound)
}
