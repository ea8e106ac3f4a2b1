package drift

// WouldWriteField is the field of a managed resource's status that holds a Write.
const WouldWriteField = "wouldWrite"

// Write is a call that an executor would make, if it did more than observe.
type Write struct {
	// Action is "create", "update" or "delete".
	Action string   `json:"action"`
	Fields []Change `json:"fields,omitempty"`
	// Behind says what it would wait for first. The cloud has not been read in that case.
	Behind string `json:"behind,omitempty"`
}
