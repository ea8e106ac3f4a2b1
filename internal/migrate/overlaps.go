package migrate

import (
	"github.com/kedge/kedge/schemas"
)

// overlaps are the fields that a read gives side by side, but that are not declared together: the
// first is left out where the second has a value. They would stop a create, or move by themselves.
var overlaps = map[string][][2]string{
	"aws/ec2/EIP":                      {{"networkInterface", "instance"}},
	"aws/ec2/VPC":                      {{"ipv6CidrBlock", "assignGeneratedIpv6CidrBlock"}},
	"aws/rds/Instance":                 {{"availabilityZone", "multiAz"}},
	"aws/route53/Record":               {{"ttl", "alias"}},
	"aws/sqs/Queue":                    {{"sqsManagedSseEnabled", "kmsMasterKeyId"}},
	"aws/elasticache/ReplicationGroup": {{"numCacheClusters", "clusterMode"}},
	"gcp/container/NodePool":           {{"nodeCount", "autoscaling"}},
	"azure/storage/Container":          {{"storageAccountName", "storageAccountId"}},
	"azure/containerservice/KubernetesClusterNodePool": {{"nodeCount", "autoScalingEnabled"}},
}

func dropOverlaps(kind *schemas.Kind, forProvider map[string]any) {
	cloud, service := cloudAndService(kind.Group)
	for _, pair := range overlaps[cloud+"/"+service+"/"+kind.Kind] {
		if !isEmpty(forProvider[pair[1]]) {
			delete(forProvider, pair[0])
		}
	}
}
