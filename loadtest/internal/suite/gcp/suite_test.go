package gcp

import (
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/kedge/kedge/executors/gcp"
	sandbox "github.com/kedge/kedge/internal/sandbox/gcp"
	"github.com/kedge/kedge/internal/sandbox/meter"
	"github.com/kedge/kedge/loadtest/internal/suite"
)

const (
	onSandbox = "sandbox"
	onPSTest  = "pstest"
	// onFakeGCS is run by TestBucketOnFakeGCS, and not by the suite.
	onFakeGCS = "fake-gcs-server (create, read, list, versioning and delete only)"
)

var sandboxOnly, bucketGrounds = []string{onSandbox}, []string{onSandbox, onFakeGCS}

var cloud = suite.Cloud{Provider: gcp.Provider, Examples: "../../../../examples/gcp", Cases: map[string]suite.Case{
	"Network.compute":       {On: sandboxOnly, Edit: "{routingMode: GLOBAL}"},
	"BackendBucket.compute": {On: sandboxOnly, Leaf: true, Edit: "{cdnPolicy: {defaultTtl: 60}}"},
	"Subnetwork.compute": {
		On: sandboxOnly, Leaf: true, Locate: []string{"region"}, OneWay: []string{"ipCidrRange"},
		Edit: "{ipCidrRange: 10.10.0.0/19, privateIpGoogleAccess: false, secondaryIpRange: [], logConfig: {flowSampling: 1}}",
	},
	"Bucket.storage":             {On: bucketGrounds, Edit: "{versioning: {enabled: true}, cors: [], website: {mainPageSuffix: home.html}}"},
	"Bucket.storage/shop-assets": {On: bucketGrounds, Leaf: true, Edit: "{uniformBucketLevelAccess: false, versioning: {enabled: false}, lifecycleRule: [{action: {type: Delete}, condition: {age: 30}}]}"},
	"Topic.pubsub":               {On: []string{onSandbox, onPSTest}, Edit: "{messageRetentionDuration: 3600s}"},
	"Subscription.pubsub":        {On: []string{onSandbox, onPSTest}, Leaf: true, Edit: "{ackDeadlineSeconds: 60, expirationPolicy: {ttl: 2678400s}}"},
	"Instance.redis": {
		On: sandboxOnly, Leaf: true, Locate: []string{"region"}, OneWay: []string{"redisVersion"},
		Edit: "{memorySizeGb: 2, redisVersion: REDIS_7_2, redisConfigs: {activedefrag: 'yes'}}",
	},
	"DatabaseInstance.sql": {On: sandboxOnly, Edit: "{settings: {tier: db-custom-4-15360, ipConfiguration: {authorizedNetworks: []}, userLabels: {team: shop}}}"},
	"Database.sql":         {On: sandboxOnly, Leaf: true, Locate: []string{"instance"}, Edit: "{collation: utf8mb4_bin}"},
	"User.sql":             {On: sandboxOnly, Leaf: true, Locate: []string{"instance"}, Edit: "{passwordPolicy: {allowedFailedAttempts: 3}}"},
	"Cluster.container": {
		On: sandboxOnly, Locate: []string{"location"}, OneWay: []string{"minMasterVersion", "enableLegacyAbac", "maintenancePolicy"},
		Edit: "{releaseChannel: {channel: STABLE}, minMasterVersion: '1.34', enableLegacyAbac: true, maintenancePolicy: {dailyMaintenanceWindow: {startTime: '03:00'}}}",
	},
	"NodePool.container": {
		On: sandboxOnly, Leaf: true, Locate: []string{"cluster"},
		Edit: "{nodeCount: 2, management: {autoUpgrade: false}, nodeConfig: {machineType: e2-standard-8, labels: {tier: web}}}",
	},
}}

func TestMain(m *testing.M) {
	suite.Isolate()
	os.Exit(m.Run())
}

var documents = sync.OnceValue(func() sandbox.Discovery {
	module := suite.Must(exec.Command("go", "list", "-m", "-f", "{{.Dir}}", "google.golang.org/api").Output())
	return suite.Must(sandbox.LoadDiscovery(strings.TrimSpace(string(module))))
})

// ground is an empty sandbox that enforces the discovery documents.
type ground struct {
	*sandbox.Server
	url     string
	account suite.Account
	// ahead is how far its clock has been moved on.
	ahead atomic.Int64
}

func openSandbox(t *testing.T, config meter.Config) *ground {
	g := &ground{}
	config.Now = func() time.Time { return time.Now().Add(time.Duration(g.ahead.Load())) }
	g.Server = sandbox.New(config)
	g.Enforce(documents())
	server := httptest.NewServer(g)
	t.Cleanup(server.Close)
	t.Cleanup(g.Close)
	g.url = server.URL
	g.account = suite.Account{Config: g.ConfigSpec(g.url), Credentials: sandbox.Credentials("kedge"), Meddler: sandbox.Credentials("meddler")}
	return g
}

func TestEveryKindIsCovered(t *testing.T) { cloud.CheckCoverage(t) }

func TestGeneratedFiles(t *testing.T) { cloud.CheckGenerated(t) }

func TestSuiteOnSandbox(t *testing.T) {
	t.Parallel()
	cloud.Run(t, onSandbox, func(t *testing.T) suite.Account {
		return openSandbox(t, meter.Config{PageSize: 1, ProvisionTime: 20 * time.Millisecond}).account
	})
}
