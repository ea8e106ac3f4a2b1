package aws

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"
	"strconv"
	"strings"
)

// maxRules is the default quota for one direction of a group, for IPv4 and for IPv6 apart.
const maxRules = 60

type direction int

const (
	ingress direction = iota
	egress
)

type peerKind int

const (
	ipv4Peer peerKind = iota
	ipv6Peer
	prefixListPeer
	groupPeer
)

type ports struct {
	protocol string
	from, to int
}

var allTraffic = ports{protocol: "-1"}

// ruleKey is a rule's identity, which leaves out its description.
type ruleKey struct {
	ports
	peerKind peerKind
	peer     string
}

// rule admits one peer. The API groups rules into permissions by protocol and ports.
type rule struct {
	ruleKey
	id, description string
}

type permission struct {
	IpProtocol    string `xml:"ipProtocol"`
	FromPort      *int   `xml:"fromPort"`
	ToPort        *int   `xml:"toPort"`
	Groups        []peer `xml:"groups>item"`
	IpRanges      []peer `xml:"ipRanges>item"`
	Ipv6Ranges    []peer `xml:"ipv6Ranges>item"`
	PrefixListIds []peer `xml:"prefixListIds>item"`
}

// peer is an entry in any of a permission's four lists.
type peer struct {
	CidrIp       string `xml:"cidrIp,omitempty"`
	CidrIpv6     string `xml:"cidrIpv6,omitempty"`
	PrefixListId string `xml:"prefixListId,omitempty"`
	UserId       string `xml:"userId,omitempty"`
	GroupId      string `xml:"groupId,omitempty"`
	GroupName    string `xml:"groupName,omitempty"`
	Description  string `xml:"description,omitempty"`
}

func (p ports) hasRange() bool {
	return p.protocol == "tcp" || p.protocol == "udp" || p.protocol == "icmp" || p.protocol == "icmpv6"
}

func (k ruleKey) String() string {
	return fmt.Sprintf("peer: %s, %s, from port: %d, to port: %d, ALLOW", k.peer, strings.ToUpper(k.protocol), k.from, k.to)
}

func indexOfRule(rules []rule, key ruleKey) int {
	return slices.IndexFunc(rules, func(have rule) bool { return have.ruleKey == key })
}

func permissionsOf(rules []rule) []permission {
	var permissions []permission
	places := map[ports]int{}
	for _, each := range rules {
		if _, ok := places[each.ports]; !ok {
			places[each.ports] = len(permissions)
			added := permission{IpProtocol: each.protocol}
			if each.hasRange() {
				added.FromPort, added.ToPort = &each.from, &each.to
			}
			permissions = append(permissions, added)
		}
		switch p := &permissions[places[each.ports]]; each.peerKind {
		case ipv4Peer:
			p.IpRanges = append(p.IpRanges, peer{CidrIp: each.peer, Description: each.description})
		case ipv6Peer:
			p.Ipv6Ranges = append(p.Ipv6Ranges, peer{CidrIpv6: each.peer, Description: each.description})
		case prefixListPeer:
			p.PrefixListIds = append(p.PrefixListIds, peer{PrefixListId: each.peer, Description: each.description})
		case groupPeer:
			p.Groups = append(p.Groups, peer{UserId: account, GroupId: each.peer, Description: each.description})
		}
	}
	return permissions
}

var protocolNames = map[string]string{"1": "icmp", "6": "tcp", "17": "udp", "58": "icmpv6", "all": "-1"}

func (p permission) ports() (ports, error) {
	protocol := strings.ToLower(p.IpProtocol)
	out := ports{protocol: cmp.Or(protocolNames[protocol], protocol)}
	if !out.hasRange() {
		if number, err := strconv.Atoi(out.protocol); err != nil || number < -1 || number > 255 {
			return out, badValue("Invalid value '%s' for IP protocol. Unknown protocol.", p.IpProtocol)
		}
		return out, nil
	}
	if out.protocol != "icmpv6" && (p.FromPort == nil || p.ToPort == nil) {
		return out, badValue("Invalid value for portRange. Must specify both from and to ports with TCP/UDP/ICMP.")
	}
	out.from, out.to = valueOr(p.FromPort, -1), valueOr(p.ToPort, -1)
	if strings.HasPrefix(out.protocol, "icmp") {
		if min(out.from, out.to) < -1 || max(out.from, out.to) > 255 {
			return out, badValue("ICMP type (%d) or code (%d) out of range", out.from, out.to)
		}
	} else if out.from < 0 || out.to > 65535 || out.from > out.to {
		return out, badValue("Invalid TCP/UDP port range (%d:%d)", out.from, out.to)
	}
	return out, nil
}

// peerOf checks a peer and returns the spelling that EC2 stores.
func (r *request) peerOf(group *securityGroup, kind peerKind, p peer) (string, error) {
	if !groupText.MatchString(p.Description) {
		return "", badValue("Invalid rule description. Valid descriptions match %s.", groupText)
	}
	switch kind {
	case prefixListPeer:
		if !strings.HasPrefix(p.PrefixListId, "pl-") {
			return "", refuse("InvalidPrefixListId.Malformed", "The prefix list ID '%s' is malformed", p.PrefixListId)
		}
		return p.PrefixListId, nil
	case groupPeer:
		other, err := r.findGroup(groupReference{p.GroupId, p.GroupName})
		if err != nil {
			return "", err
		}
		if other.VpcId != group.VpcId {
			return "", refuse("InvalidGroup.NotFound", "You have specified two resources that belong to different networks.")
		}
		return other.GroupId, nil
	}
	block, err := netip.ParsePrefix(p.CidrIp + p.CidrIpv6)
	if err != nil || block.Addr().Is4() != (kind == ipv4Peer) {
		return "", badValue("CIDR block %s is malformed", p.CidrIp+p.CidrIpv6)
	}
	return block.Masked().String(), nil
}

type rulesInput struct {
	groupReference
	IpPermissions       []permission
	SecurityGroupRuleId []string
	TagSpecificationSet []tagSpecification `query:"TagSpecification"`
	// The rest is the short form of one IPv4 permission.
	IpProtocol, CidrIp string
	FromPort, ToPort   *int
}

func (r *request) parseRules(in *rulesInput) (*securityGroup, []rule, error) {
	group, err := r.findGroup(in.groupReference)
	if err != nil {
		return nil, nil, err
	}
	permissions := in.IpPermissions
	if in.CidrIp != "" {
		permissions = append(permissions, permission{IpProtocol: in.IpProtocol, FromPort: in.FromPort, ToPort: in.ToPort, IpRanges: []peer{{CidrIp: in.CidrIp}}})
	}
	var rules []rule
	for _, p := range permissions {
		ports, err := p.ports()
		if err != nil {
			return nil, nil, err
		}
		for kind, peers := range [][]peer{ipv4Peer: p.IpRanges, ipv6Peer: p.Ipv6Ranges, prefixListPeer: p.PrefixListIds, groupPeer: p.Groups} {
			for _, each := range peers {
				key := ruleKey{ports: ports, peerKind: peerKind(kind)}
				if key.peer, err = r.peerOf(group, key.peerKind, each); err != nil {
					return nil, nil, err
				}
				if indexOfRule(rules, key) >= 0 {
					return nil, nil, badValue("The same permission must not appear multiple times")
				}
				rules = append(rules, rule{ruleKey: key, description: each.Description})
			}
		}
	}
	if len(rules) == 0 {
		return nil, nil, missing("ipPermissions")
	}
	return group, rules, nil
}

func (d direction) authorize(r *request, in *rulesInput) (any, error) {
	group, added, err := r.parseRules(in)
	if err != nil {
		return nil, err
	}
	for _, each := range added {
		if indexOfRule(group.rules[d], each.ruleKey) >= 0 {
			return nil, refuse("InvalidPermission.Duplicate", `the specified rule "%s" already exists`, each.ruleKey)
		}
	}
	all := slices.Concat(group.rules[d], added)
	counts := map[peerKind]int{}
	for _, each := range all {
		counts[each.peerKind]++
	}
	if len(all)-min(counts[ipv4Peer], counts[ipv6Peer]) > maxRules {
		return nil, refuse("RulesPerSecurityGroupLimitExceeded", "The maximum number of rules per security group has been reached.")
	}
	common, err := r.newEC2Resource("security-group-rule", in.TagSpecificationSet)
	if err != nil {
		return nil, err
	}
	return struct {
		ec2Done
		ruleSet
	}{done, describeEntries(r.region.addRules(group, d, added, common))}, nil
}

var errNoSuchRule = refuse("InvalidPermission.NotFound", "The specified rule does not exist in this security group.")

func (d direction) revoke(r *request, in *rulesInput) (any, error) {
	if len(in.SecurityGroupRuleId) > 0 {
		return d.revokeByID(r, in)
	}
	group, named, err := r.parseRules(in)
	if err != nil {
		return nil, err
	}
	unknown := slices.DeleteFunc(slices.Clone(named), func(each rule) bool { return indexOfRule(group.rules[d], each.ruleKey) >= 0 })
	// In a default VPC, EC2 lists the rules that it did not find instead of failing.
	if len(unknown) > 0 && !r.region.vpcs[group.VpcId].IsDefault {
		return nil, errNoSuchRule
	}
	r.region.removeRules(group, d, func(have rule) bool { return indexOfRule(named, have.ruleKey) >= 0 })
	return struct {
		ec2Done
		Unknown []permission `xml:"unknownIpPermissionSet>item"`
	}{done, permissionsOf(unknown)}, nil
}

func (d direction) updateDescriptions(r *request, in *rulesInput) (any, error) {
	group, named, err := r.parseRules(in)
	if err != nil {
		return nil, err
	}
	rules := slices.Clone(group.rules[d])
	for _, each := range named {
		i := indexOfRule(rules, each.ruleKey)
		if i < 0 {
			return nil, errNoSuchRule
		}
		rules[i].description = each.description
	}
	group.rules[d] = rules
	return done, nil
}
