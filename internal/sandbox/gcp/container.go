package gcp

import (
	"cmp"
	"encoding/base64"
	"net/http"
	"path"
	"strings"
)

const (
	gkeVersion   = "1.33.5-gke.1080000"
	nodeDefaults = "nodePoolDefaults.nodeConfigDefaults."
)

var gkeStates = [4]string{"PROVISIONING", "RUNNING", "RECONCILING", "STOPPING"}

// These give where the members of an update go, if not to the member of the same name.
var (
	clusterTargets = map[string]string{
		"masterVersion": "currentMasterVersion", "clusterAutoscaling": "autoscaling", "enablePrivateEndpoint": "privateClusterConfig.enablePrivateEndpoint",
		"defaultEnablePrivateNodes": "privateClusterConfig.enablePrivateNodes", "intraNodeVisibilityConfig": "networkConfig.enableIntraNodeVisibility",
		"defaultSnatStatus": "networkConfig.defaultSnatStatus", "dnsConfig": "networkConfig.dnsConfig", "gatewayApiConfig": "networkConfig.gatewayApiConfig",
		"inTransitEncryptionConfig": "networkConfig.inTransitEncryptionConfig", "privateIpv6GoogleAccess": "networkConfig.privateIpv6GoogleAccess",
		"serviceExternalIpsConfig": "networkConfig.serviceExternalIpsConfig", "enableFqdnNetworkPolicy": "networkConfig.enableFqdnNetworkPolicy",
		"enableCiliumClusterwideNetworkPolicy": "networkConfig.enableCiliumClusterwideNetworkPolicy", "autopilotWorkloadPolicyConfig": "autopilot.workloadPolicyConfig",
		"autopilotClusterPolicyConfig": "autopilot.clusterPolicyConfig", "privilegedAdmissionConfig": "autopilot.privilegedAdmissionConfig",
		"nodePoolAutoConfigLinuxNodeConfig": "nodePoolAutoConfig.linuxNodeConfig", "nodePoolAutoConfigNetworkTags": "nodePoolAutoConfig.networkTags",
		"nodePoolAutoConfigKubeletConfig": "nodePoolAutoConfig.nodeKubeletConfig", "nodePoolAutoConfigResourceManagerTags": "nodePoolAutoConfig.resourceManagerTags",
		"containerdConfig": nodeDefaults + "containerdConfig", "gcfsConfig": nodeDefaults + "gcfsConfig",
		"nodeKubeletConfig": nodeDefaults + "nodeKubeletConfig", "nodePoolLoggingConfig": nodeDefaults + "loggingConfig",
	}
	poolTargets = map[string]string{"nodeVersion": "version", "locations": "locations", "upgradeSettings": "upgradeSettings"}
)

func replace(name string) func(doc, body document) {
	return func(doc, body document) { put(doc, name, body[name]) }
}

// fullVersion gives a minor version its latest patch.
func fullVersion(version string) string {
	if strings.Count(version, ".") == 1 {
		return version + ".5-gke.1080000"
	}
	return cmp.Or(strings.TrimPrefix(version, "latest"), gkeVersion)
}

var clusters = &collection{
	api: "container", pattern: "locations/*/clusters", listKey: "clusters", wrapper: "cluster", unpaged: true, stateField: "status", states: gkeStates,
	settle: settleCluster,
	refuse: func(_ *Server, r *request, doc document) *reply {
		switch {
		case at(r.body, "update.desiredLoggingService") != nil || at(r.body, "update.desiredMonitoringService") != nil:
			if len(object(r.body, "update")) != 2 {
				return invalid("The logging and monitoring services can only be set together.")
			}
		case r.verb == "update" && len(object(r.body, "update")) != 1:
			return invalid("Exactly one field of the update must be set.")
		case r.verb == "setResourceLabels" && r.body["labelFingerprint"] != doc["labelFingerprint"]:
			return refusal(http.StatusBadRequest, "FAILED_PRECONDITION", "", "Labels could not be set due to fingerprint mismatch.")
		}
		return nil
	},
	verbs: map[string]func(doc, body document){
		"setResourceLabels": replace("resourceLabels"), "setNetworkPolicy": replace("networkPolicy"), "setMaintenancePolicy": replace("maintenancePolicy"),
		"setLegacyAbac": func(doc, body document) { doc["legacyAbac"] = body },
		"update": func(doc, body document) {
			for name, value := range object(body, "update") {
				name = strings.TrimPrefix(name, "desired")
				switch name = strings.ToLower(name[:1]) + name[1:]; name {
				case "privateClusterConfig":
					merge(doc, document{name: value})
				case "intraNodeVisibilityConfig":
					put(doc, clusterTargets[name], value.(document)["enabled"])
				default:
					put(doc, cmp.Or(clusterTargets[name], name), value)
				}
			}
		},
	},
	view: func(s *Server, key string, doc document) {
		for _, pool := range s.keys(key + "/nodePools") {
			doc["nodePools"] = append(list(doc, "nodePools"), s.shown(nodePools, pool))
		}
	},
}

func settleCluster(s *Server, name string, doc document) {
	location, isNew := path.Base(parentOf(name)), doc["selfLink"] == nil
	zones := `["` + location + `"]`
	if strings.Count(location, "-") == 1 {
		zones = `["` + location + `-a", "` + location + `-b", "` + location + `-c"]`
	}
	fallBack(doc, `{"network": "default", "subnetwork": "default", "locations": `+zones+`, "endpoint": "203.0.113.20", "createTime": "`+s.timestamp()+`",
		"clusterIpv4Cidr": "10.4.0.0/14", "servicesIpv4Cidr": "34.118.224.0/20", "ipAllocationPolicy": {"clusterIpv4CidrBlock": "10.4.0.0/14", "stackType": "IPV4"},
		"loggingService": "logging.googleapis.com/kubernetes", "monitoringService": "monitoring.googleapis.com/kubernetes", "releaseChannel": {"channel": "REGULAR"},
		"addonsConfig": {"kubernetesDashboard": {"disabled": true}, "networkPolicyConfig": {"disabled": true}, "gcePersistentDiskCsiDriverConfig": {"enabled": true}},
		"shieldedNodes": {"enabled": true}, "databaseEncryption": {"state": "DECRYPTED"}, "defaultMaxPodsConstraint": {"maxPodsPerNode": "110"}, "legacyAbac": {},
		"masterAuth": {"clusterCaCertificate": "`+base64.StdEncoding.EncodeToString([]byte(certificate))+`"}}`)
	doc["location"], doc["selfLink"], doc["labelFingerprint"] = location, "https://container.googleapis.com/v1/"+name, digest(s.fingerprint())
	doc["network"], doc["subnetwork"] = path.Base(text(doc, "network")), path.Base(text(doc, "subnetwork"))
	doc["currentMasterVersion"] = fullVersion(cmp.Or(text(doc, "currentMasterVersion"), text(doc, "initialClusterVersion")))
	if isNew {
		pool := document{"name": "default-pool", "status": "RUNNING"}
		merge(pool, document{"config": doc["nodeConfig"], "initialNodeCount": doc["initialNodeCount"]})
		s.store(nodePools, "container/"+name+"/nodePools/default-pool", pool)
	}
}

var nodePools = &collection{
	api: "container", pattern: "locations/*/clusters/*/nodePools", listKey: "nodePools", wrapper: "nodePool", nested: true, unpaged: true, stateField: "status", states: gkeStates,
	settle: func(s *Server, name string, doc document) {
		cluster := s.resources["container/"+parentOf(name)]
		fallBack(doc, `{"version": "`+text(cluster, "currentMasterVersion")+`", "management": {"autoRepair": true, "autoUpgrade": true}, "maxPodsConstraint": {"maxPodsPerNode": "110"},
			"upgradeSettings": {"maxSurge": 1, "strategy": "SURGE"}, "config": {"machineType": "e2-medium", "diskSizeGb": 100, "diskType": "pd-balanced", "imageType": "COS_CONTAINERD",
			"serviceAccount": "default", "metadata": {"disable-legacy-endpoints": "true"}, "resourceLabels": {"goog-gke-node-pool-provisioning-model": "on-demand"},
			"shieldedInstanceConfig": {"enableIntegrityMonitoring": true}}}`)
		if doc["locations"] == nil {
			doc["locations"] = cluster["locations"]
		}
		if at(doc, "autoscaling.enabled") == true {
			fallBack(doc, `{"autoscaling": {"locationPolicy": "BALANCED"}}`)
		}
		var groups []any
		for _, zone := range list(doc, "locations") {
			groups = append(groups, computeRoot+path.Join("projects", strings.Split(name, "/")[1], "zones", zone.(string), "instanceGroupManagers", groupName(name)))
		}
		doc["version"], doc["instanceGroupUrls"], doc["selfLink"] = fullVersion(text(doc, "version")), groups, "https://container.googleapis.com/v1/"+name
		put(doc, "config.imageType", strings.ToUpper(text(doc, "config.imageType")))
	},
	verbs: map[string]func(doc, body document){
		"setAutoscaling": replace("autoscaling"), "setManagement": replace("management"),
		"setSize": func(doc, body document) { doc["size"] = body["nodeCount"] },
		"update": func(doc, body document) {
			for name, value := range body {
				switch name {
				case "labels", "resourceLabels":
					value = at(body, name+".labels")
				case "tags", "taints":
					value = at(body, name+"."+name)
				case "diskSizeGb":
					value = parse(`{"n": ` + text(body, name) + `}`)["n"]
				case "nodeNetworkConfig":
					merge(doc, document{"networkConfig": value})
					continue
				}
				put(doc, cmp.Or(poolTargets[name], "config."+name), value)
			}
		},
	},
	// Only a pool's instance groups tell its size.
	view: func(_ *Server, _ string, doc document) { delete(doc, "size") },
}

var instanceGroups = &collection{api: "compute", pattern: "zones/*/instanceGroupManagers"}

func groupName(pool string) string { return "gke-" + digest(pool) + "-grp" }

func (s *Server) getInstanceGroup(r *request) *reply {
	for _, key := range s.keys("container/projects/" + r.project() + "/locations/*/clusters/*/nodePools") {
		if pool := s.resources[key]; r.verb == "get" && groupName(strings.TrimPrefix(key, "container/")) == path.Base(r.path) {
			return ok(document{"name": path.Base(r.path), "targetSize": cmp.Or(pool["size"], pool["initialNodeCount"])})
		}
	}
	return notFound(r.path)
}
