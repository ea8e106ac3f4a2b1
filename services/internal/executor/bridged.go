package executor

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/kedge/kedge/internal/lifecycle"
	"github.com/kedge/kedge/internal/model"
	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/internal/store"
	"github.com/kedge/kedge/services/internal/admission"
	"github.com/kedge/kedge/services/internal/control"
	"github.com/kedge/kedge/services/internal/managed"
)

// lookForProviderEvery is how soon a provider that has been installed meanwhile is used.
const lookForProviderEvery = 10 * time.Second

// describe is the pass over a bridged kind's registration.
func (s *Service) describe(ctx context.Context, pass *control.Pass) error {
	record, err := pass.Objects.Get(ctx, pass.Key)
	if err != nil {
		return err
	}
	registration, err := store.LoadState[admission.Registration](record)
	if err != nil || len(registration.Kinds) != 1 || !s.kinds.Has(registration.Kinds[0].GroupKind()) {
		return err
	}
	known := registration.Kinds[0]
	if kind, unavailable := s.kinds.Get(ctx, known.GroupKind(), true); unavailable == nil {
		known = kind.Schema
	} else {
		pass.WakeAfter(lookForProviderEvery)
	}
	return admission.Describe(ctx, pass.Objects, record, known)
}

// load reads the object's record, and finds the kind that serves it.
func (r *run) load(ctx context.Context, record *store.Record) (err error) {
	if r.Subject, err = managed.Load(nil, record, r.pass.Installation.ID); err == nil {
		r.Kind, r.unavailable = r.kinds.Get(ctx, record.Key.GroupKind(), managed.UsesBridge(record, r.State))
	}
	return err
}

func (r *run) awaitProvider() error {
	r.pass.WakeAfter(lookForProviderEvery)
	return control.Failed("%v", r.unavailable)
}

// checkFields holds a bridged resource to its provider's schema, which intake may not have had.
func (r *run) checkFields() error {
	if !r.Kind.Schema.Bridged || r.deleting {
		return nil
	}
	catalog, known := r.catalogs.Load(r.Kind)
	if !known {
		catalog, _ = r.catalogs.LoadOrStore(r.Kind, model.NewCatalog(r.Kind.Schema))
	}
	o := &object.Object{Object: map[string]any{"spec": r.Record.Object.DeepCopy().Object["spec"]}}
	o.SetGroupVersionKind(r.Kind.Schema.Storage())
	o.SetNamespace(r.Record.Key.Namespace)
	o.SetName(r.Record.Key.Name)
	o.SetAnnotations(r.Record.Object.GetAnnotations())
	if _, problems := catalog.(*model.Catalog).Admit(o); problems != nil {
		return r.stall(control.Stalled("%s", strings.ReplaceAll(problems.Error(), "\n", "; ")))
	}
	return nil
}

// inDoubt reports whether a create may have made a resource that no look would find.
func (r *run) inDoubt() bool { return lifecycle.InDoubt(r.Kind, r.State.State) }

// settleDoubt takes a person's word for what an interrupted create came to.
func (r *run) settleDoubt() {
	switch {
	case !r.inDoubt():
	case r.released(r.State.Intent.Token):
		r.State.Intent = lifecycle.Intent{}
	default:
		r.State.Named = object.Annotation(r.Record.Object, object.ExternalNameAnnotation)
	}
}

func (r *run) doubtAdvice() string {
	return fmt.Sprintf("; look in the cloud, and either give its id in the annotation %s or, if there is none, run `kedge release %s --recreate`",
		object.ExternalNameAnnotation, commandArguments(r.Record.Key))
}

// eraseLedger drops the provider's state of a resource that the object lets go of.
func (r *run) eraseLedger(ctx context.Context) error {
	if !r.Kind.Schema.Bridged {
		return nil
	}
	return r.sessions.Ledger().Update(ctx, r.Owner, func([]byte) ([]byte, error) { return nil, nil })
}
