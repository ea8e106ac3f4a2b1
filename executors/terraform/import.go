package terraform

import (
	"context"
	"errors"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/kedge/kedge/executors"
	"github.com/kedge/kedge/executors/terraform/internal/mapping"
	"github.com/kedge/kedge/executors/terraform/internal/plugin"
	"github.com/kedge/kedge/internal/drift"
)

// cannotTell is a provider's refusal of an id, which says nothing of whether the resource exists.
type cannotTell struct{ error }

// importAny returns the resource of the first id that leads to one.
func (v *visit) importAny(ctx context.Context, ids []string) (plugin.State, error) {
	var refusal error
	answered := false
	for _, id := range ids {
		state, err := v.importOne(ctx, id)
		switch {
		case err == nil && state.Exists():
			return v.assumeUnreadable(ctx, state)
		case err == nil, isAnswer(err) && notFound.MatchString(err.Error()):
			answered = true
		case !isAnswer(err):
			return plugin.State{}, err
		case refusal == nil:
			refusal = &cannotTell{err}
		}
	}
	if answered {
		return plugin.State{}, nil
	}
	return plugin.State{}, refusal
}

func (v *visit) importOne(ctx context.Context, id string) (state plugin.State, err error) {
	err = v.charged(ctx, "import", false, func(ctx context.Context) error {
		return classify(v.ask(ctx, func(ctx context.Context, p *plugin.Process) (err error) {
			if state, err = p.Import(ctx, v.Type, id); err == nil && state.Exists() {
				state, err = p.Refresh(ctx, v.Type, state)
			}
			return err
		}))
	})
	return state, err
}

// assumeUnreadable takes the spec's word for what no read returns: adoption never sets a password,
// an argument that only a create takes is no reason to refuse, and an option that only Terraform knows
// is no change. A second read undoes a wrong guess.
func (v *visit) assumeUnreadable(ctx context.Context, state plugin.State) (plugin.State, error) {
	plan, err := v.plan(ctx, state, nil)
	if err != nil {
		return state, nil //nolint:nilerr // the caller plans again, and knows whether that may fail
	}
	assumed, differing := state.Value, v.compare(plan).Fields
	for i := range v.Members {
		member := &v.Members[i]
		have, want := mapping.Attr(assumed, member.Name), plan.Next.Value.GetAttr(member.Name)
		createOnly := slices.Contains(plan.Replacing, member.Name) && have.IsNull()
		if want.IsWhollyKnown() && (createOnly || slices.Contains(differing, member.Declared()) && mayBeUnreadOption(have)) {
			assumed = mapping.With(assumed, member.Name, want)
		}
	}
	if assumed = v.Members.WithSecretsOf(assumed, plan.Config); assumed.RawEquals(state.Value) {
		return state, nil
	}
	return v.refresh(ctx, plugin.State{Value: assumed, Private: state.Private})
}

// mayBeUnreadOption is true of a flag or a number that an import left unset. A text or a block is not
// guessed at: many a read leaves one such as a key's id alone where the cloud has none, and it would never be set.
func mayBeUnreadOption(value cty.Value) bool {
	return value.RawEquals(cty.NullVal(cty.Bool)) || value.RawEquals(cty.False) || value.RawEquals(cty.NullVal(cty.Number))
}

// find looks for the resource of a kind whose id the cloud picks: in the ledger, where a create that
// was not heard from may have left it, and then by its ownership tag.
func (k *kind) find(ctx context.Context, c any, r resource) (found []observation, err error) {
	unbound := r.ID == ""
	err = k.visit(ctx, c, r, func(ctx context.Context, v *visit) error {
		known, applies, err := v.recall(ctx)
		if err != nil {
			return err
		}
		var states []plugin.State
		if applies && unbound {
			states = make([]plugin.State, 1)
			known, states[0], err = v.current(ctx)
		} else {
			states, err = v.tagged(ctx)
		}
		states = slices.DeleteFunc(states, func(state plugin.State) bool { return !state.Exists() })
		if err == nil && unbound && len(states) == 1 {
			known.Intent = r.Intent
			one, err := v.settle(ctx, known, states[0])
			if err == nil {
				found = []observation{*one}
			}
			return err
		}
		for _, state := range states {
			found = append(found, *v.observe(entry{}, state.Value))
		}
		return err
	})
	return found, err
}

func (v *visit) tagged(ctx context.Context) (states []plugin.State, err error) {
	if v.tags == nil || v.access.Tagged == nil {
		return nil, nil
	}
	ids, err := v.access.Tagged(ctx, v.region, v.service, v.resource.Owner)
	if err != nil {
		return nil, err
	}
	for _, id := range ids {
		state, err := v.importAny(ctx, importIDsOfTagged(id))
		if _, unsure := errors.AsType[*cannotTell](err); err != nil && !unsure {
			return nil, err
		}
		// A tag may have been copied to a resource of another type, or be gone since the index saw it.
		if state.Exists() && drift.Tags(v.observe(entry{}, state.Value).State)[executors.OwnerTag] == v.resource.Owner {
			states = append(states, state)
		}
	}
	return states, nil
}
