package aws

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strconv"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/sqs"
	sqstypes "github.com/aws/aws-sdk-go-v2/service/sqs/types"

	"github.com/kedge/kedge/executors"
	"github.com/kedge/kedge/internal/awshost"
	"github.com/kedge/kedge/internal/jsonvalue"
)

// The most that SQS allows.
const (
	longPoll  = 20 * time.Second
	feedBatch = 10
)

type feed struct {
	sqs *sqs.Client
	url string
}

func (c *connection) openFeed(raw json.RawMessage) (executors.Feed, error) {
	var spec struct {
		QueueURL string `json:"queueUrl"`
		Region   string `json:"region"`
	}
	if err := jsonvalue.DecodeStrictly(raw, &spec); err != nil {
		return nil, invalidf("spec.sqs: %v", err)
	}
	address, ok := parseQueueURL(spec.QueueURL)
	if !ok {
		return nil, invalidf("spec.sqs.queueUrl must be a queue's URL, such as https://sqs.us-east-1.amazonaws.com/111122223333/kedge-audit")
	}
	region := cmp.Or(spec.Region, address.region, c.defaultRegion)
	if !awshost.RegionName.MatchString(region) {
		return nil, invalidf("spec.sqs.region must name the queue's region")
	}
	return &feed{sqs: c.client(region).sqs, url: spec.QueueURL}, nil
}

func (f *feed) Receive(ctx context.Context) ([]executors.FeedMessage, error) {
	out, err := f.sqs.ReceiveMessage(ctx, &sqs.ReceiveMessageInput{
		QueueUrl: &f.url, MaxNumberOfMessages: feedBatch, WaitTimeSeconds: int32(longPoll / time.Second),
	})
	if err != nil {
		return nil, err
	}
	return each(out.Messages, func(m sqstypes.Message) executors.FeedMessage {
		return executors.FeedMessage{Body: []byte(value(m.Body)), Receipt: value(m.ReceiptHandle)}
	}), nil
}

func (f *feed) Acknowledge(ctx context.Context, messages []executors.FeedMessage) error {
	var failures []error
	for batch := range slices.Chunk(messages, feedBatch) {
		in := &sqs.DeleteMessageBatchInput{QueueUrl: &f.url}
		for i, message := range batch {
			in.Entries = append(in.Entries, sqstypes.DeleteMessageBatchRequestEntry{Id: new(strconv.Itoa(i)), ReceiptHandle: &message.Receipt})
		}
		out, err := f.sqs.DeleteMessageBatch(ctx, in)
		if err != nil {
			return err
		}
		for _, failed := range out.Failed {
			failures = append(failures, &executors.Error{Class: executors.Refused, Code: value(failed.Code), Message: value(failed.Message)})
		}
	}
	return errors.Join(failures...)
}
