// Package object reads and writes the parts that all of kedge's objects share.
package object

import "strings"

// Labels and annotations, under the names that Crossplane gives them.
const (
	ExternalNameAnnotation = "crossplane.io/external-name"
	PausedAnnotation       = "crossplane.io/paused"
	ResourceNameAnnotation = "crossplane.io/composition-resource-name"

	CompositeLabel      = "crossplane.io/composite"
	ClaimNameLabel      = "crossplane.io/claim-name"
	ClaimNamespaceLabel = "crossplane.io/claim-namespace"
)

// Finalizer holds a claim, composite or managed resource until what it made has been dealt with.
const Finalizer = "kedge.io/teardown"

// DefaultNamespace is where a namespaced object goes when it names none.
const DefaultNamespace = "default"

// The longest name that an object may have, and the longest that also fits in a label.
const (
	MaxName  = 253
	MaxLabel = 63
)

// Suffixed joins a stem and a suffix with a hyphen, shortening the stem so that the name fits.
func Suffixed(stem, suffix string, longest int) string {
	return strings.TrimRight(stem[:min(len(stem), longest-len(suffix)-1)], "-.") + "-" + suffix
}

// Plural returns the plural of a kind's name, as Kubernetes' API spells it.
func Plural(kind string) string {
	name := strings.ToLower(kind)
	switch {
	case strings.HasSuffix(name, "s"):
		return name + "es"
	case strings.HasSuffix(name, "y") && !strings.HasSuffix(name, "ay") && !strings.HasSuffix(name, "ey"):
		return strings.TrimSuffix(name, "y") + "ies"
	}
	return name + "s"
}
