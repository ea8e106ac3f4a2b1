package model

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/client-go/util/jsonpath"

	"github.com/kedge/kedge/internal/fieldpath"
	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/internal/shape"
	"github.com/kedge/kedge/schemas"
)

const (
	scopeNamespaced = "Namespaced"
	scopeCluster    = "Cluster"
	scopeLegacy     = "LegacyCluster"
)

func defaultScope(version string) string {
	if version == "v1" {
		return scopeLegacy
	}
	return scopeNamespaced
}

// xrdSpec is the part of a CompositeResourceDefinition that decides its kinds.
type xrdSpec struct {
	Group                  string       `json:"group"`
	Scope                  string       `json:"scope"`
	Names                  xrdNames     `json:"names"`
	ClaimNames             *xrdNames    `json:"claimNames"`
	Versions               []xrdVersion `json:"versions"`
	ConnectionSecretKeys   []string     `json:"connectionSecretKeys"`
	DefaultCompositionRef  nameRef      `json:"defaultCompositionRef"`
	EnforcedCompositionRef nameRef      `json:"enforcedCompositionRef"`
	UpdatePolicy           string       `json:"defaultCompositionUpdatePolicy"`
	DeletePolicy           string       `json:"defaultCompositeDeletePolicy"`
	RevisionSelector       struct {
		MatchLabels map[string]string `json:"matchLabels"`
	} `json:"defaultCompositionRevisionSelector"`
}

type nameRef struct {
	Name string `json:"name"`
}

type xrdNames struct {
	Kind       string   `json:"kind"`
	Plural     string   `json:"plural"`
	ShortNames []string `json:"shortNames"`
	Categories []string `json:"categories"`
}

type xrdVersion struct {
	Name          string `json:"name"`
	Served        bool   `json:"served"`
	Referenceable bool   `json:"referenceable"`
	Schema        struct {
		OpenAPI json.RawMessage `json:"openAPIV3Schema"`
	} `json:"schema"`
	Deprecated         bool   `json:"deprecated"`
	DeprecationWarning string `json:"deprecationWarning"`
	Columns            []struct {
		Name     string `json:"name"`
		Type     string `json:"type"`
		JSONPath string `json:"jsonPath"`
		Priority int    `json:"priority"`
	} `json:"additionalPrinterColumns"`
	Subresources struct {
		Scale map[string]any `json:"scale"`
	} `json:"subresources"`
}

// deprecation returns the warning for an object of the version, or "".
func (v xrdVersion) deprecation() string {
	if !v.Deprecated {
		return ""
	}
	return cmp.Or(v.DeprecationWarning, "version "+v.Name+" is deprecated")
}

func (v xrdVersion) columns() []schemas.Column {
	var columns []schemas.Column
	for _, column := range v.Columns {
		if isJSONPath(column.JSONPath) {
			columns = append(columns, schemas.Column{Name: strings.ToUpper(column.Name), Type: column.Type, JSONPath: column.JSONPath, Wide: column.Priority > 0})
		}
	}
	return columns
}

func isJSONPath(path string) bool {
	_, err := jsonpath.Parse("column", "{"+path+"}")
	return err == nil && strings.HasPrefix(path, ".")
}

func xrdSchema(version string) shape.Schema {
	names := shape.Object(shape.Fields{
		"kind": shape.Name, "plural": shape.Name, "singular": shape.String, "listKind": shape.String,
		"shortNames": shape.List(shape.Name), "categories": shape.List(shape.Name),
	}, "kind", "plural")
	column := shape.Object(shape.Fields{
		"name": shape.Name, "type": shape.Name, "jsonPath": shape.Name,
		"format": shape.String, "description": shape.String, "priority": shape.Integer,
	}, "name", "type", "jsonPath")
	scale := shape.Object(shape.Fields{"specReplicasPath": shape.Name, "statusReplicasPath": shape.Name, "labelSelectorPath": shape.String})
	served := shape.Object(shape.Fields{
		"name": shape.Name, "served": shape.Boolean, "referenceable": shape.Boolean,
		"deprecated": shape.Boolean, "deprecationWarning": shape.String,
		"schema":                   shape.Object(shape.Fields{"openAPIV3Schema": shape.AnyObject}, "openAPIV3Schema"),
		"additionalPrinterColumns": shape.List(column),
		"subresources":             shape.Object(shape.Fields{"status": shape.Object(nil), "scale": scale}),
	}, "name", "served", "schema")
	return withSpec(shape.Object(shape.Fields{
		"group": shape.Name, "names": names, "claimNames": names, "versions": shape.List(served),
		"scope":                              shape.Default(shape.Enum(scopeNamespaced, scopeCluster, scopeLegacy), defaultScope(version)),
		"connectionSecretKeys":               shape.List(shape.String),
		"defaultCompositionRef":              byName(),
		"enforcedCompositionRef":             byName(),
		"defaultCompositeDeletePolicy":       shape.Enum("Background", "Foreground"),
		"defaultCompositionUpdatePolicy":     updatePolicy(),
		"defaultCompositionRevisionSelector": byLabels(),
		"metadata":                           shape.Object(shape.Fields{"labels": shape.StringMap, "annotations": shape.StringMap}),
		"conversion": shape.Object(shape.Fields{
			"strategy": shape.Only("None", "kedge does not support conversion webhooks yet; use None"),
			"webhook":  notYet("conversion webhooks"),
		}),
	}, "group", "names", "versions"))
}

func checkXRD(o *object.Object, found *findings) {
	spec, err := object.Decode[xrdSpec](o, "spec")
	if err != nil || spec.Group == "" || spec.Names.Kind == "" || spec.Names.Plural == "" {
		if len(found.errors) == 0 {
			found.fail(specPath, "cannot be read: %v", err)
		}
		return
	}
	if len(validation.IsDNS1123Subdomain(spec.Group)) > 0 || !strings.Contains(spec.Group, ".") {
		found.fail(specPath.Child("group"), "must be a lower-case domain name with a dot, such as platform.example.org")
	}
	if want := spec.Names.Plural + "." + spec.Group; o.GetName() != want {
		found.fail(fieldpath.Of("metadata", "name"), "must be the plural, a dot and the group; use %s", want)
	}
	spec.Names.check(specPath.Child("names"), found)
	if claim, at := spec.ClaimNames, specPath.Child("claimNames"); claim != nil {
		claim.check(at, found)
		if spec.Scope != scopeLegacy {
			found.fail(at, "only an XRD of scope %s offers a claim; remove it, or change spec.scope", scopeLegacy)
		}
		if claim.Kind == spec.Names.Kind || claim.Plural == spec.Names.Plural {
			found.fail(at, "must differ from spec.names in both kind and plural")
		}
	}
	checkVersions(spec.Versions, found)
}

func checkLabel(at fieldpath.Path, name string, found *findings) {
	if name != "" && len(validation.IsDNS1035Label(name)) > 0 {
		found.fail(at, "must start with a letter and hold at most 63 letters, digits and dashes, in lower case unless it is a kind")
	}
}

func (n xrdNames) check(at fieldpath.Path, found *findings) {
	checkLabel(at.Child("kind"), strings.ToLower(n.Kind), found)
	checkLabel(at.Child("plural"), n.Plural, found)
	for i, short := range n.ShortNames {
		checkLabel(at.Child("shortNames").Item(i), short, found)
	}
}

func checkVersions(versions []xrdVersion, found *findings) {
	referenceable, taken := 0, map[string]bool{}
	for i, version := range versions {
		at := specPath.Child("versions").Item(i)
		checkLabel(at.Child("name"), version.Name, found)
		if taken[version.Name] {
			found.fail(at.Child("name"), "an earlier version is also called %q; rename one", version.Name)
		}
		taken[version.Name] = true
		if version.Referenceable {
			referenceable++
			if !version.Served {
				found.fail(at.Child("served"), "must be true for the referenceable version")
			}
		}
		if version.Subresources.Scale != nil {
			found.warn(at.Child("subresources", "scale"), "kedge serves no /scale, so `kubectl scale` will not work; edit the field itself")
		}
		for j, column := range version.Columns {
			if !isJSONPath(column.JSONPath) {
				found.warn(at.Child("additionalPrinterColumns").Item(j).Child("jsonPath"), "is not a JSON path such as .spec.size, so the column is left out")
			}
		}
		if len(version.Schema.OpenAPI) > 0 {
			checkDeclaredSchema(at.Child("schema", "openAPIV3Schema"), version.Schema.OpenAPI, found)
		}
	}
	if referenceable != 1 {
		found.fail(specPath.Child("versions"), "has %d referenceable versions; set referenceable: true on exactly one", referenceable)
	}
}

// FromXRD returns the composite kind that a CompositeResourceDefinition defines, then its claim
// kind if it offers one. It does not change the XRD. For one that Admit would refuse, the error
// is the same Problems.
func FromXRD(xrd *unstructured.Unstructured) ([]schemas.Kind, error) {
	if xrd.GroupVersionKind().GroupKind() != xrdKind {
		return nil, Problems{{"kind", "is not " + xrdKind.String()}}
	}
	admitted := xrd.DeepCopy()
	if _, err := NewCatalog().Admit(admitted); err != nil {
		return nil, err
	}
	spec, err := object.Decode[xrdSpec](admitted, "spec")
	if err != nil {
		return nil, err
	}
	definition := &schemas.Definition{
		Name: xrd.GetName(), CompositeKind: spec.Names.Kind, Legacy: spec.Scope == scopeLegacy,
		DefaultComposition: spec.DefaultCompositionRef.Name, EnforcedComposition: spec.EnforcedCompositionRef.Name,
		DefaultUpdatePolicy: spec.UpdatePolicy, DefaultDeletePolicy: spec.DeletePolicy, DefaultRevisionLabels: spec.RevisionSelector.MatchLabels,
		ConnectionSecretKeys: spec.ConnectionSecretKeys, Schemas: map[string]json.RawMessage{},
	}
	var versions []string
	for _, version := range spec.Versions {
		switch {
		case version.Referenceable:
			versions, definition.Columns = slices.Insert(versions, 0, version.Name), version.columns()
		case version.Served:
			versions = append(versions, version.Name)
		default:
			continue
		}
		definition.Schemas[version.Name] = version.Schema.OpenAPI
		if warning := version.deprecation(); warning != "" {
			if definition.Deprecations == nil {
				definition.Deprecations = map[string]string{}
			}
			definition.Deprecations[version.Name] = warning
		}
	}
	named := func(names xrdNames, class schemas.Class, namespaced bool) schemas.Kind {
		return schemas.Kind{
			Group: spec.Group, Kind: names.Kind, Plural: names.Plural, ShortNames: names.ShortNames, OwnCategories: names.Categories,
			Versions: versions, Namespaced: namespaced, Class: class, Definition: definition,
		}
	}
	kinds := []schemas.Kind{named(spec.Names, schemas.Composite, spec.Scope == scopeNamespaced)}
	if spec.ClaimNames != nil {
		definition.ClaimKind = spec.ClaimNames.Kind
		kinds = append(kinds, named(*spec.ClaimNames, schemas.Claim, true))
	}
	return kinds, nil
}
