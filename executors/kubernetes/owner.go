package kubernetes

import (
	"context"

	"github.com/kedge/kedge/executors"
)

// managerPrefix begins the name of each of kedge's field managers, as it does its user agent.
const managerPrefix = "kedge-"

// ownership is how the executor tells what an object made from what merely has its name.
type ownership struct {
	Tags map[string]string `json:"tags,omitzero" kedge:"output"`
}

// mark is the owner that a resource is to bear. One that was adopted bears none.
func (o ownership) mark() string { return o.Tags[executors.OwnerTag] }

// ownedBy reports the mark that a resource bears. One without any that has taken the place of
// the one last seen is a stranger's, and not ours with its mark removed.
func ownedBy(mark string, want ownership, replaced bool) ownership {
	if mark == "" && replaced && want.mark() != "" {
		mark = "unknown"
	}
	if mark == "" {
		return ownership{}
	}
	return ownership{map[string]string{executors.OwnerTag: mark}}
}

// markedOnWrite is the Tag call of a kind whose only tag, the owner's, goes with every write. A kind
// without one would take any resource that it found after an interrupted create for its own.
func markedOnWrite[T any](context.Context, *cluster, executors.Resource[T], T, map[string]string, []string) error {
	return nil
}

// policies are read only to know whether an object could harm what it finds.
type policies struct {
	ManagementPolicies []string `json:"managementPolicies,omitzero" kedge:"option"`
}

func (p policies) harmless() bool {
	for _, policy := range p.ManagementPolicies {
		if policy == "*" || policy == "Update" || policy == "Delete" {
			return false
		}
	}
	return p.ManagementPolicies != nil
}

// readingEach is the List of a kind whose Read compares nothing when it is given no inputs.
func readingEach[T any](read func(context.Context, *cluster, executors.Resource[T]) (*executors.Observation[T], error)) func(context.Context, *cluster, []executors.Resource[T]) ([]executors.Observation[T], error) {
	return func(ctx context.Context, c *cluster, resources []executors.Resource[T]) (all []executors.Observation[T], err error) {
		for _, r := range resources {
			switch found, err := read(ctx, c, r); {
			case found != nil:
				all = append(all, *found)
			case err != nil && executors.AsError(err).Class != executors.Refused && executors.AsError(err).Class != executors.Invalid:
				return nil, err
			}
		}
		return all, nil
	}
}
