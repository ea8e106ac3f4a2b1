package model

import (
	"slices"
	"strings"

	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/schemas"
)

func textColumn(name, path string) schemas.Column {
	return schemas.Column{Name: name, Type: "string", JSONPath: path}
}

func conditionPath(conditionType string) string {
	return ".status.conditions[?(@.type=='" + conditionType + "')]"
}

func conditionColumn(conditionType string) schemas.Column {
	return textColumn(strings.ToUpper(conditionType), conditionPath(conditionType)+".status")
}

// Columns returns the columns that stand between NAME and AGE.
func Columns(k *schemas.Kind) []schemas.Column {
	var own schemas.Column
	switch {
	case k.Class == schemas.Managed:
		own = textColumn("EXTERNAL-NAME", ".metadata.annotations."+strings.ReplaceAll(object.ExternalNameAnnotation, ".", `\.`))
	case k.Class == schemas.Claim:
		own = textColumn("CONNECTION-SECRET", ".spec.writeConnectionSecretToRef.name")
	case k.Class == schemas.Composite && k.Definition.Legacy:
		own = textColumn("COMPOSITION", ".spec.compositionRef.name")
	case k.Class == schemas.Composite:
		own = textColumn("COMPOSITION", ".spec.crossplane.compositionRef.name")
	case k.Class == schemas.ProviderConfig:
		return []schemas.Column{
			conditionColumn(object.Ready), textColumn("ACCOUNT", ".status.account"), textColumn("MESSAGE", conditionPath(object.Ready)+".message"),
		}
	default:
		if plain := findBuiltin(k.GroupKind()); plain != nil {
			return slices.Clone(plain.columns)
		}
		return nil
	}
	message := schemas.Column{Name: "MESSAGE", Type: "string", JSONPath: conditionPath(object.Synced) + ".message", Wide: true}
	columns := []schemas.Column{conditionColumn(object.Ready), conditionColumn(object.Synced), own}
	if k.Definition != nil {
		columns = append(columns, k.Definition.Columns...)
	}
	if k.Class == schemas.Managed {
		columns = append(columns,
			schemas.Column{Name: "DRIFT", Type: "string", JSONPath: conditionPath(object.Drifted) + ".reason", Wide: true},
			schemas.Column{Name: "HELD", Type: "string", JSONPath: conditionPath(object.Held) + ".message", Wide: true})
	}
	return append(columns, message)
}

// Categories returns the names that select the kind together with others, as in `get managed`.
func Categories(k *schemas.Kind) []string {
	switch {
	case k.Class == schemas.Managed && k.Cloud != "":
		return []string{"crossplane", string(schemas.Managed), k.Cloud}
	case k.Class == schemas.Managed || k.Class == schemas.ProviderConfig:
		return []string{"crossplane", string(k.Class)}
	case k.Class == schemas.Claim || k.Class == schemas.Composite:
		// Clients tell a kind's class by its categories, so an XRD cannot claim another's.
		own := slices.DeleteFunc(slices.Clone(k.OwnCategories), func(name string) bool {
			return slices.Contains([]schemas.Class{schemas.Claim, schemas.Composite, schemas.Managed, schemas.ProviderConfig}, schemas.Class(name))
		})
		return append([]string{string(k.Class)}, own...)
	case k.Group == extensionsGroup || k.Group == packagesGroup || k.Group == protectionGroup:
		return []string{"crossplane"}
	default:
		return nil
	}
}
