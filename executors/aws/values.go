package aws

import (
	"reflect"
	"slices"
	"strings"
)

// value returns what p points to, or the zero value.
func value[T any](p *T) (v T) {
	if p != nil {
		v = *p
	}
	return v
}

// optional returns nil for the zero value, which AWS reports in some replies and omits in others.
func optional[T comparable](v T) *T {
	var zero T
	if v == zero {
		return nil
	}
	return &v
}

// nonZero returns nil if p points to the zero value.
func nonZero[T comparable](p *T) *T { return optional(value(p)) }

// first returns the first item, or the zero value.
func first[T any](items []T) (item T) {
	if len(items) > 0 {
		item = items[0]
	}
	return item
}

// each converts every item. It keeps nil apart from empty, as undeclared differs from none.
func each[From, To any](items []From, convert func(From) To) []To {
	if items == nil {
		return nil
	}
	converted := make([]To, len(items))
	for i, item := range items {
		converted[i] = convert(item)
	}
	return converted
}

func where[T any](items []T, keep func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool { return !keep(item) })
}

// without returns the items that are not among the others.
func without[T comparable](items, others []T) []T {
	return where(items, func(item T) bool { return !slices.Contains(others, item) })
}

// sorted returns a sorted copy, or nil if there are no items.
func sorted(items []string) []string {
	return slices.Sorted(slices.Values(items))
}

// sortedBy is sorted for items that have a key.
func sortedBy[T any](items []T, key func(T) string) []T {
	return slices.SortedFunc(slices.Values(items), func(a, b T) int { return strings.Compare(key(a), key(b)) })
}

// only returns the struct with just the fields that have the given JSON names.
func only[T any](fields T, names []string) T {
	for field, member := range reflect.ValueOf(&fields).Elem().Fields() {
		if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); !slices.Contains(names, name) {
			member.SetZero()
		}
	}
	return fields
}

// acceptIf makes a declared value equal to the observed one if they mean the same.
func acceptIf(same func(want, have string) bool, want **string, have *string) {
	if *want != nil && have != nil && same(**want, *have) {
		*want = have
	}
}
