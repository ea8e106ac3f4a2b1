package policy

import (
	"context"

	"github.com/kedge/kedge/internal/insight"
	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/internal/store"
)

// RestorationKey is where the latest restore is recorded: like the brake, among the objects and not served.
var RestorationKey = store.Key{Group: Kind.Group, Kind: "Restoration", Name: "restoration"}

// pausedLabel lets the index answer, so that every pass can ask.
const pausedLabel = "kedge.io/paused"

// Restoring reports whether the store has been restored, and no operator has resumed it yet.
func Restoring(index *store.Index) bool { return index.Get(RestorationKey).Labels[pausedLabel] != "" }

// Restoration returns the latest.
func Restoration(ctx context.Context, objects *store.Objects) (insight.Restoration, error) {
	record, err := objects.Get(ctx, RestorationKey)
	if err != nil {
		return insight.Restoration{}, err
	}
	return store.LoadState[insight.Restoration](record)
}

// SetRestoration records a restore, or its end.
func SetRestoration(ctx context.Context, objects *store.Objects, restoration insight.Restoration) error {
	return store.Retry(ctx, func() error {
		record, err := objects.Get(ctx, RestorationKey)
		if err != nil {
			return err
		}
		record.Object = &object.Object{}
		record.Object.SetGroupVersionKind(RestorationKey.GroupKind().WithVersion("v1alpha1"))
		if record.Object.SetName(RestorationKey.Name); restoration.Paused() {
			record.Object.SetLabels(map[string]string{pausedLabel: "true"})
		}
		if err := record.SetState(restoration); err != nil {
			return err
		}
		return objects.Put(ctx, record)
	})
}
