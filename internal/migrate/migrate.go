// Package migrate turns what other tools manage, and what a cloud holds, into manifests that only
// observe. All of it is pure.
package migrate

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kedge/kedge/internal/fieldpath"
	"github.com/kedge/kedge/internal/model"
	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/schemas"
)

const (
	defaultConfig = "default"
	// formerPoliciesAnnotation keeps management policies that were narrower than the default, for TakeOver.
	formerPoliciesAnnotation = "kedge.io/former-policies"
	// formerlyPausedAnnotation has TakeOver pass an object by.
	formerlyPausedAnnotation = "kedge.io/formerly-paused"
)

// Options are what all the sources take.
type Options struct {
	// Describe returns a kind as it is served, or else the twin that an object which opts into the bridge gets.
	// Its error says why there is none.
	Describe func(kind schema.GroupKind, twin bool) (*schemas.Kind, error)
	// Prefix starts the name of each object that has none yet.
	Prefix string
	// InlineSecrets writes a plain field even if its value looks secret.
	InlineSecrets bool
}

// Result is what an import comes to.
type Result struct {
	Manifests []*Manifest
	// Secrets are for the store, and for no file.
	Secrets []*object.Object
	// Omissions are all that was not converted.
	Omissions []Omission
}

// Manifest is one object to write.
type Manifest struct {
	Object *object.Object
	// Source is what the other tool calls it.
	Source string

	// kind and known are set for a cloud resource. known holds its fields and outputs, for references to it.
	kind  *schemas.Kind
	known map[string]any
	// knownAs is its external name as a read will give it, if that is certain.
	knownAs string
}

// Omission is a resource that was left out or, with a Field, a part of one.
type Omission struct {
	Source, Field, Reason string
}

func (o Omission) String() string {
	if o.Field == "" {
		return o.Source + ": " + o.Reason
	}
	return o.Source + ": " + o.Field + ": " + o.Reason
}

func (r *Result) omit(source, field, format string, args ...any) {
	r.Omissions = append(r.Omissions, Omission{source, field, fmt.Sprintf(format, args...)})
}

// observing returns the manifest of a resource that is only to be read.
func observing(kind *schemas.Kind, name, externalName, config string, forProvider map[string]any) *object.Object {
	o := &object.Object{Object: map[string]any{"spec": map[string]any{
		"forProvider": forProvider, "managementPolicies": []any{"Observe"}, "deletionPolicy": "Orphan",
	}}}
	o.SetGroupVersionKind(kind.Storage())
	o.SetName(name)
	object.Set(o, externalName, "metadata", "annotations", object.ExternalNameAnnotation)
	if config != "" && config != defaultConfig {
		object.Set(o, config, "spec", "providerConfigRef", "name")
	}
	return o
}

// asWritten moves the field called tags to where the kind's manifests have it.
func asWritten(kind *schemas.Kind, fields map[string]any) map[string]any {
	holder := &object.Object{Object: map[string]any{}}
	model.SetObserved(kind, holder, fields)
	return object.Map(holder, "status", "atProvider")
}

// admitter judges manifests as the server will, and compiles each kind's schema once.
type admitter map[*schemas.Kind]*model.Catalog

func (a admitter) problems(kind *schemas.Kind, o *object.Object) model.Problems {
	if a[kind] == nil {
		a[kind] = model.NewCatalog(*kind)
	}
	_, err := a[kind].Admit(o.DeepCopy())
	problems, _ := errors.AsType[model.Problems](err)
	return problems
}

// add takes a resource's manifest, less the fields that its kind refuses.
func (r *Result) add(judge admitter, m *Manifest) bool {
	model.Convert(m.kind, m.Object, m.Object.GroupVersionKind().Version)
	problems := judge.problems(m.kind, m.Object)
	for _, problem := range problems {
		if path, _ := fieldpath.Parse(problem.Field); len(path) < 3 || path[1].Key != "forProvider" && path[1].Key != "initProvider" {
			r.omit(m.Source, "", "%v", model.Problems{problem})
			return false
		}
	}
	for _, problem := range problems {
		path, _ := fieldpath.Parse(problem.Field)
		delete(object.Map(m.Object, "spec", path[1].Key), path[2].Key)
		r.omit(m.Source, path[2].Key, "%s: %s", path[2:], problem.Message)
	}
	r.Manifests = append(r.Manifests, m)
	return true
}

// finish links the resources, and puts everything in an order that does not depend on the input's.
func (r *Result) finish() {
	slices.SortStableFunc(r.Manifests, func(a, b *Manifest) int {
		order := func(m *Manifest) []string {
			kind := m.Object.GroupVersionKind()
			return []string{kind.Group, kind.Kind, m.Object.GetNamespace(), m.Object.GetName()}
		}
		return slices.Compare(order(a), order(b))
	})
	link(r.Manifests)
	slices.SortStableFunc(r.Omissions, func(a, b Omission) int {
		return cmp.Or(strings.Compare(a.Source, b.Source), strings.Compare(a.Field, b.Field))
	})
	r.Omissions = slices.Compact(r.Omissions)
}

func fieldNamed(fields []schemas.Field, name string) *schemas.Field {
	if at := slices.IndexFunc(fields, func(field schemas.Field) bool { return field.Name == name }); at >= 0 {
		return &fields[at]
	}
	return nil
}

func textAt(values map[string]any, name string) string {
	text, _ := plain(values[name]).(string)
	return text
}
