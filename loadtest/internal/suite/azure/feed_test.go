package azure

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/kedge/kedge/executors"
	sandbox "github.com/kedge/kedge/internal/sandbox/azure"
	"github.com/kedge/kedge/internal/sandbox/meter"
	"github.com/kedge/kedge/loadtest/internal/suite"
	"github.com/kedge/kedge/schemas"
)

// connect returns a session with no kedge behind it, and so no budget.
func connect(t *testing.T, config meter.Config) (*sandbox.Server, *executors.Session) {
	t.Parallel()
	azure := sandbox.New(config)
	account := serve(t, azure, azure)
	return azure, suite.Must(cloud.Provider().Connect(t.Context(), executors.Config{
		Spec:   []byte(strings.Replace(account.Config, "{", `{"credentials": {"source": "Secret", "secretRef": {"name": "s", "key": "k"}}, `, 1)),
		Secret: func(context.Context, schemas.SecretKeyRef) ([]byte, error) { return []byte(account.Credentials), nil },
		Transport: func(ctx context.Context, _ executors.Request, send func(context.Context) (string, error)) error {
			_, err := send(ctx)
			return err
		},
	}))
}

func openFeed(session *executors.Session, queue string) executors.Feed {
	return suite.Must(session.OpenFeed(fmt.Appendf(nil, `{"namespace": "%s.servicebus.windows.net", "queue": %q}`, sandbox.FeedNamespace, queue)))
}

func receive(t *testing.T, feed executors.Feed, count int) (messages []executors.FeedMessage) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 15*time.Second)
	defer cancel()
	for len(messages) < count {
		batch, err := feed.Receive(ctx)
		if err != nil {
			t.Fatalf("after %d messages: %v", len(messages), err)
		}
		messages = append(messages, batch...)
	}
	return messages
}

func raise(azure *sandbox.Server, name string, count int) {
	for i := range count {
		azure.Do(alice, http.MethodPut, fmt.Sprint("/resourceGroups/", name, i), `{"location": "westeurope"}`)
	}
}

func TestConcurrentReadersTakeEachEventOnceInBatches(t *testing.T) {
	var batches, taken atomic.Int64
	azure, session := connect(t, meter.Config{})
	const events = 450
	raise(azure, "g", events)
	feed := openFeed(session, sandbox.FeedQueue)
	ctx, stop := context.WithTimeout(t.Context(), 30*time.Second)
	defer stop()
	var readers sync.WaitGroup
	var seen sync.Map
	for range 4 {
		readers.Go(func() {
			for ctx.Err() == nil {
				batch, _ := feed.Receive(ctx)
				for _, message := range batch {
					if _, repeat := seen.LoadOrStore(string(message.Body), nil); repeat {
						t.Errorf("twice: %s", message.Body)
					}
				}
				if err := feed.Acknowledge(t.Context(), batch); err != nil {
					t.Error(err)
				}
				if batches.Add(int64(min(len(batch), 1))); taken.Add(int64(len(batch))) == events {
					stop()
				}
			}
		})
	}
	readers.Wait()
	if counts := azure.Counts(); taken.Load() != events || batches.Load() > events/5 || counts.FeedCalls < events || counts.Mutations > 0 {
		t.Errorf("%d events came in %d batches, with %+v", taken.Load(), batches.Load(), counts)
	}
}

func TestOnlyAnEventThatIsNotAcknowledgedInTimeComesAgain(t *testing.T) {
	var ahead atomic.Int64
	azure, session := connect(t, meter.Config{Now: func() time.Time { return time.Now().Add(time.Duration(ahead.Load())) }})
	raise(azure, "g", 2)
	feed := openFeed(session, sandbox.FeedQueue)
	messages := receive(t, feed, 2)
	for i := range messages {
		if err := feed.Acknowledge(t.Context(), messages[i:i+1]); err != nil {
			t.Fatal(err)
		}
		ahead.Store(int64(time.Hour))
	}
	if again := receive(t, feed, 1); len(again) != 1 || string(again[0].Body) != string(messages[1].Body) {
		t.Errorf("got %s", again)
	}
}

func TestTheFeedOutlivesABrokenConnection(t *testing.T) {
	var receives atomic.Int64
	azure, session := connect(t, meter.Config{Intercept: func(call meter.Call, serve func()) {
		if call.Operation != "Receive" || receives.Add(1) > 1 {
			serve()
		}
	}})
	raise(azure, "g", 3)
	if receive(t, openFeed(session, sandbox.FeedQueue), 3); receives.Load() < 2 {
		t.Error("the connection was never broken")
	}
}

func TestAMissingQueueIsARefusal(t *testing.T) {
	_, session := connect(t, meter.Config{})
	_, err := openFeed(session, "other").Receive(t.Context())
	if err == nil || executors.AsError(err).Class != executors.Refused || !strings.Contains(err.Error(), "could not be found") {
		t.Errorf("got %v", err)
	}
}
