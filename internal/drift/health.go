package drift

import (
	"fmt"
	"slices"
	"time"
)

// maxUnreported is a sample large enough to catch a feed that loses events.
const maxUnreported = 32

// Place is one account and region of a cloud. Feeds are judged place by place, since each is wired
// on its own.
type Place struct {
	Cloud   string `json:"cloud"`
	Account string `json:"account"`
	Region  string `json:"region"`
}

func (p Place) String() string { return p.Account + "/" + p.Region }

// Evidence is what is known of whether a place's audit events arrive. An empty queue is none.
type Evidence struct {
	Place Place `json:"place"`
	// Feed is the AuditFeed that last delivered one, at Heard, and Lag how old that event was.
	Feed  string        `json:"feed,omitempty"`
	Heard time.Time     `json:"heard,omitzero"`
	Lag   time.Duration `json:"lag,omitempty"`
	// Probed is when a call was last made only so that its event would come back.
	Probed time.Time `json:"probed,omitzero"`
	// Unreported are drifts that sweeps found, and that no event has yet accounted for.
	Unreported []Unreported `json:"unreported,omitempty"`
}

// Unreported is a drift that the feed owes an event for.
type Unreported struct {
	Record string    `json:"record"`
	Object string    `json:"object"`
	Found  time.Time `json:"found"`
}

// Trust says how a feed is judged.
type Trust struct {
	// Patience is how late an event may be, and how long a place is silent before it is probed.
	Patience time.Duration
	// Grudge is how long a missed drift counts against the feed.
	Grudge time.Duration
}

// Health is the verdict on a place's feed. Its message stays the same while the verdict does.
type Health struct {
	Reason  string `json:"reason"`
	Message string `json:"message,omitempty"`
}

// The reasons of a Health.
const (
	Healthy     = "Healthy"
	NoEvidence  = "NoEvidence"
	Quiet       = "Quiet"
	Lagging     = "Lagging"
	MissedDrift = "MissedDrift"
)

// Judge returns the verdict. Silence counts only once a probe has had its time to come back.
func (t Trust) Judge(e Evidence, now time.Time) Health {
	missed := slices.IndexFunc(e.Unreported, func(u Unreported) bool {
		age := now.Sub(u.Found)
		return t.Patience < age && age < t.Patience+t.Grudge
	})
	switch {
	case e.Heard.IsZero():
		return Health{NoEvidence, "no audit event has come from " + e.Place.String()}
	case now.Sub(e.Heard) > 2*t.Patience:
		return Health{Quiet, fmt.Sprintf("no audit event has come from %s for over %s", e.Place, 2*t.Patience)}
	case e.Lag > t.Patience:
		return Health{Lagging, fmt.Sprintf("audit events from %s arrive over %s late", e.Place, t.Patience)}
	case missed >= 0:
		return Health{MissedDrift, fmt.Sprintf("a sweep found a change to %s that no audit event from %s reported", e.Unreported[missed].Object, e.Place)}
	}
	return Health{Reason: Healthy}
}

// NeedsProbe reports whether a place has been silent, and unasked, for long enough.
func (t Trust) NeedsProbe(e Evidence, now time.Time) bool {
	return now.Sub(later(e.Heard, e.Probed)) >= t.Patience*3/4
}

// Hear notes an event. It changes nothing unless that is news, so a busy feed costs few writes.
func (t Trust) Hear(e *Evidence, feed string, sent, now time.Time) {
	lag := max(now.Sub(sent), 0)
	if sent.IsZero() {
		lag = e.Lag
	}
	if now.Sub(e.Heard) >= t.Patience/8 || lag > t.Patience && e.Lag <= t.Patience {
		e.Feed, e.Heard, e.Lag = feed, now, lag
		e.Unreported = slices.DeleteFunc(e.Unreported, func(u Unreported) bool { return now.Sub(u.Found) >= t.Patience+t.Grudge })
	}
}

// Owe notes a drift that a sweep found first. A place with no feed owes nothing.
func (e *Evidence) Owe(drift Unreported) {
	known := slices.ContainsFunc(e.Unreported, func(u Unreported) bool { return u.Record == drift.Record })
	if !e.Heard.IsZero() && !known && len(e.Unreported) < maxUnreported {
		e.Unreported = append(e.Unreported, drift)
	}
}

// Settle notes that a drift's event has come after all.
func (e *Evidence) Settle(record string) {
	e.Unreported = slices.DeleteFunc(e.Unreported, func(u Unreported) bool { return u.Record == record })
}

// SetAside is a message from a feed that is no audit event.
type SetAside struct {
	Received time.Time `json:"received"`
	Error    string    `json:"error"`
	// Body is its first 8 KiB.
	Body string `json:"body"`
}
