package composer

import (
	"cmp"
	"context"
	"sync"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	engine "github.com/kedge/kedge/composer"
	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/internal/store"
	"github.com/kedge/kedge/services/internal/admission"
	"github.com/kedge/kedge/services/internal/control"
)

// composition is a Composition, ready to render.
type composition struct {
	name string
	// composes is the kind of composite that it is for.
	composes        schema.GroupVersionKind
	secretNamespace string
	program         *engine.Program
	// invalid says why there is no program.
	invalid error
	// stamp is the latest revision of the Composition and the Functions, with how many Functions there were.
	stamp [2]uint64
}

// compositions compiles each Composition once for each edit.
type compositions struct {
	mu       sync.Mutex
	compiled map[string]*composition
}

func newCompositions() *compositions { return &compositions{compiled: map[string]*composition{}} }

// get returns the Composition, or nil, and has the pass woken when it or a Function changes.
func (c *compositions) get(ctx context.Context, pass *control.Pass, name string) (*composition, error) {
	key := store.NewKey(admission.CompositionKind, "", name)
	pass.Watch(key)
	functions := pass.Select(admission.FunctionKind, nil)
	stamp := [2]uint64{pass.Index.Get(key).Revision, uint64(len(functions))}
	for _, function := range functions {
		stamp[0] = max(stamp[0], function.Revision)
	}

	c.mu.Lock()
	defer c.mu.Unlock()
	if cached := c.compiled[name]; cached != nil && cached.stamp == stamp {
		return cached, nil
	}
	delete(c.compiled, name)
	record, err := pass.Objects.Get(ctx, key)
	if err != nil || record.Object == nil {
		return nil, err
	}
	var installed []*object.Object
	for _, entry := range functions {
		function, err := pass.Objects.Get(ctx, entry.Key)
		if err != nil {
			return nil, err
		}
		if function.Object != nil {
			installed = append(installed, function.Object)
		}
	}
	o := record.Object
	fresh := &composition{
		name: name, stamp: stamp, secretNamespace: object.String(o, "spec", "writeConnectionSecretsToNamespace"),
		composes: schema.FromAPIVersionAndKind(object.String(o, "spec", "compositeTypeRef", "apiVersion"), object.String(o, "spec", "compositeTypeRef", "kind")),
	}
	fresh.program, fresh.invalid = engine.Compile(o, installed)
	c.compiled[name] = fresh
	return fresh, nil
}

// machinery returns the path of one of the fields that steer a composite's composition.
func (r *run) machinery(path ...string) []string {
	if r.kind.Definition.Legacy {
		return append([]string{"spec"}, path...)
	}
	return append([]string{"spec", "crossplane"}, path...)
}

// selectComposition returns the composite's Composition. The choice stands until another is named
// outright, so that a label or a new Composition cannot rebuild live infrastructure.
func (r *run) selectComposition(ctx context.Context) (*composition, error) {
	o, definition := r.record.Object, r.kind.Definition
	selector, _ := object.Decode[struct {
		MatchLabels labels.Set `json:"matchLabels"`
	}](o, r.machinery("compositionSelector")...)
	name := cmp.Or(definition.EnforcedComposition, object.String(o, r.machinery("compositionRef", "name")...), r.state.Composition)
	if name == "" && len(selector.MatchLabels) == 0 {
		name = definition.DefaultComposition
	}

	var chosen *composition
	var err error
	if name == "" {
		chosen, err = r.firstMatching(ctx, selector.MatchLabels)
	} else {
		chosen, err = r.compositions.get(ctx, r.pass, name)
	}
	switch {
	case err != nil:
		return nil, err
	case chosen == nil:
		return nil, control.Waiting("Composition %s, which does not exist", name)
	case chosen.composes.GroupKind() != r.kind.GroupKind():
		return nil, control.Stalled("Composition %s is for %s, not for %s; name another in compositionRef", name, chosen.composes.GroupKind(), r.kind.GroupKind())
	case chosen.invalid != nil:
		return nil, control.Stalled("Composition %s is not valid: %s", chosen.name, oneLine(chosen.invalid))
	}
	r.state.Composition = chosen.name
	return chosen, admission.SetMachinery(o, chosen.name, r.machinery("compositionRef", "name")...)
}

func (r *run) firstMatching(ctx context.Context, wanted labels.Set) (*composition, error) {
	selector := labels.SelectorFromSet(wanted)
	for _, entry := range r.pass.Select(admission.CompositionKind, func(entry store.Entry) bool { return selector.Matches(labels.Set(entry.Labels)) }) {
		candidate, err := r.compositions.get(ctx, r.pass, entry.Key.Name)
		if err != nil || candidate != nil && candidate.composes.GroupKind() == r.kind.GroupKind() {
			return candidate, err
		}
	}
	if len(wanted) > 0 {
		return nil, control.Waiting("a Composition for %s with the labels %s; none exists", r.kind.Kind, wanted)
	}
	return nil, control.Waiting("a Composition for %s; none exists", r.kind.Kind)
}
