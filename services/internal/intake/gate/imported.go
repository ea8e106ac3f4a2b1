package gate

import (
	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/internal/survey"
	"github.com/kedge/kedge/schemas"
	"github.com/kedge/kedge/services/internal/access"
)

// authorizeImport keeps an import's annotations to those who may look at the whole account. With them,
// a claim could adopt or read any resource that its Composition's credentials reach.
func authorizeImport(rights access.Rights, kind *schemas.Kind, before, after *object.Object) error {
	if kind.Definition == nil {
		return nil
	}
	for _, name := range []string{object.ImportedAnnotation, object.ObserveOnlyAnnotation} {
		value := object.Annotation(after, name)
		if value != "" && (before == nil || value != object.Annotation(before, name)) && !rights.Allow(access.Action{Verb: "post", Path: survey.Path}) {
			return Denial("only an administrator may set the annotation " + name + "; ask one to apply this first")
		}
	}
	return nil
}
