package aws

import (
	"cmp"
	"path"
	"strconv"
	"strings"
)

// subjectParameters are those that can name what a call is about. The first one given counts.
var subjectParameters = map[string][]string{
	"ec2":         {"ResourceId", "GroupId", "GroupName", "SubnetId", "VpcId"},
	"eks":         {"NodegroupName", "AddonName", "Name"},
	"elasticache": {"ReplicationGroupId", "CacheClusterId", "CacheSubnetGroupName", "ResourceName"},
	"iam":         {"RoleName"},
	"rds":         {"DBInstanceIdentifier", "DBSubnetGroupName", "DBParameterGroupName", "ResourceName"},
	"route53":     {"name", "Id"},
	"s3":          {"BucketName"},
}

// subjects returns the resources that a call names. One that cannot be decoded names none.
func (r *request) subjects() []string {
	var names []string
	switch {
	case r.service.name == "sqs":
		var in struct{ QueueUrl, QueueName string }
		if r.decode(&in) == nil && in.QueueUrl+in.QueueName != "" {
			names = []string{path.Base(cmp.Or(in.QueueUrl, in.QueueName))}
		}
	case r.service.name == "eks" && strings.HasPrefix(r.action, "Create"):
		var in eksNames
		if r.decode(&in) == nil {
			names = []string{cmp.Or(in.NodegroupName, in.AddonName, in.Name)}
		}
	case r.action == "ChangeResourceRecordSets":
		var in changeRecordSetsInput
		if r.decode(&in) == nil {
			for _, change := range in.ChangeBatch.Changes {
				names = append(names, plainDNSName(change.ResourceRecordSet.Name))
			}
		}
	case r.action != "CreateSubnet": // which names only its VPC
		for _, parameter := range subjectParameters[r.service.name] {
			if names = r.namesIn(parameter); names != nil {
				break
			}
		}
	}
	return names
}

func plainDNSName(name string) string { return strings.TrimSuffix(dnsName(name), ".") }

// namesIn reads a parameter that holds a name, an ARN or a numbered list.
func (r *request) namesIn(parameter string) (names []string) {
	if name := r.params.Get(parameter); parameter == "name" && name != "" {
		return []string{plainDNSName(name)}
	} else if name != "" {
		return []string{name[strings.LastIndex(name, ":")+1:]}
	}
	for i := 1; r.params.Has(parameter + "." + strconv.Itoa(i)); i++ {
		names = append(names, r.params.Get(parameter+"."+strconv.Itoa(i)))
	}
	return names
}
