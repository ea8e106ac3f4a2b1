package aws

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/sqs"
	sqstypes "github.com/aws/aws-sdk-go-v2/service/sqs/types"

	"github.com/kedge/kedge/executors"
)

const fifoSuffix = ".fifo"

var (
	queueNotFound = []string{"QueueDoesNotExist", "AWS.SimpleQueueService.NonExistentQueue"}
	queueNames    = nameRule{regexp.MustCompile(`^[A-Za-z0-9_-]+$`), 80}
)

type queue struct {
	Region *string           `json:"region,omitzero" kedge:"immutable"`
	Name   *string           `json:"name,omitzero" kedge:"immutable"`
	Tags   map[string]string `json:"tags,omitzero"`

	DelaySeconds      *int `json:"delaySeconds,omitzero"`
	MaxMessageSize    *int `json:"maxMessageSize,omitzero"`
	RetentionSeconds  *int `json:"messageRetentionSeconds,omitzero"`
	WaitSeconds       *int `json:"receiveWaitTimeSeconds,omitzero"`
	VisibilitySeconds *int `json:"visibilityTimeoutSeconds,omitzero"`

	FIFO                 *bool   `json:"fifoQueue,omitzero" kedge:"immutable"`
	ContentDeduplication *bool   `json:"contentBasedDeduplication,omitzero"`
	DeduplicationScope   *string `json:"deduplicationScope,omitzero"`
	ThroughputLimit      *string `json:"fifoThroughputLimit,omitzero"`

	ManagedEncryption *bool   `json:"sqsManagedSseEnabled,omitzero"`
	KMSKeyID          *string `json:"kmsMasterKeyId,omitzero"`
	KeyReuseSeconds   *int    `json:"kmsDataKeyReusePeriodSeconds,omitzero"`

	Policy             *string `json:"policy,omitzero" kedge:"attached"`
	RedrivePolicy      *string `json:"redrivePolicy,omitzero" kedge:"attached"`
	RedriveAllowPolicy *string `json:"redriveAllowPolicy,omitzero" kedge:"attached"`

	ID  *string `json:"id,omitzero" kedge:"output"`
	ARN *string `json:"arn,omitzero" kedge:"output"`
	URL *string `json:"url,omitzero" kedge:"output"`
}

func queueKind() executors.Kind {
	return executors.Define(executors.Definition[*client, queue]{
		Schema: upboundSchema("sqs/Queue", []string{"v1beta1"}), HoldsData: true, Sensitive: true, ListBatch: 100, Consistency: time.Minute,
		ID: queueID, Read: readQueue, List: readEach(readQueue),
		Create: createQueue, Update: updateQueue, Tag: tagQueue, Delete: deleteQueue, Normalize: normalizeQueue,
	})
}

// queuesNamedBy gives the name as well as the URL, since one queue has URLs on several hosts.
func queuesNamedBy(call *trailRecord) []string {
	if !call.is("CreateQueue", "DeleteQueue", "SetQueueAttributes", "TagQueue", "UntagQueue", "AddPermission", "RemovePermission") {
		return nil
	}
	url := cmp.Or(first(call.asked("queueUrl")), first(call.answered("queueUrl")))
	address, _ := parseQueueURL(url)
	return []string{url, cmp.Or(address.name, first(call.asked("queueName")))}
}

// queueID is the queue's name: its URL cannot be known without a call.
func queueID(r executors.Resource[queue]) string {
	if name := value(r.Want.Name); name != "" {
		return name
	}
	if !value(r.Want.FIFO) {
		return queueNames.fit(r.Name)
	}
	stems := nameRule{queueNames.pattern, queueNames.longest - len(fifoSuffix)}
	return stems.fit(strings.TrimSuffix(r.Name, fifoSuffix)) + fifoSuffix
}

// queueName reads an id that is a name or a URL. A URL that leads elsewhere must not be taken for
// this account's queue of the same name.
func queueName(c *client, id string) (string, error) {
	address, isURL := parseQueueURL(id)
	if !isURL {
		return id, nil
	}
	if address.account != c.account || cmp.Or(address.region, c.region) != c.region {
		return "", invalidf("the queue %s is not in account %s and region %s", id, c.account, c.region)
	}
	return address.name, nil
}

// attributes pairs SQS's name for each setting with the field that holds it.
func (q *queue) attributes() (numbers map[string]**int, flags map[string]**bool, texts map[string]**string) {
	numbers = map[string]**int{
		"DelaySeconds": &q.DelaySeconds, "MaximumMessageSize": &q.MaxMessageSize, "MessageRetentionPeriod": &q.RetentionSeconds,
		"ReceiveMessageWaitTimeSeconds": &q.WaitSeconds, "VisibilityTimeout": &q.VisibilitySeconds,
		"KmsDataKeyReusePeriodSeconds": &q.KeyReuseSeconds,
	}
	flags = map[string]**bool{"FifoQueue": &q.FIFO, "ContentBasedDeduplication": &q.ContentDeduplication, "SqsManagedSseEnabled": &q.ManagedEncryption}
	texts = map[string]**string{
		"DeduplicationScope": &q.DeduplicationScope, "FifoThroughputLimit": &q.ThroughputLimit, "KmsMasterKeyId": &q.KMSKeyID,
		"Policy": &q.Policy, "RedrivePolicy": &q.RedrivePolicy, "RedriveAllowPolicy": &q.RedriveAllowPolicy,
	}
	return numbers, flags, texts
}

func toQueueAttributes(q queue) map[string]string {
	attributes := map[string]string{}
	numbers, flags, texts := q.attributes()
	addDeclared(attributes, numbers)
	addDeclared(attributes, flags)
	addDeclared(attributes, texts)
	return attributes
}

func addDeclared[T any](attributes map[string]string, fields map[string]**T) {
	for name, field := range fields {
		if *field != nil {
			attributes[name] = fmt.Sprint(**field)
		}
	}
}

func fromQueueAttributes(attributes map[string]string) queue {
	var q queue
	numbers, flags, texts := q.attributes()
	for name, field := range numbers {
		if number, err := strconv.Atoi(attributes[name]); err == nil {
			*field = &number
		}
	}
	for name, field := range flags {
		*field = new(strings.EqualFold(attributes[name], "true"))
	}
	for name, field := range texts {
		*field = optional(attributes[name])
	}
	q.ARN, q.Policy = optional(attributes["QueueArn"]), observedPolicy(q.Policy)
	return q
}

func readQueue(ctx context.Context, c *client, r executors.Resource[queue]) (*executors.Observation[queue], error) {
	name, err := queueName(c, r.ID)
	if err != nil {
		return nil, err
	}
	last := value(r.Last)
	url := last.URL
	if url == nil || value(last.Name) != name || value(last.Region) != c.region {
		out, err := c.sqs.GetQueueUrl(ctx, &sqs.GetQueueUrlInput{QueueName: &name})
		if err != nil {
			return nil, unless(err, queueNotFound...)
		}
		url = out.QueueUrl
	}
	all := []sqstypes.QueueAttributeName{sqstypes.QueueAttributeNameAll}
	settings, err := c.sqs.GetQueueAttributes(ctx, &sqs.GetQueueAttributesInput{QueueUrl: url, AttributeNames: all})
	if err != nil {
		return nil, unless(err, queueNotFound...)
	}
	tags, err := c.sqs.ListQueueTags(ctx, &sqs.ListQueueTagsInput{QueueUrl: url})
	if err != nil {
		return nil, err
	}
	state := fromQueueAttributes(settings.Attributes)
	state.Region, state.Name, state.ID, state.URL = &c.region, &name, url, url
	if len(tags.Tags) > 0 {
		state.Tags = tags.Tags
	}
	return &executors.Observation[queue]{ID: name, ExternalName: value(url), State: state, Connection: map[string]string{"url": value(url)}}, nil
}

func createQueue(ctx context.Context, c *client, r executors.Resource[queue]) (string, error) {
	name, err := queueName(c, cmp.Or(r.ID, queueID(r)))
	if err != nil {
		return "", err
	}
	// A standard queue refuses these attributes even when they are false.
	r.Want.FIFO, r.Want.ContentDeduplication = nonZero(r.Want.FIFO), nonZero(r.Want.ContentDeduplication)
	attributes := toQueueAttributes(r.Want)
	maps.DeleteFunc(attributes, func(_, setting string) bool { return setting == "" })
	return createdName(name, errorOf(c.sqs.CreateQueue(ctx, &sqs.CreateQueueInput{QueueName: &name, Attributes: attributes, Tags: r.Want.Tags})))
}

func updateQueue(ctx context.Context, c *client, r executors.Resource[queue], have queue, changed []string) error {
	in := &sqs.SetQueueAttributesInput{QueueUrl: have.URL, Attributes: toQueueAttributes(only(r.Want, changed))}
	return errorOf(c.sqs.SetQueueAttributes(ctx, in))
}

func tagQueue(ctx context.Context, c *client, _ executors.Resource[queue], have queue, set map[string]string, remove []string) error {
	return retag(set, remove, func() error {
		return errorOf(c.sqs.TagQueue(ctx, &sqs.TagQueueInput{QueueUrl: have.URL, Tags: set}))
	}, func() error {
		return errorOf(c.sqs.UntagQueue(ctx, &sqs.UntagQueueInput{QueueUrl: have.URL, TagKeys: remove}))
	})
}

func deleteQueue(ctx context.Context, c *client, _ executors.Resource[queue], have queue) error {
	return unless(errorOf(c.sqs.DeleteQueue(ctx, &sqs.DeleteQueueInput{QueueUrl: have.URL})), queueNotFound...)
}

func normalizeQueue(want, have *queue) {
	acceptIf(samePolicy, &want.Policy, have.Policy)
	acceptIf(sameRedrive, &want.RedrivePolicy, have.RedrivePolicy)
	acceptIf(sameRedrive, &want.RedriveAllowPolicy, have.RedriveAllowPolicy)
	if value(want.KMSKeyID) == "" && have.KMSKeyID == nil { // SQS reports the period only along with a key
		want.KeyReuseSeconds = nil
	}
}

// sameRedrive compares redrive settings, in which SQS takes "5" and gives back 5.
func sameRedrive(want, have string) bool {
	type settings struct {
		Target     string      `json:"deadLetterTargetArn"`
		Receives   json.Number `json:"maxReceiveCount"`
		Permission string      `json:"redrivePermission"`
		Sources    []string    `json:"sourceQueueArns"`
	}
	var a, b settings
	if decodeStrictly([]byte(want), &a) != nil || json.Unmarshal([]byte(have), &b) != nil {
		return false
	}
	return a.Target == b.Target && cmp.Or(a.Receives, b.Receives) == b.Receives && a.Permission == b.Permission &&
		slices.Equal(sorted(a.Sources), sorted(b.Sources))
}
