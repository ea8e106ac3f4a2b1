package policy

import (
	"context"
	"sync"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/internal/store"
	"github.com/kedge/kedge/services/internal/platform"
)

// specs keeps the spec of every object of one cluster-scoped kind.
type specs[T any] struct {
	// unreadable stands in for a spec that cannot be decoded.
	unreadable T
	// changed, if set, is given the spec before a write and the spec after it.
	changed func(T)

	mu     sync.RWMutex
	byName map[string]version[T]
}

type version[T any] struct {
	revision uint64
	// spec is nil for an object that has been deleted.
	spec *T
}

// follow returns once the stored objects are in.
func (s *specs[T]) follow(ctx context.Context, role *platform.Role, kind schema.GroupKind) error {
	s.byName = map[string]version[T]{}
	role.Index.Listen(func(change store.Change) {
		if change.After.Key.GroupKind() == kind {
			o, _ := change.Object()
			if change.After.Gone {
				o = nil
			}
			s.put(role, change.After.Key, change.After.Revision, o)
		}
	})
	for _, entry := range role.Index.OfKind(kind, nil) {
		record, err := role.Objects.Get(ctx, entry.Key)
		if err != nil {
			return err
		}
		s.put(role, entry.Key, record.Revision, record.Object)
	}
	return nil
}

func (s *specs[T]) put(role *platform.Role, key store.Key, revision uint64, o *object.Object) {
	next := version[T]{revision: revision}
	if o != nil {
		spec, err := object.Decode[T](o, "spec")
		if err != nil {
			role.Log.Error("a spec cannot be read", "object", key.String(), "error", err)
			spec = s.unreadable
		}
		next.spec = &spec
	}
	s.mu.Lock()
	before, changed := s.byName[key.Name], s.changed
	if revision > before.revision {
		s.byName[key.Name] = next
	}
	s.mu.Unlock()
	for _, spec := range []*T{before.spec, next.spec} {
		if spec != nil && changed != nil {
			changed(*spec)
		}
	}
}

func (s *specs[T]) each(visit func(*T)) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	for _, stored := range s.byName {
		if stored.spec != nil {
			visit(stored.spec)
		}
	}
}
