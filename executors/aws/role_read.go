package aws

import (
	"cmp"
	"context"
	"slices"

	"github.com/aws/aws-sdk-go-v2/service/iam"
	iamtypes "github.com/aws/aws-sdk-go-v2/service/iam/types"

	"github.com/kedge/kedge/executors"
)

// readRole asks at once for the inline policies that the role had last time.
func readRole(ctx context.Context, c *client, r executors.Resource[role]) (*executors.Observation[role], error) {
	var (
		found    *iamtypes.Role
		names    []string
		guessed  []inlinePolicy
		attached []iamtypes.AttachedPolicy
	)
	exists, err := readParts(r.Last != nil, func() (bool, error) {
		out, err := c.iam.GetRole(ctx, &iam.GetRoleInput{RoleName: &r.ID})
		if err != nil {
			return false, unless(err, iamNotFound)
		}
		if found = out.Role; found == nil {
			return false, incompleteReply("GetRole")
		}
		return true, nil
	}, func() (err error) {
		pages := iam.NewListRolePoliciesPaginator(c.iam, &iam.ListRolePoliciesInput{RoleName: &r.ID})
		names, err = allPages(ctx, pages, func(p *iam.ListRolePoliciesOutput) []string { return p.PolicyNames })
		return err
	}, func() (err error) {
		pages := iam.NewListAttachedRolePoliciesPaginator(c.iam, &iam.ListAttachedRolePoliciesInput{RoleName: &r.ID})
		attached, err = allPages(ctx, pages, func(p *iam.ListAttachedRolePoliciesOutput) []iamtypes.AttachedPolicy { return p.AttachedPolicies })
		return err
	}, func() (err error) {
		guessed, err = readInlinePolicies(ctx, c, r.ID, each(value(r.Last).InlinePolicies, inlinePolicy.name))
		return unless(err, iamNotFound)
	})
	if !exists {
		return nil, err
	}
	guessed = where(guessed, func(p inlinePolicy) bool { return p.Name != nil && slices.Contains(names, p.name()) })
	others, err := readInlinePolicies(ctx, c, r.ID, without(names, each(guessed, inlinePolicy.name)))
	if err != nil {
		return nil, err
	}
	return observeRole(*found, append(guessed, others...), attached), nil
}

// readInlinePolicies leaves a zero policy in the place of each that it failed to read.
func readInlinePolicies(ctx context.Context, c *client, roleName string, names []string) ([]inlinePolicy, error) {
	policies, calls := make([]inlinePolicy, len(names)), make([]func() error, len(names))
	for i, name := range names {
		calls[i] = func() error {
			out, err := c.iam.GetRolePolicy(ctx, &iam.GetRolePolicyInput{RoleName: &roleName, PolicyName: &name})
			if err == nil {
				policies[i] = inlinePolicy{Name: &name, Policy: observedPolicy(out.PolicyDocument)}
			}
			return err
		}
	}
	return policies, together(calls...)
}

func listRoles(ctx context.Context, c *client, resources []executors.Resource[role]) ([]executors.Observation[role], error) {
	type observed = executors.Observation[role]
	return observeSurveyed(ctx, c, survey[string, observed]{
		scope: "roles", prices: prices{largestPage: iamPageSize, pageCalls: 2, batch: 1, batchCalls: 3},
		key:  func(o observed) string { return o.ID },
		list: func(size int32) pager[observed] { return rolePages(c, size) },
		named: singly(func(ctx context.Context, name string) (*observed, error) {
			return readRole(ctx, c, executors.Resource[role]{ID: name})
		}),
	}, resources, func(_ executors.Resource[role], o observed) (*observed, error) { return &o, nil })
}

// rolePages joins two lists: one lacks the description and session length, the other the rest.
// Their pages need not line up, so a role is given out once both have shown it.
func rolePages(c *client, size int32) pager[executors.Observation[role]] {
	details := iam.NewGetAccountAuthorizationDetailsPaginator(c.iam, &iam.GetAccountAuthorizationDetailsInput{
		Filter: []iamtypes.EntityType{iamtypes.EntityTypeRole}, MaxItems: &size,
	})
	summaries := iam.NewListRolesPaginator(c.iam, &iam.ListRolesInput{MaxItems: &size})
	nextDetails := pagesOf(details, func(p *iam.GetAccountAuthorizationDetailsOutput) []iamtypes.RoleDetail { return p.RoleDetailList })
	nextSummaries := pagesOf(summaries, func(p *iam.ListRolesOutput) []iamtypes.Role { return p.Roles })
	var unjoined []iamtypes.Role
	byUniqueID := map[string]iamtypes.RoleDetail{}
	return func(ctx context.Context) (joined []executors.Observation[role], more bool, err error) {
		detailPage, moreDetails, err := nextDetails(ctx)
		if err != nil {
			return nil, false, err
		}
		for _, detail := range detailPage {
			byUniqueID[value(detail.RoleId)] = detail
		}
		summaryPage, moreSummaries, err := nextSummaries(ctx)
		unjoined = slices.DeleteFunc(append(unjoined, summaryPage...), func(summary iamtypes.Role) bool {
			detail, both := byUniqueID[value(summary.RoleId)]
			if both {
				joined = append(joined, joinRole(summary, detail))
				delete(byUniqueID, value(summary.RoleId))
			}
			return both
		})
		return joined, moreDetails || moreSummaries, err
	}
}

func joinRole(summary iamtypes.Role, detail iamtypes.RoleDetail) executors.Observation[role] {
	summary.Tags, summary.PermissionsBoundary = detail.Tags, cmp.Or(detail.PermissionsBoundary, summary.PermissionsBoundary)
	inline := each(detail.RolePolicyList, func(p iamtypes.PolicyDetail) inlinePolicy {
		return inlinePolicy{Name: p.PolicyName, Policy: observedPolicy(p.PolicyDocument)}
	})
	return *observeRole(summary, inline, detail.AttachedManagedPolicies)
}
