package composer

import (
	"context"
	"errors"
	"maps"
	"reflect"
	"slices"
	"time"

	engine "github.com/kedge/kedge/internal/composer"
	"github.com/kedge/kedge/internal/model"
	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/internal/store"
	"github.com/kedge/kedge/services/internal/control"
)

const (
	// maxRenders bounds one pass over a Composition whose status never settles.
	maxRenders = 4
	// A render that fails for a reason outside the store is tried again within these.
	minRetry, maxRetry = time.Second, time.Minute
)

// render runs the Composition until the status that it reads is the status that it writes. No
// one ever sees the composite in between, ready but for a resource that its new status calls for.
func (r *run) render(ctx context.Context, children existing) (output engine.Output, err error) {
	catalog, err := r.registry.Catalog(ctx)
	if err != nil {
		return output, err
	}
	outside := &outside{pass: r.pass, fence: r.fence(), catalog: catalog, caller: r.call}
	input := engine.Input{
		Composite: r.record.Object.DeepCopy(), Connection: r.record.Connection, Observed: map[string]engine.Observed{},
		Now: r.pass.Now(), Seed: r.state.Seed, Lookup: outside.lookup, Schema: catalog.OpenAPI, Call: outside.call,
	}
	input.Composite.SetUID(r.uid())
	model.Convert(r.kind, input.Composite, r.revision.composes.Version)
	allSettled := true
	for name, record := range children {
		allSettled = allSettled && len(r.troubleOf(record)) == 0
		observed := record.Object.DeepCopy()
		if kind := catalog.Kind(record.Key.GroupKind()); kind != nil {
			model.Convert(kind, observed, r.state.Children[name].Version)
		}
		if isCarrier(record) {
			if observed = carried(observed, name); observed == nil {
				continue
			}
		}
		input.Observed[name] = engine.Observed{Object: observed, Connection: record.Connection}
	}
	for range maxRenders {
		if output, err = r.revision.program.Render(ctx, input); err != nil || sameStatus(object.Map(input.Composite, "status"), output.Status) {
			break
		}
		setStatus(input.Composite, output.Status)
	}
	r.rehearsal.noteConnections(children)
	r.record.Uses = slices.Compact(slices.SortedFunc(slices.Values(append(r.record.Uses, outside.kinds...)), store.Key.Compare))
	switch {
	case outside.fault != nil:
		return output, outside.fault
	case err == nil:
		err = r.carryPlain(ctx, &output, children, catalog)
		return output, err
	case ctx.Err() != nil:
		return output, err
	}
	failure := control.Failed("Composition %s: %s", r.revision.composition, oneLine(err))
	if outside.called || errors.Is(err, context.DeadlineExceeded) {
		r.pass.WakeAfter(retryDelay(r.record.Object, r.pass.Now()))
	} else {
		// What a child reports next, or an object that has yet to arrive, may mend the render.
		failure.Stalled = allSettled && !outside.missed
	}
	return output, failure
}

// sameStatus compares what a Composition decides of a status.
func sameStatus(stored, rendered map[string]any) bool {
	stored = maps.Clone(stored)
	delete(stored, "conditions")
	delete(stored, claimConditionsField)
	return maps.EqualFunc(stored, rendered, reflect.DeepEqual)
}

// retryDelay doubles, by being as long as the failure has lasted.
func retryDelay(o *object.Object, now time.Time) time.Duration {
	synced := object.FindCondition(o, object.Synced)
	if synced.Reason != object.ReasonError {
		return minRetry
	}
	return min(max(now.Sub(synced.LastTransitionTime.Time), minRetry), maxRetry)
}
