package admission

import (
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/internal/store"
)

// RequestDeletion puts a deletion request on a record. An object with no finalizer goes at once.
func RequestDeletion(record *store.Record, now time.Time) {
	if record.Object == nil || object.Deleting(record.Object) {
		return
	}
	record.Object.SetDeletionTimestamp(new(metav1.NewTime(now)))
	record.Object.SetGeneration(record.Object.GetGeneration() + 1)
	dropIfFinished(record)
}

// FinishTeardown lifts kedge's finalizer from an object that is being deleted.
func FinishTeardown(record *store.Record) {
	record.Object.SetFinalizers(slices.DeleteFunc(record.Object.GetFinalizers(), func(name string) bool { return name == object.Finalizer }))
	dropIfFinished(record)
}

// TornDown reports whether a record needs nothing more from its service: it is gone, or is held
// only by someone else's finalizer.
func TornDown(record *store.Record) bool {
	return record.Object == nil || object.Deleting(record.Object) && !slices.Contains(record.Object.GetFinalizers(), object.Finalizer)
}

func addFinalizer(o *object.Object) {
	if finalizers := o.GetFinalizers(); !slices.Contains(finalizers, object.Finalizer) {
		o.SetFinalizers(append(finalizers, object.Finalizer))
	}
}

func dropIfFinished(record *store.Record) {
	if object.Deleting(record.Object) && len(record.Object.GetFinalizers()) == 0 {
		record.Object = nil
	}
}
