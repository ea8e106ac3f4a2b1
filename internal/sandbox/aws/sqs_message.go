package aws

import (
	"crypto/md5"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	// maxQueueLength bounds the memory of a queue that nobody reads. The oldest messages go first.
	maxQueueLength = 20000
	maxBatch       = 10
	// clockCheck is how often a long poll looks at an injected clock, which can jump unannounced.
	clockCheck = 10 * time.Millisecond
)

type message struct {
	id, body        string
	sent, visibleAt time.Time
	receives        int
}

func (q *queue) push(body string, now time.Time, delay time.Duration) *message {
	if len(q.messages) == maxQueueLength {
		q.messages[0] = nil
		q.messages = q.messages[1:]
	}
	m := &message{id: newUUID(), body: body, sent: now, visibleAt: now.Add(delay)}
	q.messages = append(q.messages, m)
	q.wake()
	return m
}

func (q *queue) wake() {
	close(q.changed)
	q.changed = make(chan struct{})
}

func (q *queue) depth(now time.Time) (visible, inFlight, delayed int) {
	for _, m := range q.messages {
		switch {
		case !m.visibleAt.After(now):
			visible++
		case m.receives > 0:
			inFlight++
		default:
			delayed++
		}
	}
	return visible, inFlight, delayed
}

// due returns up to most visible messages. If there are none, wait is how long until there is
// one, or longest if that is sooner.
func (q *queue) due(now time.Time, most int, longest time.Duration) (messages []*message, wait time.Duration) {
	wait = longest
	for _, m := range q.messages {
		if m.visibleAt.After(now) {
			wait = min(wait, m.visibleAt.Sub(now))
		} else if messages = append(messages, m); len(messages) == most {
			break
		}
	}
	return messages, wait
}

func bodyDigest(body string) string { return fmt.Sprintf("%x", md5.Sum([]byte(body))) }

func sendMessage(r *request, in *struct {
	queueInput
	MessageBody, MessageGroupId string
	DelaySeconds                *int
}) (any, error) {
	q, err := r.findQueue(in.QueueUrl)
	if err != nil {
		return nil, err
	}
	delay, largest := valueOr(in.DelaySeconds, q.attributes.number("DelaySeconds")), q.attributes.number("MaximumMessageSize")
	switch {
	case in.MessageBody == "":
		return nil, missing("MessageBody")
	case isFIFO(q.name) && in.MessageGroupId == "":
		return nil, missing("MessageGroupId")
	case len(in.MessageBody) > largest:
		return nil, badValue("Message must be shorter than %d bytes.", largest)
	case delay < 0 || delay > 900:
		return nil, badValue("Value %d for parameter DelaySeconds is invalid. It must be between 0 and 900.", delay)
	}
	m := q.push(in.MessageBody, r.time, time.Duration(delay)*time.Second)
	return struct{ MessageId, MD5OfMessageBody string }{m.id, bodyDigest(m.body)}, nil
}

func receiveMessage(r *request, in *struct {
	queueInput
	MaxNumberOfMessages, VisibilityTimeout, WaitTimeSeconds *int
	AttributeNames, MessageSystemAttributeNames             []string
}) (any, error) {
	q, err := r.findQueue(in.QueueUrl)
	if err != nil {
		return nil, err
	}
	most := valueOr(in.MaxNumberOfMessages, 1)
	wait := valueOr(in.WaitTimeSeconds, q.attributes.number("ReceiveMessageWaitTimeSeconds"))
	hide := valueOr(in.VisibilityTimeout, q.attributes.number("VisibilityTimeout"))
	switch {
	case most < 1 || most > maxBatch:
		return nil, badValue("Value %d for parameter MaxNumberOfMessages is invalid. It must be between 1 and 10.", most)
	case wait < 0 || wait > 20:
		return nil, badValue("Value %d for parameter WaitTimeSeconds is invalid. It must be between 0 and 20.", wait)
	case hide < 0 || hide > 43200:
		return nil, badValue("Value %d for parameter VisibilityTimeout is invalid. It must be between 0 and 43200.", hide)
	}
	type received struct {
		MessageId, ReceiptHandle, Body, MD5OfBody string
		Attributes                                map[string]string `json:",omitempty"`
	}
	var out struct {
		Messages []received `json:",omitempty"`
	}
	for _, m := range r.poll(q, most, time.Duration(wait)*time.Second) {
		m.receives++
		m.visibleAt = r.time.Add(time.Duration(hide) * time.Second)
		attributes := map[string]string{
			"SentTimestamp": strconv.FormatInt(m.sent.UnixMilli(), 10), "ApproximateReceiveCount": strconv.Itoa(m.receives),
		}
		out.Messages = append(out.Messages, received{
			m.id, m.id + "#" + strconv.Itoa(m.receives), m.body, bodyDigest(m.body),
			selectAttributes(attributes, slices.Concat(in.AttributeNames, in.MessageSystemAttributeNames)),
		})
	}
	return out, nil
}

// poll waits for messages to fall due. Patience runs in real time, so that a stopped clock
// cannot hang a client.
func (r *request) poll(q *queue, most int, patience time.Duration) []*message {
	deadline := time.Now().Add(patience)
	for r.region.queues[q.name] == q && r.ctx.Err() == nil {
		left := time.Until(deadline)
		messages, wait := q.due(r.time, most, left)
		if len(messages) > 0 || left <= 0 {
			return messages
		}
		if r.config.Now != nil {
			wait = min(wait, clockCheck)
		}
		if !r.waitUnlocked(q.changed, wait) {
			break
		}
		r.time = r.Now()
	}
	return nil
}

// waitUnlocked lets other calls through for a while. It returns false once the server is closed.
func (r *request) waitUnlocked(changed <-chan struct{}, wait time.Duration) bool {
	r.mu.Unlock()
	defer r.mu.Lock()
	select {
	case <-r.Closed():
		return false
	case <-changed:
	case <-r.ctx.Done():
	case <-time.After(wait):
	}
	return true
}

// remove deletes a received message. Deleting one that is already gone succeeds, as in SQS.
func (q *queue) remove(receiptHandle string) error {
	id, _, ok := strings.Cut(receiptHandle, "#")
	if !ok {
		return notFound("ReceiptHandleIsInvalid", "The input receipt handle %q is not a valid receipt handle.", receiptHandle)
	}
	if i := slices.IndexFunc(q.messages, func(m *message) bool { return m.id == id }); i >= 0 {
		q.messages = slices.Delete(q.messages, i, i+1)
	}
	return nil
}

func deleteMessage(r *request, in *struct{ QueueUrl, ReceiptHandle string }) (any, error) {
	q, err := r.findQueue(in.QueueUrl)
	if err != nil {
		return nil, err
	}
	return nil, q.remove(in.ReceiptHandle)
}

func deleteMessageBatch(r *request, in *struct {
	queueInput
	Entries []struct{ Id, ReceiptHandle string }
}) (any, error) {
	q, err := r.findQueue(in.QueueUrl)
	ids := map[string]bool{}
	for _, entry := range in.Entries {
		ids[entry.Id] = true
	}
	switch {
	case err != nil:
		return nil, err
	case len(in.Entries) == 0:
		return nil, refuse("EmptyBatchRequest", "There should be at least one entry in the request.")
	case len(in.Entries) > maxBatch:
		return nil, refuse("TooManyEntriesInBatchRequest", "Maximum number of entries per request are 10. You have sent %d.", len(in.Entries))
	case len(ids) != len(in.Entries):
		return nil, refuse("BatchEntryIdsNotDistinct", "Two or more batch entries in the request have the same Id.")
	}
	type outcome struct {
		Id            string
		Code, Message string `json:",omitempty"`
		SenderFault   bool   `json:",omitempty"`
	}
	out := struct{ Successful, Failed []outcome }{[]outcome{}, []outcome{}}
	for _, entry := range in.Entries {
		if failure := asAPIError(q.remove(entry.ReceiptHandle)); failure != nil {
			out.Failed = append(out.Failed, outcome{entry.Id, failure.code, failure.message, true})
		} else {
			out.Successful = append(out.Successful, outcome{Id: entry.Id})
		}
	}
	return out, nil
}
