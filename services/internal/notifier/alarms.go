package notifier

import (
	"context"
	"fmt"
	"time"

	"github.com/kedge/kedge/events"
	"github.com/kedge/kedge/internal/digest"
	"github.com/kedge/kedge/internal/drift"
	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/internal/store"
	"github.com/kedge/kedge/services/internal/control"
	"github.com/kedge/kedge/services/internal/platform"
	"github.com/kedge/kedge/services/internal/policy"
)

// newAlarms returns the loop that puts fights and the brake among the outcomes. It goes by the
// stored objects, so an executor's crash loses neither.
func newAlarms(role *platform.Role) *control.Loop {
	loop := control.NewLoop(role, control.Config{
		Name: "announce", Unlisted: true, Workers: 2, Reconcile: announceAlarm,
		Owns: func(entry store.Entry) bool { return entry.Key == policy.BrakeKey || contested(entry) },
	})
	// A loop is not woken by what an object's own reconcile writes, and that is what starts a fight.
	role.Index.Listen(func(change store.Change) {
		if contested(change.After) && !contested(change.Before) {
			loop.Alert(change.After.Key, change.Trace())
		}
	})
	return loop
}

func contested(entry store.Entry) bool { return entry.Exists() && entry.Health.Shows(object.Contested) }

func announceAlarm(ctx context.Context, pass *control.Pass) error {
	record, err := pass.Objects.Get(ctx, pass.Key)
	if err != nil || record.Object == nil {
		return err
	}
	outcome, since, err := alarmOf(record)
	// One that has aged out of the stream would be taken for one never announced.
	if err != nil || since.IsZero() || pass.Now().Sub(since) >= platform.OutcomeRetention {
		return err
	}
	outcome.Object, outcome.ID = platform.RefTo(record.Object), digest.Of(outcome.Type, record.Key, record.Object.GetUID(), since.UnixNano())
	if announced, err := pass.Announced(ctx, outcome); err != nil || announced {
		return err
	}
	_, err = pass.Announce(ctx, outcome)
	return err
}

// alarmOf returns the zero time if no alarm is raised.
func alarmOf(record *store.Record) (_ events.Outcome, since time.Time, _ error) {
	if record.Key != policy.BrakeKey {
		fight := object.FindCondition(record.Object, object.Contested)
		return events.Outcome{Type: events.Contested, Generation: record.Object.GetGeneration(), Message: fight.Message}, fight.LastTransitionTime.Time, nil
	}
	brake, err := store.LoadState[drift.Brake](record)
	return events.Outcome{Type: events.Braked, Message: fmt.Sprintf(
		"more than %d resources were to be deleted or re-created within %s; `kedge brake` lists those held back, and `kedge release brake` lets them go",
		brake.Limit.Threshold, brake.Limit.Window)}, brake.EngagedAt, err
}
