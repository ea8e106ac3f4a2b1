package lifecycle

import (
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/kedge/kedge/executors"
	"github.com/kedge/kedge/internal/drift"
	"github.com/kedge/kedge/schemas"
)

// Desire returns what the cloud should hold: the declared fields, an empty value for each attached
// field that has left the spec, and kedge's own tags on a resource that kedge makes.
func Desire(kind *executors.Kind, declared executors.Fields, state State, owner string) executors.Fields {
	want := executors.Fields{}
	for _, field := range kind.Schema.Fields {
		if field.StartsEmpty && state.Fresh {
			want[field.Name] = emptyValue(field)
		}
	}
	maps.Copy(want, declared)
	want = withWithdrawn(kind.Schema.Fields, want, "", state.DeclaredAttached)

	creating := state.ID == "" && state.Intent.Token != ""
	if field := kind.Schema.Field(drift.TagsField); field != nil && !hasPlainTags(kind) && (state.Created || creating) {
		tags := drift.Tags(declared)
		tags[executors.OwnerTag] = owner
		if creating && kind.Find != nil {
			tags[executors.IntentTag] = state.Intent.Token
		}
		want[drift.TagsField] = spellTags(*field, tags)
	}
	return want
}

// hasPlainTags reports whether a field called tags is a field like any other, as some providers have it.
func hasPlainTags(kind *executors.Kind) bool { return kind.Schema.Bridged && kind.Tag == nil }

// withWithdrawn returns an object's members with an empty value for each of the attached fields,
// named with dots, that it lacks. An object that is emptied whole needs none inside it.
func withWithdrawn(fields []schemas.Field, members executors.Fields, prefix string, attached []string) executors.Fields {
	for _, field := range fields {
		path := prefix + field.Name
		value, present := members[field.Name]
		switch inner, _ := value.(executors.Fields); {
		case !present && slices.Contains(attached, path):
			members = withValue(members, []string{field.Name}, emptyValue(field))
		case field.Attached && len(inner) == 0:
		case slices.ContainsFunc(attached, func(name string) bool { return strings.HasPrefix(name, path+".") }):
			members = withValue(members, []string{field.Name}, withWithdrawn(field.Fields, inner, path+".", attached))
		}
	}
	return members
}

// attachedIn returns the dotted names of the attached fields that an object declares. A list is
// compared whole, so nothing in its items counts.
func attachedIn(fields []schemas.Field, members executors.Fields, prefix string) (names []string) {
	for _, field := range fields {
		value, isDeclared := members[field.Name]
		if isDeclared && field.Attached {
			names = append(names, prefix+field.Name)
		}
		if inner, isObject := value.(executors.Fields); isObject {
			names = append(names, attachedIn(field.Fields, inner, prefix+field.Name+".")...)
		}
	}
	return names
}

func emptyValue(field schemas.Field) any {
	if field.List {
		return []any{}
	}
	switch field.Type {
	case schemas.String:
		return ""
	case schemas.Boolean:
		return false
	case schemas.Integer, schemas.Number:
		return int64(0)
	default:
		return map[string]any{}
	}
}

func spellTags(field schemas.Field, tags map[string]string) any {
	asMap, asList := map[string]any{}, []any{}
	for _, key := range slices.Sorted(maps.Keys(tags)) {
		asMap[key] = tags[key]
		asList = append(asList, map[string]any{"key": key, "value": tags[key]})
	}
	if field.List {
		return asList
	}
	return asMap
}

// Declaring notes what a spec is about to put in the cloud, on top of what earlier ones did.
func (s *State) Declaring(kind *executors.Kind, declared executors.Fields) {
	if !hasPlainTags(kind) {
		s.DeclaredTags = sortedSet(slices.AppendSeq(slices.Clone(s.DeclaredTags), maps.Keys(drift.Tags(declared))))
	}
	s.DeclaredAttached = sortedSet(slices.Concat(s.DeclaredAttached, attachedIn(kind.Schema.Fields, declared, "")))
}

// Converged notes that the cloud holds this spec and nothing that earlier ones declared.
func (s *State) Converged(kind *executors.Kind, declared executors.Fields) {
	s.Fresh, s.Write, s.DeclaredTags, s.DeclaredAttached = false, Write{At: s.Write.At}, nil, nil
	s.Declaring(kind, declared)
	s.TagsSent = maps.Clone(s.TagsSent)
	maps.DeleteFunc(s.TagsSent, func(key string, _ time.Time) bool { return !slices.Contains(s.DeclaredTags, key) })
}

func sortedSet(names []string) []string {
	slices.Sort(names)
	return slices.Compact(names)
}

// compare takes a kind's own plan where there is one.
func (f Facts) compare() []drift.Change {
	want, have, own := f.Want, f.Found.State, f.Found.Compared
	if own == nil {
		f.Kind.Normalize(&want, &have)
		return drift.Diff(f.Kind.Schema.Fields, want, have)
	}
	changes := f.explainedChanges()
	for _, field := range own.Fields {
		changes = append(changes, drift.Change{Field: field, Declared: valueAt(want, field), Actual: valueAt(have, field), Immutable: slices.Contains(own.Immutable, field)})
	}
	if tags, declared := want[drift.TagsField]; declared && !hasPlainTags(f.Kind) {
		changes = append(changes, drift.Diff(f.Kind.Schema.Fields, executors.Fields{drift.TagsField: tags}, have)...)
	}
	return changes
}

// Differences returns all that must change for the found resource to be as wanted.
func (f Facts) Differences() []drift.Change {
	changes := f.compare()

	wantTags, haveTags := drift.Tags(f.Want), drift.Tags(f.Found.State)
	for _, key := range f.State.DeclaredTags {
		_, wanted := wantTags[key]
		if value, present := haveTags[key]; present && !wanted {
			changes = append(changes, drift.Change{Field: drift.TagsField + "." + key, Actual: value})
		}
	}
	if f.PasswordChanged {
		changes = append(changes, drift.Change{Field: f.Kind.Password.Field})
	}
	return changes
}
