package executor

import (
	"context"
	"slices"

	"github.com/kedge/kedge/internal/store"
	"github.com/kedge/kedge/schemas"
	"github.com/kedge/kedge/services/internal/admission"
	"github.com/kedge/kedge/services/internal/connection"
	"github.com/kedge/kedge/services/internal/control"
	"github.com/kedge/kedge/services/internal/usage"
)

// link notes what the resource is called and what it depends on, for other objects to look up.
func (r *run) link() {
	links := &r.Record.Links
	if !r.State.Bound() {
		links.Uses, links.Aliases, links.Mentions, links.Scope = nil, nil, nil, store.Scope{}
		return
	}
	if r.client == nil {
		return
	}
	uses := append(r.session.Sources.Keys(), r.inputKeys()...)
	for _, link := range r.State.Links {
		for _, target := range link {
			uses = append(uses, target.Key)
		}
	}
	slices.SortFunc(uses, store.Key.Compare)
	mentions := r.partMentions()
	r.Literals(func(reference *schemas.Reference, value string) {
		if target := r.kinds.Resource(reference.Target); target != "" {
			mentions = append(mentions, store.Alias(r.provider.Name, target, value))
		}
	})
	slices.Sort(mentions)
	links.Uses, links.Mentions, links.Scope = slices.Compact(uses), slices.Compact(mentions), r.scope
}

// awaitUsages holds a delete back while a Usage protects the object, even one that came later.
func (r *run) awaitUsages(ctx context.Context) error {
	setback, err := usage.Blocker(ctx, r.pass, r.Record.Key)
	if setback != nil {
		return setback
	}
	return err
}

// awaitDependents holds a delete back while another object's resource depends on this one.
func (r *run) awaitDependents(ctx context.Context) error {
	self := r.pass.Index.Get(r.Record.Key)
	for _, dependent := range dependents(r.pass.Index, self) {
		if dependent.Deleting && reaches(r.pass.Index, dependent, self.Key, map[store.Key]bool{}) {
			// Each of a circle would wait for the next for ever. The cloud will say if order matters.
			continue
		}
		record, err := r.pass.Read(ctx, dependent.Key)
		switch {
		case err != nil:
			return err
		case record.Revision != dependent.Revision:
			return store.ErrConflict
		case admission.TornDown(record):
			continue
		}
		// An order that a Usage declares overrides the one that references suggest.
		switch kept, err := usage.Outlasts(ctx, r.pass, dependent.Key, self.Key, func(of store.Entry) []store.Entry { return dependents(r.pass.Index, of) }); {
		case err != nil:
			return err
		case !kept:
			return control.Waiting("%s, which depends on it, to be deleted first", dependent.Key)
		}
	}
	return nil
}

// dependents returns the objects that refer to one, or that give its name in the same account.
func dependents(index *store.Index, of store.Entry) []store.Entry {
	found := index.Users(of.Key)
	for _, alias := range of.Aliases {
		for _, entry := range index.Mentioning(alias) {
			if entry.Scope.Near(of.Scope.Account, of.Scope.Region) {
				found = append(found, entry)
			}
		}
	}
	return slices.DeleteFunc(found, func(entry store.Entry) bool { return entry.Key == of.Key || usage.IsUsage(entry.Key.GroupKind()) })
}

// reaches reports whether the target is among an object's dependents, or theirs.
func reaches(index *store.Index, from store.Entry, target store.Key, visited map[store.Key]bool) bool {
	visited[from.Key] = true
	return slices.ContainsFunc(dependents(index, from), func(next store.Entry) bool {
		return next.Key == target || !visited[next.Key] && reaches(index, next, target, visited)
	})
}

// release lets the object go. Its resource is gone, or is to be left in the cloud.
func (r *run) release(ctx context.Context) error {
	if r.client != nil {
		if err := r.settleTwins(ctx); err != nil {
			return err
		}
	}
	if len(r.State.Twins) > 0 {
		r.pass.Log.Warn("resources that bear a deleted object's owner tag are left in the cloud", "object", r.Record.Key.String(), "ids", r.State.Twins)
	}
	if err := r.closeDrift(ctx); err != nil {
		return err
	}
	// An orphan still needs the only copy of its password.
	onlyCopy, err := r.publishedPassword(ctx)
	if err != nil {
		return err
	}
	if orphaned := !r.policies.Delete || r.client == nil; !orphaned || onlyCopy+r.State.Generated == "" {
		if err := connection.Withdraw(ctx, r.pass, r.Record); err != nil {
			return err
		}
	}
	if err := r.disown(ctx); err != nil {
		return err
	}
	if err := r.eraseLedger(ctx); err != nil {
		return err
	}
	r.State.Unbind()
	admission.FinishTeardown(r.Record)
	return nil
}
