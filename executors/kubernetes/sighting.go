package kubernetes

import (
	"slices"
	"strconv"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kedge/kedge/internal/digest"
)

// sighting is the little that is kept of a followed object.
type sighting struct {
	version, stamp string
	shares         []share
}

// share is one entry of an object's managed fields.
type share struct {
	manager, operation string
	at                 time.Time
	size               int
}

func sight(o metav1.Object) sighting {
	if o == nil {
		return sighting{}
	}
	seen := sighting{version: o.GetResourceVersion(), stamp: stampOf(o)}
	for _, entry := range o.GetManagedFields() {
		if entry.Subresource != "status" && entry.Time != nil && entry.FieldsV1 != nil {
			seen.shares = append(seen.shares, share{entry.Manager, string(entry.Operation), entry.Time.Time, entry.FieldsV1.Size()})
		}
	}
	return seen
}

// stampOf changes with all of an object but its status, where its kind keeps a generation. It is
// made of metadata alone, so it tells nothing of a Secret's data.
func stampOf(o metav1.Object) string {
	revision := o.GetResourceVersion()
	if generation := o.GetGeneration(); generation > 0 {
		revision = strconv.FormatInt(generation, 10)
	}
	annotations := map[string]string{}
	for key, value := range o.GetAnnotations() {
		if key != lastAppliedAnnotation {
			annotations[key] = value
		}
	}
	return digest.Of(o.GetUID(), revision, o.GetLabels(), annotations)[:12]
}

func (s sighting) sameShares(other sighting) bool {
	return slices.EqualFunc(s.shares, other.shares, func(a, b share) bool { return a.manager == b.manager && a.at.Equal(b.at) && a.size == b.size })
}

func (s sighting) latestWriter() share { return s.writerSince(sighting{}) }

// writerSince returns the manager that has written since an earlier sighting. Kubernetes records
// none for a write that only removes fields.
func (s sighting) writerSince(before sighting) (writer share) {
	for _, now := range s.shares {
		wrote := true
		for _, was := range before.shares {
			if was.manager == now.manager && was.operation == now.operation && !now.at.After(was.at) && now.size <= was.size {
				wrote = false
			}
		}
		if wrote && !now.at.Before(writer.at) {
			writer = now
		}
	}
	return writer
}
