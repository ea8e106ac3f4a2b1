package model

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kedge/kedge/internal/fieldpath"
	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/internal/shape"
	"github.com/kedge/kedge/schemas"
)

// NamespaceField returns the field in which a DriftPolicy, Hold or Notifier names a namespace, and "" for
// any other kind. Other cluster-scoped objects lose a metadata.namespace. These must keep it for
// Admit to refuse, since its author takes it to say what they cover.
func NamespaceField(kind schema.GroupKind) string {
	switch kind {
	case driftPolicy.kind.GroupKind():
		return "spec.selector.namespaces"
	case hold.kind.GroupKind():
		return "spec.target.namespace"
	case notifier.kind.GroupKind():
		return "spec.namespaces"
	}
	return ""
}

// checkAim finds the DriftPolicies and Holds that would not cover what they seem to. It only warns
// where a kind may have yet to arrive. The object has not met its schema.
func (c *Catalog) checkAim(kind *schemas.Kind, o *object.Object, found *findings) {
	if field := NamespaceField(kind.GroupKind()); field != "" && o.GetNamespace() != "" {
		found.fail(fieldpath.Of("metadata", "namespace"), "a %s has no namespace, and this would not say what it covers; use %s", kind.Kind, field)
	}
	switch kind.GroupKind() {
	case driftPolicy.kind.GroupKind():
		c.checkSelection(o, found)
	case hold.kind.GroupKind():
		c.checkTarget(o, found)
	}
}

func (c *Catalog) checkTarget(o *object.Object, found *findings) {
	at := specPath.Child("target")
	text := func(name string) string { return object.String(o, "spec", "target", name) }
	named := schema.GroupKind{Group: text("group"), Kind: text("kind")}
	switch kind := c.Kind(named); {
	case named.Group == "" || named.Kind == "":
	case kind == nil:
		meant, wrong := guessKind(named, c.ofClass(schemas.Managed, schemas.Claim, schemas.Composite))
		var hint string
		if meant != nil {
			hint = fmt.Sprintf("; did you mean kind %s in group %s?", meant.Kind, meant.Group)
		}
		found.unknown(wrong, at.Child("kind"), fmt.Sprintf("there is no kind %.80q in group %.120q", named.Kind, named.Group), hint)
	case !slices.Contains(c.ofClass(schemas.Managed, schemas.Claim, schemas.Composite), kind):
		found.fail(at.Child("kind"), "a %s has no cloud resource; name a claim, a composite or a managed resource", kind.Kind)
	case kind.Namespaced && text("namespace") == "":
		found.fail(at.Child("namespace"), "is required, since %s is namespaced; add it", kind.GroupKind())
	case !kind.Namespaced && text("namespace") != "":
		found.fail(at.Child("namespace"), "%s is cluster-scoped, so this matches nothing; remove it", kind.GroupKind())
	}
}

func (c *Catalog) checkSelection(o *object.Object, found *findings) {
	at, selector := specPath.Child("selector"), object.Map(o, "spec", "selector")
	for _, name := range []string{"kinds", "namespaces"} {
		value, given := selector[name]
		if list, isList := value.([]any); given && (value == nil || isList && len(list) == 0) {
			found.fail(at.Child(name), "is empty, which would select everything; name some, or leave it out")
		}
	}

	names, _ := selector["kinds"].([]any)
	var selected []*schemas.Kind
	allKnown := true
	for i, name := range names {
		text, _ := name.(string)
		kinds := c.selectedBy(text, at.Child("kinds").Item(i), found)
		selected, allKnown = append(selected, kinds...), allKnown && len(kinds) > 0
	}
	if len(names) == 0 {
		selected = c.ofClass(schemas.Managed)
	}

	paths, _ := object.Value(o, "spec", "ignoreFields").([]any)
	for i, path := range paths {
		text, _ := path.(string)
		at := specPath.Child("ignoreFields").Item(i)
		var malformed findings
		if checkIgnoredField(at, text, &malformed); text == "" || len(malformed.errors) > 0 {
			continue
		}
		if meant := guessField(text, selected); meant != text {
			var hint string
			if meant != "" {
				hint = "; did you mean " + meant + "?"
			}
			// With no kinds named, a path that is like no other may be for a kind that comes later.
			found.unknown(allKnown && (len(names) > 0 || meant != ""), at, fmt.Sprintf("no selected kind has a field %.80q", text), hint)
		}
	}
}

// selectedBy returns the managed kinds that one of a selector's names picks, and says why if none.
func (c *Catalog) selectedBy(name string, at fieldpath.Path, found *findings) []*schemas.Kind {
	others := func(kind *schemas.Kind) bool {
		return !strings.EqualFold(name, kind.Kind) && !strings.EqualFold(name, kind.GroupKind().String())
	}
	if kinds := slices.DeleteFunc(c.ofClass(schemas.Managed), others); len(kinds) > 0 || name == "" {
		return kinds
	}
	if kinds := slices.DeleteFunc(c.Kinds(), others); len(kinds) > 0 {
		found.fail(at, "%s is not a managed resource, and a policy selects only those; name their kinds, or use namespaces or matchLabels", kinds[0].GroupKind())
		return nil
	}
	meant, wrong := guessKind(schema.ParseGroupKind(name), c.ofClass(schemas.Managed))
	var hint string
	if meant != nil {
		hint = fmt.Sprintf("; did you mean %s?", meant.GroupKind())
	}
	found.unknown(wrong, at, fmt.Sprintf("there is no managed kind %.120q", name), hint)
	return nil
}

func (f *findings) unknown(wrong bool, at fieldpath.Path, what, hint string) {
	if wrong {
		f.fail(at, "%s%s", what, hint)
	} else {
		f.warn(at, "%s yet, so this has no effect for now%s", what, hint)
	}
}

func (c *Catalog) ofClass(classes ...schemas.Class) []*schemas.Kind {
	return slices.DeleteFunc(c.Kinds(), func(kind *schemas.Kind) bool { return !slices.Contains(classes, kind.Class) })
}

// guessKind returns what an unknown name most likely means, if anything, and whether the name is
// wrong rather than early. Its group may be empty, or cut short as the command line allows.
func guessKind(named schema.GroupKind, among []*schemas.Kind) (meant *schemas.Kind, wrong bool) {
	group := strings.ToLower(named.Group)
	spelt := func(kind *schemas.Kind) bool {
		return strings.EqualFold(named.Kind, kind.Kind) || strings.EqualFold(named.Kind, kind.Plural) || slices.Contains(kind.ShortNames, strings.ToLower(named.Kind))
	}
	var inGroup []*schemas.Kind
	var names []string
	for _, kind := range among {
		if group != "" && !strings.HasPrefix(kind.Group+".", group+".") {
			continue
		}
		if spelt(kind) {
			return kind, true
		}
		inGroup, names = append(inGroup, kind), append(names, kind.Kind)
		// A provider's group comes whole, where an XRD's grows a kind at a time.
		wrong = wrong || group != "" && kind.Class == schemas.Managed
	}
	if at := slices.Index(names, shape.Nearest(named.Kind, names)); at >= 0 {
		return inGroup[at], wrong || group == ""
	}
	if at := slices.IndexFunc(among, spelt); at >= 0 {
		return among[at], wrong
	}
	return nil, wrong
}

// guessField returns the path if drift in one of the kinds can have it, or else the nearest that
// it can have, or "".
func guessField(path string, kinds []*schemas.Kind) string {
	top, key, _ := strings.Cut(path, ".")
	var paths []string
	spellings := map[string]string{}
	for _, kind := range kinds {
		paths = append(paths, driftPaths("", kind.Fields)...)
		if field := kind.Field(top); field != nil && field.Type == schemas.Any {
			return path
		}
		maps.Copy(spellings, kind.Spellings)
		if key != "" && kind.Field("tags") != nil && shape.Nearest(top, []string{"tags"}) != "" {
			paths = append(paths, "tags."+key)
		}
	}
	if slices.Contains(paths, path) {
		return path
	}
	return cmp.Or(spellings[path], shape.Nearest(path, paths), shape.Nearest(top, paths))
}

// driftPaths goes no further than a list or a map, each of which drifts as one field.
func driftPaths(prefix string, fields []schemas.Field) (paths []string) {
	for _, field := range fields {
		paths = append(paths, prefix+field.Name)
		if !field.List {
			paths = append(paths, driftPaths(prefix+field.Name+".", field.Fields)...)
		}
	}
	return paths
}
