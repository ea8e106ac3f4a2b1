// Package gcp is kedge's provider for Google Cloud: its kinds, in the shapes that Upbound's
// provider gives them, its credentials, and its Cloud Audit Logs feed.
package gcp

import (
	"fmt"

	"github.com/kedge/kedge/executors"
	"github.com/kedge/kedge/executors/internal/twin"
)

const (
	cloud        = "gcp"
	upboundGroup = "gcp.upbound.io"
)

func resourceTypes() []resourceType {
	return []resourceType{
		networkType(), subnetworkType(), backendBucketType(), bucketType(), topicType(), subscriptionType(),
		redisType(), sqlInstanceType(), sqlDatabaseType(), sqlUserType(), clusterType(), nodePoolType(),
	}
}

// Provider returns the GCP provider.
func Provider() executors.Provider {
	types := resourceTypes()
	var kinds []executors.Kind
	for _, t := range types {
		kinds = append(kinds, t.kind, twin.Namespaced(t.kind, t.twinVersions...))
	}
	return executors.Provider{
		Name:        cloud,
		Kinds:       kinds,
		Discoveries: discoveries(types),
		Configs:     configKinds(),
		Packages:    []string{"provider-gcp", "provider-gcp-*", "provider-family-gcp", "provider-upjet-gcp"},
		Connect:     connect,
		Services:    []string{"compute", "container", "iamcredentials", "oauth2", "pubsub", "redis", "secretmanager", "sql", "storage"},
		Permissions: permissions,
		StoreType:   "GCPSecretManager",
		StoreField:  "gcpSecretManager",
		StoreCalls:  storeCalls,
		FeedField:   "pubsub",
		DecodeEvents: func(message []byte) ([]executors.AuditEvent, error) {
			return decodeEvents(message, types)
		},
	}
}

func invalidf(format string, args ...any) error {
	return &executors.Error{Class: executors.Invalid, Message: fmt.Sprintf(format, args...)}
}

func value[T any](pointer *T) (v T) {
	if pointer != nil {
		v = *pointer
	}
	return v
}
