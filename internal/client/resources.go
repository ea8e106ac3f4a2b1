package client

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kedge/kedge/internal/model"
	"github.com/kedge/kedge/internal/shape"
	"github.com/kedge/kedge/schemas"
)

// Resource is a kind that the server serves, in the version that requests for it will use.
type Resource struct {
	schema.GroupVersionKind
	// Versions are all the served versions, the preferred one first.
	Versions               []string
	Plural                 string
	ShortNames, Categories []string
	Namespaced             bool
}

// Is reports whether the kind is of that class.
func (r *Resource) Is(class schemas.Class) bool { return slices.Contains(r.Categories, string(class)) }

// Reconciled reports whether the kind's objects make other things, and so become Ready and Synced.
func (r *Resource) Reconciled() bool {
	return r.Is(schemas.Claim) || r.Is(schemas.Composite) || r.Is(schemas.Managed)
}

// FullName is the name that selects this kind alone, such as instance.rds.aws.upbound.io.
func (r *Resource) FullName() string { return strings.ToLower(r.GroupKind().String()) }

func (r *Resource) ownNames() []string { return []string{r.Plural, strings.ToLower(r.Kind)} }

func (r *Resource) names() []string { return append(r.ownNames(), r.ShortNames...) }

func (r *Resource) inVersion(version string) *Resource {
	other := *r
	other.Version = version
	return &other
}

// Resources are the kinds that a server serves.
type Resources []*Resource

// Kind returns the kind in its preferred version, or nil.
func (r Resources) Kind(kind schema.GroupKind) *Resource {
	for _, resource := range r {
		if resource.GroupKind() == kind {
			return resource
		}
	}
	return nil
}

// Find returns the kind and version that a manifest names. Its error is model.Problems, and
// names what was most likely meant.
func (r Resources) Find(apiVersion, kind string) (*Resource, error) {
	wanted := schema.FromAPIVersionAndKind(apiVersion, kind)
	if found := r.Kind(wanted.GroupKind()); found != nil && slices.Contains(found.Versions, wanted.Version) {
		return found.inVersion(wanted.Version), nil
	}
	kinds := make([]schemas.Kind, len(r))
	for i, resource := range r {
		kinds[i] = schemas.Kind{Group: resource.Group, Kind: resource.Kind, Plural: resource.Plural, Versions: resource.Versions}
		if resource.Is(schemas.Claim) || resource.Is(schemas.Composite) {
			kinds[i].Definition = &schemas.Definition{}
		}
	}
	if _, err := model.NewCatalog(kinds...).Find(apiVersion, kind); err != nil {
		return nil, err
	}
	return nil, model.Problems{{Field: "kind", Message: "the server is older than this program, and does not serve it"}}
}

// classCategories are good names even while no XRD has put a kind in them.
var classCategories = []string{string(schemas.Claim), string(schemas.Composite), string(schemas.Managed)}

// Match returns every kind that a name on a command line can mean. The name is a category, or a
// kind, plural or short name that a version and the start of a group may follow: instance.rds.aws.
func (r Resources) Match(name string) (Resources, error) {
	word, qualifier, _ := strings.Cut(strings.ToLower(name), ".")
	category := word
	if singular := strings.TrimSuffix(word, "s"); slices.Contains(classCategories, singular) {
		category = singular
	}
	// As in kubectl, a kind's own name comes before another's short name: App is not Argo CD's Application.
	taken := qualifier == "" && slices.ContainsFunc(r, func(resource *Resource) bool { return slices.Contains(resource.ownNames(), word) })
	var exact, loose Resources
	for _, resource := range r {
		named := slices.Contains(resource.ownNames(), word) || !taken && slices.Contains(resource.ShortNames, word)
		if qualifier == "" && (named || slices.Contains(resource.Categories, category)) {
			exact = append(exact, resource)
		}
		if qualifier == "" || !named {
			continue
		}
		group := qualifier
		if version, rest, _ := strings.Cut(qualifier, "."); slices.Contains(resource.Versions, version) {
			resource, group = resource.inVersion(version), rest
		}
		if resource.Group == group {
			exact = append(exact, resource)
		} else if group == "" || strings.HasPrefix(resource.Group, group+".") {
			loose = append(loose, resource)
		}
	}
	switch {
	case len(exact) > 0 || qualifier == "" && slices.Contains(classCategories, category):
		return exact, nil
	case len(loose) > 0:
		return loose, nil
	}
	return nil, r.unknownName(name, word)
}

func (r Resources) unknownName(name, word string) error {
	var namesakes []string
	for _, resource := range r {
		if slices.Contains(resource.names(), word) {
			namesakes = append(namesakes, resource.FullName())
		}
	}
	if near := shape.Nearest(word, r.Names()); len(namesakes) == 0 && near != "" {
		namesakes = []string{near}
	}
	if len(namesakes) > 0 {
		return fmt.Errorf("the server has no kind %q; did you mean %s?", name, strings.Join(namesakes, " or "))
	}
	return fmt.Errorf("the server has no kind %q; if it is a claim or a composite, apply its CompositeResourceDefinition (XRD) first", name)
}

// Names returns, in order, every name without a group that Match takes.
func (r Resources) Names() []string {
	names := slices.Clone(classCategories)
	for _, resource := range r {
		names = append(append(names, resource.names()...), resource.Categories...)
	}
	slices.Sort(names)
	return slices.Compact(names)
}
