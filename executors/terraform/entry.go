package terraform

import (
	"bytes"
	"context"
	"encoding/json"
	"slices"

	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"

	"github.com/kedge/kedge/executors/terraform/internal/plugin"
)

const (
	entryFormat = 1
	// maxNames bounds the entry of a resource whose id changes with each update.
	maxNames = 8
)

// entry is what the ledger holds for one object.
type entry struct {
	Format int `json:"format"`
	// Place is the type, account and region, and Names all that the resource has been asked for by.
	Place string   `json:"place"`
	Names []string `json:"names"`
	// Intent is that of the create which made it, if one did.
	Intent string `json:"intent,omitempty"`
	// Unfinished says that the create failed part of the way, and no update has succeeded since.
	Unfinished bool `json:"unfinished,omitempty"`

	// State is Terraform's, in the schema of that Version as that Build of the provider had it. It is
	// empty once the resource has been deleted.
	State   json.RawMessage `json:"state,omitempty"`
	Private []byte          `json:"private,omitempty"`
	Version int64           `json:"version"`
	Build   string          `json:"build"`

	// stored is what the ledger had, whichever resource that was about.
	stored []byte
	// before is State, decoded, once a read has gone on from it.
	before cty.Value
}

func (v *visit) place() string { return v.Name + " " + v.account + " " + v.region }

// recall returns the object's entry, and whether that is about the resource in hand. If not, it is blank.
func (v *visit) recall(ctx context.Context) (known entry, applies bool, err error) {
	r := v.resource
	stored, err := v.config.Ledger.Get(ctx, r.Owner)
	if err == nil && stored != nil {
		err = json.Unmarshal(stored, &known)
	}
	if err != nil {
		return known, false, refusedf("read its Terraform state: %v", err)
	}
	if stored != nil && known.Format != entryFormat {
		return known, false, refusedf("its Terraform state was stored by a later release of kedge")
	}
	ours, bound := r.Intent != "" && known.Intent == r.Intent, r.Last != nil
	if known.stored = stored; known.Place == v.place() && (ours && r.ID == "" || (ours || bound) && slices.Contains(known.Names, r.ID)) {
		return known, true, nil
	}
	return entry{stored: stored}, false, nil
}

// stateIn has the provider upgrade a state that another build of it made.
func (v *visit) stateIn(ctx context.Context, known entry) (state plugin.State, err error) {
	state.Private = known.Private
	switch {
	case known.State == nil:
	case known.Version > v.Version:
		err = refusedf("its state is from a later version of the Terraform provider than %s; install that one again", v.catalog.Binary.Path)
	case known.Build == v.catalog.Build:
		state.Value, err = ctyjson.Unmarshal(known.State, v.Type.Type)
	default:
		err = v.ask(ctx, func(ctx context.Context, p *plugin.Process) (err error) {
			state.Value, err = p.Upgrade(ctx, v.Type, known.Version, known.State)
			return err
		})
	}
	return state, beforeApply(err)
}

// encode returns the entry with a new state.
func (v *visit) encode(known entry, state plugin.State) (encoded []byte, err error) {
	known.Format, known.Place, known.Version, known.Build = entryFormat, v.place(), v.Version, v.catalog.Build
	known.State, known.Private = nil, state.Private
	if state.Exists() {
		if known.State, err = ctyjson.Marshal(state.Value, v.Type.Type); err != nil {
			return nil, err
		}
		id, name := v.identify(state.Value)
		for _, alias := range []string{v.resource.ID, name, id} {
			if alias != "" && !slices.Contains(known.Names, alias) {
				known.Names = append(known.Names[max(len(known.Names)+1-maxNames, 0):], alias)
			}
		}
	}
	return json.Marshal(known)
}

// noteRead stores what a read found, unless an apply has stored something since the read began.
func (v *visit) noteRead(ctx context.Context, known entry, state plugin.State) error {
	encoded, err := v.encode(known, state)
	if err == nil && !bytes.Equal(encoded, known.stored) {
		err = v.config.Ledger.Update(ctx, v.resource.Owner, func(now []byte) ([]byte, error) {
			if !bytes.Equal(now, known.stored) {
				return now, nil
			}
			return encoded, nil
		})
	}
	if err != nil {
		return refusedf("store its Terraform state: %v", err)
	}
	return nil
}
