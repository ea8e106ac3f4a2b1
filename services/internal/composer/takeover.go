package composer

import (
	"cmp"
	"context"
	"net/url"
	"slices"
	"strings"

	engine "github.com/kedge/kedge/internal/composer"
	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/internal/store"
	"github.com/kedge/kedge/services/internal/control"
	"github.com/kedge/kedge/services/internal/intake/gate"
)

// takeOver gives rendered resources the existing objects that are meant for them, and reports
// whether that calls for another render. One whose object cannot be had yet is withheld, since
// making a new one is the very thing to avoid.
func (r *run) takeOver(ctx context.Context, output *engine.Output, children existing) (took bool, err error) {
	var kept []engine.Desired
	for _, desired := range output.Resources {
		record, err := r.meantFor(ctx, desired, *output, children[desired.Name])
		if err == nil && record != nil {
			took, err = true, r.take(ctx, desired, record)
		}
		switch setback, fault := control.AsSetback(err); {
		case fault != nil:
			return false, fault
		case setback != nil:
			withhold(output, desired.Name, setback.Message)
		default:
			kept = append(kept, desired)
		}
	}
	output.Resources = kept
	return took, nil
}

func withhold(output *engine.Output, name, why string) {
	output.Withheld[name], output.Ready = why, false
	output.Unready = slices.Compact(slices.Sorted(slices.Values(append(output.Unready, name))))
}

// meantFor returns the object that a resource should take, or nil. The present one may be nil.
func (r *run) meantFor(ctx context.Context, desired engine.Desired, output engine.Output, present *store.Record) (record *store.Record, err error) {
	adopted, movedFrom := r.adopted(desired.Name), object.Annotation(desired.Object, object.MovedFromAnnotation)
	switch {
	case r.isDetached(desired.Name):
		return nil, nil
	case present != nil && adopted != "" && adopted != present.Key.Name:
		return nil, control.Stalled("it is %s already, so it cannot adopt %.80q; take it out of the annotation %s", present.Key, adopted, object.AdoptAnnotation)
	case present != nil && present.Parent == (store.Key{}):
		record = present
	case present != nil:
		return nil, nil
	case adopted != "":
		record, err = r.toAdopt(ctx, desired, adopted)
	case movedFrom != "":
		record, err = r.movedFrom(ctx, desired, movedFrom)
	default:
		record, err = r.movedBack(ctx, desired, output)
	}
	switch {
	case err != nil || record == nil:
		return nil, err
	case record.Key.GroupKind() != desired.Object.GroupVersionKind().GroupKind():
		return nil, control.Stalled("%s is of another kind, so it cannot be moved here", record.Key)
	case object.Deleting(record.Object):
		return nil, control.Updating("%s is being deleted", record.Key)
	case slices.Contains(r.lineage(), record.Key):
		return nil, control.Stalled("%s cannot be moved into itself", record.Key)
	}
	if old := r.state.nameOf(record.Key); old != "" && old != desired.Name && renders(output, old) {
		return nil, control.Stalled("%s is still the resource %s; take that out of the Composition", record.Key, old)
	}
	return record, nil
}

func (r *run) take(ctx context.Context, desired engine.Desired, record *store.Record) error {
	delete(r.state.Children, r.state.nameOf(record.Key))
	r.state.list(desired.Name, child{Key: record.Key, Version: desired.Object.GroupVersionKind().Version})
	if record.Parent == r.record.Key {
		return nil
	}
	if err := r.save(ctx); err != nil {
		return err
	}
	return r.handOver(ctx, record, r.record.Key)
}

func (r *run) adopted(name string) string {
	for _, pair := range listIn(object.Annotation(r.record.Object, object.AdoptAnnotation)) {
		if objectName, found := strings.CutPrefix(pair, name+"="); found {
			return objectName
		}
	}
	return ""
}

// toAdopt allows only what has been detached, and within one team, since any team may write the annotation.
func (r *run) toAdopt(ctx context.Context, desired engine.Desired, name string) (*store.Record, error) {
	key, err := r.keyFor(ctx, desired)
	if key.Name = name; err != nil || gate.CheckKey(key) != nil {
		return nil, cmp.Or(err, error(control.Stalled("the annotation %s gives %.80q, which is not an object's name", object.AdoptAnnotation, name)))
	}
	record, err := r.pass.Read(ctx, key)
	if err != nil {
		return nil, err
	}
	tenant := tenantOf(r.record.Object)
	if record.Object == nil || record.Parent != (store.Key{}) || len(record.Former) == 0 || tenant != "" && tenant != tenantOf(record.Object) {
		return nil, control.Waiting("%s to be detached from a composite of the same namespace, so that it can be adopted", key)
	}
	return record, nil
}

func tenantOf(o *object.Object) string {
	return cmp.Or(o.GetNamespace(), o.GetLabels()[object.ClaimNamespaceLabel])
}

// movedFrom follows a path of resource names from this composite, in which ".." is its parent.
func (r *run) movedFrom(ctx context.Context, desired engine.Desired, path string) (*store.Record, error) {
	record, listed := r.record, r.state
	for _, segment := range segmentsOf(path) {
		key := listed.Children[segment].Key
		if segment == ".." {
			key = record.Parent
		}
		if key == (store.Key{}) {
			return r.leftAt(ctx, desired)
		}
		owner := record.Key
		var err error
		if record, listed, err = r.readComposite(ctx, key); err != nil {
			return nil, err
		}
		switch {
		case segment == ".." && !isComposite(record), record.Object == nil:
			return r.leftAt(ctx, desired)
		case segment != ".." && record.Parent != owner && (record.Parent != (store.Key{}) || !slices.Contains(record.Former, owner)):
			return nil, control.Stalled("%s, which it is moved from, belongs to something else", key)
		}
	}
	return record, nil
}

// leftAt finds an object that was detached at the old path by a composite that has since gone.
func (r *run) leftAt(ctx context.Context, desired engine.Desired) (*store.Record, error) {
	key, err := r.keyFor(ctx, desired)
	if err != nil || gate.CheckKey(key) != nil {
		return nil, err
	}
	record, err := r.pass.Read(ctx, key)
	if err != nil || record.Object == nil || record.Parent != (store.Key{}) || record.Path != r.identityOf(desired) {
		return nil, err
	}
	return record, nil
}

// movedBack finds a dropped child that was first made under this name, as when a rename is undone.
func (r *run) movedBack(ctx context.Context, desired engine.Desired, output engine.Output) (*store.Record, error) {
	if _, listed := r.state.Children[desired.Name]; listed {
		return nil, nil
	}
	for _, name := range r.state.dropped(output) {
		if r.state.Children[name].Key.GroupKind() != desired.Object.GroupVersionKind().GroupKind() {
			continue
		}
		if record, ours, err := r.readChild(ctx, name); err != nil || ours && record.Path == r.pathTo(desired.Name) {
			return record, err
		}
	}
	return nil, nil
}

func segmentsOf(path string) []string {
	segments := strings.Split(path, "/")
	for i, segment := range segments {
		if plain, err := url.PathUnescape(segment); err == nil {
			segments[i] = plain
		}
	}
	return segments
}

// identityOf is the path that a resource's name and ownership tag derive from. A moved one keeps
// its old path, so that the same manifests still find it after the store is lost.
func (r *run) identityOf(desired engine.Desired) string {
	movedFrom := object.Annotation(desired.Object, object.MovedFromAnnotation)
	if movedFrom == "" {
		return r.pathTo(desired.Name)
	}
	path := strings.Split(r.path(), pathSeparator)
	for _, segment := range segmentsOf(movedFrom) {
		switch {
		case segment != "..":
			path = append(path, url.PathEscape(segment))
		case len(path) > 1:
			path = path[:len(path)-1]
		}
	}
	return strings.Join(path, pathSeparator)
}
