package events_test

import (
	"strings"
	"testing"

	"github.com/kedge/kedge/events"
)

func TestAnyNameIsOneSubjectToken(t *testing.T) {
	for name, token := range map[string]string{
		"orders-db":              "orders-db",
		"":                       "_",
		"_":                      "%5F",
		"a.b >*":                 "a%2Eb%20%3E%2A",
		strings.Repeat("n", 999): strings.Repeat("n", 253),
	} {
		got := events.OutcomeSubject(events.Ready, events.ObjectRef{Kind: "Bucket", Name: name})
		if want := "kedge.events.ready._.Bucket." + token; got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
