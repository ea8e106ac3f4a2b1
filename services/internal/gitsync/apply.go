package gitsync

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/trace"

	"github.com/kedge/kedge/internal/argo"
	"github.com/kedge/kedge/internal/model"
	"github.com/kedge/kedge/internal/store"
	"github.com/kedge/kedge/internal/telemetry"
	"github.com/kedge/kedge/schemas"
	"github.com/kedge/kedge/services/internal/admission"
	"github.com/kedge/kedge/services/internal/intake/gate"
	"github.com/kedge/kedge/services/internal/platform"
)

// applyAll writes the items that differ. In waves, it goes no further than the health of those
// before allows. Healing does without, so that one sick object does not leave the others unguarded.
func (r *run) applyAll(ctx context.Context, inWaves bool) error {
	var obstacle error
	for i, it := range r.items {
		if inWaves && i > 0 && it.wave != r.items[i-1].wave && slices.ContainsFunc(r.items[i:], func(later *item) bool { return !later.synced() }) {
			if err := awaitHealth(r.items[:i], fmt.Sprint("wave ", it.wave)); err != nil {
				return err
			}
		}
		if it.differs {
			if err := r.forgetApplied(ctx); err != nil {
				return err
			}
			if err := r.apply(ctx, it); isRefusal(err) {
				it.verdict = verdict{}
				return troublef(argo.SyncError, "commit %s is applied only in part, and nothing is pruned: %v", short(r.commit), it.locate(err))
			} else if err != nil {
				return err
			}
		}
		if obstacle == nil && it.obstacle != "" {
			obstacle = it.obstacle
		}
	}
	return obstacle
}

func awaitHealth(items []*item, next string) error {
	for _, it := range items {
		if it.health.Status != argo.Healthy {
			return waiting(fmt.Sprintf("%s to be healthy, before %s", it.key, next))
		}
	}
	return nil
}

// forgetApplied is stored before another commit's first write, so that going back to the earlier
// one is a sync too, however far this one gets. The rest of the state waits for the end of the pass.
func (r *run) forgetApplied(ctx context.Context) error {
	if r.state.Applied == "" || r.state.Applied == r.stamp() {
		return nil
	}
	stored, err := store.LoadState[state](r.record)
	if err != nil {
		return err
	}
	stored.Applied, r.state.Applied = "", ""
	if err := r.record.SetState(stored); err != nil {
		return err
	}
	return r.pass.Objects.Put(ctx, r.record)
}

func (r *run) apply(ctx context.Context, it *item) error {
	ctx, span := r.beginWrite(ctx, "git apply", it.key)
	result, record, err := r.write(ctx, r.gate, it, false)
	telemetry.End(span, err)
	if err != nil {
		return err
	}
	// It may have been an Application.
	r.wrote, r.others = true, nil
	r.state.Wanted = slices.DeleteFunc(r.state.Wanted, func(key string) bool { return key == it.key.Encode() })
	r.pass.Did("apply " + short(r.commit))
	it.revision, it.owner, it.differs, it.health = record.Revision, r.self(), false, healthOf(result.After, record.kind)
	return nil
}

// beginWrite gives an object a trace of its own, since one for a whole commit would have no end.
// The trace and the object's history name the commit.
func (r *run) beginWrite(ctx context.Context, name string, key store.Key) (context.Context, trace.Span) {
	author, attributes := r.record.Key.String(), append(platform.AboutObject(key), attribute.String("kedge.application", r.record.Key.Namespace+"/"+r.record.Key.Name))
	if !r.cascading() {
		author, attributes = author+" at commit "+r.commit, append(attributes, attribute.String(commitAttribute, r.commit))
	}
	cause := telemetry.Link(telemetry.Parent(ctx))
	return r.pass.StartSpan(store.WithAuthor(telemetry.Detach(ctx), author), name, trace.WithLinks(cause), trace.WithAttributes(attributes...))
}

// written is the record that a write went to.
type written struct {
	*store.Record
	kind *schemas.Kind
	// owner is whose it was before.
	owner string
}

// write applies under the manager of `kedge apply`, so that a field which that once set can be
// taken out in Git.
func (r *run) write(ctx context.Context, through *gate.Gate, it *item, dryRun bool) (result gate.Result, to written, err error) {
	catalog, kind, err := through.Registry.Find(ctx, it.Object)
	if err != nil {
		return result, to, err
	}
	result, err = through.Write(ctx, gate.Write{
		Catalog: catalog, Kind: kind, Key: it.key, Manager: admission.ApplyManager, DryRun: dryRun,
		Change: func(record *store.Record, edit admission.Edit) (model.Problems, error) {
			if to = (written{Record: record, kind: kind}); record.Object != nil {
				to.owner = record.SyncedBy
			}
			if !dryRun && to.owner != it.owner && to.owner != r.self() && to.owner != "" {
				return nil, errOvertaken
			}
			warnings, err := edit.Apply(record, it.Object, true)
			record.SyncedBy = r.self()
			return warnings, err
		},
	})
	return result, to, err
}

// errOvertaken has the pass run again, on what is true now.
var errOvertaken = errors.New("the object changed hands in the middle of a sync")

// isRefusal tells the gate's answer about an object from a fault of the store.
func isRefusal(err error) bool {
	return err != nil && !store.Unavailable(err) &&
		!slices.ContainsFunc([]error{errOvertaken, store.ErrConflict, context.Canceled, context.DeadlineExceeded}, func(fault error) bool { return errors.Is(err, fault) })
}
