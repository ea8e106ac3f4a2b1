package aws

import (
	"regexp"
	"slices"
	"strings"
)

const defaultGroupName = "default"

type securityGroup struct {
	GroupId          string `xml:"groupId"`
	SecurityGroupArn string `xml:"securityGroupArn"`
	GroupName        string `xml:"groupName"`
	Description      string `xml:"groupDescription"`
	VpcId            string `xml:"vpcId"`
	ec2Resource

	// rules is indexed by direction.
	rules [2][]rule
}

func (*securityGroup) idFilter() string { return "group-id" }

func (*securityGroup) notFound(id string) error {
	if !strings.HasPrefix(id, "sg-") {
		return refuse("InvalidGroupId.Malformed", `Invalid id: "%s" (expecting "sg-...")`, id)
	}
	return refuse("InvalidGroup.NotFound", "The security group '%s' does not exist", id)
}

func (s *securityGroup) filterValue(name string) (string, bool) {
	switch name {
	case "group-id":
		return s.GroupId, true
	case "group-name":
		return s.GroupName, true
	case "vpc-id":
		return s.VpcId, true
	case "description":
		return s.Description, true
	}
	return "", false
}

func (g *region) addSecurityGroup(v *vpc, name, description string, common ec2Resource) *securityGroup {
	id := ec2ID("sg")
	group := &securityGroup{
		GroupId: id, SecurityGroupArn: g.arn("ec2", "security-group/"+id),
		GroupName: name, Description: description, VpcId: v.VpcId, ec2Resource: common,
	}
	open := []rule{{ruleKey: ruleKey{allTraffic, ipv4Peer, "0.0.0.0/0"}}}
	if len(v.Ipv6Blocks) > 0 {
		open = append(open, rule{ruleKey: ruleKey{allTraffic, ipv6Peer, "::/0"}})
	}
	g.addRules(group, egress, open, ec2Resource{OwnerId: account, visibleAt: common.visibleAt})
	g.groups[id], v.groups[strings.ToLower(name)] = group, group
	g.indexTags(id, nil, tags(common.Tags))
	return group
}

func (g *region) groupNamed(vpcID, name string) *securityGroup {
	if v := g.vpcs[vpcID]; v != nil {
		return v.groups[strings.ToLower(name)]
	}
	return nil
}

// vpcOrDefault finds the VPC that a call names, or the default one if it names none.
func (r *request) vpcOrDefault(id string) (*vpc, error) {
	if id != "" {
		return findEC2(r, r.region.vpcs, id)
	}
	if v := r.region.defaultVpc(); v != nil {
		return v, nil
	}
	return nil, refuse("VPCIdNotSpecified", "No default VPC for this user")
}

// groupReference names a group by id or, in the default VPC only, by name.
type groupReference struct{ GroupId, GroupName string }

func (r *request) findGroup(reference groupReference) (*securityGroup, error) {
	if reference.GroupId != "" || reference.GroupName == "" {
		return findEC2(r, r.region.groups, reference.GroupId)
	}
	v, err := r.vpcOrDefault("")
	if err != nil {
		return nil, err
	}
	if group := r.region.groupNamed(v.VpcId, reference.GroupName); group != nil && r.sees(&group.ec2Resource) {
		return group, nil
	}
	return nil, refuse("InvalidGroup.NotFound", "The security group '%s' does not exist in default VPC '%s'", reference.GroupName, v.VpcId)
}

// groupText is what EC2 allows in the names and descriptions of groups and rules.
var groupText = regexp.MustCompile(`^[a-zA-Z0-9. _\-:/()#,@\[\]+=&;{}!$*]{0,255}$`)

func createSecurityGroup(r *request, in *struct {
	GroupName, GroupDescription, VpcId string
	TagSpecificationSet                []tagSpecification `query:"TagSpecification"`
}) (any, error) {
	switch {
	case in.GroupName == "":
		return nil, missing("GroupName")
	case in.GroupDescription == "":
		return nil, missing("GroupDescription")
	case in.GroupName == defaultGroupName:
		return nil, refuse("InvalidGroup.Reserved", "The security group 'default' is reserved")
	case strings.HasPrefix(in.GroupName, "sg-") || !groupText.MatchString(in.GroupName):
		return nil, badValue("Invalid security group name. Valid names match %s and do not start with sg-.", groupText)
	case !groupText.MatchString(in.GroupDescription):
		return nil, badValue("Invalid security group description. Valid descriptions match %s.", groupText)
	}
	v, err := r.vpcOrDefault(in.VpcId)
	if err != nil {
		return nil, err
	}
	if r.region.groupNamed(v.VpcId, in.GroupName) != nil {
		return nil, refuse("InvalidGroup.Duplicate", "The security group '%s' already exists for VPC '%s'", in.GroupName, v.VpcId)
	}
	common, err := r.newEC2Resource("security-group", in.TagSpecificationSet)
	if err != nil {
		return nil, err
	}
	group := r.region.addSecurityGroup(v, in.GroupName, in.GroupDescription, common)
	return struct {
		ec2Done
		GroupId          string  `xml:"groupId"`
		SecurityGroupArn string  `xml:"securityGroupArn"`
		Tags             ec2Tags `xml:"tagSet,omitempty"`
	}{done, group.GroupId, group.SecurityGroupArn, group.Tags}, nil
}

type describeSecurityGroupsInput struct {
	GroupId, GroupName []string
	ec2ListInput
}

func describeSecurityGroups(r *request, in *describeSecurityGroupsInput) (any, error) {
	ids := in.GroupId
	for _, name := range in.GroupName {
		group, err := r.findGroup(groupReference{GroupName: name})
		if err != nil {
			return nil, err
		}
		ids = append(ids, group.GroupId)
	}
	groups, next, err := listEC2(r, r.region.groups, ids, in.ec2ListInput)
	type described struct {
		*securityGroup
		Ingress []permission `xml:"ipPermissions>item"`
		Egress  []permission `xml:"ipPermissionsEgress>item"`
	}
	items := make([]described, len(groups))
	for i, group := range groups {
		items[i] = described{group, permissionsOf(group.rules[ingress]), permissionsOf(group.rules[egress])}
	}
	return struct {
		Groups    []described `xml:"securityGroupInfo>item"`
		NextToken string      `xml:"nextToken,omitempty"`
	}{items, next}, err
}

func deleteSecurityGroup(r *request, in *groupReference) (any, error) {
	group, err := r.findGroup(*in)
	if err != nil {
		return nil, err
	}
	if group.GroupName == defaultGroupName {
		return nil, refuse("CannotDelete", `the specified group: "%s" name: "default" cannot be deleted by a user`, group.GroupId)
	}
	if r.region.groupInUse(group) {
		return nil, refuse("DependencyViolation", "resource %s has a dependent object", group.GroupId)
	}
	r.region.removeGroup(group)
	delete(r.region.vpcs[group.VpcId].groups, strings.ToLower(group.GroupName))
	return struct {
		ec2Done
		GroupId string `xml:"groupId"`
	}{done, group.GroupId}, nil
}

func (g *region) groupInUse(group *securityGroup) bool {
	refers := func(each rule) bool { return each.peer == group.GroupId }
	return g.databaseUsing(dependency{onSecurityGroup, group.GroupId}) != nil ||
		slices.ContainsFunc(g.groupsByPeer[group.GroupId], func(id string) bool {
			other := g.groups[id]
			return other != nil && other != group && slices.ContainsFunc(slices.Concat(other.rules[:]...), refers)
		})
}
