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
	associationNotFound = "InvalidAssociationID.NotFound"
	associationPrefix   = "rtbassoc-"
	byAssociationID     = "association.route-table-association-id"
)

// tableAssociation goes by its subnet or gateway, since EC2 gives it a new id with each new table.
type tableAssociation struct {
	Region    *string `json:"region,omitzero" kedge:"immutable"`
	TableID   *string `json:"routeTableId,omitzero" kedge:"required" ref:"ec2.aws.upbound.io/RouteTable"`
	SubnetID  *string `json:"subnetId,omitzero" kedge:"immutable" ref:"ec2.aws.upbound.io/Subnet"`
	GatewayID *string `json:"gatewayId,omitzero" kedge:"immutable" ref:"ec2.aws.upbound.io/InternetGateway"`

	ID *string `json:"id,omitzero" kedge:"output"`
}

func (a tableAssociation) key() string { return cmp.Or(value(a.SubnetID), value(a.GatewayID)) }

func tableAssociationKind() executors.Kind {
	return executors.Define(executors.Definition[*client, tableAssociation]{
		Schema: upboundSchema("ec2/RouteTableAssociation", []string{"v1beta1"}), Consistency: ec2Consistency, Sensitive: true,
		Calls: callsTo("ec2", "DescribeRouteTables AssociateRouteTable ReplaceRouteTableAssociation DisassociateRouteTable"), SweepCost: "1 call for each 100",
		ID: func(r executors.Resource[tableAssociation]) string { return r.Want.key() }, Read: readAssociation, List: listAssociations, Create: associateTable,
		Update: func(ctx context.Context, c *client, r executors.Resource[tableAssociation], have tableAssociation, _ []string) error {
			return replaceAssociation(ctx, c, have.ID, r.Want.TableID)
		},
		Delete: func(ctx context.Context, c *client, _ executors.Resource[tableAssociation], have tableAssociation) error {
			return unless(errorOf(c.ec2.sdk().DisassociateRouteTable(ctx, &ec2.DisassociateRouteTableInput{AssociationId: have.ID})), associationNotFound)
		},
	})
}

func associationsNamedBy(call *trailRecord) []string {
	if call.is("AssociateRouteTable", "DisassociateRouteTable", "ReplaceRouteTableAssociation", "DeleteSubnet") {
		return call.asked("associationId", "subnetId", "gatewayId")
	}
	return nil
}

func liveAssociations(t ec2types.RouteTable) []ec2types.RouteTableAssociation {
	return where(t.Associations, func(a ec2types.RouteTableAssociation) bool {
		return a.AssociationState == nil || isAssociated(a.AssociationState.State)
	})
}

func associationFilter(id string) string {
	switch {
	case strings.HasPrefix(id, associationPrefix):
		return byAssociationID
	case strings.HasPrefix(id, "subnet-"):
		return "association.subnet-id"
	}
	return "association.gateway-id"
}

// findAssociations takes ids of one sort. EC2 has no call that reads an association by itself.
func findAssociations(ctx context.Context, c *client, ids []string) (found []executors.Observation[tableAssociation], err error) {
	tables, err := routeTableReader().filtered(ctx, c, associationFilter(ids[0]), ids...)
	for _, table := range tables {
		for _, a := range liveAssociations(table) {
			state := tableAssociation{Region: &c.region, TableID: table.RouteTableId, SubnetID: nonZero(a.SubnetId), GatewayID: nonZero(a.GatewayId), ID: a.RouteTableAssociationId}
			if key := state.key(); key != "" && (slices.Contains(ids, key) || slices.Contains(ids, value(state.ID))) {
				found = append(found, executors.Observation[tableAssociation]{ID: key, Aliases: []string{value(state.ID)}, State: state})
			}
		}
	}
	return found, err
}

func readAssociation(ctx context.Context, c *client, r executors.Resource[tableAssociation]) (*executors.Observation[tableAssociation], error) {
	if r.ID == "" || value(r.Want.SubnetID) != "" && value(r.Want.GatewayID) != "" {
		return nil, invalidf("spec.forProvider needs either subnetId or gatewayId")
	}
	if strings.HasPrefix(r.ID, associationPrefix) { // which may have been replaced since
		r.ID = cmp.Or(r.Want.key(), r.ID)
	}
	found, err := findAssociations(ctx, c, []string{r.ID})
	if len(found) == 0 {
		return nil, err
	}
	return &found[0], nil
}

func listAssociations(ctx context.Context, c *client, resources []executors.Resource[tableAssociation]) (all []executors.Observation[tableAssociation], err error) {
	byFilter := map[string][]string{}
	for _, id := range idsOf(resources) {
		byFilter[associationFilter(id)] = append(byFilter[associationFilter(id)], id)
	}
	for _, ids := range byFilter {
		for batch := range slices.Chunk(ids, ec2FilterValues) {
			found, err := findAssociations(ctx, c, batch)
			if err != nil {
				return nil, err
			}
			all = append(all, found...)
		}
	}
	return all, nil
}

func associateTable(ctx context.Context, c *client, r executors.Resource[tableAssociation]) (string, error) {
	if !strings.HasPrefix(r.ID, associationPrefix) {
		if err := checkNamed(r.ID, r.Want.key()); err != nil {
			return "", err
		}
	}
	in := &ec2.AssociateRouteTableInput{RouteTableId: r.Want.TableID, SubnetId: nonZero(r.Want.SubnetID), GatewayId: nonZero(r.Want.GatewayID)}
	return createdName(r.Want.key(), errorOf(c.ec2.sdk().AssociateRouteTable(ctx, in)))
}

func replaceAssociation(ctx context.Context, c *client, association, table *string) error {
	return errorOf(c.ec2.sdk().ReplaceRouteTableAssociation(ctx, &ec2.ReplaceRouteTableAssociationInput{AssociationId: association, RouteTableId: table}))
}
