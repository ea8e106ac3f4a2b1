package warden

import (
	"context"
	"fmt"
	"hash/maphash"
	"maps"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kedge/kedge/internal/model"
	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/internal/store"
	"github.com/kedge/kedge/schemas"
	"github.com/kedge/kedge/services/internal/access"
)

// QuotaKind limits how many objects a namespace may have.
var QuotaKind = schema.GroupKind{Kind: "ResourceQuota"}

type quota struct {
	Name string                       `json:"-"`
	Hard map[string]resource.Quantity `json:"hard"`
}

func decodeQuota(o *object.Object) (quota, error) {
	decoded, err := object.Decode[quota](o, "spec")
	decoded.Name = o.GetName()
	return decoded, err
}

func counts(limit string, kind *schemas.Kind) bool {
	return limit == "count/"+string(kind.Class) || limit == "count/"+access.ResourceOf(kind).String()
}

// creating has the creates under one namespace's quota take turns, in every role of a process.
var (
	creating [64]sync.Mutex
	turnSeed = maphash.MakeSeed()
)

// Create runs a write that makes a new object for a namespace, unless that would pass one of its quotas,
// which is an access.Denial. A write that is counted must return only once the index shows it.
func (w *Warden) Create(ctx context.Context, catalog *model.Catalog, kind *schemas.Kind, namespace string, write func(counted bool) error) error {
	quotas, err := w.quotas.Select(ctx, func(entry store.Entry) bool { return entry.Key.Namespace == namespace })
	if err != nil {
		return err
	}
	if len(quotas) == 0 || kind.GroupKind() == QuotaKind {
		return write(false)
	}
	turn := &creating[maphash.String(turnSeed, namespace)%uint64(len(creating))]
	turn.Lock()
	defer turn.Unlock()
	for _, q := range quotas {
		for _, limit := range slices.Sorted(maps.Keys(q.Hard)) {
			if !counts(limit, kind) {
				continue
			}
			if used, most := w.used(catalog, namespace, limit), q.Hard[limit]; used >= most.Value() {
				return access.Denial(fmt.Sprintf("the quota %s/%s allows %s of %s, and %d are in use; delete one, or ask for more", namespace, q.Name, most.String(), limit, used))
			}
		}
	}
	return write(true)
}

func (w *Warden) used(catalog *model.Catalog, namespace, limit string) (used int64) {
	for _, kind := range catalog.Kinds() {
		if !counts(limit, kind) {
			continue
		}
		for _, entry := range w.role.Index.OfKind(kind.GroupKind(), func(entry store.Entry) bool {
			return entry.Key.Namespace == namespace || entry.Labels[object.ClaimNamespaceLabel] == namespace
		}) {
			if entry.Tenant() == namespace || w.madeFor(namespace, entry.Key) {
				used++
			}
		}
	}
	return used
}

// madeFor goes by an object's ancestors, since in another namespace anyone could write the claim's label.
func (w *Warden) madeFor(namespace string, key store.Key) bool {
	return slices.ContainsFunc(slices.Collect(w.role.Index.Ancestors(key)), func(ancestor store.Key) bool { return ancestor.Namespace == namespace })
}
