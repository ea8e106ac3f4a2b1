package gcp

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/internal/sandbox/meter"
	"github.com/kedge/kedge/services"
)

// holds checks the cloud's own value at a dotted path of a resource.
func (s scene) holds(resource, path, want string) {
	s.T.Helper()
	if got := fmt.Sprint(object.Value(s.do(http.MethodGet, resource, ""), strings.Split(path, ".")...)); got != want {
		s.T.Errorf("%s is %s, want %s", path, got, want)
	}
}

func (s scene) adopt(group, kind, name, parameters string) *object.Object {
	return s.ApplyText(fmt.Sprintf("{apiVersion: %s.gcp.upbound.io/v1beta1, kind: %s, metadata: {name: adopted, annotations: {crossplane.io/external-name: %s}}, spec: {forProvider: %s}}", group, kind, name, parameters))[0]
}

func TestAListInABlockLeavesWithTheSpec(t *testing.T) {
	s := begin(t, meter.Config{})
	const open = "{tier: small, databaseFlags: [{name: a, value: b}], ipConfiguration: [{authorizedNetworks: [{value: 0.0.0.0/0}]}]}"
	const fixed, instance = "{region: europe-west1, databaseVersion: POSTGRES_16, settings: [%s]}%s", "/sqladmin" + project + "/instances/db"
	s.Settled(s.declare("DatabaseInstance.sql", "db", fmt.Sprintf(fixed, open, "")))
	s.Settled(s.declare("DatabaseInstance.sql", "db", fmt.Sprintf(fixed, "{tier: small}", ", initProvider: {settings: [{databaseFlags: [{name: a, value: b}]}]}")))
	s.holds(instance, "settings.ipConfiguration.authorizedNetworks", "[]")
	s.holds(instance, "settings.ipConfiguration.ipv4Enabled", "true")
	s.holds(instance, "settings.databaseFlags", "[map[name:a value:b]]")
}

func TestEditsOfAClustersFirstPool(t *testing.T) {
	s := begin(t, meter.Config{})
	const pool = "/container" + project + "/locations/us-central1-a/clusters/gke/nodePools/default-pool"
	declare := func(count int, more string) *object.Object {
		return s.declare("Cluster.container", "gke", fmt.Sprintf("{location: us-central1-a, initialNodeCount: %d, %s}", count, more))
	}
	s.Settled(declare(2, "nodeConfig: [{labels: {a: b}, kubeletConfig: [{cpuCfsQuota: false}]}]"))
	s.Settled(declare(2, "minMasterVersion: '1.34', nodeVersion: '1.34', nodeConfig: [{machineType: big, kubeletConfig: [{cpuCfsQuota: false, podPidsLimit: 2048}]}]"))
	s.holds(pool, "config.machineType", "big")
	s.holds(pool, "config.labels", "map[]")
	s.holds(pool, "config.kubeletConfig.cpuCfsQuota", "false")
	s.holds(pool, "version", "1.34.5-gke.1080000")
	s.Shows(declare(2, "nodeConfig: [{spot: true}]"), "nodeConfig.spot cannot change")
	s.Shows(declare(3, ""), "initialNodeCount cannot change")
}

func TestEditsOfBlocksThatAClusterLacks(t *testing.T) {
	s := begin(t, meter.Config{})
	const cluster = "/container" + project + "/locations/us-central1-a/clusters/gke"
	declare := func(more string) {
		s.Settled(s.declare("Cluster.container", "gke", "{location: us-central1-a, "+more+"}"))
	}
	declare("maintenancePolicy: [{dailyMaintenanceWindow: [{startTime: '03:00'}]}]")
	declare(`loggingService: none, privateClusterConfig: [{enablePrivateEndpoint: false, enablePrivateNodes: true}],
		nodePoolDefaults: [{nodeConfigDefaults: [{insecureKubeletReadonlyPortEnabled: 'TRUE'}]}],
		maintenancePolicy: [{maintenanceExclusion: [{exclusionName: sale, startTime: '2030-01-01T01:00:00+01:00', endTime: '2030-01-09T00:00:00Z'}]}]`)
	s.holds(cluster, "loggingService", "none")
	s.holds(cluster, "privateClusterConfig.enablePrivateNodes", "true")
	s.holds(cluster, "nodePoolDefaults.nodeConfigDefaults.nodeKubeletConfig.insecureKubeletReadonlyPortEnabled", "true")
	s.holds(cluster, "maintenancePolicy.window.maintenanceExclusions.sale.endTime", "2030-01-09T00:00:00Z")
	declare("")
	s.holds(cluster, "maintenancePolicy.window", "map[dailyMaintenanceWindow:map[startTime:03:00] maintenanceExclusions:map[]]")
}

func TestOnlyANewNetworkLosesItsDefaultRoute(t *testing.T) {
	s := begin(t, meter.Config{PageSize: 1})
	const networks = "/compute" + project + "/global/networks"
	s.do(http.MethodPost, networks, `{"name": "old", "autoCreateSubnetworks": false}`)
	s.Settled(s.adopt("compute", "Network", "old", "{deleteDefaultRoutesOnCreate: true}"))
	s.Settled(s.declare("Network.compute", "new", "{deleteDefaultRoutesOnCreate: true}"))
	s.expectSent("compute:routes.delete", 1)
	if left := fmt.Sprint(s.do(http.MethodGet, "/compute"+project+"/global/routes", "").Object); !strings.Contains(left, "networks/old") || strings.Contains(left, "nextPageToken") {
		t.Errorf("the routes are %s", left)
	}

	// A range is swapped in two calls.
	for _, name := range []string{"a", "b"} {
		s.Settled(s.declare("Subnetwork.compute", "sub", "{region: europe-west1, network: new, ipCidrRange: 10.0.0.0/24, secondaryIpRange: [{rangeName: "+name+", ipCidrRange: 10.1.0.0/24}]}"))
	}
	s.expectSent("compute:subnetworks.patch", 2)
}

func TestAnotherProjectsBucketIsNotAdopted(t *testing.T) {
	s := begin(t, meter.Config{})
	s.do(http.MethodPost, "/storage/v1/b?project=elsewhere", `{"name": "theirs"}`)
	s.Settled(s.declare("Bucket.storage", "ours", "{location: US}"))
	s.Shows(s.adopt("storage", "Bucket", "theirs", "{forceDestroy: true, versioning: [{enabled: true}]}"), "not in kedge-sandbox")
	s.expectSent("storage:buckets.patch", 0)
	s.Settled(s.adopt("storage", "Bucket", "theirs", "{project: elsewhere}"))
}

func TestABucketIsChangedOnceASecond(t *testing.T) {
	s := begin(t, meter.Config{RateLimits: true}, func(c *services.Config) { c.RateLimits, c.BudgetShare = nil, 0.5 })
	s.Settled(s.declare("Bucket.storage", "assets", "{location: US}"))
	s.Settled(s.declare("Bucket.storage", "assets", "{location: US, storageClass: NEARLINE, labels: {team: shop}}"))
	if sent := s.Counts().Calls["storage:buckets.patch"]; sent != 2 {
		t.Errorf("two changes took %d calls", sent)
	}
}

func TestUsersAndDatabasesGoWithTheirInstance(t *testing.T) {
	s := begin(t, meter.Config{})
	const instances = "/sqladmin" + project + "/instances"
	s.do(http.MethodPost, instances, `{"name": "db", "databaseVersion": "MYSQL_8_0", "settings": {"tier": "small"}}`)
	user, database := s.declare("User.sql", "app", "{instance: db}"), s.declare("Database.sql", "orders", "{instance: db}")
	s.Settled(user)
	s.Settled(database)
	s.do(http.MethodDelete, instances+"/db", "")
	s.Delete(user, database)
}

func TestADatabaseIsBackedUpBeforeItIsDropped(t *testing.T) {
	s := begin(t, meter.Config{ProvisionTime: 100 * time.Millisecond})
	s.Settled(s.declare("DatabaseInstance.sql", "db", sqlInstance))
	s.Delete(s.Settled(s.declare("Database.sql", "scratch", "{instance: db, skipFinalBackup: true}")))
	s.expectSent("sql:backupRuns.insert", 0)
	s.Delete(s.Settled(s.declare("Database.sql", "orders", "{instance: db}")))
	if sent := s.Mutations(); strings.Join(sent[len(sent)-3:], " ") != "sql:databases.insert sql:backupRuns.insert sql:databases.delete" {
		t.Errorf("kedge sent %v", sent)
	}
}
