package cloud

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kedge/kedge/executors"
	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/internal/store"
	"github.com/kedge/kedge/schemas"
)

// ConfigKey returns the ProviderConfig that an object's providerConfigRef names, given the kind
// that it names by default.
func ConfigKey(provider executors.Provider, kind schema.GroupKind, record *store.Record) store.Key {
	kind.Kind = cmp.Or(object.String(record.Object, "spec", "providerConfigRef", "kind"), kind.Kind)
	key := store.NewKey(kind, "", cmp.Or(object.String(record.Object, "spec", "providerConfigRef", "name"), "default"))
	if slices.ContainsFunc(provider.Configs, func(config schemas.Kind) bool { return config.GroupKind() == kind && config.Namespaced }) {
		key.Namespace = record.Key.Namespace
	}
	return key
}
