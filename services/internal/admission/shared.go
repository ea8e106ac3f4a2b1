package admission

import (
	"bytes"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/kedge/kedge/internal/object"
)

// disownSharedMaps takes from a manager the maps, though not their keys, in which others own
// something too. With no schema to go by, an apply that leaves out a map that it owns removes it
// whole: dropping one's last annotation would take the external name with it.
func disownSharedMaps(live *object.Object, manager string) error {
	managers := live.GetManagedFields()
	own := slices.IndexFunc(managers, func(entry metav1.ManagedFieldsEntry) bool {
		return entry.Manager == manager && entry.Operation == metav1.ManagedFieldsOperationApply
	})
	if own < 0 || len(managers) == 1 {
		return nil
	}
	shared, kept := fieldpath.NewSet(), fieldpath.NewSet()
	for _, other := range slices.Concat(managers[:own], managers[own+1:]) {
		err := eachOwned(other, func(path fieldpath.Path) {
			for length := 1; length < len(path); length++ {
				shared.Insert(path[:length])
			}
		})
		if err != nil {
			return err
		}
	}
	err := eachOwned(managers[own], func(path fieldpath.Path) {
		if !shared.Has(path) {
			kept.Insert(path)
		}
	})
	if err != nil {
		return err
	}
	encoded, err := kept.ToJSON()
	if err != nil {
		return err
	}
	managers[own].FieldsV1 = metav1.NewFieldsV1(string(encoded))
	live.SetManagedFields(managers)
	return nil
}

func eachOwned(entry metav1.ManagedFieldsEntry, visit func(fieldpath.Path)) error {
	owned := fieldpath.NewSet()
	if err := owned.FromJSON(bytes.NewReader(entry.FieldsV1.GetRawBytes())); err != nil {
		return fmt.Errorf("read the fields of manager %s: %w", entry.Manager, err)
	}
	owned.Iterate(visit)
	return nil
}
