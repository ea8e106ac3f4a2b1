package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/kedge/kedge/internal/client"
)

// selection is one kind as a user typed it, with one name or, for all its objects, none.
type selection struct {
	kind, name string
	// resources are what kind can mean: groups share kind names, and a category holds many.
	resources client.Resources
}

// parseSelections reads kubectl's forms: KIND[,KIND…] [NAME…], or KIND/NAME…. There must be at
// least one argument.
func parseSelections(resources client.Resources, args []string) ([]selection, error) {
	selections, err := splitSelections(args)
	for i := 0; err == nil && i < len(selections); i++ {
		selections[i].resources, err = resources.Match(selections[i].kind)
	}
	return selections, err
}

func splitSelections(args []string) ([]selection, error) {
	if slices.Contains(args, "") {
		return nil, errors.New("an argument is empty; give a kind or a name")
	}
	var selections []selection
	if slices.ContainsFunc(args, func(arg string) bool { return strings.Contains(arg, "/") }) {
		for _, arg := range args {
			kind, name, _ := strings.Cut(arg, "/")
			if kind == "" || name == "" || strings.Contains(name, "/") {
				return nil, fmt.Errorf("%q is not KIND/NAME; write every argument that way, or write KIND NAME…", arg)
			}
			selections = append(selections, selection{kind: kind, name: name})
		}
		return selections, nil
	}
	names := args[1:]
	if len(names) == 0 {
		names = []string{""}
	}
	for kind := range strings.SplitSeq(args[0], ",") {
		for _, name := range names {
			selections = append(selections, selection{kind: kind, name: name})
		}
	}
	return selections, nil
}

// within drops the cluster-scoped namesakes of a namespaced kind once a namespace is chosen, so
// that a slip in a team's namespace cannot reach the platform's object of the same name.
func (s selection) within(chosenNamespace string) selection {
	if chosenNamespace != "" && slices.ContainsFunc(s.resources, isNamespaced) {
		s.resources = slices.DeleteFunc(slices.Clone(s.resources), func(r *client.Resource) bool { return !r.Namespaced })
	}
	return s
}
