package cli

import (
	"slices"
	"strings"

	"github.com/kedge/kedge/internal/object"
)

// rootCause returns the lowest of the tree's most troubled nodes that is not merely waiting for
// another of them, or nil if all is well.
func (n *node) rootCause() *node {
	var suspects []*node
	worst := unseen
	for _, candidate := range n.bottomUp() {
		if level := candidate.state().level; level > worst {
			suspects, worst = []*node{candidate}, level
		} else if level == worst {
			suspects = append(suspects, candidate)
		}
	}
	for _, suspect := range suspects {
		message := suspect.state().message
		if !slices.ContainsFunc(suspects, func(other *node) bool { return other != suspect && other.namedIn(message) }) {
			return suspect
		}
	}
	if len(suspects) == 0 {
		return nil
	}
	return suspects[0]
}

// ownState leaves out a message that only passes on the news of an object beneath.
func (n *node) ownState() state {
	own := n.state()
	// News of a change under way can outlast the change. A wait for a healthy part is n's own.
	changing := own.word == object.ReasonUpdating || own.word == object.ReasonDeleting
	for _, lower := range n.bottomUp() {
		if lower == n {
			continue
		}
		theirs := lower.state()
		repeats := theirs.message != "" && strings.HasSuffix(own.message, theirs.message)
		follows := own.level == underWay && (changing || lower.object != nil && theirs.level != well)
		if repeats || follows && lower.namedIn(own.message) {
			return state{own.level, own.word, ""}
		}
	}
	return own
}

// namedIn reports whether a message names the object as the server does: "Kind name" or
// "Kind namespace/name".
func (n *node) namedIn(message string) bool {
	words := " " + strings.NewReplacer(":", " ", ",", " ", ";", " ").Replace(message) + " "
	return strings.Contains(words, " "+n.Resource.Kind+" "+strings.TrimPrefix(n.Namespace+"/"+n.Name, "/")+" ")
}
