package client

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"

	"github.com/kedge/kedge/internal/model"
	"github.com/kedge/kedge/internal/object"
)

// fieldManager is shared with published claims, so that either can remove what the other set.
const fieldManager = "kedge-apply"

// Ref names one object.
type Ref struct {
	Resource        *Resource
	Namespace, Name string
}

// Ref names an object of the kind. A cluster-scoped kind ignores the namespace.
func (r *Resource) Ref(namespace, name string) Ref {
	if !r.Namespaced {
		namespace = ""
	}
	return Ref{Resource: r, Namespace: namespace, Name: name}
}

// String is kubectl's name for the object, such as instance.rds.aws.upbound.io/orders.
func (r Ref) String() string { return r.Resource.FullName() + "/" + r.Name }

// Key is equal for all references to one object, whatever their versions.
func (r Ref) Key() string { return r.Namespace + "/" + r.String() }

// request leaves out whichever of the namespace and the name is empty.
func (c *Client) request(verb string, ref Ref) *rest.Request {
	request := c.rest.Verb(verb).AbsPath(groupPath(ref.Resource.GroupVersion())).
		NamespaceIfScoped(ref.Namespace, ref.Namespace != "").Resource(ref.Resource.Plural)
	if ref.Name != "" {
		request = request.Name(ref.Name)
	}
	return request
}

// errNoName keeps a request for one object from going to the whole collection.
var errNoName = errors.New("the object has no name")

// Get returns the object, or nil if there is none.
func (c *Client) Get(ctx context.Context, ref Ref) (*object.Object, error) {
	if ref.Name == "" {
		return nil, errNoName
	}
	found := &object.Object{}
	if _, err := c.send(ctx, c.request(http.MethodGet, ref), found); err != nil {
		return nil, ignoreNotFound(err)
	}
	return found, nil
}

// Apply stores a manifest by forced server-side apply. Without a name it creates an object, for
// the sake of generateName. The error for a manifest that is not valid is model.Problems.
func (c *Client) Apply(ctx context.Context, ref Ref, manifest *object.Object) (stored *object.Object, warnings model.Problems, err error) {
	body, err := json.Marshal(manifest.Object)
	if err != nil {
		return nil, nil, err
	}
	request := c.request(http.MethodPatch, ref).SetHeader("Content-Type", string(types.ApplyPatchType)).Param("force", "true")
	if ref.Name == "" {
		request = c.request(http.MethodPost, ref).SetHeader("Content-Type", "application/json")
	}
	stored = &object.Object{}
	result, err := c.send(ctx, request.Param("fieldManager", fieldManager).Body(body), stored)
	for _, warning := range result.Warnings() {
		warnings = append(warnings, parseWarning(warning.Text))
	}
	if err != nil {
		return nil, warnings, withProblems(err)
	}
	return stored, warnings, nil
}

// Delete asks for the object to be deleted. It stays until what it made has been dealt with.
func (c *Client) Delete(ctx context.Context, ref Ref) error {
	if ref.Name == "" {
		return errNoName
	}
	_, err := c.send(ctx, c.request(http.MethodDelete, ref), nil)
	return err
}

// parseWarning reads "field: message", or a message alone.
func parseWarning(text string) model.Problem {
	if field, message, found := strings.Cut(text, ": "); found && !strings.Contains(field, " ") {
		return model.Problem{Field: field, Message: message}
	}
	return model.Problem{Message: text}
}

func withProblems(err error) error {
	refusal, ok := errors.AsType[*apierrors.StatusError](err)
	if !ok || refusal.ErrStatus.Reason != metav1.StatusReasonInvalid || refusal.ErrStatus.Details == nil || len(refusal.ErrStatus.Details.Causes) == 0 {
		return err
	}
	var problems model.Problems
	for _, cause := range refusal.ErrStatus.Details.Causes {
		problems = append(problems, model.Problem{Field: cause.Field, Message: cause.Message})
	}
	return problems
}

func ignoreNotFound(err error) error {
	if apierrors.IsNotFound(err) {
		return nil
	}
	return err
}
