package inspect

import (
	"context"
	"slices"

	kjson "k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/yaml"

	"github.com/kedge/kedge/executors"
	"github.com/kedge/kedge/internal/drift"
	"github.com/kedge/kedge/internal/insight"
	"github.com/kedge/kedge/internal/lifecycle"
	"github.com/kedge/kedge/internal/model"
	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/internal/store"
	"github.com/kedge/kedge/internal/telemetry"
	"github.com/kedge/kedge/schemas"
	"github.com/kedge/kedge/services/internal/managed"
)

// stateOf returns what the executor keeps with a record, which for any other class is nothing.
func stateOf(record *store.Record) (managed.State, error) {
	if record.Class != string(schemas.Managed) {
		return managed.State{}, nil
	}
	return store.LoadState[managed.State](record)
}

// Detail describes an object that exists, bar when it was verified.
func (i *Inspector) Detail(ctx context.Context, record *store.Record) (detail insight.Detail, err error) {
	catalog, err := i.registry.Catalog(ctx)
	if err != nil {
		return detail, err
	}
	state, err := stateOf(record)
	if err != nil {
		return detail, err
	}
	detail = insight.Detail{Row: i.rowOf(catalog, record), Parent: record.Parent, TraceID: traceIDIn(record.Trace()), Writes: state.Writes}
	slices.Reverse(detail.Writes)
	for ancestor := range i.role.Index.Ancestors(record.Key) {
		detail.Root = ancestor
	}
	if kind := catalog.Kind(record.Key.GroupKind()); kind != nil && kind.Class == schemas.Managed {
		declared := (&managed.Subject{Kind: &executors.Kind{Schema: *kind}, Record: record, State: state}).Declared()
		detail.Fields = insight.Compare(declared, model.Observed(kind, record.Object), state.Differing)
	}
	detail.Events, err = i.Events(ctx, record)
	return detail, err
}

func traceIDIn(traceparent string) string {
	return telemetry.TraceID(telemetry.WithParent(context.Background(), traceparent))
}

// History returns the specs that an object has had, the present one first.
func History(record *store.Record) ([]insight.Version, error) {
	stored, err := record.Versions()
	if err != nil {
		return nil, err
	}
	versions, specs := make([]insight.Version, len(stored)), make([]map[string]any, len(stored))
	for i, one := range slices.Backward(stored) {
		versions[i] = insight.Version{Generation: one.Generation, At: one.At, By: one.By, TraceID: one.TraceID, Spec: one.Spec}
		if err := kjson.Unmarshal(one.Spec, &specs[i]); err != nil {
			return nil, err
		}
		if i+1 < len(stored) {
			versions[i].Changes = insight.SpecChanges(specs[i+1], specs[i])
		}
	}
	return versions, nil
}

// DriftDetail says what can be done about a record.
func (i *Inspector) DriftDetail(ctx context.Context, found drift.Record) (insight.DriftDetail, error) {
	detail := insight.DriftDetail{Record: found}
	record, err := i.role.Objects.Get(ctx, KeyOf(found))
	if err != nil || record.Object == nil || found.Status != drift.Recorded && found.Status != drift.Held {
		return detail, err
	}
	catalog, err := i.registry.Catalog(ctx)
	if err != nil {
		return detail, err
	}
	state, err := stateOf(record)
	kind := catalog.Kind(record.Key.GroupKind())
	if err != nil || kind == nil {
		return detail, err
	}
	detail.Stands = state.Drift != nil && (state.Drift.ID == found.ID || slices.Contains(state.EarlierDrifts, found.ID))
	reason := lifecycle.Reason(object.FindCondition(record.Object, object.Drifted).Reason)
	detail.Repairable = detail.Stands && reason == lifecycle.ReportOnly && !state.Vanished.Happened() && object.FindCondition(record.Object, object.Held).Type == ""
	detail.Composed = record.Parent != store.Key{}
	if accept := insight.Acceptance(found.Fields, kind.TagsAt); accept != nil {
		text, err := yaml.Marshal(accept)
		detail.Accept = string(text)
		return detail, err
	}
	return detail, nil
}
