package aws

import (
	"fmt"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/kedge/kedge/executors"
)

func trailJSON(service, operation, request, rest string) string {
	return fmt.Sprintf(`{"eventSource": "%s.amazonaws.com", "eventName": %q, "requestParameters": {%s}%s}`, service, operation, request, rest)
}

func TestEveryEnvelopeGivesTheSameEvent(t *testing.T) {
	bare := trailJSON("ec2", "ModifyVpcAttribute", `"vpcId": "vpc-1"`, `, "eventID": "e1", "eventTime": "2030-01-02T03:04:05Z", "awsRegion": "eu-west-1",
		"userAgent": "console", "recipientAccountId": "1", "userIdentity": {"invokedBy": "cloudformation.amazonaws.com", "accountId": "2"}`)
	bridged := `{"detail-type": "AWS API Call via CloudTrail", "detail": ` + bare + `}`
	want := []executors.AuditEvent{{
		ID: "e1", Time: time.Date(2030, 1, 2, 3, 4, 5, 0, time.UTC), Actor: "cloudformation.amazonaws.com", Operation: "ModifyVpcAttribute",
		Account: "1", Region: "eu-west-1", Agent: "console", Resources: []executors.Mention{{Resource: "ec2/VPC", Name: "vpc-1"}}, Read: true, Identifiers: []string{"vpc-1", "ec2:vpc-1"},
	}}
	for _, message := range []string{bare, `{"Records": [` + bare + `]}`, bridged, `{"Type": "Notification", "Message": ` + strconv.Quote(bridged) + `}`} {
		got, err := Provider().DecodeEvents([]byte(message))
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%.30s: %v\n%s", message, err, diff)
		}
	}
}

// ruleHolders is what an event about a group's rules names.
func ruleHolders(group string, directions ...string) string {
	names := "ec2/SecurityGroup:" + group + " ec2/SecurityGroupRule:" + group
	for _, direction := range directions {
		names += " ec2/SecurityGroup" + direction + "Rule:" + group
	}
	return names
}

func TestWhatEventsName(t *testing.T) {
	decode := Provider().DecodeEvents
	for _, c := range []struct{ service, operation, request, rest, names string }{
		{
			"ec2", "CreateTags", `"resourcesSet": {"items": [{"resourceId": "sg-1"}, {"resourceId": "i-1"}, {"resourceId": "vpc-1"}]}`, "",
			"ec2/VPC:vpc-1 ec2/SecurityGroup:sg-1",
		},
		{"ec2", "CreateSubnet", `"vpcId": "vpc-1"`, `, "responseElements": {"subnet": {"subnetId": "subnet-1"}}`, "ec2/Subnet:subnet-1"},
		{"ec2", "AuthorizeSecurityGroupIngress", `"groupName": "web"`, "", ruleHolders("web", "Ingress")},
		{"ec2", "ModifySecurityGroupRules", `"ModifySecurityGroupRulesRequest": {"GroupId": "sg-1"}`, "", ruleHolders("sg-1", "Ingress", "Egress")},
		{"ec2", "RevokeSecurityGroupEgress", `"groupId": "sg-1"`, "", ruleHolders("sg-1", "Egress")},
		{"ec2", "ReplaceRoute", `"routeTableId": "rtb-1", "destinationIpv6CidrBlock": "::/0"`, "", "ec2/Route:rtb-1_::/0 ec2/RouteTable:rtb-1"},
		{"ec2", "AssociateRouteTable", `"routeTableId": "rtb-1", "subnetId": "subnet-1"`, "", "ec2/RouteTableAssociation:subnet-1"},
		{"ec2", "DeleteNatGateway", `"DeleteNatGatewayRequest": {"NatGatewayId": "nat-1"}`, "", "ec2/NATGateway:nat-1"},
		{"ec2", "DetachInternetGateway", `"internetGatewayId": "igw-1", "vpcId": "vpc-1"`, "", "ec2/InternetGateway:igw-1"},
		{"ec2", "DisassociateAddress", `"associationId": "eipassoc-1"`, "", "ec2/EIP:eipassoc-1"},
		{"s3", "PutBucketLifecycle", `"bucketName": "b"`, "", "s3/Bucket:b s3/BucketLifecycleConfiguration:b"},
		{"s3", "DeleteBucketPublicAccessBlock", `"bucketName": "b"`, "", "s3/Bucket:b s3/BucketPublicAccessBlock:b"},
		{"s3", "PutBucketEncryption", `"bucketName": "b"`, "", "s3/Bucket:b s3/BucketServerSideEncryptionConfiguration:b"},
		{"rds", "ModifyDBInstance", `"dBInstanceIdentifier": "Old", "newDBInstanceIdentifier": "new", "dBSubnetGroupName": "g"`, "", "rds/Instance:old rds/Instance:new rds/ClusterInstance:old rds/ClusterInstance:new"},
		{"rds", "RebootDBInstance", `"dBInstanceIdentifier": "a"`, `, "responseElements": {"dBInstanceIdentifier": "a"}`, "rds/Instance:a"},
		{"rds", "ModifyDBCluster", `"dBClusterIdentifier": "Shop", "dBClusterParameterGroupName": "g"`, "", "rds/Cluster:shop"},
		{"rds", "ModifyDBClusterParameterGroup", `"dBClusterParameterGroupName": "g"`, "", "rds/ClusterParameterGroup:g"},
		{"rds", "CreateDBClusterSnapshot", `"dBClusterIdentifier": "shop"`, "", ""},
		{"eks", "UpdateClusterConfig", `"name": "k"`, "", "eks/Cluster:k"},
		{"eks", "UpdateNodegroupConfig", `"name": "k", "nodegroupName": "n"`, "", "eks/NodeGroup:k:n"},
		{"eks", "DeleteAddon", `"name": "k", "addonName": "coredns"`, "", "eks/Addon:k:coredns"},
		{"eks", "UntagResource", `"resourceArn": "arn%3Aaws%3Aeks%3Ar%3A1%3Anodegroup%2Fk%2Fn%2Fid"`, "", "eks/NodeGroup:k:n"},
		{"elasticache", "DecreaseReplicaCount", `"replicationGroupId": "G"`, "", "elasticache/ReplicationGroup:g"},
		{"elasticache", "AddTagsToResource", `"resourceName": "arn:aws:elasticache:r:1:cluster:c"`, "", "elasticache/Cluster:c"},
		{"secretsmanager", "PutSecretValue", `"secretId": "arn:aws:secretsmanager:r:1:secret:a/b-x1Y2z3"`, "", "secretsmanager/Secret:a/b secretsmanager/SecretVersion:a/b"},
		{"cloudfront", "CreateInvalidation", `"distributionId": "E1"`, "", ""},
		{"rds", "AddTagsToResource", `"resourceName": "arn:aws:rds:r:1:pg:tuned"`, "", "rds/ParameterGroup:tuned"},
		{"rds", "CreateDBSnapshot", `"dBInstanceIdentifier": "orders"`, "", ""},
		{"rds", "CreateDBInstance", `"dBInstanceIdentifier": "graph", "engine": "neptune"`, "", ""},
		{"s3", "PutBucketTagging", `"bucketName": "b"`, "", "s3/Bucket:b"},
		{"s3", "PutObject", `"bucketName": "b"`, "", ""},
		{"sqs", "SetQueueAttributes", `"queueUrl": "https://q.test/1/jobs"`, "", "sqs/Queue:https://q.test/1/jobs sqs/Queue:jobs sqs/QueuePolicy:https://q.test/1/jobs sqs/QueuePolicy:jobs"},
		{"sqs", "SendMessage", `"queueUrl": "https://q.test/1/jobs"`, "", ""},
		{"iam", "AttachRolePolicy", `"roleName": "Admin", "policyArn": "p"`, "", "iam/Role:Admin iam/Role:admin iam/Policy:p iam/RolePolicyAttachment:admin/p"},
		{"route53", "UpdateHostedZoneComment", `"id": "/hostedzone/Z1"`, "", "route53/Zone:Z1"},
		{"route53", "ChangeTagsForResource", `"resourceType": "healthcheck", "resourceId": "h"`, "", ""},
		{
			"route53", "ChangeResourceRecordSets", `"hostedZoneId": "/hostedzone/Z1", "changeBatch": {"changes": [
				{"resourceRecordSet": {"name": "\\052.A.test.", "type": "A"}}, {"resourceRecordSet": {"name": "a.test", "type": "MX", "setIdentifier": "x"}}]}`,
			"", "route53/Record:Z1_*.a.test_A route53/Record:Z1_a.test_MX_x",
		},
		{"ec2", "DeleteVpc", `"vpcId": {"odd": [1, null]}`, "", ""},
	} {
		events, err := decode([]byte(trailJSON(c.service, c.operation, c.request, c.rest)))
		event := first(events)
		names := strings.Join(each(event.Resources, func(m executors.Mention) string { return m.Resource + ":" + m.Name }), " ")
		if err != nil || names != c.names || event.Read != (names != "") || event.Read != (event.Reason == "") {
			t.Errorf("%s: got %+v, %v", c.operation, event, err)
		}
	}
}

func TestCallsThatChangedNothingCauseNoRead(t *testing.T) {
	for _, message := range []string{
		trailJSON("iam", "DeleteRole", `"roleName": "r"`, `, "errorCode": "AccessDenied"`),
		trailJSON("iam", "GetRole", `"roleName": "r"`, ""),
		trailJSON("iam", "SimulateRole", `"roleName": "r"`, `, "readOnly": true`),
	} {
		if events, err := Provider().DecodeEvents([]byte(message)); err != nil || events[0].Read || events[0].Reason == "" {
			t.Errorf("%s: got %+v, %v", message, events, err)
		}
	}
}

func TestGarbageIsAnError(t *testing.T) {
	for _, message := range []string{"", "null", "7", "[]", "{}", `{"Message": "hello"}`, `{"detail": {}}`, `{"Records": [null]}`, `{"eventName": 1}`} {
		if events, err := Provider().DecodeEvents([]byte(message)); err == nil {
			t.Errorf("%q decoded as %+v", message, events)
		}
	}
}
