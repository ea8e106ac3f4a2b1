package aws

import (
	"path"
	"regexp"
	"strings"
)

// maxAttachedPolicies is the default quota for one role.
const maxAttachedPolicies = 10

type inlinePolicy struct{ PolicyName, PolicyDocument string }

type attachedPolicy struct{ PolicyName, PolicyArn string }

var policyARN = regexp.MustCompile(`^arn:aws:iam::(aws|\d{12}):policy/\S+$`)

// checkPolicyARN takes any well-formed ARN to exist, since the sandbox keeps no managed policies.
func checkPolicyARN(arn string) error {
	if !policyARN.MatchString(arn) {
		return refuse("InvalidInput", "ARN %s is not valid.", arn)
	}
	return nil
}

func (o *role) findInline(name string) (*inlinePolicy, error) {
	if policy := o.inline[strings.ToLower(name)]; policy != nil {
		return policy, nil
	}
	return nil, notFound("NoSuchEntity", "The role policy with name %s cannot be found.", name)
}

func putRolePolicy(_ *request, o *role, in *roleInput) (any, error) {
	if !iamName.MatchString(in.PolicyName) || len(in.PolicyName) > 128 {
		return nil, refuse("ValidationError", "Value '%s' at 'policyName' must match %s and have at most 128 characters", in.PolicyName, iamName)
	}
	document, err := encodedPolicy(in.PolicyDocument, identityPolicy)
	if err != nil {
		return nil, err
	}
	o.inline[strings.ToLower(in.PolicyName)] = &inlinePolicy{in.PolicyName, document}
	return nil, nil
}

func getRolePolicy(_ *request, o *role, in *roleInput) (any, error) {
	policy, err := o.findInline(in.PolicyName)
	if err != nil {
		return nil, err
	}
	return struct {
		RoleName string
		inlinePolicy
	}{o.RoleName, *policy}, nil
}

func deleteRolePolicy(_ *request, o *role, in *roleInput) (any, error) {
	_, err := o.findInline(in.PolicyName)
	delete(o.inline, strings.ToLower(in.PolicyName))
	return nil, err
}

func listRolePolicies(r *request, o *role, in *roleInput) (any, error) {
	policies, page, err := pageIAM(r, o.inline, in.iamListInput, nil)
	names := make([]string, len(policies))
	for i, policy := range policies {
		names[i] = policy.PolicyName
	}
	return struct {
		PolicyNames []string `xml:"PolicyNames>member"`
		iamPage
	}{names, page}, err
}

func attachRolePolicy(_ *request, o *role, in *roleInput) (any, error) {
	if err := checkPolicyARN(in.PolicyArn); err != nil {
		return nil, err
	}
	if o.attached[in.PolicyArn] == nil && len(o.attached) == maxAttachedPolicies {
		return nil, conflict("LimitExceeded", "Cannot exceed quota for PoliciesPerRole: %d", maxAttachedPolicies)
	}
	o.attached[in.PolicyArn] = &attachedPolicy{path.Base(in.PolicyArn), in.PolicyArn}
	return nil, nil
}

func detachRolePolicy(_ *request, o *role, in *roleInput) (any, error) {
	if o.attached[in.PolicyArn] == nil {
		return nil, notFound("NoSuchEntity", "Policy %s was not found.", in.PolicyArn)
	}
	delete(o.attached, in.PolicyArn)
	return nil, nil
}

func listAttachedRolePolicies(r *request, o *role, in *roleInput) (any, error) {
	policies, page, err := pageIAM(r, o.attached, in.iamListInput, nil)
	return struct {
		AttachedPolicies []*attachedPolicy `xml:"AttachedPolicies>member"`
		iamPage
	}{policies, page}, err
}
