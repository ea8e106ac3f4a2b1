package suite

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"

	"github.com/kedge/kedge/executors"
	"github.com/kedge/kedge/internal/drift"
	"github.com/kedge/kedge/internal/model"
	"github.com/kedge/kedge/internal/object"
)

// Direct is an object's resource as someone other than kedge reaches it, with the kind's own calls.
// Each mutation waits for the cloud to finish.
type Direct struct {
	Kind executors.Kind

	kedge    *Kedge
	client   any
	resource resource
	declared executors.Fields
}

// Direct waits for an object to settle, and returns its resource.
func (k *Kedge) Direct(o *object.Object) *Direct { return k.directBy(o, "") }

func (k *Kedge) kindOf(o *object.Object) (kind executors.Kind, served bool) {
	at := slices.IndexFunc(k.Provider.Kinds, func(kind executors.Kind) bool { return kind.Schema.GroupKind() == o.GroupVersionKind().GroupKind() })
	if at < 0 {
		return kind, false
	}
	return k.Provider.Kinds[at], true
}

func (k *Kedge) directBy(o *object.Object, idField string) *Direct {
	k.T.Helper()
	stored := k.Settled(o)
	kind, _ := k.kindOf(o)
	d := &Direct{Kind: kind, kedge: k, client: k.Meddler.Client(""), declared: model.Parameters(&kind.Schema, o)}
	if !kind.Global {
		d.client = k.Meddler.Client(cmp.Or(object.String(o, "spec", "forProvider", "region"), k.region))
	}
	// The status stands in for what references resolved to.
	observed := model.Observed(&kind.Schema, stored)
	want := maps.Clone(d.declared)
	for _, field := range kind.Schema.Fields {
		if field.Reference != nil && want[field.Name] == nil && (want[field.Reference.RefField] != nil || want[field.Reference.SelectorField] != nil) {
			want[field.Name] = observed[field.Name]
		}
	}
	name := object.Annotation(stored, object.ExternalNameAnnotation)
	d.resource = resource{Name: o.GetName(), ID: cmp.Or(object.String(stored, "status", "atProvider", idField), name), Want: want, Last: &observed}
	if kind.NameInID {
		d.resource.ID = kind.ID(resource{Name: name, Want: want})
	}
	return d
}

// Read returns the resource, or nil.
func (d *Direct) Read() *executors.Observation[executors.Fields] {
	d.kedge.T.Helper()
	found, err := d.Kind.Read(context.Background(), d.client, d.resource)
	if err != nil {
		d.kedge.T.Fatalf("read %s %s: %v", Name(d.Kind.Schema), d.resource.ID, err)
	}
	return found
}

// Differences compares the cloud with the manifest, bar its references.
func (d *Direct) Differences() []drift.Change {
	d.kedge.T.Helper()
	want, have := d.declared, d.Read().State
	d.Kind.Normalize(&want, &have)
	return slices.DeleteFunc(drift.Diff(d.Kind.Schema.Fields, want, have), func(change drift.Change) bool {
		field := d.Kind.Schema.Field(change.TopField())
		return field != nil && field.List && hasReference(d.declared[field.Name])
	})
}

// Update gives top-level fields other values.
func (d *Direct) Update(fields executors.Fields) {
	d.kedge.T.Helper()
	d.mutate(func(r resource, have executors.Fields) error {
		r.Want = maps.Clone(r.Want)
		maps.Copy(r.Want, have)
		maps.Copy(r.Want, fields)
		return d.Kind.Update(context.Background(), d.client, r, have, slices.Sorted(maps.Keys(fields)))
	})
}

// Tag sets tags.
func (d *Direct) Tag(tags map[string]string) {
	d.kedge.T.Helper()
	d.mutate(func(r resource, have executors.Fields) error {
		return d.Kind.Tag(context.Background(), d.client, r, have, tags, nil)
	})
}

// Delete deletes the resource.
func (d *Direct) Delete() {
	d.kedge.T.Helper()
	d.mutate(func(r resource, have executors.Fields) error {
		return d.Kind.Delete(context.Background(), d.client, r, have)
	})
}

func (d *Direct) mutate(call func(r resource, have executors.Fields) error) {
	d.kedge.T.Helper()
	var operation string
	subject := fmt.Sprintf("a change of %s %s", Name(d.Kind.Schema), d.resource.ID)
	d.kedge.Eventually(subject, func() error {
		found, r := d.Read(), d.resource
		if found == nil || found.Phase == executors.Creating || found.Phase == executors.Modifying {
			return errors.New("it is missing or busy")
		}
		r.ID, r.Await = found.ID, func(started string) { operation = started }
		err := call(r, found.State)
		if err != nil && executors.AsError(err).Class != executors.Busy {
			d.kedge.T.Fatalf("%s: %v", subject, err)
		}
		return err
	})
	if operation == "" {
		return
	}
	d.kedge.Eventually(subject+" to end", func() error {
		if done, err := d.Kind.Poll(context.Background(), d.client, operation); err != nil {
			d.kedge.T.Fatalf("%s: %v", subject, err)
		} else if !done {
			return errors.New("it is under way")
		}
		return nil
	})
}

var referenceName = regexp.MustCompile(`[a-z](Refs?|Selector)":`)

func hasReference(value any) bool { return referenceName.MatchString(drift.Show(value)) }
