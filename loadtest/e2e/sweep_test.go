package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/kedge/kedge/internal/drift"
	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/internal/sandbox"
	"github.com/kedge/kedge/services"
)

func (u *user) feedIs(reason string) object.Condition {
	u.t.Helper()
	feed := u.await("auditfeed/audit", "to be "+reason, func(o *object.Object) bool { return object.FindCondition(o, drift.Healthy).Reason == reason })
	return object.FindCondition(feed, drift.Healthy)
}

// mark waits for a mark of the kind that passes the check.
func (u *user) mark(kind string, check func(drift.Mark) bool) (mark drift.Mark) {
	u.t.Helper()
	eventually(u.t, "the mark of "+kind, func() error {
		marks := must(u.api.Freshness(u.t.Context()))
		at := slices.IndexFunc(marks, func(m drift.Mark) bool { return strings.HasPrefix(m.Scope.Kind, kind+".") && check(m) })
		if at < 0 {
			return fmt.Errorf("the marks are %+v", marks)
		}
		mark = marks[at]
		return nil
	})
	return mark
}

func every(interval time.Duration) func(drift.Mark) bool {
	return func(m drift.Mark) bool { return m.Interval == interval }
}

func (u *user) applyMany(count int, manifest func(name string) string) {
	u.t.Helper()
	manifests := make([]string, count)
	for i := range manifests {
		manifests[i] = manifest(fmt.Sprint("item-", i))
	}
	if output, ok := u.try(strings.Join(manifests, "\n---\n"), "apply", "-f", "-", "--wait"); !ok {
		u.t.Fatal(output)
	}
}

func queue(name string) string { return managed("sqs", "Queue", "name: "+name, "forProvider: {}") }

func unlimited(config *services.Config) { config.RateLimits = []string{"*=100000"} }

// impatient leaves room for an audit event's time, which is cut to whole seconds.
func impatient(config *services.Config) {
	config.FeedPatience, config.HealthySweepInterval = 2*time.Second, time.Hour
}

func TestSweepsRelaxOnlyWhileTheFeedIsSeenToWork(t *testing.T) {
	s, c := startOnSandbox(t, sandbox.Options{EventLoss: 1}, impatient)
	s.apply(c.feed(), group("web"))
	s.feedIs(drift.NoEvidence)
	s.mark("SecurityGroup", every(s.config.SweepInterval))
	mutations := c.Counts().Mutations

	c.Adjust(func(o *sandbox.Options) { o.EventLoss = 0 })
	s.feedIs(drift.Healthy)
	s.mark("SecurityGroup", every(time.Hour))
	expectText(t, s.run("freshness"), "1h0m0s", "the audit feed is healthy")

	c.Adjust(func(o *sandbox.Options) { o.EventLoss = 1 })
	expectText(t, s.feedIs(drift.Quiet).Message, "no audit event has come from 123456789012/us-east-1")
	s.mark("SecurityGroup", every(s.config.SweepInterval))

	c.Adjust(func(o *sandbox.Options) { o.EventLoss, o.EventDelay = 0, 2100*time.Millisecond })
	s.feedIs(drift.Lagging)
	expect(t, "mutations by probes", c.Counts().Mutations, mutations)
}

func TestAPolicyKeepsItsResourcesFreshUnderAHealthyFeed(t *testing.T) {
	s, c := startOnSandbox(t, sandbox.Options{}, impatient)
	s.apply(c.feed(), group("other"), managed("ec2", "SecurityGroup", "name: web, labels: {edge: public}", https),
		`{apiVersion: kedge.io/v1alpha1, kind: DriftPolicy, metadata: {name: edge}, spec: {selector: {matchLabels: {edge: public}}, maxStaleness: 200ms}}`)
	id := s.externalName(web)
	s.mark("SecurityGroup", func(m drift.Mark) bool { return m.Interval == time.Hour && m.Resources == 1 })
	expect(t, "resources under the policy", s.mark("SecurityGroup", every(200*time.Millisecond)).Resources, 1)

	c.Adjust(func(o *sandbox.Options) { o.EventLoss = 1 })
	c.openSSH(id)
	c.Adjust(func(o *sandbox.Options) { o.EventLoss = 0 })
	expect(t, "found by", s.drift(web, 1, drift.Repaired).FoundBy, drift.BySweep)
	expectText(t, s.feedIs(drift.MissedDrift).Message, "SecurityGroup web")
	s.mark("SecurityGroup", every(s.config.SweepInterval))

	s.delete("driftpolicy/edge")
	eventually(t, "one scope to be left", func() error { return equal(len(must(s.api.Freshness(t.Context()))), 1) })
}

func TestEveryResourceHasALastVerifiedTimeWithoutAWrite(t *testing.T) {
	s, _ := startOnSandbox(t, sandbox.Options{})
	s.apply(group("web"))
	version, since := s.settled(web).GetResourceVersion(), time.Now()
	eventually(t, "a later verification", func() error {
		return equal(must(s.api.Verification(t.Context(), s.ref(web))).At.After(since), true)
	})
	expect(t, "resource version", s.get(web).GetResourceVersion(), version)
	expectText(t, s.run("describe", "securitygroup", "web"), "Last verified", "checked every")
}

func TestAnInterruptedSweepGoesOnWhereItStopped(t *testing.T) {
	const queues, batch = 12, 4
	s, c := startOnSandbox(t, sandbox.Options{}, withoutSweeps, unlimited, func(config *services.Config) {
		for i := range config.Providers[0].Kinds {
			config.Providers[0].Kinds[i].ListBatch = batch
		}
	})
	s.applyMany(queues, queue)
	var reads atomic.Int32
	third, stopped := make(chan struct{}), make(chan struct{})
	c.intercept.Store(new(func(call sandbox.Call, serve func()) {
		if call.Operation == "GetQueueAttributes" && reads.Add(1) == 2*batch+1 {
			close(third)
			<-stopped
		}
		serve()
	}))
	s.config.SweepInterval = 300 * time.Millisecond
	s.restart()
	<-third
	s.stop()
	close(stopped)

	s.config.SweepInterval = never
	s.start()
	mark := s.mark("Queue", func(m drift.Mark) bool { return !m.Verified.IsZero() })
	if mark.Resources != queues || mark.Calls < batch || mark.Calls >= 2*batch {
		t.Errorf("going on with the last %d of %d queues cost %d calls", batch, mark.Resources, mark.Calls)
	}
}

func TestAMarkFollowsItsScopeAndTheWatchersFileCanBeLost(t *testing.T) {
	s, c := startOnSandbox(t, sandbox.Options{})
	s.apply(group("web"))
	id := s.externalName(web)
	before := s.mark("SecurityGroup", func(m drift.Mark) bool { return m.Calls > 0 })
	s.stop()
	if err := os.WriteFile(filepath.Join(s.dir, "watcher-aws.db"), []byte("damaged"), 0o600); err != nil {
		t.Fatal(err)
	}
	c.openSSH(id)
	s.start()
	expect(t, "the mark kept", s.mark("SecurityGroup", every(s.config.SweepInterval)).Verified.Before(before.Verified), false)
	s.drift(web, 1, drift.Repaired)
}

func TestKedgeSaysWhenTheBudgetCannotMeetTheFreshness(t *testing.T) {
	s, _ := startOnSandbox(t, sandbox.Options{}, unlimited)
	s.applyMany(10, queue)
	s.config.RateLimits = []string{"sqs=10:1"}
	s.restart()
	if mark := s.mark("Queue", drift.Mark.OverBudget); mark.Reached() <= mark.Interval {
		t.Errorf("it claims to reach %s", mark.Reached())
	}
	expectText(t, s.run("freshness"), "the call budget cannot meet the 300ms asked for")
	expectText(t, s.log.String(), "the call budget cannot meet the freshness asked for")
}

func TestAMalformedMessageIsSetAsideAndCounted(t *testing.T) {
	s, c := startOnSandbox(t, sandbox.Options{}, withoutSweeps)
	s.apply(c.feed(), group("web"))
	id := s.externalName(web)
	for _, body := range []string{"not JSON", `{"hello": "world"}`} {
		c.do("sqs:SendMessage", "QueueUrl="+sandbox.AuditQueueURL(c.url), "MessageBody="+body)
	}
	c.openSSH(id)
	s.drift(web, 1, drift.Repaired)
	s.await("auditfeed/audit", "to count them", func(o *object.Object) bool { return object.Value(o, "status", "setAside") == int64(2) })
	var kept []drift.SetAside
	if err := json.Unmarshal([]byte(s.run("feed", "set-aside", "audit")), &kept); err != nil || len(kept) != 2 {
		t.Fatalf("got %v and %v", kept, err)
	}
	expectText(t, kept[0].Body+kept[1].Body, "not JSON", "world")
}

func TestABurstOfEventsAboutOneResourceCoalesces(t *testing.T) {
	s, c := startOnSandbox(t, sandbox.Options{EventRepeats: 1}, withoutSweeps)
	s.apply(c.feed(), group("web"))
	id := s.externalName(web)
	const burst = 40
	reads := c.calls("ec2:DescribeSecurityGroups")
	c.onFirst("DescribeSecurityGroups", func(serve func()) {
		eventually(t, "the burst to be heard", func() error { return equal(s.spansNamed("audit event ") >= burst, true) })
		serve()
	})
	for port := range burst {
		c.do("ec2:AuthorizeSecurityGroupIngress", "GroupId="+id, "IpProtocol=tcp", fmt.Sprint("FromPort=", port), fmt.Sprint("ToPort=", port), "CidrIp=0.0.0.0/0")
	}
	s.drift(web, 1, drift.Repaired)
	if reads = c.calls("ec2:DescribeSecurityGroups") - reads; reads > 5 {
		t.Errorf("%d events cost %d reads", 2*burst, reads)
	}
	expect(t, "ports", c.ports(id), "[443]")
}

func TestASickRegionDoesNotHoldUpTheOthers(t *testing.T) {
	s, c := startOnSandbox(t, sandbox.Options{}, unlimited, func(config *services.Config) { config.Workers = 20 })
	recovered := make(chan struct{})
	defer close(recovered)
	c.intercept.Store(new(func(call sandbox.Call, serve func()) {
		if call.Region == "eu-west-1" {
			<-recovered
		}
		serve()
	}))
	for i := range 2 * s.config.Workers {
		s.apply(vpc(fmt.Sprint("stuck-", i), "region: eu-west-1, "+network))
	}
	s.apply(vpc("main", network))
	s.settled("vpc/main")
	expect(t, "what the sick region's VPC shows", object.Conditions(s.get("vpc/stuck-0")), "[]")
}

func TestASmallTeamIsNotStuckBehindABigOnesBacklog(t *testing.T) {
	s, c := startOnSandbox(t, sandbox.Options{}, withoutSweeps, func(config *services.Config) { config.RateLimits = []string{"*=100000", "ec2/CreateVpc=10:1"} })
	const backlog = 150
	of := func(namespace string, i int) string {
		return fmt.Sprintf("{apiVersion: ec2.aws.m.upbound.io/v1beta1, kind: VPC, metadata: {namespace: %s, name: vpc-%d}, spec: {forProvider: {%s}}}", namespace, i, network)
	}
	var manifests []string
	for i := range backlog {
		manifests = append(manifests, of("big", i))
	}
	s.apply(manifests...)
	before := c.calls("ec2:CreateVpc")
	s.apply(of("small", 0))
	s.settled("vpc/small/vpc-0")
	if waited := c.calls("ec2:CreateVpc") - before; waited > (backlog-before)/2 {
		t.Errorf("it waited behind %d of the other team's %d creates", waited, backlog-before)
	}
}

func TestAnEditLandsDuringASweepOfItsZone(t *testing.T) {
	s, c := startOnSandbox(t, sandbox.Options{}, withoutSweeps)
	record := func(ttl string) string {
		return managed("route53", "Record", "name: www", "forProvider: {zoneIdRef: {name: zone}, name: www, type: A, records: [192.0.2.1], ttl: "+ttl+"}")
	}
	s.apply(managed("route53", "Zone", "name: zone", "forProvider: {name: example.test}"), record("60"))
	s.settled("record/www")
	sweeping, landed := make(chan struct{}), make(chan struct{})
	defer close(landed)
	c.onFirst("ListResourceRecordSets", func(serve func()) {
		close(sweeping)
		<-landed
		serve()
	})
	s.config.SweepInterval = 300 * time.Millisecond
	s.restart()
	<-sweeping
	s.apply(record("30"))
	expect(t, "ttl", object.Value(s.settled("record/www"), "status", "atProvider", "ttl"), 30)
	expect(t, "finished sweeps", s.spansNamed("sweep Record"), 0)
}

func TestAnAssumedRoleIsReused(t *testing.T) {
	s, c := startOnSandbox(t, sandbox.Options{})
	// Only the ProviderConfig in use gets the role, since an idle one's credentials are tried too.
	s.apply(strings.Replace(account(c.url), "\nspec:", "\nspec:\n  assumeRoleChain: [{roleARN: 'arn:aws:iam::123456789012:role/kedge'}]", 1))
	s.applyMany(10, group)
	s.afterSweeps("SecurityGroup")
	c.wantCalls("sts:AssumeRole", 2) // the executor's and the watcher's
}

func TestABusyOrThrottlingCloudIsNotShownAsAFailure(t *testing.T) {
	for _, code := range []string{"Throttling", "InvalidDBInstanceState"} {
		t.Run(code, func(t *testing.T) {
			s, c := startOnSandbox(t, sandbox.Options{}, unlimited)
			declared := managed("rds", "Instance", "name: db", "forProvider: {"+postgres+"}")
			s.apply(declared)
			s.settled("instance/db")
			c.refuse("ModifyDBInstance", http.StatusBadRequest, code, saying("Later"))
			s.apply(strings.Replace(declared, "micro", "small", 1))
			expect(t, "reason", object.FindCondition(s.shows("instance/db", code), object.Synced).Reason, object.ReasonUpdating)
			c.front.Store(nil)
			s.settled("instance/db")
		})
	}
}

func TestWhatIsChangedOrUncheckedIsNotCalledVerified(t *testing.T) {
	s, c := startOnSandbox(t, sandbox.Options{})
	s.apply(group("web"), `{apiVersion: kedge.io/v1alpha1, kind: DriftPolicy, metadata: {name: vpcs}, spec: {selector: {kinds: [VPC]}, maxStaleness: 1h}}`, vpc("main", network))
	id := s.externalName(web)
	s.mark("VPC", func(m drift.Mark) bool { return m.Interval == time.Hour && !m.Verified.IsZero() })

	s.config.Roles = []services.Role{services.Intake, services.Watcher}
	s.restart()
	c.openSSH(id)
	found := s.mark("SecurityGroup", func(m drift.Mark) bool { return len(m.Suspects) == 1 })
	expect(t, "verified since it changed", must(s.api.Verification(t.Context(), s.ref(web))).At.Before(found.Started), true)

	s.config.Roles = nil
	s.restart()
	s.drift(web, 1, drift.Repaired)
	s.delete("secret/system/aws")
	unchecked := s.mark("SecurityGroup", func(m drift.Mark) bool { return m.Skipped == 1 && m.Error == "" })
	expect(t, "verified by a sweep of nothing", unchecked.Verified.Before(unchecked.Started), true)
	expectText(t, s.run("freshness"), "none is at rest")
}
