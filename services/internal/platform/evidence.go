package platform

import (
	"cmp"
	"context"

	"github.com/kedge/kedge/executors"
	"github.com/kedge/kedge/internal/digest"
	"github.com/kedge/kedge/internal/drift"
	"github.com/kedge/kedge/internal/store"
)

// PlaceOf returns the place whose audit events report on the resources of a scope.
func PlaceOf(provider executors.Provider, scope store.Scope) drift.Place {
	return drift.Place{Cloud: provider.Name, Account: scope.Account, Region: cmp.Or(scope.Region, provider.GlobalRegion)}
}

// EvidenceOf returns what is known of a place's feed.
func (p *Platform) EvidenceOf(ctx context.Context, place drift.Place) (drift.Evidence, error) {
	stored, err := p.Evidence.Get(ctx, digest.Of(place))
	stored.Value.Place = place
	return stored.Value, err
}

// UpdateEvidence changes what is known of a place's feed. It writes only if that is news.
func (p *Platform) UpdateEvidence(ctx context.Context, place drift.Place, change func(*drift.Evidence)) error {
	return store.Retry(ctx, func() error {
		stored, err := p.Evidence.Get(ctx, digest.Of(place))
		if err != nil {
			return err
		}
		stored.Value.Place = place
		before := digest.Of(stored.Value)
		if change(&stored.Value); digest.Of(stored.Value) != before {
			_, err = p.Evidence.Put(ctx, stored.Key, stored.Value, stored.Revision)
		}
		return err
	})
}
