package diff

import (
	"context"
	"slices"

	"github.com/kedge/kedge/internal/model"
	"github.com/kedge/kedge/internal/preview"
	"github.com/kedge/kedge/internal/store"
	"github.com/kedge/kedge/services/internal/access"
)

// narrow leaves out what the caller neither gave nor may read. A rehearsal renders every composite
// that looks up a kind among the manifests, whoever's it is.
func (t *trial) narrow(ctx context.Context, catalog *model.Catalog, report preview.Report) (preview.Report, error) {
	rights, err := t.gate.Warden.Rights(ctx)
	if err != nil {
		return preview.Report{}, err
	}
	hidden := func(lineage ...preview.Object) bool {
		return !slices.ContainsFunc(lineage, func(o preview.Object) bool {
			_, given := t.given[store.Key(o)]
			return given || o != preview.Object{} && rights.Allow(access.On(catalog, "get", store.Key(o)))
		})
	}
	for _, remarks := range []*[]preview.Remark{&report.Failures, &report.Waits, &report.Warnings} {
		*remarks = slices.DeleteFunc(*remarks, func(remark preview.Remark) bool { return hidden(remark.Object, remark.Root) })
	}
	report.Observed = slices.DeleteFunc(report.Observed, func(observed preview.Observed) bool { return hidden(observed.Object, observed.Root) })
	all := len(report.Changes)
	report.Changes = slices.DeleteFunc(report.Changes, func(change preview.Change) bool { return hidden(change.Object, change.Root) })
	report.Hidden = all - len(report.Changes)
	return report, nil
}
