package demo

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"time"

	"github.com/kedge/kedge/internal/client"
	"github.com/kedge/kedge/internal/manifest"
	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/internal/sandbox"
)

const elsewhere = `
apiVersion: storage.gcp.upbound.io/v1beta3
kind: Bucket
metadata: {name: order-receipts}
spec:
  forProvider: {location: EU, uniformBucketLevelAccess: true, publicAccessPrevention: enforced}
---
apiVersion: azure.upbound.io/v1beta1
kind: ResourceGroup
metadata: {name: orders}
spec:
  forProvider: {location: West Europe}
---
apiVersion: storage.azure.upbound.io/v1beta2
kind: Account
metadata: {name: orderarchive}
spec:
  forProvider:
    resourceGroupNameRef: {name: orders}
    location: West Europe
    accountTier: Standard
    accountReplicationType: LRS
    minTlsVersion: TLS1_2
`

const (
	bucketPath  = "/storage/v1/b/order-receipts"
	accountPath = "/resourceGroups/orders/providers/Microsoft.Storage/storageAccounts/orderarchive"
)

// served is one of the other clouds, and its address.
type served struct {
	*sandbox.RESTCloud
	endpoint string
}

func (s *story) declareElsewhere(ctx context.Context) error {
	s.say("\n5. The platform team adds GCP and Azure, and declares a bucket in one and a storage account in the other.")
	documents, err := manifest.Parse("elsewhere.yaml", []byte(s.gcp.Manifests(s.gcp.endpoint)+"---\n"+s.azure.Manifests(s.azure.endpoint)+"---"+elsewhere))
	if err != nil {
		return err
	}
	began := time.Now()
	applied, err := s.apply(ctx, documents)
	if err != nil {
		return err
	}
	for _, ref := range applied {
		if !ref.Resource.Reconciled() {
			continue
		}
		if err := s.awaitSettled(ctx, ref); err != nil {
			return err
		}
		s.say("   ready     %s %s, after %s", ref.Resource.Kind, ref.Name, rounded(time.Since(began)))
	}
	return nil
}

func (s *story) awaitSettled(ctx context.Context, ref client.Ref) error {
	return until(ctx, ref.String()+" to be ready", func() (bool, error) {
		o, err := s.api.Get(ctx, ref)
		return o != nil && object.Settled(o), err
	})
}

func (s *story) meddlingElsewhere() []meddling {
	return []meddling{{
		actor: "intern@example.com", what: "lets the GCP bucket be made public", kind: "Bucket",
		make:  s.gcp.patching(bucketPath, `{"iamConfiguration": {"publicAccessPrevention": "inherited"}}`),
		check: s.gcp.checking(bucketPath, "iamConfiguration", "publicAccessPrevention", "enforced"),
	}, {
		actor: "contractor@example.com", what: "lets the Azure storage account take TLS 1.0", kind: "Account",
		make:  s.azure.patching(accountPath, `{"properties": {"minimumTlsVersion": "TLS1_0"}}`),
		check: s.azure.checking(accountPath, "properties", "minimumTlsVersion", "TLS1_2"),
	}}
}

func (c served) patching(path, body string) func(string) error {
	return func(actor string) error {
		_, err := c.Do(actor, http.MethodPatch, path, body)
		return err
	}
}

func (c served) checking(path, block, field, declared string) func() (string, error) {
	return func() (string, error) {
		var resource object.Object
		reply, err := c.Do("demo", http.MethodGet, path, "")
		if err == nil {
			err = json.Unmarshal(reply, &resource.Object)
		}
		if actual := object.String(&resource, block, field); err == nil && actual != declared {
			err = fmt.Errorf("the cloud has %s %q, and should have %q", field, actual, declared)
		}
		return field + " " + declared + " again", err
	}
}
