package composer

import (
	"cmp"
	"context"
	"maps"
	"regexp"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	engine "github.com/kedge/kedge/internal/composer"
	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/internal/store"
	"github.com/kedge/kedge/services/internal/control"
)

// positional matches the names that a Composition's unnamed resources go by.
var positional = regexp.MustCompile(`^resource-\d+$`)

func renders(output engine.Output, name string) bool {
	_, withheld := output.Withheld[name]
	_, desired := slices.BinarySearchFunc(output.Resources, name, func(desired engine.Desired, name string) int { return cmp.Compare(desired.Name, name) })
	return withheld || desired
}

// dropped returns the listed children that a render no longer has.
func (s state) dropped(output engine.Output) []string {
	return slices.DeleteFunc(s.names(), func(name string) bool { return renders(output, name) })
}

// nameTheUnnamed keeps a child whose resource has just been given a name: the only one of its
// kind to lose a positional name, where only one of that kind has a new one.
func (s *state) nameTheUnnamed(output engine.Output) (renamed bool) {
	lost, gained := map[schema.GroupKind][]string{}, map[schema.GroupKind][]string{}
	for _, name := range s.dropped(output) {
		if kind := s.Children[name].Key.GroupKind(); positional.MatchString(name) && !s.Children[name].Left {
			lost[kind] = append(lost[kind], name)
		}
	}
	for _, desired := range output.Resources {
		if _, listed := s.Children[desired.Name]; !listed {
			kind := desired.Object.GroupVersionKind().GroupKind()
			gained[kind] = append(gained[kind], desired.Name)
		}
	}
	for kind, old := range lost {
		if len(old) == 1 && len(gained[kind]) == 1 {
			s.Children[gained[kind][0]], renamed = s.Children[old[0]], true
			delete(s.Children, old[0])
		}
	}
	return renamed
}

// collectGarbage deletes the children that the Composition no longer asks for. It waits until all
// the others are ready and synced, since what looks dropped may be the only working one of a
// renamed pair.
func (r *run) collectGarbage(ctx context.Context, output engine.Output, troubles []trouble) ([]trouble, error) {
	dropped, inUse := r.state.dropped(output), map[store.Key]bool{}
	for name, listed := range r.state.Children {
		inUse[listed.Key] = inUse[listed.Key] || !slices.Contains(dropped, name)
	}
	maps.DeleteFunc(r.state.Children, func(name string, listed child) bool { return inUse[listed.Key] && slices.Contains(dropped, name) })

	dropped, err := r.spare(ctx, r.state.dropped(output))
	if slip := r.misspeltDetach(dropped); slip != nil {
		r.rehearsal.noteApplied(r.record.Key, []trouble{{Setback: *slip, unapplied: dropped[0]}})
		return append(troubles, trouble{Setback: *slip}), err
	}
	switch {
	case err != nil:
		return nil, err
	case r.rehearsal != nil:
		r.rehearsal.noteDropped(r.record.Key, r.state, dropped)
		return troubles, nil
	case len(dropped) == 0 || len(troubles) > 0:
		return troubles, nil
	case !r.withoutDeparted(output).Ready:
		return []trouble{{Setback: *control.Updating("%s is deleted once the other resources are ready", r.state.Children[dropped[0]].Key)}}, nil
	}
	if tentative, err := r.isTentative(ctx); tentative || err != nil {
		return nil, err
	}
	return r.remove(ctx, dropped)
}

// isTentative reports whether the composite's spec or revision may be a trial's. That can yet be
// stopped, and nothing could bring back what it had deleted. It reads from the root down, the way
// that the end of a trial travels, so it cannot miss one that is on its way.
func (r *run) isTentative(ctx context.Context) (bool, error) {
	if r.onTrial {
		return true, nil
	}
	for _, key := range slices.Backward(r.lineage()[1:]) {
		record, above, err := r.readComposite(ctx, key)
		if err != nil || isComposite(record) && (above.OnTrial || above.Applied < record.Object.GetGeneration()) {
			return true, err
		}
	}
	own, err := r.pass.Objects.Get(ctx, r.record.Key)
	if err == nil && own.Revision != r.record.Revision {
		err = store.ErrConflict
	}
	return false, err
}

// spare returns the dropped children that are this composite's to delete.
func (r *run) spare(ctx context.Context, dropped []string) (doomed []string, err error) {
	for _, name := range dropped {
		record, ours, err := r.readChild(ctx, name)
		var former store.Key
		if ours && !object.Deleting(record.Object) {
			former, err = r.formerOwner(ctx, record)
		}
		if former != (store.Key{}) {
			err = r.handOver(ctx, record, former)
		}
		switch {
		case err != nil:
			return nil, err
		case ours && former == (store.Key{}):
			doomed = append(doomed, name)
		case record.Parent != (store.Key{}) || !r.state.Children[name].Left || !r.isDetached(name):
			// One that is detached stays listed until it is taken, so that a move can find it.
			delete(r.state.Children, name)
		}
	}
	return doomed, nil
}
