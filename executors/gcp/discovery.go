package gcp

import (
	"context"
	"maps"
	"path"
	"slices"

	"github.com/kedge/kedge/executors"
)

// googlesOwn are the ids of what every project or database instance starts with, as path.Match patterns.
var googlesOwn = []string{
	"global/networks/default", "regions/*/subnetworks/default",
	"instances/*/databases/postgres", "instances/*/databases/mysql", "instances/*/databases/sys", "instances/*/databases/*_schema",
	"instances/*/databases/master", "instances/*/databases/model", "instances/*/databases/msdb", "instances/*/databases/tempdb",
}

// lister returns the ids of a type's resources, in the project or in one parent.
type lister func(ctx context.Context, c *client, scope string) ([]string, error)

func (s *spec[T]) listIDs(ctx context.Context, c *client, scope string) (ids []string, err error) {
	for token := ""; ; {
		page, err := c.send(ctx, s.list(c, scope, token))
		if err != nil {
			return nil, err
		}
		for _, id := range slices.Sorted(maps.Keys(s.items(page, scope))) {
			if !slices.ContainsFunc(googlesOwn, func(pattern string) bool { return matches(pattern, id) }) {
				ids = append(ids, id)
			}
		}
		if token = textAt(page, "nextPageToken"); token == "" {
			return ids, nil
		}
	}
}

func matches(pattern, id string) bool {
	matched, _ := path.Match(pattern, id) // the patterns are constants
	return matched
}

func discoveries(types []resourceType) map[string]executors.Discovery {
	all := map[string]executors.Discovery{}
	instances := types[slices.IndexFunc(types, func(t resourceType) bool { return t.kind.Schema.Resource == sqlInstanceResource })]
	for _, t := range types {
		all[t.kind.Schema.Resource] = executors.Discovery{List: func(ctx context.Context, session any) (found []executors.Resource[executors.Fields], err error) {
			c, scopes := session.(*client), []string{""}
			if t.perParent {
				if scopes, err = instances.list(ctx, c, ""); err != nil {
					return nil, err
				}
			}
			for _, scope := range scopes {
				_, parent := path.Split(scope)
				ids, err := t.list(ctx, c, parent)
				if err != nil {
					return nil, err
				}
				for _, id := range ids {
					found = append(found, executors.Resource[executors.Fields]{ID: id, Name: path.Base(id)})
				}
			}
			return found, nil
		}}
	}
	return all
}
