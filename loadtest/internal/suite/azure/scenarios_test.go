package azure

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/kedge/kedge/internal/object"
	sandbox "github.com/kedge/kedge/internal/sandbox/azure"
	"github.com/kedge/kedge/internal/sandbox/meter"
	"github.com/kedge/kedge/loadtest/internal/suite"
	"github.com/kedge/kedge/services"
)

const (
	alice    = "alice@example.com"
	group    = "/resourceGroups/Shop"
	networks = group + "/providers/Microsoft.Network/virtualNetworks/"
	accounts = group + "/providers/Microsoft.Storage/storageAccounts/"

	placed   = "resourceGroupName: shop, location: West Europe, "
	network  = "{" + placed + "addressSpace: [10.0.0.0/16]}"
	storage  = "{" + placed + "accountTier: Standard, accountReplicationType: LRS, allowNestedItemsToBePublic: false}"
	postgres = "{" + placed + `version: "16", skuName: B_Standard_B1ms, administratorLogin: shop, autoGeneratePassword: true}`
	aks      = "{" + placed + "dnsPrefix: shop, identity: {type: SystemAssigned}, defaultNodePool: {name: system, vmSize: Standard_B2s}"

	secretCalled = ", writeConnectionSecretToRef: {namespace: default, name: %s}"
)

type scene struct {
	*suite.Kedge
	azure   *sandbox.Server
	account suite.Account
}

// begin starts with a resource group that someone else has made.
func begin(t *testing.T, config meter.Config, adjust ...func(*services.Config)) scene {
	t.Parallel()
	azure := sandbox.New(config)
	account := serve(t, azure, azure)
	s := scene{suite.Start(t, cloud, account, adjust...), azure, account}
	s.do(http.MethodPut, group, `{"location": "westeurope"}`)
	return s
}

// declare applies a kind such as "Subnet.network". More of the spec may follow its parameters, and
// more of the metadata its name.
func (s scene) declare(kind, name, parameters string) *object.Object {
	s.T.Helper()
	kind, service, _ := strings.Cut(kind, ".")
	version := "v1beta2"
	if slices.Contains([]string{"ResourceGroup", "Container"}, kind) {
		version = "v1beta1"
	}
	return s.ApplyText(fmt.Sprintf("{apiVersion: %s/%s, kind: %s, metadata: {name: %s}, spec: {forProvider: %s}}",
		strings.TrimPrefix(service+".azure.upbound.io", "."), version, kind, name, parameters))[0]
}

func (s scene) do(method, path, body string) *object.Object {
	s.T.Helper()
	status, reply := s.azure.Do(alice, method, path, body)
	if status >= http.StatusBadRequest {
		s.T.Fatalf("%s %s: %s", method, path, reply)
	}
	o := &object.Object{}
	_ = json.Unmarshal([]byte(reply), &o.Object)
	return o
}

func (s scene) expectSent(want ...string) {
	s.T.Helper()
	if got := s.Mutations(); !slices.Equal(got, want) {
		s.T.Errorf("kedge sent %v, want %v", got, want)
	}
}

func (s scene) askToDelete(o *object.Object) {
	resources := suite.Must(s.API.Discover(context.Background()))
	if err := s.API.Delete(context.Background(), suite.Must(resources.Find(o.GetAPIVersion(), o.GetKind())).Ref("", o.GetName())); err != nil {
		s.T.Fatal(err)
	}
}

func TestAnEventLeadsToARepairWithItsActor(t *testing.T) {
	s := begin(t, meter.Config{EventRepeats: 1}, func(c *services.Config) { c.SweepInterval = time.Hour })
	s.ApplyText(fmt.Sprintf("{apiVersion: kedge.io/v1alpha1, kind: AuditFeed, metadata: {name: audit}, spec: {providerConfigRef: {name: default}, serviceBus: {namespace: %s, queue: %s}}}",
		sandbox.FeedNamespace, sandbox.FeedQueue))
	account := s.declare("Account.storage", "receipts", storage+fmt.Sprintf(secretCalled, "keys"))
	s.Settled(account)
	s.do(http.MethodPatch, accounts+"receipts", `{"properties": {"allowBlobPublicAccess": true}}`)
	if record := s.Repaired(account, 0); !strings.Contains(string(suite.Must(json.Marshal(record))), alice) {
		t.Errorf("the record does not name the actor: %+v", record)
	}
	if object.Value(s.do(http.MethodGet, accounts+"receipts", ""), "properties", "allowBlobPublicAccess") != false {
		t.Error("the account is still public")
	}

	old := s.Secret("default", "keys", "attribute.primary_access_key")
	s.do(http.MethodPost, accounts+"receipts/regenerateKey", `{"keyName": "key1"}`)
	s.Eventually("the new key", func() error {
		if strings.Contains(s.Secret("default", "keys", "attribute.primary_connection_string"), old) {
			return fmt.Errorf("it is still %s", old)
		}
		return nil
	})
	s.expectSent("storage:storageAccounts/write", "storage:storageAccounts/write")
}

func TestAnOperationResumesAfterARestart(t *testing.T) {
	var ahead atomic.Int64
	s := begin(t, meter.Config{ProvisionTime: time.Hour, Now: func() time.Time { return time.Now().Add(time.Duration(ahead.Load())) }})
	server := s.declare("FlexibleServer.dbforpostgresql", "orders", postgres+fmt.Sprintf(secretCalled, "orders"))
	s.Shows(server, "working on the create")
	s.Restart()
	const poll = "dbforpostgresql:locations/operations/read"
	before := s.azure.Counts().Calls[poll]
	s.Eventually("another poll", func() error {
		if s.azure.Counts().Calls[poll] == before {
			return fmt.Errorf("there were %d", before)
		}
		return nil
	})
	ahead.Store(int64(time.Hour))
	s.Settled(server)
	s.expectSent("dbforpostgresql:flexibleServers/write")
	if got := s.Secret("default", "orders", "username") + " " + s.Secret("default", "orders", "endpoint"); got != "shop@orders orders.postgres.database.azure.com" {
		t.Errorf("the connection secret has %q", got)
	}
	if strings.Contains(s.Log(), s.Secret("default", "orders", "password")) {
		t.Error("the log has the password")
	}
}

func TestAFailedOperationIsShown(t *testing.T) {
	s := begin(t, meter.Config{})
	s.azure.FailNext("shop", "QuotaExceeded")
	cluster := s.declare("KubernetesCluster.containerservice", "shop", aks+"}")
	s.Shows(cluster, "QuotaExceeded")
	if stored := s.Shows(cluster, "reports it as Failed"); object.Holds(stored, object.Ready) {
		t.Error("a failed cluster is ready")
	}
}

func TestAStrangersResourceIsLeftUntouched(t *testing.T) {
	s := begin(t, meter.Config{})
	s.do(http.MethodPut, networks+"Core", `{"location": "westeurope", "properties": {"addressSpace": {"addressPrefixes": ["172.16.0.0/16"]},
		"subnets": [{"name": "apps", "properties": {"addressPrefix": "172.16.1.0/24"}}]}}`)
	vnet := s.declare("VirtualNetwork.network", "core", network)
	subnet := s.declare("Subnet.network", "apps", "{resourceGroupName: shop, virtualNetworkName: core, addressPrefixes: [10.0.1.0/24]}")
	s.Shows(vnet, "external-name: Core")
	s.Shows(subnet, "was not made by this object")
	s.Delete(subnet, vnet)
	s.expectSent()
}

func TestAnUpdateKeepsWhatIsUndeclared(t *testing.T) {
	s := begin(t, meter.Config{})
	s.Settled(s.declare("VirtualNetwork.network", "core", network))
	s.do(http.MethodPut, networks+"core/subnets/theirs", `{"properties": {"addressPrefix": "10.0.9.0/24", "routeTable": {"id": "routes"}}}`)
	s.Settled(s.declare("VirtualNetwork.network", "core", "{"+placed+"addressSpace: [10.0.0.0/15]}"))
	if object.String(s.do(http.MethodGet, networks+"core/subnets/theirs", ""), "properties", "routeTable", "id") != "routes" {
		t.Error("the subnet lost its route table")
	}

	const pool = group + "/providers/Microsoft.ContainerService/managedClusters/shop/agentPools/theirs"
	s.Settled(s.declare("KubernetesCluster.containerservice", "shop", aks+"}"+fmt.Sprintf(secretCalled, "cluster")))
	s.do(http.MethodPut, pool, `{"properties": {"vmSize": "Standard_B2s", "count": 7, "mode": "User"}}`)
	s.Settled(s.declare("KubernetesCluster.containerservice", "shop", aks+", oidcIssuerEnabled: true}"+fmt.Sprintf(secretCalled, "cluster")))
	if object.Value(s.do(http.MethodGet, pool, ""), "properties", "count") != 7.0 {
		t.Error("the pool was changed")
	}
	if got := s.Secret("default", "cluster", "kubeconfig.clustercacertificate"); got != "authority" {
		t.Errorf("the certificate authority is %q", got)
	}
}

func TestAnExternalNameKeepsItsLetterCase(t *testing.T) {
	s := begin(t, meter.Config{})
	s.Settled(s.declare("VirtualNetwork.network", "core", network))
	s.Settled(s.declare("Subnet.network", "gateway, annotations: {crossplane.io/external-name: GatewaySubnet}",
		"{resourceGroupName: SHOP, virtualNetworkName: core, addressPrefixes: [10.0.0.0/27]}"))
	if name := object.String(s.do(http.MethodGet, networks+"core/subnets/gatewaysubnet", ""), "name"); name != "GatewaySubnet" {
		t.Errorf("the subnet is called %s", name)
	}
}

func TestNothingIsEmptiedUnasked(t *testing.T) {
	s := begin(t, meter.Config{})
	adopted := s.declare("ResourceGroup", "shop, annotations: {crossplane.io/external-name: shop}", "{}")
	account := s.declare("Account.storage", "receipts", storage)
	s.Settled(account)
	s.do(http.MethodPut, accounts+"receipts/blobServices/default/containers/theirs", `{}`)
	container := s.declare("Container.storage", "ours", "{storageAccountName: receipts}")
	s.Settled(container)
	s.Settled(adopted)
	s.azure.SetBlobs("receipts", "ours", 3)
	s.do(http.MethodPut, networks+"theirs", `{"location": "westeurope", "properties": {"addressSpace": {"addressPrefixes": ["10.0.0.0/16"]}}}`)

	s.askToDelete(container)
	s.Shows(container, "still holds blobs")
	s.declare("Container.storage", "ours", "{storageAccountName: receipts, forceDestroy: true}")
	s.askToDelete(account)
	s.Shows(account, `still holds containers, such as ["theirs"]`)
	s.declare("Account.storage", "receipts", strings.Replace(storage, "{", "{forceDestroy: true, ", 1))
	s.askToDelete(adopted)
	s.Shows(adopted, `still holds resources, such as ["theirs"]`)
	const accountCall, containerCall = "storage:storageAccounts/", "storage:storageAccounts/blobServices/containers/"
	s.expectSent(accountCall+"write", containerCall+"write", containerCall+"delete", accountCall+"delete")
}

func TestBadCredentialsAreShownAndMended(t *testing.T) {
	s := begin(t, meter.Config{})
	const secret = "{apiVersion: v1, kind: Secret, metadata: {name: credentials, namespace: crossplane-system}, stringData: {credentials: %q}}"
	s.ApplyText(fmt.Sprintf(secret, strings.Replace(s.account.Credentials, "sandbox-secret", "expired-secret", 1)))
	vnet := s.declare("VirtualNetwork.network", "core", network)
	s.Shows(vnet, "AADSTS7000215")
	if s.expectSent(); strings.Contains(s.Log(), "expired-secret") {
		t.Error("the log has the secret")
	}
	s.ApplyText(fmt.Sprintf(secret, s.account.Credentials))
	s.Settled(vnet)
}

func TestSweepsAskForNoKeys(t *testing.T) {
	s := begin(t, meter.Config{})
	account := s.declare("Account.storage", "receipts", storage)
	s.Settled(account)
	s.AfterSweeps(account)
	const keys = "storage:storageAccounts/listKeys/action"
	before := s.azure.Counts().Calls[keys]
	if s.AfterSweeps(account); before == 0 || s.azure.Counts().Calls[keys] != before {
		t.Errorf("keys were asked for %d times, and then %d", before, s.azure.Counts().Calls[keys])
	}
}

func TestTheProbeIsAuditedAsItsAgents(t *testing.T) {
	s := begin(t, meter.Config{})
	ctx := context.Background()
	if err := s.Meddler.Probe(ctx, ""); err != nil {
		t.Fatal(err)
	}
	// The first event is that of the resource group.
	for i, message := range receive(t, openFeed(s.Meddler, sandbox.FeedQueue), 2) {
		event, own := suite.Must(s.Provider.DecodeEvents(message.Body))[0], i == 1
		if strings.Contains(event.Agent, s.Provider.AgentMark("meddler")) != own || event.Read == own || event.Account != sandbox.Subscription {
			t.Errorf("got %+v", event)
		}
	}
}
