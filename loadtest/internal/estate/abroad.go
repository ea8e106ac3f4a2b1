package estate

import (
	"bytes"
	"fmt"
	"net/http"
	"strings"

	"github.com/kedge/kedge/internal/sandbox"
)

// Abroad is an estate's counterpart on GCP or Azure. Each claim makes three resources that all have,
// and one that holds data.
type Abroad struct {
	// shared stands beside the claims.
	shared string
	common []foreign
	// data is a database, a cache and a bucket, which claims have in the proportions of dataRota.
	data [3]foreign
	// path leads to the resource that a drift changes, given the claim's name. Its reply holds
	// drifted after the body is sent as a PATCH.
	path, body, drifted string
}

type foreign struct{ apiVersion, kind, declared string }

var dataRota = []int{0, 0, 1, 0, 0, 2}

const inOwnGroup = "resourceGroupNameSelector: {matchControllerRef: true}, "

// Clouds holds each by the name of its cloud.
var Clouds = map[string]Abroad{
	"gcp": {
		shared: "{apiVersion: compute.gcp.upbound.io/v1beta1, kind: Network, metadata: {name: shared}, spec: {forProvider: {autoCreateSubnetworks: false}}}",
		common: []foreign{
			{"pubsub.gcp.upbound.io/v1beta2", "Topic", "messageRetentionDuration: 86400s"},
			{"pubsub.gcp.upbound.io/v1beta2", "Subscription", "topicSelector: {matchControllerRef: true}"},
			{"compute.gcp.upbound.io/v1beta2", "Subnetwork", "region: europe-west1, networkRef: {name: shared}"},
		},
		data: [...]foreign{
			{"sql.gcp.upbound.io/v1beta2", "DatabaseInstance", "region: europe-west1, databaseVersion: POSTGRES_17, settings: {tier: db-custom-1-3840}"},
			{"redis.gcp.upbound.io/v1beta2", "Instance", "region: europe-west1, memorySizeGb: 1"},
			{"storage.gcp.upbound.io/v1beta3", "Bucket", "location: EU"},
		},
		path: "/pubsub/v1/projects/" + sandbox.Project + "/topics/%[1]s", drifted: `"600s"`,
		body: `{"topic": {"messageRetentionDuration": "600s"}, "updateMask": "messageRetentionDuration"}`,
	},
	"azure": {
		common: []foreign{
			{"azure.upbound.io/v1beta1", "ResourceGroup", "location: westeurope"},
			{"network.azure.upbound.io/v1beta2", "VirtualNetwork", inOwnGroup + "location: westeurope, addressSpace: [10.0.0.0/16], tags: {team: shop}"},
			{"network.azure.upbound.io/v1beta2", "Subnet", inOwnGroup + "virtualNetworkNameSelector: {matchControllerRef: true}, addressPrefixes: [10.0.1.0/24]"},
		},
		data: [...]foreign{
			{"dbforpostgresql.azure.upbound.io/v1beta2", "FlexibleServer", inOwnGroup +
				`location: westeurope, version: "16", skuName: B_Standard_B1ms, storageMb: 32768, administratorLogin: owner, autoGeneratePassword: true`},
			{"cache.azure.upbound.io/v1beta2", "RedisCache", inOwnGroup + "location: westeurope, skuName: Basic, family: C, capacity: 0"},
			{"storage.azure.upbound.io/v1beta2", "Account", inOwnGroup + "location: westeurope, accountTier: Standard, accountReplicationType: LRS"},
		},
		path: "/resourceGroups/%[1]s/providers/Microsoft.Network/virtualNetworks/%[1]s", drifted: "meddled", body: `{"tags": {"team": "meddled"}}`,
	},
}

// Foundation returns what must be Ready before the claims, beside the AWS estate's own.
func (a Abroad) Foundation(cloud string) string {
	documents := []string{a.shared}
	for i, data := range a.data {
		text := fmt.Appendf(nil, compositionHead, fmt.Sprint(cloud, i))
		for _, r := range append([]foreign{data}, a.common...) {
			if text = fmt.Appendf(text, composedResource, strings.ToLower(r.kind), r.apiVersion, r.kind, r.declared); r.kind == "Subnetwork" {
				text = fmt.Appendf(text, patch, "cidr", "ipCidrRange")
			}
		}
		documents = append(documents, string(text))
	}
	return strings.Join(documents, "\n---\n")
}

// ClaimsOn returns as many claims as the estate has, for that cloud.
func (e Estate) ClaimsOn(cloud string) []Claim {
	claims := e.Claims()
	if _, abroad := Clouds[cloud]; abroad {
		for i := range claims {
			// A storage account's name has only letters and digits.
			claims[i].Name, claims[i].shape = fmt.Sprintf("%s%05d", cloud, i), shape{name: fmt.Sprint(cloud, dataRota[i%len(dataRota)])}
		}
	}
	return claims
}

// Meddle changes a declared field of one of the claim's resources, which raises an audit event.
func (a Abroad) Meddle(cloud *sandbox.RESTCloud, c Claim) error {
	_, err := cloud.Do("meddler@example.com", http.MethodPatch, fmt.Sprintf(a.path, c.Name), a.body)
	return err
}

// Check returns nil if that resource exists and shows no trace of Meddle.
func (a Abroad) Check(cloud *sandbox.RESTCloud, c Claim) error {
	reply, err := cloud.Do("auditor", http.MethodGet, fmt.Sprintf(a.path, c.Name), "")
	if bytes.Contains(reply, []byte(a.drifted)) {
		return fmt.Errorf("%s is %w", c.Name, ErrDrifted)
	}
	return err
}
