package gcp

import (
	"context"
	"crypto/tls"
	"encoding/json"
	"regexp"
	"runtime"
	"strings"
	"time"

	subscriber "cloud.google.com/go/pubsub/v2/apiv1"
	"cloud.google.com/go/pubsub/v2/apiv1/pubsubpb"
	"github.com/googleapis/gax-go/v2"
	"google.golang.org/api/option"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/peer"
	"google.golang.org/grpc/status"

	"github.com/kedge/kedge/executors"
	"github.com/kedge/kedge/internal/jsonvalue"
)

const (
	pullCall        = "pubsub:subscriptions.pull"
	acknowledgeCall = "pubsub:subscriptions.acknowledge"

	longPoll  = 20 * time.Second
	feedBatch = 100
	// largestReply is above Pub/Sub's own limit of 10 MB.
	largestReply = 16 << 20
)

var (
	subscriptionName = regexp.MustCompile(`^projects/[^/]+/subscriptions/[a-zA-Z][-\w.~+%]{2,254}$`)
	oneAttempt       = gax.WithRetry(func() gax.Retryer { return nil })
)

type feed struct {
	*client
	api          *subscriber.SubscriptionAdminClient
	subscription string
}

func (c *client) openFeed(raw json.RawMessage) (executors.Feed, error) {
	var spec struct {
		Subscription string `json:"subscription"`
	}
	if err := jsonvalue.DecodeStrictly(raw, &spec); err != nil {
		return nil, invalidf("spec.pubsub: %v", err)
	}
	name := linkInto("subscriptions")(c.project, spec.Subscription)
	if !subscriptionName.MatchString(name) {
		return nil, invalidf("spec.pubsub.subscription must be a subscription's name, such as projects/my-project/subscriptions/kedge-audit")
	}
	target, security := "pubsub.googleapis.com:443", credentials.NewTLS(&tls.Config{MinVersion: tls.VersionTLS12})
	if endpoint := c.spec.Endpoint; endpoint != nil {
		if target = endpoint.PubSub; strings.HasPrefix(endpoint.URL, "http:") {
			security = insecure.NewCredentials()
		}
	}
	channel, err := grpc.NewClient("dns:///"+target, grpc.WithTransportCredentials(security), grpc.WithUserAgent(c.config.Agent),
		grpc.WithDisableRetry(), grpc.WithDisableServiceConfig(), grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(largestReply)))
	if err != nil {
		return nil, invalidf("spec.endpoint.pubsub: %v", err)
	}
	api, err := subscriber.NewSubscriptionAdminClient(context.Background(), option.WithGRPCConn(channel), silent)
	if err != nil {
		_ = channel.Close()
		return nil, invalidf("cannot set up the Pub/Sub client: %v", err)
	}
	f := &feed{client: c, api: api, subscription: name}
	// Nothing tells a Feed that it is no longer read.
	runtime.AddCleanup(f, func(channel *grpc.ClientConn) { _ = channel.Close() }, channel)
	return f, nil
}

func (f *feed) Receive(ctx context.Context) (messages []executors.FeedMessage, err error) {
	err = f.invoke(ctx, pullCall, func(ctx context.Context) error {
		ctx, cancel := context.WithTimeout(ctx, longPoll)
		defer cancel()
		var link peer.Peer
		reply, err := f.api.Pull(ctx, &pubsubpb.PullRequest{Subscription: f.subscription, MaxMessages: feedBatch}, oneAttempt, gax.WithGRPCOptions(grpc.Peer(&link)))
		if status.Code(err) == codes.DeadlineExceeded && link.Addr != nil {
			// A pull from an empty subscription may outlast its deadline.
			return nil
		}
		for _, received := range reply.GetReceivedMessages() {
			messages = append(messages, executors.FeedMessage{Body: received.GetMessage().GetData(), Receipt: received.GetAckId()})
		}
		return err
	})
	return messages, err
}

func (f *feed) Acknowledge(ctx context.Context, messages []executors.FeedMessage) error {
	if len(messages) == 0 {
		return nil
	}
	receipts := &pubsubpb.AcknowledgeRequest{Subscription: f.subscription}
	for _, message := range messages {
		receipts.AckIds = append(receipts.AckIds, message.Receipt)
	}
	return f.invoke(ctx, acknowledgeCall, func(ctx context.Context) error { return f.api.Acknowledge(ctx, receipts, oneAttempt) })
}

func (f *feed) invoke(ctx context.Context, name string, do func(context.Context) error) error {
	defer runtime.KeepAlive(f)
	header, err := f.authorize(ctx, f.tokens)
	if err != nil {
		return err
	}
	for key := range header {
		ctx = metadata.AppendToOutgoingContext(ctx, key, header.Get(key))
	}
	return f.attempt(ctx, name, func(ctx context.Context) error {
		if err := do(ctx); err != nil {
			return classifyRPC(status.Convert(err))
		}
		return nil
	})
}

func classifyRPC(reply *status.Status) error {
	classes := map[codes.Code]executors.ErrorClass{
		codes.ResourceExhausted: executors.Throttled, codes.InvalidArgument: executors.Invalid, codes.NotFound: executors.Refused,
		codes.PermissionDenied: executors.Refused, codes.FailedPrecondition: executors.Refused, codes.Unauthenticated: executors.Refused,
	}
	return &executors.Error{Class: classes[reply.Code()], Code: reply.Code().String(), Message: reply.Message(), BadCredentials: reply.Code() == codes.Unauthenticated}
}
