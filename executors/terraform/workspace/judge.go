package workspace

import (
	"slices"
	"strings"
)

// grounds are what a plan is judged by.
type grounds struct {
	want  fields
	doubt doubt
	// edits are the fields that differ from those that the state was written with.
	edits    []string
	deleting bool
}

// judge returns why a plan must not be applied without a person's word, or nil.
func (g grounds) judge(p plan) error {
	if unknown := g.stillInDoubt(p); len(unknown) > 0 && g.want.ResumeAfter != g.doubt.Run {
		return invalidf("an apply was cut short while it may have been creating %s, which the state may not show; look in the cloud, "+
			"delete what exists or add an import block for it, and then set spec.forProvider.resumeAfter to %q", listed(unknown), g.doubt.Run)
	}
	// Other credentials or another region make every resource look deleted.
	if gone := slices.DeleteFunc(slices.Clone(p.gone), g.allows); len(gone) > 0 && len(g.edits) > 0 {
		return invalidf("%s cannot be found, and the change of %s may lead to another account or region; undo the change, "+
			"or add the addresses to spec.forProvider.allowDestroy if they are really gone", listed(gone), strings.Join(g.edits, " and "))
	}
	var losses []string
	for _, s := range p.steps {
		switch {
		case !s.destroys, g.deleting, g.allows(s.address):
		case s.creates:
			losses = append(losses, "replace "+s.address+s.cause)
		default:
			losses = append(losses, "destroy "+s.address)
		}
	}
	if len(losses) > 0 {
		return invalidf("the plan would %s, so nothing is applied; undo the change, or add the addresses to spec.forProvider.allowDestroy", listed(losses))
	}
	return nil
}

// destroys returns the resources that an apply would delete or make again. A plan that is refused has none.
func (g grounds) destroys(p plan) (addresses []string) {
	if g.judge(p) != nil {
		return nil
	}
	for _, s := range p.steps {
		if s.destroys || s.creates && slices.Contains(p.gone, s.address) {
			addresses = append(addresses, s.address)
		}
	}
	return addresses
}

// stillInDoubt leaves out what has reached the state since, by a late write or an import.
func (g grounds) stillInDoubt(p plan) []string {
	return slices.DeleteFunc(slices.Clone(g.doubt.Addresses), func(address string) bool {
		at := slices.IndexFunc(p.steps, func(s step) bool { return s.address == address })
		if at < 0 {
			// A deletion has a step for all that is in the state.
			return !g.deleting
		}
		return !p.steps[at].creates
	})
}

// allows takes an address for all that is in it: a resource's instances, or a module's resources.
func (g grounds) allows(address string) bool {
	return slices.ContainsFunc(g.want.AllowDestroy, func(allowed string) bool {
		return allowed == "*" || allowed == address || strings.HasPrefix(address, allowed+".") || strings.HasPrefix(address, allowed+"[")
	})
}

func listed(items []string) string { return strings.Join(shortened(items), ", ") }
