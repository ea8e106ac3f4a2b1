// Package model holds the built-in kinds and those of XRDs, and decides whether an object is valid
// for its kind. Nothing here does I/O.
package model

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kedge/kedge/internal/shape"
	"github.com/kedge/kedge/schemas"
)

// Catalog is a fixed set of kinds. It is safe for concurrent use, so long as nobody changes the
// kinds that it was given or returns.
type Catalog struct {
	kinds   []*schemas.Kind
	entries map[schema.GroupKind]entry
}

type entry struct {
	kind *schemas.Kind
	// checkers compile each served version's schema at its first use.
	checkers map[string]func() (*shape.Checker, error)
}

func newEntry(kind schemas.Kind) entry {
	e := entry{kind: &kind, checkers: map[string]func() (*shape.Checker, error){}}
	for _, version := range kind.Versions {
		e.checkers[version] = sync.OnceValues(func() (*shape.Checker, error) {
			root, err := objectSchema(&kind, version)
			if err != nil {
				return nil, err
			}
			return shape.Compile(root)
		})
	}
	return e
}

// builtinEntries are shared, so that a new catalog does not compile them again.
var builtinEntries = sync.OnceValue(func() []entry { return newEntries(builtinKinds()) })

func newEntries(kinds []schemas.Kind) []entry {
	entries := make([]entry, len(kinds))
	for i, kind := range kinds {
		entries[i] = newEntry(kind)
	}
	return entries
}

// NewCatalog returns the built-in kinds and these. Where two in a group share a kind or a plural,
// the earlier one wins. It is cheap: a schema is compiled when it is first needed.
func NewCatalog(kinds ...schemas.Kind) *Catalog {
	c := &Catalog{entries: map[schema.GroupKind]entry{}}
	plurals := map[schema.GroupResource]bool{}
	for _, e := range slices.Concat(builtinEntries(), newEntries(kinds)) {
		plural := schema.GroupResource{Group: e.kind.Group, Resource: e.kind.Plural}
		if plurals[plural] || c.Kind(e.kind.GroupKind()) != nil {
			continue
		}
		c.kinds, c.entries[e.kind.GroupKind()], plurals[plural] = append(c.kinds, e.kind), e, true
	}
	return c
}

// Kinds returns every kind: the built-in ones, then the others in the order given.
func (c *Catalog) Kinds() []*schemas.Kind { return slices.Clone(c.kinds) }

// Kind returns the kind, or nil if it is unknown.
func (c *Catalog) Kind(gk schema.GroupKind) *schemas.Kind { return c.entries[gk].kind }

// Find returns the kind that serves a manifest's apiVersion and kind. Its error is Problems, and
// names what was most likely meant.
func (c *Catalog) Find(apiVersion, kind string) (*schemas.Kind, error) {
	gv, err := schema.ParseGroupVersion(apiVersion)
	if err != nil || gv.Version == "" {
		return nil, Problems{{"apiVersion", fmt.Sprintf("%.80q is not valid; write it as group/version", apiVersion)}}
	}
	found := c.Kind(gv.WithKind(kind).GroupKind())
	if found == nil {
		return nil, Problems{c.unknownKind(gv, kind)}
	}
	if !slices.Contains(found.Versions, gv.Version) {
		return nil, Problems{{"apiVersion", fmt.Sprintf("%s has no version %.80q; use %s", kind, gv.Version, strings.Join(found.Versions, " or "))}}
	}
	return found, nil
}

func (c *Catalog) unknownKind(gv schema.GroupVersion, kind string) Problem {
	var inGroup, namesakes []string
	vendor := false
	for _, known := range c.kinds {
		if known.Group == gv.Group {
			inGroup = append(inGroup, known.Kind)
		}
		if known.Kind == kind {
			namesakes = append(namesakes, known.Storage().GroupVersion().String())
		}
		vendor = vendor || known.Definition == nil && domain(known.Group) == domain(gv.Group)
	}
	unknown := fmt.Sprintf("unknown kind %.80q in %.120s", kind, gv)
	advice := "if it is a claim or a composite, apply its CompositeResourceDefinition (XRD) first"
	if vendor {
		advice = "kedge has no such kind"
	}
	if near := shape.Nearest(kind, inGroup); near != "" {
		return Problem{"kind", fmt.Sprintf("%s; did you mean %s?", unknown, near)}
	}
	if len(namesakes) > 0 {
		if near := shape.Nearest(gv.String(), namesakes); near != "" {
			namesakes = []string{near}
		}
		return Problem{"apiVersion", fmt.Sprintf("%s; did you mean apiVersion %s? If not, %s", unknown, strings.Join(namesakes, " or "), advice)}
	}
	if len(inGroup) > 0 {
		advice += "; that group has " + strings.Join(inGroup, ", ")
	}
	return Problem{"kind", unknown + "; " + advice}
}

// domain returns the last two labels of a group, which tell whose it is.
func domain(group string) string {
	labels := strings.Split(group, ".")
	return strings.Join(labels[max(len(labels)-2, 0):], ".")
}
