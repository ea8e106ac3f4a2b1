package terraform

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"
	"golang.org/x/sync/errgroup"

	"github.com/kedge/kedge/executors"
	"github.com/kedge/kedge/executors/terraform/internal/plugin"
	"github.com/kedge/kedge/internal/object"
)

const listWorkers = 8

func (k *kind) read(ctx context.Context, c any, r resource) (found *observation, err error) {
	err = k.visit(ctx, c, r, func(ctx context.Context, v *visit) error {
		known, state, err := v.current(ctx)
		if err == nil && state.Exists() {
			found, err = v.settle(ctx, known, state)
		}
		return err
	})
	return found, err
}

// current reads the resource: by its stored state if there is one, and otherwise by its name.
func (v *visit) current(ctx context.Context) (known entry, state plugin.State, err error) {
	known, applies, err := v.recall(ctx)
	if err != nil {
		return known, state, err
	}
	if applies {
		if state, err = v.stateIn(ctx, known); err == nil && state.Exists() {
			known.before = state.Value
			state, err = v.refresh(ctx, state)
		}
		return known, state, err
	}
	r := v.resource
	ids := v.importIDs(r.ID)
	if v.name != nil && v.access.Named != nil && !strings.Contains(r.ID, "/") {
		more, err := v.access.Named(ctx, r.ID, r.Want)
		if ids = append(more, ids...); err != nil {
			return known, state, err
		}
	}
	state, err = v.importAny(ctx, ids)
	switch _, unsure := errors.AsType[*cannotTell](err); {
	case r.Last != nil && (unsure || err == nil && !state.Exists()):
		// A miss by a guessed id must not pass for the resource's deletion.
		err = refusedf("the Terraform provider cannot find %q by that id; orphan this object, and adopt the resource with its Terraform import id in the annotation %s", r.ID, object.ExternalNameAnnotation)
	case unsure && v.name != nil:
		// A create under that name will tell.
		err = nil
	case unsure:
		err = refusedf("%v; the annotation %s must be the id that Terraform imports a %s by", err, object.ExternalNameAnnotation, v.Name)
	}
	return known, state, err
}

// settle stores a state that has just been read, and compares it with the spec.
func (v *visit) settle(ctx context.Context, known entry, state plugin.State) (*observation, error) {
	if err := v.noteRead(ctx, known, state); err != nil {
		return nil, err
	}
	found := v.observe(known, state.Value)
	plan, err := v.plan(ctx, state, nil)
	if err == nil {
		found.Compared = v.withMovedSecrets(v.compare(plan), known.before, state.Value)
	} else if !v.resource.Deleting {
		return nil, err
	}
	return found, nil
}

func (v *visit) refresh(ctx context.Context, known plugin.State) (state plugin.State, err error) {
	err = v.charged(ctx, "read", false, func(ctx context.Context) error {
		return classify(v.ask(ctx, func(ctx context.Context, p *plugin.Process) (err error) {
			state, err = p.Refresh(ctx, v.Type, known)
			return err
		}), v.Members.Sensitive(known.Value))
	})
	if state.Exists() {
		state.Value = cty.UnknownAsNull(state.Value)
	}
	return state, err
}

// list stores nothing. It leaves out a resource that cannot be read, or whose change no observation
// would show, so that its own pass sees to it.
func (k *kind) list(ctx context.Context, c any, resources []resource) ([]observation, error) {
	found := make([]observation, len(resources))
	reads, ctx := errgroup.WithContext(ctx)
	reads.SetLimit(listWorkers)
	for i, r := range resources {
		r.Last = &executors.Fields{}
		reads.Go(func() error {
			return k.visit(ctx, c, r, func(ctx context.Context, v *visit) error {
				known, state, err := v.current(ctx)
				if err == nil && state.Exists() && len(v.movedSecrets(known.before, state.Value)) == 0 {
					found[i] = *v.observe(known, state.Value)
				}
				if err != nil && isAnswer(err) {
					return nil
				}
				return err
			})
		})
	}
	err := reads.Wait()
	return slices.DeleteFunc(found, func(one observation) bool { return one.ID == "" }), err
}
