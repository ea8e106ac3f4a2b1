// Package policy keeps the DriftPolicies in memory, and says which hold for a resource.
package policy

import (
	"context"
	"sync"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kedge/kedge/drift"
	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/internal/store"
	"github.com/kedge/kedge/services/internal/platform"
)

// Kind is that of a DriftPolicy.
var Kind = schema.GroupKind{Group: "kedge.io", Kind: "DriftPolicy"}

// Set follows the store's DriftPolicies. Listeners added to the index after it see it up to date.
type Set struct {
	role *platform.Role

	mu     sync.RWMutex
	byName map[string]version
}

type version struct {
	revision uint64
	// spec is nil for a policy that has been deleted.
	spec *drift.Policy
}

// Follow returns a set that already holds the stored policies.
func Follow(ctx context.Context, role *platform.Role) (*Set, error) {
	s := &Set{role: role, byName: map[string]version{}}
	role.Index.Listen(func(change store.Change) {
		if change.After.Key.GroupKind() == Kind {
			o, _ := change.Object()
			if change.After.Gone {
				o = nil
			}
			s.put(change.After.Key, change.After.Revision, o)
		}
	})
	for _, entry := range role.Index.OfKind(Kind, nil) {
		record, err := role.Objects.Get(ctx, entry.Key)
		if err != nil {
			return nil, err
		}
		s.put(entry.Key, record.Revision, record.Object)
	}
	return s, nil
}

func (s *Set) put(key store.Key, revision uint64, o *object.Object) {
	next := version{revision: revision}
	if o != nil {
		spec, err := object.Decode[drift.Policy](o, "spec")
		if err != nil {
			s.role.Log.Error("a policy cannot be read, so drift is only reported", "object", key.String(), "error", err)
			spec = drift.Policy{Mode: drift.Report, Vanished: drift.Wait}
		}
		next.spec = &spec
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if revision > s.byName[key.Name].revision {
		s.byName[key.Name] = next
	}
}

// For returns the policies that select a resource, merged into one.
func (s *Set) For(entry store.Entry) (merged drift.Policy) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	for _, stored := range s.byName {
		if stored.spec != nil && stored.spec.Selector.Matches(entry.Key.GroupKind(), entry.Tenant(), entry.Labels) {
			merged = merged.With(*stored.spec)
		}
	}
	return merged
}
