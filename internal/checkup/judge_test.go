package checkup

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/kedge/kedge/internal/drift"
	"github.com/kedge/kedge/internal/object"
)

func sound() Facts {
	return Facts{
		Bus: Bus{
			Server: "a", Cluster: "c", SyncAlways: map[string]bool{"a": true, "b": true, "c": true},
			Streams: []Stream{{Name: "KV_kedge-objects", Replicas: 3, Servers: []string{"a", "b", "c"}}},
		},
		Services: []Service{{"executor", "gcp", 2}, {"watcher", "gcp", 1}},
		Configs:  []Config{{Name: "default", Cloud: "gcp", Tried: true, Account: "shop", Ready: object.True(object.Ready, ReasonConnected)}},
		Feeds:    []Feed{{Name: "audit", Cloud: "gcp", Ready: object.True(object.Ready, "Receiving"), Healthy: object.True(drift.Healthy, drift.Healthy)}},
		Marks: []drift.Mark{{
			Scope: drift.Scope{Place: drift.Place{Cloud: "gcp", Account: "shop"}, Kind: "Bucket"}, Resources: 2, Interval: time.Minute, Feed: drift.Health{Reason: drift.Healthy},
		}},
	}
}

func faults(f Facts) []Finding {
	return slices.DeleteFunc(Judge(f), func(finding Finding) bool { return finding.Verdict == OK })
}

func TestASoundInstallationHasNoFault(t *testing.T) {
	if found := faults(sound()); len(found) > 0 {
		t.Errorf("found %+v", found)
	}
}

func TestEachFaultIsFoundWithItsFix(t *testing.T) {
	unhealthy := func(reason string) func(*Facts) {
		return func(f *Facts) { f.Feeds[0].Healthy = object.False(drift.Healthy, reason, "why") }
	}
	refused := func(reason string) func(*Facts) {
		return func(f *Facts) { f.Configs[0].Ready = object.False(object.Ready, reason, "why") }
	}
	for _, c := range []struct {
		spoil        func(*Facts)
		verdict      Verdict
		subject, fix string
	}{
		{func(f *Facts) { f.Bus.SyncAlways["b"] = false }, Problem, "NATS server b", "sync_interval: always"},
		{func(f *Facts) { delete(f.Bus.SyncAlways, "c") }, Warning, "NATS server c", "--nats-monitor"},
		{func(f *Facts) { f.Bus.Streams[0].Replicas = 1 }, Problem, "stream KV_kedge-objects", "--replicas 3"},
		{func(f *Facts) { f.Bus.Streams[0].InMemory = true }, Problem, "stream KV_kedge-objects", "file storage"},
		{func(f *Facts) { f.Bus.Streams[0].Async = true }, Problem, "stream KV_kedge-objects", "persist mode"},
		{func(f *Facts) { f.Bus.Streams[0].Servers = nil }, Problem, "stream KV_kedge-objects", "bring back"},
		{func(f *Facts) { f.Bus.Streams[0].Behind = []string{"c"} }, Warning, "streams", "bring those back"},
		{func(f *Facts) { f.Services[0].Replicas = 0 }, Problem, "executor for gcp", "--roles executor --clouds gcp"},
		{func(f *Facts) { f.Configs = nil }, Warning, "ProviderConfigs", "apply one"},
		{func(f *Facts) { f.Configs[0].Tried = false }, Problem, "default", "an executor for gcp"},
		{refused(object.ReasonWaiting), Problem, "default", "apply"},
		{refused(ReasonInvalid), Problem, "default", "docs/reference/gcp.md"},
		{refused(ReasonCredentialsRefused), Problem, "default", "working credentials"},
		{refused(ReasonUnreachable), Problem, "default", "network"},
		{func(f *Facts) { f.Feeds[0].Ready = object.False(object.Ready, object.ReasonError, "denied") }, Problem, "AuditFeed audit", "deploy/gcp"},
		{func(f *Facts) { f.Feeds[0].SetAside = 1 }, Warning, "AuditFeed audit", "kedge feed set-aside audit"},
		{unhealthy(drift.Lagging), Warning, "AuditFeed audit", "--feed-patience"},
		{unhealthy(drift.MissedDrift), Warning, "AuditFeed audit", "filter"},
		{unhealthy(drift.Quiet), Warning, "AuditFeed audit", "audit log is on"},
		{func(f *Facts) { f.Marks[0].Feed.Reason = drift.NoEvidence }, Warning, "gcp shop", "deploy/gcp"},
		{func(f *Facts) { f.Marks[0].Error = "denied" }, Problem, "Bucket in gcp shop", "policy in deploy/gcp"},
		{func(f *Facts) { f.Marks[0].Took, f.Marks[0].BudgetWait = time.Hour, time.Hour }, Warning, "Bucket in gcp shop", "--budget-share"},
	} {
		facts := sound()
		c.spoil(&facts)
		if found := faults(facts); len(found) != 1 || found[0].Verdict != c.verdict || found[0].Subject != c.subject || !strings.Contains(found[0].Fix, c.fix) {
			t.Errorf("want one %s about %s whose fix has %q; found %+v", c.verdict, c.subject, c.fix, found)
		}
	}
}

func TestAFeedsConditionsAreNotBelievedWithoutAWatcher(t *testing.T) {
	facts := sound()
	facts.Services[1].Replicas = 0
	if found := faults(facts); len(found) != 2 || found[1].Subject != "AuditFeed audit" || found[1].Verdict != Problem {
		t.Errorf("found %+v", found)
	}
}

func TestAProviderConfigIsNamedOnce(t *testing.T) {
	facts := sound()
	facts.Configs[0].Name = "ProviderConfig.gcp.m.upbound.io team/default"
	facts.Configs[0].Ready = object.False(object.Ready, ReasonInvalid, "ProviderConfig team/default: why")
	if found := faults(facts); len(found) != 1 || found[0].Message != "why" {
		t.Errorf("found %+v", found)
	}
}
