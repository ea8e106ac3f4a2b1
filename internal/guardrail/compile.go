package guardrail

import (
	"fmt"
	"strings"
	"sync"

	"github.com/google/cel-go/cel"
	registration "k8s.io/api/admissionregistration/v1"
	plugincel "k8s.io/apiserver/pkg/admission/plugin/cel"
	"k8s.io/apiserver/pkg/admission/plugin/webhook/matchconditions"
	"k8s.io/apiserver/pkg/cel/environment"

	"github.com/kedge/kedge/internal/model"
)

var baseEnvironment = sync.OnceValue(func() *environment.EnvSet {
	return environment.MustBaseEnvSet(environment.DefaultCompatibilityVersion())
})

// expression is one field of CEL, with the types that it may come to.
type expression struct {
	field, name, text string
	types             []*cel.Type
}

func (e expression) GetName() string          { return e.name }
func (e expression) GetExpression() string    { return e.text }
func (e expression) ReturnTypes() []*cel.Type { return e.types }

// compiler gathers what is wrong with one object's expressions.
type compiler struct {
	*plugincel.CompositedCompiler
	declared plugincel.OptionalVariableDeclarations
	problems model.Problems
}

func newCompiler(hasParams bool) (*compiler, error) {
	composited, err := plugincel.NewCompositedCompiler(baseEnvironment())
	return &compiler{CompositedCompiler: composited, declared: plugincel.OptionalVariableDeclarations{HasParams: hasParams, HasAuthorizer: true}}, err
}

func (c *compiler) note(e expression, result plugincel.CompilationResult) {
	if result.Error != nil {
		first, _, _ := strings.Cut(result.Error.Detail, "\n")
		c.problems = append(c.problems, model.Problem{Field: e.field, Message: strings.Replace(first, "ERROR: <input>:", "at ", 1)})
	}
}

func (c *compiler) variables(variables []registration.Variable) {
	for i, variable := range variables {
		e := expression{fmt.Sprintf("spec.variables[%d].expression", i), variable.Name, variable.Expression, []*cel.Type{cel.AnyType, cel.DynType}}
		c.note(e, c.CompileAndStoreVariable(e, c.declared, environment.StoredExpressions))
	}
}

func (c *compiler) condition(expressions ...plugincel.ExpressionAccessor) plugincel.ConditionEvaluator {
	return c.CompileCondition(expressions, c.declared, environment.StoredExpressions)
}

func (c *compiler) checked(field, text string, types ...*cel.Type) expression {
	e := expression{field: field, text: text, types: types}
	c.note(e, c.CompileCELExpression(e, c.declared, environment.StoredExpressions))
	return e
}

func (c *compiler) matcher(field string, conditions []registration.MatchCondition, failure *registration.FailurePolicyType) matchconditions.Matcher {
	var all []plugincel.ExpressionAccessor
	for i := range conditions {
		c.checked(fmt.Sprintf("%s[%d].expression", field, i), conditions[i].Expression, cel.BoolType)
		all = append(all, (*matchconditions.MatchCondition)(&conditions[i]))
	}
	return matchconditions.NewMatcher(c.condition(all...), failure, "guardrail", "validate", "")
}

func failsOpen(failure *registration.FailurePolicyType) bool {
	return failure != nil && *failure == registration.Ignore
}
