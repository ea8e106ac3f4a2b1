package executor

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/kedge/kedge/internal/drift"
	"github.com/kedge/kedge/internal/insight"
	"github.com/kedge/kedge/internal/lifecycle"
	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/internal/telemetry"
	"github.com/kedge/kedge/services/internal/control"
	"github.com/kedge/kedge/services/internal/managed"
)

const (
	maxWrites     = 20
	maxWriteError = 500
)

// noteWrite keeps what was asked of the cloud, and why. It is saved with the call's outcome.
func (r *run) noteWrite(ctx context.Context, action lifecycle.Action, changes []drift.Change, failure error) {
	write := insight.Write{At: r.pass.Now().UTC(), Action: string(action), Fields: changedFields(changes), TraceID: telemetry.TraceID(ctx)}
	r.pass.Did(strings.TrimSpace(write.Action + " " + strings.Join(write.Fields, ", ")))
	switch open := r.State.Drift; {
	case r.deleting:
		write.Cause = "the object's deletion"
	case open != nil && (action == lifecycle.Create || len(r.drifted(changes)) > 0):
		if write.Cause, write.DriftID = "a drift", open.ID; open.Actor != "" {
			write.Cause += " by " + open.Actor
		}
	default:
		write.Cause = fmt.Sprintf("generation %d of the spec", r.Record.Object.GetGeneration())
	}
	r.State.Writes = append(r.State.Writes[max(len(r.State.Writes)+1-maxWrites, 0):], write)
	if failure != nil {
		r.noteFailure(failure)
	}
}

// noteFailure marks the latest write. Retries of one refusal are folded, or they would push out all that came before.
func (r *run) noteFailure(failure error) {
	writes := r.State.Writes
	if len(writes) == 0 {
		return
	}
	write := &writes[len(writes)-1]
	write.Error = fmt.Sprintf("%.*s", maxWriteError, r.redacted(failure).Error())
	if at := len(writes) - 2; at >= 0 && writes[at].Error != "" && writes[at].Cause == write.Cause && slices.Equal(writes[at].Fields, write.Fields) {
		write.Repeats = writes[at].Repeats + 1
		r.State.Writes = slices.Delete(writes, at, at+1)
	}
}

// noteCheck keeps the first read after a person asked for one. A repair would hide what it found.
func (r *run) noteCheck(ctx context.Context, differences []drift.Change) {
	if r.hint.asked.After(r.State.Check.Asked) {
		r.State.Check = managed.Check{Asked: r.hint.asked, Check: insight.Check{At: r.pass.Now().UTC(), Differences: differences, TraceID: telemetry.TraceID(ctx)}}
	}
}

// answerCheck tells the person who asked what the pass came to.
func (r *run) answerCheck(ctx context.Context, setback *control.Setback) {
	if r.hint.asked.IsZero() || r.State.Check.Asked.After(r.hint.asked) {
		return
	}
	if !r.State.Check.Asked.Equal(r.hint.asked) {
		r.State.Check = managed.Check{Asked: r.hint.asked, Check: insight.Check{TraceID: telemetry.TraceID(ctx)}}
	}
	check := &r.State.Check
	check.Answered, check.Message = true, object.FindCondition(r.Record.Object, object.Drifted).Message
	if setback != nil {
		check.Message = setback.Message
	}
	check.InSync = !check.At.IsZero() && check.Message == ""
}
