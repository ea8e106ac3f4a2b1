package announcer

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kedge/kedge/events"
	"github.com/kedge/kedge/internal/digest"
	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/internal/store"
	"github.com/kedge/kedge/services/internal/platform"
)

// stateOf returns the outcome that an object's conditions amount to, if they amount to one.
func stateOf(o *object.Object, cause string) (outcome events.Outcome, due bool) {
	outcome = events.Outcome{Cause: cause, Object: platform.RefTo(o), Generation: o.GetGeneration()}
	// The times of transition tell a state that has come back from one that never left.
	synced := object.FindCondition(o, object.Synced)
	since := []metav1.Time{synced.LastTransitionTime}
	switch {
	case object.Settled(o) && !object.Deleting(o):
		outcome.Type, since = events.Ready, append(since, object.FindCondition(o, object.Ready).LastTransitionTime)
	case synced.Status == metav1.ConditionFalse && synced.Reason == object.ReasonError && synced.ObservedGeneration == o.GetGeneration():
		outcome.Type, outcome.Message, outcome.Stalled = events.Failed, synced.Message, object.Holds(o, object.Stalled)
	default:
		return outcome, false
	}
	outcome.ID = digest.Of(outcome.Type, o.GetUID(), outcome.Generation, cause, outcome.Message, outcome.Stalled, since)
	return outcome, true
}

// deleted returns a tombstone's outcome. The key is in its id for an object that never had a uid.
func deleted(tombstone store.Entry, cause string) events.Outcome {
	key := tombstone.Key
	return events.Outcome{
		ID: digest.Of(events.Deleted, key, tombstone.UID, cause), Type: events.Deleted, Cause: cause,
		Object: events.ObjectRef{Kind: key.Kind, Namespace: key.Namespace, Name: key.Name},
	}
}
