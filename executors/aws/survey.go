package aws

import (
	"context"
	"slices"

	"github.com/kedge/kedge/executors"
)

const (
	// listedPerResource bounds what a list may fetch for each resource wanted of it. Large pages
	// are slow, so a few resources never pay for them even where that would save a call.
	listedPerResource = 100
	// listRetrySweeps is how long a list that proved too dear is left alone. Accounts shrink too.
	listRetrySweeps = 60
	// hopelessRefusals in a row, after a refused list, show that the rest would be refused too.
	hopelessRefusals = 5
)

// prices are what the two ways to read a kind cost.
type prices struct {
	// The full list gives up to largestPage items for pageCalls calls.
	largestPage, pageCalls int
	// Naming them gives up to batch resources for batchCalls calls.
	batch, batchCalls int
}

// listHistory is the fewest pages that a scope's full list is known to take, and how many sweeps
// ago that was learnt.
type listHistory struct{ pages, age int }

// listPlan is how much of the full list a sweep may read. With no pages, it names its resources.
type listPlan struct{ pages, pageSize int }

func divideUp(n, by int) int { return (n + by - 1) / by }

// planList lets a list spend only less than naming the resources would cost.
func planList(p prices, wanted int, known listHistory) listPlan {
	if wanted == 0 {
		return listPlan{}
	}
	items, namingCalls := wanted*listedPerResource, divideUp(wanted, p.batch)*p.batchCalls
	size := min(p.largestPage, items)
	affordable, needed := min((namingCalls-1)/p.pageCalls, items/size), divideUp(wanted, size)
	if known.age < listRetrySweeps {
		needed = max(needed, known.pages)
	}
	if needed > affordable {
		return listPlan{}
	}
	return listPlan{affordable, size}
}

// survey reads many resources of one scope by whichever way costs less.
type survey[Key comparable, Item any] struct {
	// scope is unique to the full list among those of one client.
	scope string
	prices
	key  func(Item) Key
	list func(pageSize int32) pager[Item]
	// named reads one batch. What is not there is no error.
	named func(context.Context, []Key) ([]Item, error)
}

// tally is what a survey has found so far, and has still to find.
type tally[Key comparable, Item any] struct {
	found   map[Key]Item
	missing map[Key]bool
}

func (s survey[Key, Item]) keep(t tally[Key, Item], items []Item) {
	for _, item := range items {
		if key := s.key(item); t.missing[key] {
			t.found[key] = item
			delete(t.missing, key)
		}
	}
}

// run returns the items that it finds for the keys. What a list that ran out of pages did not
// reach is read by name, and so is everything if the credentials may not list.
func (s survey[Key, Item]) run(ctx context.Context, c *client, keys []Key) (map[Key]Item, error) {
	t := tally[Key, Item]{make(map[Key]Item, len(keys)), make(map[Key]bool, len(keys))}
	for _, key := range keys {
		t.missing[key] = true
	}
	stored, _ := c.listHistories.Load(s.scope)
	history, _ := stored.(listHistory)
	var listErr error
	if plan := planList(s.prices, len(t.missing), history); plan.pages > 0 {
		var pages int
		if pages, listErr = s.readList(ctx, t, plan); listErr != nil && !isRefusal(listErr) {
			return nil, listErr
		}
		history = listHistory{pages: pages}
	}
	refusals := 0
	for batch := range slices.Chunk(where(keys, func(key Key) bool { return t.missing[key] }), s.batch) {
		refused, err := s.readBatch(ctx, t, batch)
		if err != nil {
			return nil, err
		}
		if refusals += refused; listErr != nil && len(t.found) == 0 && refusals >= hopelessRefusals {
			return nil, listErr
		}
	}
	history.age++
	c.listHistories.Store(s.scope, history)
	return t.found, nil
}

// readList returns how many pages the list took: one more than the plan's if those fell short.
func (s survey[Key, Item]) readList(ctx context.Context, t tally[Key, Item], plan listPlan) (pages int, err error) {
	next := s.list(int32(plan.pageSize))
	for pages = 1; pages <= plan.pages; pages++ {
		items, more, err := next(ctx)
		if err != nil {
			return plan.pages + 1, err
		}
		if s.keep(t, items); !more || len(t.missing) == 0 {
			clear(t.missing)
			break
		}
	}
	return pages, nil
}

// readBatch leaves out a resource that AWS refuses to show, or whose name it will not take, so
// that it cannot blind a sweep to the rest; a direct read then tells why.
func (s survey[Key, Item]) readBatch(ctx context.Context, t tally[Key, Item], keys []Key) (refused int, err error) {
	items, err := s.named(ctx, keys)
	switch {
	case err == nil:
		s.keep(t, items)
		return 0, nil
	case len(keys) == 1 && isRefusal(err):
		return 1, nil
	case len(keys) == 1 || executors.AsError(err).Class != executors.Invalid:
		return 0, err
	}
	if refused, err = s.readBatch(ctx, t, keys[:len(keys)/2]); err != nil {
		return 0, err
	}
	others, err := s.readBatch(ctx, t, keys[len(keys)/2:])
	return refused + others, err
}

// singly serves as survey.named for a kind whose batch is one resource.
func singly[Key, Item any](read func(context.Context, Key) (*Item, error)) func(context.Context, []Key) ([]Item, error) {
	return func(ctx context.Context, keys []Key) ([]Item, error) {
		item, err := read(ctx, keys[0])
		if item == nil {
			return nil, err
		}
		return []Item{*item}, err
	}
}

// observeSurveyed observes those of the resources that a survey by id finds.
func observeSurveyed[T, Item any](
	ctx context.Context, c *client, s survey[string, Item], resources []executors.Resource[T],
	observe func(executors.Resource[T], Item) (*executors.Observation[T], error),
) ([]executors.Observation[T], error) {
	found, err := s.run(ctx, c, idsOf(resources))
	if err != nil {
		return nil, err
	}
	return observeEach(resources, func(r executors.Resource[T]) (*executors.Observation[T], error) {
		item, ok := found[r.ID]
		if !ok {
			return nil, nil
		}
		return observe(r, item)
	})
}

func idsOf[T any](resources []executors.Resource[T]) []string {
	return each(resources, func(r executors.Resource[T]) string { return r.ID })
}
