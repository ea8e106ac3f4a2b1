package remote

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	"google.golang.org/protobuf/types/known/structpb"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kedge/kedge/internal/composer/internal/pipeline"
	"github.com/kedge/kedge/internal/object"
)

const (
	// usualRefresh is Crossplane's poll interval, for an answer with no time to live.
	usualRefresh   = time.Minute
	soonestRefresh = 10 * time.Second
)

var (
	readiness = map[fnv1.Ready]pipeline.Readiness{fnv1.Ready_READY_TRUE: pipeline.Ready, fnv1.Ready_READY_FALSE: pipeline.NotReady}
	statuses  = map[fnv1.Status]metav1.ConditionStatus{
		fnv1.Status_STATUS_CONDITION_TRUE: metav1.ConditionTrue, fnv1.Status_STATUS_CONDITION_FALSE: metav1.ConditionFalse,
	}
	// reserved are Crossplane's system conditions, and kedge's own.
	reserved = []string{object.Ready, object.Synced, "Healthy", "UpToDate", object.Stalled}
)

// errNoDesired stands where Crossplane would delete every resource. A function that means that
// can return an empty desired state.
var errNoDesired = errors.New("it returned no desired state, which would delete what earlier steps composed; have it pass on the state that it is given")

func fatal(response *fnv1.RunFunctionResponse) error {
	for _, result := range response.GetResults() {
		if result.GetSeverity() == fnv1.Severity_SEVERITY_FATAL {
			return errors.New(cmp.Or(result.GetMessage(), "it failed, and did not say why"))
		}
	}
	return nil
}

// adopt makes a function's final answer the state.
func adopt(response *fnv1.RunFunctionResponse, state *pipeline.State) (results []pipeline.Result, err error) {
	desired := response.GetDesired()
	if desired == nil && len(state.Desired) > 0 {
		return nil, errNoDesired
	}
	composite := desired.GetComposite()
	state.DesiredComposite, state.Readiness = fieldsOf(composite.GetResource()), readiness[composite.GetReady()]
	state.Connection = mapValues(composite.GetConnectionDetails(), bytes.Clone)
	state.Desired = mapValues(desired.GetResources(), func(resource *fnv1.Resource) *pipeline.Resource {
		return &pipeline.Resource{Fields: fieldsOf(resource.GetResource()), Readiness: readiness[resource.GetReady()]}
	})
	state.Context = fieldsOf(response.GetContext())

	refresh := usualRefresh
	if ttl := response.GetMeta().GetTtl().AsDuration(); ttl > 0 {
		refresh = max(ttl, soonestRefresh)
	}
	state.RefreshAfter = min(cmp.Or(state.RefreshAfter, refresh), refresh)

	for _, result := range response.GetResults() {
		severity := pipeline.Warning
		if result.GetSeverity() == fnv1.Severity_SEVERITY_NORMAL {
			severity = pipeline.Normal
		}
		results = append(results, pipeline.Result{Severity: severity, Message: result.GetMessage()})
	}
	for _, condition := range response.GetConditions() {
		if condition.GetType() == "" || slices.Contains(reserved, condition.GetType()) {
			results = append(results, pipeline.Result{Severity: pipeline.Warning, Message: fmt.Sprintf("a function cannot set the condition %q, so that is ignored", condition.GetType())})
			continue
		}
		state.Conditions = append(state.Conditions, pipeline.Condition{
			Type: condition.GetType(), Status: cmp.Or(statuses[condition.GetStatus()], metav1.ConditionUnknown),
			Reason: condition.GetReason(), Message: condition.GetMessage(), OnClaim: condition.GetTarget() == fnv1.Target_TARGET_COMPOSITE_AND_CLAIM,
		})
	}
	return results, nil
}

func fieldsOf(encoded *structpb.Struct) map[string]any {
	return pipeline.AsStored(encoded.AsMap()).(map[string]any)
}

func asksOf(requirements *fnv1.Requirements) pipeline.Asks {
	return pipeline.Asks{
		Extra:    mapValues(requirements.GetExtraResources(), selectorOf), //nolint:staticcheck // Older functions know no other field.
		Required: mapValues(requirements.GetResources(), selectorOf),
		Schemas: mapValues(requirements.GetSchemas(), func(kind *fnv1.SchemaSelector) pipeline.Selector {
			return pipeline.Selector{APIVersion: kind.GetApiVersion(), Kind: kind.GetKind()}
		}),
	}
}

func selectorOf(wanted *fnv1.ResourceSelector) pipeline.Selector {
	selector := pipeline.Selector{
		APIVersion: wanted.GetApiVersion(), Kind: wanted.GetKind(), Namespace: wanted.GetNamespace(), Labels: wanted.GetMatchLabels().GetLabels(),
	}
	if byName, ok := wanted.GetMatch().(*fnv1.ResourceSelector_MatchName); ok {
		// An empty name must find nothing rather than everything, and no object is called "-".
		selector.Name = cmp.Or(byName.MatchName, "-")
	}
	return selector
}
