package composer

import (
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	engine "github.com/kedge/kedge/internal/composer"
	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/services/internal/connection"
)

const (
	// claimConditionsField lists the types of a composite's conditions that its claim shows too.
	claimConditionsField = "claimConditionTypes"
	// resultsCondition is present while steps have something to say.
	resultsCondition = "FunctionResults"
)

// ownConditions are the composer's to set, and never a step's.
var ownConditions = []string{object.Ready, object.Synced, object.Stalled, connection.Published}

// setStatus replaces an object's status, bar its conditions.
func setStatus(o *object.Object, fields map[string]any) {
	status := map[string]any{}
	maps.Copy(status, fields)
	if status["conditions"] = object.Value(o, "status", "conditions"); status["conditions"] == nil {
		delete(status, "conditions")
	}
	object.Set(o, status, "status")
}

// showRender puts what a render says of the composite in its status.
func (r *run) showRender(output engine.Output) {
	setStatus(r.record.Object, output.Status)
	conditions := resultsOf(output)
	var onClaim []any
	for _, set := range output.Conditions {
		conditions = append(conditions, object.Condition{Type: set.Type, Status: set.Status, Reason: set.Reason, Message: set.Message})
		if set.OnClaim {
			onClaim = append(onClaim, set.Type)
		}
	}
	if len(onClaim) > 0 {
		object.Set(r.record.Object, onClaim, "status", claimConditionsField)
	}
	object.SetConditions(r.record.Object, r.pass.Now(), readiness(output))
	r.setStepConditions(conditions)
}

// showComposite gives a claim its composite's status.
func (r *run) showComposite(composite *object.Object) {
	status := maps.Clone(object.Map(composite, "status"))
	onClaim, _ := status[claimConditionsField].([]any)
	delete(status, claimConditionsField)
	setStatus(r.record.Object, status)
	if ready := object.FindCondition(composite, object.Ready); ready.Type != "" {
		object.SetConditions(r.record.Object, r.pass.Now(), ready)
	}
	r.setStepConditions(slices.DeleteFunc(object.Conditions(composite), func(c object.Condition) bool { return !slices.Contains(onClaim, any(c.Type)) }))
}

// setStepConditions replaces every condition that is not the composer's own.
func (r *run) setStepConditions(conditions []object.Condition) {
	o := r.record.Object
	conditions = slices.DeleteFunc(conditions, func(c object.Condition) bool { return slices.Contains(ownConditions, c.Type) })
	for _, old := range object.Conditions(o) {
		if !slices.Contains(ownConditions, old.Type) && !slices.ContainsFunc(conditions, func(c object.Condition) bool { return c.Type == old.Type }) {
			object.RemoveCondition(o, old.Type)
		}
	}
	if len(conditions) > 0 {
		object.SetConditions(o, r.pass.Now(), conditions...)
	}
}

// readiness quotes the render's warnings, which may be all that tells why a check never passes.
func readiness(output engine.Output) object.Condition {
	if output.Ready {
		return object.True(object.Ready, object.ReasonAvailable)
	}
	reasons := []string{"not ready: " + strings.Join(output.Unready, ", ")}
	if len(output.Unready) == 0 {
		reasons = []string{"a step of its Composition says that it is not ready"}
	}
	for _, result := range output.Results {
		if result.Severity == engine.Warning {
			reasons = append(reasons, result.Message)
		}
	}
	return object.False(object.Ready, object.ReasonCreating, strings.Join(reasons, "; "))
}

func resultsOf(output engine.Output) []object.Condition {
	if len(output.Results) == 0 {
		return nil
	}
	gravest, messages := engine.Normal, make([]string, len(output.Results))
	for i, result := range output.Results {
		if messages[i] = "step " + result.Step + ": " + result.Message; result.Severity == engine.Warning {
			gravest = engine.Warning
		}
	}
	return []object.Condition{{Type: resultsCondition, Status: metav1.ConditionTrue, Reason: string(gravest), Message: strings.Join(messages, "; ")}}
}
