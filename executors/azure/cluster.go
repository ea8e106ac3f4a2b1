package azure

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/containerservice/armcontainerservice/v9"
	"sigs.k8s.io/yaml"

	"github.com/kedge/kedge/executors"
	"github.com/kedge/kedge/internal/jsonvalue"
)

const (
	criticalTaint = "CriticalAddonsOnly=true:NoSchedule"
	policyAddon   = "azurepolicy"
)

var defaultPoolMapping = mappingOf[defaultPool]()

func clusterType() resourceType {
	return (&armKind[cluster]{
		Definition: executors.Definition[*client, cluster]{
			Schema: upboundSchema("containerservice/KubernetesCluster", twoVersions,
				"aciConnectorLinux", "aiToolchainOperatorEnabled", "bootstrapProfile", "confidentialComputing", "costAnalysisEnabled",
				"edgeZone", "httpApplicationRoutingEnabled", "httpProxyConfig", "ingressApplicationGateway",
				"keyVaultSecretsProvider", "maintenanceWindow", "maintenanceWindowAutoUpgrade", "maintenanceWindowNodeOs", "microsoftDefender",
				"monitorMetrics", "omsAgent", "openServiceMeshEnabled", "serviceMeshProfile",
				"webAppRouting", "workloadAutoscalerProfile"),
			HoldsData: true, Normalize: normalizeCluster,
			Calls: []string{
				callOn(armCluster, "listClusterUserCredential/action"), callOn(armCluster, "resetServicePrincipalProfile/action"),
				callOn(armNodePool, "read"), callOn(armNodePool, "write"),
			},
			Password: &executors.Password[cluster]{Field: "servicePrincipal.clientSecretSecretRef", Alternative: "windowsProfile.adminPasswordSecretRef"},
		},
		armType: armCluster, parentNames: []string{"resourceGroupName"}, tagsPath: "tags", refusesOverwrite: true,
		api: func(c *client) api {
			m := c.clusters
			return api{get: call2(m.Get), list: listAll(m.NewListPager), put: send2(m.BeginCreateOrUpdate), tag: send2(m.BeginUpdateTags), delete: call2(m.BeginDelete)}
		},
		read: readCluster, write: writeCluster, connection: kubeconfig,
		apart: map[string]updater[cluster]{"defaultNodePool": updateDefaultPool, "servicePrincipal": updateClusterSecret},
	}).define()
}

func normalizeCluster(want, have *cluster) {
	want.Version = unlessReached(want.Version, cmp.Or(have.RunningVersion, have.Version))
	if want.DefaultNodePool != nil && have.DefaultNodePool != nil {
		normalizeNodes(&want.DefaultNodePool.nodes, &have.DefaultNodePool.nodes)
	}
	for _, c := range []*cluster{want, have} {
		if key := value(value(c.Linux).SSHKey).KeyData; key != nil {
			*key = strings.TrimSpace(*key)
		}
		if until, err := time.Parse(time.RFC3339, value(value(c.UpgradeOverride).Until)); err == nil {
			c.UpgradeOverride.Until = new(until.UTC().Format(time.RFC3339))
		}
	}
}

func readCluster(from document, c *cluster, r executors.Resource[cluster]) {
	if from.get("properties.securityProfile.azureKeyVaultKms.enabled") != true {
		c.KeyManagement = nil
	}
	if at, _, _ := parseAddress(from.text("id")); c.NodeGroup != nil {
		c.NodeGroupID = new(address{at.subscription, armGroup, []string{*c.NodeGroup}}.String())
	}
	// A cluster that has a managed identity shows this in place of a principal.
	if value(value(c.ServicePrincipal).ClientID) == "msi" {
		c.ServicePrincipal = nil
	}
	// The portal and the CLI spell an add-on's name differently, and AKS keeps either.
	for name, addon := range asDocument(from.get("properties.addonProfiles")) {
		if strings.EqualFold(name, policyAddon) {
			c.AzurePolicy = new(asDocument(addon)["enabled"] == true)
		}
	}
	// AKS has no default pool. It is the one that the spec names or, if it names none, the first system pool.
	pools, name := poolsOf(from), value(value(r.Want.DefaultNodePool).Name)
	at := slices.IndexFunc(pools, func(pool document) bool {
		return pool.text("name") == name || name == "" && pool.text("properties.mode") == "System"
	})
	if at < 0 {
		return
	}
	pool, _ := jsonvalue.As[defaultPool](defaultPoolMapping.read(pools[at]))
	pool.OnlyCritical = new(slices.Contains(items(pools[at].get("properties.nodeTaints")), any(criticalTaint)))
	pool.settle()
	c.DefaultNodePool = &pool
}

func writeCluster(want cluster, onto document, how writing) error {
	if want.SKUTier != nil {
		onto.fill("sku.name", "Base")
	}
	if want.ActiveDirectory != nil {
		onto.set("properties.aadProfile.managed", true)
	}
	if want.KeyManagement != nil {
		onto.set("properties.securityProfile.azureKeyVaultKms.enabled", true)
	}
	if want.AzurePolicy != nil {
		maps.DeleteFunc(asDocument(onto.get("properties.addonProfiles")), func(name string, _ any) bool {
			return name != policyAddon && strings.EqualFold(name, policyAddon)
		})
	}
	if value(want.Windows).GMSA != nil {
		onto.set("properties.windowsProfile.gmsaProfile.enabled", true)
	}
	if how.creating {
		path, err := secretPath(want)
		if err != nil {
			return err
		}
		if path != "" {
			onto.set(path, how.password)
		}
		onto.fill("properties.enableRBAC", true)
		pool := document{}
		if err := writeDefaultPool(value(want.DefaultNodePool), pool, how); err != nil {
			return err
		}
		pool.set("properties.name", pool["name"])
		onto.set("properties.agentPoolProfiles", []any{pool["properties"]})
	}
	return nil
}

func writeDefaultPool(want defaultPool, pool document, how writing) error {
	defaultPoolMapping.write(documentOf(want), pool)
	if want.OnlyCritical != nil {
		taints := slices.DeleteFunc(append([]any{}, items(pool.get("properties.nodeTaints"))...), func(taint any) bool { return taint == criticalTaint })
		if *want.OnlyCritical {
			taints = append(taints, criticalTaint)
		}
		pool.set("properties.nodeTaints", taints)
	}
	return completePool(want.nodes, pool, how, "System")
}

// updateDefaultPool uses the pool's own call, since the cluster's refuses most changes to pools.
func updateDefaultPool(ctx context.Context, c *client, at address, r executors.Resource[cluster], have cluster) error {
	want := r.Want
	if have.DefaultNodePool == nil {
		return refusedf("the cluster has no pool called %q; name one of its system pools in spec.forProvider.defaultNodePool.name", value(value(want.DefaultNodePool).Name))
	}
	at.armType, at.names = armNodePool, append(slices.Clone(at.names), value(value(have.DefaultNodePool).Name))
	return rewrite(ctx, call3(c.pools.Get), send3(c.pools.BeginCreateOrUpdate), at, func(pool document) error {
		return writeDefaultPool(value(want.DefaultNodePool), pool, writing{})
	})
}

const principalSecret, windowsPassword = "properties.servicePrincipalProfile.secret", "properties.windowsProfile.adminPassword"

// secretPath returns where a cluster's one secret goes, if it has one.
func secretPath(want cluster) (string, error) {
	switch principal, windows := value(want.ServicePrincipal).Secret != nil, value(want.Windows).Password != nil; {
	case principal && windows:
		return "", invalidf("spec.forProvider cannot have both servicePrincipal and windowsProfile; give the cluster an identity in place of the principal")
	case principal:
		return principalSecret, nil
	case windows:
		return windowsPassword, nil
	}
	return "", nil
}

// updateClusterSecret sends a new principal, its new secret, or a new password for Windows nodes.
func updateClusterSecret(ctx context.Context, c *client, at address, r executors.Resource[cluster], _ cluster) error {
	switch path, err := secretPath(r.Want); {
	case err != nil:
		return err
	case r.Password == "", path != principalSecret && r.Want.ServicePrincipal != nil:
		return refusedf("spec.forProvider.servicePrincipal cannot be changed without the secret that its clientSecretSecretRef names")
	case path == principalSecret:
		profile := armcontainerservice.ManagedClusterServicePrincipalProfile{ClientID: r.Want.ServicePrincipal.ClientID, Secret: &r.Password}
		_, err := c.clusters.BeginResetServicePrincipalProfile(ctx, at.group(), at.name(), profile, nil)
		return err
	}
	return rewrite(ctx, call2(c.clusters.Get), send2(c.clusters.BeginCreateOrUpdate), at, func(current document) error {
		current.set(windowsPassword, r.Password)
		return nil
	})
}

func kubeconfig(ctx context.Context, c *client, at address, _ cluster) (map[string]string, error) {
	reply, err := c.clusters.ListClusterUserCredentials(ctx, at.group(), at.name(), nil)
	if err != nil || len(reply.Kubeconfigs) == 0 {
		return nil, err
	}
	raw := value(reply.Kubeconfigs[0]).Value
	var file struct {
		Clusters []struct {
			Cluster struct {
				Authority []byte `json:"certificate-authority-data"`
			}
		}
		Users []struct {
			User struct {
				Certificate []byte `json:"client-certificate-data"`
				Key         []byte `json:"client-key-data"`
			}
		}
	}
	// The parser's own error could quote a key.
	if yaml.Unmarshal(raw, &file) != nil || len(file.Clusters) == 0 || len(file.Users) == 0 {
		return nil, errors.New("the kubeconfig that Azure gave cannot be read")
	}
	return map[string]string{
		"kubeconfig": string(raw), "attribute.kube_config_raw": string(raw),
		"kubeconfig.clustercacertificate": string(file.Clusters[0].Cluster.Authority),
		"kubeconfig.clientcertificate":    string(file.Users[0].User.Certificate), "kubeconfig.clientkey": string(file.Users[0].User.Key),
	}, nil
}
