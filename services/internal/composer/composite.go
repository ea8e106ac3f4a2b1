package composer

import (
	"context"
	"maps"
	"slices"
	"strings"

	engine "github.com/kedge/kedge/composer"
	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/internal/store"
	"github.com/kedge/kedge/services/internal/admission"
	"github.com/kedge/kedge/services/internal/control"
)

// compose renders a composite and brings its children in line.
func (r *run) compose(ctx context.Context) error {
	chosen, err := r.selectComposition(ctx)
	if err != nil {
		return err
	}
	if err := r.configure(chosen); err != nil {
		return err
	}
	existing, err := r.observe(ctx)
	if err != nil {
		return err
	}
	output, err := r.render(ctx, chosen, existing)
	if err != nil {
		return err
	}
	if r.state.nameTheUnnamed(output) {
		return r.compose(ctx)
	}
	if len(existing) == 0 {
		r.state.Applied = r.record.Object.GetGeneration()
	}
	troubles, err := r.applyAll(ctx, output)
	if err != nil {
		return err
	}
	if len(existing.leftBehind(troubles)) == 0 {
		r.state.Applied = r.record.Object.GetGeneration()
	}
	if troubles, err = r.collectGarbage(ctx, output, troubles); err != nil {
		return err
	}
	if err := r.showChildren(); err != nil {
		return err
	}

	r.setStatus(output.Status)
	object.SetConditions(r.record.Object, r.pass.Now(), readiness(output))
	if exposed := r.kind.Definition.ConnectionSecretKeys; len(exposed) > 0 {
		maps.DeleteFunc(output.Connection, func(key string, _ []byte) bool { return !slices.Contains(exposed, key) })
	}
	unpublished, err := r.publish(ctx, output.Connection)
	if err != nil {
		return err
	}
	return rootCause(append(troubles, unpublished...))
}

// readiness quotes the render's warnings, which may be all that tells why a check never passes.
func readiness(output engine.Output) object.Condition {
	if output.Ready {
		return object.True(object.Ready, object.ReasonAvailable)
	}
	reasons := []string{"not ready: " + strings.Join(output.Unready, ", ")}
	for _, result := range output.Results {
		reasons = append(reasons, result.Message)
	}
	return object.False(object.Ready, object.ReasonCreating, strings.Join(reasons, "; "))
}

// configure adds the machinery fields that patches commonly read.
func (r *run) configure(chosen *composition) error {
	o := r.record.Object
	if o.GetLabels()[object.CompositeLabel] == "" {
		if err := admission.SetMachinery(o, fitLabel(o.GetName()), "metadata", "labels", object.CompositeLabel); err != nil {
			return err
		}
	}
	if chosen.secretNamespace == "" || !r.kind.Definition.Legacy || object.Value(o, "spec", "writeConnectionSecretToRef") != nil {
		return nil
	}
	return admission.SetMachinery(o, map[string]any{"name": string(o.GetUID()), "namespace": chosen.secretNamespace}, "spec", "writeConnectionSecretToRef")
}

func fitLabel(name string) string {
	return strings.TrimRight(name[:min(len(name), object.MaxLabel)], "-.")
}

// existing holds the records of the children that exist, by resource name.
type existing map[string]*store.Record

func (r *run) observe(ctx context.Context) (existing, error) {
	found := existing{}
	for name := range r.state.Children {
		record, ours, err := r.readChild(ctx, name)
		if err != nil {
			return nil, err
		}
		if ours {
			found[name] = record
		}
	}
	return found, nil
}

func (e existing) among(resources []engine.Desired) []engine.Desired {
	return slices.DeleteFunc(resources, func(desired engine.Desired) bool { return e[desired.Name] == nil })
}

// leftBehind returns the troubles that have left an existing child with an older render.
func (e existing) leftBehind(troubles []trouble) []trouble {
	return slices.DeleteFunc(slices.Clone(troubles), func(t trouble) bool { return t.unapplied == "" || e[t.unapplied] == nil })
}

func (r *run) render(ctx context.Context, chosen *composition, children existing) (engine.Output, error) {
	catalog, err := r.registry.Catalog(ctx)
	if err != nil {
		return engine.Output{}, err
	}
	input := engine.Input{Composite: r.record.Object.DeepCopy(), Observed: map[string]engine.Observed{}}
	r.kind.Convert(input.Composite, chosen.composes.Version)
	allSettled := true
	for name, record := range children {
		allSettled = allSettled && len(r.troubleOf(record)) == 0
		if kind := catalog.Kind(record.Key.GroupKind()); kind != nil {
			kind.Convert(record.Object, r.state.Children[name].Version)
		}
		input.Observed[name] = engine.Observed{Object: record.Object, Connection: record.Connection}
	}
	output, err := chosen.program.Render(ctx, input)
	if err != nil && ctx.Err() == nil {
		// While a child is still on its way, what it reports next may mend the render.
		failure := control.Failed("Composition %s: %s", chosen.name, oneLine(err))
		failure.Stalled = allSettled
		return output, failure
	}
	return output, err
}

func (r *run) showChildren() error {
	var references any
	if len(r.state.Children) > 0 {
		listed := make([]any, 0, len(r.state.Children))
		for _, name := range r.state.names() {
			listed = append(listed, r.state.Children[name].reference())
		}
		references = listed
	}
	return admission.SetMachinery(r.record.Object, references, r.machinery("resourceRefs")...)
}
