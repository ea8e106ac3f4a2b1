package aws

import (
	"encoding/base64"
	"maps"
	"slices"
	"strings"
)

// table holds resources by a key that also orders their lists.
type table[T any] map[string]*T

func (t table[T]) sorted() []*T {
	rows := make([]*T, 0, len(t))
	for _, key := range slices.Sorted(maps.Keys(t)) {
		rows = append(rows, t[key])
	}
	return rows
}

// page returns up to size of the rows that keep accepts, and the token for the rest. A token
// names a key rather than a position, so writes between pages make no other row repeat or vanish.
func (t table[T]) page(token string, size int, keep func(*T) bool) (rows []*T, next string, err error) {
	from, ok := parsePageToken(token)
	if !ok {
		return nil, "", badValue("The pagination token '%s' is not valid.", token)
	}
	keys := t.lowestKeys(from, min(size, len(t))+1, keep)
	if len(keys) > size {
		keys, next = keys[:size], base64.RawURLEncoding.EncodeToString([]byte(pageTokenPrefix+keys[size]))
	}
	for _, key := range keys {
		rows = append(rows, t[key])
	}
	return rows, next, nil
}

// lowestKeys returns, in order, at least the first n accepted keys, without sorting the rest.
func (t table[T]) lowestKeys(from string, n int, keep func(*T) bool) []string {
	var keys []string
	var ceiling string
	for key, row := range t {
		if key < from || ceiling != "" && key > ceiling || keep != nil && !keep(row) {
			continue
		}
		if keys = append(keys, key); len(keys) == 2*n {
			slices.Sort(keys)
			keys, ceiling = keys[:n], keys[n-1]
		}
	}
	slices.Sort(keys)
	return keys
}

// only returns the rows that have one of the keys.
func (t table[T]) only(keys []string) table[T] {
	rows := table[T]{}
	for _, key := range keys {
		if row := t[key]; row != nil {
			rows[key] = row
		}
	}
	return rows
}

const pageTokenPrefix = "from:"

func parsePageToken(token string) (key string, ok bool) {
	if token == "" {
		return "", true
	}
	decoded, err := base64.RawURLEncoding.DecodeString(token)
	key, ok = strings.CutPrefix(string(decoded), pageTokenPrefix)
	return key, ok && err == nil
}

// pageSizes is what one list call allows, and the code with which it refuses anything else.
type pageSizes struct {
	least, most, usual int
	code               string
}

func (r *request) pageSize(asked *int, sizes pageSizes) (int, error) {
	size := sizes.usual
	if asked != nil {
		size = *asked
		if size < sizes.least || size > sizes.most {
			return 0, refuse(sizes.code, "The page size %d is not valid. It must be between %d and %d.", size, sizes.least, sizes.most)
		}
	}
	if r.config.PageSize > 0 {
		size = min(size, r.config.PageSize)
	}
	return size, nil
}
