package azure

import (
	"context"
	"slices"
	"strings"

	"github.com/kedge/kedge/executors"
)

// systemDatabases come with every server.
var systemDatabases = []string{"azure_maintenance", "azure_sys", "postgres"}

// discover lists the type in the subscription, or in each of its parents, whose api is among the types'.
func (t resourceType) discover(ctx context.Context, c *client, types []resourceType) (found []executors.Resource[executors.Fields], err error) {
	scopes := []address{{}}
	if t.listedByParent {
		parent := types[slices.IndexFunc(types, func(parent resourceType) bool { return strings.HasPrefix(t.armType, parent.armType+"/") })]
		if scopes, err = parent.addresses(ctx, c, address{}); err != nil {
			return nil, err
		}
	}
	for _, scope := range scopes {
		if t.listedByParent {
			// A list takes any one of the resources that it is to return.
			scope.armType = t.armType
			scope.names = append(scope.names, slices.Repeat([]string{"default"}, depth(t.armType)-len(scope.names))...)
		}
		addresses, err := t.addresses(ctx, c, scope)
		if err != nil {
			return nil, err
		}
		for _, at := range addresses {
			r := executors.Resource[executors.Fields]{ID: at.key(), Name: at.name()}
			if t.parentID != "" {
				r.Want = executors.Fields{t.parentID: at.top().String()}
			}
			if t.armType != armDatabase || !slices.Contains(systemDatabases, at.name()) {
				found = append(found, r)
			}
		}
	}
	return found, nil
}

func (t resourceType) addresses(ctx context.Context, c *client, scope address) (all []address, err error) {
	listed, err := t.api(c).list(ctx, scope)
	for _, found := range listed {
		if at, ok := addressOf(t.armType, found.text("id")); ok {
			all = append(all, at)
		}
	}
	return all, plain(unlessAbsent(err))
}

func discoveries(types []resourceType) map[string]executors.Discovery {
	all := map[string]executors.Discovery{}
	for _, t := range types {
		all[t.kind.Schema.Resource] = executors.Discovery{List: func(ctx context.Context, session any) ([]executors.Resource[executors.Fields], error) {
			return t.discover(ctx, session.(*client), types)
		}}
	}
	return all
}
