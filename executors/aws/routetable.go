package aws

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/kedge/kedge/executors"
)

const (
	routeTableNotFound = "InvalidRouteTableID.NotFound"
	routeTablePageSize = 100
	routeOperations    = "DescribeRouteTables CreateRoute ReplaceRoute DeleteRoute"
)

type routeTable struct {
	Region *string           `json:"region,omitzero" kedge:"immutable"`
	VPCID  *string           `json:"vpcId,omitzero" kedge:"required,immutable" ref:"ec2.aws.upbound.io/VPC"`
	Routes []inlineRoute     `json:"route,omitzero" kedge:"attached"`
	Tags   map[string]string `json:"tags,omitzero"`

	ID              *string  `json:"id,omitzero" kedge:"output"`
	ARN             *string  `json:"arn,omitzero" kedge:"output"`
	OwnerID         *string  `json:"ownerId,omitzero" kedge:"output"`
	PropagatingVGWs []string `json:"propagatingVgws,omitzero" kedge:"output"`
}

type inlineRoute struct {
	CIDR       *string `json:"cidrBlock,omitzero"`
	IPv6CIDR   *string `json:"ipv6CidrBlock,omitzero"`
	PrefixList *string `json:"destinationPrefixListId,omitzero"`
	routeTarget
}

// destination is empty unless exactly one is given.
func (r inlineRoute) destination() string {
	if given := without([]string{value(r.CIDR), value(r.IPv6CIDR), value(r.PrefixList)}, []string{""}); len(given) == 1 {
		return canonicalCIDR(given[0])
	}
	return ""
}

func routeTo(destination string, target routeTarget) inlineRoute {
	switch {
	case strings.HasPrefix(destination, "pl-"):
		return inlineRoute{PrefixList: &destination, routeTarget: target}
	case strings.Contains(destination, ":"):
		return inlineRoute{IPv6CIDR: &destination, routeTarget: target}
	}
	return inlineRoute{CIDR: &destination, routeTarget: target}
}

func routeTableReader() ec2Reader[routeTable, ec2types.RouteTable] {
	return ec2Reader[routeTable, ec2types.RouteTable]{
		notFound: routeTableNotFound, idFilter: "route-table-id", largestPage: routeTablePageSize, describe: describeRouteTables, observe: observeRouteTable,
		id: func(t ec2types.RouteTable) *string { return t.RouteTableId },
	}
}

func routeTableKind() executors.Kind {
	reader := routeTableReader()
	return executors.Define(executors.Definition[*client, routeTable]{
		Schema: upboundSchema("ec2/RouteTable", []string{"v1beta1"}), Consistency: ec2Consistency, Sensitive: true,
		Calls: taggedEC2Calls(routeOperations + " CreateRouteTable DeleteRouteTable"), SweepCost: "1 call for each 100",
		Find: reader.find, Read: reader.read, List: reader.list,
		Create: createRouteTable, Update: updateRoutes, Tag: tagEC2[routeTable],
		Delete: func(ctx context.Context, c *client, r executors.Resource[routeTable], _ routeTable) error {
			return unless(errorOf(c.ec2.sdk().DeleteRouteTable(ctx, &ec2.DeleteRouteTableInput{RouteTableId: &r.ID})), routeTableNotFound)
		},
		Normalize: func(want, _ *routeTable) {
			want.Routes = each(want.Routes, func(r inlineRoute) inlineRoute { return routeTo(r.destination(), r.routeTarget) })
		},
	})
}

func routeTablesNamedBy(call *trailRecord) []string {
	if call.is("CreateRouteTable", "DeleteRouteTable", "CreateRoute", "ReplaceRoute", "DeleteRoute", "EnableVgwRoutePropagation", "DisableVgwRoutePropagation") {
		return ec2Subject(call, "routeTable")
	}
	return ec2Retagged(call, "rtb-")
}

func describeRouteTables(c *client, q ec2Query) pager[ec2types.RouteTable] {
	pages := ec2.NewDescribeRouteTablesPaginator(c.ec2, &ec2.DescribeRouteTablesInput{RouteTableIds: q.ids, Filters: q.filters, MaxResults: q.pageSize})
	return pagesOf(pages, func(p *ec2.DescribeRouteTablesOutput) []ec2types.RouteTable { return p.RouteTables })
}

// ownRoutes leaves out what AWS keeps in a table: local, propagated and gateway endpoints' routes.
func ownRoutes(t ec2types.RouteTable) []ec2types.Route {
	return where(t.Routes, func(r ec2types.Route) bool {
		gateway := value(r.GatewayId)
		return r.Origin != ec2types.RouteOriginEnableVgwRoutePropagation && r.Origin != ec2types.RouteOriginCreateRouteTable &&
			gateway != "local" && gateway != "VpcLattice" && (r.DestinationPrefixListId == nil || !strings.HasPrefix(gateway, "vpce-"))
	})
}

func observedRoute(r ec2types.Route) inlineRoute {
	return inlineRoute{nonZero(r.DestinationCidrBlock), nonZero(r.DestinationIpv6CidrBlock), nonZero(r.DestinationPrefixListId), observedTarget(r)}
}

func observeRouteTable(_ context.Context, c *client, _ routeTable, t ec2types.RouteTable) (*executors.Observation[routeTable], error) {
	id := value(t.RouteTableId)
	return &executors.Observation[routeTable]{ID: id, State: routeTable{
		Region: &c.region, VPCID: t.VpcId, Routes: sortedBy(each(ownRoutes(t), observedRoute), inlineRoute.destination), Tags: fromEC2Tags(t.Tags),
		ID: &id, ARN: c.regionalARN("ec2", "route-table/"+id), OwnerID: t.OwnerId,
		PropagatingVGWs: sorted(each(t.PropagatingVgws, func(g ec2types.PropagatingVgw) string { return value(g.GatewayId) })),
	}}, nil
}

func createRouteTable(ctx context.Context, c *client, r executors.Resource[routeTable]) (string, error) {
	out, err := c.ec2.sdk().CreateRouteTable(ctx, &ec2.CreateRouteTableInput{
		ClientToken: optional(r.Intent), VpcId: r.Want.VPCID, TagSpecifications: ec2TagsAtCreate(ec2types.ResourceTypeRouteTable, r.Want.Tags),
	})
	if err != nil {
		return "", err
	}
	return createdID("CreateRouteTable", value(out.RouteTable).RouteTableId)
}

// updateRoutes tries every route, so that one refusal cannot keep a stranger's in place.
func updateRoutes(ctx context.Context, c *client, r executors.Resource[routeTable], have routeTable, _ []string) error {
	var failures []error
	wanted := each(r.Want.Routes, inlineRoute.destination)
	if slices.Contains(wanted, "") {
		return invalidf("each item of spec.forProvider.route needs one of cidrBlock, ipv6CidrBlock and destinationPrefixListId")
	}
	present := indexBy(have.Routes, func(old inlineRoute) *string { return new(old.destination()) })
	for _, route := range r.Want.Routes {
		if old, exists := present[route.destination()]; !exists {
			failures = append(failures, route.create(ctx, c, r.ID))
		} else if !slices.Equal(old.ids(), route.ids()) {
			failures = append(failures, route.replace(ctx, c, r.ID))
		}
	}
	for _, old := range have.Routes {
		if !slices.Contains(wanted, old.destination()) {
			failures = append(failures, old.delete(ctx, c, r.ID))
		}
	}
	return cmp.Or(failures...)
}
