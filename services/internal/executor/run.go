package executor

import (
	"encoding/json"
	"time"

	"github.com/kedge/kedge/executors"
	"github.com/kedge/kedge/internal/drift"
	"github.com/kedge/kedge/internal/lifecycle"
	"github.com/kedge/kedge/internal/store"
	"github.com/kedge/kedge/schemas"
	"github.com/kedge/kedge/services/internal/cloud"
	"github.com/kedge/kedge/services/internal/control"
	"github.com/kedge/kedge/services/internal/managed"
)

type observation = executors.Observation[executors.Fields]

// run is one pass over one managed resource. Its methods return a *control.Setback for what the
// object should show, and any other error for a fault of the store.
type run struct {
	*Service
	managed.Subject
	pass *control.Pass
	hint hint
	pace pace
	// unavailable is why the bridge cannot serve the Kind, which then has no calls.
	unavailable error
	// stored is the state as the store last had it.
	stored json.RawMessage

	policies lifecycle.Policies
	// restraint is as it was at decidedAt. All that follows from it goes by that one time.
	restraint lifecycle.Restraint
	decidedAt time.Time
	deleting  bool
	// observeOnly is by the flag, or since the store is restoring.
	observeOnly, restoring bool
	password               string
	secrets                map[schemas.SecretKeyRef]string
	borrowed               borrowed
	// unswept says that the resource was not at rest before this pass, so sweeps have left it out.
	unswept bool
	// partsNow stands for the objects that declare parts of the resource.
	partsNow string
	// queued says that the pass has ended in a wait for its turn.
	queued bool
	// caveat is shown if nothing worse happens. It does not hold up the work.
	caveat *control.Setback

	// These are set once the pass has reached the cloud account.
	session *cloud.Session
	scope   store.Scope
	client  any
	// alerted says that an audit event has reported someone else's change since our last write.
	alerted bool
	// moved says that a read has found something new, and differences are what the latest one found.
	moved       bool
	differences []drift.Change
	// abandoned are the reverts that the pass has given up on.
	abandoned []drift.Change

	// late and owed are left for followUp.
	late []lateEvent
	owed []drift.Unreported
}

// callFailed turns a failed call into what the object shows, and decides when to try again.
func (r *run) callFailed(doing string, err error) error {
	r.pace = r.pace.afterError(r.pass.Now(), doing, r.redacted(err))
	return r.pace.setback
}
