package composer

import (
	"context"
	"errors"
	"sync"

	"k8s.io/apimachinery/pkg/runtime/schema"

	engine "github.com/kedge/kedge/internal/composer"
	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/internal/store"
	"github.com/kedge/kedge/services/internal/admission"
	"github.com/kedge/kedge/services/internal/control"
)

// composition is a Composition as it stood at one moment.
type composition struct {
	key store.Key
	// composes is the kind of composite that it is for.
	composes schema.GroupKind
	history  history
	staging  staging
	// detached applies to every composite at once, whatever its revision, since it can be undone.
	detached string

	// read is the store's revision of it. functions is their latest one, with how many there were.
	read      uint64
	functions [2]uint64
	compiled  map[string]*revision
}

// revision is a CompositionRevision, ready to render.
type revision struct {
	name, composition string
	composes          schema.GroupVersionKind
	secretNamespace   string
	detached          string
	program           *engine.Program
	// invalid says why there is no program.
	invalid error
}

// compositions reads each Composition, and compiles each revision in use, once for each edit.
type compositions struct {
	mu     sync.Mutex
	byName map[string]*composition
}

func newCompositions() *compositions { return &compositions{byName: map[string]*composition{}} }

// get returns the Composition, or nil, and has the pass woken when it or a Function changes.
func (c *compositions) get(ctx context.Context, pass *control.Pass, name string) (*composition, error) {
	key := store.NewKey(admission.CompositionKind, "", name)
	pass.Watch(key)
	var functions [2]uint64
	for _, function := range pass.Select(admission.FunctionKind, nil) {
		functions = [2]uint64{max(functions[0], function.Revision), functions[1] + 1}
	}

	c.mu.Lock()
	defer c.mu.Unlock()
	if cached := c.byName[name]; cached != nil && cached.read >= pass.Index.Get(key).Revision && cached.functions == functions {
		return cached, nil
	}
	delete(c.byName, name)
	record, err := pass.Objects.Get(ctx, key)
	if err != nil || record.Object == nil {
		return nil, err
	}
	revised, err := revise(ctx, pass, record)
	if errors.Is(err, store.ErrTooLarge) {
		return nil, control.Stalled("%v; split the Composition", err)
	}
	if err != nil {
		return nil, err
	}
	c.byName[name] = &composition{
		key: key, composes: object.ComposedBy(record.Object).GroupKind(), history: revised, staging: stagingOf(record.Object),
		detached: object.Annotation(record.Object, object.DetachAnnotation), read: record.Revision, functions: functions, compiled: map[string]*revision{},
	}
	return c.byName[name], nil
}

// revision returns one of a Composition's revisions, or nil if it has none of that name.
func (c *compositions) revision(ctx context.Context, pass *control.Pass, of *composition, name string) (*revision, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if cached := of.compiled[name]; cached != nil {
		return cached, nil
	}
	record, err := pass.Read(ctx, revisionKey(name))
	if err != nil || record.Object == nil || record.Parent != of.key {
		return nil, err
	}
	functions, err := objectsAt(ctx, pass, pass.Index.OfKind(admission.FunctionKind, nil))
	if err != nil {
		return nil, err
	}
	fresh := &revision{
		name: name, composition: of.key.Name, composes: object.ComposedBy(record.Object),
		secretNamespace: object.String(record.Object, "spec", "writeConnectionSecretsToNamespace"),
		detached:        object.Annotation(record.Object, object.DetachAnnotation),
	}
	fresh.program, fresh.invalid = engine.Compile(compositionIn(record), functions)
	of.compiled[name] = fresh
	return fresh, nil
}

// objectsAt leaves out those that have gone since the index saw them.
func objectsAt(ctx context.Context, pass *control.Pass, entries []store.Entry) ([]*object.Object, error) {
	var objects []*object.Object
	for _, entry := range entries {
		record, err := pass.Objects.Get(ctx, entry.Key)
		if err != nil {
			return nil, err
		}
		if record.Object != nil {
			objects = append(objects, record.Object)
		}
	}
	return objects, nil
}
