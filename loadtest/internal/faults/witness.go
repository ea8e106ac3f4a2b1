package faults

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/kedge/kedge/internal/sandbox"
	"github.com/kedge/kedge/loadtest/internal/estate"
)

// witness gathers the evidence. It looks at the cloud around every call that can delete, so a
// wrong delete is seen even if kedge makes the resource again.
type witness struct {
	account *estate.Account

	// mu also makes the cloud's changes take turns, so that each removal is pinned on its call.
	mu sync.Mutex
	evidence
	// released holds the claims whose delete has been sent, acknowledged or not.
	released map[string]bool
	failure  error
}

func newWitness(account *estate.Account) (*witness, error) {
	before, err := account.Census("")
	return &witness{account: account, evidence: evidence{Before: before, Wishes: map[string]wish{}}, released: map[string]bool{}}, err
}

func (w *witness) sending(claim estate.Claim, step Step) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.released[claim.Name] = step.Delete
}

func (w *witness) acknowledged(claim estate.Claim, step Step) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.Wishes[claim.Name] = wish{Kinds: claim.RevisableKinds(), Revision: step.Revision, Deleted: step.Delete}
}

// watch serves a call.
func (w *witness) watch(call sandbox.Call, serve func()) {
	if !call.Mutates {
		serve()
		return
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, resource := range w.Before {
		if resource.Service() == call.Service && slices.Contains(call.Resources, resource.ID) {
			w.Touches = append(w.Touches, fmt.Sprint(call.Operation, " of ", resource))
		}
	}
	if !strings.HasPrefix(call.Operation, "Delete") && call.Operation != "ChangeResourceRecordSets" {
		serve()
		return
	}
	before := w.standing(call.Service)
	serve()
	after := w.standing(call.Service)
	for _, resource := range before {
		if !slices.ContainsFunc(after, func(r estate.Found) bool { return r.Kind == resource.Kind && r.ID == resource.ID }) {
			twinned := slices.ContainsFunc(after, func(r estate.Found) bool { return r.Kind == resource.Kind && r.Claim == resource.Claim })
			w.Removals = append(w.Removals, removal{Found: resource, Wanted: !w.released[resource.Claim], Twinned: twinned})
		}
	}
}

func (w *witness) standing(service string) []estate.Found {
	found, err := w.account.Census(service)
	w.failure = cmp.Or(w.failure, err)
	return slices.DeleteFunc(found, func(resource estate.Found) bool { return resource.Leaving })
}

// holdsAny looks in EC2, where every claim has resources.
func (w *witness) holdsAny(claim estate.Claim) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.ContainsFunc(w.standing("ec2"), func(r estate.Found) bool { return r.Claim == claim.Name && !slices.Contains(w.Before, r) })
}

// testify returns the evidence as it stands.
func (w *witness) testify() (evidence, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	now, err := w.account.Census("")
	e := w.evidence
	e.Now, e.Wishes = now, maps.Clone(e.Wishes)
	return e, cmp.Or(w.failure, err)
}
