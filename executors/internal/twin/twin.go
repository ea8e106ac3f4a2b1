// Package twin derives the namespaced kinds of Crossplane v2 from their cluster-scoped ones.
package twin

import (
	"slices"
	"strings"

	"github.com/kedge/kedge/executors"
	"github.com/kedge/kedge/schemas"
)

// Namespaced returns the kind as Upbound's ".m." group serves it: namespaced, in the given
// versions, using a ClusterProviderConfig by default and referring to other namespaced kinds.
func Namespaced(kind executors.Kind, versions ...string) executors.Kind {
	twin := kind
	twin.Schema.Group, twin.Schema.Versions, twin.Schema.Namespaced = namespacedGroup(kind.Schema.Group), versions, true
	twin.Schema.Config.Group, twin.Schema.Config.Kind = namespacedGroup(kind.Schema.Config.Group), "ClusterProviderConfig"
	twin.Schema.Fields = namespacedFields(kind.Schema.Fields)
	return twin
}

func namespacedGroup(group string) string {
	return strings.TrimSuffix(group, ".upbound.io") + ".m.upbound.io"
}

func namespacedFields(fields []schemas.Field) []schemas.Field {
	twins := slices.Clone(fields)
	for i := range twins {
		field := &twins[i]
		if field.Fields = namespacedFields(field.Fields); field.ListIn != nil {
			// No version of the twin has this name, so a list of one is taken and stored as an object.
			field.ListIn = []string{"cluster-scoped"}
		}
		if field.Reference != nil {
			reference := *field.Reference
			reference.Target.Group = namespacedGroup(reference.Target.Group)
			field.Reference = &reference
		}
	}
	return twins
}
