package executor

import (
	"context"

	"github.com/kedge/kedge/internal/drift"
	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/services/internal/admission"
	"github.com/kedge/kedge/services/internal/control"
)

// expireHold deletes a Hold whose time is up. That only tidies: each resource has its own timer.
func expireHold(ctx context.Context, pass *control.Pass) error {
	record, err := pass.Objects.Get(ctx, pass.Key)
	if err != nil || record.Object == nil {
		return err
	}
	hold, err := object.Decode[drift.Hold](record.Object, "spec")
	if err != nil {
		return err
	}
	if left := hold.Until.Sub(pass.Now()); left > 0 {
		pass.WakeAfter(left)
		return nil
	}
	admission.RequestDeletion(record, pass.Now())
	return pass.Objects.Put(ctx, record)
}
