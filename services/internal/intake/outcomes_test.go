package intake_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kedge/kedge/events"
	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/internal/store"
	"github.com/kedge/kedge/services/internal/admission"
	"github.com/kedge/kedge/services/internal/platform"
	"github.com/kedge/kedge/services/internal/platformtest"
)

func TestThePublishersClient(t *testing.T) {
	w := newWorld(t)
	client := platformtest.Must(events.NewClient(w.Conn, "ci/checkout"))(t)
	apply := func(size int) events.Receipt {
		receipt := platformtest.Must(client.Apply(w.ctx(), team, []byte(database("a", size))))(t)
		platformtest.Must(client.Wait(w.ctx(), receipt, events.Accepted))(t)
		return receipt
	}
	wait := func(receipt events.Receipt, until events.Type) events.Outcome {
		return platformtest.Must(client.Wait(w.ctx(), receipt, until))(t)
	}

	first := apply(1)
	w.reconcile(databaseKey("a"), w.settle)
	about := events.ObjectRef{APIVersion: "example.org/v1", Kind: "Database", Namespace: team, Name: "a"}
	want(t, "ready", wait(first, events.Ready).Object, about)
	want(t, "generation after the same manifest", wait(apply(1), events.Ready).Generation, 1)

	refused := apply(2)
	for _, stalled := range []bool{false, true} {
		w.reconcile(databaseKey("a"), func(record *store.Record) {
			object.SetSynced(record.Object, w.Now(), object.False(object.Synced, object.ReasonError, "quota exceeded"), stalled)
		})
		want(t, "first failure stalled", wait(refused, events.Failed).Stalled, false)
	}
	_, err := client.Wait(w.ctx(), refused, events.Ready)
	wantIn(t, fmt.Sprint(err), "failed: quota exceeded")

	deletion := platformtest.Must(client.Delete(w.ctx(), team, []byte(database("a", 0))))(t)
	wait(deletion, events.Accepted)
	w.reconcile(databaseKey("a"), admission.FinishTeardown)
	want(t, "deleted", wait(deletion, events.Deleted).Object, about)

	astray := platformtest.Must(client.Apply(w.ctx(), "Not a namespace", []byte(database("a", 1))))(t)
	_, err = client.Wait(w.ctx(), astray, events.Ready)
	wantIn(t, fmt.Sprint(err), "rejected")
}

func TestAStateIsAnnouncedOnce(t *testing.T) {
	w := newWorld(t)
	// A subscriber sees even the repeats that the stream drops.
	heard := platformtest.Must(w.Conn.SubscribeSync("kedge.events.ready.>"))(t)
	w.apply(databases, team, database("root", 1))
	w.apply(databases, team, database("child", 1))
	w.reconcile(databaseKey("child"), func(record *store.Record) {
		record.Parent = databaseKey("root")
		w.settle(record)
	})
	w.reconcile(databaseKey("root"), w.settle)
	before := w.revision()
	w.await(events.Ready, 1)

	w.stop()
	w.Spans.Reset()
	w.restart()
	platformtest.Eventually(t, "the root to be looked at again", func() bool { return len(w.Spans.Ended()) > 0 })
	w.stop()
	want(t, "revision", w.revision(), before)
	want(t, "messages", pending(w, heard), 1)
}

func pending(w *world, subscription *nats.Subscription) int {
	w.check(w.Conn.Flush())
	messages, _, err := subscription.Pending()
	w.check(err)
	return messages
}

func TestOldTombstonesAreForgotten(t *testing.T) {
	w := newWorld(t)
	w.apply(configs, "", "{apiVersion: cloud.test/v2, kind: ProviderConfig, metadata: {name: old}}")
	w.check(w.client.Resource(configs).Delete(w.ctx(), "old", metav1.DeleteOptions{}))
	key := store.Key{Group: "cloud.test", Kind: "ProviderConfig", Name: "old"}
	w.stop()
	want(t, "a new tombstone is kept", w.record(key).Revision != 0, true)

	w.Now = func() time.Time { return time.Now().Add(platform.OutcomeRetention) }
	w.restart()
	platformtest.Eventually(t, "the tombstone to go", func() bool { return w.record(key).Revision == 0 })
}
