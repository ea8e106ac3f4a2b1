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

// pager reads the next page of a list. Past the end it makes no call, and returns nothing.
type pager[Item any] func(context.Context) (items []Item, more bool, err error)

func pagesOf[Page, Options, Item any](pages paginator[Page, Options], items func(*Page) []Item) pager[Item] {
	return func(ctx context.Context) ([]Item, bool, error) {
		if !pages.HasMorePages() {
			return nil, false, nil
		}
		page, err := pages.NextPage(ctx)
		if err != nil {
			return nil, false, err
		}
		return items(page), pages.HasMorePages(), nil
	}
}

// all returns every item or an error, never a part.
func (next pager[Item]) all(ctx context.Context) ([]Item, error) {
	var all []Item
	for {
		items, more, err := next(ctx)
		if err != nil {
			return nil, err
		}
		if all = append(all, items...); !more {
			return all, nil
		}
	}
}

func allPages[Page, Options, Item any](ctx context.Context, pages paginator[Page, Options], items func(*Page) []Item) ([]Item, error) {
	return pagesOf(pages, items).all(ctx)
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

// isRefusal leaves out a refusal that names a time to come back, as an open breaker does: that
// one is not about what was asked.
func isRefusal(err error) bool {
	failure := executors.AsError(err)
	return (failure.Class == executors.Refused || failure.Class == executors.Invalid) && failure.RetryAfter == 0
}

func indexBy[Item any](items []Item, key func(Item) *string) map[string]Item {
	index := make(map[string]Item, len(items))
	for _, item := range items {
		index[value(key(item))] = item
	}
	return index
}
