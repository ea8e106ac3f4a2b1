// Package policy says what operators allow: the DriftPolicies and Holds, which it keeps in memory,
// and the brake.
package policy

import (
	"context"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kedge/kedge/internal/drift"
	"github.com/kedge/kedge/internal/store"
	"github.com/kedge/kedge/services/internal/platform"
)

// Kind is that of a DriftPolicy.
var Kind = schema.GroupKind{Group: "kedge.io", Kind: "DriftPolicy"}

// Set follows the store's DriftPolicies. Listeners added to the index after it see it up to date.
type Set struct{ specs specs[drift.Policy] }

// Follow returns a set that already holds the stored policies. While one cannot be read, all drift
// is only reported.
func Follow(ctx context.Context, role *platform.Role) (*Set, error) {
	s := &Set{}
	s.specs.unreadable = drift.Policy{Mode: drift.Report, Vanished: drift.Wait}
	return s, s.specs.follow(ctx, role, Kind)
}

// For returns the policies that select a resource, merged into one.
func (s *Set) For(entry store.Entry) (merged drift.Policy) {
	s.specs.each(func(policy *drift.Policy) {
		if policy.Selector.Matches(entry.Key.GroupKind(), entry.Tenant(), entry.Labels) {
			merged = merged.With(*policy)
		}
	})
	return merged
}
