// Package warden holds a write to the installation's guardrails and quotas, and keeps its audit log.
// Users' writes and the composer's pass it alike.
package warden

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/authorization/authorizer"

	"github.com/kedge/kedge/internal/guardrail"
	"github.com/kedge/kedge/internal/insight"
	"github.com/kedge/kedge/internal/model"
	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/internal/store"
	"github.com/kedge/kedge/services/internal/access"
	"github.com/kedge/kedge/services/internal/platform"
)

// Warden is safe for concurrent use.
type Warden struct {
	*access.Authorizer

	role     *platform.Role
	policies *store.Cache[*guardrail.Policy]
	bindings *store.Cache[*guardrail.Binding]
	webhooks *store.Cache[[]*guardrail.Webhook]
	quotas   *store.Cache[quota]
}

// New returns a warden that is as current as the role's index.
func New(role *platform.Role, catalog func(context.Context) (*model.Catalog, error)) *Warden {
	return &Warden{
		Authorizer: access.NewAuthorizer(role.Index, catalog), role: role,
		policies: store.NewCache(role.Index, guardrail.PolicyKind, guardrail.NewPolicy),
		bindings: store.NewCache(role.Index, guardrail.BindingKind, guardrail.NewBinding),
		webhooks: store.NewCache(role.Index, guardrail.WebhooksKind, guardrail.NewWebhooks),
		quotas:   store.NewCache(role.Index, QuotaKind, decodeQuota),
	}
}

// Verdict is what the guardrails make of a write.
type Verdict struct {
	guardrail.Findings
	// Sources are the kinds whose objects could change it.
	Sources []schema.GroupKind
}

// Denial returns an access.Denial if the write may not go ahead.
func (v Verdict) Denial() error {
	if denials := v.Texts(guardrail.Denials); len(denials) > 0 {
		return access.Denial(strings.Join(slices.Compact(denials), "; "))
	}
	return nil
}

// Judge runs the guardrails on a write.
func (w *Warden) Judge(ctx context.Context, catalog *model.Catalog, write guardrail.Write) (v Verdict, err error) {
	set := guardrail.Set{Catalog: catalog, Find: w.find, Authorizer: authorizer.AuthorizerFunc(w.authorize)}
	if set.Policies, err = w.policies.Select(ctx, nil); err != nil {
		return v, err
	}
	if set.Bindings, err = w.bindings.Select(ctx, nil); err != nil {
		return v, err
	}
	configurations, err := w.webhooks.Select(ctx, nil)
	if err != nil {
		return v, err
	}
	set.Webhooks, write.DryRun = slices.Concat(configurations...), write.DryRun || w.role.Objects.IsDraft()
	v.Sources = append(set.ParamKinds(), guardrail.PolicyKind, guardrail.BindingKind, guardrail.WebhooksKind, schema.GroupKind{Kind: "Namespace"})
	v.Findings, err = set.Judge(ctx, write)
	return v, err
}

func (w *Warden) find(ctx context.Context, kind schema.GroupKind, namespace, name string) (found []*object.Object, err error) {
	entries := []store.Entry{w.role.Index.Get(store.NewKey(kind, namespace, name))}
	if name == "" {
		entries = w.role.Index.OfKind(kind, func(entry store.Entry) bool { return entry.Key.Namespace == namespace })
	}
	for _, entry := range entries {
		if !entry.Exists() {
			continue
		}
		record, err := w.role.Objects.Get(ctx, entry.Key)
		if err != nil {
			return nil, err
		}
		if record.Object != nil {
			found = append(found, record.Object)
		}
	}
	return found, nil
}

func (w *Warden) authorize(ctx context.Context, asked authorizer.Attributes) (authorizer.Decision, string, error) {
	rights, err := w.RightsOf(ctx, asked.GetUser())
	action := access.Action{Verb: asked.GetVerb(), Path: asked.GetPath()}
	if asked.IsResourceRequest() {
		action = access.ResourceAction(asked.GetVerb(), asked.GetAPIGroup(), asked.GetResource(), asked.GetSubresource(), asked.GetNamespace(), asked.GetName())
	}
	if err == nil && rights.Allow(action) {
		return authorizer.DecisionAllow, "", nil
	}
	return authorizer.DecisionNoOpinion, "", err
}

// Record adds an entry to the audit log, as the context's user's. A preview leaves none.
func (w *Warden) Record(ctx context.Context, entry insight.AuditEntry) error {
	if w.role.Objects.IsDraft() {
		return nil
	}
	entry.User, entry.Namespace = access.UserOf(ctx).GetName(), cmp.Or(entry.Object.Namespace, entry.Namespace)
	return w.role.Audit(ctx, entry)
}
