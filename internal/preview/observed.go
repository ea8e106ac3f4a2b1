package preview

import (
	"slices"
	"strings"

	"github.com/kedge/kedge/internal/fieldpath"
	"github.com/kedge/kedge/internal/mask"
)

// Observed is a resource that kedge does not control yet, beside its declaration.
type Observed struct {
	Object       Object `json:"object"`
	Root         Object `json:"root,omitzero"`
	ExternalName string `json:"externalName,omitempty"`
	// TakenOver says that the manifests give kedge control of it.
	TakenOver bool `json:"takenOver,omitempty"`
	// Fields are what control would change: Before is in the cloud, and After is declared.
	Fields []Field `json:"fields,omitempty"`
	// Missing says that the cloud has no such resource.
	Missing bool `json:"missing,omitempty"`
	// Error says why it could not be compared, and Restricted that the caller may not have it read.
	Error      string `json:"error,omitempty"`
	Restricted bool   `json:"restricted,omitempty"`
}

// Differs reports whether control would change anything.
func (o Observed) Differs() bool { return o.Missing || len(o.Fields) > 0 }

// Values returns how one dotted field of a resource would change. It is never empty.
func (m Masker) Values(field string, before, after any) []Field {
	c, at := comparison{Masker: m}, fieldpath.Of(strings.Split(field, ".")...)
	if key, isTag := strings.CutPrefix(field, "tags."); isTag {
		at = fieldpath.Of("tags", key)
	}
	// No Secret of kedge's need hold what the cloud has, so its look counts too.
	c.walk(at, mask.Value("", before), mask.Value("", after), slices.ContainsFunc(strings.Split(field, "."), func(name string) bool { return c.hides(at, name) }))
	if len(c.fields) == 0 {
		// A password differs, and neither side can be shown.
		return []Field{{Path: at.String(), Before: Masked, After: Masked}}
	}
	return c.fields
}

// Reveals reports whether a text has one of the secrets in it.
func (m Masker) Reveals(text string) bool { return m.reveals(text) }
