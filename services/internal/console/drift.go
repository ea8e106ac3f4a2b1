package console

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/kedge/kedge/internal/drift"
	"github.com/kedge/kedge/internal/insight"
	"github.com/kedge/kedge/internal/mask"
)

type timelineData struct {
	insight.DriftQuery
	Filters  []filter
	Narrowed bool
	Days     []day
	Paging   paging
}

type day struct {
	Date    string
	Records []drift.Record
}

func timeline(v *visit) (page, error) {
	query, err := insight.ParseDriftQuery(v.URL.Query())
	if err != nil {
		return page{}, malformed(err)
	}
	const size = insight.DefaultPageSize
	query.Limit = size + 1
	data, last := timelineData{DriftQuery: query}, v.URL.Query().Get("last")
	if last != "" {
		window, err := time.ParseDuration(last)
		if err != nil {
			return page{}, malformed(fmt.Errorf("last must be a duration such as 24h, and is %.40q", last))
		}
		query.Since, query.Until = v.now.Add(-window), time.Time{}
		data.Since, data.Until = time.Time{}, time.Time{}
	}
	records, err := v.api.Drift(v.Context(), query)
	if err != nil {
		return page{}, err
	}
	var statuses []choice
	for _, status := range driftStatuses {
		statuses = append(statuses, choice{string(status), spaced(status)})
	}
	data.Filters = []filter{
		newFilter("status", "Outcome", query.Status, "Any outcome", statuses...),
		newFilter("last", "Time", last, "Any time", choice{"1h", "Last hour"}, choice{"24h", "Last 24 hours"}, choice{"168h", "Last 7 days"}),
	}
	shown := records[:min(len(records), size)]
	data.Narrowed, data.Days = query != insight.DriftQuery{Limit: query.Limit}, byDay(shown)
	data.Paging = pagingOf(v.URL, query.Offset, size, len(shown), len(records) > size)
	return page{Template: "timeline", Title: "Drift", Section: "drift", Data: data}, nil
}

func byDay(records []drift.Record) (days []day) {
	for _, record := range records {
		if date := record.DetectedAt.UTC().Format("Monday 2 January 2006"); len(days) == 0 || days[len(days)-1].Date != date {
			days = append(days, day{Date: date})
		}
		days[len(days)-1].Records = append(days[len(days)-1].Records, record)
	}
	return days
}

// began is the change's time if an audit event gave it. A cloud's clock may run ahead of kedge's.
func began(record drift.Record) time.Time {
	if !record.ChangedAt.IsZero() && record.ChangedAt.Before(record.DetectedAt) {
		return record.ChangedAt
	}
	return record.DetectedAt
}

// lived says how long a drift lasted, which is a lower bound where the time of the change is unknown.
// A record that was left does not say whether its change still stands.
func lived(record drift.Record, stands bool) string {
	atLeast := ""
	if record.ChangedAt.IsZero() {
		atLeast = "at least "
	}
	switch {
	case !record.RepairedAt.IsZero():
		return "lived " + atLeast + length(record.RepairedAt.Sub(began(record)))
	case record.Status == drift.Resolved:
		return "went without a repair"
	case record.Status == drift.Recorded && !stands:
		return "left alone"
	}
	return "has stood for " + atLeast + length(time.Since(began(record)).Truncate(time.Second))
}

type driftData struct {
	insight.DriftDetail
	Steps []step
}

// step is a moment in a drift's life.
type step struct {
	Title, Text string
	At          time.Time
	// After is the time since the first step.
	After time.Duration
	Tone  tone
}

func driftPage(v *visit) (page, error) {
	gone := missing("There is no such drift record. Records are kept for 30 days.")
	if !nameable(v.PathValue("id")) {
		return page{}, gone
	}
	detail, err := v.api.DriftDetail(v.Context(), v.PathValue("id"))
	if apierrors.IsNotFound(err) {
		err = gone
	}
	if slices.ContainsFunc(detail.Fields, func(c drift.Change) bool { return !reflect.DeepEqual(mask.Value(c.Field, c.Actual), c.Actual) }) {
		detail.Accept = ""
	}
	return page{Template: "drift", Title: "Drift on " + detail.Object.Name, Section: "drift", Data: driftData{detail, stepsOf(detail.Record)}}, err
}

// endings are the last step of a drift that was not repaired.
var endings = map[drift.Status]step{
	drift.Open:     {Title: "Not repaired yet", Text: "the resource's page says why", Tone: bad},
	drift.Held:     {Title: "Held", Text: "repaired once the hold ends, or a person releases it", Tone: busy},
	drift.Recorded: {Title: "Left alone", Text: "the field is undeclared, or no repair is allowed", Tone: warn},
	drift.Resolved: {Title: "Resolved", Text: "it was undone, or the spec changed to match", Tone: idle},
}

func stepsOf(record drift.Record) (steps []step) {
	found := "by a sweep"
	if record.FoundBy == drift.ByEvent {
		found = "from its audit event"
	}
	for _, s := range []step{
		{Title: "Changed", Text: "by " + cmp.Or(record.Actor, "someone unknown"), At: record.ChangedAt, Tone: warn},
		{Title: "Found", Text: found, At: record.DetectedAt, Tone: busy},
		{Title: "Repair sent", At: record.RepairSentAt, Tone: busy},
		{Title: "Confirmed", Text: "read back as declared", At: record.RepairedAt, Tone: good},
	} {
		if !s.At.IsZero() {
			s.After = s.At.Sub(began(record))
			steps = append(steps, s)
		}
	}
	if last, unrepaired := endings[record.Status]; unrepaired {
		steps = append(steps, last)
	}
	return steps
}
