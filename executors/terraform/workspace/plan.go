package workspace

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	tfjson "github.com/hashicorp/terraform-json"
)

// maxListed bounds the resources that a status or a message names.
const maxListed = 20

// plan is what an apply would do. It holds names and no value, since any may be a secret.
type plan struct {
	steps []step
	// outputs are those that would change.
	outputs []string
	// gone are the addresses that are in the state and were not found.
	gone []string
}

type step struct {
	address           string
	creates, destroys bool
	// attributes would change, and moved are those of them that someone else has changed.
	attributes, moved []string
	// cause is why it would be replaced.
	cause string
}

func summarize(shown *tfjson.Plan) (p plan) {
	moved := map[string][]string{}
	for _, drifted := range shown.ResourceDrift {
		if drifted.Change.Actions.Delete() {
			p.gone = append(p.gone, drifted.Address)
		}
		moved[drifted.Address] = differing(drifted.Change)
	}
	for _, planned := range shown.ResourceChanges {
		actions := planned.Change.Actions
		if actions.NoOp() || planned.Mode != tfjson.ManagedResourceMode {
			continue
		}
		s := step{address: planned.Address, creates: slices.Contains(actions, tfjson.ActionCreate), destroys: slices.Contains(actions, tfjson.ActionDelete)}
		s.attributes, s.cause = differing(planned.Change), causeOf(planned)
		s.moved = slices.DeleteFunc(slices.Clone(s.attributes), func(name string) bool { return !slices.Contains(moved[s.address], name) })
		p.steps = append(p.steps, s)
	}
	for _, name := range slices.Sorted(maps.Keys(shown.OutputChanges)) {
		if !shown.OutputChanges[name].Actions.NoOp() {
			p.outputs = append(p.outputs, name)
		}
	}
	return p
}

// differing names the top-level attributes that a change gives other known values.
func differing(change *tfjson.Change) (names []string) {
	before, _ := change.Before.(map[string]any)
	after, _ := change.After.(map[string]any)
	for _, name := range slices.Sorted(maps.Keys(after)) {
		if before != nil && !reflect.DeepEqual(before[name], after[name]) {
			names = append(names, name)
		}
	}
	return names
}

func causeOf(planned *tfjson.ResourceChange) string {
	var names []string
	for _, path := range planned.Change.ReplacePaths {
		if steps, _ := path.([]any); len(steps) > 0 {
			names = append(names, fmt.Sprint(steps[0]))
		}
	}
	switch {
	case planned.ActionReason == tfjson.ActionReasonReplaceBecauseTainted:
		return ", whose creation failed"
	case len(names) > 0:
		return " for a change of " + strings.Join(slices.Compact(names), " and ")
	}
	return ""
}

// drift describes the steps that undo someone else's change. With no edit to explain one, all do.
func (p plan) drift(edited bool) (lines []string) {
	for _, s := range p.steps {
		switch {
		case slices.Contains(p.gone, s.address):
			lines = append(lines, s.address+" is gone")
		case len(s.moved) > 0:
			lines = append(lines, s.address+" differs in "+strings.Join(s.moved, ", "))
		case edited:
		case len(s.attributes) > 0:
			lines = append(lines, s.address+" differs in "+strings.Join(s.attributes, ", "))
		default:
			lines = append(lines, s.address+" differs")
		}
	}
	if len(lines) == 0 && !edited {
		for _, name := range p.outputs {
			lines = append(lines, "the output "+name+" differs")
		}
	}
	return shortened(lines)
}

func (p plan) creates() (addresses []string) {
	for _, s := range p.steps {
		if s.creates {
			addresses = append(addresses, s.address)
		}
	}
	return addresses
}

func shortened(lines []string) []string {
	if len(lines) <= maxListed {
		return lines
	}
	return append(lines[:maxListed:maxListed], fmt.Sprintf("and %d more", len(lines)-maxListed))
}
