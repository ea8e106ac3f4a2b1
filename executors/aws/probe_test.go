package aws

import (
	"context"
	"strings"
	"testing"

	"github.com/kedge/kedge/executors"
	"github.com/kedge/kedge/internal/sandbox"
)

func TestAProbeComesBackOnTheFeedAndMutatesNothing(t *testing.T) {
	a := newAccount(t)
	a.Adjust(func(o *sandbox.Options) { o.EventLoss = 0 })
	a.hold = func(_ context.Context, request executors.Request) error {
		same(t, request.Operation+" mutates", request.Mutates, false)
		return nil
	}
	if err := a.session.Probe(t.Context(), west); err != nil {
		t.Fatal(err)
	}
	same(t, "mutations", a.Counts().Mutations, 0)
	feed, err := a.session.OpenFeed([]byte(`{"queueUrl": "` + sandbox.AuditQueueURL(a.url) + `", "region": "us-east-1"}`))
	if err != nil {
		t.Fatal(err)
	}
	messages, err := feed.Receive(t.Context())
	if len(messages) != 1 {
		t.Fatalf("%d messages, %v", len(messages), err)
	}
	events, err := Provider().DecodeEvents(messages[0].Body)
	e := first(events)
	if e.Account != sandbox.Account || e.Region != west || e.Time.IsZero() || e.Read || !strings.Contains(e.Agent, "kedge-test") {
		t.Errorf("decoded %+v, %v", e, err)
	}

	a.deny("DeleteTags")
	if a.session.Probe(t.Context(), west) == nil {
		t.Error("a probe that was held back passed for an answer")
	}
}
