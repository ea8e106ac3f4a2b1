// Package fieldpath names places in a JSON value, in Crossplane's notation:
// spec.rules[0].port, metadata.annotations[a.b/c].
package fieldpath

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Segment is one step of a path: a key of an object, or an index into a list.
type Segment struct {
	Key     string
	Index   int
	IsIndex bool
}

// Path is a parsed field path. The empty path names the whole value.
type Path []Segment

// wildcard is the key that stands for every element, where a caller expands it.
const wildcard = "*"

// Of returns the path through those keys.
func Of(keys ...string) Path { return Path{}.Child(keys...) }

// Child returns a new path that goes on through those keys.
func (p Path) Child(keys ...string) Path {
	child := slices.Grow(slices.Clip(p), len(keys))
	for _, key := range keys {
		child = append(child, Segment{Key: key})
	}
	return child
}

// Item returns a new path to one item of the list at p.
func (p Path) Item(index int) Path {
	return append(slices.Clip(p), Segment{Index: index, IsIndex: true})
}

// String returns the path as Parse reads it.
func (p Path) String() string {
	var text strings.Builder
	for i, segment := range p {
		switch {
		case segment.IsIndex:
			text.WriteString("[" + strconv.Itoa(segment.Index) + "]")
		case segment.Key == wildcard || strings.ContainsAny(segment.Key, ".[]"):
			text.WriteString("[" + segment.Key + "]")
		case i > 0:
			text.WriteString("." + segment.Key)
		default:
			text.WriteString(segment.Key)
		}
	}
	return text.String()
}

// Parse reads a path. Only digits in brackets are an index, and quotes in brackets are dropped.
// With an error it returns the segments that came before the fault.
func Parse(text string) (Path, error) {
	var path Path
	for rest := text; rest != ""; {
		segment, after, err := cutSegment(rest, len(path) == 0)
		if err != nil {
			return path, fmt.Errorf("%q is not a field path: %w", text, err)
		}
		path, rest = append(path, segment), after
	}
	return path, nil
}

func cutSegment(text string, first bool) (segment Segment, rest string, err error) {
	if text[0] == '[' {
		return cutBrackets(text[1:])
	}
	if !first {
		text = strings.TrimPrefix(text, ".")
	}
	end := strings.IndexAny(text, ".[]")
	if end < 0 {
		end = len(text)
	}
	if strings.HasPrefix(text[end:], "]") {
		return segment, "", errors.New("a ] closes nothing")
	}
	if end == 0 {
		return segment, "", errors.New("a dot must stand between two names")
	}
	return Segment{Key: text[:end]}, text[end:], nil
}

func cutBrackets(text string) (segment Segment, rest string, err error) {
	inside, rest, closed := strings.Cut(text, "]")
	if !closed || strings.Contains(inside, "[") {
		return segment, "", errors.New("a [ is not closed")
	}
	if index, err := strconv.ParseUint(inside, 10, 31); err == nil {
		return Segment{Index: int(index), IsIndex: true}, rest, nil
	}
	key := strings.Trim(inside, `'"`)
	if key == "" {
		return segment, "", errors.New("brackets must hold an index or a key")
	}
	return Segment{Key: key}, rest, nil
}
