package workspace

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/kedge/kedge/executors"
)

const recordFormat = 1

// record is all that is kept of one Workspace. The lock is in the same value as the state, so that
// one compare-and-set both checks it and writes.
type record struct {
	Format int             `json:"format"`
	State  json.RawMessage `json:"state,omitempty"`
	// Inputs are those of the latest apply to begin, and Applied says that one has finished with them.
	Inputs  inputs `json:"inputs,omitzero"`
	Applied bool   `json:"applied,omitempty"`
	// Run is the latest apply or destroy. Until it has ended, it is the lock.
	Run   run   `json:"run,omitzero"`
	Doubt doubt `json:"doubt,omitzero"`
}

type run struct {
	ID    string `json:"id"`
	Ended bool   `json:"ended,omitempty"`
	// Creating are the addresses that it may be creating. They are stored before it can begin to.
	Creating []string `json:"creating,omitempty"`
	Failure  string   `json:"failure,omitempty"`
	// Final says that the failure would be the same until the spec changes.
	Final bool `json:"final,omitempty"`
}

// doubt is what a run that was cut short may have made without recording it.
type doubt struct {
	Run       string   `json:"run"`
	Addresses []string `json:"addresses"`
}

// exists reports whether the Workspace has resources, or may have.
func (r record) exists() bool { return r.State != nil || r.Inputs.Config != "" }

func (r record) locked() bool { return r.Run.ID != "" && !r.Run.Ended }

// end lifts the lock. inDoubt are the creates whose outcome is not known.
func (r *record) end(failure error, inDoubt []string) {
	r.Run = run{ID: r.Run.ID, Ended: true}
	if failure != nil {
		r.Run.Failure, r.Run.Final = failure.Error(), executors.AsError(failure).Class == executors.Invalid
	}
	if len(inDoubt) > 0 {
		r.Doubt = doubt{Run: r.Run.ID, Addresses: inDoubt}
	}
}

func (r run) outcome() error {
	switch {
	case r.Failure == "":
		return nil
	case r.Final:
		return invalidf("%s", r.Failure)
	}
	return refusedf("%s", r.Failure)
}

type records struct{ ledger executors.Ledger }

func recordKey(id string) string { return "workspace/" + id }

func decodeRecord(stored []byte) (decoded record, err error) {
	if len(stored) == 0 {
		return decoded, nil
	}
	if err := json.Unmarshal(stored, &decoded); err != nil || decoded.Format != recordFormat {
		return record{}, refusedf("its stored state is in format %d, which this release cannot read", decoded.Format)
	}
	return decoded, nil
}

func (r records) load(ctx context.Context, id string) (record, error) {
	stored, err := r.ledger.Get(ctx, recordKey(id))
	if err != nil {
		return record{}, fmt.Errorf("read its state: %w", err)
	}
	return decodeRecord(stored)
}

// amend changes a record by compare-and-set. One that is left with no run is erased.
func (r records) amend(ctx context.Context, id string, change func(*record) error) error {
	return r.ledger.Update(ctx, recordKey(id), func(old []byte) ([]byte, error) {
		decoded, err := decodeRecord(old)
		if err == nil {
			err = change(&decoded)
		}
		if err != nil || decoded.Run.ID == "" {
			return nil, err
		}
		decoded.Format = recordFormat
		return json.Marshal(decoded)
	})
}
