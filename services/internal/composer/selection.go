package composer

import (
	"cmp"
	"context"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/kedge/kedge/internal/model"
	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/internal/store"
	"github.com/kedge/kedge/services/internal/admission"
	"github.com/kedge/kedge/services/internal/control"
)

const compositionPatience = 5 * time.Second

// machinery returns the path of one of the fields that steer a composite's composition.
func (r *run) machinery(path ...string) []string { return model.MachineryPath(r.kind, path...) }

func (r *run) setting(path ...string) string {
	return object.String(r.record.Object, r.machinery(path...)...)
}

func (r *run) selector(field string) labels.Set {
	selector, _ := object.Decode[struct {
		MatchLabels labels.Set `json:"matchLabels"`
	}](r.record.Object, r.machinery(field)...)
	return selector.MatchLabels
}

// choose settles which revision of which Composition the composite is rendered with.
func (r *run) choose(ctx context.Context) error {
	chosen, err := r.selectComposition(ctx)
	if err != nil {
		return err
	}
	name, err := r.selectRevision(chosen)
	if err != nil {
		return err
	}
	revision, err := r.compositions.revision(ctx, r.pass, chosen, name)
	switch {
	case err != nil:
		return err
	case revision == nil:
		return control.Waiting("CompositionRevision %s, which Composition %s does not have; `kedge get compositionrevisions` lists them", name, chosen.key.Name)
	case revision.composes.GroupKind() != r.kind.GroupKind():
		return control.Stalled("Composition %s is for %s, not for %s; name another in compositionRef", chosen.key.Name, revision.composes.GroupKind(), r.kind.GroupKind())
	case revision.invalid != nil:
		return control.Stalled("Composition %s is not valid: %s", chosen.key.Name, oneLine(revision.invalid))
	}
	r.revision, r.state.Composition, r.state.Revision = revision, chosen.key.Name, name
	r.state.Detached = strings.Trim(revision.detached+","+chosen.detached, ",")
	if r.onTrial = chosen.history.isOnTrial(name); r.onTrial && !r.state.OnTrial {
		r.state.OnTrial, r.unsaved = true, true
	}
	r.record.Uses = []store.Key{revisionKey(name)}
	if !r.isManual() && len(r.revisionLabels()) == 0 {
		r.record.Uses = append(r.record.Uses, chosen.key)
	}
	if err := admission.SetMachinery(r.record.Object, chosen.key.Name, r.machinery("compositionRef", "name")...); err != nil {
		return err
	}
	return admission.SetMachinery(r.record.Object, name, r.machinery("compositionRevisionRef", "name")...)
}

// failIfOverdue turns a wait for a Composition into a failure once that cannot be put down to the
// order in which objects were applied. Only a failure reaches a claim's publisher.
func (r *run) failIfOverdue(err error) error {
	setback, _ := control.AsSetback(err)
	if setback == nil || setback.Reason != object.ReasonWaiting {
		return err
	}
	left := compositionPatience
	if synced := object.FindCondition(r.record.Object, object.Synced); synced.Status == metav1.ConditionFalse {
		left -= r.pass.Now().Sub(synced.LastTransitionTime.Time)
	}
	if left <= 0 {
		return control.Failed("%s", setback.Message)
	}
	r.pass.WakeAfter(left)
	return setback
}

// selectComposition returns the composite's Composition. The choice stands until another is named
// outright, so that a label or a new Composition cannot rebuild live infrastructure.
func (r *run) selectComposition(ctx context.Context) (*composition, error) {
	definition, wanted := r.kind.Definition, r.selector("compositionSelector")
	name := cmp.Or(definition.EnforcedComposition, r.setting("compositionRef", "name"), r.state.Composition)
	if name == "" && len(wanted) == 0 {
		name = definition.DefaultComposition
	}
	if name == "" {
		return r.firstMatching(ctx, wanted)
	}
	chosen, err := r.compositions.get(ctx, r.pass, name)
	if err == nil && chosen == nil {
		return nil, control.Waiting("Composition %s, which does not exist", name)
	}
	return chosen, err
}

func (r *run) firstMatching(ctx context.Context, wanted labels.Set) (*composition, error) {
	selector := labels.SelectorFromSet(wanted)
	for _, entry := range r.pass.Select(admission.CompositionKind, func(entry store.Entry) bool { return selector.Matches(labels.Set(entry.Labels)) }) {
		candidate, err := r.compositions.get(ctx, r.pass, entry.Key.Name)
		if err != nil || candidate != nil && candidate.composes == r.kind.GroupKind() {
			return candidate, err
		}
	}
	if len(wanted) > 0 {
		return nil, control.Waiting("a Composition for %s with the labels %s; none exists", r.kind.Kind, wanted)
	}
	return nil, control.Waiting("a Composition for %s; none exists", r.kind.Kind)
}

func (r *run) revisionLabels() labels.Set {
	if own := r.selector("compositionRevisionSelector"); own != nil {
		return own
	}
	return r.kind.Definition.DefaultRevisionLabels
}

func (r *run) isManual() bool {
	return cmp.Or(r.setting("compositionUpdatePolicy"), r.kind.Definition.DefaultUpdatePolicy) == "Manual"
}

func (r *run) selectRevision(of *composition) (name string, err error) {
	if r.isManual() {
		pinned := cmp.Or(r.setting("compositionRevisionRef", "name"), r.state.Revision)
		// A pin does not outlive a change of Composition.
		if pinned != "" && (pinned != r.state.Revision || r.state.Composition == of.key.Name) {
			return pinned, nil
		}
	}
	wanted := r.revisionLabels()
	canary := !r.isManual() && of.history.isCanary(of.staging, r.record.Key, r.record.Object.GetLabels())
	newest := of.history.newest(wanted, canary)
	if newest.Name != "" {
		return newest.Name, nil
	}
	// What it runs on may be older than the history that is kept.
	if inUse := r.pass.Index.Get(revisionKey(r.state.Revision)); inUse.Parent == of.key && labels.SelectorFromSet(wanted).Matches(labels.Set(inUse.Labels)) && !of.history.lists(r.state.Revision) {
		return r.state.Revision, nil
	}
	return "", control.Waiting("a revision of Composition %s with the labels %s; none has been released", of.key.Name, wanted)
}
