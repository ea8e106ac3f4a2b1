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
	securityGroupNotFound = "InvalidGroup.NotFound"
	ruleOperations        = "AuthorizeSecurityGroupIngress RevokeSecurityGroupIngress UpdateSecurityGroupRuleDescriptionsIngress " +
		"AuthorizeSecurityGroupEgress RevokeSecurityGroupEgress UpdateSecurityGroupRuleDescriptionsEgress"
)

type securityGroup struct {
	Region              *string           `json:"region,omitzero" kedge:"immutable"`
	Name                *string           `json:"name,omitzero" kedge:"immutable"`
	Description         *string           `json:"description,omitzero" kedge:"immutable"`
	VPCID               *string           `json:"vpcId,omitzero" kedge:"immutable" ref:"ec2.aws.upbound.io/VPC"`
	Ingress             []rule            `json:"ingress,omitzero" kedge:"attached"`
	Egress              []rule            `json:"egress,omitzero" kedge:"attached,startsempty"`
	RevokeRulesOnDelete *bool             `json:"revokeRulesOnDelete,omitzero" kedge:"option"`
	Tags                map[string]string `json:"tags,omitzero"`

	ID      *string `json:"id,omitzero" kedge:"output"`
	ARN     *string `json:"arn,omitzero" kedge:"output"`
	OwnerID *string `json:"ownerId,omitzero" kedge:"output"`
}

func securityGroupReader() ec2Reader[securityGroup, ec2types.SecurityGroup] {
	return ec2Reader[securityGroup, ec2types.SecurityGroup]{
		notFound: securityGroupNotFound, idFilter: "group-id", describe: describeSecurityGroups, observe: observeSecurityGroup,
		id: func(g ec2types.SecurityGroup) *string { return g.GroupId },
	}
}

func securityGroupKind() executors.Kind {
	reader := securityGroupReader()
	return executors.Define(executors.Definition[*client, securityGroup]{
		Schema:      upboundSchema("ec2/SecurityGroup", []string{"v1beta1"}),
		Consistency: ec2Consistency, Sensitive: true,
		Calls: taggedEC2Calls("DescribeSecurityGroups CreateSecurityGroup DeleteSecurityGroup " + ruleOperations), SweepCost: "1 call for each 1,000",
		Find: reader.find, Read: reader.read, List: reader.list,
		Create: createSecurityGroup, Update: updateSecurityGroup, Tag: tagEC2[securityGroup], Delete: deleteSecurityGroup,
		Normalize: normalizeSecurityGroup,
	})
}

func securityGroupsNamedBy(call *trailRecord) []string {
	if !strings.Contains(call.Operation, "SecurityGroup") {
		return ec2Retagged(call, "sg-")
	}
	ids := slices.Concat(call.asked("groupId", call.Operation+"Request.groupId"), call.answered("groupId", "securityGroupRuleSet.items.groupId", "revokedSecurityGroupRuleSet.items.groupId"))
	if len(ids) > 0 {
		return ids
	}
	return call.asked("groupName", call.Operation+"Request.groupName")
}

// groupsWithChangedRules returns the groups whose rules a call may have changed.
func groupsWithChangedRules(call *trailRecord) []string {
	if call.is("CreateSecurityGroup", "CreateTags", "DeleteTags") {
		return nil
	}
	return securityGroupsNamedBy(call)
}

func describeSecurityGroups(c *client, q ec2Query) pager[ec2types.SecurityGroup] {
	in := &ec2.DescribeSecurityGroupsInput{GroupIds: q.ids, Filters: q.filters, MaxResults: q.pageSize}
	pages := ec2.NewDescribeSecurityGroupsPaginator(c.ec2, in)
	return pagesOf(pages, func(p *ec2.DescribeSecurityGroupsOutput) []ec2types.SecurityGroup { return p.SecurityGroups })
}

func observeSecurityGroup(_ context.Context, c *client, _ securityGroup, g ec2types.SecurityGroup) (*executors.Observation[securityGroup], error) {
	id := value(g.GroupId)
	return &executors.Observation[securityGroup]{
		ID: id, Aliases: []string{value(g.GroupName)},
		State: securityGroup{
			Region: &c.region, Name: g.GroupName, Description: g.Description, VPCID: g.VpcId, Tags: fromEC2Tags(g.Tags),
			Ingress: observedRules(g, g.IpPermissions), Egress: observedRules(g, g.IpPermissionsEgress),
			ID: &id, ARN: cmp.Or(g.SecurityGroupArn, c.regionalARN("ec2", "security-group/"+id)), OwnerID: g.OwnerId,
		},
	}, nil
}

// securityGroupName is unique to the object by default, since groups in one VPC cannot share a name.
func securityGroupName(r executors.Resource[securityGroup]) string {
	if name := value(r.Want.Name); name != "" {
		return name
	}
	name := nameRule{longest: 250}.withSuffix(r.Name, digest(r.Owner))
	if strings.HasPrefix(name, "sg-") { // reserved for ids
		return "k" + name
	}
	return name
}

func createSecurityGroup(ctx context.Context, c *client, r executors.Resource[securityGroup]) (string, error) {
	if err := cmp.Or(checkRules("ingress", r.Want.Ingress), checkRules("egress", r.Want.Egress)); err != nil {
		return "", err
	}
	out, err := c.ec2.sdk().CreateSecurityGroup(ctx, &ec2.CreateSecurityGroupInput{
		GroupName: new(securityGroupName(r)), VpcId: r.Want.VPCID,
		Description:       new(cmp.Or(value(r.Want.Description), defaultDescription)),
		TagSpecifications: ec2TagsAtCreate(ec2types.ResourceTypeSecurityGroup, r.Want.Tags),
	})
	if err != nil {
		return "", err
	}
	return createdID("CreateSecurityGroup", out.GroupId)
}

func updateSecurityGroup(ctx context.Context, c *client, r executors.Resource[securityGroup], have securityGroup, changed []string) error {
	// A fault in one list must not keep a hole in the other open.
	var ingressErr, egressErr error
	if slices.Contains(changed, "ingress") {
		ingressErr = ingressCalls(c, r.ID).converge(ctx, r.Want.Ingress, have.Ingress)
	}
	if slices.Contains(changed, "egress") {
		egressErr = egressCalls(c, r.ID).converge(ctx, r.Want.Egress, have.Egress)
	}
	return cmp.Or(ingressErr, egressErr)
}

func deleteSecurityGroup(ctx context.Context, c *client, r executors.Resource[securityGroup], have securityGroup) error {
	if value(r.Want.RevokeRulesOnDelete) {
		r.Want = securityGroup{}
		if err := updateSecurityGroup(ctx, c, r, have, []string{"ingress", "egress"}); err != nil {
			return unless(err, securityGroupNotFound)
		}
	}
	return unless(errorOf(c.ec2.sdk().DeleteSecurityGroup(ctx, &ec2.DeleteSecurityGroupInput{GroupId: &r.ID})), securityGroupNotFound)
}

func normalizeSecurityGroup(want, have *securityGroup) {
	for _, rules := range []*[]rule{&want.Ingress, &want.Egress, &have.Ingress, &have.Egress} {
		*rules = canonicalRules(value(have.ID), *rules)
	}
}

// ruleCalls changes the rules of one group in one direction.
type ruleCalls struct {
	group, field                string
	authorize, revoke, describe func(context.Context, []ec2types.IpPermission) error
}

func directedCalls(c *client, group, field string) ruleCalls {
	if field == outbound.field() {
		return egressCalls(c, group)
	}
	return ingressCalls(c, group)
}

// showDuplicate is for a rule object, whose twin in the group is someone else's and will not go by itself.
func showDuplicate(err error) error {
	if !hasCode(err, "InvalidPermission.Duplicate") {
		return err
	}
	shown := *executors.AsError(err)
	shown.Class, shown.Message = executors.Refused, shown.Message+"; revoke that rule, or adopt it by its external name"
	return &shown
}

func ingressCalls(c *client, group string) ruleCalls {
	return ruleCalls{
		group: group, field: "ingress",
		authorize: func(ctx context.Context, p []ec2types.IpPermission) error {
			return errorOf(c.ec2.sdk().AuthorizeSecurityGroupIngress(ctx, &ec2.AuthorizeSecurityGroupIngressInput{GroupId: &group, IpPermissions: p}))
		},
		revoke: func(ctx context.Context, p []ec2types.IpPermission) error {
			return errorOf(c.ec2.sdk().RevokeSecurityGroupIngress(ctx, &ec2.RevokeSecurityGroupIngressInput{GroupId: &group, IpPermissions: p}))
		},
		describe: func(ctx context.Context, p []ec2types.IpPermission) error {
			in := &ec2.UpdateSecurityGroupRuleDescriptionsIngressInput{GroupId: &group, IpPermissions: p}
			return errorOf(c.ec2.sdk().UpdateSecurityGroupRuleDescriptionsIngress(ctx, in))
		},
	}
}

func egressCalls(c *client, group string) ruleCalls {
	return ruleCalls{
		group: group, field: "egress",
		authorize: func(ctx context.Context, p []ec2types.IpPermission) error {
			return errorOf(c.ec2.sdk().AuthorizeSecurityGroupEgress(ctx, &ec2.AuthorizeSecurityGroupEgressInput{GroupId: &group, IpPermissions: p}))
		},
		revoke: func(ctx context.Context, p []ec2types.IpPermission) error {
			return errorOf(c.ec2.sdk().RevokeSecurityGroupEgress(ctx, &ec2.RevokeSecurityGroupEgressInput{GroupId: &group, IpPermissions: p}))
		},
		describe: func(ctx context.Context, p []ec2types.IpPermission) error {
			in := &ec2.UpdateSecurityGroupRuleDescriptionsEgressInput{GroupId: &group, IpPermissions: p}
			return errorOf(c.ec2.sdk().UpdateSecurityGroupRuleDescriptionsEgress(ctx, in))
		},
	}
}

func (calls ruleCalls) converge(ctx context.Context, want, have []rule) error {
	if err := checkRules(calls.field, want); err != nil {
		return err
	}
	send := func(call func(context.Context, []ec2types.IpPermission) error, permits []permit) error {
		if len(permits) == 0 {
			return nil
		}
		return call(ctx, each(permits, permit.permission))
	}
	plan := planRules(calls.group, want, have)
	if err := send(calls.revoke, plan.revokeFirst); err != nil {
		return err
	}
	// A full group has room for the new rules only once the old ones are out.
	authorizeErr := send(calls.authorize, plan.authorize)
	if err := unless(authorizeErr, "RulesPerSecurityGroupLimitExceeded"); err != nil {
		return err
	}
	if err := cmp.Or(send(calls.revoke, plan.revokeLast), authorizeErr); err != nil {
		return err
	}
	return send(calls.describe, plan.describe)
}
