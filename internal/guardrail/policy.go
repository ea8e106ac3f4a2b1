package guardrail

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/types"
	registration "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/runtime"
	plugincel "k8s.io/apiserver/pkg/admission/plugin/cel"
	"k8s.io/apiserver/pkg/admission/plugin/webhook/matchconditions"
	celconfig "k8s.io/apiserver/pkg/apis/cel"
	"k8s.io/apiserver/pkg/authorization/authorizer"

	"github.com/kedge/kedge/internal/model"
	"github.com/kedge/kedge/internal/object"
)

// Policy is a compiled ValidatingAdmissionPolicy.
type Policy struct {
	name                               string
	spec                               registration.ValidatingAdmissionPolicySpec
	conditions                         matchconditions.Matcher
	validations, messages, annotations plugincel.ConditionEvaluator
	problems                           model.Problems
}

// NewPolicy compiles a policy. An expression that does not compile fails each time that it is run.
func NewPolicy(o *object.Object) (*Policy, error) {
	spec, err := object.Decode[registration.ValidatingAdmissionPolicySpec](o, "spec")
	if err != nil {
		return nil, err
	}
	c, err := newCompiler(spec.ParamKind != nil)
	if err != nil {
		return nil, err
	}
	c.variables(spec.Variables)
	var validations, annotations []plugincel.ExpressionAccessor
	messages := make([]plugincel.ExpressionAccessor, len(spec.Validations))
	for i, validation := range spec.Validations {
		at := fmt.Sprintf("spec.validations[%d].", i)
		validations = append(validations, c.checked(at+"expression", validation.Expression, cel.BoolType))
		if validation.MessageExpression != "" {
			messages[i] = c.checked(at+"messageExpression", validation.MessageExpression, cel.StringType)
		}
	}
	for i, annotation := range spec.AuditAnnotations {
		annotations = append(annotations, c.checked(fmt.Sprintf("spec.auditAnnotations[%d].valueExpression", i), annotation.ValueExpression, cel.StringType, cel.NullType))
	}
	p := &Policy{name: o.GetName(), spec: spec, conditions: c.matcher("spec.matchConditions", spec.MatchConditions, spec.FailurePolicy)}
	p.validations, p.messages, p.annotations, p.problems = c.condition(validations...), c.condition(messages...), c.condition(annotations...), c.problems
	return p, nil
}

// verdict is what a policy makes of a write, before a binding says what follows from it.
type verdict struct{ objections, annotations []string }

// failed records an error of the policy's own, unless its failurePolicy is to ignore those.
func (p *Policy) failed(v *verdict, err error) {
	if err != nil && !failsOpen(p.spec.FailurePolicy) {
		v.objections = append(v.objections, err.Error())
	}
}

func (p *Policy) evaluate(ctx context.Context, r review, params runtime.Object, authz authorizer.UnconditionalAuthorizer) (v verdict) {
	if matched := p.conditions.Match(ctx, r.VersionedAttributes, params, authz); !matched.Matches {
		p.failed(&v, matched.Error)
		return v
	}
	run := func(expressions plugincel.ConditionEvaluator) ([]plugincel.EvaluationResult, error) {
		bound := plugincel.OptionalVariableBindings{VersionedParams: params, Authorizer: authz}
		results, _, err := expressions.ForInput(ctx, r.VersionedAttributes, r.request, bound, r.namespace, celconfig.RuntimeCELCostBudget)
		return results, err
	}
	results, err := run(p.validations)
	p.failed(&v, err)
	// A message that cannot be worked out gives way to the fixed one.
	messages, _ := run(p.messages)
	for i, result := range results {
		if p.failed(&v, result.Error); result.Error == nil && result.EvalResult != types.True {
			written := p.spec.Validations[i]
			v.objections = append(v.objections, cmp.Or(textAt(messages, i), strings.TrimSpace(written.Message), "failed expression: "+strings.TrimSpace(written.Expression)))
		}
	}
	results, err = run(p.annotations)
	p.failed(&v, err)
	for i, result := range results {
		if p.failed(&v, result.Error); textAt(results, i) != "" {
			v.annotations = append(v.annotations, p.spec.AuditAnnotations[i].Key+"="+textAt(results, i))
		}
	}
	return v
}

func textAt(results []plugincel.EvaluationResult, i int) string {
	if i >= len(results) || results[i].Error != nil || results[i].EvalResult == nil {
		return ""
	}
	text, _ := results[i].EvalResult.Value().(string)
	return strings.TrimSpace(text)
}
