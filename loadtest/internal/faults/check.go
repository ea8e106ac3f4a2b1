package faults

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/kedge/kedge/loadtest/internal/estate"
)

// Verdict is a promise that was broken.
type Verdict string

// The verdicts.
const (
	Duplicate   Verdict = "duplicate"
	Leak        Verdict = "leak"
	WrongDelete Verdict = "wrong delete"
	LostClaim   Verdict = "lost claim"
	Unconverged Verdict = "not converged"
)

var verdicts = []Verdict{Duplicate, Leak, WrongDelete, LostClaim, Unconverged}

// Violation is one case of a verdict.
type Violation struct {
	Verdict Verdict `json:"verdict"`
	Detail  string  `json:"detail"`
}

// evidence is all that the checker goes by.
type evidence struct {
	// Before is the cloud before the first claim, all of which must be left alone. Now is the cloud now.
	Before, Now []estate.Found
	Wishes      map[string]wish
	Removals    []removal
	// Touches are the calls that asked to change something in Before.
	Touches []string
	// Unanswered are the acknowledged events that have no accepted outcome.
	Unanswered []string
}

// wish is what the last acknowledged event of a claim asked for.
type wish struct {
	Kinds    []estate.Kind
	Revision int
	Deleted  bool
}

// removal is a resource that a call took out of the cloud.
type removal struct {
	estate.Found
	// Wanted says that its claim's delete had not been sent, and Twinned that another stayed in its place.
	Wanted, Twinned bool
}

type findings []Violation

func (f *findings) add(verdict Verdict, format string, args ...any) {
	*f = append(*f, Violation{verdict, fmt.Sprintf(format, args...)})
}

// check returns every violation that the evidence shows.
func check(e evidence) []Violation {
	var found findings
	made := found.bystanders(e)
	for _, r := range e.Removals {
		// A late create can make a second VPC, and kedge is meant to remove it.
		if spareVPC := r.Twinned && r.Kind == estate.VPC; r.Wanted && !spareVPC {
			found.add(WrongDelete, "%s was deleted while %s wanted it", r, r.Claim)
		}
	}
	for _, event := range e.Unanswered {
		found.add(LostClaim, "%s was acknowledged and never accepted", event)
	}
	byClaim := map[string][]estate.Found{}
	for _, resource := range made {
		if w, known := e.Wishes[resource.Claim]; !known || w.Deleted || !slices.Contains(w.Kinds, resource.Kind) {
			found.add(Leak, "%s (%s) is wanted by no claim", resource, cmp.Or(resource.Claim, "unnamed"))
		} else {
			byClaim[resource.Claim] = append(byClaim[resource.Claim], resource)
		}
	}
	for claim, w := range e.Wishes {
		if !w.Deleted {
			found.claim(claim, w, byClaim[claim])
		}
	}
	slices.SortFunc(found, func(a, b Violation) int {
		return cmp.Or(cmp.Compare(a.Verdict, b.Verdict), cmp.Compare(a.Detail, b.Detail))
	})
	return found
}

// bystanders checks what was there before the claims, and returns what was not.
func (f *findings) bystanders(e evidence) (made []estate.Found) {
	for _, touch := range e.Touches {
		f.add(WrongDelete, "%s touched a resource that is no claim's", touch)
	}
	unseen := map[string]estate.Found{}
	for _, resource := range e.Before {
		unseen[resource.String()] = resource
	}
	for _, resource := range e.Now {
		before, stood := unseen[resource.String()]
		delete(unseen, resource.String())
		if !stood {
			made = append(made, resource)
		} else if before != resource {
			f.add(WrongDelete, "%s, which is no claim's, was changed", resource)
		}
	}
	for name := range unseen {
		f.add(WrongDelete, "%s, which is no claim's, is gone", name)
	}
	return made
}

func (f *findings) claim(name string, w wish, resources []estate.Found) {
	if len(resources) == 0 {
		f.add(LostClaim, "%s has nothing in the cloud", name)
		return
	}
	for _, kind := range w.Kinds {
		same := slices.DeleteFunc(slices.Clone(resources), func(r estate.Found) bool { return r.Kind != kind })
		switch {
		case len(same) == 0 || len(same) == 1 && same[0].Leaving:
			f.add(Unconverged, "%s has no %s", name, kind)
		case len(same) > 1:
			f.add(Duplicate, "%s has %v", name, same)
		case slices.ContainsFunc(same[0].Revisions(), func(shown int) bool { return shown != w.Revision }):
			f.add(Unconverged, "the fields of %s (%s) are at revisions %v, not %d", same[0], name, same[0].Revisions(), w.Revision)
		}
	}
}
