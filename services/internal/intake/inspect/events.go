package inspect

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/kedge/kedge/events"
	"github.com/kedge/kedge/internal/drift"
	"github.com/kedge/kedge/internal/insight"
	"github.com/kedge/kedge/internal/store"
	"github.com/kedge/kedge/services/internal/platform"
)

const (
	maxEvents = 50
	// maxEventSources is how many objects of a tree are read for their events.
	maxEventSources = 200
)

// Events returns the recent past of an object and of all beneath it, the latest first.
func (i *Inspector) Events(ctx context.Context, root *store.Record) ([]insight.Event, error) {
	all := editEvents(root)
	tree, _ := i.beneath(root.Key, maxEventSources)
	inTree := map[store.Key]bool{}
	for _, entry := range tree {
		inTree[entry.Key] = true
		record, err := i.role.Objects.Get(ctx, entry.Key)
		if err != nil {
			return nil, err
		}
		state, err := stateOf(record)
		if err != nil {
			return nil, err
		}
		for _, write := range state.Writes {
			all = append(all, writeEvent(entry.Key, write))
		}
	}
	records, err := i.Drift.where(ctx, func(entry driftEntry) bool { return inTree[entry.object] }, 0, maxEvents)
	if err != nil {
		return nil, err
	}
	for _, record := range records {
		all = append(all, driftEvent(record))
	}
	for _, outcome := range []events.Type{events.Rejected, events.Ready, events.Failed} {
		latest, err := i.role.LatestOutcome(ctx, outcome, platform.RefTo(root.Object))
		if err != nil {
			return nil, err
		}
		// The subject leaves out the group, and outlives an object of the same name.
		if latest.Object.APIVersion != "" && KeyOf(drift.Record{Object: latest.Object}) == root.Key && !latest.Time.Before(root.Object.GetCreationTimestamp().Time) {
			all = append(all, insight.Event{
				At: latest.Time, Object: root.Key, Type: string(outcome), Message: latest.Message, Warning: outcome != events.Ready, TraceID: traceIDIn(latest.Traceparent),
			})
		}
	}
	slices.SortStableFunc(all, func(a, b insight.Event) int { return b.At.Compare(a.At) })
	return append([]insight.Event{}, all[:min(len(all), maxEvents)]...), nil
}

func editEvents(record *store.Record) (all []insight.Event) {
	for _, edit := range record.Edits {
		event := insight.Event{At: edit.At, Object: record.Key, Type: "edited", TraceID: edit.TraceID}
		if event.Message = fmt.Sprintf("generation %d, by %s", edit.Generation, cmp.Or(edit.By, "kedge")); edit.Generation == 1 {
			event.Type = "created"
		}
		all = append(all, event)
	}
	return all
}

func writeEvent(key store.Key, write insight.Write) insight.Event {
	event := insight.Event{At: write.At, Object: key, Type: "sent " + write.Action, Warning: write.Error != "", DriftID: write.DriftID, TraceID: write.TraceID}
	if event.Message = "for " + write.Cause; len(write.Fields) > 0 {
		event.Message = strings.Join(write.Fields, ", ") + ", " + event.Message
	}
	if write.Repeats > 0 {
		event.Message += fmt.Sprintf("; failed %d times: %s", write.Repeats+1, write.Error)
	} else if write.Error != "" {
		event.Message += "; failed: " + write.Error
	}
	return event
}

func driftEvent(record drift.Record) insight.Event {
	var fields []string
	for _, change := range record.Fields {
		fields = append(fields, change.Field)
	}
	return insight.Event{
		At: record.DetectedAt, Object: KeyOf(record), Type: "drifted", Warning: true, DriftID: record.ID, TraceID: record.TraceID,
		Message: fmt.Sprintf("%s, by %s; %s", strings.Join(fields, ", "), cmp.Or(record.Actor, "someone unknown"), record.Status),
	}
}
