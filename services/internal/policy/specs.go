package policy

import (
	"context"
	"maps"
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
	// loaded says that the first reads are in, and heard is the revision of the latest change.
	loaded bool
	heard  uint64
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
			s.prune(change.After.Revision, false)
		}
	})
	for _, entry := range role.Index.OfKind(kind, nil) {
		record, err := role.Objects.Get(ctx, entry.Key)
		if err != nil {
			return err
		}
		s.put(role, entry.Key, record.Revision, record.Object)
	}
	s.prune(0, true)
	return nil
}

// prune forgets deleted objects once no older version can come: from one of the first reads, which
// may be behind the changes, or from a change, which may be behind those reads.
func (s *specs[T]) prune(heard uint64, loaded bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.heard, s.loaded = max(s.heard, heard), s.loaded || loaded; s.loaded {
		maps.DeleteFunc(s.byName, func(_ string, stored version[T]) bool { return stored.spec == nil && stored.revision <= s.heard })
	}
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
