// Package gate is the one path from a user's request to the store, whether it came through the
// API or as a published claim. Every guard applies here, so no way in can miss one.
package gate

import (
	"cmp"
	"context"
	"fmt"
	"sync"

	"go.opentelemetry.io/otel/trace"

	"github.com/kedge/kedge/internal/guardrail"
	"github.com/kedge/kedge/internal/insight"
	"github.com/kedge/kedge/internal/model"
	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/internal/store"
	"github.com/kedge/kedge/schemas"
	"github.com/kedge/kedge/services/internal/access"
	"github.com/kedge/kedge/services/internal/admission"
	"github.com/kedge/kedge/services/internal/platform"
	"github.com/kedge/kedge/services/internal/warden"
)

// Gate writes users' objects.
type Gate struct {
	Registry *admission.Registry
	Warden   *warden.Warden

	role *platform.Role
	// claimsInfo guards the claims stream's handle, which caches its info with no lock.
	claimsInfo sync.Mutex
}

// New returns a gate on the role's store.
func New(role *platform.Role) *Gate {
	registry := admission.NewRegistry(role)
	return &Gate{Registry: registry, Warden: warden.New(role, registry.Catalog), role: role}
}

// Change edits a record in memory. It is run again if another writer gets in first.
type Change func(record *store.Record, edit admission.Edit) (warnings model.Problems, err error)

// Write is one request to change one object.
type Write struct {
	Catalog *model.Catalog
	Kind    *schemas.Kind
	Key     store.Key
	Manager string
	// Cause is the id of the event that asks for the write, if one does.
	Cause  string
	DryRun bool
	Change Change
}

// Result is what a write came to.
type Result struct {
	// Before and After are nil where there was, or is, no object.
	Before, After *object.Object
	Warnings      model.Problems
	// Trace is the traceparent of the object's latest stored write.
	Trace string
}

// Write makes a change as the context's user if the guards allow it, and returns once the index shows
// it. IsRefusal tells which of its errors are the author's to mend.
func (g *Gate) Write(ctx context.Context, w Write) (result Result, err error) {
	if err := CheckKey(w.Key); err != nil {
		return Result{}, err
	}
	trace.SpanFromContext(ctx).SetAttributes(platform.AboutObject(w.Key)...)
	entry := insight.AuditEntry{Verb: verbUpdate, Object: w.Key}
	defer func() {
		if err != nil && !w.DryRun {
			g.recordFailure(ctx, entry, err)
		}
	}()
	rights, err := g.Warden.Rights(ctx)
	if err != nil {
		return Result{}, err
	}
	// Before the object is read, so that not even an error tells a stranger about it.
	if err := rights.Require(access.On(w.Catalog, verbUpdate, w.Key), verbCreate, verbPatch, verbDelete); err != nil {
		return Result{}, err
	}
	err = store.Retry(ctx, func() error {
		record, err := g.role.Objects.Get(ctx, w.Key)
		if err != nil {
			return err
		}
		if result, err = g.decide(ctx, w, rights, record, &entry); err != nil {
			return err
		}
		commit := func(bool) error { return g.commit(ctx, w, record, &result, &entry) }
		if verbOf(result.Before, result.After) == verbCreate {
			return g.Warden.Create(ctx, w.Catalog, w.Kind, w.Key.Namespace, commit)
		}
		return commit(false)
	})
	return result, err
}

func (g *Gate) decide(ctx context.Context, w Write, rights access.Rights, record *store.Record, entry *insight.AuditEntry) (Result, error) {
	before := record.Object.DeepCopy()
	warnings, err := w.Change(record, admission.Edit{Catalog: w.Catalog, Kind: w.Kind, Manager: w.Manager, Now: g.role.Now()})
	if err != nil {
		return Result{}, err
	}
	verb := verbOf(before, record.Object)
	if verb != "" {
		entry.Verb, entry.Namespace = verb, cmp.Or(before, record.Object).GetLabels()[object.ClaimNamespaceLabel]
		if err := g.authorize(ctx, rights, w, verb, before, record.Object); err != nil {
			return Result{}, err
		}
		findings, err := g.judge(ctx, w, verb, before, record.Object)
		if err != nil {
			return Result{}, err
		}
		entry.Notes = findings.Texts(guardrail.Audited)
		for _, text := range findings.Texts(guardrail.Warnings) {
			warnings = append(warnings, model.Problem{Message: text})
		}
	}
	advice, err := g.guard(ctx, w, before, record.Object)
	if err != nil {
		return Result{}, err
	}
	if w.Cause != "" || verb != "" {
		record.Cause = w.Cause
	}
	return Result{Before: before, After: record.Object, Trace: record.Trace(), Warnings: append(warnings, advice...)}, nil
}

// commit writes the audit log first, and once, so that no crash can leave a change out of it.
func (g *Gate) commit(ctx context.Context, w Write, record *store.Record, result *Result, entry *insight.AuditEntry) error {
	if w.DryRun {
		return nil
	}
	if entry.Outcome == "" && verbOf(result.Before, result.After) != "" {
		allowed := *entry
		allowed.Outcome = insight.Allowed
		if err := g.Warden.Record(ctx, allowed); err != nil {
			return err
		}
		*entry = allowed
	}
	if err := g.role.Objects.Put(ctx, record); err != nil {
		return err
	}
	result.Trace = record.Trace()
	return g.role.Index.Reach(ctx, record.Revision)
}

// LastPublished returns the sequence of the latest claim published so far. A write that does not
// come from the stream records it, so that no claim published earlier can undo that write.
func (g *Gate) LastPublished(ctx context.Context) (uint64, error) {
	g.claimsInfo.Lock()
	defer g.claimsInfo.Unlock()
	ctx, cancel := store.Bounded(ctx)
	defer cancel()
	info, err := g.role.Claims.Info(ctx)
	if err != nil {
		return 0, fmt.Errorf("read the claims stream's sequence: %w", err)
	}
	return info.State.LastSeq, nil
}
