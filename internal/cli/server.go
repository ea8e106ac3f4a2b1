package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kedge/kedge/internal/client"
	"github.com/kedge/kedge/internal/lineage"
	"github.com/kedge/kedge/internal/manifest"
	"github.com/kedge/kedge/internal/model"
	"github.com/kedge/kedge/internal/object"
)

// remote is the server that a command talks to.
type remote struct {
	*lineage.Server
	// chosenNamespace is the -n flag, which may be empty.
	chosenNamespace string
	// unknown holds what the server has said of kinds that it could not activate.
	unknown map[schema.GroupVersionKind]string
}

func addNamespaceFlag(cmd *cobra.Command) {
	cmd.Flags().StringP("namespace", "n", "", "`namespace` of the namespaced objects (default \"default\")")
}

func connect(cmd *cobra.Command) (*remote, error) {
	api, err := client.Open(kubeconfigPath(cmd))
	if err != nil {
		return nil, err
	}
	server, err := lineage.Connect(cmd.Context(), api)
	namespace, _ := cmd.Flags().GetString("namespace") // not every command has the flag
	return &remote{Server: server, chosenNamespace: namespace, unknown: map[schema.GroupVersionKind]string{}}, err
}

func (r *remote) namespace() string { return cmp.Or(r.chosenNamespace, r.Namespace) }

// refOf returns the object that a manifest is about. Its error is model.Problems.
func (r *remote) refOf(document manifest.Document) (client.Ref, error) {
	o := document.Object
	resource, err := r.Resources.Find(o.GetAPIVersion(), o.GetKind())
	if why := r.unknown[o.GroupVersionKind()]; err != nil && why != "" {
		return client.Ref{}, model.Problems{{Field: "kind", Message: why}}
	} else if err != nil {
		return client.Ref{}, err
	}
	var problems model.Problems
	for _, field := range []string{"name", "namespace"} {
		value := object.Value(o, "metadata", field)
		if text, isText := value.(string); !isText && value != nil {
			problems = append(problems, model.Problem{Field: "metadata." + field, Message: "must be text; put it in quotes"})
		} else if text == "." || text == ".." || strings.ContainsAny(text, "/%") {
			problems = append(problems, model.Problem{Field: "metadata." + field, Message: fmt.Sprintf("%.80q is not valid: use lower case letters, digits and '-'", text)})
		}
	}
	ref := resource.Ref(cmp.Or(o.GetNamespace(), r.namespace()), o.GetName())
	if resource.Namespaced && r.chosenNamespace != "" && ref.Namespace != r.chosenNamespace {
		problems = append(problems, model.Problem{
			Field:   "metadata.namespace",
			Message: fmt.Sprintf("is %q, but --namespace is %q; leave one of them out", ref.Namespace, r.chosenNamespace),
		})
	}
	if len(problems) > 0 {
		return ref, problems
	}
	return ref, nil
}

// found is an object as the server gave it.
type found struct {
	client.Ref
	object *object.Object
}

// find returns every object that a selection with a name can mean, and never none.
func (r *remote) find(ctx context.Context, wanted selection) ([]found, error) {
	var all []found
	var refusals []error
	for _, resource := range wanted.resources {
		ref := resource.Ref(r.namespace(), wanted.name)
		o, err := r.Get(ctx, ref)
		switch {
		case apierrors.IsForbidden(err):
			// A team's Database has a namesake in Cloud SQL, which the team may not read.
			refusals = append(refusals, err)
		case err != nil:
			return nil, err
		case o != nil:
			all = append(all, found{ref, o})
		}
	}
	switch {
	case len(all) > 0:
		return all, nil
	case len(refusals) == 0:
		return nil, notFoundError{wanted, r.namespace()}
	case len(refusals) == len(wanted.resources):
		return nil, refusals[0]
	}
	// It is not known to be missing, so a deletion must not take it for done.
	return nil, fmt.Errorf("%s %q is not among those that you may read: %w", wanted.kind, wanted.name, refusals[0])
}

type notFoundError struct {
	wanted    selection
	namespace string
}

func (e notFoundError) Error() string {
	message := fmt.Sprintf("%s %q not found", e.wanted.kind, e.wanted.name)
	if e.namespace != "" && slices.ContainsFunc(e.wanted.resources, isNamespaced) {
		message += fmt.Sprintf(" in namespace %s; `kedge get %s -A` lists all that there are", e.namespace, e.wanted.kind)
	}
	return message
}

func isNamespaced(resource *client.Resource) bool { return resource.Namespaced }

// connectToOne finds the one object that the arguments name.
func connectToOne(cmd *cobra.Command, args []string) (*remote, found, error) {
	if len(args) == 0 {
		return nil, found{}, usageError(cmd, "name one object, as KIND NAME")
	}
	server, err := connect(cmd)
	if err != nil {
		return nil, found{}, err
	}
	selections, err := parseSelections(server.Resources, args)
	if err != nil {
		return nil, found{}, err
	}
	if len(selections) != 1 || selections[0].name == "" {
		return nil, found{}, usageError(cmd, "name one object, as KIND NAME")
	}
	matches, err := server.find(cmd.Context(), selections[0].within(server.chosenNamespace))
	switch {
	case err != nil:
	case len(matches) > 1:
		err = fmt.Errorf("that could be %s or %s; give the kind with its group", matches[0].Ref, matches[1].Ref)
	default:
		return server, matches[0], nil
	}
	return nil, found{}, err
}

// connectTo is connectToOne for a claim, a composite or a managed resource.
func connectTo(cmd *cobra.Command, args []string) (*remote, client.Ref, error) {
	server, target, err := connectToOne(cmd, args)
	if err == nil && !target.Resource.Reconciled() {
		err = fmt.Errorf("%s has no cloud resource; name a claim, a composite or a managed resource", target.Ref)
	}
	return server, target.Ref, err
}
