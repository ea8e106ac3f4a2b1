package cli

import (
	"github.com/kedge/kedge/internal/client"
	"github.com/kedge/kedge/internal/object"
)

// allSettled is reached when the applied objects, and all beneath them, are Ready and Synced.
func allSettled(applied []found, resources client.Resources) goal {
	existed := map[string]bool{}
	return func(look lookup) (reports []report, complete bool) {
		complete = true
		for _, root := range applied {
			tree := growTree(root.Ref, resources, look)
			// A watch can be behind the write, and still show the last spec as settled.
			if tree.object != nil && tree.object.GetUID() == root.object.GetUID() && tree.object.GetGeneration() >= root.object.GetGeneration() {
				existed[root.Key()] = true
			} else if existed[root.Key()] {
				reports = append(reports, report{root.Key(), tree.title(), state{stalled, "Deleted", "apply it again to bring it back"}})
				continue
			} else {
				complete = false
				continue
			}
			for _, n := range tree.bottomUp() {
				complete = complete && !n.unread
				if n.object != nil && n.Resource.Reconciled() {
					reports = append(reports, report{n.Key(), n.title(), n.state()})
				}
			}
		}
		return reports, complete
	}
}

// allGone is reached when the nodes' objects are gone. A new one of the same name does not count.
func allGone(doomed []*node) goal {
	return func(look lookup) (reports []report, complete bool) {
		complete = true
		for _, was := range doomed {
			o, known := look(was.Ref)
			switch {
			case !known:
				complete = false
			case o == nil || o.GetUID() != was.object.GetUID():
				reports = append(reports, report{was.Key(), was.title(), state{well, "Gone", ""}})
			default:
				reports = append(reports, report{was.Key(), was.title(), leavingState(&node{Ref: was.Ref, object: o})})
			}
		}
		return reports, complete
	}
}

func leavingState(n *node) state {
	if object.Deleting(n.object) && n.Resource.Reconciled() {
		return n.state()
	}
	return state{underWay, object.ReasonDeleting, ""}
}
