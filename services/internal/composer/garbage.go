package composer

import (
	"context"
	"maps"
	"regexp"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	engine "github.com/kedge/kedge/composer"
	"github.com/kedge/kedge/internal/store"
	"github.com/kedge/kedge/services/internal/control"
)

// positional matches the names that a Composition's unnamed resources go by.
var positional = regexp.MustCompile(`^resource-\d+$`)

// dropped returns the listed children that a render no longer has.
func (s state) dropped(output engine.Output) []string {
	return slices.DeleteFunc(s.names(), func(name string) bool {
		_, withheld := output.Withheld[name]
		return withheld || slices.ContainsFunc(output.Resources, func(desired engine.Desired) bool { return desired.Name == name })
	})
}

// nameTheUnnamed keeps a child whose resource has just been given a name: the only one of its
// kind to lose a positional name, where only one of that kind has a new one.
func (s *state) nameTheUnnamed(output engine.Output) (renamed bool) {
	lost, gained := map[schema.GroupKind][]string{}, map[schema.GroupKind][]string{}
	for _, name := range s.dropped(output) {
		if kind := s.Children[name].Key.GroupKind(); positional.MatchString(name) {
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

	switch dropped = r.state.dropped(output); {
	case len(dropped) == 0 || len(troubles) > 0:
		return troubles, nil
	case !output.Ready:
		return []trouble{{Setback: *control.Updating("%s is deleted once the other resources are ready", r.state.Children[dropped[0]].Key)}}, nil
	}
	return r.remove(ctx, dropped)
}
