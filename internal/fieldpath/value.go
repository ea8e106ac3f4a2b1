package fieldpath

import (
	"errors"
	"fmt"
	"maps"
	"slices"
)

// MaxIndex is the highest index that Set pads a list to, so that a short path cannot take a
// great deal of memory.
const MaxIndex = 1024

// Get returns the value at the path without copying it. A missing key, an index past the end and
// anything beneath a null are not found; a null itself is. A path that leads into a value of the
// wrong type is an error, which never quotes the value.
func (p Path) Get(root any) (value any, found bool, err error) {
	value = root
	for depth := range p {
		if value, found, err = p.descend(depth, value); !found {
			return nil, false, err
		}
	}
	return value, true, nil
}

func (p Path) descend(depth int, parent any) (child any, found bool, err error) {
	segment := p[depth]
	switch parent := parent.(type) {
	case nil:
		return nil, false, nil
	case map[string]any:
		if !segment.IsIndex {
			child, found = parent[segment.Key]
			return child, found, nil
		}
	case []any:
		if segment.IsIndex && segment.Index < len(parent) {
			return parent[segment.Index], true, nil
		}
		if segment.IsIndex {
			return nil, false, nil
		}
	}
	wanted := "an object"
	if segment.IsIndex {
		wanted = "a list"
	}
	return nil, false, p[:depth].isNot(wanted)
}

func (p Path) isNot(wanted string) error {
	if len(p) == 0 {
		return errors.New("the top level is not " + wanted)
	}
	return fmt.Errorf("%s is not %s", p, wanted)
}

// Set stores the value at the path without copying it. It makes missing parents and pads lists
// with nulls. After an error, root is as it was.
func (p Path) Set(root map[string]any, value any) error {
	if len(p) == 0 {
		return errors.New("the path is empty")
	}
	_, err := p.store(0, root, value)
	return err
}

// store returns the parent, which is a new one if it had to be made or to grow.
func (p Path) store(depth int, parent, value any) (any, error) {
	if depth == len(p) {
		return value, nil
	}
	segment := p[depth]
	child, found, err := p.descend(depth, parent)
	if err != nil {
		return nil, err
	}
	if !found && segment.Index > MaxIndex {
		return nil, fmt.Errorf("the index of %s is above the limit of %d", p[:depth+1], MaxIndex)
	}
	if child, err = p.store(depth+1, child, value); err != nil {
		return nil, err
	}
	if segment.IsIndex {
		items, _ := parent.([]any)
		items = append(items, make([]any, max(segment.Index+1-len(items), 0))...)
		items[segment.Index] = child
		return items, nil
	}
	fields, _ := parent.(map[string]any)
	if fields == nil {
		fields = map[string]any{}
	}
	fields[segment.Key] = child
	return fields, nil
}

// Expand returns the paths that exist in root and match this one, where [*] stands for every
// item of a list and every key of an object. They come in order of index and key.
func (p Path) Expand(root any) ([]Path, error) { return p.expandFrom(0, root) }

// expandFrom takes the segments before start as they are, since a real key may be a star too.
func (p Path) expandFrom(start int, root any) ([]Path, error) {
	if offset := slices.Index(p[start:], Segment{Key: wildcard}); offset >= 0 {
		return p.expandAt(start+offset, root)
	}
	if _, found, err := p.Get(root); !found {
		return nil, err
	}
	return []Path{p}, nil
}

func (p Path) expandAt(star int, root any) ([]Path, error) {
	value, _, err := p[:star].Get(root)
	if err != nil {
		return nil, err
	}
	var choices []Segment
	switch value := value.(type) {
	case nil:
	case []any:
		for i := range value {
			choices = append(choices, Segment{Index: i, IsIndex: true})
		}
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			choices = append(choices, Segment{Key: key})
		}
	default:
		return nil, p[:star].isNot("a list or an object")
	}
	var paths []Path
	for _, choice := range choices {
		chosen := slices.Clone(p)
		chosen[star] = choice
		matches, err := chosen.expandFrom(star+1, root)
		if err != nil {
			return nil, err
		}
		paths = append(paths, matches...)
	}
	return paths, nil
}
