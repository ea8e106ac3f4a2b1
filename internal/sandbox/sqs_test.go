package sandbox_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/aws/aws-sdk-go-v2/service/sqs/types"

	"github.com/kedge/kedge/internal/sandbox"
)

func TestQueueLifeCycle(t *testing.T) {
	h, ctx := start(t, sandbox.Options{PageSize: 1}), t.Context()
	client := sqs.NewFromConfig(h.config("us-east-1"))
	create := &sqs.CreateQueueInput{QueueName: new("jobs.fifo"), Attributes: map[string]string{"FifoQueue": "true", "DelaySeconds": "5"}, Tags: map[string]string{"a": "1"}}
	url := try(client.CreateQueue(ctx, create)).ok(t).QueueUrl
	equal(t, "URL from a repeat", try(client.CreateQueue(ctx, create)).ok(t).QueueUrl, url)
	var listed []string
	for pages := sqs.NewListQueuesPaginator(client, &sqs.ListQueuesInput{MaxResults: new(int32(1000))}); pages.HasMorePages(); {
		listed = append(listed, try(pages.NextPage(ctx)).ok(t).QueueUrls...)
	}
	equal(t, "queues", listed, []string{*url, sandbox.AuditQueueURL(h.url)})

	failsAs[*types.InvalidAttributeValue](t, try(client.SetQueueAttributes(ctx, &sqs.SetQueueAttributesInput{QueueUrl: url, Attributes: map[string]string{"DelaySeconds": "901"}})))
	try(client.SetQueueAttributes(ctx, &sqs.SetQueueAttributesInput{QueueUrl: url, Attributes: map[string]string{"DelaySeconds": "9", "KmsMasterKeyId": "alias/k"}})).ok(t)
	got := try(client.GetQueueAttributes(ctx, &sqs.GetQueueAttributesInput{QueueUrl: url, AttributeNames: []types.QueueAttributeName{"All"}})).ok(t).Attributes
	equal(t, "attributes", []string{got["DelaySeconds"], got["VisibilityTimeout"], got["SqsManagedSseEnabled"], got["QueueArn"]},
		[]string{"9", "30", "false", "arn:aws:sqs:us-east-1:" + sandbox.Account + ":jobs.fifo"})
	failsAs[*types.QueueNameExists](t, try(client.CreateQueue(ctx, create)))

	try(client.TagQueue(ctx, &sqs.TagQueueInput{QueueUrl: url, Tags: map[string]string{"b": "2"}})).ok(t)
	try(client.UntagQueue(ctx, &sqs.UntagQueueInput{QueueUrl: url, TagKeys: []string{"a"}})).ok(t)
	equal(t, "tags", try(client.ListQueueTags(ctx, &sqs.ListQueueTagsInput{QueueUrl: url})).ok(t).Tags, map[string]string{"b": "2"})

	try(client.DeleteQueue(ctx, &sqs.DeleteQueueInput{QueueUrl: url})).ok(t)
	gone := try(client.GetQueueUrl(ctx, &sqs.GetQueueUrlInput{QueueName: create.QueueName}))
	failsAs[*types.QueueDoesNotExist](t, gone)
	gone.fails(t, "AWS.SimpleQueueService.NonExistentQueue")
	failsAs[*types.QueueDeletedRecently](t, try(client.CreateQueue(ctx, create)))
	h.advance(time.Minute)
	try(client.CreateQueue(ctx, create)).ok(t)
}

func TestVisibilityTimeout(t *testing.T) {
	h, ctx := start(t, sandbox.Options{}), t.Context()
	client := sqs.NewFromConfig(h.config("us-east-1"))
	url := try(client.CreateQueue(ctx, &sqs.CreateQueueInput{QueueName: new("jobs")})).ok(t).QueueUrl
	receive := func() []types.Message {
		return try(client.ReceiveMessage(ctx, &sqs.ReceiveMessageInput{QueueUrl: url})).ok(t).Messages
	}
	try(client.SendMessage(ctx, &sqs.SendMessageInput{QueueUrl: url, MessageBody: new("<héllo>")})).ok(t)
	equal(t, "body", *receive()[0].Body, "<héllo>")
	equal(t, "messages while in flight", len(receive()), 0)
	h.advance(30 * time.Second)
	try(client.DeleteMessage(ctx, &sqs.DeleteMessageInput{QueueUrl: url, ReceiptHandle: receive()[0].ReceiptHandle})).ok(t)
	h.advance(30 * time.Second)
	equal(t, "messages after the delete", len(receive()), 0)
}

// The poll goes straight to the handler, because fake time stands still for a socket.
func TestLongPoll(t *testing.T) {
	for name, c := range map[string]struct {
		afterOneSecond func(*testing.T, *sandbox.Cloud)
		took           time.Duration
		delivers       bool
	}{
		"runs out":                  {func(*testing.T, *sandbox.Cloud) {}, 20 * time.Second, false},
		"ends on close":             {func(_ *testing.T, cloud *sandbox.Cloud) { cloud.Close() }, time.Second, false},
		"ends when an event is due": {openPort, 4 * time.Second, true},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				cloud, began := sandbox.New(sandbox.Options{EventDelay: 3 * time.Second}), time.Now()
				time.AfterFunc(time.Second, func() { c.afterOneSecond(t, cloud) })
				poll := httptest.NewRequest(http.MethodPost, "/", strings.NewReader(`{"WaitTimeSeconds":20,"QueueUrl":"`+sandbox.AuditQueueURL("")+`"}`))
				poll.Header.Set("Authorization", "AWS4-HMAC-SHA256 Credential=alice/20260101/us-east-1/sqs/aws4_request")
				poll.Header.Set("X-Amz-Target", "AmazonSQS.ReceiveMessage")
				answer := httptest.NewRecorder()
				cloud.ServeHTTP(answer, poll)
				equal(t, "status, time and delivery", []any{answer.Code, time.Since(began), strings.Contains(answer.Body.String(), "Messages")},
					[]any{http.StatusOK, c.took, c.delivers})
			})
		})
	}
}
