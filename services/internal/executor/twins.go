package executor

import (
	"context"
	"slices"
	"strings"

	"github.com/kedge/kedge/executors"
	"github.com/kedge/kedge/internal/lifecycle"
)

// lookByOwner finds the resource of an object that has no id, for kinds where the cloud picks it.
func (r *run) lookByOwner(ctx context.Context) (*observation, error) {
	tagged, err := r.Kind.Find(ctx, r.client, r.Resource())
	if err != nil {
		return nil, r.callFailed("look for it", err)
	}
	chosen, ok := lifecycle.Choose(r.State.State, tagged)
	if !ok {
		r.pace = r.pace.fail(r.pass.Now(), refusals, 0, "several resources bear this object's tag "+executors.OwnerTag+": "+
			strings.Join(idsOf(tagged), ", ")+"; take the tag off all but the right one")
		return nil, r.pace.setback
	}
	return chosen, nil
}

// settleTwins deals with whatever an interrupted create may have made besides the bound resource.
func (r *run) settleTwins(ctx context.Context) error {
	if r.Kind.Find == nil || !r.State.Intent.Doubted {
		return nil
	}
	resource := r.Resource()
	tagged, err := r.Kind.Find(ctx, r.client, resource)
	if err != nil {
		return r.callFailed("look for duplicates", err)
	}
	policies := r.policies
	policies.Delete = policies.Delete && !r.observeOnly
	remove, report := lifecycle.Twins(r.Kind, policies, r.State.State, tagged)
	for _, twin := range remove {
		resource.ID = twin.ID
		if owner, err := r.pass.Owners.Get(ctx, r.claimOn(twin.ID)); err != nil {
			return err
		} else if owner.Revision != 0 {
			report = append(report, twin) // another object has adopted it
			continue
		}
		if err := r.Kind.Delete(ctx, r.client, resource, twin.State); err != nil {
			if class := executors.AsError(err).Class; class != executors.Refused && class != executors.Invalid {
				return r.callFailed("delete the duplicate "+twin.ID, err)
			}
			report = append(report, twin)
			continue
		}
		r.pass.Log.Warn("removed a duplicate that an interrupted create made", "object", r.Record.Key.String(), "id", twin.ID)
	}
	r.State.Twins = idsOf(report)
	return nil
}

func idsOf(found []observation) []string {
	var ids []string
	for _, one := range found {
		ids = append(ids, one.ID)
	}
	slices.Sort(ids)
	return ids
}
