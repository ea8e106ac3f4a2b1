package console

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/kedge/kedge/internal/checkup"
	"github.com/kedge/kedge/internal/drift"
	"github.com/kedge/kedge/internal/insight"
	"github.com/kedge/kedge/internal/mask"
	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/services/internal/platformtest"
)

func TestValuesWithSecretNamesAreHidden(t *testing.T) {
	for _, test := range [][3]string{
		{"spec.masterPassword", `"x"`, mask.Hidden},
		{"tags", `{"api_key": "x", "team": "a"}`, "{api_key: [hidden], team: a}"},
		{"env", `[{"name": "DB_PASSWORD", "value": "x"}, {"name": "PORT", "value": "1"}]`, "{name: DB_PASSWORD, value: [hidden]}\n{name: PORT, value: 1}"},
		{"passwordSecretRef", `{"key": "password", "name": "db"}`, "{key: password, name: db}"},
		{"autoGeneratePassword", `true`, "true"},
		{"size", `2000000000`, "2000000000"},
	} {
		var value any
		if err := json.Unmarshal([]byte(test[1]), &value); err != nil {
			t.Fatal(err)
		}
		expect(t, test[0], showValue(test[0], value), test[2])
	}
	expect(t, "a change", changeLines("token", "a", "b"), changeText{[]string{mask.Hidden}, []string{mask.Hidden}})
	expect(t, "a list's change", changeLines("zones", []any{"a", "b"}, []any{"b", "c"}), changeText{[]string{"a"}, []string{"c"}})
}

func TestLengths(t *testing.T) {
	for given, want := range map[string]string{"-1s": "0", "40us": "40µs", "999ms": "999ms", "1260ms": "1.2s", "59s": "59s", "2h": "2h", "61m5s": "1h 1m", "50h": "2d 2h"} {
		expect(t, given, length(platformtest.Must(time.ParseDuration(given))(t)), want)
	}
}

func outline(lanes []*lane) (text string) {
	for _, l := range lanes {
		if text += l.ID; len(l.Children) > 0 {
			text += "(" + outline(l.Children) + ")"
		}
	}
	return text
}

func TestAWaterfallShowsEverySpanOnce(t *testing.T) {
	span := func(id, parent string, second int64, failure string) insight.Span {
		return insight.Span{ID: id, Parent: parent, Start: time.Unix(second, 0), Duration: time.Second, Error: failure}
	}
	w := waterfallOf(insight.Trace{Spans: []insight.Span{
		span("d", "b", 2, "passed on"), span("a", "publisher", 0, ""), span("b", "a", 1, "reconcile"), span("c", "b", 1, "call"),
		span("x", "y", 3, ""), span("y", "x", 3, ""), span("z", "z", 3, ""),
	}}, "")
	expect(t, "the tree", outline(w.Roots), "a(b(cd))x(y)z")
	expect(t, "the cause and its bar", []any{w.Cause.Error, w.Cause.Origin().Error, w.Cause.From, w.Cause.Size, w.Failed}, "[reconcile call 0.25 0.25 3]")

	var chain insight.Trace
	for i := range 100 {
		chain.Spans = append(chain.Spans, span(strconv.Itoa(i)+".", strconv.Itoa(i-1)+".", int64(i), ""))
	}
	drawn := outline(waterfallOf(chain, "").Roots)
	expect(t, "spans and depth of a chain", []int{strings.Count(drawn, "."), strings.Count(drawn, "(")}, []int{100, maxDepth})
}

func TestTheOverviewPutsTheInstallationsTroublesFirst(t *testing.T) {
	r := newReplica(t, platformtest.New(t), loopback)
	session := r.open(r.link())
	r.options.API = http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if request.URL.Path != "/status" {
			answer(w, http.StatusOK, []drift.Record{})
			return
		}
		answer(w, http.StatusOK, insight.Status{
			BrakeEngagedAt: time.Now(), Replicas: []insight.Replica{{Role: "composer", Name: "b", Silent: true}},
			Breakers:  []insight.Breaker{{Cloud: "aws", Service: "rds", State: "open"}},
			Budgets:   []insight.Budget{{Cloud: "aws", Scope: "rds", Calls: 30, Allowed: 60, Throttled: 2}, {Scope: "none"}},
			Freshness: []insight.Freshness{{Place: drift.Place{Account: "1", Region: "r"}, Error: "AccessDenied"}},
			Feeds:     []checkup.Feed{{Name: "audit", Ready: object.False(object.Ready, "Failed", "no such queue")}},
		})
	})
	page := r.ask(http.MethodGet, origin+"/", session)
	expectText(t, page, "5 things need attention", "The brake is on", "1 replica did not answer", "1 breaker tripped", "Sweeps fail in 1/r", "no such queue", `width="50.00%"`, "2 throttled")
}

func expectText(t testing.TB, page *httptest.ResponseRecorder, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if !strings.Contains(page.Body.String(), text) {
			t.Fatalf("%q is missing from:\n%s", text, page.Body)
		}
	}
}
