package insight

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/kedge/kedge/internal/checkup"
	"github.com/kedge/kedge/internal/drift"
)

// Status sums up an installation.
type Status struct {
	Version        string `json:"version"`
	InstallationID string `json:"installationId"`
	// Counts is keyed by class, and then by an object.Level's name or one of object.Alarms.
	Counts map[string]map[string]int `json:"counts"`
	// Attention is the first of the NeedingAttention: ProviderConfigs that do not work, roots that
	// fail, and resources with an alarm.
	Attention        []Row `json:"attention"`
	NeedingAttention int   `json:"needingAttention"`
	// BrakeEngagedAt is zero while the brake is off.
	BrakeEngagedAt time.Time `json:"brakeEngagedAt,omitzero"`
	// Restoring says that nothing is changed in any cloud until `kedge resume`.
	Restoring bool `json:"restoring,omitempty"`
	// Drift has the last 24 hours, the present one last.
	Drift     []DriftHour    `json:"drift"`
	Freshness []Freshness    `json:"freshness"`
	Feeds     []checkup.Feed `json:"feeds"`
	Replicas  []Replica      `json:"replicas"`
	// Budgets add up all the replicas' calls, the fullest first. Breakers are those not closed.
	Budgets  []Budget  `json:"budgets"`
	Breakers []Breaker `json:"breakers"`
}

// Freshness sums up the sweeps of one account and region.
type Freshness struct {
	drift.Place
	Resources int `json:"resources"`
	// Oldest is the start of the earliest sweep that still vouches for some of them. Unverified
	// are those that none does.
	Oldest     time.Time `json:"oldest,omitzero"`
	Unverified int       `json:"unverified"`
	// Every is the longest time between two sweeps of a kind, in nanoseconds.
	Every time.Duration `json:"every"`
	Feed  drift.Health  `json:"feed"`
	// Error is that of a sweep which failed.
	Error string `json:"error,omitempty"`
}

// FreshnessOf gathers marks by place.
func FreshnessOf(marks []drift.Mark) []Freshness {
	places := map[drift.Place]Freshness{}
	for _, mark := range marks {
		f := places[mark.Scope.Place]
		f.Place, f.Feed, f.Error, f.Every = mark.Scope.Place, mark.Feed, cmp.Or(f.Error, mark.Error), max(f.Every, mark.Reached())
		if f.Resources += mark.Resources; mark.Verified.IsZero() {
			f.Unverified += mark.Resources
		} else if f.Unverified += mark.Skipped + len(mark.Suspects); f.Oldest.IsZero() || mark.Verified.Before(f.Oldest) {
			f.Oldest = mark.Verified
		}
		places[f.Place] = f
	}
	return slices.SortedFunc(maps.Values(places), func(a, b Freshness) int {
		return cmp.Or(cmp.Compare(a.Cloud, b.Cloud), cmp.Compare(a.String(), b.String()))
	})
}

// Replica is one process's part in one role.
type Replica struct {
	// Role is intake, composer, or executor or watcher with a cloud, as in executor-aws.
	Role   string `json:"role"`
	Name   string `json:"name"`
	Shards int    `json:"shards"`
	// Silent says that it holds a lease but did not answer.
	Silent bool `json:"silent,omitempty"`
	// Backlog counts the objects that wait for a worker.
	Backlog int `json:"backlog"`
}

// Budget is kedge's use of one of a cloud's rate limits over the last minute.
type Budget struct {
	Cloud string `json:"cloud"`
	Scope string `json:"scope"`
	// Calls are weighed as the cloud weighs them. Allowed is what kedge's share refills by.
	Calls     int     `json:"calls"`
	Allowed   float64 `json:"allowed"`
	Throttled int     `json:"throttled"`
}

// Breaker is a service whose calls one replica has paused, or is trying again.
type Breaker struct {
	Cloud   string `json:"cloud"`
	Config  string `json:"config"`
	Service string `json:"service"`
	State   string `json:"state"`
	Replica string `json:"replica,omitempty"`
}

// Vitals are what a replica says of itself when it is asked.
type Vitals struct {
	Replica  Replica   `json:"replica"`
	Budgets  []Budget  `json:"budgets,omitempty"`
	Breakers []Breaker `json:"breakers,omitempty"`
}

// TakeVitals fills in the replicas, budgets and breakers.
func (s *Status) TakeVitals(all []Vitals) {
	budgets := map[[2]string]Budget{}
	s.Replicas, s.Breakers = []Replica{}, []Breaker{}
	for _, vitals := range all {
		s.Replicas = append(s.Replicas, vitals.Replica)
		for _, breaker := range vitals.Breakers {
			breaker.Replica = vitals.Replica.Role + " " + vitals.Replica.Name
			s.Breakers = append(s.Breakers, breaker)
		}
		for _, budget := range vitals.Budgets {
			others := budgets[[2]string{budget.Cloud, budget.Scope}]
			budget.Calls, budget.Throttled = budget.Calls+others.Calls, budget.Throttled+others.Throttled
			budgets[[2]string{budget.Cloud, budget.Scope}] = budget
		}
	}
	slices.SortFunc(s.Replicas, func(a, b Replica) int { return cmp.Or(cmp.Compare(a.Role, b.Role), cmp.Compare(a.Name, b.Name)) })
	s.Budgets = slices.AppendSeq([]Budget{}, maps.Values(budgets))
	slices.SortFunc(s.Budgets, func(a, b Budget) int { return cmp.Or(cmp.Compare(b.Used(), a.Used()), cmp.Compare(a.Scope, b.Scope)) })
}

// Used is the fraction of the budget that was spent. A burst can take it past 1.
func (b Budget) Used() float64 { return float64(b.Calls) / b.Allowed }
