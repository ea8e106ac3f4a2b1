package model

import (
	"iter"
	"maps"
	"slices"

	"github.com/kedge/kedge/internal/fieldpath"
	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/schemas"
)

// checkFields applies the rules on spellings, references and Secrets to the values that the
// kind's Fields describe.
func checkFields(k *schemas.Kind, o *object.Object, at fieldpath.Path, values map[string]any, found *findings) {
	// written maps each usual name to the name that the object uses for it.
	written := map[string]string{}
	for _, other := range slices.Sorted(maps.Keys(k.Spellings)) {
		usual := k.Spellings[other]
		switch {
		case values[other] == nil:
		case values[usual] != nil || written[usual] != "":
			found.fail(at.Child(other), "is another spelling of %s, which is given too; keep only %[1]s", usual)
		default:
			found.warn(at.Child(other), "works, but the usual spelling is %s", usual)
			written[usual] = other
		}
	}
	reachOf(k, o, found).checkObject(k.Fields, at, values, written)
}

func checkConnectionSecret(k *schemas.Kind, o *object.Object, found *findings) {
	const name = "writeConnectionSecretToRef"
	reachOf(k, o, found).checkSecretRef(specPath.Child(name), object.Value(o, "spec", name))
}

// reach is where one object's references may lead. A namespaced object belongs to a team, and
// must not read or write another's.
type reach struct {
	namespaced bool
	namespace  string
	found      *findings
}

func reachOf(k *schemas.Kind, o *object.Object, found *findings) reach {
	return reach{namespaced: k.Namespaced, namespace: o.GetNamespace(), found: found}
}

func (r reach) checkObject(fields []schemas.Field, at fieldpath.Path, values map[string]any, written map[string]string) {
	lookUp := func(name string) (fieldpath.Path, any) {
		if other := written[name]; other != "" {
			name = other
		}
		return at.Child(name), values[name]
	}
	for i := range fields {
		field := &fields[i]
		if field.Reference != nil {
			r.checkNamespace(lookUp(field.Reference.RefField))
			r.checkNamespace(lookUp(field.Reference.SelectorField))
		}
		switch field.Type {
		case schemas.SecretKey:
			r.checkSecretRef(lookUp(field.Name))
		case schemas.Object:
			for at, inner := range objectsIn(lookUp(field.Name)) {
				r.checkNested(field.Fields, at, inner)
			}
		}
	}
}

func (r reach) checkNested(fields []schemas.Field, at fieldpath.Path, values map[string]any) {
	for i := range fields {
		if field := &fields[i]; field.Reference != nil && isMissing(field, values) {
			r.found.fail(at.Child(field.Name), "is required; %s", waysToGive(field))
		}
	}
	r.checkObject(fields, at, values, nil)
}

func (r reach) checkNamespace(at fieldpath.Path, references any) {
	if !r.namespaced || r.namespace == "" {
		return
	}
	for at, reference := range objectsIn(at, references) {
		if named, _ := reference["namespace"].(string); named != "" && named != r.namespace {
			r.found.fail(at.Child("namespace"), "an object in namespace %q cannot reach into %.80q; remove this field", r.namespace, named)
		}
	}
}

func (r reach) checkSecretRef(at fieldpath.Path, references any) {
	r.checkNamespace(at, references)
	for at, reference := range objectsIn(at, references) {
		if named := reference["namespace"]; !r.namespaced && (named == nil || named == "") {
			r.found.fail(at.Child("namespace"), "is required, since this object has no namespace of its own; add the Secret's")
		}
	}
}

// objectsIn yields a value that is an object, or the objects of one that is a list.
func objectsIn(at fieldpath.Path, value any) iter.Seq2[fieldpath.Path, map[string]any] {
	return func(yield func(fieldpath.Path, map[string]any) bool) {
		switch value := value.(type) {
		case map[string]any:
			yield(at, value)
		case []any:
			for i, item := range value {
				if fields, isObject := item.(map[string]any); isObject && !yield(at.Item(i), fields) {
					return
				}
			}
		}
	}
}
