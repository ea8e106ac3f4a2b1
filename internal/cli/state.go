package cli

import (
	"cmp"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kedge/kedge/internal/object"
)

// trouble ranks how much an object needs a person's attention.
type trouble int

const (
	well trouble = iota
	// unseen is an object, or a spec, that the server has yet to get to.
	unseen
	underWay
	paused
	failing
	stalled
)

// state is an object's conditions in a few words.
type state struct {
	level         trouble
	word, message string
}

func (s state) String() string {
	if s.message == "" {
		return s.word
	}
	if rest, repeats := strings.CutPrefix(s.message, strings.ToLower(s.word)+" "); repeats {
		return s.word + " " + rest
	}
	return s.word + ": " + s.message
}

func (n *node) state() state {
	switch {
	case n.object == nil:
		return state{unseen, "Pending", "it does not exist yet"}
	case n.Resource.Reconciled():
		return reconciledState(n.object)
	}
	for _, condition := range object.Conditions(n.object) {
		// An XRD with no claim is not Offered, which is no fault.
		if condition.Status == metav1.ConditionFalse && condition.Type != "Offered" {
			return state{failing, "Not " + condition.Type, cmp.Or(condition.Message, condition.Reason)}
		}
	}
	return state{well, "Stored", ""}
}

func reconciledState(o *object.Object) state {
	ready, synced := object.FindCondition(o, object.Ready), object.FindCondition(o, object.Synced)
	current := synced.Type != "" && synced.ObservedGeneration == o.GetGeneration()
	if !current { // what it says of an earlier spec may have been mended since
		ready, synced = object.Condition{}, object.Condition{}
	}
	message := cmp.Or(synced.Message, ready.Message)
	switch {
	case object.Holds(o, object.Stalled):
		return state{stalled, object.Stalled, object.FindCondition(o, object.Stalled).Message}
	case synced.Reason == object.ReasonPaused:
		return state{paused, "Paused", cmp.Or(synced.Message, "it has the annotation "+object.PausedAnnotation)}
	case synced.Status == metav1.ConditionFalse && synced.Reason != object.ReasonWaiting && synced.Reason != object.ReasonUpdating:
		return state{failing, "Failing", message}
	case object.Deleting(o):
		return state{underWay, object.ReasonDeleting, message}
	case !current:
		return state{unseen, "Pending", ""}
	case object.Settled(o):
		return state{well, object.Ready, ""}
	case synced.Status == metav1.ConditionFalse:
		return state{underWay, synced.Reason, message}
	}
	return state{underWay, cmp.Or(ready.Reason, "Pending"), message}
}
