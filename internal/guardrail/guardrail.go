// Package guardrail holds a write to ValidatingAdmissionPolicies and validating webhooks. The CEL
// environment, cost limits and rule matching are Kubernetes' own.
package guardrail

import (
	"context"
	"slices"
	"sync"

	registration "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/apiserver/pkg/authorization/authorizer"

	"github.com/kedge/kedge/internal/model"
	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/schemas"
)

// The kinds that declare guardrails. None applies to them, so a broken one can always be mended.
var (
	PolicyKind   = schema.GroupKind{Group: registration.GroupName, Kind: "ValidatingAdmissionPolicy"}
	BindingKind  = schema.GroupKind{Group: registration.GroupName, Kind: "ValidatingAdmissionPolicyBinding"}
	WebhooksKind = schema.GroupKind{Group: registration.GroupName, Kind: "ValidatingWebhookConfiguration"}
)

// Write is what is judged. Before is nil for a create, and After for a delete.
type Write struct {
	Kind          *schemas.Kind
	Before, After *object.Object
	User          user.Info
	DryRun        bool
}

// Finding is one guardrail's objection or remark.
type Finding struct {
	// Text names the guardrail, and gives its message.
	Text              string
	Deny, Warn, Audit bool
	// Passing says that the same write may be judged otherwise later, with no object changed.
	Passing bool
}

// Findings are in the order of the guardrails' names.
type Findings []Finding

// Texts returns those of the findings that are wanted.
func (f Findings) Texts(wanted func(Finding) bool) (texts []string) {
	for _, finding := range f {
		if wanted(finding) {
			texts = append(texts, finding.Text)
		}
	}
	return texts
}

// The predicates of Texts.
var (
	Denials  = func(f Finding) bool { return f.Deny }
	Warnings = func(f Finding) bool { return f.Warn && !f.Deny }
	Audited  = func(f Finding) bool { return f.Audit }
)

// Set is the guardrails in force, and what they may consult.
type Set struct {
	Policies []*Policy
	Bindings []*Binding
	Webhooks []*Webhook

	Catalog *model.Catalog
	// Find returns the objects of a kind in a namespace: the one of that name, or for "" all.
	Find func(ctx context.Context, kind schema.GroupKind, namespace, name string) ([]*object.Object, error)
	// Authorizer answers the expressions that ask what a user may do.
	Authorizer authorizer.UnconditionalAuthorizer
}

// Judge returns the findings on a write. Webhooks are not called for one that a policy denies.
// An error is one of Find's.
func (s Set) Judge(ctx context.Context, write Write) (Findings, error) {
	if len(s.Bindings)+len(s.Webhooks) == 0 || write.Kind.Group == registration.GroupName {
		return nil, nil
	}
	asked, err := s.newQuestion(ctx, write)
	if err != nil {
		return nil, err
	}
	var findings Findings
	for _, binding := range s.Bindings {
		at := slices.IndexFunc(s.Policies, func(policy *Policy) bool { return policy.name == binding.spec.PolicyName })
		if at < 0 {
			continue
		}
		more, err := s.judgeBound(ctx, asked, s.Policies[at], binding)
		if err != nil {
			return nil, err
		}
		findings = append(findings, more...)
	}
	if slices.ContainsFunc(findings, Denials) {
		return findings, nil
	}
	answers := make([]Findings, len(s.Webhooks))
	var calls sync.WaitGroup
	for i, webhook := range s.Webhooks {
		if version, applies := asked.match(webhook.resources); applies {
			calls.Go(func() { answers[i] = webhook.judge(ctx, asked.in(version), s.Authorizer) })
		}
	}
	calls.Wait()
	return append(findings, slices.Concat(answers...)...), nil
}

// Check returns model.Problems if an object declares a guardrail whose expressions do not compile.
func Check(o *object.Object) error {
	var problems model.Problems
	switch o.GroupVersionKind().GroupKind() {
	case PolicyKind:
		policy, err := NewPolicy(o)
		if err != nil {
			return err
		}
		problems = policy.problems
	case WebhooksKind:
		webhooks, err := NewWebhooks(o)
		if err != nil {
			return err
		}
		for _, webhook := range webhooks {
			problems = append(problems, webhook.problems...)
		}
	}
	if len(problems) > 0 {
		return problems
	}
	return nil
}
