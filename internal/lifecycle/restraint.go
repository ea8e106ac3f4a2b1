package lifecycle

import (
	"time"

	"github.com/kedge/kedge/internal/drift"
)

// Restraint is all that can keep kedge from undoing someone else's change. The zero value is none.
type Restraint struct {
	Policy drift.Policy
	Hold   *drift.Hold
	Bouts  drift.Bouts
	// RepairAsked is when a person asked for a repair. Of what had drifted by then, only a hold
	// keeps back what the policy would report or delay.
	RepairAsked time.Time
}

// Reprieve is why a change is left for now. The zero value means that it is to be undone.
type Reprieve struct {
	Reason Reason
	// Until is zero where only a person can end it.
	Until time.Time
}

// Reason names a Reprieve.
type Reason string

// The reasons for a reprieve.
const (
	Ignored         Reason = "Ignored"
	Forbidden       Reason = "ManagementPolicies"
	ReportOnly      Reason = "ReportOnly"
	Held            Reason = "Held"
	AwaitingRelease Reason = "AwaitingRelease"
	GracePeriod     Reason = "GracePeriod"
	Fight           Reason = "Fight"
)

// Spares returns why a standing change is left.
func (r Restraint) Spares(change Standing, policies Policies, now time.Time) Reprieve {
	switch {
	case r.Policy.Ignores(change.Field):
		return Reprieve{Reason: Ignored}
	case !policies.Update:
		return Reprieve{Reason: Forbidden}
	case r.Hold == nil && !r.RepairAsked.IsZero() && !change.Since.After(r.RepairAsked):
		return Reprieve{}
	case r.Policy.Mode == drift.Report:
		return Reprieve{Reason: ReportOnly}
	}
	return r.delays(change.Field, change.Since, now)
}

// SparesVanished returns why a resource that vanished is not made again. A person's release
// answers the policy, and does not end a hold.
func (r Restraint) SparesVanished(since time.Time, released bool, policies Policies, now time.Time) Reprieve {
	switch {
	case !policies.Create:
		return Reprieve{Reason: Forbidden}
	case released:
		since = time.Time{}
	case r.Policy.Mode == drift.Report:
		return Reprieve{Reason: ReportOnly}
	case r.Policy.Vanished == drift.Wait:
		return Reprieve{Reason: AwaitingRelease}
	}
	return r.delays(drift.Existence, since, now)
}

func (r Restraint) delays(field string, since, now time.Time) Reprieve {
	if r.Hold != nil {
		return Reprieve{Reason: Held, Until: r.Hold.Until}
	}
	if grace := r.Policy.GracePeriod.Duration; grace > 0 && now.Before(since.Add(grace)) {
		return Reprieve{Reason: GracePeriod, Until: since.Add(grace)}
	}
	for _, fight := range r.Bouts.Fights(now) {
		if fight.Field == field && now.Before(fight.NextRepair()) {
			return Reprieve{Reason: Fight, Until: fight.NextRepair()}
		}
	}
	return Reprieve{}
}
