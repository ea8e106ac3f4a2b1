package model

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/internal/shape"
	"github.com/kedge/kedge/schemas"
)

var resourceQuota = builtin{
	kind: schemas.Kind{Kind: "ResourceQuota", Plural: "resourcequotas", ShortNames: []string{"quota"}, Versions: []string{"v1"}, Namespaced: true},
	schema: func(string) shape.Schema {
		return withSpec(shape.Object(shape.Fields{"hard": shape.Map(shape.Schema{XIntOrString: true})}, "hard"))
	},
	check:   checkQuota,
	columns: []schemas.Column{textColumn("LIMITS", ".spec.hard")},
}

var countedWithoutGroup = []string{string(schemas.Claim), string(schemas.Composite), string(schemas.Managed), "secrets"}

// maxQuantityLength spares the parser an exponent such as 1e999999999.
const maxQuantityLength = 10

func checkQuota(o *object.Object, found *findings) {
	for name, value := range object.Map(o, "spec", "hard") {
		at := specPath.Child("hard").Child(name)
		// A kind with a group may be defined later. Anything else would limit nothing, and say nothing.
		if counted, isCount := strings.CutPrefix(name, "count/"); !isCount || !strings.Contains(counted, ".") && !slices.Contains(countedWithoutGroup, counted) {
			found.fail(at, "kedge limits only numbers of objects; write count/claim, count/managed or count/PLURAL.GROUP")
		}
		if text, isText := value.(string); isText {
			if len(text) > maxQuantityLength || strings.ContainsAny(text, "eE-") {
				found.fail(at, "must be a whole number")
			} else if _, err := resource.ParseQuantity(text); err != nil {
				found.fail(at, "must be a whole number")
			}
		}
	}
}
