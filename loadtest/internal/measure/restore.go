package measure

import (
	"context"
	"os"
	"path/filepath"
	"time"

	"github.com/kedge/kedge/internal/insight"
	"github.com/kedge/kedge/loadtest/internal/report"
	"github.com/kedge/kedge/loadtest/internal/rig"
)

func measureRestore(ctx context.Context, b *bench) (report.Row, error) {
	if err := b.ensureEstate(ctx); err != nil {
		return report.Row{}, err
	}
	file, asked := filepath.Join(filepath.Dir(b.hub.Dir), "backup.db"), time.Now()
	if err := b.hub.Run(ctx, "", "backup", file); err != nil {
		return report.Row{}, err
	}
	backedUp := time.Since(asked)
	info, err := os.Stat(file)
	if err != nil {
		return report.Row{}, err
	}
	b.hub.Kill()
	if err := os.RemoveAll(filepath.Join(b.hub.Dir, "jetstream")); err != nil {
		return report.Row{}, err
	}
	before, began := b.Cloud.Counts(), time.Now()
	if err := b.hub.Run(ctx, "", "restore", file); err != nil {
		return report.Row{}, err
	}
	if err := b.serve(ctx, realLimits); err != nil {
		return report.Row{}, err
	}
	ready := time.Since(began)
	if err := rig.Await(ctx, "every resource to be checked", b.patience, func() (bool, error) {
		var latest insight.Restoration
		err := b.hub.Get(ctx, "/restoration", &latest)
		return latest.Unchecked == 0, err
	}); err != nil {
		return report.Row{}, err
	}
	checked := time.Since(began)
	if err := b.hub.Run(ctx, "", "resume", "--yes"); err != nil {
		return report.Row{}, err
	}
	err = b.awaitSweep(ctx, time.Now())
	return report.Row{
		Figures: []report.Figure{
			report.Of("restore to ready", ready.Seconds(), "s").AtMost(30), report.Of("restore to all checked", checked.Seconds(), "s"),
			report.Of("mutating calls", float64(b.Cloud.Since(before).Mutations), "").AtMost(0),
			report.Of("backup", backedUp.Seconds(), "s"), report.Of("its size", float64(info.Size())/(1<<20), "MiB"),
		},
		Method: b.method(time.Since(asked), 0,
			"A backup of the running server, SIGKILL, the store deleted, a restore, a start under real limits, a resume and one more sweep. Calls are counted to the end."),
	}, err
}
