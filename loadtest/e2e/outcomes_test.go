package e2e

import (
	"testing"

	"github.com/kedge/kedge/events"
	"github.com/kedge/kedge/internal/sandbox"
)

func TestAPublisherHearsThatItsClaimHasNoComposition(t *testing.T) {
	s, _ := startOnSandbox(t, sandbox.Options{})
	s.apply(example("definition"))
	publisher := must(events.NewClient(s.nats(), "test"))
	receipt := must(publisher.Apply(t.Context(), "default", []byte(example("claim"))))
	failure, err := publisher.Wait(bounded(t), receipt, events.Failed)
	if err != nil {
		t.Fatal(err)
	}
	expectText(t, failure.Message, "a Composition for XDatabase; none exists")
	expect(t, "stalled", failure.Stalled, false)

	s.apply(example("composition"))
	must(publisher.Wait(bounded(t), receipt, events.Ready))
}
