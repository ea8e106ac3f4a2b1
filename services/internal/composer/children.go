package composer

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"net/url"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kedge/kedge/internal/digest"
	"github.com/kedge/kedge/internal/model"
	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/internal/store"
	"github.com/kedge/kedge/schemas"
	"github.com/kedge/kedge/services/internal/admission"
	"github.com/kedge/kedge/services/internal/control"
)

const (
	pathSeparator = "|"
	suffixLength  = 8
)

// child is an object that a claim or a composite has made, or is about to.
type child struct {
	Key store.Key `json:"key"`
	// Version is the one that it was composed in.
	Version string `json:"version"`
	// Left says that it has been detached or moved. It is listed so that it is not made again.
	Left bool `json:"left,omitempty"`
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

// nameOf returns the resource that an object is listed as, or "".
func (s state) nameOf(key store.Key) string {
	for name, listed := range s.Children {
		if listed.Key == key {
			return name
		}
	}
	return ""
}

func (r *run) path() string { return cmp.Or(r.record.Path, r.record.Key.Encode()) }

// pathTo leads from the root object to a child. Derived names and ownership tags come from it.
func (r *run) pathTo(name string) string { return r.path() + pathSeparator + url.PathEscape(name) }

// deriveName gives a child the same name whenever the same manifests are applied.
func (r *run) deriveName(stem, path string) string {
	return object.Suffixed(stem, digest.Of(r.pass.Installation.ID, path)[:suffixLength], object.MaxLabel)
}

func isComposite(record *store.Record) bool {
	return record.Object != nil && schemas.Class(record.Class) == schemas.Composite
}

// readChild returns a listed child's record, and whether it exists and is this object's.
func (r *run) readChild(ctx context.Context, name string) (record *store.Record, ours bool, err error) {
	record, err = r.pass.Read(ctx, r.state.Children[name].Key)
	return record, err == nil && record.Object != nil && record.Parent == r.record.Key, err
}

// apply makes a child's record hold the manifest. It never takes over another's object.
func (r *run) apply(ctx context.Context, path string, record *store.Record, manifest *object.Object) error {
	switch {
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
	if err := r.mayWrite(kind, made); err != nil {
		return err
	}
	edit := admission.Edit{Catalog: catalog, Kind: kind, Manager: admission.ComposerManager, Now: r.pass.Now()}
	// An edit swaps the object for another, so this copy stays as it is.
	unedited := *record
	if _, err := edit.Apply(record, manifest, true); err != nil {
		return control.Stalled("%s is not valid: %s", record.Key, oneLine(err))
	}
	if record.Parent, record.Rendered = r.record.Key, rendered; made {
		record.Path = path
	}
	// Other classes have a service, whose answer to the write wakes the composite.
	r.unread = r.unread || !admission.NeedsTeardown(kind.Class)
	failure := r.admitAndPut(ctx, catalog, kind, unedited.Object, record)
	if setback, _ := control.AsSetback(failure); setback != nil {
		*record = unedited
	}
	if record.Revision != unedited.Revision {
		r.pass.Did("write " + record.Key.Kind)
	}
	return refusal(record.Key, failure)
}

// mayWrite holds a composite to the limits on nesting and on churn.
func (r *run) mayWrite(kind *schemas.Kind, made bool) error {
	switch {
	case r.kind.Class != schemas.Composite:
	case made && (kind.Class == schemas.Composite || kind.Class == schemas.Claim):
		return r.roomToNest()
	case !made && !r.rewrites:
		var wait time.Duration
		if r.state.Churn, wait = r.state.Churn.admit(digest.Of(r.record.Object.GetGeneration(), r.state.Revision), r.pass.Now()); wait > 0 {
			r.pass.WakeAfter(wait)
			return control.Failed("it has changed at %d renders with no edit, and now changes once a minute at most; check the Composition for the time, a new key, or a value fed back into itself", churnBurst)
		}
		r.rewrites = true
	}
	return nil
}

// refusal turns what is wrong with a manifest into a setback, and leaves other errors alone.
func refusal(key store.Key, err error) error {
	if _, invalid := errors.AsType[model.Problems](err); invalid || errors.Is(err, store.ErrTooLarge) {
		return control.Stalled("%s is not valid: %s", key, oneLine(err))
	}
	return err
}

func oneLine(err error) string { return strings.ReplaceAll(err.Error(), "\n", "; ") }
