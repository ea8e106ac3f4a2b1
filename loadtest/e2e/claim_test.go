package e2e

import (
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/kedge/kedge/events"
	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/internal/sandbox"
	"github.com/kedge/kedge/services"
)

const (
	orders   = "database/default/orders"
	ofOrders = object.ClaimNameLabel + "=orders"
)

func (u *user) applyDatabase() {
	u.t.Helper()
	u.apply(example("definition"), example("composition"), example("claim"))
}

func TestAClaimSaysWhatItWaitsForAndGoesOnWhenThatComes(t *testing.T) {
	t.Parallel()
	c, s := newCloud(t, sandbox.Options{}), startServer(t)
	credentials, configs, _ := strings.Cut(account(c.url), "---")

	s.apply(example("claim"), example("definition"))
	s.shows(orders, "waiting for a Composition for XDatabase")
	s.apply(example("composition"))
	s.shows(orders, "waiting for ProviderConfig default")
	s.apply(configs)
	s.shows(orders, "waiting for Secret system/aws")
	expect(t, "calls without credentials", c.Counts().Calls, "map[]")
	s.apply(credentials)

	host := object.String(s.settled(orders), "status", "host")
	expectText(t, host, c.databases()[0])
	expect(t, "the secret's host", s.secret("default/orders-database", "host"), host)
	expect(t, "the secret's keys", len(object.Map(s.get("secret/default/orders-database"), "data")), 4)
}

func TestDeletingAClaimDeletesDependentsFirst(t *testing.T) {
	s, c := startOnSandbox(t, sandbox.Options{ProvisionTime: 300 * time.Millisecond})
	s.applyDatabase()
	s.settled(orders)
	var mu sync.Mutex
	var deletes []string
	c.intercept.Store(new(func(call sandbox.Call, serve func()) {
		if mu.Lock(); call.Mutates {
			deletes = append(deletes, call.Operation)
		}
		mu.Unlock()
		serve()
	}))

	s.run("delete", "database", "orders")
	mu.Lock()
	defer mu.Unlock()
	expect(t, "calls", deletes, "[DeleteDBInstance DeleteSecurityGroup]")
	expect(t, "databases", c.databases(), "[]")
	expect(t, "final snapshots", len(elements(c.do("rds:DescribeDBSnapshots"), "DBSnapshotIdentifier")), 1)
	if left := s.run("get", "managed,composite,secrets", "-A", "-o", "name"); strings.TrimSpace(left) != "secret/aws" {
		t.Errorf("these are left:\n%s", left)
	}
}

func TestAClaimPublishedWhileIntakeIsDownBecomesReady(t *testing.T) {
	s, c := startOnSandbox(t, sandbox.Options{})
	s.apply(example("definition"), example("composition"))
	s.config.Roles = []services.Role{services.Composer}
	s.restart()
	receipt := must(must(events.NewClient(s.nats(), "test")).Apply(t.Context(), "default", []byte(example("claim"))))

	s.config.Roles = nil
	s.restart()
	publisher := must(events.NewClient(s.nats(), "test"))
	must(publisher.Wait(bounded(t), receipt, events.Ready))
	expect(t, "databases", len(c.databases()), 1)

	must(publisher.Wait(bounded(t), must(publisher.Delete(t.Context(), "default", []byte(example("claim")))), events.Deleted))
	expect(t, "databases", c.databases(), "[]")
}

func TestAClaimIsSyncedOnlyOnceItsEditHasLanded(t *testing.T) {
	s, c := startOnSandbox(t, sandbox.Options{ProvisionTime: 300 * time.Millisecond})
	s.applyDatabase()
	s.settled(orders)
	output, ok := s.try(strings.Replace(example("claim"), "size: small", "size: large", 1), "apply", "-f", "-", "--wait")
	if !ok {
		t.Fatal(output)
	}
	expect(t, "class", elements(c.do("rds:DescribeDBInstances"), "DBInstanceClass"), "[db.m6g.large]")
	c.wantCalls("rds:ModifyDBInstance", 1)
}

// refuse answers each call of an RDS operation with an error, and counts them.
func (c *cloud) refuse(operation string, status int, code string, message func(*http.Request) string) (count func() int) {
	var refusals buffer
	c.front.Store(new(func(w http.ResponseWriter, r *http.Request) bool {
		if r = peek(r); r.PostFormValue("Action") != operation {
			return false
		}
		_, _ = refusals.Write([]byte{0})
		w.WriteHeader(status)
		_, _ = w.Write([]byte("<ErrorResponse><Error><Code>" + code + "</Code><Message>" + message(r) + "</Message></Error></ErrorResponse>"))
		return true
	}))
	return func() int { return len(refusals.String()) }
}

func saying(message string) func(*http.Request) string {
	return func(*http.Request) string { return message }
}

func TestARefusalReachesTheClaimAndIsRetriedOnlyIfThatCanHelp(t *testing.T) {
	s, c := startOnSandbox(t, sandbox.Options{})
	attempts := c.refuse("CreateDBInstance", http.StatusBadRequest, "InvalidParameterCombination", saying("No such class here"))
	s.applyDatabase()
	claim := s.shows(orders, "InvalidParameterCombination: No such class here")
	instance := s.only("instance.rds.aws.upbound.io", ofOrders)
	expectText(t, object.FindCondition(claim, object.Synced).Message, "Instance "+s.get(instance).GetName())
	expect(t, "stalled", object.Holds(claim, object.Stalled), true)
	s.afterSweeps("SecurityGroup")
	expect(t, "attempts at what cannot succeed", attempts(), 1)

	c.refuse("CreateDBInstance", http.StatusForbidden, "AccessDenied", saying("Not allowed"))
	s.apply(strings.Replace(example("claim"), "size: small", "size: large", 1))
	expect(t, "stalled", object.Holds(s.shows(orders, "AccessDenied: Not allowed"), object.Stalled), false)
	c.front.Store(nil)
	s.settled(orders)
}

func TestAnUnreachableCloudIsNeverTakenForAnEmptyOne(t *testing.T) {
	s, c := startOnSandbox(t, sandbox.Options{})
	s.applyDatabase()
	s.settled(orders)
	c.intercept.Store(new(func(sandbox.Call, func()) {}))
	s.requestDeletion(orders)
	s.shows(orders, "cannot read it")
	expect(t, "databases", len(c.databases()), 1)

	c.intercept.Store(nil)
	s.gone(orders)
	expect(t, "databases", c.databases(), "[]")
}

func TestEditsOfAComposition(t *testing.T) {
	s, c := startOnSandbox(t, sandbox.Options{})
	const queue = `
          - name: %s
            base: {apiVersion: sqs.aws.upbound.io/v1beta1, kind: Queue, spec: {forProvider: {%s}}}
`
	with := func(name, fields string) string {
		return example("composition") + strings.Replace(strings.Replace(queue, "%s", name, 1), "%s", fields, 1)
	}
	s.apply(example("definition"), with("jobs", "tags: {a: b, c: d}"), example("claim"))
	jobs := s.only("queue.sqs.aws.upbound.io", ofOrders)
	s.settled(orders)

	s.apply(with("jobs", "tags: {a: b}"))
	s.await(jobs, "to lose a tag", func(o *object.Object) bool {
		return object.Settled(o) && object.Value(o, "status", "atProvider", "tags", "c") == nil
	})

	s.apply(with("renamed", "delaySecond: 1"))
	s.shows(orders, "delaySeconds")
	expect(t, "deleted while its replacement is broken", object.Deleting(s.get(jobs)), false)

	s.apply(example("composition"))
	s.gone(jobs)
	s.settled(orders)
	c.wantCalls("sqs:DeleteQueue", 1)
	c.wantCalls("rds:DeleteDBInstance", 0)
}

func TestAClaimCannotTakeAnotherTeamsComposite(t *testing.T) {
	s, c := startOnSandbox(t, sandbox.Options{})
	s.applyDatabase()
	composite := object.String(s.settled(orders), "spec", "resourceRef", "name")
	s.apply(`{apiVersion: platform.example.org/v1, kind: Database, metadata: {name: thief, namespace: other},
		spec: {resourceRef: {apiVersion: platform.example.org/v1, kind: XDatabase, name: ` + composite + `}}}`)
	s.shows("database/other/thief", "belongs to something else")
	s.delete("database/other/thief")
	s.settled(orders)
	expect(t, "databases", len(c.databases()), 1)
}

func TestACompositionOfItsOwnKindStops(t *testing.T) {
	s, _ := startOnSandbox(t, sandbox.Options{})
	s.apply(example("definition"), example("claim"), `
apiVersion: apiextensions.crossplane.io/v1
kind: Composition
metadata: {name: endless}
spec:
  compositeTypeRef: {apiVersion: platform.example.org/v1, kind: XDatabase}
  resources: [{name: again, base: {apiVersion: platform.example.org/v1, kind: XDatabase}}]`)
	s.shows(orders, "nested more than")
	s.delete(orders)
	expect(t, "composites left", strings.Count(s.run("get", "composite", "-o", "name"), "xdatabase"), 0)
}

func TestTheSameManifestsFindTheSameResourcesAfterTheStoreIsLost(t *testing.T) {
	named := func(config *services.Config) { config.InstallationID = "production" }
	first, c := startOnSandbox(t, sandbox.Options{}, named)
	first.applyDatabase()
	first.settled(orders)
	first.stop()
	databases, before := c.databases(), c.Counts().Mutations

	second := startServer(t, named)
	second.apply(account(c.url))
	second.applyDatabase()
	second.settled(orders)
	expect(t, "the same databases", slices.Equal(c.databases(), databases), true)
	expect(t, "mutations", c.Counts().Mutations, before)
}

func TestACompositeKeepsItsCompositionWhenTheReferenceIsTakenOut(t *testing.T) {
	s, c := startOnSandbox(t, sandbox.Options{})
	earlier := strings.NewReplacer("name: postgres-on-rds", "name: another", "name: server", "name: other").Replace(example("composition"))
	s.apply(example("definition"), example("composition"), earlier, example("claim")+"  compositionRef: {name: postgres-on-rds}\n")
	s.settled(orders)
	s.apply(example("claim"))
	s.settled(orders)
	expect(t, "composition", object.String(s.get(s.only("xdatabase", ofOrders)), "spec", "compositionRef", "name"), "postgres-on-rds")
	c.wantCalls("rds:CreateDBInstance", 1)
}

func TestARenamedResourceStaysUntilItsReplacementIsReady(t *testing.T) {
	s, c := startOnSandbox(t, sandbox.Options{})
	s.applyDatabase()
	s.settled(orders)
	old := s.only("instance", ofOrders)
	s.apply(strings.NewReplacer("name: server", "name: renamed", "engine: postgres", "engine: postgres\n                  dbSubnetGroupNameRef: {name: absent}").Replace(example("composition")))
	s.shows(orders, "waiting for SubnetGroup absent")
	expect(t, "deleting", object.Deleting(s.get(old)), false)
	s.apply(example("composition"))
	s.settled(orders)
	c.wantCalls("rds:DeleteDBInstance", 0)
}

// legacyDatabase composes one Instance, which the claim's size can turn into an orphan.
func legacyDatabase(name string) string {
	return `
apiVersion: apiextensions.crossplane.io/v1
kind: Composition
metadata: {name: legacy}
spec:
  compositeTypeRef: {apiVersion: platform.example.org/v1, kind: XDatabase}
  resources:
    - ` + name + `
      base: {apiVersion: rds.aws.upbound.io/v1beta3, kind: Instance, spec: {forProvider: {` + postgres + `}}}
      patches: [{fromFieldPath: spec.size, toFieldPath: spec.deletionPolicy, transforms: [{type: map, map: {small: Delete, large: Orphan}}]}]
`
}

func TestNamingAnUnnamedResourceKeepsIt(t *testing.T) {
	s, c := startOnSandbox(t, sandbox.Options{})
	s.apply(example("definition"), legacyDatabase(""), example("claim"))
	s.settled(orders)
	s.apply(legacyDatabase("name: db"))
	s.await(s.only("instance", ofOrders), "to be named", func(o *object.Object) bool { return object.Annotation(o, object.ResourceNameAnnotation) == "db" })
	s.settled(orders)
	c.wantCalls("rds:CreateDBInstance", 1)
	c.wantCalls("rds:DeleteDBInstance", 0)
}

func TestTheLastEditBeforeADeletionCounts(t *testing.T) {
	orphaning := strings.Replace(example("claim"), "size: small", "size: large", 1)
	for name, test := range map[string]struct {
		remove    func(s *server)
		databases int
	}{
		"with the composer down": {databases: 1, remove: func(s *server) {
			s.config.Roles = []services.Role{services.Intake}
			s.restart()
			s.apply(orphaning)
			s.requestDeletion(orders)
			s.config.Roles = nil
			s.restart()
		}},
		"with the Composition gone for a while": {databases: 1, remove: func(s *server) {
			s.delete("composition/legacy")
			s.shows(orders, "Composition legacy")
			s.apply(orphaning)
			s.requestDeletion(orders)
			s.shows(orders, "nothing is deleted")
			s.apply(legacyDatabase("name: db"))
		}},
		"unless it is waived": {remove: func(s *server) {
			s.delete("composition/legacy")
			s.shows(orders, "Composition legacy")
			s.apply(orphaning)
			s.requestDeletion(orders)
			s.shows(orders, "nothing is deleted")
			s.apply(strings.Replace(orphaning, "name: orders\n", "name: orders\n  annotations: {kedge.io/delete-as-is: \"true\"}\n", 1))
		}},
		"and with none no Composition is needed": {remove: func(s *server) {
			s.delete("composition/legacy")
			s.requestDeletion(orders)
		}},
	} {
		t.Run(name, func(t *testing.T) {
			s, c := startOnSandbox(t, sandbox.Options{})
			s.apply(example("definition"), legacyDatabase("name: db"), example("claim"))
			s.settled(orders)
			test.remove(s)
			s.gone(orders)
			expect(t, "databases", len(c.databases()), test.databases)
		})
	}
}
