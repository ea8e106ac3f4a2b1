package terraform

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/kedge/kedge/executors"
	"github.com/kedge/kedge/executors/terraform/internal/mapping"
	"github.com/kedge/kedge/executors/terraform/internal/plugin"
	"github.com/kedge/kedge/internal/drift"
)

// spec returns what to configure. A resource that exists keeps its tags: kedge compares those
// itself, since a plan would remove everyone else's.
func (v *visit) spec(prior plugin.State) mapping.Spec {
	r := v.resource
	fields := maps.Clone(r.Want)
	if fields == nil {
		fields = executors.Fields{}
	}
	if v.takesRegion() {
		delete(fields, regionField)
	}
	if v.tags != nil {
		if delete(fields, drift.TagsField); !prior.Exists() {
			fields[drift.TagsField] = respelled(drift.Tags(r.Want), v.access.TagKeys)
		}
	}
	if v.name != nil && !prior.Exists() {
		fields[v.name.Field] = v.cloudName(r.ID)
	}
	if v.defaultsName && !prior.Exists() && fields["name"] == nil {
		fields["name"] = r.Name
	}
	return mapping.Spec{Fields: fields, Secrets: r.Secrets, Prior: prior.Value}
}

// plan asks what the spec would change. Adjust, if set, amends the configuration first.
func (v *visit) plan(ctx context.Context, prior plugin.State, adjust func(config cty.Value) cty.Value) (plan plugin.Plan, err error) {
	config, err := v.Members.Config(v.spec(prior))
	if err != nil {
		return plan, invalidf("spec.forProvider.%v", err)
	}
	if v.tags != nil && prior.Exists() {
		config = v.tags.Keeping(config, prior.Value)
	}
	if adjust != nil {
		config = adjust(config)
	}
	err = v.ask(ctx, func(ctx context.Context, p *plugin.Process) (err error) {
		plan, err = p.Plan(ctx, v.Type, prior, config)
		return err
	})
	return plan, beforeApply(err, v.Members.Sensitive(prior.Value), v.Members.Sensitive(config))
}

// validate has the provider judge what is declared, and not what is only kept as it is.
func (v *visit) validate(ctx context.Context, prior plugin.State) error {
	spec := v.spec(prior)
	spec.OnlyRequired = true
	config, err := v.Members.Config(spec)
	if err != nil {
		return invalidf("spec.forProvider.%v", err)
	}
	err = v.ask(ctx, func(ctx context.Context, p *plugin.Process) error { return p.Validate(ctx, v.Type, config) })
	if _, refused := errors.AsType[*plugin.Refusal](err); refused {
		return invalidf("spec.forProvider: %s", hide(err.Error(), []map[string]string{v.Members.Sensitive(config)}))
	}
	return beforeApply(err)
}

// compare returns the declared fields that a plan changes.
func (v *visit) compare(plan plugin.Plan) *executors.Comparison {
	var own executors.Comparison
	for i := range v.Members {
		member := &v.Members[i]
		_, declared := v.resource.Want[member.Declared()]
		if !declared || member == v.tags || !mapping.Changes(plan.Prior.GetAttr(member.Name), plan.Next.Value.GetAttr(member.Name)) {
			continue
		}
		if own.Fields = append(own.Fields, member.Declared()); slices.Contains(plan.Replacing, member.Name) {
			own.Immutable = append(own.Immutable, member.Declared())
		}
	}
	return &own
}

// forcedBy returns the fields to blame for a plan that would replace the resource.
func (v *visit) forcedBy(plan plugin.Plan) (fields []string) {
	if fields = v.compare(plan).Immutable; len(fields) > 0 {
		return fields
	}
	for _, name := range plan.Replacing {
		if member := v.Members.Named(name); member != nil && (name != "id" || len(plan.Replacing) == 1) {
			fields = append(fields, member.Declared())
		}
	}
	return fields
}

// movedSecrets returns the fields in which a sensitive value differs between two states.
func (v *visit) movedSecrets(before, after cty.Value) (fields []string) {
	for i := range v.Members {
		if one := v.Members[i : i+1]; before != cty.NilVal && !maps.Equal(one.Sensitive(before), one.Sensitive(after)) {
			fields = append(fields, one[0].Declared())
		}
	}
	return fields
}

// withMovedSecrets says which differences are someone's change of a sensitive value, and not what to.
func (v *visit) withMovedSecrets(own *executors.Comparison, before, after cty.Value) *executors.Comparison {
	for _, field := range v.movedSecrets(before, after) {
		if at := slices.Index(own.Fields, field); at >= 0 {
			own.Fields = slices.Delete(own.Fields, at, at+1)
			own.Differences = append(own.Differences, executors.Difference{Field: field, Moved: true, Immutable: slices.Contains(own.Immutable, field)})
		}
	}
	return own
}
