package policy

import (
	"context"

	"github.com/kedge/kedge/internal/digest"
	"github.com/kedge/kedge/internal/drift"
	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/internal/store"
)

// BrakeKey is where the brake is stored. It is among the objects so that a release wakes those
// that wait for it. Its kind is not served, so it cannot be edited or deleted.
var BrakeKey = store.Key{Group: Kind.Group, Kind: "Brake", Name: "brake"}

// UpdateBrake changes the brake by compare-and-set, and writes only if that is news. The change
// may be called more than once.
func UpdateBrake(ctx context.Context, objects *store.Objects, change func(*drift.Brake)) error {
	return store.Retry(ctx, func() error {
		record, brake, err := readBrake(ctx, objects)
		if err != nil {
			return err
		}
		before := digest.Of(brake)
		if change(&brake); digest.Of(brake) == before {
			return nil
		}
		record.Object = &object.Object{}
		record.Object.SetGroupVersionKind(BrakeKey.GroupKind().WithVersion("v1alpha1"))
		record.Object.SetName(BrakeKey.Name)
		if err := record.SetState(brake); err != nil {
			return err
		}
		return objects.Put(ctx, record)
	})
}

// Brake returns the brake as it stands.
func Brake(ctx context.Context, objects *store.Objects) (drift.Brake, error) {
	_, brake, err := readBrake(ctx, objects)
	return brake, err
}

func readBrake(ctx context.Context, objects *store.Objects) (*store.Record, drift.Brake, error) {
	record, err := objects.Get(ctx, BrakeKey)
	if err != nil {
		return nil, drift.Brake{}, err
	}
	brake, err := store.LoadState[drift.Brake](record)
	return record, brake, err
}
