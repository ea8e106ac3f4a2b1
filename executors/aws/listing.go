package aws

import (
	"context"

	"github.com/kedge/kedge/executors"
)

// paginator is any of the SDK's paginators.
type paginator[Page, Options any] interface {
	HasMorePages() bool
	NextPage(ctx context.Context, options ...func(*Options)) (*Page, error)
}

// allPages returns every item or an error, never a part.
func allPages[Page, Options, Item any](ctx context.Context, pages paginator[Page, Options], items func(*Page) []Item) ([]Item, error) {
	var all []Item
	for pages.HasMorePages() {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return nil, err
		}
		all = append(all, items(page)...)
	}
	return all, nil
}

// observeEach observes the resources one by one. It leaves out one that is gone or that AWS
// refuses to show, so that it cannot blind a sweep to the rest; a direct read then tells why.
func observeEach[T any](
	resources []executors.Resource[T], observe func(executors.Resource[T]) (*executors.Observation[T], error),
) ([]executors.Observation[T], error) {
	var found []executors.Observation[T]
	for _, r := range resources {
		observation, err := observe(r)
		if err != nil && !isRefusal(err) {
			return nil, err
		}
		if err == nil && observation != nil {
			found = append(found, *observation)
		}
	}
	return found, nil
}

func isRefusal(err error) bool {
	class := executors.AsError(err).Class
	return class == executors.Refused || class == executors.Invalid
}

func indexBy[Item any](items []Item, key func(Item) *string) map[string]Item {
	index := make(map[string]Item, len(items))
	for _, item := range items {
		index[value(key(item))] = item
	}
	return index
}

// observeListed observes those of the resources that are among the listed items.
func observeListed[T, Item any](
	resources []executors.Resource[T], items []Item, id func(Item) *string,
	observe func(executors.Resource[T], Item) (*executors.Observation[T], error),
) ([]executors.Observation[T], error) {
	byID := indexBy(items, id)
	return observeEach(resources, func(r executors.Resource[T]) (*executors.Observation[T], error) {
		item, listed := byID[r.ID]
		if !listed {
			return nil, nil
		}
		return observe(r, item)
	})
}

// readEach is List for a kind whose list call would tell nothing that its reads do not.
func readEach[T any](
	read func(context.Context, *client, executors.Resource[T]) (*executors.Observation[T], error),
) func(context.Context, *client, []executors.Resource[T]) ([]executors.Observation[T], error) {
	return func(ctx context.Context, c *client, resources []executors.Resource[T]) ([]executors.Observation[T], error) {
		return observeEach(resources, func(r executors.Resource[T]) (*executors.Observation[T], error) { return read(ctx, c, r) })
	}
}
