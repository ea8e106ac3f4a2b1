package executor

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/kedge/kedge/internal/store"
	"github.com/kedge/kedge/schemas"
	"github.com/kedge/kedge/services/internal/managed"
	"github.com/kedge/kedge/services/internal/tenancy"
)

func (r *run) fence() tenancy.Fence { return tenancy.Around(r.pass.Index, r.Record) }

// checkFence keeps a team from another's cloud resource, whether its object names that as itself or
// as something to build on or copy. Even to observe one would hand over its connection details.
func (r *run) checkFence(ctx context.Context) (err error) {
	if r.fence().Tenant() == "" || r.deleting {
		return nil
	}
	if !r.State.Bound() {
		names := []string{r.State.Named}
		if r.Kind.Sources != nil {
			names = append(names, r.Kind.Sources(r.Declared())...)
		}
		for _, name := range names {
			if name != "" && err == nil {
				err = r.checkNotAnothers(ctx, r.Kind.Schema.Resource, name)
			}
		}
	}
	r.Literals(func(reference *schemas.Reference, value string) {
		if target := r.kinds.Resource(reference.Target); target != "" && err == nil {
			err = r.checkNotAnothers(ctx, target, value)
		}
	})
	return err
}

func (r *run) checkNotAnothers(ctx context.Context, resource, name string) error {
	fence := r.fence()
	// RDS and ElastiCache keep a name in lower case, and answer to it in any.
	knownAs := func(name string) []store.Entry {
		return r.pass.Index.KnownAs(store.Alias(r.provider.Name, resource, name))
	}
	for _, entry := range slices.Concat(knownAs(name), knownAs(strings.ToLower(name))) {
		if !entry.Scope.Near(r.scope.Account, r.scope.Region) || fence.Admits(entry.Key) {
			continue
		}
		other, err := r.pass.Read(ctx, entry.Key)
		if err != nil {
			return err
		}
		state, err := store.LoadState[managed.State](other)
		if err != nil {
			return err
		}
		// An object that only observes a resource does not make it its team's.
		if state.Claim != "" {
			r.pace = pace{}
			return fence.Refusal(fmt.Sprintf("%.200q", name))
		}
	}
	return nil
}
