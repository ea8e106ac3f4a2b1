package composer

import (
	"context"
	"time"

	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// Input is the present state of one composite, and the ways in which a render reaches beyond it.
type Input struct {
	Composite *unstructured.Unstructured
	// Connection holds the composite's connection details as they are now.
	Connection map[string][]byte
	// Observed holds the composed resources that exist, by composition resource name.
	Observed map[string]Observed
	// Context is what the first step finds in the pipeline's context.
	Context map[string]any

	// Now is the time that templates see.
	Now time.Time
	// Seed decides what templates draw at random, so that a render can be repeated. It is as
	// secret as a password made from it. Without one, every render draws afresh.
	Seed []byte
	// Timeout is how long all the steps together may take. Zero means one minute.
	Timeout time.Duration

	// Lookup returns the objects that a step asks for, in order of namespace and name. It must not
	// return an error for what does not exist. Nil finds nothing.
	Lookup func(ctx context.Context, wanted Selector) ([]*unstructured.Unstructured, error)
	// Schema returns a kind's OpenAPI v3 schema, or nil. It may itself be nil.
	Schema func(apiVersion, kind string) map[string]any
	// Call runs a function that is not built in. If it is nil, such a step fails.
	Call Caller
}

// Observed is a composed resource as it is now.
type Observed struct {
	Object *unstructured.Unstructured
	// Connection is the content of its connection secret.
	Connection map[string][]byte
}

// Selector picks objects of one kind: the one with the Name or, if that is empty, those with the Labels.
type Selector struct {
	APIVersion, Kind string
	// Namespace is empty for an object that has none, and to match labels in all namespaces.
	Namespace string
	Name      string
	Labels    map[string]string
	// Credential marks a Secret that a step's credentials or its Function names. No composite has a say in which.
	Credential bool
}

// Caller sends one request to a function that is not built in.
type Caller func(ctx context.Context, function Function, request *fnv1.RunFunctionRequest) (*fnv1.RunFunctionResponse, error)

// Function says where to find a function that is not built in.
type Function struct {
	// Name is what the step calls it. Package is empty if there is no Function object of that name.
	Name, Package string
	// Address is the gRPC target on its Function object, if that has one.
	Address string
	// TLS is the content of the Secret that its Function object names for mutual TLS.
	TLS map[string][]byte
}
