package model

import (
	"time"

	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/internal/shape"
	"github.com/kedge/kedge/schemas"
)

var hold = builtin{
	kind:   schemas.Kind{Group: "kedge.io", Kind: "Hold", Plural: "holds", Versions: []string{"v1alpha1"}},
	schema: holdSchema, check: checkHold,
	columns: []schemas.Column{
		textColumn("KIND", ".spec.target.kind"),
		textColumn("IN-NAMESPACE", ".spec.target.namespace"),
		textColumn("TARGET", ".spec.target.name"),
		textColumn("UNTIL", ".spec.until"),
		textColumn("REASON", ".spec.reason"),
	},
}

func holdSchema(string) shape.Schema {
	target := shape.Object(shape.Fields{"group": shape.Name, "kind": shape.Name, "namespace": shape.String, "name": shape.Name}, "group", "kind", "name")
	return withSpec(shape.Object(shape.Fields{"target": target, "until": shape.String, "reason": shape.Name}, "target", "until", "reason"))
}

// Lapsed warns of a Hold that is over. That is no error, or a folder that had one in it could not
// be applied again.
func Lapsed(o *object.Object, now time.Time) Problems {
	until, err := time.Parse(time.RFC3339, object.String(o, "spec", "until"))
	if o.GroupVersionKind().GroupKind() != hold.kind.GroupKind() || err != nil || until.After(now) {
		return nil
	}
	return Problems{{"spec.until", "is in the past, so this hold protects nothing"}}
}

func checkHold(o *object.Object, found *findings) {
	text, given := object.Value(o, "spec", "until").(string)
	if _, err := time.Parse(time.RFC3339, text); given && err != nil {
		found.fail(specPath.Child("until"), "%.80q is not a time; write it as 2030-01-02T15:04:05Z", text)
	}
}
