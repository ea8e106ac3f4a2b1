package gitsync

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/kedge/kedge/internal/argo"
	"github.com/kedge/kedge/internal/digest"
	"github.com/kedge/kedge/internal/model"
	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/internal/store"
	"github.com/kedge/kedge/internal/telemetry"
	"github.com/kedge/kedge/schemas"
	"github.com/kedge/kedge/services/internal/access"
	"github.com/kedge/kedge/services/internal/admission"
	"github.com/kedge/kedge/services/internal/intake/gate"
)

// verdict is what a dry run showed of an item. Nothing is in it unless the gate allowed that.
type verdict struct {
	judged bool
	// revision and owner are those of the stored object.
	revision uint64
	owner    string
	// differs says that applying it would change something.
	differs bool
	// obstacle is what it must wait for before it can be applied.
	obstacle waiting
	health   argo.Health
}

func (v verdict) synced() bool { return v.judged && !v.differs && v.obstacle == "" }

// compare judges the whole commit, and finds the objects that are no longer in it.
func (r *run) compare(ctx context.Context) error {
	// The gate names its object on the span, and a dry run is no news.
	ctx = telemetry.Detach(ctx)
	if err := r.judgeAll(ctx); err != nil {
		return err
	}
	declared := map[store.Key]*item{}
	for _, it := range r.items {
		if first := declared[it.key]; first != nil {
			return troublef(argo.ComparisonError, "commit %s cannot be used: %v", short(r.commit), it.locate(errors.New("is also declared at "+first.place(""))))
		}
		declared[it.key] = it
	}
	r.spare = slices.DeleteFunc(r.ownedBy(r.self()), func(entry store.Entry) bool { return declared[entry.Key] != nil })
	r.state.Judged, r.state.Generation, r.state.Spare = r.commit, r.record.Object.GetGeneration(), nil
	for _, entry := range r.spare {
		r.pass.Watch(entry.Key)
		r.state.Spare = append(r.state.Spare, entry.Key.Encode())
	}
	return r.findConflicts(ctx)
}

func (r *run) judgeAll(ctx context.Context) error {
	judge := r.gate
	var refusals []error
	for _, it := range r.items {
		if it.judged && it.obstacle == "" {
			r.pass.Watch(it.key)
			if r.pass.Index.Get(it.key).Revision == it.revision && (it.synced() || it.layer != definitionLayer) {
				continue
			}
		}
		err := r.judge(ctx, judge, it)
		if err == nil && it.differs && it.layer == definitionLayer {
			// What follows may be of a kind that this defines, so it is judged on a draft that has it.
			if judge == r.gate {
				draft, _ := r.pass.Draft()
				judge = gate.New(draft)
			}
			_, _, err = r.write(ctx, judge, it, false)
		}
		if err != nil && !isRefusal(err) {
			return err
		} else if err != nil {
			it.verdict, refusals = verdict{}, append(refusals, it.locate(err))
		}
		if len(refusals) == maxProblems {
			break
		}
	}
	if refusals == nil {
		return nil
	}
	r.pass.Select(admission.XRDKind, nil)
	return troublef(argo.SyncError, "commit %s is refused, and nothing of it is applied or pruned: %v", short(r.commit), errors.Join(refusals...))
}

func (r *run) judge(ctx context.Context, judge *gate.Gate, it *item) error {
	it.verdict = verdict{}
	_, kind, err := judge.Registry.Find(ctx, it.Object)
	if isRefusal(err) && r.option(it.Object, argo.SkipMissing) == "true" {
		r.pass.Select(admission.XRDKind, nil)
		it.verdict = verdict{judged: true, obstacle: waiting("the kind of " + it.key.String()), health: argo.Health{Status: argo.Missing}}
		return nil
	} else if err != nil {
		return err
	}
	r.settleNamespace(it, kind)
	r.pass.Watch(it.key)
	result, record, err := r.write(ctx, judge, it, true)
	if errors.Is(err, gate.BeingDeleted(it.key)) || err == nil && result.Before != nil && object.Deleting(result.Before) {
		it.verdict = verdict{
			judged: true, owner: r.pass.Index.Get(it.key).SyncedBy, obstacle: waiting(it.key.String() + " to go, before it is made again"),
			health: argo.Health{Status: argo.Progressing, Message: "it is being deleted"},
			// A managed resource's spec still steers its deletion, and can orphan it instead.
			differs: err == nil && changes(result),
		}
		return nil
	} else if err != nil {
		return err
	}
	owner := record.owner
	it.verdict = verdict{judged: true, revision: record.Revision, owner: owner, differs: owner != r.self() || changes(result), health: healthOf(result.Before, kind)}
	return nil
}

func (r *run) settleNamespace(it *item, kind *schemas.Kind) {
	home := r.record.Key.Namespace
	if home == access.AdministrativeNamespace {
		home = object.DefaultNamespace
	}
	switch {
	case kind.Namespaced:
		it.Object.SetNamespace(cmp.Or(it.Object.GetNamespace(), r.app.Spec.Destination.Namespace, home))
	case model.NamespaceField(kind.GroupKind()) == "" || it.built: // Kustomize gives a namespace to every kind that it does not know
		it.Object.SetNamespace("")
	}
	it.key = store.KeyOf(it.Object)
}

// changes reports whether a write changes more than who manages which field.
func changes(result gate.Result) bool {
	content := func(o *object.Object) string {
		if o == nil {
			return ""
		}
		fields, metadata := maps.Clone(o.Object), maps.Clone(object.Map(o, "metadata"))
		delete(metadata, "managedFields")
		fields["metadata"] = metadata
		return digest.Of(fields)
	}
	return content(result.Before) != content(result.After)
}

func (r *run) findConflicts(ctx context.Context) error {
	var wanted []string
	var conflicts []error
	for _, it := range r.items {
		if it.owner == "" || it.owner == r.self() {
			continue
		}
		others, err := r.otherApplications(ctx)
		if err != nil {
			return err
		}
		at := slices.IndexFunc(others, func(o other) bool { return o.id == it.owner })
		if at < 0 {
			continue
		}
		// A spare one is wanted too, or it would be pruned while this waits for its wave or its sync.
		wanted = append(wanted, it.key.Encode())
		if !slices.Contains(others[at].state.Spare, it.key.Encode()) && len(conflicts) < maxProblems {
			conflicts = append(conflicts, it.locate(fmt.Errorf("belongs to %s; take it out of one of the two", others[at].key)))
		}
	}
	if r.state.Wanted = wanted; conflicts == nil {
		return nil
	}
	return troublef(argo.SharedResourceWarning, "commit %s is in conflict, and nothing of it is applied or pruned: %v", short(r.commit), errors.Join(conflicts...))
}
