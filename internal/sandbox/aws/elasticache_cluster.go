package aws

import (
	"cmp"
	"fmt"
	"strings"
	"time"
)

// cacheSettings are the same for all the members of a replication group.
type cacheSettings struct {
	Engine, EngineVersion, CacheNodeType, CacheSubnetGroupName, NetworkType string
	PreferredMaintenanceWindow, SnapshotWindow                              string
	SnapshotRetentionLimit                                                  int
	AutoMinorVersionUpgrade, TransitEncryptionEnabled                       bool
	AtRestEncryptionEnabled, AuthTokenEnabled                               bool
	CacheParameterGroup                                                     struct{ CacheParameterGroupName string }
	SecurityGroups                                                          []cacheMembership `xml:"SecurityGroups>member"`
	PendingModifiedValues                                                   struct {
		EngineVersion, CacheNodeType string `xml:",omitempty"`
	}

	port int
}

type cacheCluster struct {
	cacheSettings
	CacheClusterId, CacheClusterStatus, ARN, PreferredAvailabilityZone string
	ReplicationGroupId                                                 string `xml:",omitempty"`
	CacheClusterCreateTime                                             *time.Time
	NumCacheNodes                                                      int
	CacheNodes                                                         []cacheNode `xml:"CacheNodes>CacheNode"`
	ConfigurationEndpoint                                              *cacheEndpoint

	tags tags
}

type (
	cacheMembership struct{ SecurityGroupId, Status string }
	cacheEndpoint   struct {
		Address string
		Port    int
	}
	cacheNode struct {
		CacheNodeId, CacheNodeStatus, CustomerAvailabilityZone string
		Endpoint                                               *cacheEndpoint
	}
	cacheClusterResult struct{ CacheCluster *cacheCluster }
)

func (c cacheClusterResult) resource() any { return c.CacheCluster }

// cacheInput is what the creates and changes of clusters and groups have in common.
type cacheInput struct {
	Engine, EngineVersion, CacheNodeType, CacheSubnetGroupName, NetworkType    string
	PreferredMaintenanceWindow, SnapshotWindow, CacheParameterGroupName        string
	SnapshotRetentionLimit, Port                                               *int
	AutoMinorVersionUpgrade, TransitEncryptionEnabled, AtRestEncryptionEnabled *bool
	ApplyImmediately                                                           bool
	AuthToken                                                                  secret
	SecurityGroupIds                                                           []string `query:"SecurityGroupIds.SecurityGroupId"`
	Tags                                                                       tags     `query:"Tags.Tag"`
}

// fullCacheVersion gives a version the patch number that ElastiCache reports.
func fullCacheVersion(version string) string {
	if version = strings.Replace(version, "6.x", "6.2", 1); strings.Count(version, ".") == 1 {
		return version + ".0"
	}
	return version
}

func (g *region) newCacheSettings(in cacheInput) (cacheSettings, error) {
	engine := strings.ToLower(cmp.Or(in.Engine, "redis"))
	s, known := map[string]cacheSettings{
		"redis": {EngineVersion: "7.1.0", port: 6379}, "valkey": {EngineVersion: "8.2.0", port: 6379}, "memcached": {EngineVersion: "1.6.22", port: 11211},
	}[engine]
	switch {
	case !known:
		return s, badValue("Invalid engine: %s", engine)
	case in.CacheNodeType == "":
		return s, badValue("The parameter CacheNodeType must be provided and must not be null.")
	case in.CacheSubnetGroupName != "":
		if _, err := g.findCacheSubnetGroup(in.CacheSubnetGroupName); err != nil {
			return s, err
		}
	}
	s.CacheSubnetGroupName, s.NetworkType = strings.ToLower(cmp.Or(in.CacheSubnetGroupName, defaultSubnetGroup)), cmp.Or(in.NetworkType, "ipv4")
	s.Engine, s.port, s.AtRestEncryptionEnabled = engine, valueOr(in.Port, s.port), valueOr(in.AtRestEncryptionEnabled, false)
	s.PreferredMaintenanceWindow, s.SnapshotWindow, s.AutoMinorVersionUpgrade = "sun:05:00-sun:06:00", "03:00-04:00", true
	s.CacheParameterGroup.CacheParameterGroupName, in.ApplyImmediately = "default."+engine+s.EngineVersion[:1], true
	return g.changedCacheSettings(s, in)
}

// changedCacheSettings leaves a new version or node type waiting, unless it is to apply at once.
func (g *region) changedCacheSettings(s cacheSettings, in cacheInput) (cacheSettings, error) {
	pending := &s.PendingModifiedValues
	pending.EngineVersion, pending.CacheNodeType = cmp.Or(fullCacheVersion(in.EngineVersion), pending.EngineVersion), cmp.Or(in.CacheNodeType, pending.CacheNodeType)
	if in.ApplyImmediately {
		s.EngineVersion, s.CacheNodeType = cmp.Or(pending.EngineVersion, s.EngineVersion), cmp.Or(pending.CacheNodeType, s.CacheNodeType)
		pending.EngineVersion, pending.CacheNodeType = "", ""
	}
	s.Engine, s.SnapshotWindow = cmp.Or(strings.ToLower(in.Engine), s.Engine), cmp.Or(in.SnapshotWindow, s.SnapshotWindow)
	s.PreferredMaintenanceWindow = cmp.Or(strings.ToLower(in.PreferredMaintenanceWindow), s.PreferredMaintenanceWindow)
	s.CacheParameterGroup.CacheParameterGroupName = cmp.Or(in.CacheParameterGroupName, s.CacheParameterGroup.CacheParameterGroupName)
	setIfGiven(&s.SnapshotRetentionLimit, in.SnapshotRetentionLimit)
	setIfGiven(&s.AutoMinorVersionUpgrade, in.AutoMinorVersionUpgrade)
	setIfGiven(&s.TransitEncryptionEnabled, in.TransitEncryptionEnabled)
	if s.AuthTokenEnabled = s.AuthTokenEnabled || in.AuthToken != ""; s.AuthTokenEnabled && !s.TransitEncryptionEnabled {
		return s, badValue("The AUTH token is only supported when encryption-in-transit is enabled")
	}
	if n := len(in.AuthToken); n > 0 && (n < 16 || n > 128 || strings.ContainsAny(string(in.AuthToken), `/"@% `)) {
		return s, badValue("Invalid AuthToken provided.")
	}
	if in.SecurityGroupIds != nil {
		s.SecurityGroups = nil
	}
	for _, id := range in.SecurityGroupIds {
		if g.groups[id] == nil {
			return s, badValue("Some security group Id not recognized by EC2: %s", id)
		}
		s.SecurityGroups = append(s.SecurityGroups, cacheMembership{id, "active"})
	}
	return s, nil
}

func (g *region) cacheEndpoint(name string, port int) *cacheEndpoint {
	return &cacheEndpoint{name + ".sandbx." + g.name + ".cache.amazonaws.com", port}
}

func (g *region) findCacheCluster(name string) (*cacheCluster, error) {
	if cluster := g.cacheClusters[strings.ToLower(name)]; cluster != nil {
		return cluster, nil
	}
	return nil, notFound("CacheClusterNotFound", "CacheCluster not found: %s", name)
}

func (g *region) addCacheCluster(name string, settings cacheSettings) *cacheCluster {
	g.cacheClusters[name] = &cacheCluster{
		cacheSettings: settings, CacheClusterId: name, CacheClusterStatus: dbCreating, NumCacheNodes: 1,
		ARN: g.arn("elasticache", "cluster:"+name), PreferredAvailabilityZone: g.name + "a",
	}
	return g.cacheClusters[name]
}

// startNodes makes the cluster available.
func (c *cacheCluster) startNodes(r *request) {
	c.CacheClusterStatus, c.CacheNodes, c.CacheClusterCreateTime = dbAvailable, nil, cmp.Or(c.CacheClusterCreateTime, new(r.timestamp()))
	for i := range c.NumCacheNodes {
		id := fmt.Sprintf("%04d", i+1)
		c.CacheNodes = append(c.CacheNodes, cacheNode{id, dbAvailable, c.PreferredAvailabilityZone, r.region.cacheEndpoint(c.CacheClusterId+"."+id, c.port)})
	}
	if c.Engine == "memcached" {
		c.ConfigurationEndpoint = r.region.cacheEndpoint(c.CacheClusterId+".cfg", c.port)
	}
}

type cacheClusterInput struct {
	cacheInput
	CacheClusterId, ReplicationGroupId, PreferredAvailabilityZone string
	NumCacheNodes                                                 *int
	CacheNodeIdsToRemove                                          []string `query:"CacheNodeIdsToRemove.CacheNodeId"`
}

func checkNodeCount(engine string, count int) error {
	if count < 1 || count > 60 || count > 1 && engine != "memcached" {
		return badValue("Cannot have %d nodes in a %s cache cluster.", count, engine)
	}
	return nil
}

func createCacheCluster(r *request, in *cacheClusterInput) (any, error) {
	if in.ReplicationGroupId != "" {
		return nil, refuse("InvalidAction", "The sandbox does not add a cache cluster to a replication group.")
	}
	name, badName := parseIdentifier("CacheClusterId", in.CacheClusterId, 50)
	settings, err := r.region.newCacheSettings(in.cacheInput)
	initial, badTags := tags(nil).with(in.Tags, "InvalidParameterValue")
	if err = cmp.Or(badName, err, badTags, checkNodeCount(settings.Engine, valueOr(in.NumCacheNodes, 0))); err != nil {
		return nil, err
	}
	if r.region.cacheClusters[name] != nil {
		return nil, refuse("CacheClusterAlreadyExists", "Cache cluster %s already exists.", name)
	}
	c := r.region.addCacheCluster(name, settings)
	c.tags, c.NumCacheNodes, c.PreferredAvailabilityZone = initial, *in.NumCacheNodes, cmp.Or(in.PreferredAvailabilityZone, c.PreferredAvailabilityZone)
	r.later(func() { c.startNodes(r) })
	return cacheClusterResult{c}, nil
}

func describeCacheClusters(r *request, in *struct {
	CacheClusterId    string
	ShowCacheNodeInfo bool
	rdsListInput
}) (any, error) {
	rows, err := narrow(r.region.cacheClusters, in.CacheClusterId, r.region.findCacheCluster)
	if err != nil {
		return nil, err
	}
	clusters, marker, err := pageRDS(r, rows, in.rdsListInput, nil)
	for i, cluster := range clusters {
		if !in.ShowCacheNodeInfo {
			clusters[i] = new(*cluster)
			clusters[i].CacheNodes = nil
		}
	}
	return struct {
		CacheClusters []*cacheCluster `xml:"CacheClusters>CacheCluster"`
		Marker        string          `xml:",omitempty"`
	}{clusters, marker}, err
}

func (g *region) idleCacheCluster(name string) (*cacheCluster, error) {
	c, err := g.findCacheCluster(name)
	switch {
	case err != nil:
		return nil, err
	case c.ReplicationGroupId != "":
		return nil, badCombination("Cache cluster %s is a member of the replication group %s.", name, c.ReplicationGroupId)
	case c.CacheClusterStatus != dbAvailable:
		return nil, refuse("InvalidCacheClusterState", "Cache cluster %s is not in available state.", name)
	}
	return c, nil
}

func modifyCacheCluster(r *request, in *cacheClusterInput) (any, error) {
	c, err := r.region.idleCacheCluster(in.CacheClusterId)
	if err != nil {
		return nil, err
	}
	count := valueOr(in.NumCacheNodes, c.NumCacheNodes)
	settings, err := r.region.changedCacheSettings(c.cacheSettings, in.cacheInput)
	if err = cmp.Or(err, checkNodeCount(c.Engine, count)); err != nil {
		return nil, err
	}
	if len(in.CacheNodeIdsToRemove) != max(c.NumCacheNodes-count, 0) {
		return nil, badCombination("CacheNodeIdsToRemove must name each node that is taken away.")
	}
	c.CacheClusterStatus = dbModifying
	r.later(func() {
		c.cacheSettings, c.NumCacheNodes = settings, count
		c.startNodes(r)
	})
	return cacheClusterResult{c}, nil
}

func deleteCacheCluster(r *request, in *struct{ CacheClusterId string }) (any, error) {
	c, err := r.region.idleCacheCluster(in.CacheClusterId)
	if err != nil {
		return nil, err
	}
	c.CacheClusterStatus = dbDeleting
	r.later(func() { delete(r.region.cacheClusters, c.CacheClusterId) })
	return cacheClusterResult{c}, nil
}
