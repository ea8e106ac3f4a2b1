package e2e

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	sdktrace "go.opentelemetry.io/otel/sdk/trace"

	"github.com/kedge/kedge/events"
	"github.com/kedge/kedge/internal/client"
	"github.com/kedge/kedge/internal/drift"
	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/internal/sandbox"
	"github.com/kedge/kedge/services"
)

const web = "securitygroup/web"

func TestAnEventLeadsToOneRepairWithItsActor(t *testing.T) {
	s, c := startOnSandbox(t, sandbox.Options{}, withoutSweeps)
	outcomes := must(s.nats().SubscribeSync("kedge.events.*._.SecurityGroup.web"))
	s.apply(c.feed(), group("web"))
	id := s.externalName(web)
	reads, mutations := c.calls("ec2:DescribeSecurityGroups"), c.Counts().Mutations

	c.do("ec2:CreateSecurityGroup", "GroupName=unmanaged", "GroupDescription=unmanaged")
	c.openSSH(id)
	record := s.drift(web, 1, drift.Repaired)
	expect(t, "ports", c.ports(id), "[443]")
	expect(t, "found by", record.FoundBy, drift.ByEvent)
	expect(t, "actor", record.Actor, "arn:aws:iam::123456789012:user/meddler")
	added, removed := record.Fields[0].Items()
	expectText(t, drift.Show(added), `"fromPort":22`)
	expect(t, "removed", removed, "[]")
	if record.ChangedAt.IsZero() || record.RepairSentAt.Before(record.DetectedAt) || record.RepairedAt.Before(record.RepairSentAt) {
		t.Errorf("its times are out of order: %+v", record)
	}

	// The event of the repair is on the queue before this one, and must cost nothing.
	c.openSSH(id)
	s.drift(web, 2, drift.Repaired)
	c.wantCalls("ec2:DescribeSecurityGroups", reads+4)
	expect(t, "mutations", c.Counts().Mutations, mutations+2)

	var heard []events.Type
	for len(heard) < 2 {
		outcome := must(events.ParseOutcome(must(outcomes.NextMsg(patience)).Data))
		if strings.HasPrefix(string(outcome.Type), "drift") {
			heard = append(heard, outcome.Type)
			expect(t, "cause", outcome.Cause, record.EventID)
		}
	}
	expect(t, "outcomes", heard, "[drift-detected drift-repaired]")

	for _, name := range []string{"audit event AuthorizeSecurityGroupIngress", "reconcile SecurityGroup", "/RevokeSecurityGroupIngress"} {
		if s.countSpans(func(span sdktrace.ReadOnlySpan) bool {
			return strings.HasSuffix(span.Name(), name) && span.SpanContext().TraceID().String() == record.TraceID
		}) == 0 {
			t.Errorf("the drift's trace has no span %q", name)
		}
	}
	var printed []drift.Record
	if err := json.Unmarshal([]byte(s.run("drift", "-o", "json")), &printed); err != nil || len(printed) != 2 {
		t.Errorf("kedge drift gave %d records and %v", len(printed), err)
	}
}

func TestASweepRepairsWhatTheFeedLost(t *testing.T) {
	s, c := startOnSandbox(t, sandbox.Options{EventLoss: 1})
	s.apply(c.feed(), group("web"))
	id := s.externalName(web)
	c.openSSH(id)
	record := s.drift(web, 1, drift.Repaired)
	expect(t, "found by", record.FoundBy, drift.BySweep)
	expect(t, "ports", c.ports(id), "[443]")
}

func TestAtRestNothingIsWrittenAndSweepsOnlyList(t *testing.T) {
	s, c := startOnSandbox(t, sandbox.Options{}, func(config *services.Config) { config.HealthySweepInterval = config.SweepInterval })
	manifests := []string{c.feed(), example("definition"), example("composition"), example("claim")}
	for _, name := range strings.Split("abcdefghij", "") {
		manifests = append(manifests, group(name))
	}
	if output, ok := s.try(strings.Join(manifests, "\n---\n"), "apply", "-f", "-", "--wait"); !ok {
		t.Fatal(output)
	}
	s.feedIs(drift.Healthy)
	s.afterSweeps("SecurityGroup", "Instance")
	versions := func() (all []string) {
		for _, resource := range s.resources {
			for _, item := range must(s.api.List(t.Context(), client.Query{Ref: resource.Ref("", "")})).Items {
				all = append(all, item.Object.GetResourceVersion())
			}
		}
		return all
	}
	s.stop()
	mutations, reads, sweeps := c.Counts().Mutations, c.calls("ec2:DescribeSecurityGroups"), s.spansNamed("sweep SecurityGroup")
	s.start()
	before := versions()

	s.restart()
	s.apply(manifests...)
	s.afterSweeps("SecurityGroup", "Instance")
	expect(t, "resource versions", versions(), before)
	s.stop()
	expect(t, "mutations", c.Counts().Mutations, mutations)
	if reads, sweeps = c.calls("ec2:DescribeSecurityGroups")-reads, s.spansNamed("sweep SecurityGroup")-sweeps; reads > sweeps {
		t.Errorf("%d reads for %d sweeps of 11 groups; want one each", reads, sweeps)
	}
}

func TestUndeclaredChangesAreRecordedAndLeft(t *testing.T) {
	s, c := startOnSandbox(t, sandbox.Options{})
	s.apply(group("web"))
	id := s.externalName(web)
	before := c.Counts().Mutations
	c.do("ec2:CreateTags", "ResourceId.1="+id, "Tag.1.Key=cost-centre", "Tag.1.Value=7")
	expect(t, "fields", s.drift(web, 1, drift.Recorded).Fields, []drift.Change{{Field: "tags.cost-centre", Actual: "7", Undeclared: true}})
	s.afterSweeps("SecurityGroup")
	expect(t, "records", len(s.drifts(web)), 1)
	expect(t, "mutations", c.Counts().Mutations, before)
}

func TestAPendingModificationIsNotDrift(t *testing.T) {
	s, c := startOnSandbox(t, sandbox.Options{})
	declared := managed("rds", "Instance", "name: db", "forProvider: {applyImmediately: false, "+postgres+"}")
	s.apply(declared)
	s.settled("instance/db")
	s.apply(strings.Replace(declared, "micro", "small", 1))
	s.settled("instance/db")
	s.afterSweeps("Instance")
	expect(t, "present and pending classes", elements(c.do("rds:DescribeDBInstances"), "DBInstanceClass"), "[db.t4g.micro db.t4g.small]")
	c.wantCalls("rds:ModifyDBInstance", 1)
	expect(t, "drift", s.drifts("instance/db"), "[]")
}

func TestAReferenceFollowsItsTargetToANewID(t *testing.T) {
	s, c := startOnSandbox(t, sandbox.Options{})
	s.apply(managed("ec2", "Subnet", "name: a", "forProvider: {cidrBlock: 10.1.1.0/24, vpcIdRef: {name: main}}"))
	s.shows("subnet/a", "waiting for VPC main, which does not exist")
	s.apply(vpc("main", network))
	subnet, old := s.externalName("subnet/a"), s.externalName("vpc/main")

	c.do("ec2:DeleteSubnet", "SubnetId="+subnet)
	c.do("ec2:DeleteVpc", "VpcId="+old)
	s.drift("subnet/a", 1, drift.Repaired)
	made := s.externalName("vpc/main")
	expect(t, "VPCs", c.vpcs(), []string{made})
	expect(t, "the subnet's VPC", object.String(s.settled("subnet/a"), "status", "atProvider", "vpcId"), made)
}

func TestWhatKedgeMayNotChangeItLeaves(t *testing.T) {
	s, c := startOnSandbox(t, sandbox.Options{})
	s.apply(group("web"))
	id := s.externalName(web)
	s.apply(group("other"), managed("ec2", "SecurityGroup", `name: web, annotations: {crossplane.io/paused: "true"}`, https))
	s.shows(web, "paused")
	s.settled("securitygroup/other")
	before := c.Counts().Mutations
	c.openSSH(id)
	s.afterSweeps("SecurityGroup")
	s.apply(managed("ec2", "SecurityGroup", "name: web", "managementPolicies: [Observe], "+https))
	s.drift(web, 1, drift.Recorded)

	s.config.ObserveOnly = true
	s.restart()
	s.apply(group("web"), group("new"))
	s.shows(web, "kedge would update ingress")
	s.shows("securitygroup/new", "kedge would create")
	expect(t, "mutations", c.Counts().Mutations, before)

	s.config.ObserveOnly = false
	s.restart()
	s.settled(web)
	expect(t, "ports", c.ports(id), "[443]")
}

func TestCallsStayInsideTheCloudsLimits(t *testing.T) {
	s, c := startOnSandbox(t, sandbox.Options{RateLimits: true}, func(config *services.Config) {
		config.BudgetShare, config.SweepInterval = 0.8, time.Second
	})
	var manifests []string
	for _, name := range strings.Split("abcdefghijklmno", "") {
		manifests = append(manifests, managed("sqs", "Queue", "name: queue-"+name, "forProvider: {}"))
	}
	if output, ok := s.try(strings.Join(manifests, "\n---\n"), "apply", "-f", "-", "--wait"); !ok {
		t.Fatal(output)
	}
	expect(t, "throttled calls", c.Counts().Throttled, 0)
}

func TestAFeedThatCannotBeReadSaysWhy(t *testing.T) {
	s, c := startOnSandbox(t, sandbox.Options{})
	s.apply(strings.Replace(c.feed(), "123456789012/", "123456789012/no-", 1))
	s.await("auditfeed/audit", "to fail", func(o *object.Object) bool {
		return strings.Contains(object.FindCondition(o, object.Ready).Message, "does not exist")
	})
	s.apply(c.feed())
	s.await("auditfeed/audit", "to recover", func(o *object.Object) bool { return object.Holds(o, object.Ready) })
}

func TestAStuckEditDoesNotStopRepairs(t *testing.T) {
	for name, edit := range map[string]struct{ from, to, message string }{
		"immutable":  {"ingress:", "description: edited, ingress:", "description cannot change"},
		"unresolved": {"cidrBlocks: [10.0.0.0/8]", "securityGroupRefs: [{name: absent}]", "waiting for SecurityGroup absent"},
		"refused":    {"ingress:", "egress: [{protocol: tcp, fromPort: 1, toPort: 1, cidrBlocks: [nonsense]}], ingress:", "cannot update it"},
	} {
		t.Run(name, func(t *testing.T) {
			s, c := startOnSandbox(t, sandbox.Options{})
			s.apply(group("web"))
			id := s.externalName(web)
			s.apply(strings.Replace(group("web"), edit.from, edit.to, 1))
			s.shows(web, edit.message)
			c.openSSH(id)
			s.drift(web, 1, drift.Repaired)
			expect(t, "ports", c.ports(id), "[443]")
			s.shows(web, edit.message)
		})
	}
}
