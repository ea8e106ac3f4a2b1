package measure

import (
	"context"
	"time"

	"github.com/kedge/kedge/loadtest/internal/report"
)

// measureMemory needs the process that created the estate, so nothing that restarts it comes first.
func measureMemory(mostMiB float64) measurer {
	return func(ctx context.Context, b *bench) (report.Row, error) {
		if err := b.ensureEstate(ctx); err != nil {
			return report.Row{}, err
		}
		if err := b.awaitSweep(ctx, time.Now()); err != nil {
			return report.Row{}, err
		}
		memory, err := b.hub.Memory()
		return report.Row{
			Figures: []report.Figure{
				report.Of("peak", memory.Peak, "MiB").AtMost(mostMiB),
				report.Of("after a sweep at rest", memory.Resident, "MiB").AtMost(mostMiB),
				report.Of("of which mapped files, such as the program", memory.Files, "MiB"),
				report.Of("published to all Ready", b.created.toReady.Seconds(), "s"),
			},
			Method: b.method(time.Since(b.hub.Started), 0,
				"VmHWM and VmRSS of one process with every role and NATS, after it created the estate with cloud limits off and swept it all."),
		}, err
	}
}
