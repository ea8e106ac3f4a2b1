package aws

import (
	"cmp"
	"slices"
)

type nodegroup struct {
	eksResource
	nodegroupSpec
	ClusterName, NodegroupArn string
}

type nodegroupSpec struct {
	NodegroupName, NodeRole, CapacityType, AmiType, Version, ReleaseVersion string
	Subnets, InstanceTypes                                                  []string
	DiskSize                                                                int
	ScalingConfig                                                           nodeScaling
	UpdateConfig                                                            nodeUpdating
	Labels                                                                  map[string]string
	Taints                                                                  []taint
	LaunchTemplate                                                          *nodeTemplate
	RemoteAccess                                                            *struct {
		Ec2SshKey            string
		SourceSecurityGroups []string
	}
}

type (
	nodeScaling  struct{ MinSize, MaxSize, DesiredSize *int }
	nodeTemplate struct{ Id, Name, Version string }
	taint        struct{ Key, Value, Effect string }
	nodeUpdating struct {
		MaxUnavailable, MaxUnavailablePercentage int
		UpdateStrategy                           string
	}
	nodegroupResult struct{ Nodegroup *nodegroup }
)

func (s nodeScaling) with(in nodeScaling) (nodeScaling, error) {
	s = nodeScaling{cmp.Or(in.MinSize, s.MinSize), cmp.Or(in.MaxSize, s.MaxSize), cmp.Or(in.DesiredSize, s.DesiredSize)}
	if *s.DesiredSize < *s.MinSize || *s.DesiredSize > *s.MaxSize {
		return s, eksInvalid("Desired capacity %d must be between the minimum %d and the maximum %d", *s.DesiredSize, *s.MinSize, *s.MaxSize)
	}
	return s, nil
}

func releaseOf(version string) string { return version + ".3-20260101" }

func createNodegroup(r *request, c *eksCluster, in *struct {
	Name string
	nodegroupSpec
	Tags map[string]string
}) (any, error) {
	scaling, err := nodeScaling{new(1), new(2), new(2)}.with(in.ScalingConfig)
	switch err = cmp.Or(c.checkActive(), err, r.checkEKSRole(in.NodeRole)); {
	case err != nil:
		return nil, err
	case c.nodegroups[in.NodegroupName] != nil:
		return nil, eksInUse("NodeGroup already exists with name %s and cluster name %s", in.NodegroupName, c.Name)
	case len(in.Subnets) == 0 || len(r.region.subnets.only(in.Subnets)) < len(in.Subnets):
		return nil, eksInvalid("One or more of the subnets %v does not exist", in.Subnets)
	case in.Version != "" && in.Version != c.Version:
		return nil, eksInvalid("Nodegroup Kubernetes version should be equal to cluster kubernetes version %s", c.Version)
	}
	g := &nodegroup{eksResource{Tags: in.Tags}, in.nodegroupSpec, c.Name, r.region.arn("eks", "nodegroup/"+c.Name+"/"+in.NodegroupName+"/"+newUUID())}
	g.ScalingConfig, g.UpdateConfig = scaling, cmp.Or(g.UpdateConfig, nodeUpdating{MaxUnavailable: 1})
	g.CapacityType, g.AmiType = cmp.Or(g.CapacityType, "ON_DEMAND"), cmp.Or(g.AmiType, "AL2023_x86_64_STANDARD")
	g.Version, g.ReleaseVersion = c.Version, cmp.Or(g.ReleaseVersion, releaseOf(c.Version))
	if g.LaunchTemplate == nil {
		if g.DiskSize = cmp.Or(g.DiskSize, 20); g.InstanceTypes == nil {
			g.InstanceTypes = []string{"t3.medium"}
		}
	}
	c.nodegroups[g.NodegroupName] = g
	g.begin(r, func() {})
	return nodegroupResult{g}, nil
}

func describeNodegroup(_ *request, c *eksCluster, in *eksNames) (any, error) {
	g, err := findEKS(c.nodegroups, "node group", in.NodegroupName)
	return nodegroupResult{g}, err
}

func updateNodegroupConfig(r *request, c *eksCluster, in *struct {
	eksNames
	ScalingConfig nodeScaling
	UpdateConfig  nodeUpdating
	Taints        struct{ AddOrUpdateTaints, RemoveTaints []taint }
	Labels        struct {
		AddOrUpdateLabels map[string]string
		RemoveLabels      []string
	}
}) (any, error) {
	g, err := findEKS(c.nodegroups, "node group", in.NodegroupName)
	if err != nil {
		return nil, err
	}
	scaling, err := g.ScalingConfig.with(in.ScalingConfig)
	if err != nil {
		return nil, err
	}
	return g.update(r, c, "ConfigUpdate", func() {
		g.ScalingConfig, g.UpdateConfig = scaling, cmp.Or(in.UpdateConfig, g.UpdateConfig)
		g.Labels = edited(g.Labels, in.Labels.AddOrUpdateLabels, in.Labels.RemoveLabels)
		for _, gone := range slices.Concat(in.Taints.RemoveTaints, in.Taints.AddOrUpdateTaints) {
			g.Taints = slices.DeleteFunc(g.Taints, func(t taint) bool { return t.Key == gone.Key && t.Effect == gone.Effect })
		}
		g.Taints = append(g.Taints, in.Taints.AddOrUpdateTaints...)
	})
}

func updateNodegroupVersion(r *request, c *eksCluster, in *struct {
	eksNames
	Version, ReleaseVersion string
	LaunchTemplate          *nodeTemplate
}) (any, error) {
	g, err := findEKS(c.nodegroups, "node group", in.NodegroupName)
	if err != nil {
		return nil, err
	}
	version := cmp.Or(in.Version, c.Version)
	if version != g.Version && version != c.Version {
		return nil, eksInvalid("Requested Nodegroup Kubernetes version %s is invalid. It must be the node group's or the cluster's, %s", version, c.Version)
	}
	return g.update(r, c, "VersionUpdate", func() {
		g.Version, g.ReleaseVersion, g.LaunchTemplate = version, cmp.Or(in.ReleaseVersion, releaseOf(version)), cmp.Or(in.LaunchTemplate, g.LaunchTemplate)
	})
}

func deleteNodegroup(r *request, c *eksCluster, in *eksNames) (any, error) {
	g, err := findEKS(c.nodegroups, "node group", in.NodegroupName)
	if err == nil {
		g.end(r, func() { delete(c.nodegroups, g.NodegroupName) })
	}
	return nodegroupResult{g}, err
}
