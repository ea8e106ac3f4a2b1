package measure

import (
	"context"

	"github.com/kedge/kedge/loadtest/internal/estate"
	"github.com/kedge/kedge/loadtest/internal/report"
)

type measurer func(context.Context, *bench) (report.Row, error)

// Measurement gives one row of the table.
type Measurement struct {
	Name, Title string
	// Quick ones make up a quick run, unless others are asked for.
	Quick bool

	on  setting
	run measurer
}

// setting is the estate that a measurement needs.
type setting int

// Neighbours in the list that have the same setting share one estate, unless it is fresh.
const (
	fresh setting = iota
	reference
	large
	huge
)

func (s Scale) sizeOf(on setting) estate.Estate {
	return [...]estate.Estate{fresh: s.estate, reference: s.estate, large: s.large, huge: s.huge}[on]
}

// All returns the measurements in the order in which they run. On a shared estate, those that need
// the process that created it come first, then those without a feed, and last the one that makes
// kedge distrust the feed.
func All() []Measurement {
	return []Measurement{
		{"creation", "published → all Ready, cloud limits off", true, reference, measureCreation},
		{"accept", "accepted events for new claims, synced to disk", true, reference, measureAccepting},
		{"memory-2400", "resident memory at 2,400 resources", false, reference, measureMemory(200)},
		{report.BaselineRow, "calls to poll each resource once a minute", true, reference, measureBaseline},
		{report.RestWithoutFeedRow, "at rest, no feed, all verified every 60 s", true, reference, measureRestWithoutFeed},
		{"staleness", "change → repair, security groups at 10 s, no feed", false, reference, measureMaxStaleness},
		{report.RestWithFeedRow, "at rest, healthy feed, all verified every 15 min", false, reference, measureRestWithFeed},
		{"event", "event → repair sent, 10 a second, cloud limits off", true, reference, measureEventRepair},
		{"event-budget", "the same inside the default budget", false, reference, measureEventRepairInBudget},
		{"delayed", "change → repair, events 3 to 62 s late", false, reference, measureDelayedRepair},
		{"failover", "executor killed → its shards working elsewhere", false, reference, measureFailover},
		{"scale-out", "repair throughput with slow calls and fixed workers", false, reference, measureScaleOut},
		{"lossy", "20% of events lost, 20% doubled, all shuffled", false, reference, measureLossyFeed},
		{"restore", "backup, loss of the store, restore", false, fresh, measureRestore},
		{"soak", "30 minutes of steady drift", false, fresh, measureSoak},
		{"accept-alone", "accepted events with intake alone", false, fresh, measureIntakeAlone},
		{"rule-objects", "the estate with rule objects and bucket settings", false, fresh, measureRuleObjects},
		{"three-clouds", "AWS, GCP and Azure together, each down in turn", false, fresh, measureThreeClouds},
		{"throttle-1", "throttling with 1 replica", false, fresh, measureThrottling(1, 0)},
		{"throttle-4", "throttling with 4 replicas", false, fresh, measureThrottling(4, 0)},
		{"neighbour-1", "a neighbour using 80%, 1 replica", false, fresh, measureThrottling(1, 0.8)},
		{"neighbour-4", "a neighbour using 80%, 4 replicas", false, fresh, measureThrottling(4, 0.8)},
		{"memory-24000", "resident memory at 24,000 resources", false, large, measureMemory(600)},
		{"restart", "restart → repairing again, at 24,000", false, large, measureRestart},
		{"memory-100000", "resident memory at 100,000 resources", false, huge, measureMemory(2000)},
	}
}
