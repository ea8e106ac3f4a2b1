package azure

import (
	"context"
	"encoding/hex"
	"encoding/json"
	"errors"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/messaging/azservicebus"
	"k8s.io/utils/lru"

	"github.com/kedge/kedge/executors"
	"github.com/kedge/kedge/internal/jsonvalue"
)

const (
	longPoll  = 20 * time.Second
	feedBatch = 100
	// rememberedLocks is well above what is ever received and not yet acknowledged.
	rememberedLocks = 20 * feedBatch
	// idleLimit ends a connection that is no longer read, since nothing closes a Feed.
	idleLimit = 2 * time.Minute
)

var (
	namespaceName = regexp.MustCompile(`^[a-z][a-z0-9-]{0,49}$`)
	queueName     = regexp.MustCompile(`^[A-Za-z0-9][\w.-]*(/[A-Za-z0-9][\w.-]*)*$`)
)

// feed reads a Service Bus queue: a message is locked, and completed once it is dealt with.
type feed struct {
	*client
	host, queue string
	// turn is held by the one caller that the SDK lets listen at a time.
	turn       chan struct{}
	current    atomic.Pointer[busLink]
	credential busCredential
}

// busLink is one connection to the queue. It is replaced when it fails, so that the SDK never
// has to reconnect out of sight.
type busLink struct {
	bus      *azservicebus.Client
	receiver *azservicebus.Receiver
	// locked holds messages by their receipts.
	locked *lru.Cache
	idle   *time.Timer
}

func (c *client) openFeed(raw json.RawMessage) (executors.Feed, error) {
	var spec struct {
		Namespace string `json:"namespace"`
		Queue     string `json:"queue"`
	}
	if err := jsonvalue.DecodeStrictly(raw, &spec); err != nil {
		return nil, invalidf("spec.serviceBus: %v", err)
	}
	namespace := strings.TrimSuffix(strings.ToLower(spec.Namespace), c.serviceBus)
	switch {
	case !namespaceName.MatchString(namespace):
		return nil, invalidf("spec.serviceBus.namespace must be a namespace's name or host, such as kedge-audit or kedge-audit%s", c.serviceBus)
	case !queueName.MatchString(spec.Queue):
		return nil, invalidf("spec.serviceBus.queue must be a queue's name")
	}
	return &feed{client: c, host: namespace + c.serviceBus, queue: spec.Queue, turn: make(chan struct{}, 1), credential: busCredential{inner: c.credential}}, nil
}

// Receive returns no messages from the call that connects, so the queue is soon known to answer.
func (f *feed) Receive(ctx context.Context) (messages []executors.FeedMessage, err error) {
	select {
	case f.turn <- struct{}{}:
		defer func() { <-f.turn }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	f.credential.reader.Store(&ctx)
	link := f.current.Load()
	if link == nil {
		return nil, f.attempt(ctx, "Connect", f.connect)
	}
	link.idle.Reset(idleLimit)
	var quiet bool
	err = f.attempt(ctx, "ReceiveMessages", func(poll context.Context) error {
		received, err := link.receiver.ReceiveMessages(poll, feedBatch, nil)
		if quiet = errors.Is(err, context.DeadlineExceeded) && ctx.Err() == nil; quiet {
			return nil
		}
		messages = each(received, link.hold)
		return err
	})
	// The SDK reports a broken connection as an empty batch.
	if len(messages) == 0 && !quiet {
		f.drop(link)
	}
	return messages, err
}

func (l *busLink) hold(message *azservicebus.ReceivedMessage) executors.FeedMessage {
	receipt := hex.EncodeToString(message.LockToken[:])
	l.locked.Add(receipt, message)
	return executors.FeedMessage{Body: message.Body, Receipt: receipt}
}

// Acknowledge passes over a message whose lock or connection is lost. It comes again.
func (f *feed) Acknowledge(ctx context.Context, messages []executors.FeedMessage) error {
	link := f.current.Load()
	if link == nil || len(messages) == 0 {
		return nil
	}
	return f.attempt(ctx, "CompleteMessages", func(ctx context.Context) error {
		var completions sync.WaitGroup
		var failure atomic.Pointer[error]
		for _, message := range messages {
			completions.Go(func() {
				if err := link.complete(ctx, message.Receipt); err != nil {
					failure.Store(&err)
				}
			})
		}
		completions.Wait()
		return value(failure.Load())
	})
}

func (l *busLink) complete(ctx context.Context, receipt string) error {
	message, held := l.locked.Get(receipt)
	if !held {
		return nil
	}
	l.locked.Remove(receipt)
	err := l.receiver.CompleteMessage(ctx, message.(*azservicebus.ReceivedMessage), nil)
	if failure, ok := errors.AsType[*azservicebus.Error](err); ok && failure.Code == azservicebus.CodeLockLost {
		return nil
	}
	return err
}

func (f *feed) connect(ctx context.Context) error {
	bus, err := f.busClient(f.host, &f.credential)
	if err != nil {
		return err
	}
	link := &busLink{bus: bus, locked: lru.New(rememberedLocks)}
	if link.receiver, err = bus.NewReceiverForQueue(f.queue, nil); err == nil {
		// The SDK connects on first use. In a long poll, a host that never answers would pass for a quiet queue.
		_, err = link.receiver.PeekMessages(ctx, 1, nil)
	}
	if err != nil {
		link.close()
		return err
	}
	link.idle = time.AfterFunc(idleLimit, func() { f.drop(link) })
	f.current.Store(link)
	return nil
}

func (f *feed) drop(link *busLink) {
	if f.current.CompareAndSwap(link, nil) {
		link.idle.Stop()
		link.close()
	}
}

func (l *busLink) close() {
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	_ = l.bus.Close(ctx)
}

func (f *feed) attempt(ctx context.Context, operation string, do func(context.Context) error) error {
	call := executors.Request{Account: f.subscription, Service: "servicebus", Operation: operation}
	return f.config.Transport(ctx, call, func(ctx context.Context) (string, error) {
		ctx, cancel := context.WithTimeout(ctx, longPoll)
		defer cancel()
		return "", classifyBus(do(ctx))
	})
}
