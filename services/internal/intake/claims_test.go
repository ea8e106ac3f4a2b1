package intake_test

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/nats-io/nats.go/jetstream"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kedge/kedge/events"
	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/services/internal/admission"
	"github.com/kedge/kedge/services/internal/platformtest"
)

func structured(id, data string) string {
	return fmt.Sprintf(`{"specversion":"1.0","id":%q,"source":"test","type":%q,%s}`, id, events.ApplyType, data)
}

func TestEveryWrappingIsAnApply(t *testing.T) {
	w := newWorld(t)
	asJSON := func(name string) string {
		return string(platformtest.Must(w.parse(database(name, 1)).MarshalJSON())(t))
	}
	w.publish(database("yaml", 1))
	w.publish(asJSON("json"), jetstream.MsgIDHeader, "json")
	w.publishEvent(events.ApplyType, "binary", database("binary", 1))
	w.publish(structured("object", `"data":`+asJSON("object")))
	w.publish(structured("string", fmt.Sprintf(`"data":%q`, database("string", 1))), "content-type", "application/cloudevents+json")
	w.publish(structured("base64", `"data_base64":"`+base64.StdEncoding.EncodeToString([]byte(database("base64", 1)))+`"`))
	for _, outcome := range w.await(events.Accepted, 6) {
		name := outcome.Object.Name
		want(t, name, w.size(name), 1)
		want(t, "cause", outcome.Cause, strings.Replace(name, "yaml", "KEDGE_CLAIMS-1", 1))
		want(t, "stored cause", w.record(databaseKey(name)).Cause, outcome.Cause)
	}
}

func TestClaimsPublishedWhileDownAreTakenInOrder(t *testing.T) {
	w := newWorld(t)
	w.stop()
	const objects, changes = 10, 30
	for i := range objects * changes {
		w.publish(database(fmt.Sprint("d", i%objects), i/objects+1))
	}
	w.restart()
	w.drain()
	w.await(events.Accepted, objects*changes)
	for i := range objects {
		name := fmt.Sprint("d", i)
		want(t, "size", w.size(name), changes)
		want(t, "generation", w.record(databaseKey(name)).Object.GetGeneration(), changes)
	}
}

func TestReplicasAgreeOnTheLastChange(t *testing.T) {
	w := newWorld(t)
	w.start("second")
	const changes = 100
	for size := range changes {
		w.publish(database("a", size+1))
	}
	w.drain()
	w.await(events.Accepted, changes)
	want(t, "size", w.size("a"), changes)
	want(t, "events remembered", len(w.record(databaseKey("a")).Seen) <= 64, true)
}

func TestARepeatChangesNothing(t *testing.T) {
	w := newWorld(t)
	w.publishEvent(events.ApplyType, "one", database("a", 1))
	w.publishEvent(events.ApplyType, "two", database("a", 2))
	w.drain()
	before := w.revision()
	w.publishEvent(events.ApplyType, "one", database("a", 1))
	w.drain()
	code, answer := w.send("POST", "/claims/team", database("a", 1), binary(events.ApplyType, "one")...)
	want(t, "code", code, http.StatusAccepted)
	want(t, "revision", w.revision(), before)
	wantIn(t, answer, w.await(events.Accepted, 2)[0].ID)
}

// withhold publishes a message to a replica that dies with it. The function that it returns has
// the message delivered again.
func (w *world) withhold(manifest string) (redeliver func()) {
	var consumer jetstream.Consumer
	platformtest.Eventually(w.t, "the consumer", func() bool {
		consumer, _ = w.JetStream.Consumer(w.ctx(), events.ClaimsStream, "intake")
		return consumer != nil
	})
	w.stop()
	w.publish(manifest)
	message := platformtest.Must(consumer.Next())(w.t)
	w.restart()
	return func() {
		w.check(message.Nak())
		w.drain()
	}
}

func TestALateApplyUndoesNothing(t *testing.T) {
	for name, c := range map[string]struct {
		overtake func(*world)
		size     int64
	}{
		"a later apply": {size: 2, overtake: func(w *world) {
			w.publish(database("a", 2))
			w.await(events.Accepted, 1)
		}},
		"a later apply over HTTPS": {size: 2, overtake: func(w *world) { w.send("POST", "/claims/team", database("a", 2)) }},
		"a delete of what is absent": {overtake: func(w *world) {
			w.publishEvent(events.DeleteType, "gone", database("a", 0))
			want(w.t, "cause", w.await(events.Deleted, 1)[0].Cause, "gone")
		}},
		"a delete through the API": {overtake: func(w *world) {
			w.apply(databases, team, database("a", 2))
			w.check(w.databases().Delete(w.ctx(), "a", metav1.DeleteOptions{}))
			w.reconcile(databaseKey("a"), admission.FinishTeardown)
		}},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			redeliver := w.withhold(database("a", 1))
			c.overtake(w)
			redeliver()
			want(t, "size", w.size("a"), c.size)
			wantIn(t, fmt.Sprint(w.outcomes(events.Accepted)), "a later change had been made")
		})
	}
}

func TestALostConsumerIsMadeAgain(t *testing.T) {
	w := newWorld(t)
	w.publish(database("a", 1))
	w.drain()
	w.check(w.JetStream.DeleteConsumer(w.ctx(), events.ClaimsStream, "intake"))
	w.publish(database("a", 2))
	w.drain()
	want(t, "size", w.size("a"), 2)
}

func TestARedeliveryRepeatsItsOutcome(t *testing.T) {
	w := newWorld(t)
	heard := platformtest.Must(w.Conn.SubscribeSync("kedge.events.accepted.>"))(t)
	// While the stream refuses the outcome, the change is stored and the message stays unacknowledged.
	config := platformtest.Must(w.JetStream.Stream(w.ctx(), events.OutcomesStream))(t).CachedInfo().Config
	config.MaxMsgSize = 1
	platformtest.Must(w.JetStream.UpdateStream(w.ctx(), config))(t)
	w.publish(database("a", 1))
	lost := platformtest.Must(heard.NextMsgWithContext(w.ctx()))(t)
	w.apply(databases, team, database("a", 2))

	config.MaxMsgSize = -1
	platformtest.Must(w.JetStream.UpdateStream(w.ctx(), config))(t)
	w.drain()
	want(t, "id", w.await(events.Accepted, 1)[0].ID, lost.Header.Get(jetstream.MsgIDHeader))
	want(t, "size", w.size("a"), 2)
}

func TestAClaimWaitsAMomentForItsKind(t *testing.T) {
	w := newEmptyWorld(t)
	w.publish(database("a", 1))
	w.publish("not a manifest")
	w.await(events.Rejected, 1)
	w.apply(xrds, "", databaseXRD)
	w.await(events.Accepted, 1)
	want(t, "size", w.size("a"), 1)
}

func TestBadMessagesAreRejectedAndBlockNothing(t *testing.T) {
	w := newWorld(t)
	w.apply(databases, team, database("leaving", 1))
	w.check(w.databases().Delete(w.ctx(), "leaving", metav1.DeleteOptions{}))
	before := w.revision()
	cases := map[string]struct {
		body string
		want events.Problem
	}{
		"empty":     {"", events.Problem{Message: "0 objects"}},
		"broken":    {"a: b\n\tc: d\n", events.Problem{Line: 2}},
		"two":       {database("a", 1) + "---\n" + database("b", 1), events.Problem{Message: "2 objects"}},
		"field":     {database("a", 1) + "  enigne: x\n", events.Problem{Line: 7, Field: "spec.enigne", Message: "engine"}},
		"kind":      {strings.Replace(database("a", 1), "Database", "Databse", 1), events.Problem{Line: 2, Field: "kind", Message: "did you mean Database"}},
		"cluster":   {strings.Replace(database("a", 1), "Database", "XDatabase", 1), events.Problem{Line: 2, Field: "kind", Message: "cluster-scoped"}},
		"namespace": {database("a\n  namespace: other", 1), events.Problem{Line: 5, Field: "metadata.namespace"}},
		"name":      {database(strings.Repeat("n", 900_000), 1), events.Problem{Line: 4, Field: "metadata.name"}},
		"large":     {database("a", 1) + "  note: " + strings.Repeat("x", 1000<<10), events.Problem{Message: "960 KiB"}},
		"deleting":  {database("leaving", 1), events.Problem{Message: "is being deleted"}},
		"type":      {strings.Replace(structured("type", `"data":""`), "apply", "aply", 1), events.Problem{Message: "use io.kedge.claim.apply"}},
		"base64":    {structured("base64", `"data_base64":"!"`), events.Problem{Message: "base64"}},
	}
	for id, c := range cases {
		w.publish(c.body, jetstream.MsgIDHeader, id)
	}
	w.publish(database("a", 9))
	w.drain()

	for _, outcome := range w.await(events.Rejected, len(cases)) {
		got, wanted := outcome.Problems[0], cases[outcome.Cause].want
		want(t, outcome.Cause+": line", got.Line, wanted.Line)
		want(t, outcome.Cause+": field", got.Field, wanted.Field)
		want(t, outcome.Cause+": namespace", outcome.Object.Namespace, team)
		wantIn(t, got.Message, wanted.Message)
	}
	want(t, "size", w.size("a"), 9)
	want(t, "writes", w.revision()-before, 1)
}

func TestANamespaceHasOneSubject(t *testing.T) {
	w := newWorld(t)
	subjects := []string{"te%61m", "team.more", "_", "Team"}
	for _, subject := range subjects {
		platformtest.Must(w.JetStream.Publish(w.ctx(), "kedge.claims."+subject, []byte(database("a", 1))))(t)
	}
	for _, outcome := range w.await(events.Rejected, len(subjects)) {
		wantIn(t, outcome.Message, "is not a namespace")
	}
}

func TestAPublishedSecretIsRejectedAndErased(t *testing.T) {
	w := newWorld(t)
	const value = "correct-horse-battery"
	w.publish(database("before", 1))
	w.publish("{apiVersion: v1, kind: Secret, metadata: {name: s}, stringData: {password: " + value + "}}")
	w.publish("{apiVersion: v1, kind: Secret, stringData: {password: " + value)
	w.publish(database("after", 1))
	w.drain()
	wantIn(t, fmt.Sprint(w.await(events.Rejected, 2)), "a Secret cannot be published")
	w.check(filepath.WalkDir(w.StoreDir, func(path string, _ fs.DirEntry, _ error) error {
		if content, _ := os.ReadFile(path); bytes.Contains(content, []byte(value)) {
			t.Errorf("the secret is in %s", path)
		}
		return nil
	}))
}

func TestClaimsOverHTTPS(t *testing.T) {
	w := newWorld(t)
	for i, c := range []struct {
		eventType, manifest string
		code                int
		outcome             events.Type
	}{
		{events.ApplyType, database("a", 1), http.StatusAccepted, events.Accepted},
		{events.ApplyType, database("a", 1) + "  nonsense: 1", http.StatusUnprocessableEntity, events.Rejected},
		{events.ApplyType, "[", http.StatusBadRequest, events.Rejected},
		{events.ApplyType, strings.Repeat("#", 4<<20), http.StatusRequestEntityTooLarge, events.Rejected},
		{events.DeleteType, database("a", 1), http.StatusAccepted, events.Accepted},
		{events.ApplyType, database("a", 1), http.StatusConflict, events.Rejected},
	} {
		code, answer := w.send("POST", "/claims/team", c.manifest, binary(c.eventType, fmt.Sprint(i))...)
		outcome := platformtest.Must(events.ParseOutcome([]byte(answer)))(t)
		want(t, "code", code, c.code)
		want(t, "cause", outcome.Cause, fmt.Sprint(i))
		want(t, "announced", slices.ContainsFunc(w.outcomes(c.outcome), func(o events.Outcome) bool { return o.ID == outcome.ID }), true)
	}
	want(t, "deleting", object.Deleting(w.record(databaseKey("a")).Object), true)
}
