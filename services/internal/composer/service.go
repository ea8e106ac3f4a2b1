// Package composer binds each claim to a composite, renders each composite into the objects that
// its Composition asks for, and carries their state back up.
package composer

import (
	"context"
	"sync"

	"k8s.io/apimachinery/pkg/runtime"

	engine "github.com/kedge/kedge/internal/composer"
	"github.com/kedge/kedge/internal/model"
	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/internal/store"
	"github.com/kedge/kedge/schemas"
	"github.com/kedge/kedge/services/internal/admission"
	"github.com/kedge/kedge/services/internal/connection"
	"github.com/kedge/kedge/services/internal/control"
	"github.com/kedge/kedge/services/internal/platform"
	"github.com/kedge/kedge/services/internal/usage"
	"github.com/kedge/kedge/services/internal/warden"
)

// No one kind of composite may take every worker, in case its Composition is slow.
const workers, workersPerKind = 24, 16

// Service is one replica of the composer.
type Service struct {
	*reconciler
	loop   *control.Loop
	usages *usage.Service
}

// reconciler is what passes share.
type reconciler struct {
	registry     *admission.Registry
	warden       *warden.Warden
	compositions *compositions
	call         engine.Caller
	// rehearsal is nil unless the passes are a preview's.
	rehearsal *rehearsal
}

// New returns a composer that is already collecting work.
func New(role *platform.Role, call engine.Caller) *Service {
	// The registry listens first, so that a pass woken by a new kind finds it in the catalog.
	s := &Service{reconciler: newReconciler(role, call), usages: usage.New(role)}
	s.loop = control.NewLoop(role, s.config())
	return s
}

func newReconciler(role *platform.Role, call engine.Caller) *reconciler {
	registry := admission.NewRegistry(role)
	return &reconciler{registry: registry, warden: warden.New(role, registry.Catalog), compositions: newCompositions(), call: call}
}

func (s *reconciler) config() control.Config {
	return control.Config{
		Name: "compose", Workers: workers, WorkersPerLane: workersPerKind, Reconcile: s.reconcile,
		Owns: func(entry store.Entry) bool {
			class, kind := schemas.Class(entry.Class), entry.Key.GroupKind()
			return class == schemas.Claim || class == schemas.Composite || kind == admission.XRDKind || kind == admission.CompositionKind
		},
	}
}

// Run works until ctx ends.
func (s *Service) Run(ctx context.Context) error {
	var loop sync.WaitGroup
	defer loop.Wait()
	loop.Go(func() { s.loop.Run(ctx) })
	return s.usages.Run(ctx)
}

// state is what the composer keeps with a claim or a composite.
type state struct {
	// Children is keyed by composition resource name. Each is listed before it is made, so
	// teardown needs no render and misses none.
	Children map[string]child `json:"children,omitempty"`
	// Composition and Revision are those in use. An edit can take them out of the spec, but not from here.
	Composition string `json:"composition,omitempty"`
	Revision    string `json:"revision,omitempty"`
	// OnTrial lasts from before a trial's edit reaches any child until another edit has reached them all.
	OnTrial bool `json:"onTrial,omitempty"`
	// Detached is the Composition's list of resources to let go of, for a teardown that has no revision.
	Detached string `json:"detached,omitempty"`
	// Seed makes what templates draw at random the same at every render.
	Seed []byte `json:"seed,omitempty"`
	// Imported is what the composite and its resources were known by under another control plane.
	Imported object.Imported `json:"imported,omitzero"`
	// TakenOver names those of its resources that have been stored with kedge in control.
	TakenOver []string `json:"takenOver,omitempty"`
	// Patched holds a digest of each value that a patch wrote to the composite's spec or metadata.
	Patched map[string]string `json:"patched,omitempty"`
	Churn   churn             `json:"churn,omitzero"`
	// Applied is the latest generation that reached every child, and Leaving says that their
	// deletion has begun.
	Applied int64 `json:"applied,omitempty"`
	Leaving bool  `json:"leaving,omitempty"`
}

// run is one pass over a claim or a composite. Its methods return a *control.Setback for what the
// object should show, and any other error for a fault of the store.
type run struct {
	*reconciler
	pass   *control.Pass
	record *store.Record
	kind   *schemas.Kind
	state  state

	// revision is what a composite is rendered with, and onTrial says that it is a canary of it.
	revision *revision
	onTrial  bool
	// unmatched names the imported resources that the render has no place for.
	unmatched []string
	// unsaved says that the state has something that must be stored before any child is written.
	unsaved bool
	// rewrites says that the pass has been allowed to change children that exist.
	rewrites bool
	// unread says that it has written something that a render reads, and that will wake no one.
	unread bool
}

func (s *reconciler) reconcile(ctx context.Context, pass *control.Pass) error {
	record, err := pass.Objects.Get(ctx, pass.Key)
	switch {
	case err != nil:
		return err
	case pass.Key.GroupKind() == admission.CompositionKind:
		return tendRevisions(ctx, pass, record)
	case admission.TornDown(record):
		return nil
	case pass.Key.GroupKind() == admission.XRDKind:
		return reportXRD(ctx, pass, record)
	}
	r := &run{reconciler: s, pass: pass, record: record}
	if r.state, err = store.LoadState[state](record); err != nil {
		return err
	}
	r.rehearsal.begin(record.Key)
	setback, fault := control.AsSetback(r.converge(ctx))
	if fault != nil {
		return fault
	}
	r.rehearsal.end(record, setback)
	if o := record.Object; o != nil {
		if ready := object.FindCondition(o, object.Ready); ready.Type == "" {
			object.SetConditions(o, pass.Now(), object.False(object.Ready, object.ReasonCreating, ""))
		}
		control.Report(o, pass.Now(), setback)
		pass.Shows(setback)
	}
	if r.unread {
		pass.WakeAfter(0)
	}
	return r.save(ctx)
}

func (r *run) converge(ctx context.Context) error {
	o := r.record.Object
	if object.Paused(o) {
		return control.Paused("the annotation " + object.PausedAnnotation)
	}
	catalog, err := r.registry.CatalogWith(ctx, func(c *model.Catalog) bool { return c.Kind(r.record.Key.GroupKind()) != nil })
	if err != nil {
		return err
	}
	if r.kind = catalog.Kind(r.record.Key.GroupKind()); r.kind == nil {
		r.pass.Select(admission.XRDKind, nil)
		return control.Waiting("the CompositeResourceDefinition of %s, which does not exist", r.record.Key.Kind)
	}
	r.pass.Watch(store.NewKey(admission.XRDKind, "", r.kind.Definition.Name))
	if object.Deleting(o) {
		return r.tearDown(ctx)
	}
	r.takeNewDefaults(catalog)
	if r.kind.Class == schemas.Claim {
		return r.bindClaim(ctx)
	}
	return r.compose(ctx)
}

// takeNewDefaults adds the defaults that the XRD has gained since the object was stored, as
// Kubernetes does when it reads one. A rule that the XRD has gained does not stop the object.
func (r *run) takeNewDefaults(catalog *model.Catalog) {
	declared := &object.Object{Object: map[string]any{"spec": runtime.DeepCopyJSONValue(r.record.Object.Object["spec"])}}
	declared.SetGroupVersionKind(r.kind.Storage())
	declared.SetName(r.record.Key.Name)
	_, _ = catalog.Admit(declared)
	r.record.Object.Object["spec"] = declared.Object["spec"]
}

func (r *run) save(ctx context.Context) error {
	if err := r.record.SetState(r.state); err != nil {
		return err
	}
	r.unsaved = false
	return r.pass.Objects.Put(ctx, r.record)
}

// publish writes the object's connection secret, and returns the trouble that it met, if any.
func (r *run) publish(ctx context.Context, details map[string][]byte) ([]trouble, error) {
	r.record.Connection = details
	setback, fault := control.AsSetback(connection.Publish(ctx, r.pass, r.record, connection.Target(r.record)))
	if setback == nil {
		return nil, fault
	}
	return []trouble{{Setback: *setback}}, nil
}
