package events

import (
	"strings"
	"testing"

	"github.com/nats-io/nats-server/v2/server"
)

func FuzzSubjects(f *testing.F) {
	f.Add("shop", "Database", "orders", "other")
	f.Add("", "a.b", "> *\r\n", "_")
	f.Fuzz(func(t *testing.T, namespace, kind, name, other string) {
		subject := OutcomeSubject(Ready, ObjectRef{Namespace: namespace, Kind: kind, Name: name})
		if !server.IsValidPublishSubject(subject) || strings.Count(subject, ".") != 5 || !server.SubjectMatchesFilter(subject, NamespaceOutcomes(namespace)) {
			t.Errorf("%q is not one of the namespace's outcomes", subject)
		}
		if other != namespace && max(len(other), len(namespace)) <= maxTokenBytes && (server.SubjectMatchesFilter(subject, NamespaceOutcomes(other)) || ClaimSubject(other) == ClaimSubject(namespace)) {
			t.Errorf("%q and %q share a subject", namespace, other)
		}
	})
}

func FuzzParseOutcome(f *testing.F) {
	f.Add([]byte(`{"specversion": "1.0", "id": "1", "source": "kedge", "type": "io.kedge.ready", "datacontenttype": "application/json", "data": {"object": {"kind": "A", "name": "b"}}}`))
	f.Fuzz(func(t *testing.T, message []byte) {
		if outcome, err := ParseOutcome(message); err == nil && !server.IsValidPublishSubject(OutcomeSubject(outcome.Type, outcome.Object)) {
			t.Errorf("%+v has no subject", outcome)
		}
	})
}
