package aws

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
)

const defaultSubnetGroup = "default"

type dbSubnetGroup struct {
	DBSubnetGroupName, DBSubnetGroupDescription, DBSubnetGroupArn string
	VpcId, SubnetGroupStatus                                      string
	Subnets                                                       []dbSubnet `xml:"Subnets>Subnet"`
	SupportedNetworkTypes                                         []string   `xml:"SupportedNetworkTypes>member"`

	tags tags
}

type dbSubnet struct {
	SubnetIdentifier, SubnetStatus string
	SubnetAvailabilityZone         struct{ Name string }
}

type dbSubnetGroupResult struct{ DBSubnetGroup *dbSubnetGroup }

func (d dbSubnetGroupResult) resource() any { return d.DBSubnetGroup }

func (g *region) findSubnetGroup(name string) (*dbSubnetGroup, error) {
	if group := g.subnetGroups[strings.ToLower(name)]; group != nil {
		return group, nil
	}
	return nil, notFound("DBSubnetGroupNotFoundFault", "DB subnet group '%s' not found.", name)
}

// subnetGroupOrDefault makes the default group on first use, as RDS does.
func (g *region) subnetGroupOrDefault(name string) (*dbSubnetGroup, error) {
	if name != defaultSubnetGroup || g.subnetGroups[name] != nil {
		return g.findSubnetGroup(name)
	}
	v := g.defaultVpc()
	if v == nil {
		return nil, refuse("InvalidSubnet", "No default subnet detected in VPC. Please specify a DB subnet group.")
	}
	var ids []string
	for _, s := range v.subnets.sorted() {
		if s.DefaultForAz {
			ids = append(ids, s.SubnetId)
		}
	}
	return g.addSubnetGroup(name, name, ids, nil)
}

func (g *region) addSubnetGroup(name, description string, subnetIDs []string, initial tags) (*dbSubnetGroup, error) {
	group := &dbSubnetGroup{
		DBSubnetGroupName: name, DBSubnetGroupDescription: description, DBSubnetGroupArn: g.arn("rds", "subgrp:"+name),
		SubnetGroupStatus: "Complete", SupportedNetworkTypes: []string{"IPV4"},
	}
	if err := cmp.Or(group.tags.add(initial, "InvalidParameterValue"), g.setSubnets(group, subnetIDs)); err != nil {
		return nil, err
	}
	g.subnetGroups[name] = group
	return group, nil
}

// setSubnets replaces a group's subnets, or leaves it as it was.
func (g *region) setSubnets(group *dbSubnetGroup, ids []string) error {
	var members []dbSubnet
	vpcID, zones := group.VpcId, map[string]bool{}
	for _, id := range slices.Compact(slices.Sorted(slices.Values(ids))) {
		s := g.subnets[id]
		if s == nil {
			return refuse("InvalidSubnet", "Some input subnets in :[%s] are invalid.", strings.Join(ids, ", "))
		}
		if vpcID = cmp.Or(vpcID, s.VpcId); s.VpcId != vpcID {
			return badValue("The subnets of a DB subnet group must all be in one VPC: %s is not in %s.", id, vpcID)
		}
		member := dbSubnet{SubnetIdentifier: id, SubnetStatus: "Active"}
		member.SubnetAvailabilityZone.Name, zones[s.AvailabilityZone] = s.AvailabilityZone, true
		members = append(members, member)
	}
	if len(zones) < 2 {
		return refuse("DBSubnetGroupDoesNotCoverEnoughAZs", "The DB subnet group doesn't meet Availability Zone (AZ) coverage requirement. Add subnets to cover at least 2 AZs.")
	}
	group.VpcId, group.Subnets = vpcID, members
	for _, id := range ids {
		g.subnetGroupsBySubnet.add(id, group.DBSubnetGroupName)
	}
	return nil
}

type subnetGroupInput struct {
	DBSubnetGroupName, DBSubnetGroupDescription string
	SubnetIds                                   []string `query:"SubnetIds.SubnetIdentifier"`
	Tags                                        tags     `query:"Tags.Tag"`
}

var subnetGroupName = regexp.MustCompile(`^[\w. -]{1,255}$`)

func createDBSubnetGroup(r *request, in *subnetGroupInput) (any, error) {
	name := strings.ToLower(in.DBSubnetGroupName)
	switch {
	case name == defaultSubnetGroup || !subnetGroupName.MatchString(name):
		return nil, badValue("Invalid DB subnet group name: %s", in.DBSubnetGroupName)
	case in.DBSubnetGroupDescription == "":
		return nil, badValue("The parameter DBSubnetGroupDescription must be provided and must not be blank.")
	case r.region.subnetGroups[name] != nil:
		return nil, refuse("DBSubnetGroupAlreadyExists", "The DB subnet group '%s' already exists.", name)
	}
	group, err := r.region.addSubnetGroup(name, in.DBSubnetGroupDescription, in.SubnetIds, in.Tags)
	return dbSubnetGroupResult{group}, err
}

func describeDBSubnetGroups(r *request, in *struct {
	DBSubnetGroupName string
	rdsListInput
}) (any, error) {
	rows, err := narrow(r.region.subnetGroups, in.DBSubnetGroupName, r.region.findSubnetGroup)
	if err != nil {
		return nil, err
	}
	groups, marker, err := pageRDS(r, rows, in.rdsListInput, nil)
	return struct {
		DBSubnetGroups []*dbSubnetGroup `xml:"DBSubnetGroups>DBSubnetGroup"`
		Marker         string           `xml:",omitempty"`
	}{groups, marker}, err
}

func modifyDBSubnetGroup(r *request, in *subnetGroupInput) (any, error) {
	group, err := r.region.findSubnetGroup(in.DBSubnetGroupName)
	if err != nil {
		return nil, err
	}
	if err := r.region.setSubnets(group, in.SubnetIds); err != nil {
		return nil, err
	}
	group.DBSubnetGroupDescription = cmp.Or(in.DBSubnetGroupDescription, group.DBSubnetGroupDescription)
	return dbSubnetGroupResult{group}, nil
}

func deleteDBSubnetGroup(r *request, in *struct{ DBSubnetGroupName string }) (any, error) {
	group, err := r.region.findSubnetGroup(in.DBSubnetGroupName)
	if err != nil {
		return nil, err
	}
	if db := r.region.databaseUsing(dependency{onSubnetGroup, group.DBSubnetGroupName}); db != nil {
		return nil, refuse("InvalidDBSubnetGroupStateFault", "Cannot delete the subnet group '%s' because at least one database instance: %s is still using it.",
			group.DBSubnetGroupName, db.DBInstanceIdentifier)
	}
	delete(r.region.subnetGroups, group.DBSubnetGroupName)
	return nil, nil
}
