package notifier

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/kedge/kedge/events"
	"github.com/kedge/kedge/internal/drift"
	"github.com/kedge/kedge/internal/telemetry"
	"github.com/kedge/kedge/internal/terminal"
)

const (
	examplesPerType = 3
	longestMessage  = 400
	longestName     = 253
)

// group is the events that one notification tells of. Its JSON form is a webhook's data.
type group struct {
	Notifier     string              `json:"notifier"`
	Installation string              `json:"installation"`
	Summary      string              `json:"summary"`
	From         time.Time           `json:"from"`
	Until        time.Time           `json:"until"`
	Counts       map[events.Type]int `json:"counts"`
	Examples     []example           `json:"examples"`
}

// example is one event. It names the fields that drifted, but their values stay in kedge.
type example struct {
	Type   events.Type      `json:"type"`
	Time   time.Time        `json:"time"`
	Object events.ObjectRef `json:"object"`
	// Namespace is the object's, or its claim's.
	Namespace string `json:"namespace,omitempty"`
	Message   string `json:"message,omitempty"`
	Actor     string `json:"actor,omitempty"`
	DriftID   string `json:"driftId,omitempty"`
	TraceID   string `json:"traceId,omitempty"`
}

// exampleOf bounds every text, since anyone who may publish outcomes can have written it.
func exampleOf(outcome events.Outcome, at time.Time) example {
	var record drift.Record
	_ = json.Unmarshal(outcome.Drift, &record) // only drift has one
	claimNamespace, _, _ := strings.Cut(record.Claim, "/")
	e := example{
		Type: outcome.Type, Time: at.UTC(), Object: outcome.Object, Namespace: cmp.Or(outcome.Object.Namespace, claimNamespace),
		Message: clip(outcome.Message, longestMessage), Actor: record.Actor, DriftID: record.ID, TraceID: cmp.Or(record.TraceID, telemetry.TraceIDIn(outcome.Traceparent)),
	}
	for _, text := range []*string{&e.Object.APIVersion, &e.Object.Kind, &e.Object.Namespace, &e.Object.Name, &e.Namespace, &e.Actor, &e.DriftID, &e.TraceID} {
		*text = clip(*text, longestName)
	}
	return e
}

func clip(text string, longest int) string {
	if runes := []rune(text); len(runes) > longest {
		text = string(runes[:longest-1]) + "…"
	}
	return terminal.Clean(text)
}

// add counts an event. Each type has its own few examples, so a storm of one hides no other.
func (g *group) add(e example) {
	if g.Counts == nil {
		g.Counts, g.From = map[events.Type]int{}, e.Time
	}
	g.Counts[e.Type]++
	g.Until = e.Time
	if i := slices.IndexFunc(g.Examples, e.follows); i >= 0 {
		g.Examples[i] = e
	} else if g.shown(e) < examplesPerType {
		g.Examples = append(g.Examples, e)
	}
}

func (e example) isDrift() bool { return slices.Contains(topics["drift"], e.Type) }

// follows reports whether e is later news of the same thing.
func (e example) follows(earlier example) bool {
	return e.Object == earlier.Object && e.alike(earlier) && e.DriftID == earlier.DriftID
}

func (e example) alike(other example) bool {
	return e.Type == other.Type || e.isDrift() && other.isDrift()
}

func (g *group) shown(like example) (count int) {
	for _, e := range g.Examples {
		if e.alike(like) {
			count++
		}
	}
	return count
}

// wording is in order of urgency.
var wording = []struct {
	events.Type
	label, one, many string
}{
	{events.Braked, "Brake", "the brake came on", "the brake came on %d times"},
	{events.Failed, "Failed", "1 failure", "%d failures"},
	{events.Contested, "Fight", "1 fight", "%d fights"},
	{events.DriftDetected, "Drifted", "1 drift found", "%d drifts found"},
	{events.DriftRepaired, "Repaired", "1 drift repaired", "%d drifts repaired"},
}

// summary holds no text of a user's.
func (g *group) summary() string {
	var parts []string
	for _, words := range wording {
		if count := g.Counts[words.Type]; count == 1 {
			parts = append(parts, words.one)
		} else if count > 1 {
			parts = append(parts, fmt.Sprintf(words.many, count))
		}
	}
	return strings.Join(parts, ", ")
}
