package connection

import (
	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/internal/store"
)

func isUnclaimed(secret store.Entry) bool { return secret.Exists() && secret.Parent == (store.Key{}) }

// isImportedFor reports whether a Secret holds what another control plane published for the owner.
func isImportedFor(secret, owner *store.Record) bool {
	return secret.Object != nil && secret.Parent == (store.Key{}) &&
		object.Annotation(secret.Object, object.ImportedForAnnotation) == object.ImportedFor(owner.Object)
}

// inherit gives an owner the details that no read can find again, such as a generated password.
func inherit(secret, owner *store.Record) {
	if owner.Connection == nil {
		owner.Connection = map[string][]byte{}
	}
	for key := range object.Map(secret.Object, "data") {
		if value, missing := Value(secret, key); missing == nil && owner.Connection[key] == nil {
			owner.Connection[key] = value
		}
	}
}
