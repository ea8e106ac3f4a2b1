package notifier

import (
	"crypto/rand"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/cloudevents/sdk-go/v2/event"
	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/yaml"

	"github.com/kedge/kedge/events"
	"github.com/kedge/kedge/internal/drift"
	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/internal/store"
	"github.com/kedge/kedge/services/internal/platformtest"
)

var signingKey = "whsec_" + base64.StdEncoding.EncodeToString([]byte(strings.Repeat("k", 32)))

type world struct {
	*platformtest.Harness
	t *testing.T
}

func newWorld(t *testing.T) world {
	t.Parallel()
	return world{platformtest.New(t), t}
}

func (w world) start(replica string) (stop func()) {
	role := w.Role(w.t, "intake", replica)
	return platformtest.Run(w.t, role, New(role).Run)
}

func (w world) put(format string, args ...any) {
	w.t.Helper()
	o := &object.Object{}
	if err := yaml.Unmarshal(fmt.Appendf(nil, format, args...), &o.Object); err != nil {
		w.t.Fatal(err)
	}
	o.SetUID(types.UID(o.GetName()))
	o.SetCreationTimestamp(metav1.Now())
	if err := store.Retry(w.t.Context(), func() error {
		record := platformtest.Must(w.Objects.Get(w.t.Context(), store.KeyOf(o)))(w.t)
		record.Object = o
		return w.Objects.Put(w.t.Context(), record)
	}); err != nil {
		w.t.Fatal(err)
	}
}

func (w world) secret(name, url, key string) {
	encode := func(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }
	w.put(`{apiVersion: v1, kind: Secret, metadata: {namespace: ops, name: %s}, data: {url: %q, key: %q}}`, name, encode(url+"\n"), encode(key))
}

func (w world) notifier(name, fields string) {
	w.put(`{apiVersion: kedge.io/v1alpha1, kind: Notifier, metadata: {name: %s}, spec: {%s, webhook: {
  urlSecretRef: {namespace: ops, name: %[1]s, key: url}, signingKeySecretRef: {namespace: ops, name: %[1]s, key: key}}}}`, name, fields)
}

const quickly = "topics: [drift], groupWait: 100ms"

func (w world) drifted(name, claim string) {
	record := platformtest.Must(json.Marshal(drift.Record{ID: name, Claim: claim, Actor: "ann"}))(w.t)
	platformtest.Must(w.Announce(w.t.Context(), events.Outcome{ID: rand.Text(), Type: events.DriftDetected, Object: events.ObjectRef{Kind: "Bucket", Name: name}, Drift: record}))(w.t)
}

func (w world) shows(name, text string) (shown string) {
	w.t.Helper()
	platformtest.Eventually(w.t, text, func() bool {
		record := platformtest.Must(w.Objects.Get(w.t.Context(), store.NewKey(Kind, "", name)))(w.t)
		shown = fmt.Sprint(record.Object.Object["status"])
		return strings.Contains(shown, text)
	})
	return shown
}

type arrival struct {
	group
	id string
	at time.Time
}

type receiver struct {
	t        *testing.T
	url      string
	arrivals chan arrival
	// answer is nil for 200.
	answer atomic.Pointer[http.HandlerFunc]
}

// receiver makes a Notifier, and a destination for it that checks signatures.
func (w world) receiver(name, fields string) *receiver {
	r := &receiver{t: w.t, arrivals: make(chan arrival, 100)}
	verifier := platformtest.Must(standardwebhooks.NewWebhook(signingKey))(w.t)
	server := httptest.NewServer(http.HandlerFunc(func(response http.ResponseWriter, request *http.Request) {
		body, _ := io.ReadAll(request.Body)
		got, e := arrival{id: request.Header.Get("webhook-id"), at: time.Now()}, event.New()
		verify := verifier.Verify
		if clockAhead := time.Until(w.Now()) > time.Hour; clockAhead {
			verify = verifier.VerifyIgnoringTimestamp
		}
		if err := verify(body, request.Header); err != nil || json.Unmarshal(body, &e) != nil || e.Validate() != nil || e.DataAs(&got.group) != nil || e.ID() != got.id {
			w.t.Errorf("not a signed CloudEvent (%v): %s", err, body)
		}
		answer := r.answer.Load()
		if r.arrivals <- got; answer != nil {
			(*answer)(response, request)
		}
	}))
	w.t.Cleanup(server.Close)
	r.url = server.URL + "/marker"
	w.secret(name, r.url, signingKey)
	w.notifier(name, fields)
	return r
}

func (r *receiver) answers(answer http.HandlerFunc) { r.answer.Store(&answer) }

func (r *receiver) next(summary string) arrival {
	r.t.Helper()
	select {
	case got := <-r.arrivals:
		if got.Summary != summary {
			r.t.Fatalf("got %q, want %q", got.Summary, summary)
		}
		return got
	case <-time.After(platformtest.Patience):
		r.t.Fatalf("gave up waiting for %q", summary)
		return arrival{}
	}
}

func TestAStormIsOneMessageFromOneReplica(t *testing.T) {
	w := newWorld(t)
	r := w.receiver("all", "topics: [drift, failures], groupWait: 2s")
	first := w.start("a")
	w.start("b")
	for i := range 1000 {
		w.drifted(fmt.Sprint("b", i), "")
	}
	platformtest.Must(w.Announce(t.Context(), events.Outcome{ID: "f", Type: events.Failed, Message: "no quota"}))(t)
	storm := r.next("1 failure, 1000 drifts found")
	if len(storm.Examples) != examplesPerType+1 || storm.Examples[0].Actor != "ann" || storm.Examples[examplesPerType].Message != "no quota" {
		t.Errorf("examples: %+v", storm.Examples)
	}
	w.shows("all", reasonDelivered)
	first()
	w.drifted("lone", "")
	r.next("1 drift found")
}

func TestARetrySurvivesARestartAndHonoursRetryAfter(t *testing.T) {
	w := newWorld(t)
	r := w.receiver("busy", quickly)
	r.answers(func(response http.ResponseWriter, request *http.Request) {
		response.Header().Set("Retry-After", "3")
		http.Error(response, request.URL.Path, http.StatusTooManyRequests)
	})
	stop := w.start("a")
	w.drifted("one", "")
	refused := r.next("1 drift found")
	if shown := w.shows("busy", "429 Too Many Requests; attempt 2"); strings.Contains(shown, "marker") {
		t.Errorf("the URL is in %s", shown)
	}
	stop()
	r.answer.Store(nil)
	w.drifted("two", "")
	w.drifted("three", "")
	w.start("b")
	if again := r.next("1 drift found"); again.id != refused.id || again.at.Sub(refused.at) < 3*time.Second {
		t.Errorf("%s came %s after %s", again.id, again.at.Sub(refused.at), refused.id)
	}
	r.next("2 drifts found")
}

func TestDeadDestinationsDelayNoOther(t *testing.T) {
	w := newWorld(t)
	var dead []*receiver
	var abandoned atomic.Int32
	revived := make(chan struct{})
	defer close(revived)
	for i := range 10 {
		dead = append(dead, w.receiver(fmt.Sprint("dead", i), quickly))
		dead[i].answers(func(_ http.ResponseWriter, request *http.Request) {
			select {
			case <-revived:
			case <-request.Context().Done():
				abandoned.Add(1)
			}
		})
	}
	live := w.receiver("live", quickly)
	w.start("a")
	w.drifted("one", "")
	for _, r := range append(dead, live) {
		r.next("1 drift found")
	}
	w.drifted("two", "")
	if live.next("1 drift found"); abandoned.Load() > 0 {
		t.Error("it waited for another's timeout")
	}
}

func TestFaultsAreShownWithoutTheURLAndMendedByTheSecret(t *testing.T) {
	w := newWorld(t)
	moved, target := w.receiver("moved", quickly), w.receiver("target", "topics: [brakes]")
	moved.answers(http.RedirectHandler(target.url, http.StatusTemporaryRedirect).ServeHTTP)
	untrusted := httptest.NewTLSServer(http.NotFoundHandler())
	defer untrusted.Close()
	w.notifier("hook", quickly)
	w.start("a")
	w.drifted("one", "")
	w.shows("moved", "redirects are not followed")
	if len(target.arrivals) > 0 {
		t.Error("a redirect was followed")
	}
	w.shows("hook", "waiting for Secret ops/hook")
	for _, c := range [][3]string{
		{"marker/path", signingKey, "is not a URL"}, {target.url, "marker", "24 or more bytes"},
		{untrusted.URL + "/marker", signingKey, "certificate is not trusted"}, {target.url, signingKey, reasonDelivered},
	} {
		w.secret("hook", c[0], c[1])
		if shown := w.shows("hook", c[2]); strings.Contains(shown, "marker") || strings.Contains(shown, "127.0.0.1") {
			t.Errorf("a secret is in %s", shown)
		}
	}
	target.next("1 drift found")
}

func TestANotificationIsGivenUpAfterADay(t *testing.T) {
	w := newWorld(t)
	var ahead atomic.Int64
	w.Now = func() time.Time { return time.Now().Add(time.Duration(ahead.Load())) }
	r := w.receiver("hook", quickly)
	r.answers(http.NotFound)
	w.start("a")
	w.drifted("one", "")
	w.shows("hook", "404")
	ahead.Store(int64(giveUpAfter))
	w.shows("hook", "given up")
	r.answer.Store(nil)
	w.drifted("two", "")
	w.shows("hook", reasonDelivered)
}

func TestOnlyWhatIsSelectedIsSentAndNothingElseIsWritten(t *testing.T) {
	w := newWorld(t)
	r := w.receiver("shop", quickly+", namespaces: [shop]")
	stop := w.start("a")
	w.shows("shop", reasonUntried)
	before := platformtest.Must(w.Objects.Revision(t.Context()))(t)
	w.drifted("theirs", "web/site")
	platformtest.Must(w.Announce(t.Context(), events.Outcome{ID: "f", Type: events.Failed, Object: events.ObjectRef{Namespace: "shop"}}))(t)
	stop()
	w.start("b")
	w.drifted("ours", "shop/orders")
	if got := r.next("1 drift found").Examples[0]; got.Object.Name != "ours" || got.Namespace != "shop" {
		t.Errorf("got %+v", got)
	}
	w.shows("shop", reasonDelivered)
	if writes := platformtest.Must(w.Objects.Revision(t.Context()))(t) - before; writes != 2 {
		t.Errorf("%d writes, want one before the attempt and one after", writes)
	}
}
