package aws

import (
	"context"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/cloudfront"
	cdntypes "github.com/aws/aws-sdk-go-v2/service/cloudfront/types"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"
	"github.com/aws/aws-sdk-go-v2/service/eks"
	"github.com/aws/aws-sdk-go-v2/service/elasticache"
	cachetypes "github.com/aws/aws-sdk-go-v2/service/elasticache/types"
	"github.com/aws/aws-sdk-go-v2/service/iam"
	iamtypes "github.com/aws/aws-sdk-go-v2/service/iam/types"
	"github.com/aws/aws-sdk-go-v2/service/rds"
	rdstypes "github.com/aws/aws-sdk-go-v2/service/rds/types"
	"github.com/aws/aws-sdk-go-v2/service/route53"
	r53types "github.com/aws/aws-sdk-go-v2/service/route53/types"
	"github.com/aws/aws-sdk-go-v2/service/secretsmanager"
	secrettypes "github.com/aws/aws-sdk-go-v2/service/secretsmanager/types"
	"github.com/aws/aws-sdk-go-v2/service/sqs"

	"github.com/kedge/kedge/executors"
)

// finder returns the ids of the resources of one type. An empty one is dropped.
type finder func(ctx context.Context, c *client) ([]string, error)

// wanting declares the fields that a read leaves out otherwise.
func (find finder) wanting(want executors.Fields, ownCalls ...string) executors.Discovery {
	return executors.Discovery{Calls: ownCalls, List: func(ctx context.Context, session any) ([]executors.Resource[executors.Fields], error) {
		ids, err := find(ctx, session.(*client))
		return each(without(ids, []string{""}), func(id string) executors.Resource[executors.Fields] {
			return executors.Resource[executors.Fields]{ID: id, Name: id, Want: want}
		}), err
	}}
}

func discoveries() map[string]executors.Discovery {
	inline := func(where string) executors.Discovery {
		return executors.Discovery{Instead: "it is imported inside its " + where}
	}
	all := map[string]executors.Discovery{
		"ec2/SecurityGroupRule": inline("SecurityGroup"), "ec2/SecurityGroupIngressRule": inline("SecurityGroup"), "ec2/SecurityGroupEgressRule": inline("SecurityGroup"),
		"ec2/Route": inline("RouteTable"), "iam/RolePolicyAttachment": inline("Role"), "sqs/QueuePolicy": inline("Queue"),
		"ec2/MainRouteTableAssociation": {Instead: "AWS does not tell a chosen main table from a VPC's first one"},
		"eks/ClusterAuth":               {Instead: "it stands for nothing in AWS"},
		"secretsmanager/SecretVersion":  {Instead: "kedge never reads a secret's value"},

		"ec2/VPC":               finder(findVPCs).wanting(executors.Fields{"enableDnsSupport": true, "enableDnsHostnames": true, "enableNetworkAddressUsageMetrics": true}),
		"s3/Bucket":             finder(findBuckets).wanting(executors.Fields{"objectLockEnabled": true}),
		"secretsmanager/Secret": finder(findSecrets).wanting(executors.Fields{"replica": []any{}}),
	}
	ownCalls := map[string][]string{
		"sqs/Queue": {"sqs:ListQueues"}, "iam/Policy": {"iam:ListPolicies"}, "iam/OpenIDConnectProvider": {"iam:ListOpenIDConnectProviders"},
		"eks/Cluster": {"eks:ListClusters"}, "eks/NodeGroup": {"eks:ListClusters", "eks:ListNodegroups"}, "eks/Addon": {"eks:ListClusters", "eks:ListAddons"},
	}
	for resource, find := range map[string]finder{
		"ec2/Subnet": findSubnets, "ec2/SecurityGroup": findSecurityGroups, "ec2/InternetGateway": findInternetGateways, "ec2/NATGateway": findNATGateways,
		"ec2/EIP": findAddresses, "ec2/RouteTable": findRouteTables, "ec2/RouteTableAssociation": findTableAssociations,
		"iam/Role": findRoles, "iam/Policy": findPolicies, "iam/OpenIDConnectProvider": findOIDCProviders,
		"route53/Zone": findAllZones, "route53/Record": findRecords, "cloudfront/Distribution": findAllDistributions, "sqs/Queue": findQueues,
		"s3/BucketPolicy": findBuckets, "s3/BucketVersioning": findBuckets, "s3/BucketPublicAccessBlock": findBuckets,
		"s3/BucketServerSideEncryptionConfiguration": findBuckets, "s3/BucketLifecycleConfiguration": findBuckets,
		"rds/Instance": findInstances(false), "rds/ClusterInstance": findInstances(true), "rds/Cluster": findDBClusters, "rds/SubnetGroup": findSubnetGroups,
		"rds/ParameterGroup": findParameterGroups, "rds/ClusterParameterGroup": findClusterParameterGroups,
		"elasticache/Cluster": findCacheClusters, "elasticache/ReplicationGroup": findReplicationGroups, "elasticache/SubnetGroup": findCacheSubnetGroups,
		"eks/Cluster": findEKSClusters, "eks/NodeGroup": inEachCluster(nodeGroupNames), "eks/Addon": inEachCluster(addonNames),
	} {
		all[resource] = find.wanting(nil, ownCalls[resource]...)
	}
	return all
}

func idsIn[Item any](ctx context.Context, pages pager[Item], id func(Item) string) ([]string, error) {
	items, err := pages.all(ctx)
	return each(items, id), err
}

// idUnless drops what AWS makes for itself.
func idUnless(awsOwn bool, id *string) string {
	if awsOwn {
		return ""
	}
	return value(id)
}

// unlessDefault drops the groups that RDS and ElastiCache make for each account.
func unlessDefault(name *string) string {
	return idUnless(value(name) == "default" || strings.HasPrefix(value(name), "default.") || strings.HasPrefix(value(name), "default-vpc-"), name)
}

func wholePages() ec2Query { return ec2Query{pageSize: new(int32(ec2PageSize))} }

func findVPCs(ctx context.Context, c *client) ([]string, error) {
	return idsIn(ctx, describeVPCs(c, wholePages()), func(v ec2types.Vpc) string { return idUnless(value(v.IsDefault), v.VpcId) })
}

func findSubnets(ctx context.Context, c *client) ([]string, error) {
	return idsIn(ctx, describeSubnets(c, wholePages()), func(s ec2types.Subnet) string { return idUnless(value(s.DefaultForAz), s.SubnetId) })
}

func findSecurityGroups(ctx context.Context, c *client) ([]string, error) {
	return idsIn(ctx, describeSecurityGroups(c, wholePages()), func(g ec2types.SecurityGroup) string { return idUnless(value(g.GroupName) == "default", g.GroupId) })
}

func findInternetGateways(ctx context.Context, c *client) ([]string, error) {
	made, err := findVPCs(ctx, c)
	if err != nil {
		return nil, err
	}
	return idsIn(ctx, describeInternetGateways(c, wholePages()), func(g ec2types.InternetGateway) string {
		return idUnless(len(g.Attachments) > 0 && !slices.Contains(made, value(g.Attachments[0].VpcId)), g.InternetGatewayId)
	})
}

func findNATGateways(ctx context.Context, c *client) ([]string, error) {
	return idsIn(ctx, describeNATGateways(c, wholePages()), func(g ec2types.NatGateway) string { return value(g.NatGatewayId) })
}

func findAddresses(ctx context.Context, c *client) ([]string, error) {
	return idsIn(ctx, describeAddresses(c, ec2Query{}), func(a ec2types.Address) string { return idUnless(a.ServiceManaged != "", a.AllocationId) })
}

func routeTables(c *client) pager[ec2types.RouteTable] {
	return describeRouteTables(c, ec2Query{pageSize: new(int32(routeTableReader().largestPage))})
}

func findRouteTables(ctx context.Context, c *client) ([]string, error) {
	return idsIn(ctx, routeTables(c), func(t ec2types.RouteTable) string {
		return idUnless(slices.ContainsFunc(t.Associations, func(a ec2types.RouteTableAssociation) bool { return value(a.Main) }), t.RouteTableId)
	})
}

func findTableAssociations(ctx context.Context, c *client) (ids []string, err error) {
	tables, err := routeTables(c).all(ctx)
	for _, table := range tables {
		for _, a := range liveAssociations(table) {
			ids = append(ids, tableAssociation{SubnetID: a.SubnetId, GatewayID: a.GatewayId}.key())
		}
	}
	return ids, err
}

func findRoles(ctx context.Context, c *client) ([]string, error) {
	pages := iam.NewListRolesPaginator(c.iam, &iam.ListRolesInput{MaxItems: new(int32(iamPageSize))})
	return idsIn(ctx, pagesOf(pages, func(p *iam.ListRolesOutput) []iamtypes.Role { return p.Roles }), func(r iamtypes.Role) string {
		return idUnless(strings.HasPrefix(value(r.Path), "/aws-service-role/") || strings.HasPrefix(value(r.Path), "/aws-reserved/"), r.RoleName)
	})
}

func findPolicies(ctx context.Context, c *client) ([]string, error) {
	pages := iam.NewListPoliciesPaginator(c.iam, &iam.ListPoliciesInput{Scope: iamtypes.PolicyScopeTypeLocal, MaxItems: new(int32(iamPageSize))})
	return idsIn(ctx, pagesOf(pages, func(p *iam.ListPoliciesOutput) []iamtypes.Policy { return p.Policies }), func(p iamtypes.Policy) string {
		return value(p.Path) + value(p.PolicyName)
	})
}

func findOIDCProviders(ctx context.Context, c *client) ([]string, error) {
	out, err := c.iam.ListOpenIDConnectProviders(ctx, &iam.ListOpenIDConnectProvidersInput{})
	return each(value(out).OpenIDConnectProviderList, func(p iamtypes.OpenIDConnectProviderListEntry) string { return value(p.Arn) }), err
}

func ownZones(ctx context.Context, c *client) ([]r53types.HostedZone, error) {
	zones, err := zonePages(c, zonePageSize).all(ctx)
	return where(zones, func(z r53types.HostedZone) bool { return z.LinkedService == nil }), err
}

func findAllZones(ctx context.Context, c *client) ([]string, error) {
	zones, err := ownZones(ctx, c)
	return each(zones, hostedZoneID), err
}

func findRecords(ctx context.Context, c *client) (ids []string, err error) {
	zones, err := ownZones(ctx, c)
	for _, z := range zones {
		sets := recordPages(c, route53.ListResourceRecordSetsInput{HostedZoneId: new(hostedZoneID(z))}, func(string) bool { return true })
		inZone, err := idsIn(ctx, sets, func(set r53types.ResourceRecordSet) string {
			atApex := sameName(value(set.Name), value(z.Name))
			return idUnless(set.Type == r53types.RRTypeSoa || set.Type == r53types.RRTypeNs && atApex, new(keyOfSet(hostedZoneID(z), set).String()))
		})
		if err != nil {
			return nil, err
		}
		ids = append(ids, inZone...)
	}
	return ids, err
}

func findAllDistributions(ctx context.Context, c *client) ([]string, error) {
	pages := cloudfront.NewListDistributionsPaginator(c.cloudfront, &cloudfront.ListDistributionsInput{})
	return idsIn(ctx, pagesOf(pages, func(p *cloudfront.ListDistributionsOutput) []cdntypes.DistributionSummary {
		return value(p.DistributionList).Items
	}), func(d cdntypes.DistributionSummary) string { return value(d.Id) })
}

func findBuckets(ctx context.Context, c *client) ([]string, error) {
	return idsIn(ctx, bucketSurvey(c, nil).list(bucketPageSize), func(b listedBucket) string { return b.name })
}

func findQueues(ctx context.Context, c *client) ([]string, error) {
	// Without a page size SQS gives the first thousand, and no token for the rest.
	pages := sqs.NewListQueuesPaginator(c.sqs, &sqs.ListQueuesInput{MaxResults: new(int32(1000))})
	return idsIn(ctx, pagesOf(pages, func(p *sqs.ListQueuesOutput) []string { return p.QueueUrls }), func(url string) string {
		return url[strings.LastIndexByte(url, '/')+1:]
	})
}

func findSecrets(ctx context.Context, c *client) ([]string, error) {
	pages := secretsmanager.NewListSecretsPaginator(c.secrets, &secretsmanager.ListSecretsInput{MaxResults: new(int32(secretPageSize))})
	return idsIn(ctx, pagesOf(pages, func(p *secretsmanager.ListSecretsOutput) []secrettypes.SecretListEntry { return p.SecretList }), func(s secrettypes.SecretListEntry) string {
		isReplica := value(s.PrimaryRegion) != "" && value(s.PrimaryRegion) != c.region
		return idUnless(value(s.OwningService) != "" || isReplica, s.Name)
	})
}

// isOtherService is true of the engines that share RDS's API, and have kinds of their own.
func isOtherService(engine *string) bool {
	return value(engine) == "docdb" || value(engine) == "neptune"
}

func findInstances(ofCluster bool) finder {
	return func(ctx context.Context, c *client) ([]string, error) {
		return idsIn(ctx, instancePages(c, rds.DescribeDBInstancesInput{}), func(db rdstypes.DBInstance) string {
			// The instances of a Multi-AZ cluster, unlike Aurora's, are made along with it.
			isMember, isAurora := value(db.DBClusterIdentifier) != "", strings.HasPrefix(value(db.Engine), "aurora")
			return idUnless(isOtherService(db.Engine) || isMember != ofCluster || isMember && !isAurora, db.DBInstanceIdentifier)
		})
	}
}

func findDBClusters(ctx context.Context, c *client) ([]string, error) {
	return idsIn(ctx, dbClusters.describe(c, nil, rdsPageSize), func(k rdstypes.DBCluster) string { return idUnless(isOtherService(k.Engine), k.DBClusterIdentifier) })
}

func findSubnetGroups(ctx context.Context, c *client) ([]string, error) {
	return idsIn(ctx, describeSubnetGroups(c, nil, rdsPageSize), func(g rdstypes.DBSubnetGroup) string { return unlessDefault(g.DBSubnetGroupName) })
}

func findParameterGroups(ctx context.Context, c *client) ([]string, error) {
	return idsIn(ctx, describeParameterGroups(c, nil, rdsPageSize), func(g rdstypes.DBParameterGroup) string { return unlessDefault(g.DBParameterGroupName) })
}

func findClusterParameterGroups(ctx context.Context, c *client) ([]string, error) {
	pages := rds.NewDescribeDBClusterParameterGroupsPaginator(c.rds, &rds.DescribeDBClusterParameterGroupsInput{})
	return idsIn(ctx, pagesOf(pages, func(p *rds.DescribeDBClusterParameterGroupsOutput) []rdstypes.DBClusterParameterGroup {
		return p.DBClusterParameterGroups
	}), func(g rdstypes.DBClusterParameterGroup) string { return unlessDefault(g.DBClusterParameterGroupName) })
}

func findCacheClusters(ctx context.Context, c *client) ([]string, error) {
	return idsIn(ctx, cacheClusters.describe(c, nil, rdsPageSize), func(k cachetypes.CacheCluster) string {
		return idUnless(value(k.ReplicationGroupId) != "", k.CacheClusterId)
	})
}

func findReplicationGroups(ctx context.Context, c *client) ([]string, error) {
	pages := elasticache.NewDescribeReplicationGroupsPaginator(c.elasticache, &elasticache.DescribeReplicationGroupsInput{})
	return idsIn(ctx, pagesOf(pages, func(p *elasticache.DescribeReplicationGroupsOutput) []cachetypes.ReplicationGroup {
		return p.ReplicationGroups
	}),
		func(g cachetypes.ReplicationGroup) string { return value(g.ReplicationGroupId) })
}

func findCacheSubnetGroups(ctx context.Context, c *client) ([]string, error) {
	pages := elasticache.NewDescribeCacheSubnetGroupsPaginator(c.elasticache, &elasticache.DescribeCacheSubnetGroupsInput{})
	return idsIn(ctx, pagesOf(pages, func(p *elasticache.DescribeCacheSubnetGroupsOutput) []cachetypes.CacheSubnetGroup {
		return p.CacheSubnetGroups
	}),
		func(g cachetypes.CacheSubnetGroup) string { return unlessDefault(g.CacheSubnetGroupName) })
}

func findEKSClusters(ctx context.Context, c *client) ([]string, error) {
	return allPages(ctx, eks.NewListClustersPaginator(c.eks, &eks.ListClustersInput{}), func(p *eks.ListClustersOutput) []string { return p.Clusters })
}

func nodeGroupNames(c *client, cluster *string) pager[string] {
	return pagesOf(eks.NewListNodegroupsPaginator(c.eks, &eks.ListNodegroupsInput{ClusterName: cluster}), func(p *eks.ListNodegroupsOutput) []string { return p.Nodegroups })
}

func addonNames(c *client, cluster *string) pager[string] {
	return pagesOf(eks.NewListAddonsPaginator(c.eks, &eks.ListAddonsInput{ClusterName: cluster}), func(p *eks.ListAddonsOutput) []string { return p.Addons })
}

func inEachCluster(names func(c *client, cluster *string) pager[string]) finder {
	return func(ctx context.Context, c *client) (ids []string, err error) {
		clusters, err := findEKSClusters(ctx, c)
		for _, cluster := range clusters {
			inside, err := idsIn(ctx, names(c, &cluster), func(name string) string { return inCluster(&cluster, name) })
			if err != nil {
				return nil, err
			}
			ids = append(ids, inside...)
		}
		return ids, err
	}
}
