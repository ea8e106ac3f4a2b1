// Package inspect answers an operator's questions from the index and the store: what needs
// attention, what happened to an object, and what has drifted.
package inspect

import (
	"cmp"
	"context"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/kedge/kedge/internal/insight"
	"github.com/kedge/kedge/internal/model"
	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/internal/store"
	"github.com/kedge/kedge/schemas"
	"github.com/kedge/kedge/services/internal/admission"
	"github.com/kedge/kedge/services/internal/platform"
)

const parallelReads = 16

// Inspector is safe for concurrent use.
type Inspector struct {
	role     *platform.Role
	registry *admission.Registry
	census   *census
	// Drift is the log of drift records.
	Drift *DriftLog
}

// New returns an inspector that follows the store until lifetime ends.
func New(lifetime context.Context, role *platform.Role, registry *admission.Registry) *Inspector {
	return &Inspector{role: role, registry: registry, census: newCensus(role.Index), Drift: newDriftLog(lifetime, role)}
}

// Prepare starts the reading that the first question would otherwise wait seconds for, on a large estate.
func (i *Inspector) Prepare() {
	i.census.start()
	// If this fails, the first question tries again and has the error.
	_, _ = i.Drift.start()
}

func reconciled(entry store.Entry) bool { return admission.NeedsTeardown(schemas.Class(entry.Class)) }

func (i *Inspector) rowOf(catalog *model.Catalog, record *store.Record) insight.Row {
	o, entry := record.Object, i.role.Index.Get(record.Key)
	standing := object.StandingOf(o, admission.NeedsTeardown(schemas.Class(record.Class)))
	row := insight.Row{
		Key: record.Key, Class: record.Class, State: standing.Level.String(), Word: standing.Word, Message: standing.Message,
		Account: record.Scope.Account, Region: record.Scope.Region, ExternalName: object.Annotation(o, object.ExternalNameAnnotation),
		Created: o.GetCreationTimestamp().UTC(), Changed: entry.Written.UTC().Truncate(time.Millisecond),
	}
	if labels := o.GetLabels(); labels[object.ClaimNameLabel] != "" {
		row.Claim = labels[object.ClaimNamespaceLabel] + "/" + labels[object.ClaimNameLabel]
	}
	if kind := catalog.Kind(record.Key.GroupKind()); kind != nil {
		// On GCP and Azure one scope spans all regions.
		row.Cloud, row.Region = kind.Cloud, cmp.Or(row.Region, object.String(o, "status", "atProvider", "location"), object.String(o, "status", "atProvider", "region"))
	}
	for _, alarm := range object.Alarms {
		if condition := object.FindCondition(o, alarm); condition.Type != "" {
			if row.Alarms == nil {
				row.Alarms = map[string]string{}
			}
			row.Alarms[alarm] = condition.Message
		}
	}
	return row
}

// rowsOf leaves out the objects that have gone meanwhile.
func (i *Inspector) rowsOf(ctx context.Context, catalog *model.Catalog, lines []*line) ([]insight.Row, error) {
	records, err := readEach(lines, func(l *line) (*store.Record, error) { return i.role.Objects.Get(ctx, l.key) })
	if err != nil {
		return nil, err
	}
	rows := []insight.Row{}
	for _, record := range records {
		if record.Object != nil {
			rows = append(rows, i.rowOf(catalog, record))
		}
	}
	return rows, nil
}

// readEach reads several at once, since a page would otherwise wait for a round trip a row.
func readEach[K, V any](keys []K, read func(K) (V, error)) ([]V, error) {
	var reads errgroup.Group
	reads.SetLimit(parallelReads)
	values := make([]V, len(keys))
	for at, key := range keys {
		reads.Go(func() (err error) {
			values[at], err = read(key)
			return err
		})
	}
	return values, reads.Wait()
}

// beneath returns the object and all that it made, parents first.
func (i *Inspector) beneath(root store.Key, limit int) (entries []store.Entry, whole bool) {
	entries = []store.Entry{i.role.Index.Get(root)}
	for at := 0; at < len(entries) && len(entries) <= limit; at++ {
		entries = append(entries, i.role.Index.Children(entries[at].Key)...)
	}
	return entries[:min(len(entries), limit)], len(entries) <= limit
}
