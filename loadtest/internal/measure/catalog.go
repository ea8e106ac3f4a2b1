package measure

import (
	"context"

	"github.com/kedge/kedge/loadtest/internal/report"
)

// The benches that several measurements share.
const (
	sharedBench = "reference"
)

// Measurement gives one row of the table.
type Measurement struct {
	Name, Title string
	// Quick ones make up a quick run, unless others are asked for.
	Quick bool

	// bench names the estate that it shares with its neighbours in the list. Without one it has its own.
	bench string
	run   func(context.Context, *bench) (report.Row, error)
}

// All returns the measurements in the order in which they run.
func All() []Measurement {
	return []Measurement{
		{"creation", "published → all Ready, cloud limits off", true, sharedBench, measureCreation},
		{"accept", "accepted events for new claims, synced to disk", true, sharedBench, measureAccepting},
		{"accept-alone", "the same with intake alone", false, "", measureIntakeAlone},
	}
}
