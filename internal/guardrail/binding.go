package guardrail

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	registration "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kedge/kedge/internal/model"
	"github.com/kedge/kedge/internal/object"
)

const maxMessageRunes = 1000

// Binding is a ValidatingAdmissionPolicyBinding.
type Binding struct {
	name string
	spec registration.ValidatingAdmissionPolicyBindingSpec
}

// NewBinding reads a binding.
func NewBinding(o *object.Object) (*Binding, error) {
	spec, err := object.Decode[registration.ValidatingAdmissionPolicyBindingSpec](o, "spec")
	return &Binding{name: o.GetName(), spec: spec}, err
}

// ParamKinds returns the kinds that the policies take parameters from.
func (s Set) ParamKinds() (kinds []schema.GroupKind) {
	for _, policy := range s.Policies {
		if named := policy.spec.ParamKind; named != nil {
			kinds = append(kinds, schema.FromAPIVersionAndKind(named.APIVersion, named.Kind).GroupKind())
		}
	}
	return kinds
}

func (s Set) judgeBound(ctx context.Context, q question, policy *Policy, binding *Binding) (findings Findings, err error) {
	version, applies := q.match(*policy.spec.MatchConstraints)
	if narrower := binding.spec.MatchResources; applies && narrower != nil {
		resources := *narrower
		if len(resources.ResourceRules) == 0 {
			resources.ResourceRules = policy.spec.MatchConstraints.ResourceRules
		}
		_, applies = q.match(resources)
	}
	if !applies {
		return nil, nil
	}
	all, lack, err := s.params(ctx, q, policy, binding)
	if err != nil {
		return nil, err
	}
	verdicts := make([]verdict, len(all)+1)
	if lack != nil {
		// Otherwise a policy over all kinds would deny the very parameters that it waits for.
		matched := policy.conditions.Match(ctx, q.in(version).VersionedAttributes, nil, s.Authorizer)
		if matched.Matches || matched.Error != nil {
			policy.failed(&verdicts[len(all)], lack)
		}
	}
	for i, params := range all {
		verdicts[i] = policy.evaluate(ctx, q.in(version), params, s.Authorizer)
	}
	acts := func(action registration.ValidationAction) bool {
		return slices.Contains(binding.spec.ValidationActions, action)
	}
	for _, v := range verdicts {
		for _, objection := range v.objections {
			findings = append(findings, Finding{Text: worded("policy "+policy.name, objection), Deny: acts(registration.Deny), Warn: acts(registration.Warn), Audit: acts(registration.Audit)})
		}
		for _, annotation := range v.annotations {
			findings = append(findings, Finding{Text: worded("policy "+policy.name, annotation), Audit: true})
		}
	}
	return findings, nil
}

func worded(source, message string) string {
	return fmt.Sprintf("%s: %.*s", source, maxMessageRunes, strings.Join(strings.Fields(message), " "))
}

// params returns an object for each run of the policy, or else what the binding lacks.
func (s Set) params(ctx context.Context, q question, policy *Policy, binding *Binding) (all []runtime.Object, lack, err error) {
	named, ref := policy.spec.ParamKind, binding.spec.ParamRef
	if named == nil || ref == nil {
		return []runtime.Object{nil}, nil, nil
	}
	kind, lack := s.Catalog.Find(named.APIVersion, named.Kind)
	if lack != nil {
		return nil, fmt.Errorf("its paramKind cannot be used: %w", lack), nil
	}
	var namespace string
	if kind.Namespaced {
		if q.namespace == nil && ref.Namespace == "" {
			return nil, fmt.Errorf("binding %s needs a paramRef.namespace for an object that is in none", binding.name), nil
		}
		if namespace = ref.Namespace; namespace == "" {
			namespace = q.namespace.Name
		}
	}
	found, err := s.Find(ctx, kind.GroupKind(), namespace, ref.Name)
	for _, params := range found {
		if selects(ref.Selector, params.GetLabels()) {
			params = params.DeepCopy()
			model.Convert(kind, params, schema.FromAPIVersionAndKind(named.APIVersion, named.Kind).Version)
			all = append(all, params)
		}
	}
	if action := ref.ParameterNotFoundAction; len(all) == 0 && (action == nil || *action == registration.DenyAction) {
		lack = fmt.Errorf("binding %s finds no %s %s to take parameters from", binding.name, kind.Kind, cmp.Or(ref.Name, "that matches its selector"))
	}
	return all, lack, err
}
