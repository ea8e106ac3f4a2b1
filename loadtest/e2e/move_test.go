package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/internal/sandbox"
)

const innerDefinition = `
apiVersion: apiextensions.crossplane.io/v1
kind: CompositeResourceDefinition
metadata: {name: xinners.platform.example.org}
spec:
  group: platform.example.org
  names: {kind: XInner, plural: xinners}
  versions: [{name: v1, served: true, referenceable: true, schema: {openAPIV3Schema: {type: object}}}]`

const nested = "name: nested, base: {apiVersion: platform.example.org/v1, kind: XInner}"

func inner(composition string) string {
	return strings.NewReplacer("name: composing", "name: inner", "XDatabase}", "XInner}").Replace(composition)
}

func movable(name, movedFrom string) string {
	metadata := ""
	if movedFrom != "" {
		metadata = "metadata: {annotations: {kedge.io/moved-from: " + movedFrom + "}}, "
	}
	return fmt.Sprintf("name: %s, base: {apiVersion: rds.aws.upbound.io/v1beta1, kind: Instance, %sspec: {forProvider: {%s}}}", name, metadata, postgres)
}

// moving is a server whose one database must be neither deleted nor made again.
type moving struct {
	*server
	cloud    *cloud
	database string
}

func startMoving(t *testing.T, manifests ...string) moving {
	s, c := startOnSandbox(t, sandbox.Options{})
	s.apply(append(manifests, example("definition"), innerDefinition, example("claim"))...)
	s.settled(orders)
	return moving{s, c, s.only("instance", "")}
}

// ownedBy waits until the database is that resource of a composite of that kind, or of none.
func (m moving) ownedBy(kind, resource string) {
	m.t.Helper()
	m.await(m.database, "to be "+kind+"'s", func(o *object.Object) bool {
		owner := ""
		for _, reference := range o.GetOwnerReferences() {
			owner = reference.Kind
		}
		return object.Settled(o) && owner == kind && object.Annotation(o, object.ResourceNameAnnotation) == resource
	})
	expect(m.t, "objects", len(m.list("instance")), 1)
	m.cloud.wantCalls("rds:CreateDBInstance", 1)
	m.cloud.wantCalls("rds:DeleteDBInstance", 0)
}

func (m moving) count(kind string, want int) {
	m.t.Helper()
	eventually(m.t, "the number of "+kind, func() error { return equal(len(m.list(kind)), want) })
}

func TestADatabaseMovesFromANestedCompositeToItsParentInOneEdit(t *testing.T) {
	m := startMoving(t, composing(nested), inner(composing(movable("db", ""), delayed("q", 1))))
	edit := composing(movable("main", "nested/db"))
	output, _ := m.diff(edit)
	expectText(t, output, "> move Instance", "- delete XInner", "- delete Queue", "0 to create, 0 to update, 1 to delete, 1 to move")
	m.apply(edit)
	m.count("xinner", 0)
	m.ownedBy("XDatabase", "main")

	m.apply(composing(nested), inner(composing(movable("db", "../main"))))
	m.ownedBy("XInner", "db")
	m.delete(orders)
	expect(t, "databases", len(m.cloud.databases()), 0)
}

func TestUndoingAMoveGivesTheDatabaseBack(t *testing.T) {
	m := startMoving(t, composing(nested), inner(composing(movable("db", ""))))
	m.apply(composing(nested, movable("main", "nested/db")))
	m.ownedBy("XDatabase", "main")
	m.settled(orders)
	m.apply(composing(nested))
	m.ownedBy("XInner", "db")
}

func TestARenamedDatabaseIsKeptAndSoIsOneRenamedBack(t *testing.T) {
	m := startMoving(t, composing(movable("old", "")))
	m.apply(composing(movable("new", "old")))
	m.ownedBy("XDatabase", "new")
	m.apply(composing(movable("new", ""), delayed("q", 1)))
	m.delays(map[int64]int{1: 1})
	m.ownedBy("XDatabase", "new")
	m.apply(composing(movable("old", "")))
	m.count("queue", 0)
	m.ownedBy("XDatabase", "old")

	m.apply(composing(movable("old", ""), movable("new", "old")))
	m.shows(orders, "is still the resource old")
	m.ownedBy("XDatabase", "old")
}

func TestADetachedDatabaseOutlivesItsCompositeAndIsTakenUpLater(t *testing.T) {
	m := startMoving(t, composing(nested), inner(composing(movable("db", ""), delayed("q", 1))))
	edit := inner(withMetadata(composing(delayed("q", 1)), "annotations: {kedge.io/detach: db}"))
	output, _ := m.diff(edit)
	expectText(t, output, "< detach Instance", "0 to delete, 1 to detach")
	m.apply(edit)
	m.ownedBy("", "db")
	m.apply(composing(delayed("other", 2)))
	m.count("xinner", 0)
	m.ownedBy("", "db")
	m.apply(composing(movable("main", "nested/db")))
	m.ownedBy("XDatabase", "main")
}

func TestADatabasePassesBetweenClaimsOfOneNamespaceOnly(t *testing.T) {
	m := startMoving(t, composing(movable("db", "")))
	adopt := "annotations: {kedge.io/adopt: db=" + m.get(m.database).GetName() + "}"
	m.apply(claim("name: thief, namespace: other, "+adopt, ""), claim("name: heir, "+adopt, ""))
	m.shows("database/default/heir", "to be detached")
	m.requestDeletion("database/default/heir")
	m.gone("database/default/heir")

	m.apply(claim("name: orders, annotations: {kedge.io/detach: db}", ""))
	m.ownedBy("", "db")
	m.apply(claim("name: orders", ""))
	m.ownedBy("XDatabase", "db")

	m.apply(claim("name: orders, annotations: {kedge.io/detach: '*'}", ""))
	m.delete(orders)
	m.ownedBy("", "db")
	m.shows("database/other/thief", "to be detached")
	m.apply(claim("name: heir, "+adopt, ""))
	m.settled("database/default/heir")
	m.ownedBy("XDatabase", "db")
	expect(t, "its claim", m.get(m.database).GetLabels()[object.ClaimNameLabel], "heir")
}

func TestACompositionsDetachReachesAPinnedComposite(t *testing.T) {
	m := startMoving(t, composing(movable("db", "")))
	m.apply(claim("name: orders", "compositionUpdatePolicy: Manual"))
	m.settled(orders)
	m.apply(withMetadata(composing(movable("db", "")), "annotations: {kedge.io/detach: db}"))
	m.delete(orders)
	m.ownedBy("", "db")
}

func TestAMisspeltDetachDeletesNothing(t *testing.T) {
	m := startMoving(t, composing(movable("server", "")))
	slip := withMetadata(composing(delayed("q", 1)), "annotations: {kedge.io/detach: sever}")
	output, status := m.diff(slip)
	expect(t, "the diff's status", status, 2)
	expectText(t, output, `names "sever"`)
	m.apply(slip)
	m.shows(orders, `names "sever"`)
	m.apply(composing(movable("server", "")), claim("name: orders, annotations: {kedge.io/detach: database}", ""))
	m.requestDeletion(orders)
	m.shows(orders, `names "database"`)
	m.ownedBy("XDatabase", "server")
	if err := m.api.Annotate(t.Context(), m.ref(orders), object.DetachAnnotation, "server"); err != nil {
		t.Fatal(err)
	}
	m.gone(orders)
	m.ownedBy("", "server")
}

func TestATrialDeletesNothingThroughANestedCompositeOrAPin(t *testing.T) {
	passing := func(wanted bool) string {
		return withMetadata(composing(fmt.Sprintf("name: nested, base: {apiVersion: platform.example.org/v1, kind: XInner, spec: {wanted: %t}}", wanted)),
			`annotations: {kedge.io/canary: "1"}`)
	}
	s, c := startOnSandbox(t, sandbox.Options{})
	s.apply(example("definition"), example("claim"), passing(true),
		strings.Replace(innerDefinition, "{type: object}", "{type: object, properties: {spec: {type: object, properties: {wanted: {type: boolean}}}}}", 1),
		inner(templating("{{ if .observed.composite.resource.spec.wanted }}\n"+templatedQueue("q", "1")+"{{ end }}")))
	s.settled(orders)
	reaches := func(wanted bool) {
		t.Helper()
		s.await(s.only("xinner", ""), "to take the edit", func(o *object.Object) bool { return object.Settled(o) && object.Value(o, "spec", "wanted") == wanted })
		s.settled(orders)
	}
	s.apply(passing(false))
	reaches(false)
	s.run("rollout", "stop", "composing")
	reaches(true)
	s.apply(withMetadata(strings.Replace(passing(false), "{name: composing, annotations: {kedge.io/canary: \"1\"}}", "{name: composing}", 1), `labels: {try: again}, annotations: {kedge.io/canary: "1"}`))
	reaches(false)
	s.apply(claim("name: orders", "compositionUpdatePolicy: Manual"))
	reaches(false)
	c.wantCalls("sqs:DeleteQueue", 0)
	s.run("rollout", "promote", "composing")
	s.delays(map[int64]int{})
}
