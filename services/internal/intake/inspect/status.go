package inspect

import (
	"context"

	"golang.org/x/sync/errgroup"

	"github.com/kedge/kedge/internal/insight"
	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/internal/store"
	"github.com/kedge/kedge/schemas"
	"github.com/kedge/kedge/services/internal/intake/doctor"
	"github.com/kedge/kedge/services/internal/policy"
)

const attentionRows = 10

// Status sums up the installation, bar its version.
func (i *Inspector) Status(ctx context.Context) (insight.Status, error) {
	status := insight.Status{InstallationID: i.role.Installation.ID}
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return i.countObjects(ctx, &status) })
	group.Go(func() error {
		vitals, err := i.role.AllVitals(ctx)
		status.TakeVitals(vitals)
		return err
	})
	group.Go(func() error {
		marks, err := i.role.AllMarks(ctx)
		status.Freshness = append([]insight.Freshness{}, insight.FreshnessOf(marks)...)
		return err
	})
	group.Go(func() (err error) {
		status.Drift, err = i.Drift.Hours(ctx)
		return err
	})
	group.Go(func() (err error) {
		status.Feeds, err = doctor.Feeds(ctx, i.role)
		return err
	})
	group.Go(func() error {
		brake, err := policy.Brake(ctx, i.role.Objects)
		status.BrakeEngagedAt, status.Restoring = brake.EngagedAt, policy.Restoring(i.role.Index)
		return err
	})
	err := group.Wait()
	return status, err
}

// callsForAttention leaves out a failure that its root shows too.
func callsForAttention(entry store.Entry) bool {
	if !reconciled(entry) {
		return entry.Class == string(schemas.ProviderConfig) && entry.Health.Level >= object.Failing
	}
	return alarming(entry.Health) || entry.Health.Level >= object.Failing && entry.Parent == store.Key{}
}

func (i *Inspector) countObjects(ctx context.Context, status *insight.Status) error {
	catalog, err := i.registry.Catalog(ctx)
	if err != nil {
		return err
	}
	type sort struct {
		class  string
		health object.Health
	}
	counts, first := map[sort]int{}, ranking[*line]{keep: attentionRows, compare: mostTroubled}
	lines, _, _ := i.census.read()
	for _, l := range lines {
		if l.reconciled {
			counts[sort{l.class, l.health}]++
		}
		if l.attention {
			status.NeedingAttention++
			first.add(l)
		}
	}
	status.Counts = map[string]map[string]int{string(schemas.Claim): {}, string(schemas.Composite): {}, string(schemas.Managed): {}}
	for of, count := range counts {
		status.Counts[of.class][of.health.Level.String()] += count
		for _, alarm := range object.Alarms {
			if of.health.Shows(alarm) {
				status.Counts[of.class][alarm] += count
			}
		}
	}
	status.Attention, err = i.rowsOf(ctx, catalog, first.from(0))
	return err
}
