package gitsync

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/kedge/kedge/internal/argo"
	"github.com/kedge/kedge/internal/model"
	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/internal/store"
	"github.com/kedge/kedge/internal/telemetry"
	"github.com/kedge/kedge/schemas"
	"github.com/kedge/kedge/services/internal/admission"
	"github.com/kedge/kedge/services/internal/intake/gate"
	"github.com/kedge/kedge/services/internal/policy"
)

// condemned is an object that is to be deleted.
type condemned struct {
	store.Entry
	step
	// last says that it waits until all that is declared is healthy.
	last bool
	// annotations are those that it was condemned with.
	annotations string
}

// doom returns, in the order of deleting them, the objects that no other Application wants and
// none of the options keeps.
func (r *run) doom(ctx context.Context, entries []store.Entry, keptBy ...string) (doomed []condemned, err error) {
	for _, entry := range entries {
		record, err := r.pass.Read(ctx, entry.Key)
		if err != nil {
			return nil, err
		}
		o := record.Object
		if o == nil || record.SyncedBy != r.self() || slices.ContainsFunc(keptBy, func(name string) bool { return r.option(o, name) == "false" }) {
			continue
		}
		others, err := r.otherApplications(ctx)
		if err != nil {
			return nil, err
		}
		if slices.ContainsFunc(others, func(o other) bool { return !o.deleting && slices.Contains(o.state.Wanted, entry.Key.Encode()) }) {
			continue
		}
		wave, _ := waveOf(o) // one that was spoilt by hand counts as 0
		entry.Deleting = object.Deleting(o)
		doomed = append(doomed, condemned{
			Entry: entry, step: step{wave, layerOf(entry.Key.GroupKind(), schemas.Class(entry.Class))},
			last: r.option(o, argo.PruneLast) == "true", annotations: object.Annotation(o, argo.OptionsAnnotation),
		})
	}
	slices.SortStableFunc(doomed, func(a, b condemned) int { return b.compare(a.step) })
	return doomed, nil
}

// remove deletes one step at a time, each once the one before is gone, so that credentials and
// definitions outlast what needs them.
func (r *run) remove(ctx context.Context, doomed []condemned, condition string) error {
	// A Refusal may lapse as the steps before it go. Any other answer stands, and stops them all.
	for _, d := range doomed {
		if err := r.delete(ctx, d, true); err != nil && (d.step == doomed[0].step || !errors.As(err, new(gate.Refusal))) {
			return refusedDeletion(condition, d, err)
		}
	}
	var remaining error
	for i, d := range doomed {
		if remaining != nil && d.step != doomed[i-1].step {
			break
		}
		if !d.Deleting {
			if err := r.mayDelete(ctx); err != nil {
				return err
			}
			if err := r.delete(ctx, d, false); err != nil {
				return refusedDeletion(condition, d, err)
			}
		}
		if remaining == nil && r.pass.Index.Get(d.Key).Exists() {
			remaining = waiting(d.Key.String() + " to be deleted")
		}
	}
	return remaining
}

func refusedDeletion(condition string, d condemned, err error) error {
	if !isRefusal(err) {
		return err
	}
	return troublef(condition, "%s cannot be deleted, so no more is: %v", d.Key, err)
}

func (r *run) mayDelete(ctx context.Context) error {
	// The commit may have given this very Application another folder, or taken away its leave to prune.
	if now, err := r.pass.Objects.Get(ctx, r.record.Key); err != nil || now.Revision != r.record.Revision {
		return cmp.Or(err, store.ErrConflict)
	}
	r.pass.Watch(policy.BrakeKey)
	switch brake, err := policy.Brake(ctx, r.pass.Objects); {
	case err != nil:
		return err
	case brake.Engaged() && r.options.Brake.Threshold > 0:
		return waiting("`kedge release brake`, before deleting anything")
	case !r.fresh && !r.cascading():
		// The commit may have been reverted while this waited.
		r.stale.Store(true)
		r.pass.WakeAfter(0)
		return waiting("a last look at the repository, before pruning")
	}
	return nil
}

func (r *run) delete(ctx context.Context, d condemned, dryRun bool) (err error) {
	catalog, err := r.gate.Registry.Catalog(ctx)
	if err != nil || d.Deleting {
		return err
	}
	kind := catalog.Kind(d.Key.GroupKind())
	if kind == nil {
		return gate.Refusal(fmt.Sprintf("its kind, %s, is not served", d.Key.GroupKind()))
	}
	var published uint64
	if dryRun {
		ctx = telemetry.Detach(ctx)
	} else {
		if published, err = r.gate.LastPublished(ctx); err != nil {
			return err
		}
		traced, span := r.beginWrite(ctx, "git prune", d.Key)
		defer func() { telemetry.End(span, err) }()
		ctx, r.wrote = traced, true
		r.pass.Did("prune")
	}
	_, err = r.gate.Write(ctx, gate.Write{
		Catalog: catalog, Kind: kind, Key: d.Key, Manager: admission.ApplyManager, DryRun: dryRun,
		Change: func(record *store.Record, edit admission.Edit) (model.Problems, error) {
			if o := record.Object; o != nil && (record.SyncedBy != r.self() || record.Parent != (store.Key{}) || object.Annotation(o, argo.OptionsAnnotation) != d.annotations) {
				return nil, errOvertaken
			}
			record.Sequence = max(record.Sequence, published)
			admission.RequestDeletion(record, edit.Now)
			return nil, nil
		},
	})
	return err
}

func (r *run) cascading() bool { return object.Deleting(r.record.Object) }

// cascade deletes the objects of an Application that bears the resources finalizer. It needs no repository.
func (r *run) cascade(ctx context.Context) error {
	r.pass.WakeAfter(r.options.PollInterval)
	if err := r.pass.Index.Sync(ctx); err != nil {
		return err
	}
	r.spare = slices.DeleteFunc(r.ownedBy(r.self()), func(entry store.Entry) bool { return entry.Key == r.record.Key })
	doomed, err := r.doom(ctx, r.spare, argo.Delete, argo.Prune)
	if err != nil {
		return err
	}
	return r.remove(ctx, doomed, argo.DeletionError)
}

func (r *run) finishDeletion(ctx context.Context) error {
	r.record.Object.SetFinalizers(slices.DeleteFunc(r.record.Object.GetFinalizers(), argo.Cascades))
	admission.FinishTeardown(r.record)
	return r.pass.Objects.Put(ctx, r.record)
}
