package e2e

import (
	"context"
	"encoding/json"
	"net/http"
	"strings"
	"testing"

	"github.com/kedge/kedge/events"
	"github.com/kedge/kedge/internal/cli"
	"github.com/kedge/kedge/internal/drift"
	"github.com/kedge/kedge/internal/insight"
	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/internal/sandbox"
)

func decoded[T any](u *user, args ...string) (value T) {
	u.t.Helper()
	output, _ := u.try("", append(args, "-o", "json")...)
	if err := json.Unmarshal([]byte(output), &value); err != nil {
		u.t.Fatalf("kedge %v: %v:\n%s", args, err, output)
	}
	return value
}

func (u *user) fails(args ...string) string {
	u.t.Helper()
	output, ok := u.try("", args...)
	if ok {
		u.t.Fatalf("kedge %v succeeded:\n%s", args, output)
	}
	return output
}

func largeOrders() string {
	return strings.Replace(example("claim"), "size: small", "size: large", 1)
}

func TestEachClaimShowsItsRealCauseUntilThatClears(t *testing.T) {
	s, c := startOnSandbox(t, sandbox.Options{})
	s.applyDatabase()
	s.settled(orders)
	const picky = "database/default/picky"
	s.apply("{apiVersion: platform.example.org/v1, kind: Database, metadata: {name: picky}, spec: {compositionSelector: {matchLabels: {tier: gold}}}}")
	c.refuse("ModifyDBInstance", http.StatusForbidden, "AccessDenied", saying("Denied by a service control policy"))
	s.apply(largeOrders())

	instance := s.get(s.only("instance.rds", ofOrders)).GetName()
	s.shows(picky, "tier=gold")
	s.shows(orders, "Instance "+instance+": cannot update it: AccessDenied")
	expectText(t, s.run("trace", "database", "orders"), "└─ ", "Root cause:   Instance/"+instance, "Denied by a service control policy", "kedge trace ")
	traced := decoded[struct{ RootCause struct{ Kind, State string } }](&s.user, "trace", "database", "orders")
	expect(t, "the root cause", traced.RootCause, "{Instance failing}")
	status := decoded[insight.Status](&s.user, "status")
	expect(t, "what needs attention first", status.Attention[0].Key, "Database default/orders")
	expect(t, "failing resources", status.Counts["managed"]["failing"], 1)
	expectText(t, s.run("describe", "database", "orders"), "sent update", "instanceClass, for generation 2 of the spec; failed")

	c.front.Store(nil)
	s.apply(strings.Replace(example("composition"), "name: postgres-on-rds", "name: postgres-on-rds\n  labels: {tier: gold}", 1))
	s.settled(picky)
	s.settled(orders)
	if output := s.run("trace", "database", "orders"); strings.Contains(output, "Root cause") {
		t.Errorf("a cause outlived its error:\n%s", output)
	}
	expect(t, "needing attention", decoded[insight.Status](&s.user, "status").NeedingAttention, 0)
}

func TestOneCommandReadsTheCloudNowAndEachWriteShowsItsCause(t *testing.T) {
	s, c := startOnSandbox(t, sandbox.Options{}, withoutSweeps)
	s.apply(group("web"))
	id := s.externalName(web)
	before := decoded[[]insight.Detail](&s.user, "describe", "securitygroup", "web")[0].Verified.At
	reads := c.calls("ec2:DescribeSecurityGroups")
	expectText(t, s.run("reconcile", "securitygroup", "web"), "as declared")
	c.wantCalls("ec2:DescribeSecurityGroups", reads+1)
	if after := decoded[[]insight.Detail](&s.user, "describe", "securitygroup", "web")[0].Verified.At; !after.After(before) {
		t.Errorf("last verified at %v, and before the read at %v", after, before)
	}

	c.openSSH(id)
	expectText(t, s.run("reconcile", "securitygroup", "web"), "repaired", "ingress: added", `"fromPort":22`)
	expect(t, "ports", c.ports(id), "[443]")

	s.apply(c.feed())
	c.openSSH(id)
	s.drift(web, 2, drift.Repaired)
	writes := decoded[[]insight.Detail](&s.user, "describe", "securitygroup", "web")[0].Writes
	expect(t, "the latest write", []any{writes[0].Action, writes[0].Fields, writes[0].DriftID}, []any{"update", "[ingress]", s.drifts(web)[0].ID})
	expect(t, "the first write", writes[len(writes)-1].Action+" for "+writes[len(writes)-1].Cause, "create for generation 1 of the spec")
}

func TestReportedDriftIsRepairedOnlyOnceWhenAskedAndNeverUnderAHold(t *testing.T) {
	s, c := startOnSandbox(t, sandbox.Options{}, withoutSweeps)
	s.apply(driftPolicy("mode: Report"), taggedGroup("team: a"))
	id := s.externalName(web)
	c.tag(id, "team", "b")
	expectText(t, s.fails("reconcile", "securitygroup", "web"), "differs", `tags.team: "a" → "b"`, "only to report it")
	detail := must(s.api.DriftDetail(t.Context(), s.drift(web, 1, drift.Recorded).ID))
	expect(t, "what can be done", []any{detail.Repairable, detail.Accept}, []any{true, "spec:\n  forProvider:\n    tags:\n      team: b\n"})
	expect(t, "the first field", must(s.api.Detail(t.Context(), s.ref(web))).Fields[0], "{tags.team a b true}")

	s.run("hold", "securitygroup", "web", "--for", "1h", "--reason", "looking")
	s.fails("reconcile", "securitygroup", "web", "--repair")
	s.run("release", "securitygroup", "web")
	s.without(web, object.Held)
	c.wantCalls("ec2:CreateTags", 0)
	expectText(t, s.run("reconcile", "securitygroup", "web", "--repair"), "repaired")
	s.drift(web, 1, drift.Repaired)

	// A restart hands the executor the last minute's hints again.
	c.tag(id, "team", "c")
	s.restart()
	s.fails("reconcile", "securitygroup", "web")
	c.wantCalls("ec2:CreateTags", 1)
}

func TestHistoryNamesEachEditorAndRollbackReturnsToOne(t *testing.T) {
	s, c := startOnSandbox(t, sandbox.Options{})
	s.applyDatabase()
	s.settled(orders)
	publisher := must(events.NewClient(s.nats(), "ci/deploy"))
	must(publisher.Wait(bounded(t), must(publisher.Apply(bounded(t), "default", []byte(largeOrders()+"  compositeDeletePolicy: Foreground\n"))), events.Ready))
	s.apply(largeOrders())
	expectText(t, s.run("history", "database", "orders"),
		"system:nats:default from ci/deploy", `spec.size: "small" → "large"`, "admin with kedge", "spec.compositeDeletePolicy: removed", "created")
	instance := s.only("instance.rds", ofOrders)
	expectText(t, s.run("history", instance), "kedge, for XDatabase", `spec.forProvider.instanceClass: "db.t4g.small" → "db.m6g.large"`)
	expectText(t, s.fails("rollback", instance), "is written by XDatabase")
	expectText(t, s.fails("rollback", "database", "orders", "--to", "9"), "no generation 9")

	expectText(t, s.run("rollback", "database", "orders", "--to", "1", "--dry-run"), "would have", `"large" → "small"`)
	expect(t, "the generation after a dry run", s.get(orders).GetGeneration(), 3)
	s.run("rollback", "database", "orders", "--to", "1", "--wait")
	expect(t, "class", elements(c.do("rds:DescribeDBInstances"), "DBInstanceClass"), "[db.t4g.small]")
	c.wantCalls("rds:CreateDBInstance", 1)
	expectText(t, s.run("history", "database", "orders"), "rolling back to generation 1")

	// What a rollback puts back is the next apply's to take out.
	s.run("rollback", "database", "orders", "--to", "2")
	s.apply(largeOrders())
	expect(t, "the policy", object.Value(s.get(orders), "spec", "compositeDeletePolicy"), nil)

	s.apply(secret("kept", "marker-one"), secret("kept", "marker-two"))
	if output := s.run("history", "secret", "kept", "-o", "json") + s.fails("rollback", "secret", "kept"); strings.Contains(output, "marker") || strings.Contains(output, "bWFya2Vy") {
		t.Errorf("a Secret's past is shown:\n%s", output)
	}
}

func TestDriftIsFilteredAndFollowedAcrossARestart(t *testing.T) {
	s, c := startOnSandbox(t, sandbox.Options{}, withoutSweeps)
	s.apply(c.feed(), group("web"), vpc("main", network+", tags: {team: a}"))
	groupID, vpcID := s.externalName(web), s.externalName("vpc/main")
	following, stop := context.WithCancel(t.Context())
	var printed buffer
	status := make(chan int)
	go func() {
		status <- cli.Run(following, []string{"drift", "-f", "--kind", "vpc", "--data-dir", s.dir}, cli.Streams{Out: &printed, Err: &printed})
	}()
	c.openSSH(groupID)
	s.drift(web, 1, drift.Repaired)
	c.tag(vpcID, "team", "first")
	eventually(t, "the first to be printed", func() error { return equal(strings.Contains(printed.String(), "repaired"), true) })
	s.restart()
	c.tag(vpcID, "team", "second")
	s.drift("vpc/main", 2, drift.Repaired)
	eventually(t, "the second to be printed", func() error { return equal(strings.Count(printed.String(), "repaired"), 2) })
	stop()
	expect(t, "exit status", <-status, 0)
	expect(t, "other kinds", strings.Count(printed.String(), "SecurityGroup"), 0)

	for flags, want := range map[string]int{
		"--since 1h": 3, "--until 1d": 0, "--since 2999-01-01": 0, "--actor MEDDLER": 3, "--actor nobody": 0, "--kind securitygroup.ec2": 1,
		"--kind VPC.rds": 0, "--kind securitygroups": 1, "--kind vpcs.ec2": 2, "--status repaired --limit 2": 2, "-n elsewhere": 0, "--name main": 2,
	} {
		expect(t, flags, len(decoded[[]drift.Record](&s.user, append([]string{"drift"}, strings.Fields(flags)...)...)), want)
	}
	expectText(t, s.fails("drift", "--since", "yesterday"), "90m or 7d")
	expectText(t, s.fails("drift", "--kind", "securitygrop"), "did you mean securitygroup")
	expectText(t, s.fails("drift", "--kind", "managed"), "takes one kind")
}

func TestStatusShowsReplicasBudgetsAndBreakers(t *testing.T) {
	s, c := startOnSandbox(t, sandbox.Options{})
	s.apply(group("web"))
	s.settled(web)
	s.afterSweeps("SecurityGroup")
	expectText(t, strings.Join(strings.Fields(s.run("status")), " "),
		"Resources: 1 ready", "aws "+sandbox.Account+" us-east-1 1 0", "DescribeSecurityGroups", "executor-aws embedded 64 0")
	c.intercept.Store(new(func(sandbox.Call, func()) {}))
	eventually(t, "an open breaker", func() error {
		return equal(strings.Contains(strings.Join(strings.Fields(s.run("status")), " "), "aws ec2 in us-east-1 ProviderConfig default open"), true)
	})
}

func TestExplainDescribesAClaimAndAManagedKind(t *testing.T) {
	t.Parallel()
	s := startServer(t)
	s.apply(example("definition"))
	flat := func(args ...string) string {
		return strings.Join(strings.Fields(s.run(append([]string{"explain"}, args...)...)), " ")
	}
	expectText(t, flat("database"), `size string default "small"; one of "small" "large"`, "storageGB integer default 20; at least 20")
	expectText(t, flat("application.spec"), "sources any kedge does not support")
	expectText(t, flat("instance.rds.aws.spec.forProvider"), "storageEncrypted boolean fixed at creation", "by vpcSecurityGroupIdRefs or vpcSecurityGroupIdSelector")
	expect(t, "a field's type", decoded[insight.Field](&s.user, "explain", "securitygroup.spec.forProvider.ingress.cidrBlocks").Type, "[]string")
	expectText(t, s.fails("explain", "database.spec.nothing"), `no field "spec.nothing"`)
	expectText(t, s.fails("explain", "cluster"), "give the kind with its group")
}
