// Package schemas describes the kinds of object that kedge stores, and their fields, as plain data.
package schemas

import (
	"encoding/json"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Class says which service looks after a kind's objects.
type Class string

// The classes of kind.
const (
	Plain          Class = "plain"          // stored and served, with no cloud resource or children
	Claim          Class = "claim"          // a team's request for a composite
	Composite      Class = "composite"      // rendered into other objects by a Composition
	Managed        Class = "managed"        // one cloud resource
	ProviderConfig Class = "providerconfig" // how to reach one cloud account
)

// Kind describes a kind of object. It is plain data, so an executor can register it in the
// store and intake can serve a kind that it was not compiled with.
type Kind struct {
	Group      string   `json:"group"`
	Kind       string   `json:"kind"`
	Plural     string   `json:"plural"`
	ShortNames []string `json:"shortNames,omitempty"`
	// OwnCategories are those that its XRD names.
	OwnCategories []string `json:"categories,omitempty"`
	// Versions are the served versions. Objects are stored in the first.
	Versions   []string `json:"versions"`
	Namespaced bool     `json:"namespaced,omitempty"`
	Class      Class    `json:"class"`

	// RunsCode says that whoever writes such an object chooses code for the server to run, so no
	// built-in role but an administrator's may.
	RunsCode bool `json:"runsCode,omitempty"`

	// Cloud names the provider of a Managed or ProviderConfig kind, such as "aws".
	Cloud string `json:"cloud,omitempty"`
	// Resource names the type of cloud resource behind a Managed kind, such as "rds/Instance".
	// Kinds that manage the same type share it, so that only one object can own a resource.
	Resource string `json:"resource,omitempty"`
	// Config is the ProviderConfig kind that a Managed kind's providerConfigRef names by default.
	Config schema.GroupKind `json:"config,omitzero"`

	// Fields are spec.forProvider and status.atProvider of a Managed kind, and the spec of a
	// ProviderConfig.
	Fields []Field `json:"fields,omitempty"`
	// TagsAt is where manifests have the field that Fields calls tags, if not there: "labels", or
	// "settings.userLabels". Drift records and policies say tags all the same.
	TagsAt string `json:"tagsAt,omitempty"`
	// Beside names the top-level Fields that manifests have in spec, beside forProvider.
	Beside []string `json:"beside,omitempty"`
	// ManifestAt names the top-level field that holds a whole Kubernetes object, if one does.
	ManifestAt string `json:"manifestAt,omitempty"`
	// Spellings maps other names that people use for a top-level field to its usual name.
	// They work, with a warning.
	Spellings map[string]string `json:"spellings,omitempty"`
	// Unsupported lists top-level fields that the kind has elsewhere and kedge cannot honour.
	Unsupported []string `json:"unsupported,omitempty"`

	// Bridged kinds are served by a Terraform provider. A Bridgeable one is native, and has a bridged
	// twin that an object can opt into.
	Bridged    bool `json:"bridged,omitempty"`
	Bridgeable bool `json:"bridgeable,omitempty"`
	// Open says that Fields are not known yet. Any are admitted, for the executor to check.
	Open bool `json:"open,omitempty"`
	// Definition is set on Claim and Composite kinds.
	Definition *Definition `json:"definition,omitempty"`
}

// Definition is what a CompositeResourceDefinition says about its kinds.
type Definition struct {
	// Name is the XRD's own name.
	Name          string `json:"name"`
	CompositeKind string `json:"compositeKind"`
	ClaimKind     string `json:"claimKind,omitempty"`
	// Legacy composites keep Crossplane's own fields in spec, the others in spec.crossplane.
	Legacy               bool     `json:"legacy,omitempty"`
	DefaultComposition   string   `json:"defaultComposition,omitempty"`
	EnforcedComposition  string   `json:"enforcedComposition,omitempty"`
	ConnectionSecretKeys []string `json:"connectionSecretKeys,omitempty"`
	// These stand in for a compositionUpdatePolicy, compositeDeletePolicy or compositionRevisionSelector
	// that is not set.
	DefaultUpdatePolicy   string            `json:"defaultUpdatePolicy,omitempty"`
	DefaultDeletePolicy   string            `json:"defaultDeletePolicy,omitempty"`
	DefaultRevisionLabels map[string]string `json:"defaultRevisionLabels,omitempty"`
	// Schemas holds each served version's openAPIV3Schema.
	Schemas map[string]json.RawMessage `json:"schemas,omitempty"`
	// Deprecations holds the warning for each deprecated version.
	Deprecations map[string]string `json:"deprecations,omitempty"`
	// Columns are the referenceable version's additionalPrinterColumns.
	Columns []Column `json:"columns,omitempty"`
}

// GroupKind returns the kind's identity.
func (k *Kind) GroupKind() schema.GroupKind {
	return schema.GroupKind{Group: k.Group, Kind: k.Kind}
}

// Storage returns the group, version and kind that objects are stored as.
func (k *Kind) Storage() schema.GroupVersionKind {
	return k.GroupKind().WithVersion(k.Versions[0])
}

// Column is one column of the table that lists a kind's objects.
type Column struct {
	Name string
	// Type is the OpenAPI type of the cells.
	Type string
	// JSONPath finds the cell in an object, written as a CustomResourceDefinition would write it.
	JSONPath string
	// Wide columns are shown only on request.
	Wide bool
}
