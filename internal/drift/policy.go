package drift

import (
	"cmp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Policy is the spec of a DriftPolicy. The zero value is what holds without one.
type Policy struct {
	Selector Selector `json:"selector,omitzero"`
	// Mode is Repair or Report, for changes to declared fields.
	Mode Handling `json:"mode,omitempty"`
	// IgnoreFields are paths under forProvider that others may change.
	IgnoreFields []string `json:"ignoreFields,omitempty"`
	// GracePeriod is how long a drift stands before it is repaired.
	GracePeriod metav1.Duration `json:"gracePeriod,omitzero"`
	// MaxStaleness is the time between sweeps, whatever the feed's health.
	MaxStaleness metav1.Duration `json:"maxStaleness,omitzero"`
	// Undeclared is Report, Ignore or Revert, for changes to fields that the spec leaves out.
	Undeclared Handling `json:"undeclared,omitempty"`
	// Vanished is Recreate or Wait, for a resource that is deleted behind kedge's back.
	Vanished Handling `json:"vanished,omitempty"`
}

// Handling is what is done about one sort of change.
type Handling string

// The ways to handle a change.
const (
	Repair   Handling = "Repair"
	Report   Handling = "Report"
	Ignore   Handling = "Ignore"
	Revert   Handling = "Revert"
	Recreate Handling = "Recreate"
	Wait     Handling = "Wait"
)

// Selector picks managed resources. Each part that is set must match, and an empty one picks all.
type Selector struct {
	// Kinds are written "Instance", or with their group, "Instance.rds.aws.upbound.io".
	Kinds []string `json:"kinds,omitempty"`
	// Namespaces match a resource's own, or else its claim's.
	Namespaces  []string          `json:"namespaces,omitempty"`
	MatchLabels map[string]string `json:"matchLabels,omitempty"`
}

// Matches reports whether the selector picks a resource.
func (s Selector) Matches(kind schema.GroupKind, namespace string, labels map[string]string) bool {
	for key, want := range s.MatchLabels {
		if value, present := labels[key]; !present || value != want {
			return false
		}
	}
	isKind := func(name string) bool {
		return strings.EqualFold(name, kind.Kind) || strings.EqualFold(name, kind.String())
	}
	return (len(s.Kinds) == 0 || slices.ContainsFunc(s.Kinds, isKind)) && (len(s.Namespaces) == 0 || slices.Contains(s.Namespaces, namespace))
}

// With returns what holds for a resource that both policies select. Where they disagree, kedge
// looks as often and writes as little as either asks, so their order does not matter.
func (p Policy) With(other Policy) Policy {
	staleness := min(cmp.Or(p.MaxStaleness.Duration, other.MaxStaleness.Duration), cmp.Or(other.MaxStaleness.Duration, p.MaxStaleness.Duration))
	either := func(a, b Handling, byPreference ...Handling) Handling {
		if at := slices.IndexFunc(byPreference, func(h Handling) bool { return h == a || h == b }); at >= 0 {
			return byPreference[at]
		}
		return ""
	}
	return Policy{
		Mode:         either(p.Mode, other.Mode, Report, Repair),
		Undeclared:   either(p.Undeclared, other.Undeclared, Report, Ignore, Revert),
		Vanished:     either(p.Vanished, other.Vanished, Wait, Recreate),
		IgnoreFields: slices.Compact(slices.Sorted(slices.Values(slices.Concat(p.IgnoreFields, other.IgnoreFields)))),
		GracePeriod:  metav1.Duration{Duration: max(p.GracePeriod.Duration, other.GracePeriod.Duration)},
		MaxStaleness: metav1.Duration{Duration: staleness},
	}
}
