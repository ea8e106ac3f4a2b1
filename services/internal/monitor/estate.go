package monitor

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/kedge/kedge/internal/drift"
	"github.com/kedge/kedge/internal/insight"
	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/schemas"
	"github.com/kedge/kedge/services/internal/admission"
	"github.com/kedge/kedge/services/internal/notifier"
	"github.com/kedge/kedge/services/internal/platform"
	"github.com/kedge/kedge/services/internal/policy"
)

const (
	// reportingShard picks the one replica that speaks for the installation, so that no total is doubled.
	reportingShard = 0
	storePatience  = 5 * time.Second
	// sweepSlack is how long a sweep may take before its resources count as overdue.
	sweepSlack = time.Minute
)

var (
	complete    = newGauge("kedge_installation_read", "Whether all of the installation's gauges could be read from the store.")
	objects     = newGauge("kedge_objects", "Claims, composites and managed resources.", "class", "cloud", "state")
	alarms      = newGauge("kedge_resource_alarms", "Managed resources that have the condition. Contested is a fight.", "cloud", "condition")
	configs     = newGauge("kedge_provider_configs", "ProviderConfigs, by whether their credentials work.", "cloud", "state")
	feeds       = newGauge("kedge_audit_feeds", "AuditFeeds, by whether they are ready and healthy.", "state")
	notifiers   = newGauge("kedge_notifiers", "Notifiers, by whether they are ready.", "state")
	brake       = newGauge("kedge_brake_engaged", "Whether the brake holds back deletions and re-creations.")
	restoring   = newGauge("kedge_restore_paused", "Whether kedge only observes, since the store was restored and has not been resumed.")
	replicas    = newGauge("kedge_replicas", "Replicas that hold a lease, by whether they answer.", "role", "state")
	budgetUsed  = newGauge("kedge_budget_used_ratio", "How much of the cloud's busiest call budget all replicas spent in the last minute.", "cloud")
	verifiedAge = newGauge("kedge_verified_age_seconds", "Time since the least recently verified scope's last complete sweep.", "cloud")
	overdue     = newGauge("kedge_overdue_resources", "Resources whose scope has had no complete sweep for twice its interval and a minute, or ever.", "cloud")
	sweeps      = newGauge("kedge_sweep_scopes", "Sets of resources that are swept together, by how their latest sweep went.", "cloud", "state")
	feedHealth  = newGauge("kedge_feed_resources", "Resources, by the verdict on the audit feed of their account and region.", "cloud", "health")
	feedLag     = newGauge("kedge_feed_lag_seconds", "How old the latest audit event was on arrival, in the account and region where that is worst.", "cloud")
)

// estate collects what is true of the whole installation.
type estate struct {
	role     *platform.Role
	registry *admission.Registry
}

// ReportEstate has one replica of the role add the installation's gauges to its own.
func ReportEstate(role *platform.Role) {
	role.Meters.Registry.MustRegister(estate{role, admission.NewRegistry(role)})
}

func (estate) Describe(chan<- *prometheus.Desc) {}

func (e estate) Collect(to chan<- prometheus.Metric) {
	if !e.role.Leases.Holds(reportingShard) {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), storePatience)
	defer cancel()
	r := readings{restoring.of(): oneIf(policy.Restoring(e.role.Index))}
	err := errors.Join(e.countObjects(ctx, r), e.readBrake(ctx, r), e.readSweeps(ctx, r), e.askReplicas(ctx, r))
	if r[complete.of()] = oneIf(err == nil); err != nil {
		e.role.Log.Warn("some metrics could not be read", "error", err)
	}
	r.send(to)
}

func (e estate) countObjects(ctx context.Context, r readings) error {
	catalog, err := e.registry.Catalog(ctx)
	if err != nil {
		return err
	}
	type sort struct {
		kind   *schemas.Kind
		health object.Health
	}
	counts := map[sort]float64{}
	for entry := range e.role.Index.All() {
		if kind := catalog.Kind(entry.Key.GroupKind()); kind != nil && entry.Exists() {
			counts[sort{kind, entry.Health}]++
		}
	}
	for of, count := range counts {
		r.addObjects(of.kind, of.health, count)
	}
	return nil
}

// addObjects gives the states that nothing is in a zero, so that a graph falls rather than ends.
func (r readings) addObjects(kind *schemas.Kind, health object.Health, count float64) {
	byReadiness := func(g gauge, labels ...string) {
		r[g.of(append(labels, "ready")...)] += count * oneIf(health.Level < object.Failing)
		r[g.of(append(labels, "failing")...)] += count * oneIf(health.Level >= object.Failing)
	}
	switch {
	case kind.Class == schemas.ProviderConfig:
		byReadiness(configs, kind.Cloud)
	case kind.GroupKind() == admission.AuditFeedKind:
		byReadiness(feeds)
	case kind.GroupKind() == notifier.Kind:
		byReadiness(notifiers)
	case kind.Class != schemas.Plain:
		for level := object.Well; level <= object.Stuck; level++ {
			r[objects.of(string(kind.Class), kind.Cloud, level.String())] += count * oneIf(level == health.Level)
		}
	}
	if kind.Class == schemas.Managed {
		for _, alarm := range object.Alarms {
			r[alarms.of(kind.Cloud, alarm)] += count * oneIf(health.Shows(alarm))
		}
	}
}

func (e estate) readBrake(ctx context.Context, r readings) error {
	stored, err := policy.Brake(ctx, e.role.Objects)
	if err == nil {
		r[brake.of()] = oneIf(stored.Engaged())
	}
	return err
}

func (e estate) readSweeps(ctx context.Context, r readings) error {
	marks, err := e.role.AllMarks(ctx)
	if err != nil {
		return err
	}
	now := e.role.Now()
	for _, mark := range marks {
		r.addMark(mark, now)
	}
	evidence, err := e.role.Evidence.All(ctx)
	for _, stored := range evidence {
		// Evidence outlasts a place's resources and its feed.
		if now.Sub(stored.Value.Heard) < time.Hour {
			r.raise(feedLag.of(stored.Value.Place.Cloud), stored.Value.Lag.Seconds())
		}
	}
	return err
}

func (r readings) addMark(mark drift.Mark, now time.Time) {
	cloud, resources, age := mark.Scope.Cloud, float64(mark.Resources), now.Sub(mark.Verified)
	if !mark.Verified.IsZero() {
		r.raise(verifiedAge.of(cloud), age.Seconds())
	}
	r[overdue.of(cloud)] += resources * oneIf(age-sweepSlack > 2*mark.Interval)
	r[feedHealth.of(cloud, mark.Feed.Reason)] += resources
	r[sweeps.of(cloud, "failing")] += oneIf(mark.Failed())
	r[sweeps.of(cloud, "over_budget")] += oneIf(!mark.Failed() && mark.OverBudget())
	r[sweeps.of(cloud, "ok")] += oneIf(!mark.Failed() && !mark.OverBudget())
}

func (e estate) askReplicas(ctx context.Context, r readings) error {
	vitals, err := e.role.AllVitals(ctx)
	var status insight.Status
	status.TakeVitals(vitals)
	for _, replica := range status.Replicas {
		r[replicas.of(replica.Role, "answering")] += oneIf(!replica.Silent)
		r[replicas.of(replica.Role, "silent")] += oneIf(replica.Silent)
		if cloud, executes := strings.CutPrefix(replica.Role, "executor-"); executes {
			r.raise(budgetUsed.of(cloud), 0)
		}
	}
	for _, budget := range status.Budgets {
		r.raise(budgetUsed.of(budget.Cloud), budget.Used())
	}
	return err
}
