package executor

import (
	"math"
	"time"

	"github.com/kedge/kedge/executors"
	"github.com/kedge/kedge/internal/drift"
	"github.com/kedge/kedge/services/internal/control"
	"github.com/kedge/kedge/services/internal/platform"
)

// backoff is a delay that grows by a factor with each attempt.
type backoff struct {
	first, longest time.Duration
	factor         float64
}

var (
	polling = backoff{first: 250 * time.Millisecond, factor: 1.5, longest: 30 * time.Second}
	// An outage is tried more often than a refusal, so that work resumes soon after it ends.
	outages   = backoff{first: time.Second, factor: 2, longest: time.Minute}
	refusals  = backoff{first: 2 * time.Second, factor: 2, longest: 5 * time.Minute}
	rereading = backoff{first: 250 * time.Millisecond, factor: 4, longest: time.Minute}
)

// maxRereads bounds what an event costs when it changed nothing that kedge reads.
const maxRereads = 5

func (b backoff) after(attempts int) time.Duration {
	return time.Duration(min(float64(b.first)*math.Pow(b.factor, float64(attempts)), float64(b.longest)))
}

// pace says when an unsettled object may next call the cloud. The zero value is "now".
type pace struct {
	// inputs are those of the attempts counted here. Other inputs are tried at once.
	inputs          string
	polls, failures int
	due             time.Time
	// futile says that the cloud accepted a write and did nothing, so its next acceptance is no news.
	futile bool
	// busy says that the latest attempt found another operation in the way.
	busy bool
	// setback is what the latest attempt came to.
	setback *control.Setback
	// audit is the event that began this stretch of work.
	audit *platform.Audit
	// swept says that a sweep had a part in beginning it.
	swept bool
	// rereads counts the reads that have shown nothing of what the event told.
	rereads int
	// withheld is what --observe-only kept the latest attempt from sending.
	withheld *drift.Write
}

// reread sets the next look for a change that reads may be too old to show until the deadline.
func (p pace) reread(now, deadline time.Time) pace {
	if p.rereads >= maxRereads || !now.Before(deadline) {
		return pace{}
	}
	return pace{audit: p.audit, rereads: p.rereads + 1, due: now.Add(min(rereading.after(p.rereads), deadline.Sub(now)))}
}

func (p pace) waiting() bool { return !p.due.IsZero() }

// holdsBack reports whether a pass that was woken early must leave the cloud alone.
func (p pace) holdsBack(now time.Time) bool {
	return p.setback != nil && (p.setback.Stalled || now.Before(p.due))
}

// poll waits for work that is under way. After a failure it goes on showing that, since the
// work is only another try.
func (p pace) poll(now time.Time, atLeast time.Duration, message string) pace {
	p.due, p.busy = now.Add(max(atLeast, polling.after(p.polls))), false
	p.polls++
	if p.failures == 0 {
		p.setback = control.Updating("%s", message)
	}
	return p
}

func (p pace) fail(now time.Time, b backoff, atLeast time.Duration, message string) pace {
	p.due, p.setback = now.Add(max(atLeast, b.after(p.failures))), control.Failed("%s", message)
	p.failures, p.busy = p.failures+1, false
	return p
}

func (p pace) stall(setback *control.Setback) pace {
	return pace{inputs: p.inputs, setback: setback}
}

// afterError decides whether and when a failed call is tried again.
func (p pace) afterError(now time.Time, doing string, err *executors.Error) pace {
	message := "cannot " + doing + ": " + err.Error()
	switch err.Class {
	case executors.Throttled, executors.Busy:
		p = p.poll(now, err.RetryAfter, "waiting to "+doing+": "+err.Error())
		p.busy = err.Class == executors.Busy
		return p
	case executors.Invalid:
		return p.stall(control.Stalled("%s", message))
	case executors.Refused:
		return p.fail(now, refusals, err.RetryAfter, message)
	default:
		return p.fail(now, outages, err.RetryAfter, message)
	}
}
