package cli

import (
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kedge/kedge/executors/terraform"
	"github.com/kedge/kedge/internal/manifest"
	"github.com/kedge/kedge/internal/model"
	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/schemas"
)

var (
	compositionGroupKind = schema.GroupKind{Group: xrdGroupKind.Group, Kind: "Composition"}
	functionGroupKind    = schema.GroupKind{Group: "pkg.crossplane.io", Kind: "Function"}
)

func groupKindOf(document manifest.Document) schema.GroupKind {
	return document.Object.GroupVersionKind().GroupKind()
}

func objectsOfKind(documents []manifest.Document, kind schema.GroupKind) []*object.Object {
	var objects []*object.Object
	for _, document := range documents {
		if groupKindOf(document) == kind {
			objects = append(objects, document.Object)
		}
	}
	return objects
}

// compiledKinds returns the kinds that a server with every cloud would serve before any XRD.
func compiledKinds() []schemas.Kind {
	var kinds []schemas.Kind
	host := terraform.NewHost(terraform.Options{})
	for _, provider := range providers() {
		provider = host.Extend(provider)
		for _, kind := range provider.Kinds {
			kinds = append(kinds, kind.Schema)
		}
		kinds = append(kinds, provider.Configs...)
		if provider.Bridge != nil {
			kinds = append(kinds, provider.Bridge.Outlines()...)
		}
	}
	return kinds
}

// admitCopy judges an object as the server would, and returns it with its namespace and defaults.
func admitCopy(catalog *model.Catalog, written *object.Object) (admitted *object.Object, warnings model.Problems, err error) {
	admitted = written.DeepCopy()
	kind, metadata := catalog.Kind(written.GroupVersionKind().GroupKind()), object.Map(admitted, "metadata")
	switch {
	case kind == nil || metadata == nil || model.NamespaceField(kind.GroupKind()) != "":
	case !kind.Namespaced:
		delete(metadata, "namespace")
	case metadata["namespace"] == nil || metadata["namespace"] == "":
		metadata["namespace"] = object.DefaultNamespace
	}
	warnings, err = catalog.Admit(admitted)
	return admitted, warnings, err
}
