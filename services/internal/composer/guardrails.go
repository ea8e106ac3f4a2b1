package composer

import (
	"context"
	"errors"
	"slices"

	"github.com/kedge/kedge/internal/guardrail"
	"github.com/kedge/kedge/internal/insight"
	"github.com/kedge/kedge/internal/model"
	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/internal/store"
	"github.com/kedge/kedge/schemas"
	"github.com/kedge/kedge/services/internal/access"
	"github.com/kedge/kedge/services/internal/control"
	"github.com/kedge/kedge/services/internal/tenancy"
	"github.com/kedge/kedge/services/internal/warden"
)

func (r *run) fence() tenancy.Fence { return tenancy.Around(r.pass.Index, r.record) }

// admitAndPut stores an edited child if the guardrails and its namespace's quota allow it. Only a
// change comes here, so nothing that has been admitted waits for a webhook again.
func (r *run) admitAndPut(ctx context.Context, catalog *model.Catalog, kind *schemas.Kind, before *object.Object, child *store.Record) error {
	if err := r.judge(ctx, catalog, kind, before, child); err != nil {
		return err
	}
	if before != nil {
		return r.pass.Objects.Put(ctx, child)
	}
	err := r.warden.Create(ctx, catalog, kind, tenancy.Around(r.pass.Index, child).Tenant(), func(counted bool) error {
		if err := r.pass.Objects.Put(ctx, child); err != nil || !counted {
			return err
		}
		return r.pass.Index.Reach(ctx, child.Revision)
	})
	if denial, denied := errors.AsType[access.Denial](err); denied {
		r.pass.Select(warden.QuotaKind, nil)
		return control.Failed("%s cannot be made: %s", child.Key, denial)
	}
	return err
}

func (r *run) judge(ctx context.Context, catalog *model.Catalog, kind *schemas.Kind, before *object.Object, child *store.Record) error {
	if child.Object == nil || child.Object == before || before != nil && object.Deleting(before) {
		return nil
	}
	ctx = access.WithUser(ctx, access.Service("composer"))
	asOf := r.pass.Index.Revision()
	verdict, err := r.warden.Judge(ctx, catalog, guardrail.Write{Kind: kind, Before: before, After: child.Object, User: access.UserOf(ctx)})
	if err != nil {
		return err
	}
	if denial := verdict.Denial(); denial != nil {
		stale := false
		for _, source := range verdict.Sources {
			stale = slices.ContainsFunc(r.pass.Select(source, nil), func(entry store.Entry) bool { return entry.Revision > asOf }) || stale
		}
		setback := control.Stalled("%s is denied by %s", child.Key, denial)
		setback.Stalled = !stale && !slices.ContainsFunc(verdict.Findings, func(f guardrail.Finding) bool { return f.Passing })
		return setback
	}
	for _, warning := range verdict.Texts(guardrail.Warnings) {
		r.rehearsal.noteWarning(child.Key, warning)
	}
	// No user is there to be warned, so a warning is kept as a finding for the audit is.
	notes := verdict.Texts(func(f guardrail.Finding) bool { return f.Warn || f.Audit })
	if len(notes) == 0 {
		return nil
	}
	verb := "update"
	if before == nil {
		verb = "create"
	}
	return r.warden.Record(ctx, insight.AuditEntry{Verb: verb, Object: child.Key, Namespace: tenantOf(child.Object), Outcome: insight.Allowed, Notes: notes})
}
