package aws

import (
	"regexp"
	"slices"
	"strings"
)

// maxFilterValues bounds the values of all the filters of one call.
const maxFilterValues = 200

type ec2Filter struct {
	Name  string
	Value []string
}

func (f ec2Filter) hasWildcards() bool {
	return slices.ContainsFunc(f.Value, func(value string) bool { return strings.ContainsAny(value, "*?") })
}

// candidates returns ids among which are all that the filter accepts, if an index can tell.
func (g *region) candidates(f ec2Filter, idFilter string) (ids []string, indexed bool) {
	key, byTag := strings.CutPrefix(f.Name, "tag:")
	if !byTag || f.hasWildcards() {
		return f.Value, f.Name == idFilter && !f.hasWildcards()
	}
	for _, value := range f.Value {
		ids = append(ids, g.ec2ByTag[tag{key, value}]...)
	}
	return ids, true
}

var filterWildcards = strings.NewReplacer(`\*`, ".*", `\?`, ".")

func (f ec2Filter) matcher() (func(string) bool, error) {
	if !f.hasWildcards() {
		return func(value string) bool { return slices.Contains(f.Value, value) }, nil
	}
	var alternatives []string
	for _, value := range f.Value {
		alternatives = append(alternatives, filterWildcards.Replace(regexp.QuoteMeta(value)))
	}
	pattern, err := regexp.Compile("(?s)^(?:" + strings.Join(alternatives, "|") + ")$")
	if err != nil {
		return nil, badValue("The values of the filter '%s' are invalid", f.Name)
	}
	return pattern.MatchString, nil
}

func compileFilter[T any, Row ec2Row[T]](filter ec2Filter) (func(*T) bool, error) {
	matches, err := filter.matcher()
	if err != nil {
		return nil, err
	}
	if key, ok := strings.CutPrefix(filter.Name, "tag:"); ok {
		return func(row *T) bool {
			value, ok := tags(Row(row).common().Tags).lookup(key)
			return ok && matches(value)
		}, nil
	}
	if filter.Name == "tag-key" {
		return func(row *T) bool {
			return slices.ContainsFunc(Row(row).common().Tags, func(t tag) bool { return matches(t.Key) })
		}, nil
	}
	if _, ok := Row(new(T)).filterValue(filter.Name); !ok {
		return nil, badValue("The filter '%s' is invalid", filter.Name)
	}
	return func(row *T) bool {
		value, _ := Row(row).filterValue(filter.Name)
		return matches(value)
	}, nil
}
