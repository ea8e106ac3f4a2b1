package object

// The conditions of a managed resource that are present only while they are true.
const (
	// Drifted says that someone else's change stands, and why.
	Drifted = "Drifted"
	// Held says that a Hold protects the resource.
	Held = "Held"
	// Contested says that something keeps undoing kedge's repairs.
	Contested = "Contested"
	// DataLost says that a resource which held data has vanished, until a person acknowledges it.
	DataLost = "DataLost"
)

const (
	// ReasonBraked is why Synced is false while the brake holds a resource back.
	ReasonBraked = "Braked"
	// ReasonVanished is why Ready is false from a resource's disappearance until it is made again.
	ReasonVanished = "Vanished"
)

// A person answers a resource's disappearance by copying a field of its status into an annotation.
const (
	AwaitingReleaseField = "awaitingRelease"
	ReleaseAnnotation    = "kedge.io/release"
)
