package composer

import (
	"cmp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/internal/store"
	"github.com/kedge/kedge/schemas"
	"github.com/kedge/kedge/services/internal/admission"
	"github.com/kedge/kedge/services/internal/control"
)

// trouble is one reason that a tree of objects is not as declared.
type trouble struct {
	control.Setback
	// source is the child that it comes from, if it comes from one.
	source store.Key
	// unapplied names the resource, if the trouble is that its render could not be stored.
	unapplied string
}

// troubleOf returns what keeps a child from being as its present spec declares: one trouble, or none.
func (r *run) troubleOf(child *store.Record) []trouble {
	o := child.Object
	synced := object.FindCondition(o, object.Synced)
	found := trouble{source: child.Key, Setback: control.Setback{Reason: synced.Reason, Message: synced.Message, Stalled: object.Holds(o, object.Stalled)}}
	current := synced.Type != "" && synced.ObservedGeneration == o.GetGeneration()
	switch {
	case current && synced.Status != metav1.ConditionTrue:
		if schemas.Class(r.record.Class) == schemas.Claim {
			// A claim's owner cannot see its composite, so naming that would tell them nothing.
			return []trouble{found}
		}
	case object.Deleting(o):
		found.Setback = *control.Updating("being deleted")
	case !current && admission.NeedsTeardown(schemas.Class(child.Class)):
		found.Setback = *control.Updating("its spec is being applied")
	default:
		return nil
	}
	found.Message = child.Key.String() + ": " + found.Message
	return []trouble{found}
}

// rootCause picks the trouble to show: the gravest, and of equals one that does not merely wait
// for another in the list.
func rootCause(troubles []trouble) error {
	if len(troubles) == 0 {
		return nil
	}
	isSymptom := func(t trouble) bool {
		return slices.ContainsFunc(troubles, func(other trouble) bool {
			return other.source != t.source && other.source != store.Key{} && strings.Contains(t.Message, "waiting for "+other.source.String())
		})
	}
	rank := func(t trouble) int {
		switch {
		case t.Reason == object.ReasonError && t.Stalled:
			return 0
		case t.Reason == object.ReasonError:
			return 1
		case t.Reason == object.ReasonPaused:
			return 2
		case t.Reason == object.ReasonUpdating:
			return 4
		case isSymptom(t):
			return 5
		}
		return 3
	}
	worst := slices.MinFunc(troubles, func(a, b trouble) int { return cmp.Compare(rank(a), rank(b)) })
	return &worst.Setback
}
