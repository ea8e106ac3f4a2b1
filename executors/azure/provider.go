// Package azure is kedge's provider for Microsoft Azure: its kinds, in the shapes that Upbound's
// provider gives them, its credentials, and its Event Grid feed.
package azure

import (
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kedge/kedge/executors"
	"github.com/kedge/kedge/executors/internal/twin"
	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/schemas"
)

const (
	cloudName    = "azure"
	upboundGroup = "azure.upbound.io"
)

// resourceType is one type of Azure resource.
type resourceType struct {
	kind    executors.Kind
	armType string
	// The rest are as in its armKind.
	api            func(c *client) api
	parentID       string
	listedByParent bool
}

func resourceTypes() []resourceType {
	return []resourceType{
		resourceGroupType(), virtualNetworkType(), subnetType(), accountType(), containerType(),
		serverType(), databaseType(), firewallRuleType(), clusterType(), nodePoolType(), redisType(),
	}
}

// Provider returns the Azure provider.
func Provider() executors.Provider {
	types := resourceTypes()
	var kinds []executors.Kind
	for _, t := range types {
		kinds = append(kinds, t.kind, twin.Namespaced(t.kind, "v1beta1"))
	}
	return executors.Provider{
		Name:        cloudName,
		Kinds:       kinds,
		Discoveries: discoveries(types),
		Configs:     configKinds(),
		Packages:    []string{"provider-azure", "provider-azure-*", "provider-family-azure", "provider-upjet-azure"},
		Connect:     connect,
		Services:    []string{"blob", "cache", "containerservice", "dbforpostgresql", "keyvault", "login", "network", "resources", "servicebus", "storage"},
		Permissions: permissions,
		StoreType:   "AzureKeyVault",
		StoreField:  "azureKeyVault",
		StoreCalls:  slices.Sorted(maps.Keys(vaultActions)),
		FeedField:   "serviceBus",
		AgentMark:   agentMark,
		DecodeEvents: func(message []byte) ([]executors.AuditEvent, error) {
			return decodeEvents(message, types)
		},
	}
}

var (
	oneVersion  = []string{"v1beta1"}
	twoVersions = []string{"v1beta2", "v1beta1"}
)

// upboundSchema describes the cluster-scoped kind for a resource such as "network/Subnet".
func upboundSchema(resource string, versions []string, unsupported ...string) schemas.Kind {
	service, kind, _ := strings.Cut(resource, "/")
	return schemas.Kind{
		Group: strings.TrimPrefix(service+"."+upboundGroup, "resources."), Kind: kind, Plural: object.Plural(kind),
		Versions: versions, Cloud: cloudName, Resource: resource, Unsupported: unsupported,
		Config: schema.GroupKind{Group: upboundGroup, Kind: "ProviderConfig"},
	}
}
