package patch

import (
	"context"
	"fmt"

	"github.com/kedge/kedge/internal/composer/internal/pipeline"
	"github.com/kedge/kedge/internal/fieldpath"
	"github.com/kedge/kedge/internal/model"
)

type program struct {
	legacy bool
	// subject starts each error. It names the step, if there is one.
	subject string
	// loadEnvironment is nil except in legacy mode.
	loadEnvironment    func(context.Context, *pipeline.State) error
	environmentPatches []*patch
	templates          []template
	// secret is nil in legacy mode.
	secret *secret
}

// template yields one composed resource.
type template struct {
	name string
	at   fieldpath.Path
	// base is nil for a template that patches what an earlier step desired.
	base    map[string]any
	patches []*patch
	details []detail
	checks  []check
}

// pass is one run of a program.
type pass struct {
	*program
	state    *pipeline.State
	from, to objects
	// edited is the whole composite with this pass's legacy patches, or nil before the first.
	edited   map[string]any
	warnings []pipeline.Result
}

func (p *program) run(ctx context.Context, state *pipeline.State) ([]pipeline.Result, error) {
	if p.loadEnvironment != nil {
		if err := p.loadEnvironment(ctx, state); err != nil {
			return nil, err
		}
	}
	state.DesiredComposite["apiVersion"], state.DesiredComposite["kind"] = state.Composite["apiVersion"], state.Composite["kind"]
	shared := state.Environment()
	r := pass{
		program: p, state: state,
		from: objects{composite: state.Composite, environment: shared},
		to:   objects{composite: state.DesiredComposite, environment: shared},
	}
	if err := r.applyAll(p.environmentPatches); err != nil {
		return nil, err
	}
	r.edited = nil
	for i := range p.templates {
		if err := ctx.Err(); err != nil {
			return nil, fmt.Errorf("%s%w", p.subject, err)
		}
		if err := r.compose(&p.templates[i]); err != nil {
			return nil, err
		}
	}
	err := r.publishDetails()
	return r.warnings, err
}

func copyObject(fields map[string]any) map[string]any {
	return pipeline.AsStored(fields).(map[string]any)
}

// applyAll applies patches that belong to no resource, so that nothing can wait for their sources.
func (r *pass) applyAll(patches []*patch) error {
	for _, patch := range patches {
		awaited, err := r.apply(patch)
		switch {
		case err != nil:
			return r.failure(patch.at, "%v", err)
		case awaited != nil:
			return r.failure(patch.at, "%s of %s is not set, and the patch requires it", awaited, patch.from)
		}
	}
	return nil
}

func (r *pass) compose(t *template) error {
	start := t.base
	if start == nil {
		earlier := r.state.Desired[t.name]
		switch {
		case earlier != nil:
			start = earlier.Fields
		case r.state.Withheld[t.name] != "":
			return nil
		default:
			return r.failure(t.at, "resource %q has no base, and no earlier step made it; add a base, or correct the name", t.name)
		}
	}
	observed, exists := r.state.Observed[t.name]
	desired := &pipeline.Resource{Fields: copyObject(start)}
	if exists {
		t.gatherDetails(observed, r.state.Connection)
		if r.isReady(t, observed) {
			desired.Readiness = pipeline.Ready
		}
	}
	r.from[composed], r.to[composed] = observed.Fields, desired.Fields
	whyNot, err := r.patchResource(t, desired, exists)
	switch {
	case err != nil:
		return err
	case whyNot != "":
		r.warn(t, "is withheld: %s", whyNot)
		r.state.Withheld[t.name] = whyNot
		// An earlier step's version lacks these patches, and must not be created without them.
		delete(r.state.Desired, t.name)
	default:
		r.state.Desired[t.name] = desired
	}
	return nil
}

// patchResource returns why the resource must be withheld, or "". Patches from the observed
// resource go on regardless, so that the composite's status does not lose their values.
func (r *pass) patchResource(t *template, desired *pipeline.Resource, exists bool) (whyNot string, err error) {
	for _, patch := range t.patches {
		outward := patch.from == composed
		if outward && !exists || !outward && whyNot != "" {
			continue
		}
		var trouble string
		switch awaited, err := r.apply(patch); {
		case err != nil && !r.legacy:
			return "", r.failure(patch.at, "resource %q: %v", t.name, err)
		case err != nil:
			trouble = fmt.Sprintf("the patch at %s %v", patch.at, err)
		case awaited != nil:
			trouble = patch.waitingFor(awaited)
		default:
			continue
		}
		if !outward && (r.legacy || !exists) {
			whyNot = trouble
			continue
		}
		r.warn(t, "goes without a patch: %s", trouble)
		// Crossplane 1.x stops at such a patch, so its composite does not become ready.
		if r.legacy {
			desired.Readiness = pipeline.Undecided
		}
	}
	return whyNot, nil
}

func (r *pass) warn(t *template, format string, args ...any) {
	r.warnings = append(r.warnings, pipeline.Result{Severity: pipeline.Warning, Message: fmt.Sprintf("resource %q ", t.name) + fmt.Sprintf(format, args...)})
}

func (p *program) failure(at fieldpath.Path, format string, args ...any) error {
	return model.Problems{{Field: at.String(), Message: p.subject + fmt.Sprintf(format, args...)}}
}
