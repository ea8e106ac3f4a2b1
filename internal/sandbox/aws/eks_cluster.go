package aws

import (
	"cmp"
	"encoding/base64"
	"slices"
	"strings"
)

// kubernetesVersions are those on offer, oldest first. The last but one is the default.
var kubernetesVersions = []string{"1.28", "1.29", "1.30", "1.31", "1.32", "1.33", "1.34", "1.35"}

var (
	authenticationModes = []string{"CONFIG_MAP", "API_AND_CONFIG_MAP", "API"}
	clusterLogTypes     = []string{"api", "audit", "authenticator", "controllerManager", "scheduler"}
)

type eksCluster struct {
	eksResource
	clusterConfig
	Name, Arn, RoleArn, Version, PlatformVersion, Endpoint string
	KubernetesNetworkConfig                                struct{ IpFamily, ServiceIpv4Cidr string }
	EncryptionConfig                                       []clusterEncryption
	CertificateAuthority                                   struct{ Data string }
	Identity                                               struct{ Oidc struct{ Issuer string } }

	nodegroups    table[nodegroup]
	addons        table[addon]
	updates       table[eksUpdate]
	podIdentities table[podIdentity]
}

// clusterConfig is what UpdateClusterConfig changes, one member at a time.
type clusterConfig struct {
	ResourcesVpcConfig        *clusterVPC
	Logging                   *clusterLogging
	AccessConfig              *struct{ AuthenticationMode string }
	UpgradePolicy             *struct{ SupportType string }
	ControlPlaneScalingConfig *struct{ Tier string }
	DeletionProtection        *bool
}

type clusterVPC struct {
	SubnetIds, SecurityGroupIds, PublicAccessCidrs []string
	EndpointPublicAccess, EndpointPrivateAccess    *bool
	VpcId, ClusterSecurityGroupId                  string
}

type clusterLogging struct{ ClusterLogging []logSetup }

type logSetup struct {
	Types   []string
	Enabled *bool
}

type clusterEncryption struct {
	Resources []string
	Provider  struct{ KeyArn string }
}

type clusterResult struct{ Cluster *eksCluster }

// with returns the setups as EKS reports them: the enabled types, then the rest.
func (l clusterLogging) with(changes clusterLogging) *clusterLogging {
	on := map[string]bool{}
	for _, setup := range slices.Concat(l.ClusterLogging, changes.ClusterLogging) {
		for _, name := range setup.Types {
			on[name] = valueOr(setup.Enabled, false)
		}
	}
	result := &clusterLogging{}
	for _, enabled := range []bool{true, false} {
		if types := slices.DeleteFunc(slices.Clone(clusterLogTypes), func(name string) bool { return on[name] != enabled }); len(types) > 0 {
			result.ClusterLogging = append(result.ClusterLogging, logSetup{types, &enabled})
		}
	}
	return result
}

func (g *region) changedVPC(have, in clusterVPC) (*clusterVPC, error) {
	have.EndpointPublicAccess = cmp.Or(in.EndpointPublicAccess, have.EndpointPublicAccess)
	have.EndpointPrivateAccess = cmp.Or(in.EndpointPrivateAccess, have.EndpointPrivateAccess)
	if in.PublicAccessCidrs != nil {
		have.PublicAccessCidrs = in.PublicAccessCidrs
	}
	if in.SubnetIds != nil {
		have.SubnetIds, have.SecurityGroupIds = in.SubnetIds, in.SecurityGroupIds
	}
	zones := map[string]bool{}
	for _, id := range have.SubnetIds {
		s := g.subnets[id]
		if s == nil {
			return nil, eksInvalid("The subnet ID '%s' does not exist", id)
		}
		have.VpcId, zones[s.AvailabilityZone] = s.VpcId, true
	}
	switch {
	case len(zones) < 2:
		return nil, eksInvalid("Subnets specified must be in at least two different AZs")
	case !*have.EndpointPublicAccess && !*have.EndpointPrivateAccess:
		return nil, eksInvalid("Private and public endpoint access cannot both be false")
	}
	return &have, nil
}

func createEKSCluster(r *request, in *struct {
	clusterConfig
	Name, RoleArn, Version  string
	KubernetesNetworkConfig struct{ IpFamily, ServiceIpv4Cidr string }
	EncryptionConfig        []clusterEncryption
	Tags                    map[string]string
}) (any, error) {
	version := cmp.Or(in.Version, kubernetesVersions[len(kubernetesVersions)-2])
	vpc, err := r.region.changedVPC(clusterVPC{
		EndpointPublicAccess: new(true), EndpointPrivateAccess: new(false), PublicAccessCidrs: []string{"0.0.0.0/0"}, ClusterSecurityGroupId: ec2ID("sg"),
	}, valueOr(in.ResourcesVpcConfig, clusterVPC{}))
	switch err = cmp.Or(err, r.checkEKSRole(in.RoleArn)); {
	case err != nil:
		return nil, err
	case r.region.clusters[in.Name] != nil:
		return nil, eksInUse("Cluster already exists with name: %s", in.Name)
	case !slices.Contains(kubernetesVersions, version):
		return nil, eksInvalid("unsupported Kubernetes version %s", version)
	}
	c := &eksCluster{
		Name: in.Name, Arn: r.region.arn("eks", "cluster/"+in.Name), RoleArn: in.RoleArn, Version: version, PlatformVersion: "eks.7",
		EncryptionConfig: in.EncryptionConfig, eksResource: eksResource{Tags: in.Tags},
		nodegroups: table[nodegroup]{}, addons: table[addon]{}, updates: table[eksUpdate]{}, podIdentities: table[podIdentity]{},
		clusterConfig: clusterConfig{
			ResourcesVpcConfig: vpc, Logging: clusterLogging{}.with(valueOr(in.Logging, clusterLogging{})),
			AccessConfig:              cmp.Or(in.AccessConfig, &struct{ AuthenticationMode string }{}),
			UpgradePolicy:             cmp.Or(in.UpgradePolicy, &struct{ SupportType string }{"EXTENDED"}),
			ControlPlaneScalingConfig: cmp.Or(in.ControlPlaneScalingConfig, &struct{ Tier string }{"standard"}),
			DeletionProtection:        cmp.Or(in.DeletionProtection, new(false)),
		},
	}
	c.AccessConfig.AuthenticationMode = cmp.Or(c.AccessConfig.AuthenticationMode, authenticationModes[0])
	c.KubernetesNetworkConfig.IpFamily = cmp.Or(in.KubernetesNetworkConfig.IpFamily, "ipv4")
	c.KubernetesNetworkConfig.ServiceIpv4Cidr = cmp.Or(in.KubernetesNetworkConfig.ServiceIpv4Cidr, "172.20.0.0/16")
	r.region.clusters[c.Name] = c
	id, region := strings.ToUpper(strings.ReplaceAll(newUUID(), "-", "")), r.region.name
	c.begin(r, func() {
		c.Endpoint, c.Identity.Oidc.Issuer = "https://"+id+".gr7."+region+".eks.amazonaws.com", "https://oidc.eks."+region+".amazonaws.com/id/"+id
		c.CertificateAuthority.Data = base64.StdEncoding.EncodeToString([]byte("the sandbox's stand-in for the certificate of " + c.Name))
	})
	return clusterResult{c}, nil
}

func describeEKSCluster(_ *request, c *eksCluster, _ *eksNames) (any, error) {
	return clusterResult{c}, nil
}

func updateClusterConfig(r *request, c *eksCluster, in *struct {
	Name string
	clusterConfig
}) (any, error) {
	vpc := valueOr(in.ResourcesVpcConfig, clusterVPC{})
	given := slices.DeleteFunc([]bool{
		vpc.SubnetIds != nil, vpc.EndpointPublicAccess != nil || vpc.EndpointPrivateAccess != nil || vpc.PublicAccessCidrs != nil,
		in.Logging != nil, in.AccessConfig != nil, in.UpgradePolicy != nil, in.ControlPlaneScalingConfig != nil, in.DeletionProtection != nil,
	}, func(set bool) bool { return !set })
	changed, err := r.region.changedVPC(*c.ResourcesVpcConfig, vpc)
	switch {
	case err != nil:
		return nil, err
	case len(given) != 1:
		return nil, eksInvalid("Only one type of update can be allowed.")
	case in.AccessConfig != nil &&
		slices.Index(authenticationModes, in.AccessConfig.AuthenticationMode) != slices.Index(authenticationModes, c.AccessConfig.AuthenticationMode)+1:
		return nil, eksInvalid("Unsupported authentication mode update from %s to %s", c.AccessConfig.AuthenticationMode, in.AccessConfig.AuthenticationMode)
	}
	return c.update(r, c, "ConfigUpdate", func() {
		c.clusterConfig = clusterConfig{
			changed, c.Logging.with(valueOr(in.Logging, clusterLogging{})), cmp.Or(in.AccessConfig, c.AccessConfig), cmp.Or(in.UpgradePolicy, c.UpgradePolicy),
			cmp.Or(in.ControlPlaneScalingConfig, c.ControlPlaneScalingConfig), cmp.Or(in.DeletionProtection, c.DeletionProtection),
		}
	})
}

func updateClusterVersion(r *request, c *eksCluster, in *struct{ Name, Version string }) (any, error) {
	if slices.Index(kubernetesVersions, in.Version) != slices.Index(kubernetesVersions, c.Version)+1 {
		return nil, eksInvalid("Unsupported Kubernetes minor version update from %s to %s", c.Version, in.Version)
	}
	return c.update(r, c, "VersionUpdate", func() { c.Version = in.Version })
}

func associateEncryptionConfig(r *request, c *eksCluster, in *struct {
	Name             string
	EncryptionConfig []clusterEncryption
}) (any, error) {
	if c.EncryptionConfig != nil {
		return nil, eksInvalid("Encryption is already enabled for cluster %s", c.Name)
	}
	return c.update(r, c, "AssociateEncryptionConfig", func() { c.EncryptionConfig = in.EncryptionConfig })
}

func deleteEKSCluster(r *request, c *eksCluster, _ *eksNames) (any, error) {
	switch {
	case *c.DeletionProtection:
		return nil, refuse("InvalidRequestException", "Cluster %s has deletion protection enabled.", c.Name)
	case len(c.nodegroups) > 0:
		return nil, eksInUse("Cluster has nodegroups attached")
	case c.Status == eksUpdating:
		return nil, eksInUse("Cannot delete because cluster %s currently has an update in progress", c.Name)
	}
	clusters := r.region.clusters
	c.end(r, func() { delete(clusters, c.Name) })
	return clusterResult{c}, nil
}

func (c *eksCluster) checkActive() error {
	if c.Status != eksActive && c.Status != eksUpdating {
		return refuse("InvalidRequestException", "Cluster '%s' is not in ACTIVE status", c.Name)
	}
	return nil
}
