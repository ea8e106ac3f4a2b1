package cli

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kedge/kedge/internal/client"
	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/schemas"
)

// node is an object with the objects that it made.
type node struct {
	client.Ref
	// object is nil for one that does not exist, and for one that is unread.
	object   *object.Object
	unread   bool
	children []*node
}

// lookup returns an object, or nil if there is none. It reports false if it cannot yet tell.
type lookup func(client.Ref) (o *object.Object, known bool)

func growTree(root client.Ref, resources client.Resources, look lookup) *node {
	// Users can write these references, so they may form a loop.
	seen := map[string]bool{}
	var grow func(client.Ref) *node
	grow = func(ref client.Ref) *node {
		seen[ref.Key()] = true
		o, known := look(ref)
		n := &node{Ref: ref, object: o, unread: !known}
		for _, child := range n.childRefs(resources) {
			if !seen[child.Key()] {
				n.children = append(n.children, grow(child))
			}
		}
		return n
	}
	return grow(root)
}

type objectReference struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Namespace  string `json:"namespace"`
	Name       string `json:"name"`
}

func (n *node) childRefs(resources client.Resources) []client.Ref {
	var refs []client.Ref
	for _, reference := range n.references() {
		resource := resources.Kind(schema.FromAPIVersionAndKind(reference.APIVersion, reference.Kind).GroupKind())
		if resource != nil && reference.Name != "" {
			refs = append(refs, resource.Ref(cmp.Or(reference.Namespace, n.Namespace, object.DefaultNamespace), reference.Name))
		}
	}
	return refs
}

// references ignores decoding errors: the server has checked these fields' shapes.
func (n *node) references() []objectReference {
	type machinery struct {
		ResourceRefs []objectReference `json:"resourceRefs"`
	}
	switch {
	case n.object == nil:
	case n.Resource.Is(schemas.Claim):
		composite, _ := object.Decode[objectReference](n.object, "spec", "resourceRef")
		return []objectReference{composite}
	case n.Resource.Is(schemas.Composite):
		legacy, _ := object.Decode[machinery](n.object, "spec")
		modern, _ := object.Decode[machinery](n.object, "spec", "crossplane")
		return slices.Concat(legacy.ResourceRefs, modern.ResourceRefs)
	}
	return nil
}

// bottomUp returns the tree's nodes, each after those beneath it, as causes come before symptoms.
func (n *node) bottomUp() []*node {
	var nodes []*node
	for _, child := range n.children {
		nodes = append(nodes, child.bottomUp()...)
	}
	return append(nodes, n)
}

func (n *node) title() string { return n.Resource.Kind + "/" + n.Name }
