package azure

import (
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/kedge/kedge/executors"
	"github.com/kedge/kedge/internal/drift"
)

func TestWhatDiffersAndWhatOnlySeemsTo(t *testing.T) {
	const same, differs = false, true
	for _, c := range []struct {
		of         resourceType
		want, have string
		differs    bool
	}{
		{resourceGroupType(), `{location: West Europe, tags: {Team: a}}`, `{location: westeurope, tags: {team: a}}`, same},
		{resourceGroupType(), `location: North Europe`, `location: westeurope`, differs},
		{databaseType(), `{serverId: /resourceGroups/G, charset: utf8, collation: en_US.UTF-8}`, `{serverId: /resourcegroups/g, charset: UTF8, collation: en_US.utf8}`, same},
		{subnetType(), `delegation: [{name: d, serviceDelegation: {name: S, actions: [a]}}]`, `delegation: [{name: d, serviceDelegation: {name: s}}]`, same},
		{clusterType(), `kubernetesVersion: "1.28"`, `{kubernetesVersion: 1.28.5, currentKubernetesVersion: 1.28.5}`, same},
		{clusterType(), `kubernetesVersion: 1.28.5`, `{kubernetesVersion: "1.30", currentKubernetesVersion: 1.30.1}`, same},
		{clusterType(), `kubernetesVersion: "1.31"`, `{kubernetesVersion: "1.30", currentKubernetesVersion: 1.30.1}`, differs},
		{clusterType(), `defaultNodePool: {nodeCount: 1}`, `defaultNodePool: {nodeCount: 4, autoScalingEnabled: true}`, same},
		{nodePoolType(), `{nodeCount: 1, autoScalingEnabled: true}`, `{nodeCount: 4, autoScalingEnabled: true}`, same},
		{nodePoolType(), `nodeCount: 1`, `nodeCount: 4`, differs},
		{nodePoolType(), `{nodeTaints: [], nodeLabels: {}}`, `{nodeTaints: ["` + spotTaint + `"], nodeLabels: {` + spotLabel + `: spot}}`, same},
		{serverType(), `{storageMb: 32768, storageTier: P4}`, `{storageMb: 65536, storageTier: P6, autoGrowEnabled: true}`, same},
		{serverType(), `replicationRole: None`, `{}`, same},
		{serverType(), `replicationRole: None`, `replicationRole: AsyncReplica`, differs},
		{serverType(), `storageMb: 32768`, `storageMb: 65536`, differs},
		{serverType(), `{zone: "1", highAvailability: {standbyAvailabilityZone: "2"}}`, `{zone: "2", highAvailability: {standbyAvailabilityZone: "1"}}`, same},
		{serverType(), `administratorPasswordSecretRef: {name: s, key: k}`, `{}`, same},
		{redisType(), `{redisVersion: "6", redisConfiguration: {}}`, `{redisVersion: 6.0.14, redisConfiguration: {maxmemoryDelta: 2}}`, same},
		{serverType(), `maintenanceWindow: {dayOfWeek: 0, startHour: 0}`, `{}`, differs},
		{serverType(), `maintenanceWindow: {dayOfWeek: 0, startHour: 0}`, `maintenanceWindow: {dayOfWeek: 0, startHour: 0, startMinute: 0}`, same},
		{clusterType(), `upgradeOverride: {effectiveUntil: "2030-01-01T02:00:00+02:00"}`, `upgradeOverride: {effectiveUntil: "2030-01-01T00:00:00Z"}`, same},
		{accountType(), `identity: {type: "SystemAssigned,UserAssigned"}`, `identity: {type: "SystemAssigned, UserAssigned"}`, same},
		{accountType(), `customerManagedKey: {keyVaultKeyId: k}`, `customerManagedKey: {managedHsmKeyId: k}`, same},
		{accountType(), `networkRules: {bypass: []}`, `networkRules: {bypass: [None]}`, same},
	} {
		var want, have executors.Fields
		if yaml.Unmarshal([]byte(c.want), &want) != nil || yaml.Unmarshal([]byte(c.have), &have) != nil {
			t.Fatalf("cannot read the case %s", c.want)
		}
		c.of.kind.Normalize(&want, &have)
		if changes := drift.Diff(c.of.kind.Schema.Fields, want, have); (len(changes) > 0) != c.differs {
			t.Errorf("%s beside %s: got %+v", c.want, c.have, changes)
		}
	}
}
