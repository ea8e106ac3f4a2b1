// Package measure takes the measurements of kedge's load table.
package measure

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os/exec"
	"runtime"
	"strings"
	"time"

	"github.com/kedge/kedge/loadtest/internal/report"
)

// Runner takes measurements one after another.
type Runner struct {
	// Kedge is the program, and Dir an empty folder for stores and logs.
	Kedge, Dir string
	Scale      Scale
	Progress   io.Writer

	progress *progress
	bench    *bench
	setting  setting
}

// Run hands over each row as it is measured. One that fails gives a row with the error, and the
// rest still run. The measurements must be in the order of All.
func (r *Runner) Run(ctx context.Context, measurements []Measurement, measured func(report.Row) error) error {
	version, err := exec.CommandContext(ctx, r.Kedge, "version").Output()
	if err != nil {
		return fmt.Errorf("run %s: %w", r.Kedge, err)
	}
	r.progress = &progress{out: r.Progress, start: time.Now()}
	defer r.closeBench()
	for _, m := range measurements {
		r.progress.measurement = m.Name
		row, err := r.take(ctx, m)
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if err != nil {
			r.progress.say("%v", err)
			row = report.Row{Error: err.Error()}
		}
		// What a failure or a standing drift has left behind would spoil the next.
		if err != nil || r.bench.meddler.Open() > 0 {
			r.closeBench()
		}
		row.Name, row.Title = m.Name, m.Title
		row.Method.Quick, row.Method.Kedge, row.Method.Ended = r.Scale.quick, strings.TrimSpace(string(version)), time.Now().UTC()
		row.Method.Machine = fmt.Sprintf("%s/%s, %d cores", runtime.GOOS, runtime.GOARCH, runtime.NumCPU())
		r.progress.say("%s", row.Summary())
		if err := measured(row); err != nil {
			return err
		}
	}
	return nil
}

func (r *Runner) take(ctx context.Context, m Measurement) (report.Row, error) {
	if r.bench == nil || m.on == fresh || m.on != r.setting {
		r.closeBench()
		opened, err := r.openBench(m.Name, r.Scale.sizeOf(m.on))
		if err != nil {
			return report.Row{}, err
		}
		r.bench, r.setting = opened, m.on
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	go func(crashes <-chan error) {
		select {
		case crash := <-crashes:
			cancel(crash)
		case <-ctx.Done():
		}
	}(r.bench.Crashes())
	row, err := m.run(ctx, r.bench)
	return row, cmp.Or(context.Cause(ctx), err)
}

func (r *Runner) closeBench() {
	if r.bench == nil {
		return
	}
	if err := r.bench.Close(); err != nil {
		r.progress.say("cleaning up: %v", err)
	}
	r.bench = nil
}
