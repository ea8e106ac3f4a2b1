package aws

import (
	"net/http"
	"strings"
)

var cacheService = &service{
	name: "elasticache", version: "2015-02-02",
	protocol:  queryProtocol{"http://elasticache.amazonaws.com/doc/2015-02-02/"},
	throttled: &apiError{http.StatusBadRequest, "Throttling", "Rate exceeded"},
	operations: map[string]operation{
		"CreateCacheSubnetGroup":    changes(createCacheSubnetGroup),
		"DescribeCacheSubnetGroups": reads(describeCacheSubnetGroups),
		"ModifyCacheSubnetGroup":    changes(modifyCacheSubnetGroup),
		"DeleteCacheSubnetGroup":    changes(deleteCacheSubnetGroup),

		"CreateCacheCluster":    changes(createCacheCluster),
		"DescribeCacheClusters": reads(describeCacheClusters),
		"ModifyCacheCluster":    changes(modifyCacheCluster),
		"DeleteCacheCluster":    changes(deleteCacheCluster),

		"CreateReplicationGroup":                   changes(createReplicationGroup),
		"DescribeReplicationGroups":                reads(describeReplicationGroups),
		"ModifyReplicationGroup":                   changes(modifyReplicationGroup),
		"IncreaseReplicaCount":                     changes(changeReplicaCount),
		"DecreaseReplicaCount":                     changes(changeReplicaCount),
		"ModifyReplicationGroupShardConfiguration": changes(changeShardCount),
		"DeleteReplicationGroup":                   changes(deleteReplicationGroup),

		"AddTagsToResource":      changes(serveCacheTags),
		"RemoveTagsFromResource": changes(serveCacheTags),
		"ListTagsForResource":    reads(serveCacheTags),
	},
}

// cacheTags returns a resource's tags, and the refusal that ElastiCache itself gives while it is busy.
func (g *region) cacheTags(arn string) (found *tags, busy, err error) {
	resource, _ := strings.CutPrefix(arn, g.arn("elasticache", ""))
	switch kind, name, _ := strings.Cut(resource, ":"); kind {
	case "subnetgroup":
		group, err := g.findCacheSubnetGroup(name)
		if err != nil {
			return nil, nil, err
		}
		return &group.tags, nil, nil
	case "cluster":
		cluster, err := g.findCacheCluster(name)
		if err != nil {
			return nil, nil, err
		}
		if cluster.CacheClusterStatus != dbAvailable {
			busy = notFound("CacheClusterNotFound", "%s is either not present or not available.", name)
		}
		return &cluster.tags, busy, nil
	case "replicationgroup":
		group, err := g.findReplicationGroup(name)
		if err != nil {
			return nil, nil, err
		}
		return &group.tags, group.checkAvailable(), nil
	}
	return nil, nil, refuse("InvalidARN", "%s is not the ARN of an ElastiCache resource in this region.", arn)
}

// serveCacheTags serves all three calls, each of which answers with the tags.
func serveCacheTags(r *request, in *struct {
	ResourceName string
	Tags         tags     `query:"Tags.Tag"`
	TagKeys      []string `query:"TagKeys.member"`
}) (any, error) {
	have, busy, err := r.region.cacheTags(in.ResourceName)
	if err != nil {
		return nil, err
	}
	if busy != nil {
		return nil, busy
	}
	*have = have.without(in.TagKeys...)
	err = have.add(in.Tags, "InvalidParameterValue")
	return struct {
		TagList tags `xml:"TagList>Tag"`
	}{*have}, err
}
