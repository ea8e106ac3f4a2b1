package object

import (
	"fmt"

	"sigs.k8s.io/yaml"
)

// The annotations with which a claim or composite goes on with what another control plane made for it.
const (
	// ImportedAnnotation holds an Imported, in YAML.
	ImportedAnnotation = "kedge.io/imported"
	// ObserveOnlyAnnotation, if "true", has all that is composed beneath the object only observed, and orphaned.
	ObserveOnlyAnnotation = "kedge.io/observe-only"
	// ImportedForAnnotation, on a Secret, has the ImportedFor of the object that is to take it over.
	ImportedForAnnotation = "kedge.io/imported-for"
)

const importedFormat = 1

// Imported is what a composite, or one of its resources, was known by before.
type Imported struct {
	// Format is set only at the top.
	Format int `json:"format,omitempty"`
	// Name and ExternalName are a resource's. So is Namespace, if it is a Secret.
	Name         string `json:"name,omitempty"`
	Namespace    string `json:"namespace,omitempty"`
	ExternalName string `json:"externalName,omitempty"`
	// Kind keeps a resource of another kind from passing for it. It may be empty.
	Kind string `json:"kind,omitempty"`
	// UID is what a composite's renders see as its own, since Compositions make names from it.
	UID         string `json:"uid,omitempty"`
	Composition string `json:"composition,omitempty"`
	// Resources are a composite's, by their names in its Composition.
	Resources map[string]Imported `json:"resources,omitempty"`
}

// ImportedOf returns the zero value for an object without the annotation.
func ImportedOf(o *Object) (imported Imported, err error) {
	text := Annotation(o, ImportedAnnotation)
	if text == "" {
		return imported, nil
	}
	if err := yaml.UnmarshalStrict([]byte(text), &imported); err != nil {
		return Imported{}, fmt.Errorf("is not as `kedge import` writes it: %w", err)
	}
	if imported.Format != importedFormat {
		return Imported{}, fmt.Errorf("has format %d, and this release knows only %d", imported.Format, importedFormat)
	}
	return imported, nil
}

// Text returns the value of a composite's annotation.
func (i Imported) Text() string {
	text, _ := yaml.Marshal(Imported{Format: importedFormat, UID: i.UID, Resources: i.Resources}) // it is plain data
	return string(text)
}

// ImportedFor names an object in a Secret's ImportedForAnnotation.
func ImportedFor(o *Object) string {
	return o.GroupVersionKind().GroupKind().String() + "/" + o.GetNamespace() + "/" + o.GetName()
}
