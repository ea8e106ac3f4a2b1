package model

import (
	"strconv"

	"github.com/kedge/kedge/internal/fieldpath"
	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/internal/shape"
	"github.com/kedge/kedge/schemas"
)

var compositionRevision = builtin{
	kind: schemas.Kind{
		Group: extensionsGroup, Kind: "CompositionRevision", Plural: "compositionrevisions",
		ShortNames: []string{"comprev"}, Versions: []string{"v1", "v1beta1"},
	},
	schema: func(string) shape.Schema { return withSpec(shape.AnyObject) },
	check: func(_ *object.Object, found *findings) {
		found.fail(fieldpath.Of("kind"), "kedge makes a CompositionRevision of each edit of a Composition; apply the Composition instead")
	},
	columns: []schemas.Column{
		textColumn("REVISION", ".spec.revision"),
		textColumn("XR-KIND", ".spec.compositeTypeRef.kind"),
		textColumn("XR-APIVERSION", ".spec.compositeTypeRef.apiVersion"),
	},
}

// checkRollout refuses what would send an edit to more composites than was meant.
func checkRollout(composition *object.Object, found *findings) {
	at := fieldpath.Of("metadata", "annotations")
	if canary, given := object.Value(composition, "metadata", "annotations", object.CanaryAnnotation).(string); given {
		if _, err := object.ParseCanary(canary); err != nil {
			found.fail(at.Child(object.CanaryAnnotation), `must be a number of composites, such as "3", or a label selector, such as stage=dev`)
		}
	}
	for _, name := range []string{object.PromoteAnnotation, object.StopAnnotation} {
		if text := object.Annotation(composition, name); text != "" {
			if number, err := strconv.Atoi(text); err != nil || number < 1 {
				found.fail(at.Child(name), "must be the number of a revision; `kedge rollout status` shows them")
			}
		}
	}
}
