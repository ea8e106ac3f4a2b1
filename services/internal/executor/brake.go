package executor

import (
	"cmp"
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/kedge/kedge/internal/drift"
	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/services/internal/control"
	"github.com/kedge/kedge/services/internal/managed"
	"github.com/kedge/kedge/services/internal/policy"
)

// noteRequests dates a deletion or a re-creation, so that a release of the brake covers it even
// if it is still waiting for something else.
func (r *run) noteRequests() {
	if r.deleting && r.State.Deletion.Asked == 0 {
		r.State.Deletion.Asked = r.Record.Revision
	}
	if r.State.Vanished.Happened() && r.State.Vanished.Recreation.Asked == 0 {
		r.State.Vanished.Recreation.Asked = r.Record.Revision
	}
}

// passBrakeWithUpdate holds back an update that would delete some of what the object stands for.
func (r *run) passBrakeWithUpdate(ctx context.Context, found *observation) error {
	request, names := &r.State.Destruction, destroyed(found)
	if len(names) == 0 {
		return nil
	}
	// An update that failed part-way may try the rest again, and nothing else.
	if !sets.New(request.Names...).HasAll(names...) {
		// A write of its own dates the request, so that no earlier release covers it.
		*request = managed.Request{Resources: len(names), Names: names}
		if err := r.save(ctx); err != nil {
			return err
		}
	}
	request.Asked = cmp.Or(request.Asked, r.Record.Revision)
	return r.passBrake(ctx, request, fmt.Sprintf("update, which deletes or re-creates %d of its resources", len(names)))
}

// noteDestroyed takes from a read how many resources are at stake.
func (r *run) noteDestroyed(found *observation) {
	switch count := len(destroyed(found)); {
	case r.deleting:
		r.State.Deletion.Resources = count
	case count == 0:
		r.State.Destruction = managed.Request{}
	}
}

func destroyed(found *observation) []string {
	if found == nil || found.Compared == nil {
		return nil
	}
	return found.Compared.Destroys
}

// passBrake returns a setback unless the brake lets the request through.
func (r *run) passBrake(ctx context.Context, request *managed.Request, what string) error {
	if request.Admitted || r.options.Brake.Threshold == 0 {
		return nil
	}
	if err := r.askBrake(ctx, request); err != nil || request.Admitted {
		return err
	}
	// Only those held back watch it, since each admission is a write. It may be released by now.
	r.pass.Watch(policy.BrakeKey)
	if err := r.askBrake(ctx, request); err != nil || request.Admitted {
		return err
	}
	r.pace = pace{}
	return &control.Setback{Reason: object.ReasonBraked, Stalled: true, Message: "the brake holds back its " + what +
		", as too many resources were deleted or re-created at once; `kedge brake` lists them, and `kedge release brake` lets them go"}
}

func (r *run) askBrake(ctx context.Context, request *managed.Request) error {
	// Workers take turns, or each would lose the compare-and-set to the others many times over.
	r.brakeTurn.Lock()
	defer r.brakeTurn.Unlock()
	var admitted, engages bool
	err := policy.UpdateBrake(ctx, r.pass.Objects, func(brake *drift.Brake) {
		wasOff := !brake.Engaged()
		admitted = brake.Admit(r.options.Brake, request.Asked, max(request.Resources, 1), r.pass.Now())
		engages = wasOff && brake.Engaged()
	})
	if err != nil {
		return err
	}
	if request.Admitted = admitted; engages {
		r.pass.Log.Error("the brake is on: nothing more is deleted or re-created until `kedge release brake`",
			"threshold", r.options.Brake.Threshold, "window", r.options.Brake.Window, "object", r.Record.Key.String())
	}
	return nil
}
