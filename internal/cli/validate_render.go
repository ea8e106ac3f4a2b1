package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/kedge/kedge/internal/claim"
	"github.com/kedge/kedge/internal/composer"
	"github.com/kedge/kedge/internal/fieldpath"
	"github.com/kedge/kedge/internal/model"
	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/internal/shape"
	"github.com/kedge/kedge/schemas"
)

// Limits on the trial of one claim or composite.
const (
	maxTrialDepth   = 10
	maxTrialRenders = 1000
	trialTimeout    = 30 * time.Second
)

// These stand for the uid, and the end of a name, that a server would give.
const (
	trialUID    = "00000000-0000-4000-8000-000000000000"
	trialSuffix = "xxxxxxxx"
)

// trial renders a claim or a composite, and the composites that come of it, as a server first would.
type trial struct {
	*validator
	root    *verdict
	renders int
}

// rendering is one composite's part in a trial.
type rendering struct {
	*trial
	composite   *object.Object
	composition *compiledComposition
	depth       int
	// partial says that a step went without something that a server may have.
	partial bool
	// outside says that a step needs a function that is not built in, which compiling warned of.
	outside bool
}

func (v *validator) try(ctx context.Context, root *verdict) {
	ctx, cancel := context.WithTimeout(ctx, trialTimeout)
	defer cancel()
	composite := root.admitted.DeepCopy()
	composite.SetName(cmp.Or(composite.GetName(), composite.GetGenerateName()+trialSuffix))
	if kind := v.catalog.Kind(groupKindOf(root.document)); kind.Class == schemas.Claim {
		name := object.Suffixed(composite.GetName(), trialSuffix, object.MaxLabel)
		composite = claim.Composite(composite, kind.Storage().GroupVersion().WithKind(kind.Definition.CompositeKind), name)
	}
	(&trial{validator: v, root: root}).render(ctx, rendering{composite: composite})
}

func (t *trial) render(ctx context.Context, r rendering) {
	r.trial = t
	kind := t.catalog.Kind(r.composite.GroupVersionKind().GroupKind())
	if kind == nil {
		return
	}
	if r.composition = t.choose(r.composite, kind); r.composition == nil || r.composition.program == nil {
		return
	}
	switch t.renders++; {
	case r.depth > maxTrialDepth:
		t.root.note(!r.partial, nil, "composites are nested more than %d deep; check whether Composition %s composes its own kind", maxTrialDepth, r.composition.admitted.GetName())
		return
	case t.renders > maxTrialRenders:
		t.root.warn(nil, "makes more than %d composites, and the rest are not checked", maxTrialRenders)
		return
	}
	r.complete(kind)
	out, err := r.composition.program.Render(ctx, composer.Input{
		Composite: r.composite, Now: time.Now(), Lookup: r.lookUp, Schema: t.catalog.OpenAPI,
		Call: func(context.Context, composer.Function, *fnv1.RunFunctionRequest) (*fnv1.RunFunctionResponse, error) {
			r.outside = true
			return nil, errors.New("it is not built in, and validate calls nothing")
		},
	})
	if err != nil {
		r.reportFailure(ctx, err)
		return
	}
	for _, desired := range out.Resources {
		r.check(ctx, desired)
	}
	// In spec.resources mode a patch that fails withholds its resource, and the render goes on.
	for _, name := range slices.Sorted(maps.Keys(out.Withheld)) {
		if why := out.Withheld[name]; r.composition.outline.legacy && strings.HasPrefix(why, "the patch at ") {
			at, subject := r.locate(name, nil)
			r.report(!r.partial && r.isWhole(name), at.String(), subject+" is withheld: "+why)
		}
	}
}

// choose picks a Composition as the server does, or returns nil if that is not among the files.
func (t *trial) choose(composite *object.Object, kind *schemas.Kind) *compiledComposition {
	selector, _ := object.Decode[struct {
		MatchLabels labels.Set `json:"matchLabels"`
	}](composite, model.MachineryPath(kind, "compositionSelector")...)
	name := cmp.Or(kind.Definition.EnforcedComposition, object.String(composite, model.MachineryPath(kind, "compositionRef", "name")...))
	if name == "" && len(selector.MatchLabels) == 0 {
		name = kind.Definition.DefaultComposition
	}
	others := false
	for _, candidate := range t.compositions {
		o := candidate.document.Object
		fits := object.ComposedBy(o).GroupKind() == kind.GroupKind()
		switch {
		case name == o.GetName() && !fits:
			t.root.fail(nil, "Composition %s is for %s, not for %s; name another in compositionRef", name, object.ComposedBy(o).GroupKind(), kind.GroupKind())
			return nil
		case name == o.GetName(), name == "" && fits && selector.MatchLabels.AsSelector().Matches(labels.Set(o.GetLabels())):
			return candidate
		}
		others = others || fits
	}
	if others {
		t.root.warn(nil, "is not rendered in full: %s asks for a Composition (%s) that is not in these files", kind.Kind, cmp.Or(name, selector.MatchLabels.String()))
	}
	return nil
}

// complete gives the composite what a server would have given it by its first render.
func (r *rendering) complete(kind *schemas.Kind) {
	o := r.composite
	o.SetUID(cmp.Or(o.GetUID(), trialUID))
	object.Set(o, cmp.Or(o.GetLabels()[object.CompositeLabel], o.GetName()), "metadata", "labels", object.CompositeLabel)
	object.Set(o, r.composition.admitted.GetName(), model.MachineryPath(kind, "compositionRef", "name")...)
	namespace := object.String(r.composition.admitted, "spec", "writeConnectionSecretsToNamespace")
	if kind.Definition.Legacy && namespace != "" && object.Value(o, "spec", "writeConnectionSecretToRef") == nil {
		object.Set(o, map[string]any{"name": string(o.GetUID()), "namespace": namespace}, "spec", "writeConnectionSecretToRef")
	}
}

// lookUp answers from the files. Only an object that is asked for by name is sure to be all that
// a server would find.
func (r *rendering) lookUp(ctx context.Context, wanted composer.Selector) ([]*object.Object, error) {
	found, err := r.lookup(ctx, wanted)
	r.partial = r.partial || len(found) == 0 || wanted.Name == ""
	return found, err
}

func (r *rendering) origin() string {
	d := r.root.document
	return fmt.Sprintf("rendered for %s %s at %s:%d", d.Object.GetKind(), cmp.Or(d.Object.GetName(), d.Object.GetGenerateName()), d.File, d.Line)
}

// report notes a problem on the Composition, once however many composites meet it.
func (r *rendering) report(certain bool, field, message string) {
	problem := model.Problem{Field: field, Message: message}
	if r.composition.reported[problem] {
		return
	}
	r.composition.reported[problem] = true
	at, _ := fieldpath.Parse(field)
	r.composition.note(certain, at, "%s (%s)", message, r.origin())
}

func (r *rendering) reportFailure(ctx context.Context, err error) {
	for _, problem := range problemsIn(err) {
		if !r.outside && !slices.Contains(r.composition.program.Warnings(), problem) {
			r.report(!r.partial && ctx.Err() == nil, problem.Field, problem.Message)
		}
	}
}

func (r *rendering) check(ctx context.Context, desired composer.Desired) {
	o := desired.Object
	templates := r.composition.outline.templatesOf(desired.Name)
	kind, err := r.catalog.Find(o.GetAPIVersion(), o.GetKind())
	if err != nil {
		if len(templates) == 0 { // a base has been warned of already
			at, subject := r.locate(desired.Name, nil)
			r.report(r.catalog.Kind(o.GroupVersionKind().GroupKind()) != nil, at.String(), subject+": "+problemsIn(err)[0].Message)
		}
		return
	}
	if r.composite.GetNamespace() != "" && !kind.Namespaced {
		at, subject := r.locate(desired.Name, nil)
		r.report(true, at.String(), fmt.Sprintf("%s: a namespaced composite cannot make a %s, which has no namespace; use the kind from the .m. group, or an XRD of scope Cluster", subject, kind.GroupKind()))
		return
	}
	r.place(o)
	admitted, _, err := admitCopy(r.catalog, o)
	for _, problem := range problemsIn(err) {
		path, _ := fieldpath.Parse(problem.Field)
		at, subject := r.locate(desired.Name, path)
		message := fmt.Sprintf("%s: %v", subject, model.Problems{problem})
		switch value, _, _ := path.Get(o.Object); {
		case r.composition.faulty[at.String()]:
		case r.isCertain(desired, path, problem):
			r.report(true, at.String(), message)
		case value != nil || len(templates) == 0: // a patch that waits for its value needs no remark
			r.report(false, at.String(), message+", unless a later render mends that")
		}
	}
	if err == nil {
		r.judge(ctx, admitted, func(denied bool, text string) {
			r.root.note(denied && !r.partial, nil, "its resource %s (%s): %s", desired.Name, kind.Kind, text)
		})
	}
	if err == nil && kind.Class == schemas.Composite {
		// Its spec may lack what its parent has yet to observe.
		r.render(ctx, rendering{composite: admitted, depth: r.depth + 1, partial: r.partial || !r.isWhole(desired.Name)})
	}
}

// place names a rendered resource and labels it.
func (r *rendering) place(o *object.Object) {
	inherited := r.composite.GetLabels()
	if name := object.Value(o, "metadata", "name"); name == nil || name == "" {
		o.SetName(object.Suffixed(cmp.Or(o.GetGenerateName(), inherited[object.CompositeLabel]), trialSuffix, object.MaxLabel))
	}
	o.SetGenerateName("")
	if namespace := r.composite.GetNamespace(); namespace != "" {
		o.SetNamespace(namespace)
	}
	for _, label := range []string{object.CompositeLabel, object.ClaimNameLabel, object.ClaimNamespaceLabel} {
		if inherited[label] != "" {
			object.Set(o, inherited[label], "metadata", "labels", label)
		}
	}
}

// isWhole reports whether a resource is made by patches alone, none of which waits for anything.
func (r *rendering) isWhole(resource string) bool {
	plan := r.composition.outline
	return len(plan.templatesOf(resource)) > 0 && !slices.ContainsFunc(plan.patchesInto(resource, nil), outlinedPatch.late)
}

// isCertain tells a fault from the gap that a value leaves until it has been observed or looked up.
func (r *rendering) isCertain(desired composer.Desired, path fieldpath.Path, problem model.Problem) bool {
	plan := r.composition.outline
	value, _, _ := path.Get(desired.Object.Object)
	text := fmt.Sprint(value)
	_, isObject := value.(map[string]any)
	gap := text == "" || isObject || strings.Contains(text, "<nil>") || strings.Contains(text, "<no value>")
	switch templates := plan.templatesOf(desired.Name); {
	case strings.HasPrefix(problem.Message, shape.UnknownField):
		return true
	case r.partial:
		return false
	case !gap:
		return true
	case len(templates) == 0 || templates[0].Base == nil:
		return false
	}
	// A reference can stand in for its field, and a name for all that is needed to create.
	return !slices.ContainsFunc(plan.patchesInto(desired.Name, nil), func(patch outlinedPatch) bool {
		target := patch.target().path
		standsIn := value == nil && (strings.HasPrefix(target.String(), strings.TrimSuffix(path.String(), "s")) ||
			strings.Contains(target.String(), object.ExternalNameAnnotation) || overlaps(target, fieldpath.Of("spec", "initProvider")))
		return patch.late() && (standsIn || overlaps(target, path))
	})
}

// locate returns the part of the Composition that most likely gave a resource's field its value.
func (r *rendering) locate(resource string, field fieldpath.Path) (at fieldpath.Path, subject string) {
	plan := r.composition.outline
	if templates := plan.templatesOf(resource); len(templates) > 0 {
		at, subject = slices.Concat(templates[0].at.Child("base"), field), templates[0].subject
		for _, template := range templates {
			for _, patch := range template.Patches {
				if target := patch.target(); len(field) > 0 && !patch.outward() && overlaps(target.path, field) {
					at, subject = target.at, template.subject
				}
			}
		}
		return at, subject
	}
	makers := slices.DeleteFunc(slices.Clone(plan.steps), func(step outlinedStep) bool { return step.Input["source"] == nil })
	if len(makers) > 1 {
		makers = slices.DeleteFunc(makers, func(step outlinedStep) bool { return !strings.Contains(fmt.Sprint(step.Input), resource) })
	}
	if len(makers) != 1 {
		return fieldpath.Of("spec", "pipeline"), fmt.Sprintf("resource %q", resource)
	}
	return makers[0].at, makers[0].subject(resource)
}
