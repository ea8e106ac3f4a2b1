package kubernetes

import (
	"encoding/json"
	"slices"

	"github.com/kedge/kedge/internal/fieldpath"
	"github.com/kedge/kedge/internal/mask"
	"github.com/kedge/kedge/internal/object"
)

// maxShownBytes leaves room in an object's record for its spec.
const maxShownBytes = 128 << 10

// hidden are the paths of an object that hold secrets.
type hidden []fieldpath.Path

func hiddenIn(o *object.Object) hidden {
	paths := hidden{fieldpath.Of("metadata", "annotations", lastAppliedAnnotation)}
	if addressOf(o).GroupKind == object.SecretKind {
		// Tools other than kubectl keep their copy of a manifest in an annotation too.
		paths = append(paths, fieldpath.Of("data"), fieldpath.Of("stringData"), fieldpath.Of("metadata", "annotations"))
	}
	return paths
}

func within(inner, outer fieldpath.Path) bool {
	return len(inner) >= len(outer) && slices.Equal(inner[:len(outer)], outer)
}

func (h hidden) covers(path fieldpath.Path) bool {
	return slices.ContainsFunc(h, func(secret fieldpath.Path) bool { return within(path, secret) })
}

// with adds a path. Others may reorder a list, so one that leads into a list hides all of it.
func (h hidden) with(path fieldpath.Path) hidden {
	if at := slices.IndexFunc(path, func(segment fieldpath.Segment) bool { return segment.IsIndex }); at > 0 {
		path = path[:at]
	}
	return append(h, path)
}

// strip returns a copy without the secrets. They are left out and not masked, since a Composition
// would take a mask for the value.
func (h hidden) strip(o *object.Object) *object.Object {
	o = o.DeepCopy()
	delete(object.Map(o, "metadata"), "managedFields")
	for _, path := range h {
		holder, _ := valueAt(o, path[:len(path)-1]).(map[string]any)
		delete(holder, path[len(path)-1].Key)
	}
	return o
}

// shown returns an object as a status has it.
func (h hidden) shown(o *object.Object) *object.Object {
	o = h.strip(o)
	for _, kept := range [][]string{{"apiVersion", "kind", "metadata", "status"}, {"apiVersion", "kind", "metadata"}} {
		if len(encode(o.Object)) <= maxShownBytes {
			break
		}
		for name := range o.Object {
			if !slices.Contains(kept, name) {
				delete(o.Object, name)
			}
		}
	}
	return o
}

// value returns what a drift record may say of one field.
func (h hidden) value(o *object.Object, path fieldpath.Path) any {
	switch value := valueAt(h.strip(o), path); {
	case valueAt(o, path) == nil:
		return nil
	case h.covers(path):
		return mask.Hidden
	case len(encode(value)) > maxShownBytes/16:
		return "[too long to show]"
	default:
		return value
	}
}

func (h hidden) secretsOf(o *object.Object) (all secrets) {
	for _, path := range h {
		all = all.with(valueAt(o, path))
	}
	return all
}

// encode cannot fail, since every value here came from JSON.
func encode(value any) string {
	encoded, _ := json.Marshal(value)
	return string(encoded)
}
