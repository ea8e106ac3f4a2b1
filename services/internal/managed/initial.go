package managed

import (
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/kedge/kedge/executors"
	"github.com/kedge/kedge/internal/drift"
	"github.com/kedge/kedge/internal/jsonvalue"
	"github.com/kedge/kedge/internal/model"
	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/schemas"
)

// Starting reports whether spec.initProvider counts: until there is a resource, and then until it
// is first as declared, since a create can take several calls.
func (s *Subject) Starting() bool { return s.State.ID == "" || s.State.Fresh }

func (s *Subject) hasInitial() bool {
	return len(object.Map(s.Record.Object, "spec", "initProvider")) > 0
}

// enforced returns spec.forProvider.
func (s *Subject) enforced() executors.Fields {
	return model.Parameters(&s.Kind.Schema, s.Record.Object)
}

// initial returns spec.initProvider, spelled as enforced is.
func (s *Subject) initial() executors.Fields {
	spec := map[string]any{"forProvider": object.Value(s.Record.Object, "spec", "initProvider")}
	return model.Parameters(&s.Kind.Schema, &object.Object{Object: map[string]any{"spec": spec}})
}

// whole returns spec.forProvider laid over spec.initProvider.
func (s *Subject) whole() executors.Fields {
	if !s.hasInitial() {
		return s.enforced()
	}
	return overlay(s.Kind.Schema.Fields, s.initial(), s.enforced())
}

// inForce returns the parameters that count at present. Options go on steering later calls, such
// as the delete, since they are never compared with the cloud. A password is a starting value.
func (s *Subject) inForce() executors.Fields {
	if !s.hasInitial() || s.Starting() {
		return s.whole()
	}
	options := s.initial()
	maps.DeleteFunc(options, func(name string, _ any) bool {
		field := s.Kind.Schema.Field(name)
		return field == nil || !field.Option || field.Type == schemas.SecretKey
	})
	return overlay(s.Kind.Schema.Fields, options, s.enforced())
}

// overlay merges objects, maps and tags by key, and replaces all else. It changes under.
func overlay(fields []schemas.Field, under, over map[string]any) map[string]any {
	for _, field := range fields {
		if slices.ContainsFunc(waysToGive(field), func(name string) bool { return over[name] != nil }) && field.Reference != nil {
			for _, name := range waysToGive(field) {
				delete(under, name)
			}
		}
	}
	for name, value := range over {
		var inner []schemas.Field
		if at := slices.IndexFunc(fields, func(field schemas.Field) bool { return field.Name == name }); at >= 0 {
			inner = fields[at].Fields
		}
		below, wasMap := under[name].(map[string]any)
		above, isMap := value.(map[string]any)
		switch tags, isList := value.([]any); {
		case wasMap && isMap:
			value = overlay(inner, below, above)
		case isList && name == drift.TagsField:
			declared := drift.Tags(over)
			value = append(slices.DeleteFunc(jsonvalue.Items(under[name]), func(item any) bool {
				_, replaced := declared[decode[struct {
					Key string `json:"key"`
				}](item).Key]
				return replaced
			}), tags...)
		}
		under[name] = value
	}
	return under
}

func waysToGive(field schemas.Field) []string {
	if field.Reference == nil {
		return []string{field.Name}
	}
	return []string{field.Name, field.Reference.RefField, field.Reference.SelectorField}
}

// InitialFields names the top-level fields and the tags that spec.initProvider gives, as a
// drift.Change would.
func (s *Subject) InitialFields() []string {
	if !s.hasInitial() {
		return nil
	}
	var names []string
	initial := s.initial()
	for _, field := range s.Kind.Schema.Fields {
		if field.Name != drift.TagsField && slices.ContainsFunc(waysToGive(field), func(name string) bool { return initial[name] != nil }) {
			names = append(names, field.Name)
		}
	}
	for key := range drift.Tags(initial) {
		names = append(names, drift.TagsField+"."+key)
	}
	return names
}

// HandOver forgets that what has moved from spec.forProvider to spec.initProvider was declared, so
// that it is not taken out of the cloud.
func (s *Subject) HandOver() {
	initial := s.InitialFields()
	if len(initial) == 0 {
		return
	}
	enforced := s.Enforced()
	enforcedTags := drift.Tags(enforced)
	tagHandedOver := func(key string) bool {
		_, stays := enforcedTags[key]
		return !stays && slices.Contains(initial, drift.TagsField+"."+key)
	}
	s.State.DeclaredTags = slices.DeleteFunc(s.State.DeclaredTags, tagHandedOver)
	maps.DeleteFunc(s.State.TagsSent, func(key string, _ time.Time) bool { return tagHandedOver(key) })
	s.State.DeclaredAttached = slices.DeleteFunc(s.State.DeclaredAttached, func(name string) bool {
		if path := strings.Split(name, "."); len(path) > 1 {
			return object.Value(&object.Object{Object: enforced}, path...) == nil && object.Value(&object.Object{Object: s.initial()}, path...) != nil
		}
		return enforced[name] == nil && slices.Contains(initial, name)
	})
}
