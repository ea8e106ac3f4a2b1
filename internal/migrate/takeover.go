package migrate

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"

	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kedge/kedge/internal/manifest"
	"github.com/kedge/kedge/internal/object"
)

// edit removes the field at a path, or gives it a value that is written in YAML.
type edit struct {
	path  []string
	value string
}

// controlEdits returns what gives kedge control of an object that is only observed.
func controlEdits(o *object.Object) []edit {
	if object.Annotation(o, formerlyPausedAnnotation) != "" {
		return nil
	}
	if object.Annotation(o, object.ObserveOnlyAnnotation) != "" {
		return []edit{{path: []string{"metadata", "annotations", object.ObserveOnlyAnnotation}}}
	}
	policies, former := []string{"spec", "managementPolicies"}, object.Annotation(o, formerPoliciesAnnotation)
	switch {
	case fmt.Sprint(object.Value(o, policies...)) != "[Observe]", former == "[Observe]":
		return nil
	case former != "":
		return []edit{{policies, former}, {path: []string{"metadata", "annotations", formerPoliciesAnnotation}}}
	}
	return []edit{{path: policies}}
}

// TakeOver returns a file in which the chosen objects are no longer only observed, and which those
// are. It keeps the file's comments, and leaves deletionPolicy alone.
func TakeOver(file string, data []byte, chosen func(*object.Object) bool) (edited []byte, taken []*object.Object, err error) {
	documents, err := manifest.Parse(file, data)
	if err != nil {
		return nil, nil, err
	}
	byHand := fmt.Errorf("%s: cannot be rewritten safely; take spec.managementPolicies and the annotation %s out by hand", file, object.ObserveOnlyAnnotation)
	roots, nodes, err := objectNodes(data)
	if err != nil || len(nodes) != len(documents) {
		return nil, nil, byHand
	}
	var want []map[string]any
	for i, document := range documents {
		edits := controlEdits(document.Object)
		if len(edits) > 0 && chosen(document.Object) {
			taken = append(taken, document.Object)
			for _, e := range edits {
				if err := e.apply(nodes[i], document.Object); err != nil {
					return nil, nil, byHand
				}
			}
		}
		want = append(want, document.Object.Object)
	}
	if len(taken) == 0 {
		return data, nil, nil
	}
	if edited, err = encode(roots...); err != nil || !readsAs(edited, want...) {
		return nil, nil, byHand
	}
	return edited, taken, nil
}

// objectNodes returns a file's documents, and the node of each object in them.
func objectNodes(data []byte) (roots []any, objects []*yaml.Node, err error) {
	for decoder := yaml.NewDecoder(transform.NewReader(bytes.NewReader(data), unicode.BOMOverride(transform.Nop))); ; {
		root := &yaml.Node{}
		if err := decoder.Decode(root); errors.Is(err, io.EOF) {
			return roots, objects, nil
		} else if err != nil {
			return nil, nil, err
		}
		roots = append(roots, root)
		for _, node := range root.Content {
			if at := keyIn(node, "items"); at >= 0 {
				node = node.Content[at+1]
			}
			switch node.Kind {
			case yaml.SequenceNode:
				objects = append(objects, node.Content...)
			case yaml.MappingNode:
				objects = append(objects, node)
			default:
			}
		}
	}
}

func keyIn(node *yaml.Node, key string) int {
	for i := 0; node.Kind == yaml.MappingNode && i < len(node.Content); i += 2 {
		if node.Content[i].Value == key {
			return i
		}
	}
	return -1
}

// apply makes the edit in both the node and the object that was read from it.
func (e edit) apply(node *yaml.Node, o *object.Object) error {
	var at int
	for i, key := range e.path {
		if at = keyIn(node, key); at < 0 {
			return errors.New("the field comes from an alias")
		}
		if i < len(e.path)-1 {
			node = node.Content[at+1]
		}
	}
	if e.value == "" {
		node.Content = slices.Delete(node.Content, at, at+2)
		unstructured.RemoveNestedField(o.Object, e.path...)
		return nil
	}
	var value []any
	if err := yaml.Unmarshal([]byte(e.value), &value); err != nil {
		return err
	}
	object.Set(o, value, e.path...)
	return node.Content[at+1].Encode(value)
}
