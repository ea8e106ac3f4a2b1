package composer

import (
	"context"
	"crypto/rand"
	"maps"
	"slices"
	"strings"

	engine "github.com/kedge/kedge/internal/composer"
	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/internal/store"
	"github.com/kedge/kedge/services/internal/admission"
	"github.com/kedge/kedge/services/internal/control"
)

// compose renders a composite and brings its children in line.
func (r *run) compose(ctx context.Context) error {
	if err := r.recallImport(); err != nil {
		return err
	}
	if err := r.takeImportedSecrets(ctx); err != nil {
		return err
	}
	if err := r.choose(ctx); err != nil {
		return r.failIfOverdue(err)
	}
	if err := r.configure(); err != nil {
		return err
	}
	existing, output, err := r.plan(ctx)
	if err != nil {
		return err
	}
	r.matchImport(output)
	if len(existing) == 0 {
		r.state.Applied = r.record.Object.GetGeneration()
	}
	troubles, err := r.applyAll(ctx, r.withoutDeparted(output), existing)
	if err != nil {
		return err
	}
	r.rehearsal.noteApplied(r.record.Key, troubles)
	if len(existing.leftBehind(troubles)) == 0 {
		r.state.Applied, r.state.OnTrial = r.record.Object.GetGeneration(), r.onTrial
	}
	if troubles, err = r.collectGarbage(ctx, output, troubles); err != nil {
		return err
	}
	if err := r.showChildren(); err != nil {
		return err
	}
	warnings, err := r.keepPatched(ctx, output.Patched)
	if err != nil {
		return err
	}
	output.Results = append(output.Results, warnings...)
	r.showRender(r.withoutDeparted(output))
	if output.RefreshAfter > 0 {
		r.pass.WakeAfter(output.RefreshAfter)
	}

	if exposed := r.kind.Definition.ConnectionSecretKeys; len(exposed) > 0 {
		maps.DeleteFunc(output.Connection, func(key string, _ []byte) bool { return !slices.Contains(exposed, key) })
	}
	unpublished, err := r.publish(ctx, output.Connection)
	if err != nil {
		return err
	}
	return rootCause(append(troubles, unpublished...))
}

// plan renders the composite once every object that is meant for it is among its children.
func (r *run) plan(ctx context.Context) (existing, engine.Output, error) {
	for range maxRenders {
		children, err := r.observe(ctx)
		if err != nil {
			return nil, engine.Output{}, err
		}
		output, err := r.render(ctx, children)
		if err != nil {
			return nil, output, err
		}
		took, err := r.takeOver(ctx, &output, children)
		if err != nil || !took && !r.state.nameTheUnnamed(output) {
			return children, output, err
		}
	}
	return nil, engine.Output{}, control.Stalled("the annotations %s in Composition %s move resources in a circle", object.MovedFromAnnotation, r.revision.composition)
}

// configure adds the machinery fields that patches commonly read.
func (r *run) configure() error {
	o, chosen := r.record.Object, r.revision
	if r.state.Seed == nil {
		r.state.Seed, r.unsaved = []byte(rand.Text()), true
	}
	if o.GetLabels()[object.CompositeLabel] == "" {
		if err := admission.SetMachinery(o, fitLabel(o.GetName()), "metadata", "labels", object.CompositeLabel); err != nil {
			return err
		}
	}
	if chosen.secretNamespace == "" || !r.kind.Definition.Legacy || object.Value(o, "spec", "writeConnectionSecretToRef") != nil {
		return nil
	}
	return admission.SetMachinery(o, map[string]any{"name": string(r.uid()), "namespace": chosen.secretNamespace}, "spec", "writeConnectionSecretToRef")
}

func fitLabel(name string) string {
	return strings.TrimRight(name[:min(len(name), object.MaxLabel)], "-.")
}

// existing holds the records of the children that exist, by resource name. Those that have left
// are among them, so that what is patched from them keeps its value.
type existing map[string]*store.Record

// observe reads the children, and lets go of those that are to be detached.
func (r *run) observe(ctx context.Context) (existing, error) {
	found := existing{}
	for name, listed := range r.state.Children {
		record, ours, err := r.readChild(ctx, name)
		if err == nil && ours && r.isDetached(name) && !object.Deleting(record.Object) {
			err = r.detach(ctx, record)
		}
		if err != nil {
			return nil, err
		}
		if listed.Left = r.hasLeft(record); ours || listed.Left {
			found[name] = record
		}
		r.state.Children[name] = listed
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

func (r *run) showChildren() error {
	var references []any
	for _, name := range r.state.names() {
		if listed := r.state.Children[name]; !listed.Left {
			references = append(references, listed.reference())
		}
	}
	if len(references) == 0 {
		return admission.SetMachinery(r.record.Object, nil, r.machinery("resourceRefs")...)
	}
	return admission.SetMachinery(r.record.Object, references, r.machinery("resourceRefs")...)
}
