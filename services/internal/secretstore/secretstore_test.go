package secretstore

import (
	"context"
	"encoding/base64"
	"fmt"
	"strings"
	"testing"

	"github.com/kedge/kedge/executors"
	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/internal/store"
	"github.com/kedge/kedge/services/internal/cloud"
	"github.com/kedge/kedge/services/internal/connection"
	"github.com/kedge/kedge/services/internal/control"
	"github.com/kedge/kedge/services/internal/platform"
)

func TestOnlyWhatBearsTheMarkIsTouched(t *testing.T) {
	for _, c := range []struct {
		found         *executors.FoundSecret
		kept, deleted step
	}{
		{nil, write, leave},
		{&executors.FoundSecret{Owner: "me", Labelled: true, Data: map[string][]byte{"k": {'v'}}}, leave, remove},
		{&executors.FoundSecret{Owner: "me", Labelled: true, Data: map[string][]byte{"k": {'w'}}}, write, remove},
		{&executors.FoundSecret{Owner: "me", Labelled: true, Data: map[string][]byte{"k": {'v'}, "unknown": {'v'}}}, leave, abandon},
		{&executors.FoundSecret{Owner: "me"}, write, remove},
		{&executors.FoundSecret{Owner: "me", Deleted: true}, write, leave},
		{&executors.FoundSecret{}, refuse, leave},
		{&executors.FoundSecret{Owner: "another", Labelled: true}, refuse, leave},
		{&executors.FoundSecret{Owner: "another", Deleted: true}, refuse, leave},
	} {
		if want := (executors.RemoteSecret{Owner: "me", Data: map[string][]byte{"k": {'v'}}}); plan(want, c.found, false) != c.kept || plan(want, c.found, true) != c.deleted {
			t.Errorf("%+v: the steps are %d and %d", c.found, plan(want, c.found, false), plan(want, c.found, true))
		}
	}
}

func TestKubeconfigsThatReachBeyondThemselvesAreRefused(t *testing.T) {
	const server = `server: "https://127.0.0.1:1"`
	for _, c := range []struct{ cluster, user, refusal string }{
		{server, "token: marker", "<nil>"},
		{server, "exec: {command: marker}", "plugin"},
		{server, "auth-provider: {name: marker}", "plugin"},
		{server, "tokenFile: marker", "names a file"},
		{server, "client-key: marker", "names a file"},
		{server + ", certificate-authority: marker", "token: marker", "names a file"},
		{server + ", insecure-skip-tls-verify: true", "token: marker", "https"},
		{`server: "http://127.0.0.1:1"`, "token: marker", "https"},
		{server + ", certificate-authority-data: bWFya2Vy", "token: marker", "certificate"},
		{server, "token: [marker", "cannot be read"},
	} {
		_, err := clientFor(fmt.Appendf(nil, "{apiVersion: v1, kind: Config, current-context: x, contexts: [{name: x, context: {cluster: c, user: u}}], clusters: [{name: c, cluster: {%s}}], users: [{name: u, user: {%s}}]}", c.cluster, c.user), "test")
		if text := fmt.Sprint(err); !strings.Contains(text, c.refusal) || strings.Contains(text, "marker") {
			t.Errorf("%s with %s: got %s, want %q", c.cluster, c.user, text, c.refusal)
		}
	}
}

// talkative is an empty store that refuses each write, and quotes it.
type talkative struct{ executors.SecretStore }

func (talkative) Address(executors.RemoteSecret) string { return "there" }

func (talkative) Read(context.Context, executors.RemoteSecret) (*executors.FoundSecret, error) {
	return nil, nil
}

func (talkative) Write(_ context.Context, secret executors.RemoteSecret, _ *executors.FoundSecret) error {
	text, _ := secret.JSON()
	return refused("%s %s %s", secret.Data["password"], base64.StdEncoding.EncodeToString(secret.Data["password"]), text)
}

func TestAFailureQuotesNoValueAndObservingWritesNothing(t *testing.T) {
	for observeOnly, want := range map[bool]string{false: "[redacted] [redacted] [redacted]", true: "it would be changed, but the server runs with --observe-only"} {
		s := &Service{observeOnly: observeOnly, open: func(context.Context, *control.Pass, *store.Record) (executors.SecretStore, cloud.Redactor, error) {
			return talkative{}, nil, nil
		}}
		record := &store.Record{Key: connection.CopySpec{}.Key(), Object: &object.Object{Object: map[string]any{}}}
		record.Connection = map[string][]byte{"password": []byte("hush")}
		failure, fault := s.attempt(t.Context(), &control.Pass{Role: &platform.Role{Platform: &platform.Platform{}, Index: &store.Index{}}}, record, connection.CopySpec{}, nil)
		if fault != nil || fmt.Sprint(failure) != want {
			t.Errorf("got %v and %v, want %s", failure, fault, want)
		}
	}
}

func TestACopyThatWasMadeOrAimedByHandReachesNoStore(t *testing.T) {
	s := &Service{open: func(context.Context, *control.Pass, *store.Record) (executors.SecretStore, cloud.Redactor, error) {
		t.Fatal("the store was opened")
		return nil, nil, nil
	}}
	theirs, mine := connection.CopySpec{Scope: "shop", Name: "db"}, connection.CopySpec{Scope: "web", Name: "db"}
	made, aimed := &store.Record{Key: theirs.Key()}, &store.Record{Key: mine.Key()}
	aimed.Connection = map[string][]byte{"password": []byte("hush")}
	for _, record := range []*store.Record{made, aimed} {
		record.Object = &object.Object{Object: map[string]any{}}
		if failure, fault := s.attempt(t.Context(), nil, record, theirs, nil); fault != nil || !strings.Contains(fmt.Sprint(failure), "makes each SecretCopy itself") {
			t.Errorf("%s: got %v and %v", record.Key, failure, fault)
		}
		object.Set(record.Object, "2026-01-01T00:00:00Z", "metadata", "deletionTimestamp")
		if failure, fault := s.attempt(t.Context(), nil, record, theirs, nil); fault != nil || failure != nil {
			t.Errorf("%s cannot be deleted: %v and %v", record.Key, failure, fault)
		}
	}
}
