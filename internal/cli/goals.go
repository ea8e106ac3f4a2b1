package cli

import (
	"slices"

	"github.com/kedge/kedge/internal/client"
	"github.com/kedge/kedge/internal/object"
)

// allSettled is reached when the applied objects, and all beneath them, are Ready and Synced.
func allSettled(applied []found, resources client.Resources) goal {
	arrived := map[string]bool{}
	return func(look lookup) (reports []report, complete bool) {
		complete = true
		for _, root := range applied {
			tree := growTree(root.Ref, resources, look)
			// A watch can be behind the write, and still show the last spec as settled.
			current := sameObject(tree.object, root.object) && tree.object.GetGeneration() >= root.object.GetGeneration()
			switch {
			case !current && arrived[root.Key()]:
				reports = append(reports, tree.report(state{stalled, "Deleted", "apply it again to bring it back"}))
			case !current || tree.partlyUnread():
				complete = false
			default:
				arrived[root.Key()] = true
				for _, n := range tree.bottomUp() {
					if n.object != nil && n.Resource.Reconciled() {
						reports = append(reports, n.report(n.ownState()))
					}
				}
			}
		}
		return reports, complete
	}
}

// allGone is reached when the objects of the trees, as they were before deletion, are gone.
func allGone(doomed []*node) goal {
	return func(look lookup) (reports []report, complete bool) {
		complete = true
		for _, was := range doomed {
			tree := was.remains(look)
			if tree.partlyUnread() {
				complete = false
				continue
			}
			for _, n := range tree.bottomUp() {
				reports = append(reports, n.report(n.leavingState()))
			}
		}
		return reports, complete
	}
}

// remains returns what is left of a tree. A new object of the same name does not count.
func (n *node) remains(look lookup) *node {
	o, known := look(n.Ref)
	left := &node{Ref: n.Ref, unread: !known}
	if sameObject(o, n.object) {
		left.object = o
	}
	for _, child := range n.children {
		if child.object != nil {
			left.children = append(left.children, child.remains(look))
		}
	}
	return left
}

func (n *node) leavingState() state {
	switch {
	case n.object == nil:
		return state{well, "Gone", ""}
	case object.Deleting(n.object) && n.Resource.Reconciled():
		return n.ownState()
	}
	return state{underWay, object.ReasonDeleting, ""}
}

func (n *node) partlyUnread() bool {
	return n.unread || slices.ContainsFunc(n.children, (*node).partlyUnread)
}

func (n *node) report(s state) report { return report{n.Key(), n.title(), s} }

func sameObject(a, b *object.Object) bool { return a != nil && b != nil && a.GetUID() == b.GetUID() }
