package aws

import (
	"context"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/kedge/kedge/executors"
)

const ruleNotFound = "InvalidSecurityGroupRuleId.NotFound"

// singleRule is one of EC2's rules, with its own id and tags.
type singleRule struct {
	Region          *string           `json:"region,omitzero" kedge:"immutable"`
	GroupID         *string           `json:"securityGroupId,omitzero" kedge:"required,immutable" ref:"ec2.aws.upbound.io/SecurityGroup"`
	Protocol        *string           `json:"ipProtocol,omitzero" kedge:"required"`
	FromPort        *int32            `json:"fromPort,omitzero"`
	ToPort          *int32            `json:"toPort,omitzero"`
	CIDRIPv4        *string           `json:"cidrIpv4,omitzero"`
	CIDRIPv6        *string           `json:"cidrIpv6,omitzero"`
	PrefixListID    *string           `json:"prefixListId,omitzero" ref:"ec2.aws.upbound.io/ManagedPrefixList"`
	ReferencedGroup *string           `json:"referencedSecurityGroupId,omitzero" ref:"ec2.aws.upbound.io/SecurityGroup"`
	Description     *string           `json:"description,omitzero" kedge:"attached"`
	Tags            map[string]string `json:"tags,omitzero"`

	ID     *string `json:"id,omitzero" kedge:"output"`
	ARN    *string `json:"arn,omitzero" kedge:"output"`
	RuleID *string `json:"securityGroupRuleId,omitzero" kedge:"output"`
}

// direction is "Ingress" or "Egress", as the names of kinds and operations spell it.
type direction string

const (
	inbound  direction = "Ingress"
	outbound direction = "Egress"
)

func (d direction) field() string { return strings.ToLower(string(d)) }

func (d direction) reader() ec2Reader[singleRule, ec2types.SecurityGroupRule] {
	return ec2Reader[singleRule, ec2types.SecurityGroupRule]{
		notFound: ruleNotFound, idFilter: "security-group-rule-id", describe: describeRules, observe: d.observe,
		id: func(r ec2types.SecurityGroupRule) *string { return r.SecurityGroupRuleId },
	}
}

func (d direction) kind() executors.Kind {
	reader := d.reader()
	return executors.Define(executors.Definition[*client, singleRule]{
		Schema: upboundSchema("ec2/SecurityGroup"+string(d)+"Rule", []string{"v1beta1"}), Consistency: ec2Consistency, Sensitive: true,
		Calls:     taggedEC2Calls("DescribeSecurityGroupRules ModifySecurityGroupRules AuthorizeSecurityGroup" + string(d) + " RevokeSecurityGroup" + string(d)),
		SweepCost: "1 call for each 1,000, shared by both directions; adopted ones, 1 for each 200",
		Part: &executors.Part[singleRule]{
			Whole: "ec2/SecurityGroup", Fields: []string{d.field()},
			Of: func(s singleRule) (string, string) { return value(s.GroupID), d.field() },
		},
		Find: reader.find, Read: reader.read, List: d.list,
		Create: d.create, Update: updateSingleRule, Tag: tagEC2[singleRule], Delete: d.revoke, Normalize: normalizeSingleRule,
	})
}

// namedBy gives the group, since most calls do not say which of its rules they change.
func (d direction) namedBy(call *trailRecord) []string {
	other := map[direction]direction{inbound: outbound, outbound: inbound}[d]
	if strings.HasSuffix(call.Operation, string(other)) {
		return nil
	}
	return append(groupsWithChangedRules(call), ec2Retagged(call, "sgr-")...)
}

func describeRules(c *client, q ec2Query) pager[ec2types.SecurityGroupRule] {
	in := &ec2.DescribeSecurityGroupRulesInput{SecurityGroupRuleIds: q.ids, Filters: q.filters, MaxResults: q.pageSize}
	pages := ec2.NewDescribeSecurityGroupRulesPaginator(c.ec2, in)
	return pagesOf(pages, func(p *ec2.DescribeSecurityGroupRulesOutput) []ec2types.SecurityGroupRule {
		return p.SecurityGroupRules
	})
}

func (d direction) observe(_ context.Context, c *client, _ singleRule, found ec2types.SecurityGroupRule) (*executors.Observation[singleRule], error) {
	id := value(found.SecurityGroupRuleId)
	if value(found.IsEgress) != (d == outbound) {
		return nil, invalidf("%s is not an %s rule", id, d.field())
	}
	peer := value(found.ReferencedGroupInfo)
	state := singleRule{
		Region: &c.region, GroupID: found.GroupId, Protocol: found.IpProtocol, Description: nonZero(found.Description),
		CIDRIPv4: nonZero(found.CidrIpv4), CIDRIPv6: nonZero(found.CidrIpv6), PrefixListID: nonZero(found.PrefixListId), ReferencedGroup: peer.GroupId,
		Tags: fromEC2Tags(found.Tags), ID: &id, RuleID: &id, ARN: c.regionalARN("ec2", "security-group-rule/"+id),
	}
	if account := value(peer.UserId); account != "" && account != c.account {
		state.ReferencedGroup = new(account + "/" + value(peer.GroupId))
	}
	if state.hasPorts() {
		state.FromPort, state.ToPort = found.FromPort, found.ToPort
	}
	return &executors.Observation[singleRule]{ID: id, Aliases: []string{value(found.GroupId)}, State: state}, nil
}

func (s singleRule) hasPorts() bool {
	return permit{protocol: canonicalProtocol(s.Protocol)}.hasPorts()
}

func (s singleRule) permit() (permit, error) {
	one := func(peer *string) []string { return without([]string{value(peer)}, []string{""}) }
	permits := rule{
		Protocol: s.Protocol, FromPort: s.FromPort, ToPort: s.ToPort, Description: s.Description,
		CIDRBlocks: one(s.CIDRIPv4), IPv6CIDRBlocks: one(s.CIDRIPv6), PrefixListIDs: one(s.PrefixListID), SecurityGroups: one(s.ReferencedGroup),
	}.permits(value(s.GroupID))
	p := permits[0]
	if len(permits) > 1 || p.peerType == noPeer {
		return p, invalidf("spec.forProvider needs exactly one of cidrIpv4, cidrIpv6, prefixListId and referencedSecurityGroupId, and cannot change from one to another")
	}
	if fault := p.fault(); fault != "" {
		return p, invalidf("spec.forProvider %s", strings.NewReplacer(
			"cidrBlocks", "cidrIpv4", "ipv6CidrBlocks", "cidrIpv6", "securityGroups", "referencedSecurityGroupId").Replace(fault))
	}
	p.peer = canonicalCIDR(p.peer)
	return p, nil
}

func (d direction) create(ctx context.Context, c *client, r executors.Resource[singleRule]) (string, error) {
	p, err := r.Want.permit()
	if err != nil {
		return "", err
	}
	permissions, tags := []ec2types.IpPermission{p.permission()}, ec2TagsAtCreate(ec2types.ResourceTypeSecurityGroupRule, r.Want.Tags)
	var made []ec2types.SecurityGroupRule
	if d == inbound {
		out, failure := c.ec2.sdk().AuthorizeSecurityGroupIngress(ctx, &ec2.AuthorizeSecurityGroupIngressInput{GroupId: r.Want.GroupID, IpPermissions: permissions, TagSpecifications: tags})
		made, err = value(out).SecurityGroupRules, failure
	} else {
		out, failure := c.ec2.sdk().AuthorizeSecurityGroupEgress(ctx, &ec2.AuthorizeSecurityGroupEgressInput{GroupId: r.Want.GroupID, IpPermissions: permissions, TagSpecifications: tags})
		made, err = value(out).SecurityGroupRules, failure
	}
	if err != nil {
		return "", showDuplicate(err)
	}
	return createdID("AuthorizeSecurityGroup"+string(d), first(made).SecurityGroupRuleId)
}

// updateSingleRule sends the whole rule, as EC2 requires.
func updateSingleRule(ctx context.Context, c *client, r executors.Resource[singleRule], have singleRule, _ []string) error {
	p, err := overlaid(have, r.Want).permit()
	if err != nil {
		return err
	}
	p = p.canonical()
	peerIf := func(kind peerType) *string {
		if p.peerType != kind {
			return nil
		}
		return &p.peer
	}
	if !p.hasPorts() {
		p.from, p.to = -1, -1
	}
	return showDuplicate(errorOf(c.ec2.sdk().ModifySecurityGroupRules(ctx, &ec2.ModifySecurityGroupRulesInput{
		GroupId: have.GroupID, SecurityGroupRules: []ec2types.SecurityGroupRuleUpdate{{SecurityGroupRuleId: &r.ID, SecurityGroupRule: &ec2types.SecurityGroupRuleRequest{
			IpProtocol: &p.protocol, FromPort: &p.from, ToPort: &p.to, Description: &p.description,
			CidrIpv4: peerIf(ipv4Peer), CidrIpv6: peerIf(ipv6Peer), PrefixListId: peerIf(prefixListPeer), ReferencedGroupId: peerIf(groupPeer),
		}}},
	})))
}

func (d direction) revoke(ctx context.Context, c *client, r executors.Resource[singleRule], have singleRule) (err error) {
	if ids := []string{r.ID}; d == inbound {
		_, err = c.ec2.sdk().RevokeSecurityGroupIngress(ctx, &ec2.RevokeSecurityGroupIngressInput{GroupId: have.GroupID, SecurityGroupRuleIds: ids})
	} else {
		_, err = c.ec2.sdk().RevokeSecurityGroupEgress(ctx, &ec2.RevokeSecurityGroupEgressInput{GroupId: have.GroupID, SecurityGroupRuleIds: ids})
	}
	return unless(err, ruleNotFound, securityGroupNotFound)
}

func normalizeSingleRule(want, have *singleRule) {
	acceptIf(sameProtocol, &want.Protocol, have.Protocol)
	acceptIf(sameCIDR, &want.CIDRIPv4, have.CIDRIPv4)
	acceptIf(sameCIDR, &want.CIDRIPv6, have.CIDRIPv6)
	acceptIf(sameGroup, &want.ReferencedGroup, have.ReferencedGroup)
	if !overlaid(*have, *want).hasPorts() {
		want.FromPort, want.ToPort = nil, nil
	}
}
