package kubernetes

import (
	"context"
	"fmt"
	"sync"

	"github.com/google/cel-go/cel"

	"github.com/kedge/kedge/internal/object"
)

// maxQueryCost is Kubernetes' limit for one rule.
const maxQueryCost = 1_000_000

var queryScope = sync.OnceValues(func() (*cel.Env, error) { return cel.NewEnv(cel.Variable("object", cel.DynType), cel.OptionalTypes()) })

type readiness struct {
	Policy   string `json:"policy,omitzero" enum:"SuccessfulCreate,DeriveFromObject,AllTrue,DeriveFromCelQuery"`
	CelQuery string `json:"celQuery,omitzero"`
}

// obstacle returns why an object is not ready, or "". It is given no secret, since it may quote the object.
func (r readiness) obstacle(ctx context.Context, o *object.Object) string {
	conditions, _ := object.Value(o, "status", "conditions").([]any)
	statuses, untrue := map[any]any{}, ""
	for _, item := range conditions {
		condition, _ := item.(map[string]any)
		name, _ := condition["type"].(string)
		if statuses[name] = condition["status"]; condition["status"] != "True" && untrue == "" {
			untrue = name
		}
	}
	switch {
	case r.Policy == "DeriveFromObject" && statuses[object.Ready] != "True":
		return `not ready: its condition "Ready" is not True`
	case r.Policy == "AllTrue" && len(conditions) == 0:
		return "not ready: it has no conditions yet"
	case r.Policy == "AllTrue" && untrue != "":
		return fmt.Sprintf("not ready: its condition %.80q is not True", untrue)
	case r.Policy != "DeriveFromCelQuery":
		return ""
	}
	program, err := r.compile()
	if err != nil {
		return "not ready: " + err.Error()
	}
	result, _, err := program.ContextEval(ctx, map[string]any{"object": o.Object})
	switch {
	case err != nil:
		return fmt.Sprintf("not ready: spec.readiness.celQuery fails on it: %.200s", err)
	case result.Value() != true:
		return "not ready: spec.readiness.celQuery is not true of it"
	}
	return ""
}

func (r readiness) check() error {
	if r.Policy != "DeriveFromCelQuery" {
		return nil
	}
	_, err := r.compile()
	return err
}

func (r readiness) compile() (cel.Program, error) {
	if r.CelQuery == "" {
		return nil, invalidf("spec.readiness.celQuery is required with the policy DeriveFromCelQuery")
	}
	env, err := queryScope()
	if err != nil {
		return nil, err
	}
	tree, issues := env.Compile(r.CelQuery)
	if issues.Err() != nil {
		return nil, invalidf("spec.readiness.celQuery is not valid CEL: %s", issues.Errors()[0].Message)
	}
	return env.Program(tree, cel.CostLimit(maxQueryCost), cel.InterruptCheckFrequency(100))
}
