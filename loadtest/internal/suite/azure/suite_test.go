package azure

import (
	"net/http"
	"net/http/httptest"
	"os"
	"testing"
	"time"

	"github.com/kedge/kedge/executors/azure"
	sandbox "github.com/kedge/kedge/internal/sandbox/azure"
	"github.com/kedge/kedge/internal/sandbox/meter"
	"github.com/kedge/kedge/loadtest/internal/suite"
)

const onSandbox, onFakes = "sandbox", "SDK fakes"

var (
	both        = []string{onSandbox, onFakes}
	sandboxOnly = []string{onSandbox}
	inGroup     = []string{"resourceGroupName"}
	inServer    = []string{"serverId"}
)

var cloud = suite.Cloud{Provider: azure.Provider, Examples: "../../../../examples/azure", Cases: map[string]suite.Case{
	"ResourceGroup.azure":    {On: both, Edit: `{}`},
	"VirtualNetwork.network": {On: both, Locate: inGroup, Edit: `addressSpace: [10.20.0.0/16, 10.21.0.0/16]`},
	"Subnet.network": {
		On: both, Leaf: true, Locate: []string{"resourceGroupName", "virtualNetworkName"},
		Edit: `{addressPrefixes: [10.20.1.0/24, 10.20.2.0/24], serviceEndpoints: [Microsoft.Sql, Microsoft.KeyVault]}`,
	},
	"Account.storage": {On: both, Locate: inGroup, Edit: `{accountReplicationType: GRS, networkRules: {defaultAction: Deny, ipRules: [198.51.100.7]},
		blobProperties: {versioningEnabled: false, deleteRetentionPolicy: {days: 30}}}`},
	"Container.storage": {On: both, Leaf: true, Locate: []string{"storageAccountName"}, Edit: `{containerAccessType: blob, metadata: {stage: live}}`},
	"FlexibleServer.dbforpostgresql": {
		On: sandboxOnly, Locate: inGroup, Edit: `{skuName: GP_Standard_D2s_v3, storageMb: 65536, backupRetentionDays: 21}`, OneWay: []string{"storageMb"},
	},
	"FlexibleServerDatabase.dbforpostgresql":     {On: sandboxOnly, Leaf: true, Locate: inServer, Edit: `{}`},
	"FlexibleServerFirewallRule.dbforpostgresql": {On: sandboxOnly, Leaf: true, Locate: inServer, Edit: `endIpAddress: 203.0.113.31`},
	"KubernetesCluster.containerservice": {On: both, Locate: inGroup, OneWay: []string{"kubernetesVersion"}, Edit: `{kubernetesVersion: "1.33",
		apiServerAccessProfile: {authorizedIpRanges: [198.51.100.0/24]}, defaultNodePool: {name: system, vmSize: Standard_D2s_v5, nodeCount: 3}}`},
	"KubernetesClusterNodePool.containerservice": {On: both, Leaf: true, Locate: []string{"kubernetesClusterId"}, Edit: `{maxCount: 9, nodeLabels: {role: batch}}`},
	"RedisCache.cache":                           {On: sandboxOnly, Leaf: true, Locate: inGroup, Edit: `{capacity: 2, redisConfiguration: {maxmemoryPolicy: noeviction}}`},
}}

func TestMain(m *testing.M) {
	suite.Isolate()
	os.Exit(m.Run())
}

// serve returns the account of a sandbox that is reached through the handler.
func serve(t *testing.T, azure *sandbox.Server, handler http.Handler) (account suite.Account) {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	t.Cleanup(azure.Close)
	account.Config, account.Credentials = sandbox.Credentials(server.URL, "kedge")
	_, account.Meddler = sandbox.Credentials(server.URL, "meddler")
	return account
}

func TestEveryKindIsCovered(t *testing.T) { cloud.CheckCoverage(t) }

func TestGeneratedFiles(t *testing.T) { cloud.CheckGenerated(t) }

func TestSuiteOnSandbox(t *testing.T) {
	t.Parallel()
	cloud.Run(t, onSandbox, func(t *testing.T) suite.Account {
		azure := sandbox.New(meter.Config{PageSize: 2, ProvisionTime: 50 * time.Millisecond})
		return serve(t, azure, azure)
	})
}
