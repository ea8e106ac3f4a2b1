package object

import (
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// Condition is one entry of status.conditions.
type Condition = metav1.Condition

// The types of condition.
const (
	// Ready says that the thing can be used.
	Ready = "Ready"
	// Synced says that kedge has made it what its spec declares.
	Synced = "Synced"
	// Stalled is present only while nothing more will happen until a person changes something.
	Stalled = "Stalled"
)

// The reasons that more than one service gives or reads.
const (
	ReasonAvailable   = "Available"
	ReasonCreating    = "Creating"
	ReasonDeleting    = "Deleting"
	ReasonUnavailable = "Unavailable"

	ReasonSuccess = "ReconcileSuccess"
	ReasonError   = "ReconcileError"
	ReasonPaused  = "ReconcilePaused"
	// ReasonWaiting names something that has yet to arrive. It is not a failure.
	ReasonWaiting = "Waiting"
	// ReasonUpdating is a change on its way to the cloud. It is not a failure.
	ReasonUpdating = "Updating"
)

// maxMessage keeps a talkative cloud from growing an object without bound.
const maxMessage = 2000

// True returns a condition that holds.
func True(conditionType, reason string) Condition {
	return Condition{Type: conditionType, Status: metav1.ConditionTrue, Reason: reason}
}

// False returns a condition that does not hold.
func False(conditionType, reason, message string) Condition {
	return Condition{Type: conditionType, Status: metav1.ConditionFalse, Reason: reason, Message: message}
}

// Conditions returns the object's conditions.
func Conditions(o *Object) []Condition {
	status, _ := Decode[struct {
		Conditions []Condition `json:"conditions"`
	}](o, "status")
	return status.Conditions
}

// FindCondition returns the condition of that type, or the zero value.
func FindCondition(o *Object, conditionType string) Condition {
	if found := meta.FindStatusCondition(Conditions(o), conditionType); found != nil {
		return *found
	}
	return Condition{}
}

// Holds reports whether the condition is true of the object's present spec.
func Holds(o *Object, conditionType string) bool {
	found := FindCondition(o, conditionType)
	return found.Status == metav1.ConditionTrue && found.ObservedGeneration == o.GetGeneration()
}

// Settled reports whether the object's present spec is in force and usable.
func Settled(o *Object) bool { return Holds(o, Ready) && Holds(o, Synced) }

// SetConditions records conditions as true of the object's present spec. A condition keeps its
// transition time while its status stays the same.
func SetConditions(o *Object, now time.Time, conditions ...Condition) {
	all := Conditions(o)
	for _, condition := range conditions {
		if runes := []rune(condition.Message); len(runes) > maxMessage {
			condition.Message = string(runes[:maxMessage]) + "…"
		}
		condition.ObservedGeneration, condition.LastTransitionTime = o.GetGeneration(), metav1.NewTime(now)
		meta.SetStatusCondition(&all, condition)
	}
	storeConditions(o, all)
}

// SetSynced records the Synced condition, and Stalled beside it if only a person can clear it.
func SetSynced(o *Object, now time.Time, synced Condition, stalled bool) {
	if stalled {
		SetConditions(o, now, synced, Condition{Type: Stalled, Status: metav1.ConditionTrue, Reason: synced.Reason, Message: synced.Message})
		return
	}
	RemoveCondition(o, Stalled)
	SetConditions(o, now, synced)
}

// RemoveCondition takes out the condition of that type, if there is one.
func RemoveCondition(o *Object, conditionType string) {
	all := Conditions(o)
	if meta.RemoveStatusCondition(&all, conditionType) {
		storeConditions(o, all)
	}
}

func storeConditions(o *Object, conditions []Condition) {
	if len(conditions) == 0 {
		unstructured.RemoveNestedField(o.Object, "status", "conditions")
		return
	}
	encoded := make([]any, len(conditions))
	for i, condition := range conditions {
		encoded[i] = Encode(condition)
	}
	Set(o, encoded, "status", "conditions")
}
