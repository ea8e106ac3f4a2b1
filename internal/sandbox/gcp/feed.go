package gcp

import (
	"context"
	"net"
	"slices"
	"strconv"
	"strings"
	"time"

	"cloud.google.com/go/pubsub/v2/apiv1/pubsubpb"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/emptypb"

	"github.com/kedge/kedge/internal/sandbox/meter"
)

const (
	ackDeadline = time.Minute
	longestPull = 10 * time.Second
	// pullTick is how often a waiting pull looks at the cloud's clock, which a test may move.
	pullTick = 10 * time.Millisecond
	// largestBacklog stands in for the retention period, so that a feed that nobody reads stays small.
	largestBacklog = 100_000
)

type message struct {
	id      string
	data    []byte
	visible time.Time
}

func (s *Server) publish(data []byte) {
	for _, delay := range s.Deliveries() {
		s.serial++
		s.messages = append(s.messages, &message{id: strconv.Itoa(s.serial), data: data, visible: s.Now().Add(delay)})
	}
	s.messages = s.messages[max(0, len(s.messages)-largestBacklog):]
}

// subscriber is Pub/Sub's gRPC service, for Subscription alone.
type subscriber struct {
	pubsubpb.UnimplementedSubscriberServer
	*Server
}

// serveFeed returns the address at which the feed is served until the cloud is closed.
func (s *Server) serveFeed() string {
	listener, err := new(net.ListenConfig).Listen(context.Background(), "tcp", "127.0.0.1:0")
	if err != nil {
		panic("the sandbox cannot listen on loopback: " + err.Error())
	}
	server := grpc.NewServer()
	pubsubpb.RegisterSubscriberServer(server, subscriber{Server: s})
	go func() { _ = server.Serve(listener) }()
	go func() {
		<-s.Closed()
		server.Stop()
	}()
	return listener.Addr().String()
}

func passFeedCall[Reply any](ctx context.Context, s *Server, verb, subscription string, serve func() *Reply) (*Reply, error) {
	actor, known := s.bearer(strings.Join(metadata.ValueFromIncomingContext(ctx, "authorization"), ""))
	switch {
	case !known:
		return nil, status.Error(codes.Unauthenticated, "Request had invalid authentication credentials.")
	case subscription != Subscription:
		return nil, status.Errorf(codes.NotFound, "Resource not found (resource=%s).", subscription)
	}
	if answer := meter.Pass(s.Meter, meter.Call{Service: "pubsub", Operation: "subscriptions." + verb, AccessKey: actor}, true, serve); answer != nil {
		return answer, nil
	}
	return nil, status.Error(codes.Unavailable, "The service is currently unavailable.")
}

func (s subscriber) Pull(ctx context.Context, pull *pubsubpb.PullRequest) (*pubsubpb.PullResponse, error) {
	return passFeedCall(ctx, s.Server, "pull", pull.GetSubscription(), func() *pubsubpb.PullResponse {
		ctx, cancel := context.WithTimeout(ctx, longestPull)
		defer cancel()
		answer := &pubsubpb.PullResponse{}
		for ; ctx.Err() == nil; time.Sleep(pullTick) {
			if answer.ReceivedMessages = s.lease(int(pull.GetMaxMessages())); len(answer.ReceivedMessages) > 0 {
				break
			}
		}
		return answer
	})
}

func (s *Server) lease(most int) (leased []*pubsubpb.ReceivedMessage) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.advance()
	now := s.Now()
	for _, m := range s.messages {
		if len(leased) < most && !now.Before(m.visible) {
			m.visible = now.Add(ackDeadline)
			leased = append(leased, &pubsubpb.ReceivedMessage{AckId: m.id, Message: &pubsubpb.PubsubMessage{MessageId: m.id, Data: m.data}})
		}
	}
	return leased
}

func (s subscriber) Acknowledge(ctx context.Context, ack *pubsubpb.AcknowledgeRequest) (*emptypb.Empty, error) {
	return passFeedCall(ctx, s.Server, "acknowledge", ack.GetSubscription(), func() *emptypb.Empty {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.messages = slices.DeleteFunc(s.messages, func(m *message) bool { return slices.Contains(ack.GetAckIds(), m.id) })
		return &emptypb.Empty{}
	})
}
