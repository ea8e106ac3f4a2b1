package gcp

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"google.golang.org/api/container/v1"
	"sigs.k8s.io/yaml"

	"github.com/kedge/kedge/executors"
	"github.com/kedge/kedge/internal/drift"
)

const (
	clusterResource = "container/Cluster"
	defaultPool     = "default-pool"
	// firstPoolLabel marks the pool that kedge had a cluster start with. No other is ever removed for it.
	firstPoolLabel = "kedge-io-first-pool"
)

var gkePhases = phases{"PROVISIONING": executors.Creating, "RECONCILING": executors.Modifying, "STOPPING": executors.Deleting}

// clusterUpdates gives each field's member of a ClusterUpdate, which takes one at a time. An add-on
// must be on before the setting that needs it, and a release channel before its versions.
var clusterUpdates = []struct{ field, member string }{
	{"addonsConfig", "desiredAddonsConfig"},
	{"allowNetAdmin", "desiredAutopilotWorkloadPolicyConfig.allowNetAdmin"},
	{"autopilotClusterPolicyConfig", "desiredAutopilotClusterPolicyConfig"},
	{"autopilotPrivilegedAdmission", "desiredPrivilegedAdmissionConfig.allowlistPaths"},
	{"anonymousAuthenticationConfig", "desiredAnonymousAuthenticationConfig"},
	{"authenticatorGroupsConfig", "desiredAuthenticatorGroupsConfig"},
	{"binaryAuthorization", "desiredBinaryAuthorization"},
	{"masterAuthorizedNetworksConfig", "desiredMasterAuthorizedNetworksConfig"},
	{"clusterAutoscaling", "desiredClusterAutoscaling"},
	{"controlPlaneEndpointsConfig", "desiredControlPlaneEndpointsConfig"},
	{"costManagementConfig", "desiredCostManagementConfig"},
	{"databaseEncryption", "desiredDatabaseEncryption"},
	{"defaultSnatStatus", "desiredDefaultSnatStatus"},
	{"dnsConfig", "desiredDnsConfig"},
	{"enableCiliumClusterwideNetworkPolicy", "desiredEnableCiliumClusterwideNetworkPolicy"},
	{"enableFqdnNetworkPolicy", "desiredEnableFqdnNetworkPolicy"},
	{"enableIntranodeVisibility", "desiredIntraNodeVisibilityConfig.enabled"},
	{"enableShieldedNodes", "desiredShieldedNodes.enabled"},
	{"gatewayApiConfig", "desiredGatewayApiConfig"},
	{"gkeAutoUpgradeConfig", "gkeAutoUpgradeConfig"},
	{"identityServiceConfig", "desiredIdentityServiceConfig"},
	{"inTransitEncryptionConfig", "desiredInTransitEncryptionConfig"},
	{"loggingConfig", "desiredLoggingConfig"},
	{"meshCertificates", "desiredMeshCertificates"},
	{"monitoringConfig", "desiredMonitoringConfig"},
	{"nodeLocations", "desiredLocations"},
	{"nodePoolAutoConfig.linuxNodeConfig", "desiredNodePoolAutoConfigLinuxNodeConfig"},
	{"nodePoolAutoConfig.networkTags", "desiredNodePoolAutoConfigNetworkTags"},
	{"nodePoolAutoConfig.nodeKubeletConfig", "desiredNodePoolAutoConfigKubeletConfig"},
	{"nodePoolAutoConfig.resourceManagerTags", "desiredNodePoolAutoConfigResourceManagerTags.tags"},
	{"nodePoolDefaults.nodeConfigDefaults.containerdConfig", "desiredContainerdConfig"},
	{"nodePoolDefaults.nodeConfigDefaults.gcfsConfig", "desiredGcfsConfig"},
	{"nodePoolDefaults.nodeConfigDefaults.insecureKubeletReadonlyPortEnabled", "desiredNodeKubeletConfig.insecureKubeletReadonlyPortEnabled"},
	{"nodePoolDefaults.nodeConfigDefaults.loggingVariant", "desiredNodePoolLoggingConfig.variantConfig.variant"},
	{"privateClusterConfig.enablePrivateEndpoint", "desiredEnablePrivateEndpoint"},
	{"privateClusterConfig.enablePrivateNodes", "desiredDefaultEnablePrivateNodes"},
	{"privateClusterConfig.masterGlobalAccessConfig", "desiredPrivateClusterConfig.masterGlobalAccessConfig"},
	{"privateIpv6GoogleAccess", "desiredPrivateIpv6GoogleAccess"},
	{"rbacBindingConfig", "desiredRbacBindingConfig"},
	{"releaseChannel", "desiredReleaseChannel"},
	{"minMasterVersion", "desiredMasterVersion"},
	{"secretManagerConfig", "desiredSecretManagerConfig"},
	{"secretSyncConfig", "desiredSecretSyncConfig"},
	{"securityPostureConfig", "desiredSecurityPostureConfig"},
	{"serviceExternalIpsConfig", "desiredServiceExternalIpsConfig"},
	{"verticalPodAutoscaling", "desiredVerticalPodAutoscaling"},
	{"workloadIdentityConfig", "desiredWorkloadIdentityConfig"},
}

func clusterType() resourceType {
	return (&spec[cluster]{
		Definition: executors.Definition[*client, cluster]{
			HoldsData: true, Sensitive: true, SweepCost: "1 call",
			Calls: []string{
				"clusters.get", "clusters.list", "clusters.create", "clusters.update", "clusters.setResourceLabels", "clusters.setLegacyAbac",
				"clusters.setMaintenancePolicy", "clusters.setNetworkPolicy", "clusters.delete", "nodePools.update", "nodePools.delete", "operations.get",
			},
			Normalize: normalizeCluster,
		},
		resource: clusterResource, versions: []string{"v1beta2", "v1beta1"}, pattern: "locations/*/clusters/*", labelsAt: "resourceLabels", unsupported: unsupportedInCluster,
		locate:   func(want cluster) []string { return []string{value(want.Location)} },
		complete: completeCluster, shape: shapeExclusions, observe: observeCluster,
		get: func(c *client, at place) request {
			return call("container:clusters.get", c.container.Clusters.Get(at.full))
		},
		list: listClusters, items: clustersIn, create: createCluster, update: updateCluster,
		beforeDelete: func(_ context.Context, _ *client, _ place, want cluster) error {
			return protected("deletionProtection", want.DeletionProtection == nil || *want.DeletionProtection)
		},
		remove: func(c *client, at place, _, _ cluster) request {
			return call("container:clusters.delete", c.container.Clusters.Delete(at.full))
		},
	}).build()
}

func listClusters(c *client, _, _ string) request {
	return call("container:clusters.list", c.container.Clusters.List(c.parent()+"/locations/-"))
}

func clustersIn(page document, _ string) map[string]document {
	found := map[string]document{}
	for _, item := range objectsAt(page, "clusters") {
		found["locations/"+textAt(item, "location")+"/clusters/"+textAt(item, "name")] = item
	}
	return found
}

func normalizeCluster(want, have *cluster) {
	if value(want.RemoveDefaultNodePool) {
		// The pool that these describe has gone, or is about to.
		want.NodeConfig, want.NodeVersion = nil, nil
	} else {
		want.RemoveDefaultNodePool = nil
	}
	// A cluster that was made from a list of pools reports no count.
	if value(want.InitialNodeCount) == 0 || have.InitialNodeCount == nil || value(value(have.ClusterAutoscaling).Enabled) {
		want.InitialNodeCount = nil
	}
	if want.NodeLocations != nil && slices.Contains(have.NodeLocations, value(have.Location)) {
		// A zonal cluster's own zone goes without saying.
		want.NodeLocations = append(want.NodeLocations, *have.Location)
	}
	normalizeNodes(want.NodeConfig, have.NodeConfig)
	normalizeExclusions(value(want.MaintenancePolicy).MaintenanceExclusion)
	normalizeExclusions(value(have.MaintenancePolicy).MaintenanceExclusion)
}

// completeCluster turns on what Upbound's kind turns on by the presence of a block.
func completeCluster(want *cluster) {
	spellOutScopes(value(want.NodeConfig).OauthScopes)
	spellOutScopes(value(value(want.ClusterAutoscaling).AutoProvisioningDefaults).OauthScopes)
	if networks := want.MasterAuthorizedNetworksConfig; networks != nil {
		networks.Enabled = cmp.Or(networks.Enabled, new(true))
		if networks.CIDRBlocks == nil {
			networks.CIDRBlocks = []authorizedBlock{}
		}
	}
	if groups := want.AuthenticatorGroupsConfig; groups != nil {
		groups.Enabled = cmp.Or(groups.Enabled, new(value(groups.SecurityGroup) != ""))
	}
}

// zonal returns a full name as audit events spell it.
func zonal(name string) string { return strings.Replace(name, "/locations/", "/zones/", 1) }

func observeCluster(doc document, where place, o *executors.Observation[cluster]) {
	o.Aliases = append(o.Aliases, zonal(where.full))
	o.Phase, o.Detail = gkePhases.of(textAt(doc, "status"), "RUNNING")
	o.State.Location, o.State.NetworkingMode = &where.scope[0], new("ROUTES")
	if at(doc, "ipAllocationPolicy.useIpAliases") == true {
		o.State.NetworkingMode = new("VPC_NATIVE")
	}
	o.State.RemoveDefaultNodePool = new(defaultPoolOf(doc) == nil || value(o.State.EnableAutopilot))
	// The cluster's own nodeConfig is that of whichever pool comes first.
	pool := recast[nodePool](nodePoolMapping.read(defaultPoolOf(doc)))
	if o.State.NodeConfig, o.State.NodeVersion = pool.NodeConfig, pool.Version; pool.autoscaled() {
		o.State.InitialNodeCount = nil
	}
	if policy := o.State.MaintenancePolicy; policy != nil {
		policy.MaintenanceExclusion = exclusionsIn(doc)
	}
	if auth := o.State.MasterAuth; auth != nil {
		// Only the certificate shows that one was asked for.
		auth.ClientCertificateConfig = &clientCertificate{IssueClientCertificate: new(textAt(doc, "masterAuth.clientCertificate") != "")}
	}
	if o.State.Endpoint != nil {
		o.Connection = map[string]string{"kubeconfig": kubeconfig(where.name, doc)}
	}
}

func defaultPoolOf(doc document) document {
	return under("nodePools", "")(doc, "")["/"+defaultPool]
}

// kubeconfig holds a credential only if the cluster has issued a client certificate.
func kubeconfig(name string, doc document) string {
	entry := func(kind string, body document) []document {
		return []document{{"name": name, kind: merged(nil, body)}}
	}
	text, _ := yaml.Marshal(document{
		"apiVersion": "v1", "kind": "Config", "current-context": name,
		"contexts": entry("context", document{"cluster": name, "user": name}),
		"clusters": entry("cluster", document{"server": "https://" + textAt(doc, "endpoint"), "certificate-authority-data": at(doc, "masterAuth.clusterCaCertificate")}),
		"users":    entry("user", document{"client-certificate-data": at(doc, "masterAuth.clientCertificate"), "client-key-data": at(doc, "masterAuth.clientKey")}),
	})
	return string(text)
}

// addOwnZone completes the node locations of a zonal cluster, as the API demands.
func addOwnZone(body document, location string) {
	if zones, given := body["locations"].([]any); given && strings.Count(location, "-") > 1 && !slices.Contains(zones, any(location)) {
		body["locations"] = append(zones, location)
	}
}

func createCluster(c *client, where place, r executors.Resource[cluster], body document) request {
	body["initialClusterVersion"] = body["currentMasterVersion"]
	delete(body, "currentMasterVersion")
	if body["initialClusterVersion"] == nil && r.Want.NodeVersion != nil {
		// The first nodes get the control plane's version.
		body["initialClusterVersion"] = *r.Want.NodeVersion
	}
	addOwnZone(body, where.scope[0])
	if value(r.Want.NetworkingMode) == "ROUTES" {
		put(body, "ipAllocationPolicy.useRoutes", true)
	} else {
		put(body, "ipAllocationPolicy.useIpAliases", true)
	}
	if !value(r.Want.EnableAutopilot) {
		put(body, "nodeConfig.resourceLabels."+firstPoolLabel, "true")
		body["initialNodeCount"] = max(number(body["initialNodeCount"]), 1)
	}
	create := &container.CreateClusterRequest{Cluster: sdk[container.Cluster](merged(nil, body))}
	return call("container:clusters.create", c.container.Clusters.Create(where.parent(), create))
}

var clusterMapping = mappingOf[cluster]()

func updateCluster(c *client, u *change[cluster]) request {
	api := c.container.Clusters
	addOwnZone(u.whole, u.scope[0])
	// These declared maps are the whole map.
	for _, name := range []string{exclusionsPath, "nodePoolAutoConfig.resourceManagerTags.tags"} {
		if declared := objectAt(u.patch, name); declared != nil {
			put(u.whole, name, declared)
		}
	}
	for _, one := range clusterUpdates {
		if u.touches(one.field) {
			update := document{}
			put(update, one.member, at(u.whole, clusterMapping.pathOf(one.field)))
			return call("container:clusters.update", api.Update(u.full, &container.UpdateClusterRequest{Update: sdk[container.ClusterUpdate](update)}))
		}
	}
	switch {
	case u.touches("loggingService", "monitoringService"):
		// GKE takes these only as a pair.
		pair := &container.ClusterUpdate{DesiredLoggingService: textAt(u.whole, "loggingService"), DesiredMonitoringService: textAt(u.whole, "monitoringService")}
		return call("container:clusters.update", api.Update(u.full, &container.UpdateClusterRequest{Update: pair}))
	case u.touches("nodeConfig", "nodeVersion"):
		return updateDefaultPool(c, u)
	case u.touches("tags"):
		labels := document{"resourceLabels": u.whole["resourceLabels"], "labelFingerprint": u.current["labelFingerprint"]}
		return call("container:clusters.setResourceLabels", api.SetResourceLabels(u.full, sdk[container.SetLabelsRequest](labels)))
	case u.touches("enableLegacyAbac"):
		return call("container:clusters.setLegacyAbac", api.SetLegacyAbac(u.full, sdk[container.SetLegacyAbacRequest](objectAt(u.patch, "legacyAbac"))))
	case u.touches("networkPolicy"):
		return call("container:clusters.setNetworkPolicy", api.SetNetworkPolicy(u.full, sdk[container.SetNetworkPolicyRequest](document{"networkPolicy": u.whole["networkPolicy"]})))
	case u.touches("maintenancePolicy"):
		// A policy has one window.
		switch window := objectAt(u.whole, "maintenancePolicy.window"); {
		case u.Want.MaintenancePolicy.DailyMaintenanceWindow != nil:
			delete(window, "recurringWindow")
		case u.Want.MaintenancePolicy.RecurringWindow != nil:
			delete(window, "dailyMaintenanceWindow")
		}
		return call("container:clusters.setMaintenancePolicy", api.SetMaintenancePolicy(u.full, sdk[container.SetMaintenancePolicyRequest](document{"maintenancePolicy": u.whole["maintenancePolicy"]})))
	case !u.touches("removeDefaultNodePool"):
		return refuse("spec.forProvider.%s cannot change after creation; undo the edit", u.fields[0])
	case at(defaultPoolOf(u.current), "config.resourceLabels."+firstPoolLabel) == nil:
		return refuse("spec.forProvider.removeDefaultNodePool: kedge did not make %s with this cluster, so it leaves it; delete the pool yourself, or take the field out", defaultPool)
	}
	return call("container:nodePools.delete", api.NodePools.Delete(u.full+"/nodePools/"+defaultPool))
}

// updateDefaultPool restates a change of the cluster as one of the pool that it started with.
func updateDefaultPool(c *client, u *change[cluster]) request {
	pool := &change[nodePool]{current: defaultPoolOf(u.current), patch: document{}}
	if pool.current == nil || value(u.have.EnableAutopilot) {
		return refuse("spec.forProvider.nodeConfig and nodeVersion describe %s, which this cluster lacks or leaves to Autopilot; take them out, and use a NodePool", defaultPool)
	}
	pool.full, pool.Want.NodeConfig = u.full+"/nodePools/"+defaultPool, u.Want.NodeConfig
	for _, field := range u.fields {
		if drift.Within(field, "nodeConfig") {
			pool.fields, pool.patch["config"] = append(pool.fields, field), u.patch["nodeConfig"]
		}
	}
	if u.touches("nodeVersion") {
		pool.fields, pool.patch["version"] = append(pool.fields, "version"), *u.Want.NodeVersion
	}
	pool.whole = patched(pool.current, nodePoolMapping.send(c.project, recast[document](pool.Want)), pool.patch)
	return updateNodePool(c, pool)
}
