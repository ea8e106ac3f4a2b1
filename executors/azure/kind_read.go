package azure

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"strings"

	"github.com/kedge/kedge/executors"
	"github.com/kedge/kedge/internal/jsonvalue"
)

func (k *armKind[T]) get(ctx context.Context, c *client, r executors.Resource[T]) (*executors.Observation[T], error) {
	at, err := k.addressOf(ctx, c, r)
	if err != nil {
		return nil, err
	}
	found, err := k.api(c).get(ctx, at)
	if err != nil {
		return nil, unlessAbsent(err)
	}
	o, err := k.observe(ctx, c, found, r)
	if err != nil {
		return nil, err
	}
	if k.connection == nil || o.Phase != executors.Available {
		return &o, nil
	}
	// Credentials that may only read, and a read-only lock, still let the resource be watched.
	o.Connection, err = k.connection(ctx, c, at, o.State)
	if err != nil && !errors.Is(err, status(http.StatusForbidden)) && executors.AsError(err).Code != "ScopeLocked" {
		return nil, plain(err)
	}
	return &o, nil
}

func (k *armKind[T]) list(ctx context.Context, c *client, resources []executors.Resource[T]) (all []executors.Observation[T], err error) {
	wanted, scopes := map[string]executors.Resource[T]{}, map[string]address{}
	for _, r := range resources {
		if wanted[r.ID] = r; !k.listedByParent {
			scopes[""] = address{}
			continue
		}
		at, ok := addressOf(k.armType, r.ID)
		if !ok {
			continue
		}
		if _, known := scopes[at.top().key()]; known {
			continue
		}
		// One that cannot be placed is left out, and its own read says why.
		if placed, err := k.addressOf(ctx, c, r); err == nil {
			scopes[at.top().key()] = placed
		}
	}
	for _, scope := range scopes {
		listed, err := k.api(c).list(ctx, scope)
		if unlessAbsent(err) != nil {
			return nil, err
		}
		for _, found := range listed {
			at, ok := addressOf(k.armType, found.text("id"))
			if !ok {
				continue
			}
			r, isWanted := wanted[at.key()]
			if !isWanted || k.caseMatters && at.name() != r.Name {
				continue
			}
			if o, err := k.observe(ctx, c, found, r); err == nil {
				all = append(all, o)
			} else if !isAbsent(err) {
				return nil, err
			}
		}
	}
	return all, nil
}

func (k *armKind[T]) observe(ctx context.Context, c *client, found document, r executors.Resource[T]) (o executors.Observation[T], err error) {
	at, ok := addressOf(k.armType, found.text("id"))
	if !ok {
		return o, errors.New("the reply from Azure has no id of a " + k.armType)
	}
	fields := k.mapping.read(found)
	fields["id"] = at.String()
	for i, field := range k.parentNames {
		fields[field] = at.names[i]
	}
	if k.parentID != "" {
		fields[k.parentID] = at.top().String()
	}
	if tags := asDocument(found.get(k.tagsPath)); len(tags) > 0 {
		fields["tags"] = tagsFromAzure(tags)
	}
	if o.Phase, o.Detail = phaseOf(found); o.Phase == executors.Unavailable {
		fields["status"] = o.Detail
	}
	if o.State, err = jsonvalue.As[T](fields); err != nil {
		return o, err
	}
	if k.read != nil {
		k.read(found, &o.State, r)
	}
	o.ID, o.ExternalName = at.key(), at.name()
	if k.readMore != nil && o.Phase == executors.Available {
		err = k.readMore(ctx, c, at, r.Want, &o.State)
	}
	return o, err
}

// phaseOf goes by provisioningState, or by the state that PostgreSQL has in its place.
func phaseOf(found document) (executors.Phase, string) {
	state := cmp.Or(found.text("properties.provisioningState"), found.text("properties.state"))
	switch strings.ToLower(state) {
	case "", "succeeded", "ready":
		if found.text("properties.powerState.code") == "Stopped" {
			return executors.Unavailable, "Stopped"
		}
		return executors.Available, ""
	case "creating", "provisioning", "accepted", "resolvingdns":
		return executors.Creating, state
	case "deleting", "dropping":
		return executors.Deleting, state
	case "failed", "canceled", "disabled", "inaccessible", "stopped", "stopping", "starting":
		return executors.Unavailable, state
	}
	return executors.Modifying, state
}
