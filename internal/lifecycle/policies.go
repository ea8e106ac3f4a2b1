package lifecycle

import "slices"

// Policies is what a spec allows kedge to do in the cloud. Reading is always allowed.
type Policies struct {
	Create, Update, Delete bool
	// Paused is an empty list of management policies.
	Paused bool
}

// ParsePolicies combines spec.managementPolicies, which is nil when absent, with
// spec.deletionPolicy. Where the two disagree about deleting, the resource is kept.
func ParsePolicies(management []string, deletion string) Policies {
	allows := func(action string) bool {
		return management == nil || slices.Contains(management, "*") || slices.Contains(management, action)
	}
	return Policies{
		Create: allows("Create"),
		Update: allows("Update"),
		Delete: allows("Delete") && deletion != "Orphan",
		Paused: management != nil && len(management) == 0,
	}
}
