package migrate

import (
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kedge/kedge/internal/jsonvalue"
	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/schemas"
)

// linker puts references in place of the values that name other imported resources. It does so only
// where a reference is sure to come to the same value: there is one such resource, in the same
// account and region, and it does not wait for this one in turn.
type linker struct {
	byKind map[schema.GroupKind][]*Manifest
	// byValue is filled for each sort of reference when it is first met.
	byValue map[schemas.Reference]map[string][]*Manifest
	needs   map[*Manifest][]*Manifest
}

func link(manifests []*Manifest) {
	l := linker{map[schema.GroupKind][]*Manifest{}, map[schemas.Reference]map[string][]*Manifest{}, map[*Manifest][]*Manifest{}}
	manifests = slices.DeleteFunc(slices.Clone(manifests), func(m *Manifest) bool { return m.kind == nil })
	for _, m := range manifests {
		l.byKind[m.kind.GroupKind()] = append(l.byKind[m.kind.GroupKind()], m)
	}
	for _, m := range manifests {
		l.within(m, m.kind.Fields, object.Map(m.Object, "spec", "forProvider"))
	}
}

func (l linker) within(m *Manifest, fields []schemas.Field, values map[string]any) {
	for _, field := range fields {
		if field.Reference != nil && values[field.Name] != nil {
			l.replace(m, field, values)
		}
		for _, item := range jsonvalue.Items(values[field.Name]) {
			if inner, isObject := item.(map[string]any); isObject {
				l.within(m, field.Fields, inner)
			}
		}
	}
}

// replace takes a list whole or not at all, since a value beside a reference wins over it.
func (l linker) replace(m *Manifest, field schemas.Field, values map[string]any) {
	var refs []any
	var targets []*Manifest
	for _, item := range jsonvalue.Items(values[field.Name]) {
		text, _ := item.(string)
		found := slices.DeleteFunc(slices.Clone(l.giving(*field.Reference)[text]), func(target *Manifest) bool { return !isNear(m, target) })
		if len(found) != 1 || l.reaches(found[0], m, map[*Manifest]bool{}) {
			return
		}
		refs, targets = append(refs, map[string]any{"name": found[0].Object.GetName()}), append(targets, found[0])
	}
	if len(refs) == 0 {
		return
	}
	l.needs[m] = append(l.needs[m], targets...)
	delete(values, field.Name)
	if values[field.Reference.RefField] = refs; !field.List {
		values[field.Reference.RefField] = refs[0]
	}
}

func (l linker) giving(reference schemas.Reference) map[string][]*Manifest {
	sort := schemas.Reference{Target: reference.Target, Value: reference.Value}
	if l.byValue[sort] == nil {
		l.byValue[sort] = map[string][]*Manifest{}
		for _, m := range l.byKind[sort.Target] {
			value := m.knownAs
			if _, field, isField := strings.Cut(sort.Value, "."); isField {
				if value = ""; m.kind.Field(field) != nil {
					value = textAt(m.known, field)
				}
			}
			if value != "" {
				l.byValue[sort][value] = append(l.byValue[sort][value], m)
			}
		}
	}
	return l.byValue[sort]
}

func isNear(a, b *Manifest) bool {
	for _, field := range []string{"region", "project", "resourceGroupName"} {
		if here, there := textAt(a.known, field), textAt(b.known, field); here != "" && there != "" && here != there {
			return false
		}
	}
	return a.Object.GetNamespace() == b.Object.GetNamespace() &&
		maps.Equal(object.Map(a.Object, "spec", "providerConfigRef"), object.Map(b.Object, "spec", "providerConfigRef"))
}

func (l linker) reaches(from, to *Manifest, seen map[*Manifest]bool) bool {
	if from == to || seen[from] {
		return from == to
	}
	seen[from] = true
	return slices.ContainsFunc(l.needs[from], func(next *Manifest) bool { return l.reaches(next, to, seen) })
}
