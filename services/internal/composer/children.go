package composer

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"net/url"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kedge/kedge/internal/digest"
	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/internal/store"
	"github.com/kedge/kedge/schemas"
	"github.com/kedge/kedge/services/internal/admission"
	"github.com/kedge/kedge/services/internal/control"
)

const (
	pathSeparator = "|"
	// maxDepth stops a Composition that composes its own kind.
	maxDepth     = 10
	suffixLength = 8
)

// child is an object that a claim or a composite has made, or is about to.
type child struct {
	Key store.Key `json:"key"`
	// Version is the one that it was composed in.
	Version string `json:"version"`
}

// reference is how Crossplane's machinery fields name an object.
type reference struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Name       string `json:"name"`
	Namespace  string `json:"namespace,omitempty"`
}

func (c child) reference() map[string]any {
	version := schema.GroupVersion{Group: c.Key.Group, Version: c.Version}
	return object.Encode(reference{APIVersion: version.String(), Kind: c.Key.Kind, Name: c.Key.Name, Namespace: c.Key.Namespace})
}

func (s state) names() []string { return slices.Sorted(maps.Keys(s.Children)) }

func (s *state) list(name string, c child) {
	if s.Children == nil {
		s.Children = map[string]child{}
	}
	s.Children[name] = c
}

// pathTo leads from the root object to a child. Derived names and ownership tags come from it.
func (r *run) pathTo(name string) string {
	return cmp.Or(r.record.Path, r.record.Key.Encode()) + pathSeparator + url.PathEscape(name)
}

// deriveName gives a child the same name whenever the same manifests are applied.
func (r *run) deriveName(stem, name string) string {
	return object.Suffixed(stem, digest.Of(r.pass.Installation.ID, r.pathTo(name))[:suffixLength], object.MaxLabel)
}

// readChild returns a listed child's record, and whether it exists and is this object's.
func (r *run) readChild(ctx context.Context, name string) (record *store.Record, ours bool, err error) {
	record, err = r.pass.Read(ctx, r.state.Children[name].Key)
	return record, err == nil && record.Object != nil && record.Parent == r.record.Key, err
}

// apply makes a child's record hold the manifest. It never takes over another's object.
func (r *run) apply(ctx context.Context, name string, record *store.Record, manifest *object.Object) error {
	switch {
	case record.Object == nil && strings.Count(r.pathTo(name), pathSeparator) > maxDepth:
		return control.Stalled("composites are nested more than %d deep; check for a Composition that composes its own kind", maxDepth)
	case record.Object == nil:
	case record.Parent != r.record.Key:
		return control.Stalled("%s exists and belongs to something else; delete it, or choose another name", record.Key)
	case object.Deleting(record.Object) && !object.Deleting(r.record.Object):
		return control.Updating("%s is being deleted, and will then be made again", record.Key)
	}
	if r.kind.Class == schemas.Composite {
		manifest.SetOwnerReferences([]metav1.OwnerReference{*metav1.NewControllerRef(r.record.Object, r.record.Object.GroupVersionKind())})
	}
	rendered := digest.Of(manifest.Object)
	if record.Object != nil && record.Rendered == rendered {
		return nil
	}
	catalog, kind, err := r.registry.Find(ctx, manifest)
	if err != nil {
		return refusal(record.Key, err)
	}
	made := record.Object == nil
	edit := admission.Edit{Catalog: catalog, Kind: kind, Manager: admission.ComposerManager, Now: r.pass.Now()}
	if _, err := edit.Apply(record, manifest, true); err != nil {
		return control.Stalled("%s is not valid: %s", record.Key, oneLine(err))
	}
	if record.Parent, record.Rendered = r.record.Key, rendered; made {
		record.Path = r.pathTo(name)
	}
	return refusal(record.Key, r.pass.Objects.Put(ctx, record))
}

// refusal turns what is wrong with a manifest into a setback, and leaves other errors alone.
func refusal(key store.Key, err error) error {
	if _, invalid := errors.AsType[schemas.Problems](err); invalid || errors.Is(err, store.ErrTooLarge) {
		return control.Stalled("%s is not valid: %s", key, oneLine(err))
	}
	return err
}

func oneLine(err error) string { return strings.ReplaceAll(err.Error(), "\n", "; ") }

// remove deletes the named children, unlists those that have gone, and says what the rest wait
// for. Cloud resources order themselves by their references. Plain objects go last, since a
// ProviderConfig or a Secret is needed until the last call.
func (r *run) remove(ctx context.Context, names []string) ([]trouble, error) {
	var makers, plain []*store.Record
	for _, name := range names {
		switch record, ours, err := r.readChild(ctx, name); {
		case err != nil:
			return nil, err
		case !ours:
			delete(r.state.Children, name)
		case admission.NeedsTeardown(schemas.Class(record.Class)):
			makers = append(makers, record)
		default:
			plain = append(plain, record)
		}
	}
	if len(makers) > 0 {
		return r.requestDeletions(ctx, makers)
	}
	for _, record := range plain {
		if user, err := r.userOf(ctx, record.Key); err != nil || user != (store.Key{}) {
			return []trouble{{Setback: *control.Waiting("%s, which uses %s, to be deleted first", user, record.Key)}}, err
		}
	}
	return r.requestDeletions(ctx, plain)
}

func (r *run) requestDeletions(ctx context.Context, records []*store.Record) ([]trouble, error) {
	var troubles []trouble
	for _, record := range records {
		admission.RequestDeletion(record, r.pass.Now())
		if err := r.pass.Objects.Put(ctx, record); err != nil {
			return nil, err
		}
		if record.Object == nil {
			maps.DeleteFunc(r.state.Children, func(_ string, c child) bool { return c.Key == record.Key })
			continue
		}
		troubles = append(troubles, r.troubleOf(record)...)
	}
	return troubles, nil
}

// userOf returns an object that depends on the given one, and watches it.
func (r *run) userOf(ctx context.Context, key store.Key) (store.Key, error) {
	for _, entry := range r.pass.Index.Users(key) {
		user, err := r.pass.Read(ctx, entry.Key)
		if err != nil || user.Object != nil && slices.Contains(user.Uses, key) {
			return entry.Key, err
		}
	}
	return store.Key{}, nil
}
