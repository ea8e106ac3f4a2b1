package control

import (
	"errors"
	"fmt"
	"time"

	"github.com/kedge/kedge/internal/object"
)

// Setback is a reason that an object is not as declared. It is shown on the object, unlike a
// fault of the store, which is only logged and retried.
type Setback struct {
	Reason  string
	Message string
	// Stalled says that nothing more will happen until a person changes something.
	Stalled bool
}

func (s *Setback) Error() string { return s.Message }

// Waiting is for something that has yet to arrive, and will wake the object when it does.
func Waiting(format string, args ...any) *Setback {
	return &Setback{Reason: object.ReasonWaiting, Message: "waiting for " + fmt.Sprintf(format, args...)}
}

// Updating is for work that is under way.
func Updating(format string, args ...any) *Setback {
	return &Setback{Reason: object.ReasonUpdating, Message: fmt.Sprintf(format, args...)}
}

// Failed is for a failure that may clear by itself.
func Failed(format string, args ...any) *Setback {
	return &Setback{Reason: object.ReasonError, Message: fmt.Sprintf(format, args...)}
}

// Stalled is for a failure that only a change of some object can clear.
func Stalled(format string, args ...any) *Setback {
	return &Setback{Reason: object.ReasonError, Message: fmt.Sprintf(format, args...), Stalled: true}
}

// Paused is for an object that a user has asked to be left alone.
func Paused(how string) *Setback {
	return &Setback{Reason: object.ReasonPaused, Message: "paused by " + how}
}

// AsSetback splits an error into the setback that it is, or the fault that it is.
func AsSetback(err error) (setback *Setback, fault error) {
	if setback, ok := errors.AsType[*Setback](err); ok {
		return setback, nil
	}
	return nil, err
}

// Report sets an object's Synced and Stalled conditions. A nil setback is success.
func Report(o *object.Object, now time.Time, setback *Setback) {
	if setback == nil {
		object.SetSynced(o, now, object.True(object.Synced, object.ReasonSuccess), false)
		return
	}
	object.SetSynced(o, now, object.False(object.Synced, setback.Reason, setback.Message), setback.Stalled)
}
