package executors

import "k8s.io/apimachinery/pkg/runtime/schema"

// Input names a stored object that a resource waits for, or one of its fields that the calls need.
type Input struct {
	Kind schema.GroupKind
	// Namespace may be empty for the resource's own. A namespaced resource can name no other.
	Namespace, Name string
	// FieldPath, if set, is a path such as status.atProvider.arn or data[tls.crt].
	FieldPath string
	// Optional inputs are not waited for.
	Optional bool
}

// Difference is one entry of a Comparison that speaks for itself.
type Difference struct {
	// Field has dots for a field inside an object.
	Field string
	// Declared and Actual are shown to people, so they hold no secret.
	Declared, Actual any
	Immutable        bool
	// Moved says that the field has changed in the cloud since Resource.Last, which makes the
	// difference drift. Edited says that it was not as now declared even then.
	Moved, Edited bool
}
