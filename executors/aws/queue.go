package aws

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/sqs"
	sqstypes "github.com/aws/aws-sdk-go-v2/service/sqs/types"

	"github.com/kedge/kedge/executors"
	"github.com/kedge/kedge/internal/jsonvalue"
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

	ID      *string `json:"id,omitzero" kedge:"output"`
	ARN     *string `json:"arn,omitzero" kedge:"output"`
	URL     *string `json:"url,omitzero" kedge:"output"`
	Created *string `json:"createdTimestamp,omitzero" kedge:"output"`
}

func queueKind() executors.Kind {
	return executors.Define(executors.Definition[*client, queue]{
		Schema: upboundSchema("sqs/Queue", []string{"v1beta1"}), HoldsData: true, Sensitive: true, ListBatch: taggingBatch, Consistency: time.Minute,
		Calls:     append(callsTo("sqs", "GetQueueUrl GetQueueAttributes ListQueueTags CreateQueue DeleteQueue SetQueueAttributes TagQueue UntagQueue"), "tagging:GetResources"),
		SweepCost: "1 call each, and 1 for each 100",
		ID:        queueID, List: listQueues,
		Read:   ignoringNamesakes(readQueue, func(q queue) (*string, map[string]string) { return q.Created, q.Tags }),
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
	q.ARN, q.Created, q.Policy = optional(attributes["QueueArn"]), optional(attributes["CreatedTimestamp"]), observedPolicy(q.Policy)
	return q
}

func readQueue(ctx context.Context, c *client, r executors.Resource[queue]) (*executors.Observation[queue], error) {
	return observeQueue(ctx, c, r, nil)
}

// listQueues costs a call for each queue, since nothing else shows its attributes.
func listQueues(ctx context.Context, c *client, resources []executors.Resource[queue]) ([]executors.Observation[queue], error) {
	arn := func(id string) *string { return c.regionalARN("sqs", path.Base(id)) }
	tags, err := bulkTags(ctx, c, "sqs", resources, arn, func(q queue) map[string]string { return q.Tags })
	if err != nil {
		return nil, err
	}
	return observeEach(resources, func(r executors.Resource[queue]) (*executors.Observation[queue], error) {
		return observeQueue(ctx, c, r, tags)
	})
}

func observeQueue(ctx context.Context, c *client, r executors.Resource[queue], knownTags map[string]map[string]string) (*executors.Observation[queue], error) {
	name, err := queueName(c, r.ID)
	if err != nil {
		return nil, err
	}
	url, err := c.queueURL(ctx, name)
	if err != nil {
		return nil, unless(err, queueNotFound...)
	}
	var state queue
	tags, tagsKnown := knownTags[r.ID]
	exists, err := readParts(r.Last != nil, func() (bool, error) {
		all := []sqstypes.QueueAttributeName{sqstypes.QueueAttributeNameAll}
		out, err := c.sqs.GetQueueAttributes(ctx, &sqs.GetQueueAttributesInput{QueueUrl: &url, AttributeNames: all})
		if err != nil {
			return false, unless(err, queueNotFound...)
		}
		state = fromQueueAttributes(out.Attributes)
		return true, nil
	}, func() error {
		if tagsKnown {
			return nil
		}
		out, err := c.sqs.ListQueueTags(ctx, &sqs.ListQueueTagsInput{QueueUrl: &url})
		if err == nil && len(out.Tags) > 0 {
			tags = out.Tags
		}
		return err
	})
	if !exists {
		return nil, err
	}
	state.Region, state.Name, state.ID, state.URL, state.Tags = &c.region, &name, &url, &url, tags
	return &executors.Observation[queue]{ID: name, ExternalName: url, State: state, Connection: map[string]string{"url": url}}, nil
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
	out, err := c.sqs.CreateQueue(ctx, &sqs.CreateQueueInput{QueueName: &name, Attributes: attributes, Tags: r.Want.Tags})
	if err == nil {
		c.learnQueueURL(name, value(out.QueueUrl))
	}
	return createdName(name, err)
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
	if jsonvalue.DecodeStrictly([]byte(want), &a) != nil || json.Unmarshal([]byte(have), &b) != nil {
		return false
	}
	return a.Target == b.Target && cmp.Or(a.Receives, b.Receives) == b.Receives && a.Permission == b.Permission &&
		slices.Equal(sorted(a.Sources), sorted(b.Sources))
}
