package cli

import (
	"fmt"
	"slices"

	"github.com/kedge/kedge/internal/fieldpath"
	"github.com/kedge/kedge/internal/manifest"
	"github.com/kedge/kedge/internal/model"
	"github.com/kedge/kedge/internal/object"
)

// verdict is all that validate has to say of one object.
type verdict struct {
	document manifest.Document
	// admitted has the object's namespace and defaults. It is nil if its kind refuses it.
	admitted         *object.Object
	errors, warnings model.Problems
}

func (v *verdict) fail(at fieldpath.Path, format string, args ...any) {
	v.note(true, at, format, args...)
}

func (v *verdict) warn(at fieldpath.Path, format string, args ...any) {
	v.note(false, at, format, args...)
}

// note records an error if the problem is certain, and a warning if not.
func (v *verdict) note(certain bool, at fieldpath.Path, format string, args ...any) {
	list, problem := &v.warnings, model.Problem{Field: at.String(), Message: fmt.Sprintf(format, args...)}
	if certain {
		list = &v.errors
	}
	if !slices.Contains(*list, problem) {
		*list = append(*list, problem)
	}
}
