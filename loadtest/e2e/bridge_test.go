//go:build conformance

package e2e

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/kedge/kedge/internal/drift"
	"github.com/kedge/kedge/internal/object"
)

// tampering changes one of the example's resources. In its body, $ID and $ARN are the resource's.
type tampering struct{ object, field, service, target, body string }

const cognito = "AWSCognitoIdentityProviderService."

var tamperings = []tampering{
	{"key.kms/shop", "description", "kms", "TrentService.UpdateKeyDescription", `{"KeyId": "$ID", "Description": "mine"}`},
	{"alias.kms/shop", drift.Existence, "kms", "TrentService.DeleteAlias", `{"AliasName": "alias/shop"}`},
	{"topic.sns/orders", "displayName", "sns", "", "Action=SetTopicAttributes&TopicArn=$ARN&AttributeName=DisplayName&AttributeValue=Mine"},
	{"topicpolicy.sns/orders", "policy", "sns", "", `Action=SetTopicAttributes&TopicArn=$ARN&AttributeName=Policy&AttributeValue={"Version":"2012-10-17","Statement":[{"Effect":"Allow","Principal":"*","Action":"sns:*","Resource":"*"}]}`},
	{"topicsubscription.sns/fulfilment", "rawMessageDelivery", "sns", "", "Action=SetSubscriptionAttributes&SubscriptionArn=$ARN&AttributeName=RawMessageDelivery&AttributeValue=false"},
	{"table.dynamodb/carts", "pointInTimeRecovery", "dynamodb", "DynamoDB_20120810.UpdateContinuousBackups", `{"TableName": "carts", "PointInTimeRecoverySpecification": {"PointInTimeRecoveryEnabled": false}}`},
	{"tableitem.dynamodb/empty-cart", "item", "dynamodb", "DynamoDB_20120810.PutItem", `{"TableName": "carts", "Item": {"id": {"S": "empty"}, "total": {"N": "9"}}}`},
	{"repository.ecr/storefront", "imageTagMutability", "ecr", "AmazonEC2ContainerRegistry_V20150921.PutImageTagMutability", `{"repositoryName": "storefront", "imageTagMutability": "MUTABLE"}`},
	{"lifecyclepolicy.ecr/storefront", drift.Existence, "ecr", "AmazonEC2ContainerRegistry_V20150921.DeleteLifecyclePolicy", `{"repositoryName": "storefront"}`},
	{"group.cloudwatchlogs/storefront", "retentionInDays", "logs", "Logs_20140328.PutRetentionPolicy", `{"logGroupName": "storefront", "retentionInDays": 1}`},
	{"stream.cloudwatchlogs/checkout", drift.Existence, "logs", "Logs_20140328.DeleteLogStream", `{"logGroupName": "storefront", "logStreamName": "checkout"}`},
	{"metricfilter.cloudwatchlogs/errors", drift.Existence, "logs", "Logs_20140328.DeleteMetricFilter", `{"logGroupName": "storefront", "filterName": "errors"}`},
	{"userpool.cognitoidp/customers", "mfaConfiguration", "cognito-idp", cognito + "SetUserPoolMfaConfig", `{"UserPoolId": "$ID", "MfaConfiguration": "OFF"}`},
	{"usergroup.cognitoidp/wholesale", "description", "cognito-idp", cognito + "UpdateGroup", `{"UserPoolId": "$POOL", "GroupName": "wholesale", "Description": "Mine"}`},
	{"userpoolclient.cognitoidp/storefront", "name", "cognito-idp", cognito + "UpdateUserPoolClient", `{"UserPoolId": "$POOL", "ClientId": "$ID", "ClientName": "mine"}`},
	{"user.iam/reports", "tags.team", "iam", "", "Action=UntagUser&UserName=reports&TagKeys.member.1=team"},
	{"accesskey.iam/reports", "status", "iam", "", "Action=UpdateAccessKey&UserName=reports&AccessKeyId=$ID&Status=Inactive"},
	{"group.iam/analysts", drift.Existence, "iam", "", "Action=DeleteGroup&GroupName=analysts"},
	{"parameter.ssm/payments-key", "valueSecretRef", "ssm", "AmazonSSM.PutParameter", `{"Name": "payments-key", "Value": "someone-elses-key", "Type": "SecureString", "Overwrite": true}`},
	{"bus.cloudwatchevents/shop", "tags.team", "events", "AWSEvents.UntagResource", `{"ResourceARN": "$ARN", "TagKeys": ["team"]}`},
	{"rule.cloudwatchevents/refunds", "state", "events", "AWSEvents.DisableRule", `{"Name": "refunds", "EventBusName": "shop"}`},
	{"stream.kinesis/clicks", "retentionPeriod", "kinesis", "Kinesis_20131202.DecreaseStreamRetentionPeriod", `{"StreamName": "clicks", "RetentionPeriodHours": 24}`},
	{"cluster.ecs/shop", "tags.team", "ecs", "AmazonEC2ContainerServiceV20141113.UntagResource", `{"resourceArn": "$ARN", "tagKeys": ["team"]}`},
	{"catalogdatabase.glue/sales", "description", "glue", "AWSGlue.UpdateDatabase", `{"Name": "sales", "DatabaseInput": {"Name": "sales", "Description": "Mine"}}`},
	{"api.apigatewayv2/storefront", "description", "apigateway", "PATCH /v2/apis/$ID", `{"description": "Mine"}`},
	{"ebsvolume.ec2/search-index", "tags.team", "ec2", "", "Action=DeleteTags&ResourceId.1=$ID&Tag.1.Key=team"},
	{"activity.sfn/refunds", "tags.team", "states", "AWSStepFunctions.UntagResource", `{"resourceArn": "$ARN", "tagKeys": ["team"]}`},
	{"template.ses/receipt", "subject", "ses", "", "Action=UpdateTemplate&Template.TemplateName=receipt&Template.SubjectPart=Mine&Template.TextPart=Thank you."},
}

// listings ask each service what it has. Here, field is a text that the example's resources put in the answer.
var listings = []tampering{
	{"", "alias/shop", "kms", "TrentService.ListAliases", "{}"},
	{"", "fulfilment", "sns", "", "Action=ListSubscriptions"},
	{"", "carts", "dynamodb", "DynamoDB_20120810.ListTables", "{}"},
	{"", "storefront", "ecr", "AmazonEC2ContainerRegistry_V20150921.DescribeRepositories", "{}"},
	{"", "storefront", "logs", "Logs_20140328.DescribeLogGroups", "{}"},
	{"", "customers", "cognito-idp", cognito + "ListUserPools", `{"MaxResults": 9}`},
	{"", "reports", "iam", "", "Action=ListUsers"},
	{"", "analysts", "iam", "", "Action=ListGroups"},
	{"", "payments-key", "ssm", "AmazonSSM.DescribeParameters", "{}"},
	{"", "shop", "events", "AWSEvents.ListEventBuses", "{}"},
	{"", "clicks", "kinesis", "Kinesis_20131202.ListStreams", "{}"},
	{"", `"ACTIVE"`, "ecs", "AmazonEC2ContainerServiceV20141113.DescribeClusters", `{"clusters": ["shop"]}`},
	{"", "sales", "glue", "AWSGlue.GetDatabases", "{}"},
	{"", "storefront", "apigateway", "GET /v2/apis", ""},
	{"", "vol-", "ec2", "", "Action=DescribeVolumes"},
	{"", "refunds", "states", "AWSStepFunctions.ListActivities", "{}"},
	{"", "receipt", "ses", "", "Action=ListTemplates"},
}

// read has the cloud read now, and returns the fields that it found not as declared.
func (u *user) read(name string) (differing []string) {
	u.t.Helper()
	checks := must(u.api.Reconcile(bounded(u.t), u.ref(name), false))
	for _, change := range checks[0].Differences {
		differing = append(differing, change.Field)
	}
	return differing
}

func TestBridgedKindsLiveTheirWholeLifeOnMoto(t *testing.T) {
	t.Parallel()
	const example = "../../examples/terraform/aws.yaml"
	moto := startCountedMoto(t)
	s := startServer(t, withBridge(t))
	s.apply(account(moto.url))
	observed := func(name, field string) string { return object.String(s.get(name), "status", "atProvider", field) }
	services := map[string]bool{}
	for _, one := range tamperings {
		services[one.service] = true
	}
	if len(tamperings) < 25 || len(services) < 15 {
		t.Fatalf("only %d kinds of %d services", len(tamperings), len(services))
	}

	runStages(t, &s.user, []stage{{"created", func() {
		s.run("apply", "-f", example, "--wait", "--timeout", "3m")
		s.connect()
		expect(s.t, "the native secret's key", observed("secret.secretsmanager/shop-token", "kmsKeyId"), observed("key.kms/shop", "id"))
		expect(s.t, "the subscription's queue", observed("topicsubscription.sns/fulfilment", "endpoint"), observed("queue.sqs/fulfilment", "arn"))
		expect(s.t, "the access key's id", s.secret("default/reports-key", "username"), observed("accesskey.iam/reports", "id"))
		expectText(s.t, moto.ask("ssm", "AmazonSSM.GetParameter", `{"Name": "payments-key", "WithDecryption": true}`), "not-a-real-payments-key")
	}}, {"left alone, even after a restart", func() {
		for _, list := range listings {
			expectText(s.t, moto.ask(list.service, list.target, list.body), list.field)
		}
		_, writes := moto.counts()
		s.restart()
		for _, one := range tamperings {
			expect(s.t, one.object+" differs in", s.read(one.object), []string{})
		}
		_, after := moto.counts()
		expect(s.t, "writes", after, writes)
	}}, {"repaired", func() {
		for _, one := range tamperings {
			fill := strings.NewReplacer("$ID", observed(one.object, "id"), "$ARN", observed(one.object, "arn"), "$POOL", observed("userpool.cognitoidp/customers", "id")).Replace
			moto.ask(one.service, fill(one.target), fill(one.body))
		}
		for _, one := range tamperings {
			s.read(one.object)
		}
		for _, one := range tamperings {
			eventually(s.t, "the repair of "+one.object, func() error {
				records := s.drifts(one.object)
				if !slices.ContainsFunc(records, func(record drift.Record) bool {
					return strings.HasPrefix(record.Object.APIVersion, s.ref(one.object).Resource.Group) && record.Status == drift.Repaired &&
						slices.ContainsFunc(record.Fields, func(change drift.Change) bool { return change.Field == one.field })
				}) {
					return fmt.Errorf("its records are %+v and it shows %v", records, object.Conditions(s.get(one.object)))
				}
				return nil
			})
			expect(s.t, one.object+" still differs in", s.read(one.object), []string{})
		}
		expectText(s.t, moto.ask("logs", "Logs_20140328.DescribeLogGroups", "{}"), `"retentionInDays": 30`)
	}}, {"woken by an audit event, and sparing another's tag", func() {
		var queue struct{ QueueURL string }
		must(0, json.Unmarshal([]byte(moto.ask("sqs", "AmazonSQS.CreateQueue", `{"QueueName": "audit"}`)), &queue))
		s.apply(fmt.Sprintf("{apiVersion: kedge.io/v1alpha1, kind: AuditFeed, metadata: {name: audit}, spec: {sqs: {queueUrl: %q, region: us-east-1}}}", queue.QueueURL))
		moto.ask("logs", "Logs_20140328.TagLogGroup", `{"logGroupName": "storefront", "tags": {"finance": "42"}}`)
		moto.ask("logs", "Logs_20140328.PutRetentionPolicy", `{"logGroupName": "storefront", "retentionInDays": 3}`)
		event := fmt.Sprintf(`{"eventID": "1", "eventTime": %q, "eventSource": "logs.amazonaws.com", "eventName": "PutRetentionPolicy", "awsRegion": "us-east-1",
			"userIdentity": {"arn": "arn:aws:iam::123456789012:user/ops"}, "requestParameters": {"logGroupName": "storefront", "retentionInDays": 3}}`, time.Now().Add(time.Second).Format(time.RFC3339))
		moto.ask("sqs", "AmazonSQS.SendMessage", fmt.Sprintf(`{"QueueUrl": %q, "MessageBody": %q}`, queue.QueueURL, event))
		expect(s.t, "the actor", s.drift("group.cloudwatchlogs/storefront", 2, drift.Repaired).Actor, "arn:aws:iam::123456789012:user/ops")
		expectText(s.t, moto.ask("logs", "Logs_20140328.ListTagsLogGroup", `{"logGroupName": "storefront"}`), "finance")
	}}, {"never replaced", func() {
		_, writes := moto.counts()
		s.apply(`{apiVersion: ec2.aws.upbound.io/v1beta1, kind: EBSVolume, metadata: {name: search-index}, spec: {forProvider: {region: us-east-1, availabilityZone: us-east-1b, size: 10, tags: {team: shop}}}}`)
		s.shows("ebsvolume.ec2/search-index", "spec.forProvider.availabilityZone cannot change after creation")
		_, after := moto.counts()
		expect(s.t, "writes", after, writes)
	}}, {"no namesake adopted", func() {
		moto.ask("sns", "", "Action=CreateTopic&Name=theirs")
		s.apply(`{apiVersion: sns.aws.upbound.io/v1beta1, kind: Topic, metadata: {name: theirs}, spec: {forProvider: {region: us-east-1, displayName: Mine}}}`)
		s.shows("topic.sns/theirs", "already exists and was not made by this object")
		s.delete("topic.sns/theirs")
	}}, {"no secret shown", func() {
		shown := s.run("get", "managed", "-o", "yaml") + s.run("drift", "-o", "json") + s.log.String()
		for _, secret := range []string{"not-a-real-payments-key", "someone-elses-key", s.secret("default/reports-key", "password"), s.secret("default/storefront-client", "attribute.client_secret")} {
			if strings.Contains(shown, secret) {
				s.t.Errorf("%q is shown", secret)
			}
		}
	}}, {"deleted", func() {
		s.run("delete", "-f", example, "--timeout", "3m")
		expect(s.t, "topics left", strings.Count(moto.ask("sns", "", "Action=ListTopics"), "<TopicArn>"), 1)
		for _, list := range listings {
			if left := moto.ask(list.service, list.target, list.body); strings.Contains(left, list.field) {
				s.t.Errorf("%s still has %s: %.300s", list.service, list.field, left)
			}
		}
	}}})
}
