package intake_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kedge/kedge/internal/store"
	"github.com/kedge/kedge/services/internal/admission"
)

func TestAnXRDOutlivesItsObjects(t *testing.T) {
	w := newWorld(t)
	names := []string{"a", "b", "c", "d", "e"}
	for _, name := range names {
		w.apply(databases, team, database(name, 1))
	}
	code, answer := w.send("DELETE", xrdsPath+"/xdatabases.example.org", "")
	want(t, "delete", code, http.StatusConflict)
	wantIn(t, answer, "Database team/a, Database team/b, Database team/c and 2 more")

	for _, name := range names {
		w.check(w.databases().Delete(w.ctx(), name, metav1.DeleteOptions{}))
		w.reconcile(databaseKey(name), admission.FinishTeardown)
	}
	w.check(w.client.Resource(xrds).Delete(w.ctx(), "xdatabases.example.org", metav1.DeleteOptions{}))
	code, _ = w.send("GET", databasesPath, "")
	want(t, "list", code, http.StatusNotFound)
}

func TestAProviderConfigOutlivesItsUsers(t *testing.T) {
	w := newWorld(t)
	w.apply(configs, "", "{apiVersion: cloud.test/v2, kind: ProviderConfig, metadata: {name: default}}")
	w.apply(disks, "", "{apiVersion: cloud.test/v2, kind: Disk, metadata: {name: d}}")
	disk, config := store.Key{Group: "cloud.test", Kind: "Disk", Name: "d"}, store.Key{Group: "cloud.test", Kind: "ProviderConfig", Name: "default"}

	w.reconcile(disk, func(record *store.Record) { record.Uses = []store.Key{config} })
	wantIn(t, fmt.Sprint(w.client.Resource(configs).Delete(w.ctx(), "default", metav1.DeleteOptions{})), "is still used by Disk d")
	w.reconcile(disk, func(record *store.Record) { record.Uses = nil })
	w.check(w.client.Resource(configs).Delete(w.ctx(), "default", metav1.DeleteOptions{}))
}

func TestXRDsNeitherClashNorMove(t *testing.T) {
	w := newWorld(t)
	for says, edits := range map[string][]string{
		"spec.claimNames.kind: Database is already taken": {"xdatabases", "xothers", "XDatabase", "XOther"},
		"spec.names.plural: disks is already taken":       {"xdatabases", "disks", "example.org", "cloud.test"},
		"spec.names.kind: is reserved":                    {"XDatabase", "Registration", "example.org", "kedge.io"},
		"spec.names.kind: cannot change":                  {"XDatabase", "XOther"},
		"spec.claimNames.plural: cannot change":           {"plural: databases", "plural: dbs"},
		"spec.scope: cannot change":                       {"claimNames: {kind: Database, plural: databases}", "scope: Cluster"},
	} {
		xrd := w.parse(strings.NewReplacer(edits...).Replace(databaseXRD))
		_, err := w.client.Resource(xrds).Apply(w.ctx(), xrd.GetName(), xrd, metav1.ApplyOptions{FieldManager: admission.ApplyManager})
		wantIn(t, fmt.Sprint(err), says)
	}
	w.apply(xrds, "", strings.Replace(databaseXRD, "note:", "remark:", 1))
	w.apply(databases, team, database("a", 1)+"  remark: the schema may change\n")
}

func TestCompositionsAreCompiled(t *testing.T) {
	w := newWorld(t)
	const path = "/apis/apiextensions.crossplane.io/v1/compositions?dryRun=All"
	const composition = `
apiVersion: apiextensions.crossplane.io/v1
kind: Composition
metadata: {name: c}
spec:
  compositeTypeRef: {apiVersion: example.org/v1, kind: XDatabase}
  pipeline:
  - step: patch
    functionRef: {name: our-own-name}
    input: {apiVersion: pt.fn.crossplane.io/v1beta1, kind: Resources, resuorces: []}
`
	code, _ := w.send("POST", path, composition)
	want(t, "before its Function has arrived", code, http.StatusCreated)

	w.send("POST", "/apis/pkg.crossplane.io/v1/functions",
		"{apiVersion: pkg.crossplane.io/v1, kind: Function, metadata: {name: our-own-name}, spec: {package: function-patch-and-transform}}")
	code, answer := w.send("POST", path, composition)
	want(t, "once its input can be judged", code, http.StatusUnprocessableEntity)
	wantIn(t, answer, "spec.pipeline[0].input.resuorces")
}
