package gcp

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"google.golang.org/api/compute/v1"
	"google.golang.org/api/container/v1"
	"google.golang.org/api/pubsub/v1"
	"google.golang.org/api/redis/v1"
	"google.golang.org/api/sqladmin/v1"
	"google.golang.org/api/storage/v1"
	"sigs.k8s.io/yaml"

	"github.com/kedge/kedge/internal/drift"
	"github.com/kedge/kedge/schemas"
)

func typeOf(resource string) resourceType {
	types := resourceTypes()
	return types[slices.IndexFunc(types, func(t resourceType) bool { return t.kind.Schema.Resource == resource })]
}

// everything gives a value to each field that is sent, and makes the outputs and options such fields too.
func everything(m mapping) (fields document, sendable mapping) {
	fields = document{}
	for _, f := range m {
		if f.path == "-" {
			continue
		}
		var v any
		switch f.Type {
		case schemas.Object:
			v, f.members = everything(f.members)
		case schemas.StringMap:
			v = document{"k": "v"}
		case schemas.Boolean:
			v = true
		case schemas.String:
			v = "7"
		default:
			v = 7.0
		}
		if f.spelling.flag {
			v = "TRUE"
		}
		if f.List {
			v = []any{v}
		}
		f.Output, f.Option, f.spelling = false, false, spelling{flag: f.spelling.flag}
		fields[f.Name], sendable = v, append(sendable, f)
	}
	return fields, sendable
}

func through[S any](doc document) document { return recast[document](sdk[S](doc)) }

// The SDK's structs drop a member that the API does not have, so a wrong path loses its value.
func TestEveryFieldHasItsPlaceInTheAPI(t *testing.T) {
	apis := map[string]func(document) document{
		"compute/Network": through[compute.Network], "compute/Subnetwork": through[compute.Subnetwork], "compute/BackendBucket": through[compute.BackendBucket],
		"storage/Bucket": through[storage.Bucket], "pubsub/Topic": through[pubsub.Topic], "pubsub/Subscription": through[pubsub.Subscription],
		"redis/Instance": through[redis.Instance], sqlInstanceResource: through[sqladmin.DatabaseInstance], sqlDatabaseResource: through[sqladmin.Database],
		sqlUserResource: through[sqladmin.User], clusterResource: through[container.Cluster], nodePoolResource: through[container.NodePool],
	}
	for _, kind := range resourceTypes() {
		fields, m := everything(kind.mapping)
		got := m.read(apis[kind.kind.Schema.Resource](m.send("p", fields)))
		delete(objectAt(got, "settings"), "userLabels")
		if difference := cmp.Diff(fields, got); difference != "" {
			t.Errorf("%s: %s", kind.kind.Schema.Resource, difference)
		}
	}
}

func mutableFields(m mapping, prefix string) (fields []string) {
	for _, f := range m {
		switch {
		case f.Immutable || f.Output || f.Option:
		case f.Type == schemas.Object && !f.List:
			fields = append(fields, mutableFields(f.members, prefix+f.Name+".")...)
		default:
			fields = append(fields, prefix+f.Name)
		}
	}
	return fields
}

func TestEveryMutableGKEFieldHasAnUpdate(t *testing.T) {
	for _, kind := range []struct {
		mapping mapping
		updates []struct{ field, member string }
		request func(document) document
		apart   string
	}{
		{clusterMapping, clusterUpdates, through[container.ClusterUpdate], "tags enableLegacyAbac networkPolicy maintenancePolicy removeDefaultNodePool loggingService monitoringService nodeConfig nodeVersion"},
		{nodePoolMapping, nodePoolUpdates, through[container.UpdateNodePoolRequest], "autoscaling management nodeCount"},
	} {
		fields, m := everything(kind.mapping)
		whole, covered := m.send("p", fields), strings.Fields(kind.apart)
		for _, one := range kind.updates {
			update := document{}
			put(update, one.member, at(whole, m.pathOf(one.field)))
			if covered = append(covered, one.field); at(kind.request(update), one.member) == nil {
				t.Errorf("%s has no place in an update as %s", one.field, one.member)
			}
		}
		for _, field := range mutableFields(kind.mapping, "") {
			if !slices.ContainsFunc(covered, func(c string) bool { return strings.HasPrefix(field+".", c+".") }) {
				t.Errorf("%s is neither immutable nor updated", field)
			}
		}
	}
}

func TestWhatCountsAsADifference(t *testing.T) {
	const link = "https://www.googleapis.com/compute/v1/projects/p/global/networks/"
	for _, c := range []struct{ resource, want, have, differs string }{
		{"compute/Subnetwork", "{network: shop}", "{network: '" + link + "shop'}", ""},
		{"compute/Subnetwork", "{network: shop}", "{network: '" + link + "workshop'}", "network"},
		{"compute/Subnetwork", "{network: projects/q/global/networks/shop}", "{network: '" + link + "shop'}", "network"},
		{"compute/Subnetwork", "{secondaryIpRange: []}", "{secondaryIpRange: [{rangeName: gke-c-pods-1}]}", ""},
		{"compute/Subnetwork", "{secondaryIpRange: []}", "{secondaryIpRange: [{rangeName: pods}]}", "secondaryIpRange"},
		{"compute/Subnetwork", "{logConfig: {}}", "{logConfig: {flowSampling: 0.5}}", ""},
		{"compute/Subnetwork", "{logConfig: {}}", "{logConfig: {enable: true}}", "logConfig.enable"},
		{"storage/Bucket", "{location: eu, lifecycleRule: [{condition: {withState: ANY, age: 1}}]}", "{location: EU, lifecycleRule: [{condition: {age: 1}}]}", ""},
		{"pubsub/Subscription", "{topic: t, messageRetentionDuration: 600.0s}", "{topic: projects/p/topics/t, messageRetentionDuration: 600s}", ""},
		{"pubsub/Subscription", "{pushConfig: {attributes: {}}}", "{pushConfig: {attributes: {x-goog-version: v1}}}", ""},
		{"pubsub/Subscription", "{pushConfig: {}}", "{pushConfig: {pushEndpoint: 'https://example.com'}}", "pushConfig"},
		{"redis/Instance", "{reservedIpRange: allocation, secondaryIpRange: auto}", "{reservedIpRange: 10.0.0.0/29, secondaryIpRange: 10.0.1.0/28}", ""},
		{sqlInstanceResource, "{databaseVersion: MYSQL_8_0}", "{databaseVersion: MYSQL_8_0_37}", ""},
		{sqlInstanceResource, "{databaseVersion: POSTGRES_16}", "{databaseVersion: POSTGRES_9_6}", "databaseVersion"},
		{sqlInstanceResource, "{databaseVersion: MYSQL_8_0}", "{databaseVersion: POSTGRES_16}", "databaseVersion"},
		{sqlInstanceResource, "{settings: {diskSize: 20}}", "{settings: {diskSize: 35, diskAutoresize: true}}", ""},
		{sqlInstanceResource, "{settings: {diskSize: 50}}", "{settings: {diskSize: 35, diskAutoresize: true}}", "settings.diskSize"},
		{sqlInstanceResource, "{settings: {diskSize: 20}}", "{settings: {diskSize: 35}}", "settings.diskSize"},
		{sqlUserResource, "{type: BUILT_IN, host: '%'}", "{}", ""},
		{clusterResource, "{minMasterVersion: '1.32', ipAllocationPolicy: {}}", "{minMasterVersion: 1.33.5-gke.10, ipAllocationPolicy: {stackType: IPV4}}", ""},
		{clusterResource, "{minMasterVersion: '1.34'}", "{minMasterVersion: 1.33.5-gke.10}", "minMasterVersion"},
		{clusterResource, "{masterAuthorizedNetworksConfig: {}}", "{masterAuthorizedNetworksConfig: {}}", "masterAuthorizedNetworksConfig.enabled"},
		{nodePoolResource, "{nodeCount: 1, initialNodeCount: 1, autoscaling: {maxNodeCount: 9}}", "{nodeCount: 5, autoscaling: {enabled: true, maxNodeCount: 9}}", ""},
		{"storage/Bucket", "{ipFilter: {vpcNetworkSources: []}}", "{ipFilter: {mode: Enabled, vpcNetworkSources: [{network: a}]}}", ""},
		{"storage/Bucket", "{ipFilter: {mode: Enabled, vpcNetworkSources: []}}", "{ipFilter: {mode: Enabled, vpcNetworkSources: [{network: a}]}}", "ipFilter.vpcNetworkSources"},
		{"redis/Instance", "{redisVersion: REDIS_6_X}", "{redisVersion: REDIS_7_0}", ""},
		{"redis/Instance", "{redisVersion: REDIS_7_0}", "{redisVersion: REDIS_6_X}", "redisVersion"},
		{sqlInstanceResource, "{settings: {ipConfiguration: {pscConfig: [{pscEnabled: true}]}}}", "{settings: {ipConfiguration: {pscConfig: [{pscEnabled: true, pscAutoDnsEnabled: true}]}}}", ""},
		{sqlInstanceResource, "{nodeCount: 1}", "{nodeCount: 4, settings: {readPoolAutoScaleConfig: {enabled: true}}}", ""},
		{clusterResource, "{initialNodeCount: 3}", "{initialNodeCount: 1}", "initialNodeCount"},
		{clusterResource, "{initialNodeCount: 3}", "{initialNodeCount: 1, clusterAutoscaling: {enabled: true}}", ""},
		{clusterResource, "{removeDefaultNodePool: true, nodeConfig: {spot: true}}", "{removeDefaultNodePool: true}", ""},
		{nodePoolResource, "{initialNodeCount: 3}", "{initialNodeCount: 1}", "initialNodeCount"},
		{nodePoolResource, "{initialNodeCount: 3}", "{initialNodeCount: 1, autoscaling: {enabled: true}}", ""},
		{nodePoolResource, "{nodeConfig: {taint: [], oauthScopes: [storage-ro]}}", "{nodeConfig: {taint: [{key: nvidia.com/gpu}], oauthScopes: ['https://www.googleapis.com/auth/devstorage.read_only']}}", ""},
		{nodePoolResource, "{nodeConfig: {kubeletConfig: {insecureKubeletReadonlyPortEnabled: 'FALSE'}}}", "{nodeConfig: {}}", ""},
		{nodePoolResource, "{nodeCount: 1}", "{nodeCount: 5}", "nodeCount"},
		{nodePoolResource, "{nodeConfig: {resourceLabels: {a: b}}}", "{nodeConfig: {resourceLabels: {a: b, goog-gke-node: ''}}}", ""},
	} {
		var want, have document
		if yaml.Unmarshal([]byte(c.want), &want) != nil || yaml.Unmarshal([]byte(c.have), &have) != nil {
			t.Fatalf("%v is not YAML", c)
		}
		kind := typeOf(c.resource).kind
		kind.Normalize(&want, &have)
		var differs []string
		for _, change := range drift.Diff(kind.Schema.Fields, want, have) {
			differs = append(differs, change.Field)
		}
		if strings.Join(differs, " ") != c.differs {
			t.Errorf("%s against %s differs in %v, want %q", c.want, c.have, differs, c.differs)
		}
	}
}

func TestAnOldBackupDoesNotAllowADeletion(t *testing.T) {
	runs := []document{{"description": "other", "status": "RUNNING"}, {"description": "ours", "status": "SUCCESSFUL", "endTime": "2030-01-01T12:00:00Z"}}
	for minute, want := range map[int]string{1: "SUCCESSFUL", 30: ""} {
		if got := backupStatus(runs, "ours", time.Date(2030, 1, 1, 12, minute, 0, 0, time.UTC)); got != want {
			t.Errorf("after %d minutes it is %q", minute, got)
		}
	}
}
