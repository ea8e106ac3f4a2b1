package drift

import (
	"slices"
	"strings"

	"github.com/kedge/kedge/schemas"
)

const (
	ownTags   = "kedge.io/"
	cloudTags = "aws:"
)

// Ignores reports whether others may change a field. Nobody may change kedge's own tags, since
// they are how it knows a resource.
func (p Policy) Ignores(field string) bool {
	tag, isTag := Change{Field: field}.Tag()
	if isTag && strings.HasPrefix(tag, ownTags) {
		return false
	}
	return slices.ContainsFunc(p.IgnoreFields, func(path string) bool {
		if prefix, open := strings.CutSuffix(path, "*"); open {
			return strings.HasPrefix(field, prefix)
		}
		return Within(field, path)
	})
}

// Within reports whether a field is the one at a path, or a part of it. A tag has no parts,
// whatever dots its key has.
func Within(field, path string) bool {
	return field == path || !strings.HasPrefix(path, TagsField+".") && strings.HasPrefix(field, path+".")
}

// Revertible reports whether a change to an undeclared field can be undone by an update.
// Deletion protection that someone has turned on is never lifted unasked.
func Revertible(kind *schemas.Kind, change Change) bool {
	if tag, isTag := change.Tag(); isTag {
		return !strings.HasPrefix(tag, cloudTags) && !strings.HasPrefix(tag, ownTags)
	}
	field := kind.Field(change.Field)
	if field == nil || field.Immutable || field.GuardsDeletion {
		return false
	}
	// Any other field that had no value cannot be given none.
	return change.Declared != nil || field.Attached || field.List || field.Type == schemas.Boolean
}
