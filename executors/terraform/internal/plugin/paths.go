package plugin

import (
	"slices"
	"strconv"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/kedge/kedge/executors/terraform/internal/mapping"
	"github.com/kedge/kedge/executors/terraform/internal/wire"
	"github.com/kedge/kedge/internal/upbound"
)

// Refusal is a provider's own account of a failure.
type Refusal struct{ Message string }

func (r *Refusal) Error() string { return r.Message }

func refusalIn(diagnostics []*wire.Diagnostic) error {
	const isError = 1
	var messages []string
	for _, diagnostic := range diagnostics {
		if diagnostic.GetSeverity() != isError {
			continue
		}
		parts := slices.DeleteFunc([]string{fieldAt(diagnostic.GetAttribute()), diagnostic.GetSummary(), diagnostic.GetDetail()}, func(part string) bool { return part == "" })
		messages = append(messages, strings.Join(strings.Fields(strings.Join(parts, ": ")), " "))
	}
	if len(messages) == 0 {
		return nil
	}
	return &Refusal{Message: strings.Join(slices.Compact(messages), "; ")}
}

// fieldAt spells a path as manifests do.
func fieldAt(path *wire.Path) string {
	var field strings.Builder
	for _, step := range path.GetSteps() {
		switch selector := step.GetSelector().(type) {
		case *wire.Path_Step_Attribute:
			field.WriteString("." + upbound.FieldName(selector.Attribute))
		case *wire.Path_Step_Key:
			field.WriteString("[" + selector.Key + "]")
		case *wire.Path_Step_Index:
			field.WriteString("[" + strconv.FormatInt(selector.Index, 10) + "]")
		}
	}
	return strings.TrimPrefix(field.String(), ".")
}

// replacing returns the top-level attributes of the paths at which the plan does change something.
// Providers also list paths that would force a replacement only if they changed.
func replacing(paths []*wire.Path, prior, planned cty.Value) (names []string) {
	for _, path := range paths {
		before, after := valueAt(prior, path), valueAt(planned, path)
		if len(path.GetSteps()) > 0 && (after != cty.NilVal && !after.IsWhollyKnown() || mapping.Changes(before, after)) {
			names = append(names, path.GetSteps()[0].GetAttribute())
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// valueAt stops at a set, whose items no path can name.
func valueAt(value cty.Value, path *wire.Path) cty.Value {
	for _, step := range path.GetSteps() {
		if value.IsNull() || !value.IsKnown() || value.Type().IsSetType() {
			return value
		}
		var next cty.PathStep = cty.IndexStep{Key: cty.NumberIntVal(step.GetIndex())}
		switch selector := step.GetSelector().(type) {
		case *wire.Path_Step_Attribute:
			next = cty.GetAttrStep{Name: selector.Attribute}
		case *wire.Path_Step_Key:
			next = cty.IndexStep{Key: cty.StringVal(selector.Key)}
		}
		var err error
		if value, err = next.Apply(value); err != nil {
			return cty.NilVal
		}
	}
	return value
}
