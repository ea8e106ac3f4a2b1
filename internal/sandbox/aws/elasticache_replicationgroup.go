package aws

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"
)

const mostReplicas, mostShards = 5, 500

// replicationGroup shows only some of its settings. The rest are seen on its members.
type replicationGroup struct {
	ReplicationGroupId, Description, Status, ARN, Engine, CacheNodeType string
	AutomaticFailover, MultiAZ, ClusterMode, DataTiering                string
	SnapshotWindow                                                      string
	SnapshotRetentionLimit                                              int
	KmsKeyId, TransitEncryptionMode                                     string `xml:",omitempty"`
	ClusterEnabled, AuthTokenEnabled                                    bool
	TransitEncryptionEnabled, AtRestEncryptionEnabled                   bool
	ReplicationGroupCreateTime                                          time.Time
	MemberClusters                                                      []string `xml:"MemberClusters>ClusterId"`
	UserGroupIds                                                        []string `xml:"UserGroupIds>member"`
	NodeGroups                                                          []shard  `xml:"NodeGroups>NodeGroup"`
	ConfigurationEndpoint                                               *cacheEndpoint

	settings         cacheSettings
	shards, replicas int
	tags             tags
}

type shard struct {
	NodeGroupId, Status             string
	PrimaryEndpoint, ReaderEndpoint *cacheEndpoint
	NodeGroupMembers                []shardMember `xml:"NodeGroupMembers>NodeGroupMember"`
}

type shardMember struct{ CacheClusterId, CacheNodeId string }

type replicationGroupResult struct{ ReplicationGroup *replicationGroup }

func (g replicationGroupResult) resource() any { return g.ReplicationGroup }

type replicationGroupInput struct {
	cacheInput
	ReplicationGroupId, ReplicationGroupDescription              string
	ClusterMode, KmsKeyId, TransitEncryptionMode                 string
	NumCacheClusters, NumNodeGroups, ReplicasPerNodeGroup        *int
	AutomaticFailoverEnabled, MultiAZEnabled, DataTieringEnabled *bool

	UserGroupIds         []string `query:"UserGroupIds.member"`
	UserGroupIdsToAdd    []string `query:"UserGroupIdsToAdd.member"`
	UserGroupIdsToRemove []string `query:"UserGroupIdsToRemove.member"`
}

func (g *region) findReplicationGroup(name string) (*replicationGroup, error) {
	if group := g.replicationGroups[strings.ToLower(name)]; group != nil {
		return group, nil
	}
	return nil, notFound("ReplicationGroupNotFoundFault", "ReplicationGroup %s not found.", name)
}

func (g *replicationGroup) checkAvailable() error {
	if g.Status != dbAvailable {
		return refuse("InvalidReplicationGroupState", "Replication group %s must be in available state, and is %s.", g.ReplicationGroupId, g.Status)
	}
	return nil
}

func enabledIf(flag *bool, otherwise string) string {
	if flag == nil {
		return otherwise
	}
	return map[bool]string{true: "enabled", false: "disabled"}[*flag]
}

func (g *replicationGroup) take(in *replicationGroupInput) {
	g.Description, g.ClusterMode = cmp.Or(in.ReplicationGroupDescription, g.Description), cmp.Or(in.ClusterMode, g.ClusterMode)
	g.AutomaticFailover, g.MultiAZ = enabledIf(in.AutomaticFailoverEnabled, g.AutomaticFailover), enabledIf(in.MultiAZEnabled, g.MultiAZ)
	g.UserGroupIds = slices.DeleteFunc(slices.Concat(g.UserGroupIds, in.UserGroupIds, in.UserGroupIdsToAdd),
		func(id string) bool { return slices.Contains(in.UserGroupIdsToRemove, id) })

	s := g.settings
	g.Engine, g.CacheNodeType, g.SnapshotWindow, g.SnapshotRetentionLimit = s.Engine, s.CacheNodeType, s.SnapshotWindow, s.SnapshotRetentionLimit
	g.TransitEncryptionEnabled, g.AtRestEncryptionEnabled, g.AuthTokenEnabled = s.TransitEncryptionEnabled, s.AtRestEncryptionEnabled, s.AuthTokenEnabled
	if g.ClusterEnabled = g.ClusterMode == "enabled"; g.TransitEncryptionEnabled {
		g.TransitEncryptionMode = cmp.Or(in.TransitEncryptionMode, g.TransitEncryptionMode, "required")
	}
}

func (g *replicationGroup) check() error {
	switch {
	case g.replicas < 0 || g.replicas > mostReplicas || g.shards < 1 || g.shards > mostShards:
		return badValue("A replication group has from 1 to %d shards, each with at most %d replicas.", mostShards, mostReplicas)
	case g.shards > 1 && !g.ClusterEnabled:
		return badCombination("More than one shard needs cluster mode.")
	case g.AutomaticFailover == "enabled" && g.replicas == 0 && !g.ClusterEnabled:
		return badCombination("When using automatic failover, there must be at least 2 cache clusters in the replication group.")
	case g.MultiAZ == "enabled" && g.AutomaticFailover != "enabled":
		return badCombination("Automatic failover must be turned on for Multi-AZ.")
	}
	return nil
}

func (g *replicationGroup) removeMembers(r *request) {
	for _, name := range g.MemberClusters {
		delete(r.region.cacheClusters, name)
	}
}

// startMembers makes the group available, with the members that its shape calls for.
func (g *replicationGroup) startMembers(r *request) {
	g.removeMembers(r)
	g.Status, g.MemberClusters, g.NodeGroups = dbAvailable, nil, nil
	for i := range g.shards {
		s, stem := shard{NodeGroupId: fmt.Sprintf("%04d", i+1), Status: dbAvailable}, g.ReplicationGroupId
		if g.ClusterEnabled {
			g.ConfigurationEndpoint, stem = r.region.cacheEndpoint("clustercfg."+stem, g.settings.port), stem+"-"+s.NodeGroupId
		} else {
			s.PrimaryEndpoint, s.ReaderEndpoint = r.region.cacheEndpoint("master."+stem, g.settings.port), r.region.cacheEndpoint("replica."+stem, g.settings.port)
		}
		for j := range g.replicas + 1 {
			member := r.region.addCacheCluster(fmt.Sprintf("%s-%03d", stem, j+1), g.settings)
			member.ReplicationGroupId, member.CacheClusterCreateTime, member.tags = g.ReplicationGroupId, new(g.ReplicationGroupCreateTime), g.tags
			member.startNodes(r)
			g.MemberClusters, s.NodeGroupMembers = append(g.MemberClusters, member.CacheClusterId), append(s.NodeGroupMembers, shardMember{member.CacheClusterId, "0001"})
		}
		g.NodeGroups = append(g.NodeGroups, s)
	}
}

func createReplicationGroup(r *request, in *replicationGroupInput) (any, error) {
	name, badName := parseIdentifier("ReplicationGroupId", in.ReplicationGroupId, 40)
	settings, err := r.region.newCacheSettings(in.cacheInput)
	g := &replicationGroup{
		ReplicationGroupId: name, Status: dbCreating, ARN: r.region.arn("elasticache", "replicationgroup:"+name), ReplicationGroupCreateTime: r.timestamp(),
		KmsKeyId: in.KmsKeyId, DataTiering: enabledIf(in.DataTieringEnabled, "disabled"), MultiAZ: "disabled",
		settings: settings, shards: valueOr(in.NumNodeGroups, 1), replicas: valueOr(in.ReplicasPerNodeGroup, valueOr(in.NumCacheClusters, 1)-1),
	}
	g.ClusterMode = enabledIf(new(g.shards > 1 || strings.HasSuffix(in.CacheParameterGroupName, ".cluster.on")), "")
	g.AutomaticFailover = g.ClusterMode
	g.take(in)
	switch err = cmp.Or(badName, err, g.check(), g.tags.add(in.Tags, "InvalidParameterValue")); {
	case err != nil:
		return nil, err
	case r.region.replicationGroups[name] != nil:
		return nil, refuse("ReplicationGroupAlreadyExists", "Replication group with specified name already exists.")
	}
	r.region.replicationGroups[name] = g
	r.later(func() { g.startMembers(r) })
	return replicationGroupResult{g}, nil
}

func describeReplicationGroups(r *request, in *struct {
	ReplicationGroupId string
	rdsListInput
}) (any, error) {
	rows, err := narrow(r.region.replicationGroups, in.ReplicationGroupId, r.region.findReplicationGroup)
	if err != nil {
		return nil, err
	}
	groups, marker, err := pageRDS(r, rows, in.rdsListInput, nil)
	return struct {
		ReplicationGroups []*replicationGroup `xml:"ReplicationGroups>ReplicationGroup"`
		Marker            string              `xml:",omitempty"`
	}{groups, marker}, err
}

// changeReplicationGroup checks a change on a copy, which becomes the group once the work is done.
func (r *request) changeReplicationGroup(name string, change func(*replicationGroup) error) (any, error) {
	g, err := r.region.findReplicationGroup(name)
	if err != nil {
		return nil, err
	}
	changed := *g
	if err := cmp.Or(g.checkAvailable(), change(&changed), changed.check()); err != nil {
		return nil, err
	}
	g.Status = dbModifying
	r.later(func() {
		*g = changed
		g.startMembers(r)
	})
	return replicationGroupResult{g}, nil
}

func modifyReplicationGroup(r *request, in *replicationGroupInput) (any, error) {
	return r.changeReplicationGroup(in.ReplicationGroupId, func(g *replicationGroup) (err error) {
		g.settings, err = r.region.changedCacheSettings(g.settings, in.cacheInput)
		g.take(in)
		return err
	})
}

func changeReplicaCount(r *request, in *struct {
	ReplicationGroupId string
	NewReplicaCount    int
}) (any, error) {
	return r.changeReplicationGroup(in.ReplicationGroupId, func(g *replicationGroup) error {
		if in.NewReplicaCount == g.replicas || (in.NewReplicaCount > g.replicas) != (r.action == "IncreaseReplicaCount") {
			return refuse("NoOperationFault", "%s cannot lead from %d replicas to %d.", r.action, g.replicas, in.NewReplicaCount)
		}
		g.replicas = in.NewReplicaCount
		return nil
	})
}

func changeShardCount(r *request, in *struct {
	ReplicationGroupId string
	NodeGroupCount     int
	NodeGroupsToRetain []string `query:"NodeGroupsToRetain.NodeGroupToRetain"`
}) (any, error) {
	return r.changeReplicationGroup(in.ReplicationGroupId, func(g *replicationGroup) error {
		if in.NodeGroupCount < g.shards && len(in.NodeGroupsToRetain) != in.NodeGroupCount {
			return badCombination("NodeGroupsToRetain must name each shard that stays.")
		}
		g.shards = in.NodeGroupCount
		return nil
	})
}

func deleteReplicationGroup(r *request, in *struct{ ReplicationGroupId string }) (any, error) {
	g, err := r.region.findReplicationGroup(in.ReplicationGroupId)
	if err != nil {
		return nil, err
	}
	if err := g.checkAvailable(); err != nil {
		return nil, err
	}
	g.Status = dbDeleting
	r.later(func() {
		g.removeMembers(r)
		delete(r.region.replicationGroups, g.ReplicationGroupId)
	})
	return replicationGroupResult{g}, nil
}
