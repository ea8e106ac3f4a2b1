package object

const (
	// BridgeAnnotation, set to "true", has a native kind's object served by the Terraform provider.
	BridgeAnnotation = "kedge.io/bridge"
	// ReasonInDoubt is why Ready is false while nothing can tell whether a create made a resource.
	ReasonInDoubt = "CreateInDoubt"
)

// OptsIntoBridge reports whether an object bears BridgeAnnotation.
func OptsIntoBridge(o *Object) bool { return Annotation(o, BridgeAnnotation) == "true" }
