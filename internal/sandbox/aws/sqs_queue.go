package aws

import (
	"maps"
	"net/http"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

var sqsService = &service{
	name: "sqs", protocol: sqsProtocol{},
	throttled: &apiError{http.StatusBadRequest, "RequestThrottled", "Request is throttled."},
	operations: map[string]operation{
		"CreateQueue":        changes(createQueue),
		"GetQueueUrl":        reads(getQueueURL),
		"ListQueues":         reads(listQueues),
		"GetQueueAttributes": reads(getQueueAttributes),
		"SetQueueAttributes": changes(setQueueAttributes),
		"DeleteQueue":        changes(deleteQueue),
		"TagQueue":           changes(tagQueue),
		"UntagQueue":         changes(untagQueue),
		"ListQueueTags":      reads(listQueueTags),
		"SendMessage":        newOperation(changesData, sendMessage),
		"ReceiveMessage":     newOperation(readsData, receiveMessage),
		"DeleteMessage":      newOperation(changesData, deleteMessage),
		"DeleteMessageBatch": newOperation(changesData, deleteMessageBatch),
	},
}

// queueNameBlock is how long a deleted queue's name cannot be used again.
const queueNameBlock = time.Minute

type queue struct {
	name              string
	attributes        queueAttributes
	tags              tags
	created, modified time.Time
	messages          []*message
	// changed is closed and replaced to wake long polls.
	changed chan struct{}
}

func newQueue(name string, now time.Time) *queue {
	return &queue{name: name, attributes: defaultQueueAttributes(name), created: now, modified: now, changed: make(chan struct{})}
}

// QueueURL returns the URL of a queue in a sandbox served at endpoint.
func QueueURL(endpoint, name string) string {
	return strings.TrimRight(endpoint, "/") + "/" + account + "/" + name
}

type queueInput struct{ QueueUrl string }

var errNoSuchQueue = refuse("QueueDoesNotExist", "The specified queue does not exist.")

// findQueue ignores the URL's host, as SQS does: the region comes from the signature.
func (r *request) findQueue(url string) (*queue, error) {
	if q := r.region.queues[path.Base(url)]; q != nil {
		return q, nil
	}
	return nil, errNoSuchQueue
}

func tagsFromMap(values map[string]string) tags {
	var list tags
	for _, key := range slices.Sorted(maps.Keys(values)) {
		list = append(list, tag{key, values[key]})
	}
	return list
}

var queueName = regexp.MustCompile(`^([\w-]{1,80}|[\w-]{1,75}\.fifo)$`)

func createQueue(r *request, in *struct {
	QueueName        string
	Attributes, Tags map[string]string
}) (any, error) {
	if !queueName.MatchString(in.QueueName) {
		return nil, badValue("Can only include alphanumeric characters, hyphens, or underscores. 1 to 80 in length")
	}
	asked := maps.Clone(in.Attributes)
	if (asked["FifoQueue"] == "true") != isFIFO(in.QueueName) {
		return nil, badValue("The name of a queue must end with the .fifo suffix if, and only if, FifoQueue is true.")
	}
	if isFIFO(in.QueueName) {
		delete(asked, "FifoQueue")
	}
	if deleted, ok := r.region.queueDeletions[in.QueueName]; ok && r.time.Sub(deleted) < queueNameBlock {
		return nil, refuse("QueueDeletedRecently", "You must wait 60 seconds after deleting a queue before you can create another with the same name.")
	}
	q, exists := r.region.queues[in.QueueName]
	if !exists {
		q = newQueue(in.QueueName, r.time)
	}
	attributes, err := r.region.mergeAttributes(q, asked)
	if err != nil {
		return nil, err
	}
	if exists && !maps.Equal(attributes, q.attributes) {
		return nil, refuse("QueueNameExists", "A queue already exists with the same name and a different value for an attribute")
	}
	if !exists {
		if err := q.tags.add(tagsFromMap(in.Tags), "InvalidParameterValue"); err != nil {
			return nil, err
		}
		q.attributes, r.region.queues[q.name] = attributes, q
		delete(r.region.queueDeletions, q.name)
	}
	return queueInput{QueueURL(r.endpoint, q.name)}, nil
}

func getQueueURL(r *request, in *struct{ QueueName string }) (any, error) {
	if r.region.queues[in.QueueName] == nil {
		return nil, errNoSuchQueue
	}
	return queueInput{QueueURL(r.endpoint, in.QueueName)}, nil
}

func listQueues(r *request, in *struct {
	QueueNamePrefix, NextToken string
	MaxResults                 *int
}) (any, error) {
	size, err := r.pageSize(in.MaxResults, pageSizes{1, 1000, 1000, "InvalidParameterValue"})
	if err != nil {
		return nil, err
	}
	queues, next, err := r.region.queues.page(in.NextToken, size, func(q *queue) bool { return strings.HasPrefix(q.name, in.QueueNamePrefix) })
	var out struct {
		QueueUrls []string `json:",omitempty"`
		NextToken string   `json:",omitempty"`
	}
	for _, q := range queues {
		out.QueueUrls = append(out.QueueUrls, QueueURL(r.endpoint, q.name))
	}
	// Without MaxResults, SQS cuts the list short and does not say so.
	if in.MaxResults != nil {
		out.NextToken = next
	}
	return out, err
}

func getQueueAttributes(r *request, in *struct {
	queueInput
	AttributeNames []string
}) (any, error) {
	q, err := r.findQueue(in.QueueUrl)
	if err != nil {
		return nil, err
	}
	visible, inFlight, delayed := q.depth(r.time)
	all := map[string]string{
		"QueueArn":                              r.region.arn("sqs", q.name),
		"CreatedTimestamp":                      strconv.FormatInt(q.created.Unix(), 10),
		"LastModifiedTimestamp":                 strconv.FormatInt(q.modified.Unix(), 10),
		"ApproximateNumberOfMessages":           strconv.Itoa(visible),
		"ApproximateNumberOfMessagesNotVisible": strconv.Itoa(inFlight),
		"ApproximateNumberOfMessagesDelayed":    strconv.Itoa(delayed),
	}
	maps.Copy(all, q.attributes)
	for _, name := range in.AttributeNames {
		if name != "All" && all[name] == "" && !slices.Contains(optionalQueueAttributes, name) {
			return nil, unknownAttribute(name)
		}
	}
	return struct{ Attributes map[string]string }{selectAttributes(all, in.AttributeNames)}, nil
}

func selectAttributes(all map[string]string, names []string) map[string]string {
	if !slices.Contains(names, "All") {
		maps.DeleteFunc(all, func(name, _ string) bool { return !slices.Contains(names, name) })
	}
	return all
}

func setQueueAttributes(r *request, in *struct {
	queueInput
	Attributes map[string]string
}) (any, error) {
	q, err := r.findQueue(in.QueueUrl)
	if err != nil {
		return nil, err
	}
	attributes, err := r.region.mergeAttributes(q, in.Attributes)
	if err != nil {
		return nil, err
	}
	q.attributes, q.modified = attributes, r.time
	return nil, nil
}

func deleteQueue(r *request, in *queueInput) (any, error) {
	q, err := r.findQueue(in.QueueUrl)
	if err != nil {
		return nil, err
	}
	delete(r.region.queues, q.name)
	r.region.queueDeletions[q.name] = r.time
	q.wake()
	return nil, nil
}

func tagQueue(r *request, in *struct {
	queueInput
	Tags map[string]string
}) (any, error) {
	q, err := r.findQueue(in.QueueUrl)
	if err != nil {
		return nil, err
	}
	return nil, q.tags.add(tagsFromMap(in.Tags), "InvalidParameterValue")
}

func untagQueue(r *request, in *struct {
	queueInput
	TagKeys []string
}) (any, error) {
	q, err := r.findQueue(in.QueueUrl)
	if err != nil {
		return nil, err
	}
	q.tags = q.tags.without(in.TagKeys...)
	return nil, nil
}

func listQueueTags(r *request, in *queueInput) (any, error) {
	q, err := r.findQueue(in.QueueUrl)
	if err != nil {
		return nil, err
	}
	values := map[string]string{}
	for _, each := range q.tags {
		values[each.Key] = each.Value
	}
	return struct {
		Tags map[string]string `json:",omitempty"`
	}{values}, nil
}
