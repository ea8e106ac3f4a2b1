package cli

import (
	"github.com/kedge/kedge/internal/client"
	"github.com/kedge/kedge/internal/manifest"
	"github.com/kedge/kedge/schemas"
)

// layer orders objects so that each needs only those of lower layers. They are applied from the
// lowest up, and deleted from the highest down.
type layer int

const (
	// groundLayer has Secrets, packages and Namespaces.
	groundLayer layer = iota
	// platformLayer has XRDs, Compositions and ProviderConfigs.
	platformLayer
	// cloudLayer has what calls a cloud, or makes objects that do.
	cloudLayer
)

func layerOf(resources client.Resources, document manifest.Document) layer {
	kind := document.Object.GroupVersionKind().GroupKind()
	switch resource := resources.Kind(kind); {
	case resource == nil || resource.Reconciled() || kind.Kind == "AuditFeed":
		return cloudLayer
	case resource.Is(schemas.ProviderConfig) || kind.Group == xrdGroupKind.Group:
		return platformLayer
	}
	return groundLayer
}
