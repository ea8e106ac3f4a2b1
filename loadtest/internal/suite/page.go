package suite

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/kedge/kedge/executors"
	"github.com/kedge/kedge/schemas"
)

const pageHead = `# %s kinds

Generated from the code and its tests; [Architecture](../architecture.md#adding-a-kind) has the command.
[The cloud's own page](../reference/%s.md) has credentials, the audit feed and how the kinds behave, and
[examples/%[2]s](../../examples/%[2]s) has a manifest of each. None has been run against a real account.

Each Upbound kind is also served namespaced, in its ` + "`.m.`" + ` group. A field that is not listed is refused by name.
"Tested on" is where the kind went through its whole life: create, edit, repair, adopt and delete.

| Kind | A sweep costs | Tested on |
|---|---|---|
`

var cloudTitles = map[string]string{"aws": "AWS", "gcp": "GCP", "azure": "Azure"}

func (c Cloud) page(provider executors.Provider) string {
	kinds := slices.DeleteFunc(slices.Clone(provider.Kinds), func(kind executors.Kind) bool { return kind.Schema.Namespaced })
	slices.SortFunc(kinds, func(a, b executors.Kind) int {
		return cmp.Or(cmp.Compare(a.Schema.Group, b.Schema.Group), cmp.Compare(a.Schema.Kind, b.Schema.Kind))
	})
	var page strings.Builder
	fmt.Fprintf(&page, pageHead, cloudTitles[provider.Name], provider.Name)
	for _, kind := range kinds {
		title := titleOf(kind.Schema)
		fmt.Fprintf(&page, "| [%s](#%s) | %s | %s |\n", title, strings.ToLower(strings.ReplaceAll(title, " ", "-")), kind.SweepCost, c.Cases[Name(kind.Schema)].grounds())
	}
	for _, kind := range kinds {
		describeKind(&page, kind.Schema)
	}
	return page.String()
}

func titleOf(kind schemas.Kind) string {
	service, _, _ := strings.Cut(kind.Group, ".")
	return service + " " + kind.Kind
}

func (c Case) grounds() string {
	grounds := slices.Clone(c.On)
	for i, ground := range grounds {
		if slices.Contains(c.NoEditOn, ground) {
			grounds[i] += " (no edit)"
		}
	}
	return strings.Join(grounds, ", ")
}

func describeKind(page *strings.Builder, kind schemas.Kind) {
	fmt.Fprintf(page, "\n## %s\n\n`%s`, in %s.\n\n", titleOf(kind), kind.Group, strings.Join(slices.Sorted(slices.Values(kind.Versions)), ", "))
	fields := kind.Fields
	for _, line := range []struct {
		label string
		names []string
	}{
		{"Fields", declarable(fields, kind.TagsAt)},
		{"Needed to create", pathsWhere(fields, "", func(f schemas.Field) bool { return f.Required })},
		{"Fixed at creation", pathsWhere(fields, "", func(f schemas.Field) bool { return f.Immutable })},
		{"Take a Ref or Selector", pathsWhere(fields, "", func(f schemas.Field) bool { return f.Reference != nil })},
		{"Status only", pathsWhere(fields, "", func(f schemas.Field) bool { return f.Output })},
	} {
		if len(line.names) > 0 {
			fmt.Fprintf(page, "- **%s:** `%s`\n", line.label, strings.Join(line.names, "`, `"))
		}
	}
}

// declarable writes an object's members in braces after its name.
func declarable(fields []schemas.Field, tagsAt string) (names []string) {
	for _, field := range fields {
		switch {
		case field.Output:
		case field.Name == "tags" && tagsAt != "":
			names = append(names, tagsAt)
		case len(field.Fields) > 0:
			names = append(names, field.Name+"{"+strings.Join(declarable(field.Fields, ""), ", ")+"}")
		default:
			names = append(names, field.Name)
		}
	}
	slices.Sort(names)
	return names
}

func pathsWhere(fields []schemas.Field, prefix string, matches func(schemas.Field) bool) (paths []string) {
	for _, field := range fields {
		if matches(field) {
			paths = append(paths, prefix+field.Name)
		} else {
			paths = append(paths, pathsWhere(field.Fields, prefix+field.Name+".", matches)...)
		}
	}
	slices.Sort(paths)
	return paths
}
