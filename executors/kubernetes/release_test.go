package kubernetes

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
	chart "helm.sh/helm/v4/pkg/chart/v2"
	release "helm.sh/helm/v4/pkg/release/v1"

	"github.com/kedge/kedge/executors"
)

// request gives a Release the Secrets' values, by the Secret's name.
func request(spec string, secrets map[string]string) releaseRequest {
	r := releaseRequest{Want: parse[releaseFields]("{chart: {url: 'https://charts.example.com/a.tgz'}, " + spec + "}"), Inputs: map[executors.Input]any{}}
	for _, input := range r.Want.inputs() {
		if text, present := secrets[input.Name]; present {
			r.Inputs[input] = base64.StdEncoding.EncodeToString([]byte(text))
		}
	}
	return r
}

func TestValuesAreLaidInOrder(t *testing.T) {
	const file = "# a comment\r\na: {first: 1, second: 1, third: 1}\r\n"
	for _, saved := range []string{file, "\ufeff" + file, must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(file))} {
		d := must(deploymentOf(request(`valuesFrom: [{secretKeyRef: {name: file}}, {secretKeyRef: {name: absent, optional: true}}], values: {a: {second: 2, third: 2}},
  set: [{name: a.third, value: "3"}, {name: 'b\.c', valueFrom: {secretKeyRef: {name: password}}}, {name: d, valueFrom: {secretKeyRef: {name: absent, optional: true}}}]`,
			map[string]string{"file": saved, "password": "1,x={2}"})))
		expect(t, "the values", encode(d.values), `{"a":{"first":1,"second":2,"third":3},"b.c":"1,x={2}"}`)
	}
}

func TestABadReleaseIsRefusedByItsField(t *testing.T) {
	for spec, want := range map[string]string{
		"valuesFrom: [{secretKeyRef: {name: broken}}]":  "valuesFrom[0]: the value in the Secret broken",
		"patchesFrom: [{secretKeyRef: {name: broken}}]": "patchesFrom[0]: the value in the Secret broken",
		"values: text":      "values must be a map",
		"waitTimeout: soon": "waitTimeout",
		"rollbackLimit: -1": "rollbackLimit",
	} {
		_, err := deploymentOf(request(spec, map[string]string{"broken": "a-private-text"}))
		expectError(t, err, want, "a-private-text")
	}
	for source, want := range map[chartSource]string{
		{Name: "a"}:                                 "needs a repository",
		{URL: "file:///a.tgz"}:                      "starts with https://",
		{URL: "https://u:p@a.test"}:                 "has a user in its URL",
		{URL: "https://a.test", Digest: "sha256:0"}: "only for an oci:// chart",
		{URL: "https://a.test", Version: "newest"}:  "neither a version nor a range",
	} {
		expectError(t, source.check(), want)
	}
}

func TestNewest(t *testing.T) {
	for wanted, want := range map[string]string{"": "v1.10.0", "1.10.0": "v1.10.0", "~1.2": "1.2.3", "2.0.0-rc.1": "2.0.0-rc.1", "3": ""} {
		expect(t, wanted, newest([]string{"1.2.3", "v1.10.0", "2.0.0-rc.1", "1.2.0", "junk"}, wanted), want)
	}
}

func TestPatches(t *testing.T) {
	all := must(parsePatches(`patches:
- patch: '{apiVersion: v1, kind: Pod, metadata: {name: a}, spec: {containers: [{name: second, image: new}]}}'
- patch: '[{op: add, path: /spec, value: {size: 2}}]'
  target: {kind: Widget, name: "b.*", labelSelector: big=yes}`))
	patched := must(objectsIn(must(all.Run(bytes.NewBufferString(`
{apiVersion: v1, kind: Pod, metadata: {name: a}, spec: {containers: [{name: first, image: old}, {name: second, image: old}]}}
---
{apiVersion: example.org/v1, kind: Widget, metadata: {name: blue, labels: {big: "yes"}}}
---
{apiVersion: example.org/v1, kind: Widget, metadata: {name: brown}}`))).String()))
	var specs []string
	for _, o := range patched {
		specs = append(specs, encode(o.Object["spec"]))
	}
	expect(t, "the specs", specs, `[{"containers":[{"image":"old","name":"first"},{"image":"new","name":"second"}]} {"size":2} null]`)

	_, err := parsePatches("patches: [{path: patch.yaml}]")
	expectError(t, err, "only a patch and a target")
}

func archiveWith(schema string) []byte {
	var packed bytes.Buffer
	zipped := gzip.NewWriter(&packed)
	archive := tar.NewWriter(zipped)
	for _, file := range [][2]string{{"a/Chart.yaml", "{apiVersion: v2, name: a, version: 1.0.0}"}, {"a/values.schema.json", schema}} {
		must(0, archive.WriteHeader(&tar.Header{Name: file[0], Size: int64(len(file[1]))}))
		must(archive.Write([]byte(file[1])))
	}
	must(0, archive.Close())
	must(0, zipped.Close())
	return packed.Bytes()
}

func TestAChartComesFromItsRepository(t *testing.T) {
	served := archiveWith(`{"type": "object"}`)
	files := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		expect(t, "the password that another host got", request.Header.Get("Authorization"), "")
		must(w.Write(served))
	}))
	defer files.Close()
	index := fmt.Sprintf(`entries: {a: [{version: 1.0.0, digest: "%x", urls: [%q]}]}`, sha256.Sum256(served), files.URL)
	repository := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		_, password, _ := request.BasicAuth()
		expect(t, "the request", request.URL.Path+" "+password, "/stable/index.yaml private")
		fmt.Fprint(w, index)
	}))
	defer repository.Close()
	f, source := fetcher{wire: publicWire(false), username: "u", password: "private"}, chartSource{Repository: repository.URL + "/stable", Name: "a"}
	_, err := f.load(t.Context(), source)
	expectError(t, err, "would be sent unencrypted")

	f.plainHTTP = true
	expect(t, "its schema", string(must(f.load(t.Context(), source)).Schema), `{"type": "object"}`)
	_, err = f.load(t.Context(), chartSource{Repository: source.Repository, Name: "a", Version: "2"})
	expectError(t, err, "its newest is 1.0.0")

	index = strings.Replace(index, "1.0.0", "1.0.1", 1)
	_, err = f.load(t.Context(), chartSource{Repository: source.Repository, Name: "a", Version: "1.0.1"})
	expectError(t, err, "calls itself a 1.0.0")

	other := filepath.Join(t.TempDir(), "other.json")
	must(0, os.WriteFile(other, []byte("{}"), 0o600))
	served = archiveWith(fmt.Sprintf(`{"$ref": "file://%s"}`, other))
	_, err = f.load(t.Context(), source)
	expectError(t, err, "does not have the digest")
	f.password = ""
	expect(t, "a schema that names a file", must(f.load(t.Context(), chartSource{URL: files.URL})).Schema, "[]")

	served = make([]byte, maxChartBytes+1)
	_, err = f.load(t.Context(), chartSource{URL: files.URL})
	expectError(t, err, "larger than the limit")
}

func TestARegistryIsNotAskedInPlainHTTPUnbidden(t *testing.T) {
	registry := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("a request was sent") }))
	defer registry.Close()
	_, err := fetcher{wire: publicWire(false)}.load(t.Context(), chartSource{URL: "oci://" + registry.Listener.Addr().String() + "/charts/a:1.0.0"})
	expectError(t, err, "plainHTTP")
}

func TestARevisionFirstSeenPendingIsDriftOnceDeployed(t *testing.T) {
	r := request("namespace: a, values: {size: 1}", nil)
	d, metadata := must(deploymentOf(r)), &chart.Metadata{Name: "a", Version: "1.0.0"}
	theirs := &release.Release{Namespace: "a", Version: 2, Info: &release.Info{Status: "deployed"}, Chart: &chart.Chart{Metadata: metadata}, Labels: d.labels(r, metadata)}
	for state, drifted := range map[string]bool{"pending-upgrade": true, "deployed": false} {
		r.Last = &releaseFields{Revision: 2, State: state}
		expect(t, "after "+state, d.differences(r, &revision{Release: theirs}), []executors.Difference{{Field: "values.size", Declared: "[hidden]", Moved: drifted, Edited: !drifted}})
		expect(t, "our own rollback is drift", d.differences(r, &revision{Release: theirs, ours: true})[0].Moved, false)
	}
}

func TestWhenAVersionCallsForAnUpgrade(t *testing.T) {
	const registry = "oci://charts.example.com:5000/team"
	for source, matches := range map[chartSource]bool{
		{URL: registry + "/a", Version: "2.0.0"}:                                false,
		{URL: registry + "/a", Version: "1.0.0"}:                                true,
		{URL: registry + "/a:1.0.0", Version: "2.0.0"}:                          true,
		{Repository: registry, Name: "a", Version: "2.0.0", Digest: "sha256:0"}: true,
	} {
		d, installed := &deployment{source: source}, &chart.Metadata{Name: "a", Version: "1.0.0"}
		expect(t, source.String(), d.chartMatches(&release.Release{Chart: &chart.Chart{Metadata: installed}, Labels: d.labels(releaseRequest{}, installed)}), matches)
	}
}

func TestALongNumberIsComparedAsHelmRecordsIt(t *testing.T) {
	r, edited := request(`namespace: a, set: [{name: id, value: "1234567890123456789"}]`, nil), request(`namespace: a, set: [{name: id, value: "1234567890123456788"}]`, nil)
	d, metadata := must(deploymentOf(r)), &chart.Metadata{Name: "a", Version: "1.0.0"}
	have := &revision{Release: &release.Release{
		Namespace: "a", Info: &release.Info{Status: "deployed"}, Chart: &chart.Chart{Metadata: metadata}, Labels: d.labels(r, metadata), Config: map[string]any{"id": 1234567890123456789.0},
	}}
	expect(t, "differences at rest", len(d.differences(r, have)), 0)
	expect(t, "differences after an edit", len(must(deploymentOf(edited)).differences(edited, have)), 1)
}

func TestAFormerValueIsHiddenInErrors(t *testing.T) {
	d := must(deploymentOf(request("values: {size: large}", nil)))
	d.hideFormer(&release.Release{Config: map[string]any{"size": "large", "token": "private"}})
	expect(t, "the error", d.secrets.hideIn(refusedf("private is large")), "[redacted] is large")
}
