package measure

import (
	"context"
	"time"

	"github.com/kedge/kedge/loadtest/internal/report"
	"github.com/kedge/kedge/loadtest/internal/rig"
)

const (
	soakStretches, soakDriftsEach = 30, 120
	// flat is the most that the last third's peak may be of the first third's.
	flat = 1.1
)

func measureSoak(ctx context.Context, b *bench) (report.Row, error) {
	if err := b.serveWithFeed(ctx, realLimits); err != nil {
		return report.Row{}, err
	}
	began, made := time.Now(), 0
	var samples []rig.Footprint
	for range soakStretches {
		r, err := b.driftAndAwait(ctx, b.deck.Deal(b.drifts(soakDriftsEach)), twoASecond, b.patience)
		if err != nil {
			return report.Row{}, err
		}
		sample, err := b.hub.Footprint(ctx)
		if err != nil {
			return report.Row{}, err
		}
		if samples, made = append(samples, sample), made+r.made; r.unrepaired().Value > 0 {
			return report.Row{Figures: []report.Figure{r.unrepaired()}, Method: b.method(time.Since(began), made, "It stopped at a drift that was not repaired.")}, nil
		}
	}
	var figures []report.Figure
	trend := func(name, unit string, of func(rig.Footprint) float64) {
		var early, late float64
		for i := range soakStretches / 3 {
			early, late = max(early, of(samples[i])), max(late, of(samples[len(samples)-1-i]))
		}
		figures = append(figures, report.Of(name+", first third", early, unit), report.Of(name+", last third", late, unit).AtMost(early*flat))
	}
	trend("memory, bar mapped files", "MiB", func(f rig.Footprint) float64 { return f.Resident - f.Files })
	trend("goroutines", "", func(f rig.Footprint) float64 { return f.Goroutines })
	trend("disk, bar history", "MiB", func(f rig.Footprint) float64 { return f.Disk - f.History })
	perDrift := (samples[len(samples)-1].History - samples[0].History) * 1024 / float64(made) * soakStretches / (soakStretches - 1)
	return report.Row{
		Figures: append(figures, report.Of("history for each drift", perDrift, "KiB")),
		Method: b.method(time.Since(began), made, "Real limits, a feed, 2 drifts a second, and a sample after each minute of them. Each figure is a third's highest. "+
			"History is drift records, outcome events and traces, which grow until their retention or size is reached."),
	}, nil
}
