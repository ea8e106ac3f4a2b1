package azure

import (
	"context"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/Azure/go-amqp"
	"golang.org/x/net/websocket"

	"github.com/kedge/kedge/internal/sandbox/meter"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestTheQueueNeedsATokenAndHonoursCreditReleaseAndDrain(t *testing.T) {
	azure := New(meter.Config{})
	server := httptest.NewServer(azure)
	defer server.Close()
	defer azure.Close()
	ctx, cancel := context.WithTimeout(t.Context(), 30*time.Second)
	defer cancel()
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	config := must(websocket.NewConfig("wss://"+FeedNamespace+".servicebus.windows.net"+busPath, server.URL))
	socket := must(websocket.NewClient(config, must(net.Dial("tcp", server.Listener.Addr().String()))))
	socket.PayloadType = websocket.BinaryFrame
	conn := must(amqp.NewConn(ctx, socket, &amqp.ConnOptions{SASLType: amqp.SASLTypeAnonymous()}))
	defer conn.Close()
	attach := func() (*amqp.Receiver, error) {
		return must(conn.NewSession(ctx, nil)).NewReceiver(ctx, FeedQueue, &amqp.ReceiverOptions{Credit: -1, SettlementMode: amqp.ReceiverSettleModeSecond.Ptr()})
	}
	if _, err := attach(); err == nil || !strings.Contains(err.Error(), "unauthorized") {
		t.Fatalf("with no token: %v", err)
	}
	check(must(must(conn.NewSession(ctx, nil)).NewSender(ctx, "$cbs", nil)).Send(ctx, &amqp.Message{
		Value: tokenPrefix + "reader", Properties: &amqp.MessageProperties{MessageID: "1"}, ApplicationProperties: map[string]any{"operation": "put-token"},
	}, nil))
	queue := must(attach())
	for _, name := range []string{"first", "second"} {
		azure.Do("alice", http.MethodPut, "/resourceGroups/"+name, `{"location": "westeurope"}`)
	}

	check(queue.IssueCredit(1))
	first := must(queue.Receive(ctx, nil))
	if check(queue.ReleaseMessage(ctx, first)); queue.Prefetched() != nil {
		t.Error("a message came with no credit")
	}
	check(queue.IssueCredit(5))
	again, second := must(queue.Receive(ctx, nil)), must(queue.Receive(ctx, nil))
	if string(again.GetData()) != string(first.GetData()) || !strings.Contains(string(second.GetData()), "second") {
		t.Errorf("got %s and %s", again.GetData(), second.GetData())
	}
	check(queue.DrainCredit(ctx, nil))
	if counts := azure.Counts(); counts.FeedCalls != 3 || len(counts.Calls) > 0 {
		t.Errorf("two batches and a release were counted as %+v", counts)
	}
}
