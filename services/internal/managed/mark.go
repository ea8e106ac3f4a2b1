package managed

import (
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kedge/kedge/internal/digest"
	"github.com/kedge/kedge/internal/store"
)

// MarkKey returns the key of the mark of the resources that are swept together.
func MarkKey(kind schema.GroupKind, scope store.Scope, maxStaleness time.Duration) string {
	return digest.Of(kind, scope, maxStaleness)
}

// MarkName is how a mark names one of its objects.
func MarkName(key store.Key) string { return key.Namespace + "/" + key.Name }
