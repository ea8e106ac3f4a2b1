package model

import (
	"fmt"
	"maps"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kedge/kedge/internal/fieldpath"
	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/internal/shape"
	"github.com/kedge/kedge/schemas"
)

var specPath = fieldpath.Of("spec")

// Admit decides whether an object, in any served version, may be stored. In place, it applies
// defaults, drops nulls and folds a Secret's stringData into data; admitting the result changes
// nothing more. Everything but status is checked. The error is Problems, in order of field.
//
// Admit neither sets a namespace nor asks for one. Set it first: references to other namespaces
// are refused only once the object's own is known.
func (c *Catalog) Admit(o *unstructured.Unstructured) (warnings Problems, err error) {
	return c.AdmitChange(nil, o)
}

// AdmitChange is Admit for an object that replaces a stored one, which may be nil and is not
// changed. A claim or composite is held to its XRD's rules that use oldSelf, and may keep a value
// that the XRD has since come to forbid.
func (c *Catalog) AdmitChange(stored, o *unstructured.Unstructured) (warnings Problems, err error) {
	kind, err := c.Find(o.GetAPIVersion(), o.GetKind())
	if err != nil {
		return nil, err
	}
	if kind.Bridgeable && object.OptsIntoBridge(o) {
		return NewCatalog(optedIn(kind)).AdmitChange(stored, o)
	}
	version := o.GroupVersionKind().Version
	checker, err := c.entries[kind.GroupKind()].checkers[version]()
	if err != nil {
		return nil, Problems{{"kind", fmt.Sprintf("the definition of %s cannot be used: %v", kind.Kind, err)}}
	}

	if status := o.Object["status"]; status != nil {
		defer func() { o.Object["status"] = status }()
	}
	delete(o.Object, "status")
	if plain := findBuiltin(kind.GroupKind()); o.Object["spec"] == nil && (plain == nil || !plain.specless) {
		o.Object["spec"] = map[string]any{}
	}
	respell(kind, o, version)

	var found findings
	// This goes first, since the checker drops a list that is null.
	c.checkAim(kind, o, &found)
	var old map[string]any
	if kind.Definition != nil {
		if warning := kind.Definition.Deprecations[version]; warning != "" {
			found.warn(fieldpath.Of("apiVersion"), "%s", warning)
		}
		if stored != nil {
			old = stored.DeepCopy().Object
			old["apiVersion"] = o.GetAPIVersion()
		}
	}
	for _, problem := range checker.CheckChange(old, o.Object) {
		found.errors = append(found.errors, suggestBridge(kind, Problem(problem)))
	}
	checkByClass(kind, o, &found)
	checkMetadata(kind, o, &found)
	return found.result()
}

// objectSchema describes a whole object of the kind, bar a status that no rule needs.
func objectSchema(k *schemas.Kind, version string) (shape.Schema, error) {
	var root shape.Schema
	switch k.Class {
	case schemas.Managed:
		root = withSpec(managedSpec(k, version))
	case schemas.ProviderConfig:
		root = withSpec(configSpec(k, version))
	case schemas.Claim, schemas.Composite:
		root, err := definedSchema(k, version)
		if len(root.XValidations) > 0 { // the rules at the root may read it
			root.Properties["status"] = shape.Partial(statusSchema(k, version))
		}
		return root, err
	default:
		root = withSpec(shape.AnyObject)
		if plain := findBuiltin(k.GroupKind()); plain != nil {
			root = plain.schema(version)
		}
	}
	return root, nil
}

// checkByClass applies the rules that a schema cannot state. The object may have failed its schema.
func checkByClass(k *schemas.Kind, o *object.Object, found *findings) {
	switch k.Class {
	case schemas.Managed:
		checkManaged(k, o, found)
	case schemas.ProviderConfig:
		checkFields(k, o, specPath, object.Map(o, "spec"), found)
	case schemas.Claim, schemas.Composite:
		if k.Class == schemas.Claim || k.Definition.Legacy {
			checkConnectionSecret(k, o, found)
		}
	default:
		if plain := findBuiltin(k.GroupKind()); plain != nil && plain.check != nil {
			plain.check(o, found)
		}
	}
}

func withSpec(spec shape.Schema) shape.Schema { return envelope(shape.Fields{"spec": spec}) }

func envelope(body shape.Fields) shape.Schema {
	fields := shape.Fields{"apiVersion": shape.String, "kind": shape.String, "metadata": metadataSchema()}
	maps.Copy(fields, body)
	return shape.Object(fields)
}

// notYet is the schema of a field that Crossplane has and kedge cannot honour.
func notYet(what string) shape.Schema {
	return shape.Refused("kedge does not support " + what + " yet; remove it")
}
