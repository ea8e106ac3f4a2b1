package cli

import (
	"regexp"
	"strings"

	"github.com/kedge/kedge/internal/lineage"
	"github.com/kedge/kedge/internal/object"
)

// heldByDependent finds the kind and the name in what an executor says of a delete that it holds back.
var heldByDependent = regexp.MustCompile(`waiting for (\S+ \S+), which depends on it`)

// unlessHeldFromOutside counts an object as stuck while it waits for one that was not asked to go.
// Whoever has said not to wait should not be kept for something that may never happen.
func unlessHeldFromOutside(judge goal, asked []*lineage.Node) goal {
	going := map[string]bool{}
	for _, tree := range asked {
		for _, n := range tree.BottomUp() {
			going[n.Resource.Kind+" "+strings.TrimPrefix(n.Namespace+"/"+n.Name, "/")] = true
		}
	}
	return func(look lineage.Lookup) ([]report, bool) {
		reports, complete := judge(look)
		for i, r := range reports {
			if dependent := heldByDependent.FindStringSubmatch(r.state.Message); dependent != nil && !going[dependent[1]] {
				reports[i].state.Level = object.Stuck
			}
		}
		return reports, complete
	}
}
