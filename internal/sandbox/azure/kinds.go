package azure

import (
	"cmp"
	"fmt"
	"net/http"
	"strings"
)

// kind is what sets one type of resource apart.
type kind struct {
	armType, notFound string
	// defaults is JSON that lies under what is sent, with NAME for the resource's name.
	defaults string
	// These are paths: to what a create needs, what cannot change, and what a PATCH replaces whole.
	required, fixed, replaced []string
	// exclusive are paths of which one PATCH may change only one.
	exclusive []string
	// state and etag are the paths at which it shows those.
	state, etag string
	// inline is the path at which it holds its children of that type.
	inline, children string
	// slow are the methods that start an operation.
	slow []string
	// accepts kinds answer a slow write with 202 and no body, and locationOnly ones give no Azure-AsyncOperation.
	accepts, locationOnly bool
	// locksParent kinds take turns with their parent and siblings.
	locksParent bool
	// showsLocation kinds say "West Europe".
	showsLocation bool
	finish        func(s *Server, r *resource) *reply
}

const provisioningState = "properties.provisioningState"

var (
	versions = map[string][]string{
		"resources": {"2022-12-01", "2025-04-01"}, "network": {"2025-03-01"}, "storage": {"2025-01-01"},
		"dbforpostgresql": {"2024-08-01"}, "containerservice": {"2026-01-01"}, "cache": {"2023-04-01", "2024-11-01"},
	}
	displayNames = map[string]string{"westeurope": "West Europe", "northeurope": "North Europe", "eastus": "East US", "westus": "West US"}

	putAndDelete = []string{http.MethodPut, http.MethodDelete}
	everyWrite   = []string{http.MethodPut, http.MethodPatch, http.MethodDelete}
)

var (
	groups = &kind{
		armType: "Microsoft.Resources/resourceGroups", notFound: "ResourceGroupNotFound", required: []string{"location"},
		state: provisioningState, slow: []string{http.MethodDelete}, locationOnly: true,
	}
	networks = &kind{
		armType: "Microsoft.Network/virtualNetworks", required: []string{"location", "properties.addressSpace.addressPrefixes"},
		state: provisioningState, etag: "etag", slow: putAndDelete, inline: "properties.subnets", children: "subnets",
		defaults: `{"properties": {"resourceGuid": "00000000-0000-4000-8000-000000000e70", "enableDdosProtection": false,
			"privateEndpointVNetPolicies": "Disabled", "virtualNetworkPeerings": []}}`,
	}
	subnets = &kind{
		armType: networks.armType + "/subnets", notFound: "NotFound", state: provisioningState, etag: "etag", slow: putAndDelete, locksParent: true,
		defaults: `{"properties": {"delegations": [], "privateEndpointNetworkPolicies": "Disabled", "privateLinkServiceNetworkPolicies": "Enabled"}}`,
		finish:   finishSubnet,
	}
	accounts = &kind{
		armType: "Microsoft.Storage/storageAccounts", required: []string{"location", "kind", "sku.name"}, replaced: []string{"properties.networkAcls"},
		state: provisioningState, slow: []string{http.MethodPut}, accepts: true, locationOnly: true, finish: finishAccount,
		defaults: `{"tags": {}, "properties": {"accessTier": "Hot", "minimumTlsVersion": "TLS1_0", "supportsHttpsTrafficOnly": true,
			"allowBlobPublicAccess": false, "allowCrossTenantReplication": false, "privateEndpointConnections": [], "statusOfPrimary": "available",
			"keyCreationTime": {"key1": "2024-01-01T00:00:00.1234567Z", "key2": "2024-01-01T00:00:00.1234567Z"},
			"networkAcls": {"bypass": "AzureServices", "defaultAction": "Allow", "ipRules": [], "virtualNetworkRules": []},
			"encryption": {"keySource": "Microsoft.Storage", "services": {"blob": {"enabled": true, "keyType": "Account"}, "file": {"enabled": true, "keyType": "Account"}}},
			"primaryEndpoints": {"blob": "https://NAME.blob.core.windows.net/", "dfs": "https://NAME.dfs.core.windows.net/", "file": "https://NAME.file.core.windows.net/",
				"queue": "https://NAME.queue.core.windows.net/", "table": "https://NAME.table.core.windows.net/", "web": "https://NAME.z6.web.core.windows.net/"}}}`,
	}
	blobServices = &kind{
		armType:  accounts.armType + "/blobServices",
		defaults: `{"properties": {"cors": {"corsRules": []}, "deleteRetentionPolicy": {"enabled": false, "allowPermanentDelete": false}}}`,
	}
	fileServices = &kind{
		armType:  accounts.armType + "/fileServices",
		defaults: `{"properties": {"cors": {"corsRules": []}, "protocolSettings": {"smb": {}}, "shareDeleteRetentionPolicy": {"enabled": true, "days": 7}}}`,
		finish:   finishFileService,
	}
	queueServices = &kind{armType: accounts.armType + "/queueServices", defaults: `{"properties": {"cors": {"corsRules": []}}}`}
	containers    = &kind{
		armType: blobServices.armType + "/containers", notFound: "ContainerNotFound", etag: "etag", replaced: []string{"properties.metadata"},
		defaults: `{"properties": {"publicAccess": "None", "defaultEncryptionScope": "$account-encryption-key", "denyEncryptionScopeOverride": false,
			"deleted": false, "hasImmutabilityPolicy": false, "hasLegalHold": false, "leaseState": "Available", "leaseStatus": "Unlocked"}}`,
	}
	servers = &kind{
		armType: "Microsoft.DBforPostgreSQL/flexibleServers", state: "properties.state", slow: everyWrite, accepts: true, showsLocation: true,
		required: []string{"location", "sku.name", "sku.tier", "properties.version", "properties.storage.storageSizeGB", "properties.administratorLoginPassword"},
		fixed:    []string{"properties.administratorLogin"}, finish: finishServer,
		exclusive: []string{"sku", "properties.highAvailability", "properties.version"},
		defaults: `{"properties": {"fullyQualifiedDomainName": "NAME.postgres.database.azure.com", "minorVersion": "6", "availabilityZone": "1",
			"storage": {"autoGrow": "Disabled", "tier": "P4", "iops": 120}, "authConfig": {"activeDirectoryAuth": "Disabled", "passwordAuth": "Enabled"},
			"backup": {"backupRetentionDays": 7, "geoRedundantBackup": "Disabled"}, "network": {"publicNetworkAccess": "Enabled"},
			"dataEncryption": {"type": "SystemManaged"}, "highAvailability": {"mode": "Disabled", "state": "NotEnabled"}, "replicationRole": "Primary",
			"maintenanceWindow": {"customWindow": "Disabled", "dayOfWeek": 0, "startHour": 0, "startMinute": 0}}}`,
	}
	databases = &kind{
		armType: servers.armType + "/databases", slow: putAndDelete, accepts: true, locksParent: true,
		finish: func(_ *Server, r *resource) *reply {
			set(r.body, "properties.charset", strings.ToUpper(text(r.body, "properties.charset")))
			return nil
		},
	}
	firewallRules = &kind{
		armType: servers.armType + "/firewallRules", slow: putAndDelete, accepts: true, locksParent: true,
		required: []string{"properties.startIpAddress", "properties.endIpAddress"},
	}
	clusters = &kind{
		armType: "Microsoft.ContainerService/managedClusters", state: provisioningState, etag: "eTag", slow: everyWrite,
		required: []string{"location", "properties.agentPoolProfiles"}, fixed: []string{"properties.dnsPrefix"},
		inline: "properties.agentPoolProfiles", children: "agentPools", finish: finishCluster,
		defaults: `{"sku": {"name": "Base", "tier": "Free"}, "properties": {"kubernetesVersion": "1.32", "fqdn": "NAME-0a1b2c3d.hcp.westeurope.azmk8s.io",
			"nodeResourceGroup": "MC_NAME", "maxAgentPools": 100, "powerState": {"code": "Running"}, "supportPlan": "KubernetesOfficial",
			"servicePrincipalProfile": {"clientId": "msi"}, "oidcIssuerProfile": {"enabled": false}, "autoUpgradeProfile": {"nodeOSUpgradeChannel": "NodeImage"},
			"storageProfile": {"diskCSIDriver": {"enabled": true}, "fileCSIDriver": {"enabled": true}, "snapshotController": {"enabled": true}},
			"networkProfile": {"networkPlugin": "azure", "networkPluginMode": "overlay", "loadBalancerSku": "Standard", "outboundType": "loadBalancer",
				"podCidr": "10.244.0.0/16", "serviceCidr": "10.0.0.0/16", "dnsServiceIP": "10.0.0.10", "ipFamilies": ["IPv4"]}}}`,
	}
	pools = &kind{
		armType: clusters.armType + "/agentPools", notFound: "NotFound", state: provisioningState, etag: "properties.eTag", slow: putAndDelete, locksParent: true,
		fixed: []string{"properties.vmSize"}, finish: finishPool,
		defaults: `{"properties": {"osType": "Linux", "osSKU": "Ubuntu", "osDiskSizeGB": 128, "osDiskType": "Managed", "kubeletDiskType": "OS", "maxPods": 250,
			"enableAutoScaling": false, "enableFIPS": false, "orchestratorVersion": "1.32", "powerState": {"code": "Running"},
			"nodeImageVersion": "AKSUbuntu-2204gen2containerd-202501.12.0", "upgradeSettings": {"maxSurge": "10%"}}}`,
	}
	caches = &kind{
		armType: "Microsoft.Cache/redis", state: provisioningState, slow: everyWrite, showsLocation: true, replaced: []string{"properties.sku"},
		required: []string{"location", "properties.sku.name", "properties.sku.family", "properties.sku.capacity"}, finish: finishCache,
		exclusive: []string{"identity", "properties.sku", "properties.publicNetworkAccess", "properties.redisVersion"},
		defaults: `{"properties": {"redisVersion": "6.0", "hostName": "NAME.redis.cache.windows.net", "port": 6379, "sslPort": 6380, "accessKeys": null,
			"enableNonSslPort": false, "publicNetworkAccess": "Enabled", "disableAccessKeyAuthentication": false, "linkedServers": [],
			"redisConfiguration": {"maxclients": "1000", "maxmemory-reserved": "125", "maxfragmentationmemory-reserved": "125", "maxmemory-delta": "125"}}}`,
	}

	kinds = []*kind{groups, networks, subnets, accounts, blobServices, fileServices, queueServices, containers, servers, databases, firewallRules, clusters, pools, caches}
)

func kindOf(armType string) *kind {
	for _, k := range kinds {
		if strings.EqualFold(k.armType, armType) {
			return k
		}
	}
	return nil
}

func finishSubnet(_ *Server, r *resource) *reply {
	if (get(r.body, "properties.addressPrefix") == nil) == (get(r.body, "properties.addressPrefixes") == nil) {
		return refuse(http.StatusBadRequest, "InvalidRequestFormat", "A subnet needs one of addressPrefix and addressPrefixes.")
	}
	for _, endpoint := range objects(r.body, "properties.serviceEndpoints") {
		merge(endpoint, parse(`{"locations": ["westeurope", "northeurope"], "provisioningState": "Succeeded"}`))
	}
	for _, delegation := range objects(r.body, "properties.delegations") {
		delegation["id"] = r.id + "/delegations/" + text(delegation, "name")
		merge(delegation, parse(`{"properties": {"actions": ["Microsoft.Network/virtualNetworks/subnets/join/action"], "provisioningState": "Succeeded"}}`))
	}
	return nil
}

func finishAccount(s *Server, r *resource) *reply {
	for _, other := range s.resources {
		if other.kind.armType == r.kind.armType && other.id != r.id && nameOf(other.id) == nameOf(r.id) {
			return refuse(http.StatusConflict, "StorageAccountAlreadyTaken", "The storage account named %s is already taken.", nameOf(r.id))
		}
	}
	if name := nameOf(r.id); len(name) < 3 || len(name) > 24 || strings.Trim(name, "abcdefghijklmnopqrstuvwxyz0123456789") != "" {
		return refuse(http.StatusBadRequest, "AccountNameInvalid", "%s is not a valid storage account name: it needs 3 to 24 lower-case letters and digits.", name)
	}
	if strings.Contains(text(r.body, "identity.type"), " ") {
		return refuse(http.StatusBadRequest, "InvalidRequestContent", "The identity type is not one of those allowed.")
	}
	tier, _, _ := strings.Cut(text(r.body, "sku.name"), "_")
	set(r.body, "sku.tier", tier)
	set(r.body, "properties.primaryLocation", r.body["location"])
	for _, rule := range append(objects(r.body, "properties.networkAcls.ipRules"), objects(r.body, "properties.networkAcls.virtualNetworkRules")...) {
		rule["action"] = "Allow"
	}
	return nil
}

func finishFileService(s *Server, r *resource) *reply {
	if get(r.body, "properties.protocolSettings.smb.multichannel") != nil && text(s.find(r.parent).body, "sku.tier") != "Premium" {
		return refuse(http.StatusConflict, "FeatureNotSupportedForAccount", "SMB Multichannel is not supported for the account.")
	}
	return nil
}

func finishServer(_ *Server, r *resource) *reply {
	switch {
	case text(r.body, "properties.createMode") == "Replica":
		set(r.body, "properties.replicationRole", "AsyncReplica")
	case text(r.body, "properties.replicationRole") == "None":
		set(r.body, "properties.replicationRole", "Primary")
	}
	set(r.body, "properties.administratorLoginPassword", nil)
	set(r.body, "properties.createMode", nil)
	return nil
}

// withPatch turns a minor version into the one that runs.
func withPatch(version string) string {
	if strings.Count(version, ".") == 1 {
		return version + ".5"
	}
	return version
}

func finishCluster(_ *Server, r *resource) *reply {
	if get(r.body, "identity.type") == nil && text(r.body, "properties.servicePrincipalProfile.clientId") == "msi" {
		return refuse(http.StatusBadRequest, "InvalidParameter", "A cluster needs an identity or a service principal.")
	}
	set(r.body, "properties.servicePrincipalProfile.secret", nil)
	set(r.body, "properties.windowsProfile.adminPassword", nil)
	set(r.body, "properties.currentKubernetesVersion", withPatch(text(r.body, "properties.kubernetesVersion")))
	return nil
}

func finishPool(_ *Server, r *resource) *reply {
	if get(r.body, "properties.enableAutoScaling") != true && cmp.Or(get(r.body, "properties.minCount"), get(r.body, "properties.maxCount")) != nil {
		return refuse(http.StatusBadRequest, "InvalidParameter", "minCount and maxCount need enableAutoScaling.")
	}
	set(r.body, "properties.currentOrchestratorVersion", withPatch(text(r.body, "properties.orchestratorVersion")))
	return nil
}

func finishCache(_ *Server, r *resource) *reply {
	for _, setting := range []string{"rdb-backup-enabled", "aof-backup-enabled"} {
		if get(r.body, "properties.redisConfiguration."+setting) != nil && text(r.body, "properties.sku.name") != "Premium" {
			return refuse(http.StatusBadRequest, "BadRequest", "The setting '%s' requires a Premium sku.", setting)
		}
	}
	if version := text(r.body, "properties.redisVersion"); !strings.Contains(version, ".") {
		set(r.body, "properties.redisVersion", fmt.Sprint(version, ".0"))
	}
	return nil
}
