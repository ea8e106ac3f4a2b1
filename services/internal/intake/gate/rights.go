package gate

import (
	"cmp"
	"context"
	"errors"
	"reflect"
	"slices"

	"github.com/kedge/kedge/internal/guardrail"
	"github.com/kedge/kedge/internal/insight"
	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/internal/store"
	"github.com/kedge/kedge/schemas"
	"github.com/kedge/kedge/services/internal/access"
	"github.com/kedge/kedge/services/internal/admission"
)

// Denial says why the user may not make a write: their rights, a quota or a guardrail.
type Denial = access.Denial

const (
	verbCreate = "create"
	verbUpdate = "update"
	verbPatch  = "patch"
	verbDelete = "delete"
)

// verbOf names a change. It is empty if nothing changes.
func verbOf(before, after *object.Object) string {
	switch {
	case reflect.DeepEqual(before, after):
		return ""
	case before == nil:
		return verbCreate
	case !object.Deleting(before) && (after == nil || object.Deleting(after)):
		return verbDelete
	}
	return verbUpdate
}

// authorize holds a change to the user's rights, and to those that it would hand on.
func (g *Gate) authorize(ctx context.Context, rights access.Rights, w Write, verb string, before, after *object.Object) error {
	var alike []string
	if verb == verbUpdate {
		alike = []string{verbPatch}
	}
	if err := rights.Require(access.On(w.Catalog, verb, w.Key), alike...); err != nil {
		return err
	}
	if verb == verbDelete || after == nil {
		return g.Warden.CheckGrant(ctx, rights, before, true)
	}
	if err := authorizeImport(rights, w.Kind, before, after); err != nil {
		return err
	}
	for _, borrowed := range borrowedBy(w, after) {
		if before == nil || !slices.Contains(borrowedBy(w, before), borrowed) || w.Kind.Class == schemas.Managed && changesIntent(before, after) {
			if err := rights.Require(borrowed); err != nil {
				return err
			}
		}
	}
	return g.Warden.CheckGrant(ctx, rights, after, false)
}

func changesIntent(before, after *object.Object) bool {
	return before.GetGeneration() != after.GetGeneration() || object.Annotation(before, object.ExternalNameAnnotation) != object.Annotation(after, object.ExternalNameAnnotation)
}

// borrowedBy returns the rights outside itself that an object has kedge use for its author.
func borrowedBy(w Write, o *object.Object) (actions []access.Action) {
	if w.Kind.Class == schemas.Managed && w.Kind.Namespaced {
		// With an account's shared credentials, a team could adopt or change anything in it.
		kind := w.Kind.Config
		kind.Kind = cmp.Or(object.String(o, "spec", "providerConfigRef", "kind"), kind.Kind)
		if config := w.Catalog.Kind(kind); config == nil || !config.Namespaced {
			actions = append(actions, access.On(w.Catalog, "use", store.NewKey(kind, "", cmp.Or(object.String(o, "spec", "providerConfigRef", "name"), "default"))))
		}
	}
	if slices.Contains(admission.UsageKinds, w.Kind.GroupKind()) {
		// A Usage holds a delete back, and can replay one.
		for _, end := range []string{"of", "by"} {
			if key := admission.UsageEnd(o, end); key.Kind != "" {
				if key.Name == "" { // a selector counts only until there is a name
					key.Namespace = cmp.Or(object.String(o, "spec", end, "resourceSelector", "namespace"), key.Namespace)
				}
				if kind := w.Catalog.Kind(key.GroupKind()); kind != nil && !kind.Namespaced {
					key.Namespace = ""
				}
				actions = append(actions, access.On(w.Catalog, verbDelete, key))
			}
		}
	}
	return actions
}

// judge runs the guardrails. What is on its way out is past them, or a finalizer could never be lifted.
func (g *Gate) judge(ctx context.Context, w Write, verb string, before, after *object.Object) (guardrail.Findings, error) {
	if verb == verbDelete {
		after = nil
	} else if before != nil && object.Deleting(before) && (after == nil || after.GetGeneration() == before.GetGeneration()) {
		return nil, nil
	}
	if after != nil {
		if err := guardrail.Check(after); err != nil {
			return nil, err
		}
	}
	verdict, err := g.Warden.Judge(ctx, w.Catalog, guardrail.Write{Kind: w.Kind, Before: before, After: after, User: access.UserOf(ctx), DryRun: w.DryRun})
	return verdict.Findings, cmp.Or(err, verdict.Denial())
}

// recordFailure notes a denial, or that a write which is already in the log may not have been made.
func (g *Gate) recordFailure(ctx context.Context, entry insight.AuditEntry, failure error) {
	if denial, denied := errors.AsType[Denial](failure); denied {
		entry.Outcome, entry.Notes = insight.Denied, []string{string(denial)}
	} else if entry.Outcome == insight.Allowed {
		entry.Outcome, entry.Notes = insight.Unconfirmed, nil
	} else {
		return
	}
	if err := g.Warden.Record(context.WithoutCancel(ctx), entry); err != nil {
		g.role.Log.Warn("a failed write is not in the audit log", "object", entry.Object.String(), "error", err)
	}
}
