package sandbox_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"
	"github.com/aws/aws-sdk-go-v2/service/iam"
	"github.com/aws/aws-sdk-go-v2/service/rds"
	"github.com/aws/aws-sdk-go-v2/service/route53"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/aws/aws-sdk-go-v2/service/sqs/types"

	"github.com/kedge/kedge/internal/sandbox"
)

// drain consumes the audit events that are due.
func (h *harness) drain(t *testing.T) (events []string) {
	t.Helper()
	client, queue := sqs.NewFromConfig(h.config("us-east-1")), new(sandbox.AuditQueueURL(h.url))
	for {
		var entries []types.DeleteMessageBatchRequestEntry
		for _, m := range try(client.ReceiveMessage(t.Context(), &sqs.ReceiveMessageInput{QueueUrl: queue, MaxNumberOfMessages: 10})).ok(t).Messages {
			events, entries = append(events, *m.Body), append(entries, types.DeleteMessageBatchRequestEntry{Id: m.MessageId, ReceiptHandle: m.ReceiptHandle})
		}
		if len(entries) == 0 {
			return events
		}
		deleted := try(client.DeleteMessageBatch(t.Context(), &sqs.DeleteMessageBatchInput{QueueUrl: queue, Entries: entries})).ok(t)
		equal(t, "messages deleted", len(deleted.Successful), len(entries))
	}
}

// detail reads a dotted path from an event's CloudTrail record, minding the case of each key.
func detail(t *testing.T, event, path string) string {
	t.Helper()
	var value any
	if err := json.Unmarshal([]byte(event), &value); err != nil {
		t.Fatal(err)
	}
	for step := range strings.SplitSeq("detail."+path, ".") {
		switch parent := value.(type) {
		case map[string]any:
			value = parent[step]
		case []any:
			value = parent[try(strconv.Atoi(step)).ok(t)]
		}
	}
	return fmt.Sprint(value)
}

var openPortParams = url.Values{"GroupName": {"default"}, "IpProtocol": {"tcp"}, "FromPort": {"22"}, "ToPort": {"22"}, "CidrIp": {"0.0.0.0/0"}}

func openPort(t *testing.T, cloud *sandbox.Cloud) {
	if _, err := cloud.Do("mallory", "us-east-1", "ec2", "AuthorizeSecurityGroupIngress", openPortParams); err != nil {
		t.Error(err)
	}
}

func TestAuditEventShapes(t *testing.T) {
	h, ctx := start(t, sandbox.Options{}), t.Context()
	config := h.config("eu-west-1")
	expect := func(want map[string]string) {
		t.Helper()
		events := h.drain(t)
		equal(t, "events", len(events), 1)
		equal(t, "a password is in the event", strings.Contains(events[0], password), false)
		for path, value := range want {
			equal(t, path+" in "+events[0], detail(t, events[0], path), value)
		}
	}

	network := ec2.NewFromConfig(config)
	vpc := newVpc(t, network)
	expect(map[string]string{
		"eventName": "CreateVpc", "eventSource": "ec2.amazonaws.com", "awsRegion": "eu-west-1", "eventTime": "2026-01-01T00:00:00Z",
		"userIdentity.arn": "arn:aws:iam::123456789012:user/alice", "recipientAccountId": sandbox.Account, "responseElements.vpc.vpcId": *vpc,
	})
	group := newGroup(t, network, vpc, "web")
	expect(map[string]string{"requestParameters.vpcId": *vpc, "responseElements.groupId": *group, "responseElements._return": "true"})
	try(network.CreateTags(ctx, &ec2.CreateTagsInput{Resources: []string{*group}, Tags: []ec2types.Tag{{Key: new("a"), Value: new("1")}}})).ok(t)
	expect(map[string]string{"requestParameters.resourcesSet.items.0.resourceId": *group, "requestParameters.tagSet.items.0.key": "a"})
	try(network.DeleteSubnet(ctx, &ec2.DeleteSubnetInput{SubnetId: new("subnet-1")})).fails(t, "InvalidSubnetID.NotFound")
	expect(map[string]string{"errorCode": "Client.InvalidSubnetID.NotFound", "requestParameters.subnetId": "subnet-1", "responseElements": "<nil>"})

	db := try(rds.NewFromConfig(config).CreateDBInstance(ctx, databaseInput())).ok(t).DBInstance
	expect(map[string]string{"requestParameters.dBInstanceIdentifier": "Orders", "responseElements.dbiResourceId": *db.DbiResourceId})
	try(s3.NewFromConfig(h.config("us-east-1")).CreateBucket(ctx, &s3.CreateBucketInput{Bucket: new("logs")})).ok(t)
	expect(map[string]string{"requestParameters.bucketName": "logs"})
	queue := try(sqs.NewFromConfig(config).CreateQueue(ctx, &sqs.CreateQueueInput{QueueName: new("jobs")})).ok(t).QueueUrl
	expect(map[string]string{"requestParameters.queueName": "jobs", "responseElements.queueUrl": *queue})
	try(iam.NewFromConfig(config).CreateRole(ctx, &iam.CreateRoleInput{RoleName: new("app"), AssumeRolePolicyDocument: new(trust)})).ok(t)
	expect(map[string]string{"requestParameters.roleName": "app", "awsRegion": "us-east-1"})

	dns := route53.NewFromConfig(config)
	zone := newZone(t, dns, "example.test")
	expect(map[string]string{"responseElements.hostedZone.id": *zone, "awsRegion": "us-east-1"})
	try(dns.ChangeResourceRecordSets(ctx, batch(zone, "UPSERT", record("WWW.example.test", "A", "192.0.2.1")))).ok(t)
	expect(map[string]string{
		"requestParameters.hostedZoneId":                                 strings.TrimPrefix(*zone, "/hostedzone/"),
		"requestParameters.changeBatch.changes.0.resourceRecordSet.name": "WWW.example.test",
		"requestParameters.changeBatch.changes.0.resourceRecordSet.tTL":  "60",
	})
}

func TestUnreliableFeed(t *testing.T) {
	deliveries := func(seed uint64) map[string]int {
		h := start(t, sandbox.Options{EventDelay: time.Minute, EventLoss: 0.3, EventRepeats: 0.3, Seed: seed})
		for i := range 40 {
			try(h.Do("bob", "us-east-1", "ec2", "CreateVpc", url.Values{"CidrBlock": {fmt.Sprintf("10.%d.0.0/16", i)}})).ok(t)
		}
		equal(t, "events before the delay", len(h.drain(t)), 0)
		h.advance(2 * time.Minute)
		events, counts, ids := h.drain(t), map[string]int{}, map[string]bool{}
		for _, event := range events {
			counts[detail(t, event, "requestParameters.cidrBlock")]++
			ids[detail(t, event, "eventID")] = true
		}
		if len(counts) == 40 || len(counts) == len(events) || len(ids) != len(counts) {
			t.Fatalf("want losses, and repeats that share an id; 40 calls gave %d messages about %d calls with %d ids", len(events), len(counts), len(ids))
		}
		return counts
	}
	equal(t, "deliveries with one seed", deliveries(7), deliveries(7))
}

func TestIntruders(t *testing.T) {
	h := start(t, sandbox.Options{})
	openPort(t, h.Cloud)
	if _, err := h.Do("mallory", "us-east-1", "ec2", "AuthorizeSecurityGroupIngress", openPortParams); err == nil || !strings.HasPrefix(err.Error(), "InvalidPermission.Duplicate") {
		t.Fatalf("want a duplicate rule to be refused, got: %v", err)
	}
	equal(t, "calls counted", len(h.Counts().Calls), 0)

	form := "Action=RevokeSecurityGroupIngress&Version=2016-11-15&" + openPortParams.Encode()
	curl := try(http.NewRequestWithContext(t.Context(), http.MethodPost, h.url, strings.NewReader(form))).ok(t)
	curl.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	curl.SetBasicAuth("trudy", "")
	answer, err := http.DefaultClient.Do(curl)
	if err != nil {
		t.Fatal(err)
	}
	defer answer.Body.Close()
	equal(t, "status", answer.StatusCode, http.StatusOK)

	var actors []string
	for _, event := range h.drain(t) {
		actors = append(actors, detail(t, event, "userIdentity.userName"))
	}
	equal(t, "actors", actors, []string{"mallory", "mallory", "trudy"})
}
