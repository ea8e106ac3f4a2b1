package executor

import (
	"cmp"
	"context"

	"github.com/kedge/kedge/executors"
	"github.com/kedge/kedge/internal/digest"
	"github.com/kedge/kedge/internal/lifecycle"
	"github.com/kedge/kedge/services/internal/managed"
)

// awaiting returns a Resource.Await for a call that is about to be made.
func (r *run) awaiting(action lifecycle.Action) func(string) {
	password := r.State.Password
	return func(handle string) {
		r.State.Operation = managed.Operation{Handle: handle, Action: action, Password: password, Asked: r.asked()}
	}
}

// awaitOperation returns nil once no operation of the cloud's is under way for the resource.
func (r *run) awaitOperation(ctx context.Context) error {
	operation := r.State.Operation
	if operation.Handle == "" || r.Kind.Poll == nil {
		return nil
	}
	done, err := r.Kind.Poll(ctx, r.client, operation.Handle)
	switch {
	case !done && err == nil:
		return r.wait("the cloud is working on the " + string(operation.Action))
	case !done && !needsAPerson(err):
		return r.callFailed("follow the "+string(operation.Action), err)
	case !done:
		// Credentials that may not see operations may still read, which tells all but why one failed.
		r.State.Operation = managed.Operation{}
		return nil
	}
	r.State.Operation, r.State.Write.At = managed.Operation{}, r.pass.Now()
	if err == nil {
		r.State.Destruction = managed.Request{}
		return nil
	}
	r.noteFailure(err)
	if r.Kind.Schema.Bridged && operation.Action == lifecycle.Create && executors.AsError(err).Class != executors.Unknown {
		r.State.CreateUndone()
	} else {
		r.State.OperationFailed(operation.Action, r.pass.Now())
	}
	if operation.Action == lifecycle.Update {
		r.State.Password = operation.Password
	}
	if operation.Asked != "" && operation.Asked != r.asked() && executors.AsError(err).Class == executors.Invalid {
		// To stall would be to wait for an edit that has come already.
		return r.saveOutcome(ctx)
	}
	// The next attempt will be accepted too, and that must not pass for success.
	r.pace.futile = true
	return cmp.Or(r.saveOutcome(ctx), r.callFailed(string(operation.Action)+" it", err))
}

// asked stands for all that a person could edit to mend a failed operation.
func (r *run) asked() string {
	return digest.Of(r.Record.Object.GetGeneration(), r.secretsDigest(), r.session.Stamp())
}

func needsAPerson(err error) bool {
	failure := executors.AsError(err)
	return failure.RetryAfter == 0 && (failure.Class == executors.Refused || failure.Class == executors.Invalid)
}

// renewalIsDue reports whether connection details that expire must be read afresh.
func (r *run) renewalIsDue() bool {
	return !r.State.RenewAt.IsZero() && !r.pass.Now().Before(r.State.RenewAt)
}
