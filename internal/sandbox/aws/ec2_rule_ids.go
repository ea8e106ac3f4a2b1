package aws

import (
	"cmp"
	"slices"
	"strings"
)

// ruleEntry is what gives a rule an id and tags. The rule itself stays in its group.
type ruleEntry struct {
	ec2Resource
	id        string
	group     *securityGroup
	direction direction
}

func (*ruleEntry) idFilter() string { return "security-group-rule-id" }

func (*ruleEntry) notFound(id string) error {
	if !strings.HasPrefix(id, "sgr-") {
		return refuse("InvalidSecurityGroupRuleId.Malformed", "The security group rule ID '%s' is malformed", id)
	}
	return refuse("InvalidSecurityGroupRuleId.NotFound", "The security group rule ID '%s' does not exist", id)
}

func (e *ruleEntry) filterValue(name string) (string, bool) {
	if name == "group-id" && e.group != nil {
		return e.group.GroupId, true
	}
	return e.id, name == "group-id" || name == e.idFilter()
}

func (e *ruleEntry) rule() *rule {
	rules := e.group.rules[e.direction]
	return &rules[slices.IndexFunc(rules, func(each rule) bool { return each.id == e.id })]
}

func (g *region) addRules(group *securityGroup, d direction, rules []rule, common ec2Resource) (added []*ruleEntry) {
	for _, each := range rules {
		each.id = ec2ID("sgr")
		entry := &ruleEntry{common, each.id, group, d}
		g.ruleEntries[each.id], group.rules[d], added = entry, append(group.rules[d], each), append(added, entry)
		if g.indexTags(each.id, nil, tags(common.Tags)); each.peerKind == groupPeer {
			g.groupsByPeer.add(each.peer, group.GroupId)
		}
	}
	return added
}

func (g *region) removeRules(group *securityGroup, d direction, goes func(rule) bool) {
	group.rules[d] = slices.DeleteFunc(group.rules[d], func(each rule) bool {
		gone := goes(each)
		if gone {
			delete(g.ruleEntries, each.id)
		}
		return gone
	})
}

func (g *region) removeGroup(group *securityGroup) {
	for _, each := range slices.Concat(group.rules[:]...) {
		delete(g.ruleEntries, each.id)
	}
	delete(g.groups, group.GroupId)
}

type describedRule struct {
	SecurityGroupRuleId string  `xml:"securityGroupRuleId"`
	GroupId             string  `xml:"groupId"`
	GroupOwnerId        string  `xml:"groupOwnerId"`
	IsEgress            bool    `xml:"isEgress"`
	IpProtocol          string  `xml:"ipProtocol"`
	FromPort            int     `xml:"fromPort"`
	ToPort              int     `xml:"toPort"`
	CidrIpv4            string  `xml:"cidrIpv4,omitempty"`
	CidrIpv6            string  `xml:"cidrIpv6,omitempty"`
	PrefixListId        string  `xml:"prefixListId,omitempty"`
	ReferencedGroupInfo *peer   `xml:"referencedGroupInfo"`
	Description         string  `xml:"description,omitempty"`
	Tags                ec2Tags `xml:"tagSet"`
}

type ruleSet struct {
	Rules []describedRule `xml:"securityGroupRuleSet>item"`
}

func describeEntries(entries []*ruleEntry) (set ruleSet) {
	for _, entry := range entries {
		each := entry.rule()
		described := describedRule{
			SecurityGroupRuleId: entry.id, GroupId: entry.group.GroupId, GroupOwnerId: account, IsEgress: entry.direction == egress,
			IpProtocol: each.protocol, FromPort: -1, ToPort: -1, Description: each.description, Tags: entry.Tags,
		}
		if each.hasRange() {
			described.FromPort, described.ToPort = each.from, each.to
		}
		switch each.peerKind {
		case ipv4Peer:
			described.CidrIpv4 = each.peer
		case ipv6Peer:
			described.CidrIpv6 = each.peer
		case prefixListPeer:
			described.PrefixListId = each.peer
		case groupPeer:
			described.ReferencedGroupInfo = &peer{UserId: account, GroupId: each.peer}
		}
		set.Rules = append(set.Rules, described)
	}
	return set
}

func describeSecurityGroupRules(r *request, in *struct {
	SecurityGroupRuleId []string
	ec2ListInput
}) (any, error) {
	entries, next, err := listEC2(r, r.region.ruleEntries, in.SecurityGroupRuleId, in.ec2ListInput)
	return struct {
		ruleSet
		NextToken string `xml:"nextToken,omitempty"`
	}{describeEntries(entries), next}, err
}

func (r *request) findRule(group *securityGroup, id string) (*ruleEntry, error) {
	entry, err := findEC2(r, r.region.ruleEntries, id)
	if err == nil && entry.group != group {
		return nil, entry.notFound(id)
	}
	return entry, err
}

func (d direction) revokeByID(r *request, in *rulesInput) (any, error) {
	group, err := r.findGroup(in.groupReference)
	if err != nil {
		return nil, err
	}
	for _, id := range in.SecurityGroupRuleId {
		if entry, err := r.findRule(group, id); err != nil {
			return nil, err
		} else if entry.direction != d {
			return nil, entry.notFound(id)
		}
	}
	r.region.removeRules(group, d, func(each rule) bool { return slices.Contains(in.SecurityGroupRuleId, each.id) })
	return done, nil
}

type ruleRequest struct {
	IpProtocol, CidrIpv4, CidrIpv6, PrefixListId, ReferencedGroupId, Description string
	FromPort, ToPort                                                             *int
}

// modified returns the rule as the request would leave it. Its kind of peer cannot change.
func (r *request) modified(entry *ruleEntry, asked ruleRequest) (rule, error) {
	changed := *entry.rule()
	peers := []string{ipv4Peer: asked.CidrIpv4, ipv6Peer: asked.CidrIpv6, prefixListPeer: asked.PrefixListId, groupPeer: asked.ReferencedGroupId}
	if given := peers[changed.peerKind]; given == "" || given != strings.Join(peers, "") {
		return changed, badValue("Invalid rule type for security group rule '%s'.", entry.id)
	}
	var portsErr, peerErr error
	changed.description = asked.Description
	changed.ports, portsErr = permission{IpProtocol: asked.IpProtocol, FromPort: asked.FromPort, ToPort: asked.ToPort}.ports()
	changed.peer, peerErr = r.peerOf(entry.group, changed.peerKind, peer{
		CidrIp: asked.CidrIpv4, CidrIpv6: asked.CidrIpv6, PrefixListId: asked.PrefixListId, GroupId: asked.ReferencedGroupId, Description: asked.Description,
	})
	rules := entry.group.rules[entry.direction]
	if at := indexOfRule(rules, changed.ruleKey); at >= 0 && rules[at].id != entry.id {
		return changed, refuse("InvalidPermission.Duplicate", `the specified rule "%s" already exists`, changed.ruleKey)
	}
	return changed, cmp.Or(portsErr, peerErr)
}

func modifySecurityGroupRules(r *request, in *struct {
	GroupId           string
	SecurityGroupRule []struct {
		SecurityGroupRuleId string
		SecurityGroupRule   ruleRequest
	}
}) (any, error) {
	group, err := findEC2(r, r.region.groups, in.GroupId)
	if err != nil {
		return nil, err
	}
	changes := map[*ruleEntry]rule{}
	for _, update := range in.SecurityGroupRule {
		entry, err := r.findRule(group, update.SecurityGroupRuleId)
		if err != nil {
			return nil, err
		}
		if changes[entry], err = r.modified(entry, update.SecurityGroupRule); err != nil {
			return nil, err
		}
	}
	for entry, changed := range changes {
		if *entry.rule() = changed; changed.peerKind == groupPeer {
			r.region.groupsByPeer.add(changed.peer, group.GroupId)
		}
	}
	return done, nil
}
