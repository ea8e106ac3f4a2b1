package terraform

import (
	"context"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/kedge/kedge/executors"
	"github.com/kedge/kedge/executors/terraform/internal/mapping"
	"github.com/kedge/kedge/executors/terraform/internal/plugin"
)

func (k *kind) create(ctx context.Context, c any, r resource) (id string, err error) {
	err = k.visit(ctx, c, r, func(ctx context.Context, v *visit) error {
		known, applies, err := v.recall(ctx)
		if err != nil {
			return err
		}
		if applies && known.Intent == r.Intent && known.State != nil {
			// An earlier attempt made it, and a lagging read has missed it.
			id = known.Names[len(known.Names)-1]
			return nil
		}
		if v.name != nil && r.Want[v.name.Field] != nil && r.Want[v.name.Field] != r.ID {
			return invalidf("spec.forProvider.%s is not the external name %q; give only one of them", v.name.Field, r.ID)
		}
		if err := v.validate(ctx, plugin.State{}); err != nil {
			return err
		}
		plan, err := v.plan(ctx, plugin.State{}, nil)
		if err != nil {
			return err
		}
		made, err := v.apply(ctx, "create", entry{Intent: r.Intent}, plan)
		if id = r.ID; made.Exists() {
			id, _ = v.identify(made.Value)
		}
		return err
	})
	return id, err
}

func (k *kind) update(ctx context.Context, c any, r resource, _ executors.Fields, changed []string) error {
	return k.change(ctx, c, r, changed, nil)
}

func (k *kind) tag(ctx context.Context, c any, r resource, _ executors.Fields, set map[string]string, remove []string) error {
	keys := c.(*client).access.TagKeys
	return k.change(ctx, c, r, nil, func(prior cty.Value) cty.Value {
		tags := map[string]cty.Value{}
		for key, value := range k.tagsIn(prior) {
			tags[key] = cty.StringVal(value)
		}
		for key, value := range respelled(set, keys) {
			tags[key] = cty.StringVal(value.(string))
		}
		for _, key := range remove {
			delete(tags, key)
		}
		if len(tags) == 0 {
			return cty.MapValEmpty(cty.String)
		}
		return cty.MapVal(tags)
	})
}

// change gives the named fields their declared values, and the tags what retag makes of them. Every
// other field stays as it is, even if it differs: that may be held, or an edit that was refused.
func (k *kind) change(ctx context.Context, c any, r resource, changed []string, retag func(prior cty.Value) cty.Value) error {
	return k.visit(ctx, c, r, func(ctx context.Context, v *visit) error {
		known, prior, err := v.stored(ctx)
		if err != nil {
			return err
		}
		if len(changed) > 0 && !r.Deleting {
			if err := v.validate(ctx, prior); err != nil {
				return err
			}
		}
		plan, err := v.plan(ctx, prior, nil)
		if err != nil {
			return err
		}
		differing := v.compare(plan).Fields
		plan, err = v.plan(ctx, prior, func(config cty.Value) cty.Value {
			for _, field := range differing {
				if !slices.Contains(changed, field) {
					config = k.declaredAs(field).Keeping(config, prior.Value)
				}
			}
			if retag != nil {
				config = mapping.With(config, k.tags.Name, retag(prior.Value))
			}
			return config
		})
		if err != nil {
			return err
		}
		if len(plan.Replacing) > 0 {
			return invalidf("spec.forProvider.%s cannot change without the resource being replaced; undo the edit, or declare a new resource", strings.Join(v.forcedBy(plan), ", "))
		}
		_, err = v.apply(ctx, "update", known, plan)
		return err
	})
}

// stored returns the state that the read before a write has left.
func (v *visit) stored(ctx context.Context) (known entry, state plugin.State, err error) {
	v.resource.Last = &executors.Fields{}
	known, applies, err := v.recall(ctx)
	if err == nil && !applies && known.stored != nil {
		// It is a twin that an interrupted create has left. No name says that it holds no data, so it is only reported.
		return known, state, refusedf("kedge has no Terraform state of %q", v.resource.ID)
	}
	if err == nil {
		state, err = v.stateIn(ctx, known)
	}
	if err == nil && !state.Exists() {
		err = &executors.Error{Class: executors.Busy, Message: "it has to be read again first"}
	}
	return known, state, err
}
