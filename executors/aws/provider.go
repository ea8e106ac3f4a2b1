// Package aws is kedge's provider for Amazon Web Services: its kinds, in the shapes that
// Upbound's provider gives them, its credentials, and its CloudTrail feed.
package aws

import (
	"context"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kedge/kedge/executors"
	"github.com/kedge/kedge/executors/internal/twin"
	"github.com/kedge/kedge/internal/awshost"
	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/schemas"
)

const (
	cloud        = "aws"
	upboundGroup = "aws.upbound.io"
	classicGroup = "aws.crossplane.io"
)

// resourceType is one type of AWS resource.
type resourceType struct {
	kind executors.Kind
	// namedBy returns the resources of this type that a call to the kind's service is about.
	namedBy func(call *trailRecord) []string
}

// Provider returns the AWS provider.
func Provider() executors.Provider {
	types := slices.Concat(networkTypes(), dataTypes())
	var kinds []executors.Kind
	for _, t := range types {
		kinds = append(kinds, t.kind, twin.Namespaced(t.kind, "v1beta1"))
	}
	return executors.Provider{
		Name:         cloud,
		Kinds:        append(kinds, classicInstanceKind()),
		Discoveries:  discoveries(),
		Configs:      configKinds(),
		Packages:     []string{"provider-aws", "provider-aws-*", "provider-family-aws", "provider-upjet-aws"},
		Connect:      connect,
		Services:     []string{"cloudfront", "ec2", "eks", "elasticache", "iam", "rds", "route53", "s3", "secretsmanager", "sqs", "sts", "tagging"},
		Permissions:  permissions,
		StoreType:    "AWSSecretsManager",
		StoreField:   "awsSecretsManager",
		StoreCalls:   storeCalls,
		FeedField:    "sqs",
		GlobalRegion: "us-east-1",
		DecodeEvents: func(message []byte) ([]executors.AuditEvent, error) {
			return decodeEvents(message, types)
		},
	}
}

// upboundSchema describes the cluster-scoped kind for a resource such as "rds/Instance".
func upboundSchema(resource string, versions []string, unsupported ...string) schemas.Kind {
	service, kind, _ := strings.Cut(resource, "/")
	return schemas.Kind{
		Group: service + "." + upboundGroup, Kind: kind, Plural: object.Plural(kind),
		Versions: versions, Cloud: cloud, Resource: resource, Unsupported: unsupported,
		Config: schema.GroupKind{Group: upboundGroup, Kind: "ProviderConfig"},
	}
}

// UnwrapKey is a services.Config's UnwrapKey, for a program that joins an installation whose key KMS has wrapped.
func UnwrapKey(ctx context.Context, text []byte) ([]byte, error) { return awshost.UnwrapKey(ctx, text) }
