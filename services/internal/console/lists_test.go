package console

import (
	"fmt"
	"net/http"
	"slices"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/kedge/kedge/executors/aws"
	"github.com/kedge/kedge/internal/drift"
	"github.com/kedge/kedge/internal/insight"
	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/internal/store"
	"github.com/kedge/kedge/schemas"
	"github.com/kedge/kedge/services/internal/admission"
	"github.com/kedge/kedge/services/internal/platform"
	"github.com/kedge/kedge/services/internal/platformtest"
)

// seeded returns a console on a store of managed resources in 200 namespaces, with a drift record
// for each. One in a hundred fails.
func seeded(t testing.TB, resources int) (*replica, *http.Cookie) {
	h, provider, now := platformtest.New(t), aws.Provider(), time.Now()
	if err := admission.Register(t.Context(), h.Objects, provider); err != nil {
		t.Fatal(err)
	}
	var writers errgroup.Group
	writers.SetLimit(16)
	for i := range resources {
		writers.Go(func() error {
			kind, id := provider.Kinds[i%len(provider.Kinds)].Schema, fmt.Sprintf("Id-%08x", i)
			team := fmt.Sprint("team-", i%200)
			o := &object.Object{Object: map[string]any{"spec": map[string]any{"forProvider": map[string]any{"region": "us-east-1"}}}}
			o.SetGroupVersionKind(kind.GroupKind().WithVersion(kind.Versions[0]))
			o.SetName(fmt.Sprintf("service-%06d", i))
			if kind.Namespaced {
				o.SetNamespace(team)
			}
			o.SetGeneration(1)
			o.SetLabels(map[string]string{object.ClaimNamespaceLabel: team, object.ClaimNameLabel: fmt.Sprint("claim-", i/4)})
			synced := object.True(object.Synced, "ReconcileSuccess")
			if i%100 == 99 {
				synced = object.False(object.Synced, "ReconcileError", "AccessDenied")
			}
			object.SetConditions(o, now, object.True(object.Ready, "Available"), synced)
			record := &store.Record{Key: store.KeyOf(o), Object: o, Links: store.Links{Class: string(schemas.Managed), Aliases: []string{store.Alias("aws", kind.Kind, id)}}}
			if err := h.Objects.Put(t.Context(), record); err != nil {
				return err
			}
			found := now.Add(-time.Duration(i) * 10 * time.Second)
			_, err := h.Drift.Put(t.Context(), id, drift.Record{
				ID: id, Object: platform.RefTo(o), Claim: team + "/claim", Status: drift.Repaired, FoundBy: drift.ByEvent, Actor: fmt.Sprint("arn:aws:iam::1:user/Person-", i%50),
				Fields: []drift.Change{{Field: "tags.team", Declared: team, Actual: "other"}}, ChangedAt: found, DetectedAt: found, RepairedAt: found.Add(time.Second),
			}, 0)
			return err
		})
	}
	if err := writers.Wait(); err != nil {
		t.Fatal(err)
	}
	r := newReplica(t, h, loopback)
	return r, r.open(r.link())
}

func TestListsAreFilteredAndPaged(t *testing.T) {
	r, session := seeded(t, 120)
	for path, texts := range map[string][]string{
		"/":                        {"1 thing needs attention", "service-000099", "119 ready", "120 repaired"},
		"/search":                  {"120 results", "service-000099", "service-000048", "1 to 50", `href="/search?offset=50"`},
		"/search?offset=100":       {"101 to 120", "service-000119", `rel="prev" href="/search?offset=50"`},
		"/search?q=ID-0000000A":    {">1 result<", "service-000010"},
		"/search?state=attention":  {">1 result<", "AccessDenied"},
		"/search?namespace=team-7": {">1 result<", "service-000007"},
		"/drift?offset=100":        {"101 to 120", "service-000100", "service-000119"},
		"/drift?actor=person-49":   {"service-000049", "service-000099", "lived 1s"},
	} {
		expectText(t, r.ask(http.MethodGet, origin+path, session), texts...)
	}
}

func TestListsFollowChangesAndDeletions(t *testing.T) {
	r, session := seeded(t, 100)
	expectText(t, r.ask(http.MethodGet, origin+"/search", session), "100 results", "team-0 (1)")
	for name, edit := range map[string]func(*store.Record){
		"service-000000": func(record *store.Record) { record.Object = nil },
		"service-000099": func(record *store.Record) {
			object.SetConditions(record.Object, time.Now(), object.True(object.Synced, "ReconcileSuccess"))
		},
	} {
		found := platformtest.Must(r.api.Search(t.Context(), insight.Search{Text: name}))(t)
		record := platformtest.Must(r.objects.Get(t.Context(), found.Rows[0].Key))(t)
		edit(record)
		if err := r.objects.Put(t.Context(), record); err != nil {
			t.Fatal(err)
		}
	}
	platformtest.Eventually(t, "the changes", func() bool {
		found := platformtest.Must(r.api.Search(t.Context(), insight.Search{State: "ready"}))(t)
		return found.Total == 99 && len(found.Namespaces) == 99 && found.Rows[0].Key.Name == "service-000001"
	})
	expectText(t, r.ask(http.MethodGet, origin+"/", session), "Nothing needs attention", "99 ready")
}

// BenchmarkLists times whole pages, from the session's check to the last byte of HTML.
func BenchmarkLists(b *testing.B) {
	r, session := seeded(b, 100_000)
	began := time.Now()
	expectText(b, r.ask(http.MethodGet, origin+"/", session), "1,000 things need attention", "100,000")
	first := time.Since(began)
	for _, list := range [][3]string{
		{"overview", "/", "99,000 ready"},
		{"search", "/search", "100,000 results"},
		{"search-words", "/search?q=team-7+id-0000", "results"},
		{"search-filters", "/search?state=attention&cloud=aws&namespace=team-99", "500 results"},
		{"search-last-page", "/search?offset=10000", "10,001 to 10,050"},
		{"drift", "/drift", "1 to 50"},
		{"drift-filters", "/drift?actor=Person-7&last=168h", "1 to 50"},
	} {
		b.Run(list[0], func(b *testing.B) {
			var times []time.Duration
			for b.Loop() {
				began := time.Now()
				page := r.ask(http.MethodGet, origin+list[1], session)
				times = append(times, time.Since(began))
				expectText(b, page, list[2])
			}
			slices.Sort(times)
			b.ReportMetric(times[len(times)/2].Seconds()*1000, "median-ms")
			b.ReportMetric(times[len(times)-1].Seconds()*1000, "slowest-ms")
			if list[1] == "/" {
				b.ReportMetric(first.Seconds()*1000, "first-ms")
			}
		})
	}
}
