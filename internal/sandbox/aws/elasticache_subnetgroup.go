package aws

import (
	"cmp"
	"strings"
)

type cacheSubnetGroup struct {
	CacheSubnetGroupName, CacheSubnetGroupDescription, VpcId, ARN string
	Subnets                                                       []dbSubnet `xml:"Subnets>Subnet"`
	SupportedNetworkTypes                                         []string   `xml:"SupportedNetworkTypes>member"`

	tags tags
}

type cacheSubnetGroupResult struct{ CacheSubnetGroup *cacheSubnetGroup }

func (c cacheSubnetGroupResult) resource() any { return c.CacheSubnetGroup }

type cacheSubnetGroupInput struct {
	CacheSubnetGroupName, CacheSubnetGroupDescription string
	SubnetIds                                         []string `query:"SubnetIds.SubnetIdentifier"`
	Tags                                              tags     `query:"Tags.Tag"`
	rdsListInput
}

func (g *region) findCacheSubnetGroup(name string) (*cacheSubnetGroup, error) {
	if group := g.cacheSubnetGroups[strings.ToLower(name)]; group != nil {
		return group, nil
	}
	return nil, refuse("CacheSubnetGroupNotFoundFault", "Cache subnet group %s not found.", name)
}

func (c *cacheSubnetGroup) apply(g *region, in *cacheSubnetGroupInput) error {
	subnets := g.subnets.only(in.SubnetIds).sorted()
	if len(subnets) < len(in.SubnetIds) {
		return refuse("InvalidSubnet", "Some input subnets in :[%s] are invalid.", strings.Join(in.SubnetIds, ", "))
	}
	if c.CacheSubnetGroupDescription = cmp.Or(in.CacheSubnetGroupDescription, c.CacheSubnetGroupDescription); len(subnets) > 0 {
		c.VpcId, c.Subnets = subnets[0].VpcId, nil
	}
	for _, s := range subnets {
		c.Subnets = append(c.Subnets, dbSubnet{SubnetIdentifier: s.SubnetId, SubnetAvailabilityZone: struct{ Name string }{s.AvailabilityZone}})
	}
	return nil
}

func createCacheSubnetGroup(r *request, in *cacheSubnetGroupInput) (any, error) {
	name := strings.ToLower(in.CacheSubnetGroupName)
	switch {
	case r.region.cacheSubnetGroups[name] != nil:
		return nil, refuse("CacheSubnetGroupAlreadyExists", "Cache subnet group %s already exists.", name)
	case len(in.SubnetIds) == 0:
		return nil, missing("SubnetIds")
	}
	group := &cacheSubnetGroup{CacheSubnetGroupName: name, ARN: r.region.arn("elasticache", "subnetgroup:"+name), SupportedNetworkTypes: []string{"ipv4"}}
	if err := cmp.Or(group.apply(r.region, in), group.tags.add(in.Tags, "InvalidParameterValue")); err != nil {
		return nil, err
	}
	r.region.cacheSubnetGroups[name] = group
	return cacheSubnetGroupResult{group}, nil
}

func describeCacheSubnetGroups(r *request, in *cacheSubnetGroupInput) (any, error) {
	rows, err := narrow(r.region.cacheSubnetGroups, in.CacheSubnetGroupName, r.region.findCacheSubnetGroup)
	if err != nil {
		return nil, err
	}
	groups, marker, err := pageRDS(r, rows, in.rdsListInput, nil)
	return struct {
		CacheSubnetGroups []*cacheSubnetGroup `xml:"CacheSubnetGroups>CacheSubnetGroup"`
		Marker            string              `xml:",omitempty"`
	}{groups, marker}, err
}

func modifyCacheSubnetGroup(r *request, in *cacheSubnetGroupInput) (any, error) {
	group, err := r.region.findCacheSubnetGroup(in.CacheSubnetGroupName)
	if err != nil {
		return nil, err
	}
	return cacheSubnetGroupResult{group}, group.apply(r.region, in)
}

func deleteCacheSubnetGroup(r *request, in *cacheSubnetGroupInput) (any, error) {
	group, err := r.region.findCacheSubnetGroup(in.CacheSubnetGroupName)
	if err != nil {
		return nil, err
	}
	for _, cluster := range r.region.cacheClusters {
		if cluster.CacheSubnetGroupName == group.CacheSubnetGroupName {
			return nil, refuse("CacheSubnetGroupInUse", "Cache subnet group %s is currently in use by a cache cluster.", group.CacheSubnetGroupName)
		}
	}
	delete(r.region.cacheSubnetGroups, group.CacheSubnetGroupName)
	return nil, nil
}
