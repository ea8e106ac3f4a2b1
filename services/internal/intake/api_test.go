package intake_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"

	"github.com/kedge/kedge/events"
	"github.com/kedge/kedge/internal/drift"
	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/internal/store"
	"github.com/kedge/kedge/services/internal/admission"
	"github.com/kedge/kedge/services/internal/platformtest"
)

const (
	mergePatch = string(types.MergePatchType)
	jsonPatch  = string(types.JSONPatchType)
	asTable    = "application/json;as=Table;v=v1;g=meta.k8s.io,application/json"
)

func fetch[T any](w *world, path string) (decoded T) {
	w.t.Helper()
	_, answer := w.send("GET", path, "")
	w.check(json.Unmarshal([]byte(answer), &decoded))
	return decoded
}

func TestEveryRouteNeedsTheToken(t *testing.T) {
	w := newWorld(t)
	for _, route := range []string{"GET /version", "GET /api", "GET /apis", "GET /drift", "GET /nowhere", "GET " + secretsPath, "POST " + databasesPath, "POST /claims/team"} {
		method, path, _ := strings.Cut(route, " ")
		for _, credential := range []string{"", "Bearer ", "Bearer wrong", "Basic " + w.Installation.AdminToken} {
			code, answer := w.send(method, path, database("a", 1), "Authorization", credential)
			want(t, route, code, http.StatusUnauthorized)
			wantIn(t, answer, `"reason":"Unauthorized"`)
		}
	}
	want(t, "size", w.size("a"), 0)
}

func TestDiscovery(t *testing.T) {
	w := newWorld(t)
	_, answer := w.send("GET", "/version", "")
	wantIn(t, answer, `"gitVersion":"v1.2.3"`)
	paths := []string{"/api/v1"}
	for _, group := range fetch[metav1.APIGroupList](w, "/apis").Groups {
		want(t, "preferred version", fetch[metav1.APIGroup](w, "/apis/"+group.Name).PreferredVersion, group.Versions[0])
		for _, version := range group.Versions {
			paths = append(paths, "/apis/"+version.GroupVersion)
		}
	}
	var served []string
	for _, path := range paths {
		list := fetch[metav1.APIResourceList](w, path)
		for _, r := range list.APIResources {
			served = append(served, fmt.Sprint(list.GroupVersion, " ", r.Name, " ", r.SingularName, " ", r.Namespaced, " ", r.ShortNames, r.Categories))
		}
	}
	all := strings.Join(served, "\n")
	wantIn(t, all, "v1 secrets secret true", "example.org/v1 databases database true [] [claim]",
		"cloud.test/v1 disks disk false [dk] [crossplane managed test]", "cloud.test/v2 disks")
	want(t, "registrations served", strings.Contains(all, " registrations "), false)
}

func TestLifeOfAnObject(t *testing.T) {
	w := newWorld(t)
	api := w.databases()
	created := platformtest.Must(api.Create(w.ctx(), w.parse(database("a", 1)), metav1.CreateOptions{}))(t)
	want(t, "default", object.String(created, "spec", "engine"), "postgres")
	_, err := api.Create(w.ctx(), w.parse(database("a", 1)), metav1.CreateOptions{})
	want(t, "second create", apierrors.ReasonForError(err), metav1.StatusReasonAlreadyExists)

	object.Set(created, int64(2), "spec", "size")
	want(t, "generation", platformtest.Must(api.Update(w.ctx(), created, metav1.UpdateOptions{}))(t).GetGeneration(), 2)
	_, err = api.Update(w.ctx(), created, metav1.UpdateOptions{})
	want(t, "stale update", apierrors.ReasonForError(err), metav1.StatusReasonConflict)

	platformtest.Must(api.Patch(w.ctx(), "a", types.MergePatchType, []byte(`{"spec":{"size":3}}`), metav1.PatchOptions{}))(t)
	platformtest.Must(api.Patch(w.ctx(), "a", types.JSONPatchType,
		[]byte(`[{"op":"test","path":"/spec/size","value":3},{"op":"replace","path":"/spec/size","value":4}]`), metav1.PatchOptions{}))(t)
	want(t, "size", w.size("a"), 4)

	err = api.Delete(w.ctx(), "a", *metav1.NewPreconditionDeleteOptions("another"))
	want(t, "delete of another uid", apierrors.ReasonForError(err), metav1.StatusReasonConflict)
	w.check(api.Delete(w.ctx(), "a", *metav1.NewPreconditionDeleteOptions(string(created.GetUID()))))
	_, err = api.Patch(w.ctx(), "a", types.MergePatchType, []byte(`{"spec":{"size":5}}`), metav1.PatchOptions{})
	wantIn(t, fmt.Sprint(err), "is being deleted")
	platformtest.Must(api.Patch(w.ctx(), "a", types.MergePatchType, []byte(`{"metadata":{"finalizers":null}}`), metav1.PatchOptions{}))(t)
	_, err = api.Get(w.ctx(), "a", metav1.GetOptions{})
	want(t, "get", apierrors.ReasonForError(err), metav1.StatusReasonNotFound)
}

func TestGeneratedNamesAndDryRuns(t *testing.T) {
	w := newWorld(t)
	unnamed := w.parse(strings.Replace(database("db-", 1), "name:", "generateName:", 1))
	name := platformtest.Must(w.databases().Create(w.ctx(), unnamed, metav1.CreateOptions{}))(t).GetName()
	want(t, "name", strings.HasPrefix(name, "db-") && len(name) == 8, true)

	before, dry := w.revision(), []string{metav1.DryRunAll}
	tried := platformtest.Must(w.databases().Create(w.ctx(), w.parse(database("b", 1)), metav1.CreateOptions{DryRun: dry}))(t)
	want(t, "default", object.String(tried, "spec", "engine"), "postgres")
	w.check(w.databases().Delete(w.ctx(), name, metav1.DeleteOptions{DryRun: dry}))
	want(t, "revision", w.revision(), before)
}

func TestServerSideApply(t *testing.T) {
	w := newWorld(t)
	w.publishEvent(events.ApplyType, "one", database("a", 1)+"  note: hello\n")
	w.drain()

	before := w.revision()
	w.apply(databases, team, database("a", 1)+"  note: hello\n")
	want(t, "revision after an unchanged apply", w.revision(), before)

	trimmed := w.apply(databases, team, database("a", 1))
	want(t, "note left out", object.String(trimmed, "spec", "note"), "")
	want(t, "cause after a change", w.record(databaseKey("a")).Cause, "")

	_, err := w.databases().Apply(w.ctx(), "a", w.parse(database("a", 2)), metav1.ApplyOptions{FieldManager: "other"})
	want(t, "reason", apierrors.ReasonForError(err), metav1.StatusReasonConflict)
	wantIn(t, fmt.Sprint(err), admission.ApplyManager, ".spec.size")
	platformtest.Must(w.databases().Apply(w.ctx(), "a", w.parse(database("a", 2)), metav1.ApplyOptions{FieldManager: "other", Force: true}))(t)
	want(t, "size", w.size("a"), 2)
}

func TestVersionsAndWarnings(t *testing.T) {
	w := newWorld(t)
	var warnings strings.Builder
	w.config.WarningHandler = rest.NewWarningWriter(&warnings, rest.WarningWriterOptions{})
	w.client = platformtest.Must(dynamic.NewForConfig(w.config))(t)
	old := disks.GroupResource().WithVersion("v1")
	w.apply(old, "", "{apiVersion: cloud.test/v1, kind: Disk, metadata: {name: d, namespace: ignored}, spec: {forProvider: {gigabytes: 1, backup: [{days: 7}]}}}")
	wantIn(t, warnings.String(), "spec.forProvider.gigabytes")

	_, answer := w.send("GET", "/apis/cloud.test/v2/disks/d", "")
	wantIn(t, answer, `"apiVersion":"cloud.test/v2"`, `"backup":{"days":7}`)
	_, answer = w.send("PATCH", "/apis/cloud.test/v1/disks/d", `[{"op":"replace","path":"/spec/forProvider/backup/0/days","value":8}]`, "Content-Type", jsonPatch)
	wantIn(t, answer, `"apiVersion":"cloud.test/v1"`, `"backup":[{"days":8}]`)
}

func TestListsSelectAndPage(t *testing.T) {
	w := newWorld(t)
	for i, namespace := range []string{team, team, team, "other", "other"} {
		w.apply(databases, namespace, fmt.Sprintf("{apiVersion: example.org/v1, kind: Database, metadata: {name: d%d, labels: {odd: '%d'}}, spec: {size: 1}}", i, i%2))
	}
	for _, c := range []struct {
		namespace string
		options   metav1.ListOptions
		pages     string
	}{
		{team, metav1.ListOptions{}, "[[d0 d1 d2]]"},
		{"empty", metav1.ListOptions{}, "[[]]"},
		{"", metav1.ListOptions{Limit: 2}, "[[d3 d4] [d0 d1] [d2]]"},
		{"", metav1.ListOptions{LabelSelector: "odd=1"}, "[[d3 d1]]"},
		{"", metav1.ListOptions{FieldSelector: "metadata.namespace=team,metadata.name!=d1"}, "[[d0 d2]]"},
	} {
		var pages [][]string
		for more := true; more; more = c.options.Continue != "" {
			list := platformtest.Must(w.client.Resource(databases).Namespace(c.namespace).List(w.ctx(), c.options))(t)
			var names []string
			for _, item := range list.Items {
				names = append(names, item.GetName())
			}
			pages, c.options.Continue = append(pages, names), list.GetContinue()
		}
		want(t, "pages", fmt.Sprint(pages), c.pages)
	}
}

func TestTables(t *testing.T) {
	w := newWorld(t)
	w.apply(disks, "", "{apiVersion: cloud.test/v2, kind: Disk, metadata: {name: d, annotations: {crossplane.io/external-name: vol-1}}}")
	w.reconcile(store.Key{Group: "cloud.test", Kind: "Disk", Name: "d"}, w.settle)
	for path, included := range map[string]string{
		"/disks":                      `"kind":"PartialObjectMetadata"`,
		"/disks/d?includeObject=None": `"object":null`,
		"/disks?includeObject=Object": `"kind":"Disk"`,
	} {
		_, answer := w.send("GET", "/apis/cloud.test/v2"+path, "", "Accept", asTable)
		wantIn(t, answer, `"kind":"Table"`, `"name":"EXTERNAL-NAME"`, `"cells":["d","True","True","vol-1",`, included)
	}
}

func TestBadRequestsStoreNothing(t *testing.T) {
	w := newWorld(t)
	w.apply(databases, team, database("a", 1))
	before, one := w.revision(), databasesPath+"/a"
	copies := strings.Repeat(`{"op":"copy","from":"/spec","path":"/spec/l/-"},`, 60)
	for name, c := range map[string]struct {
		method, path, mediaType, body string
		code                          int
		says                          string
	}{
		"unknown field":   {"POST", databasesPath, "", database("b", 1) + "  enigne: x\n", 422, `"field":"spec.enigne"`},
		"no name":         {"POST", databasesPath, "", database("", 1), 422, `"field":"metadata.name"`},
		"long name":       {"POST", databasesPath, "", database(strings.Repeat("n", 9000), 1), 422, `"field":"metadata.name"`},
		"long name, read": {"GET", databasesPath + "/" + strings.Repeat("n", 9000), "", "", 404, "NotFound"},
		"broken YAML":     {"POST", databasesPath, "", "a: [", 400, "manifest:1"},
		"two objects":     {"POST", databasesPath, "", database("b", 1) + "---\n" + database("c", 1), 400, "2 objects"},
		"other kind":      {"POST", secretsPath, "", database("b", 1), 400, "the path is for Secret"},
		"other name":      {"PUT", one, "", database("b", 1), 400, "name"},
		"other namespace": {"PATCH", one, mergePatch, `{"metadata":{"namespace":"other"}}`, 400, "namespace"},
		"absent":          {"PUT", databasesPath + "/b", "", database("b", 1), 404, "NotFound"},
		"huge body":       {"POST", databasesPath, "", strings.Repeat(" ", 4<<20), 413, "3 MiB"},
		"huge object":     {"POST", databasesPath, "", database("b", 1) + "  note: " + strings.Repeat("x", 1000<<10), 413, "960 KiB"},
		"deep patch":      {"PATCH", one, mergePatch, strings.Repeat(`{"a":`, 500) + "1" + strings.Repeat("}", 500), 400, "nested"},
		"growing patch":   {"PATCH", one, jsonPatch, `[{"op":"add","path":"/spec/l","value":[]},` + copies[:len(copies)-1] + "]", 422, "copies too much"},
		"failed test":     {"PATCH", one, jsonPatch, `[{"op":"test","path":"/spec/size","value":9}]`, 422, "tests failed"},
		"strategic":       {"PATCH", one, string(types.StrategicMergePatchType), "{}", 415, "merge-patch"},
		"no manager":      {"PATCH", one, string(types.ApplyYAMLPatchType), database("a", 2), 400, "fieldManager"},
		"odd dry run":     {"DELETE", one + "?dryRun=true", "", "", 400, "dryRun"},
		"orphan":          {"DELETE", one, "", `{"propagationPolicy":"Orphan"}`, 400, "deletionPolicy"},
		"collection":      {"DELETE", databasesPath, "", "", 405, "MethodNotAllowed"},
		"field selector":  {"GET", databasesPath + "?fieldSelector=spec.size=1", "", "", 400, "metadata.name"},
		"continue":        {"GET", databasesPath + "?continue=x", "", "", 400, "continue"},
		"registration":    {"GET", "/apis/kedge.io/v1alpha1/registrations/test", "", "", 404, "NotFound"},
	} {
		code, answer := w.send(c.method, c.path, c.body, "Content-Type", c.mediaType)
		want(t, name, code, c.code)
		wantIn(t, answer, `"kind":"Status"`, c.says)
	}
	want(t, "revision", w.revision(), before)
}

func TestSecretValuesStayOutOfErrorsAndSpans(t *testing.T) {
	w := newWorld(t)
	const value, encoded = "hunter2!", "aHVudGVyMiE="
	secret := "apiVersion: v1\nkind: Secret\nmetadata: {name: s}\n"
	code, answer := w.send("POST", secretsPath, secret+"stringData: {password: "+value+"}")
	want(t, "create", code, http.StatusCreated)
	wantIn(t, answer, encoded)

	var said []string
	for _, c := range [][2]string{
		{jsonPatch, `[{"op":"test","path":"/data/password","value":"` + value + `"}]`},
		{jsonPatch, `[{"op":"nonsense","path":"/data/password","value":"` + value + `"}]`},
		{string(types.StrategicMergePatchType), `{"data":{"password":"` + value + `"}}`},
		{mergePatch, `{"data":["` + value + `"]}`},
		{string(types.ApplyYAMLPatchType), secret + "stringData: {password: " + value + "x}"},
		{string(types.ApplyYAMLPatchType), secret + "stringData: " + value},
		{string(types.ApplyYAMLPatchType), secret + "stringData: {password: *" + value + "}"},
	} {
		code, answer := w.send("PATCH", secretsPath+"/s?fieldManager=m", c[1], "Content-Type", c[0])
		want(t, c[1]+" is refused", code/100, 4)
		said = append(said, answer)
	}
	for _, span := range w.Spans.Ended() {
		said = append(said, fmt.Sprint(span.Status(), span.Attributes()))
	}
	if at := slices.IndexFunc(said, func(s string) bool { return strings.Contains(s, "hunter2") || strings.Contains(s, encoded[:8]) }); at >= 0 {
		t.Errorf("the secret is in %s", said[at])
	}
}

func TestWritesContinueTheCallersTrace(t *testing.T) {
	w := newWorld(t)
	const traceID = "4bf92f3577b34da6a3ce929d0e0e4736"
	parent := "00-" + traceID + "-00f067aa0ba902b7-01"
	w.send("POST", databasesPath, database("api", 1), "traceparent", parent)
	w.publish(database("header", 1), "traceparent", parent)
	w.publish(database("extension", 1), append(binary(events.ApplyType, "1"), "ce-traceparent", parent)...)
	for _, outcome := range w.await(events.Accepted, 2) {
		wantIn(t, outcome.Traceparent, traceID)
	}
	for _, name := range []string{"api", "header", "extension"} {
		wantIn(t, w.record(databaseKey(name)).Trace(), traceID)
	}
}

func TestDriftRecords(t *testing.T) {
	w := newWorld(t)
	_, answer := w.send("GET", "/drift", "")
	want(t, "no records", answer, "[]\n")
	for _, record := range []drift.Record{
		{ID: "b", DetectedAt: time.Unix(2, 0), Object: events.ObjectRef{Kind: "Disk", Name: "two"}, Claim: "team/a"},
		{ID: "c", DetectedAt: time.Unix(3, 0), Object: events.ObjectRef{Kind: "Queue", Namespace: team, Name: "three"}},
		{ID: "a", DetectedAt: time.Unix(1, 0), Object: events.ObjectRef{Kind: "Disk", Name: "one"}, Claim: "teammate/a"},
	} {
		platformtest.Must(w.Drift.Put(w.ctx(), record.ID, record, 0))(t)
	}
	for query, ids := range map[string]string{"": "cba", "limit=2": "cb", "namespace=team": "cb", "kind=disk": "ba", "kind=Disk&name=one": "a"} {
		got := ""
		for _, record := range fetch[[]drift.Record](w, "/drift?"+query) {
			got += record.ID
		}
		want(t, query, got, ids)
	}
}
