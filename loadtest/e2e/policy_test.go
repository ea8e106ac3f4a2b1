package e2e

import (
	"os"
	"strings"
	"testing"

	"github.com/kedge/kedge/internal/drift"
	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/internal/sandbox"
)

func driftPolicy(spec string) string {
	return "apiVersion: kedge.io/v1alpha1\nkind: DriftPolicy\nmetadata: {name: policy}\nspec: {" + spec + "}\n"
}

func taggedGroup(tags string) string {
	return strings.Replace(group("web"), "ingress:", "tags: {"+tags+"}, ingress:", 1)
}

func database(fields string) string {
	return managed("rds", "Instance", "name: db", "forProvider: {applyImmediately: true, "+fields+"}")
}

const db = "instance/db"

func (c *cloud) tag(id, key, value string) {
	c.do("ec2:CreateTags", "ResourceId.1="+id, "Tag.1.Key="+key, "Tag.1.Value="+value)
}

func (c *cloud) modifyDatabase(parameters ...string) {
	c.do("rds:ModifyDBInstance", append(parameters, "DBInstanceIdentifier=db", "ApplyImmediately=true")...)
}

// condition waits for a condition whose message has the text in it.
func (u *user) condition(name, conditionType, text string) {
	u.t.Helper()
	u.await(name, "to be "+conditionType, func(o *object.Object) bool {
		found := object.FindCondition(o, conditionType)
		return found.Type != "" && strings.Contains(found.Message, text)
	})
}

func (u *user) without(name, conditionType string) {
	u.t.Helper()
	u.await(name, "not to be "+conditionType, func(o *object.Object) bool { return object.FindCondition(o, conditionType).Type == "" })
}

// observes waits until the resource is settled with that value under status.atProvider.
func (u *user) observes(name string, want any, path ...string) *object.Object {
	u.t.Helper()
	return u.await(name, "to have another "+strings.Join(path, "."), func(o *object.Object) bool {
		return object.Settled(o) && equal(object.Value(o, append([]string{"status", "atProvider"}, path...)...), want) == nil
	})
}

func TestReportOnlyLeavesDriftAndLandsEditsUntilThePolicyChanges(t *testing.T) {
	s, c := startOnSandbox(t, sandbox.Options{}, withoutSweeps)
	s.apply(c.feed(), driftPolicy("mode: Report"), taggedGroup("team: a"), group("other"))
	id := s.externalName(web)
	c.openSSH(id)
	s.drift(web, 1, drift.Recorded)
	c.tag(id, "team", "meddled")
	expect(t, "the second record", s.drift(web, 2, drift.Recorded).Fields, []drift.Change{{Field: "tags.team", Declared: "a", Actual: "meddled"}})
	s.condition(web, object.Drifted, "ingress is not as declared")

	s.restart()
	s.apply(taggedGroup("team: b, more: c"))
	s.observes(web, "c", "tags", "more")
	s.observes(web, "b", "tags", "team")
	expect(t, "ports", c.ports(id), "[22 443]")
	expectText(t, s.run("get", "securitygroups", "-o", "wide"), "ReportOnly")

	version, reads := s.settled("securitygroup/other").GetResourceVersion(), c.calls("ec2:DescribeSecurityGroups")
	s.apply(driftPolicy("mode: Repair"))
	s.drift(web, 2, drift.Repaired)
	s.without(web, object.Drifted)
	c.wantCalls("ec2:DescribeSecurityGroups", reads+2)
	expect(t, "ports", c.ports(id), "[443]")
	expect(t, "the first record", s.drifts(web)[1].Status, drift.Repaired)
	expect(t, "the other group's version", s.get("securitygroup/other").GetResourceVersion(), version)
}

func TestAnIgnoredFieldIsDeclaredOnlyAtCreation(t *testing.T) {
	s, c := startOnSandbox(t, sandbox.Options{})
	s.apply(driftPolicy("selector: {kinds: [Instance]}, ignoreFields: [instanceClass]"), database(postgres))
	s.observes(db, "db.t4g.micro", "instanceClass")
	c.modifyDatabase("DBInstanceClass=db.m6g.large")
	s.observes(db, "db.m6g.large", "instanceClass")

	s.apply(database(postgres + ", backupRetentionPeriod: 9"))
	edited := s.observes(db, 9, "backupRetentionPeriod")
	expect(t, "class", object.String(edited, "status", "atProvider", "instanceClass"), "db.m6g.large")
	expect(t, "declared class", object.String(edited, "spec", "forProvider", "instanceClass"), "db.t4g.micro")
	expect(t, "drift", s.drifts(db), "[]")

	s.delete("driftpolicy/policy")
	s.drift(db, 1, drift.Repaired)
	s.observes(db, "db.t4g.micro", "instanceClass")
}

func TestUndeclaredTagsAreRevertedUnlessIgnored(t *testing.T) {
	s, c := startOnSandbox(t, sandbox.Options{})
	s.apply(string(must(os.ReadFile("../../examples/policies/policies.yaml"))), c.feed(), taggedGroup("team: a"))
	id := s.externalName(web)
	c.tag(id, "platform_cost", "7")
	s.observes(web, "7", "tags", "platform_cost")
	c.tag(id, "stray", "x")
	expect(t, "fields", s.drift(web, 1, drift.Repaired).Fields, []drift.Change{{Field: "tags.stray", Actual: "x", Undeclared: true}})
	c.tag(id, "team", "meddled")
	s.drift(web, 2, drift.Repaired)
	tags := drift.Tags(object.Map(s.observes(web, "a", "tags", "team"), "status", "atProvider"))
	expect(t, "tags", []string{tags["platform_cost"], tags["stray"]}, []string{"7", ""})
}

func TestARevertThatTheCloudRefusesIsGivenUp(t *testing.T) {
	s, c := startOnSandbox(t, sandbox.Options{})
	s.apply(driftPolicy("undeclared: Revert"), database(postgres+", copyTagsToSnapshot: true"))
	retention := object.Value(s.settled(db), "status", "atProvider", "backupRetentionPeriod")
	c.modifyDatabase("BackupRetentionPeriod=9")
	s.drift(db, 1, drift.Repaired)
	s.observes(db, retention, "backupRetentionPeriod")

	attempts := c.refuse("ModifyDBInstance", 403, "AccessDenied", saying("Not allowed"))
	c.modifyDatabase("BackupRetentionPeriod=11")
	s.drift(db, 2, drift.Recorded)
	s.observes(db, 11, "backupRetentionPeriod")
	expect(t, "attempts", attempts(), 1)
}

func TestAGracePeriodDelaysTheRepair(t *testing.T) {
	s, c := startOnSandbox(t, sandbox.Options{})
	s.apply(driftPolicy("gracePeriod: 1h"), group("web"))
	id := s.externalName(web)
	c.openSSH(id)
	s.condition(web, object.Drifted, "grace period")
	expect(t, "ports", c.ports(id), "[22 443]")
	s.apply(driftPolicy("gracePeriod: 500ms"))
	s.drift(web, 1, drift.Repaired)
	expect(t, "ports", c.ports(id), "[443]")
}

func TestAVanishedDatabaseIsMadeAgainLoudly(t *testing.T) {
	s, c := startOnSandbox(t, sandbox.Options{})
	outcomes := must(s.nats().SubscribeSync("kedge.events.drift-detected.>"))
	s.apply(database(postgres))
	s.settled(db)
	c.do("rds:DeleteDBInstance", "DBInstanceIdentifier=db", "SkipFinalSnapshot=true")
	expect(t, "data lost", s.drift(db, 1, drift.Repaired).DataLost, true)
	expect(t, "databases", c.databases(), "[db]")
	expectText(t, string(must(outcomes.NextMsg(patience)).Data), "its data is gone")
	expectText(t, s.log.String(), "its data is gone")
	expectText(t, s.run("drift"), "ITS DATA IS GONE")

	s.settled(db)
	expectText(t, s.run("describe", "instance", "db"), "DataLost:", "kedge release instance.rds.aws.upbound.io db")
	expectText(t, s.run("release", "instance.rds.aws.upbound.io", "db"), "acknowledged")
	s.without(db, object.DataLost)
}

func TestAVanishedDatabaseWaitsForARelease(t *testing.T) {
	s, c := startOnSandbox(t, sandbox.Options{}, quickReads)
	s.apply(driftPolicy("vanished: Wait"), database(postgres))
	for round := 1; round <= 2; round++ {
		s.settled(db)
		c.do("rds:DeleteDBInstance", "DBInstanceIdentifier=db", "SkipFinalSnapshot=true")
		s.shows(db, "a DriftPolicy says to wait")
		s.drift(db, round, drift.Held)
		c.wantCalls("rds:CreateDBInstance", round)
		s.refuses("", []string{"release", db}, "--recreate")
		expectText(t, s.run("release", "instance", "db", "--recreate"), "may be made again")
		s.drift(db, round, drift.Repaired)
	}
}

func TestObserveOnlyListsEveryWriteAndMakesNone(t *testing.T) {
	s, c := startOnSandbox(t, sandbox.Options{})
	s.apply(taggedGroup("team: a"), group("old"))
	id := s.externalName(web)
	s.settled("securitygroup/old")
	s.config.ObserveOnly = true
	s.restart()
	mutations := c.Counts().Mutations

	c.openSSH(id)
	s.requestDeletion("securitygroup/old")
	s.apply(taggedGroup("team: b"), vpc("main", network), managed("ec2", "Subnet", "name: a", "forProvider: {cidrBlock: 10.1.1.0/24, vpcIdRef: {name: main}}"))
	s.shows(web, "would update ingress, tags.team")
	s.shows("securitygroup/old", "would delete")
	s.shows("vpc/main", "would create")
	s.shows("subnet/a", "waiting for VPC main")
	listed := s.run("pending")
	expectText(t, listed, `tags.team: "a" → "b"`, `ingress: remove {"cidrBlocks":["0.0.0.0/0"]`, "SecurityGroup/old", "delete", `cidrBlock: unset → "10.1.0.0/16"`, `"10.1.1.0/24"`)
	version := s.get(web).GetResourceVersion()
	s.afterSweeps("SecurityGroup")
	expect(t, "version", s.get(web).GetResourceVersion(), version)
	expect(t, "mutations", c.Counts().Mutations, mutations)

	s.config.ObserveOnly = false
	s.restart()
	s.settled("subnet/a")
	s.settled(web)
	s.gone("securitygroup/old")
	expectText(t, s.run("pending"), "No write is being withheld")
}

// refuses runs a command that must fail, and say all of those things.
func (u *user) refuses(input string, args []string, parts ...string) {
	u.t.Helper()
	output, ok := u.try(input, args...)
	if ok {
		u.t.Fatalf("kedge %v succeeded:\n%s", args, output)
	}
	expectText(u.t, output, parts...)
}

func TestAVanishedDatabaseIsRestoredUnderAnotherName(t *testing.T) {
	s, c := startOnSandbox(t, sandbox.Options{}, quickReads)
	s.apply(driftPolicy("vanished: Wait"), database("identifier: db, "+postgres))
	s.settled(db)
	c.do("rds:DeleteDBInstance", "DBInstanceIdentifier=db", "SkipFinalSnapshot=true")
	s.shows(db, "crossplane.io/external-name and in spec.forProvider.identifier")
	c.do("rds:CreateDBInstance", "DBInstanceIdentifier=restored", "Engine=postgres", "DBInstanceClass=db.t4g.micro", "AllocatedStorage=20",
		"EngineVersion=17", "MasterUsername=owner", "MasterUserPassword=made-by-hand")
	s.apply(managed("rds", "Instance", "name: db, annotations: {crossplane.io/external-name: restored}", "forProvider: {identifier: restored, "+postgres+"}"))
	s.observes(db, "restored", "identifier")
	expect(t, "databases", c.databases(), "[restored]")
}

func TestAPolicyKeepsSomeoneElsesDeletionProtection(t *testing.T) {
	for _, spec := range []string{"ignoreFields: [deletionProtection]", "mode: Report"} {
		t.Run(spec, func(t *testing.T) {
			s, c := startOnSandbox(t, sandbox.Options{})
			s.apply(driftPolicy(spec), database("deletionProtection: false, "+postgres))
			s.settled(db)
			c.modifyDatabase("DeletionProtection=true")
			modified := c.calls("rds:ModifyDBInstance")
			s.requestDeletion(db)
			s.shows(db, "cannot delete it")
			s.shows(db, "kedge leaves deletionProtection")
			c.wantCalls("rds:ModifyDBInstance", modified)
			expect(t, "databases", c.databases(), "[db]")
			c.modifyDatabase("DeletionProtection=false")
			s.gone(db)
		})
	}
}

func TestAPolicyOrAHoldThatMissesItsAimIsNotTakenInSilence(t *testing.T) {
	s, _ := startOnSandbox(t, sandbox.Options{})
	apply := []string{"apply", "-f", "-"}
	inShop := strings.Replace(driftPolicy("mode: Report"), "name: policy", "name: policy, namespace: shop", 1)
	s.refuses(inShop, apply, "use spec.selector.namespaces")
	output, _ := s.try(driftPolicy("mode: Report"), append(apply, "-n", "shop")...)
	expectText(t, output, "--namespace has no effect", "created")
	s.refuses(inShop, apply, "use spec.selector.namespaces")
	s.refuses(driftPolicy("selector: {kinds: []}"), apply, "is empty")
	s.refuses(driftPolicy("selector: {kinds: [instances]}"), apply, "did you mean Instance.rds.aws.upbound.io?")
	s.refuses(driftPolicy("ignoreFields: [instanceClas]"), apply, "did you mean instanceClass?")

	hold := "{apiVersion: kedge.io/v1alpha1, kind: Hold, metadata: {name: h}, " +
		"spec: {target: {group: rds.aws.upbound.io, kind: Instance, name: db}, until: '2020-01-01T00:00:00Z', reason: r}}"
	s.refuses(strings.Replace(hold, "Instance", "instance", 1), apply, "did you mean kind Instance")
	output, _ = s.try(hold, apply...)
	expectText(t, output, "is in the past", "created")
}
