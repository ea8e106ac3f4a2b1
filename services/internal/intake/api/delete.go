package api

import (
	"cmp"
	"net/http"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/kedge/kedge/internal/model"
	"github.com/kedge/kedge/internal/store"
	"github.com/kedge/kedge/services/internal/admission"
	"github.com/kedge/kedge/services/internal/intake/gate"
)

func readDeleteOptions(r *http.Request, t target) (metav1.DeleteOptions, error) {
	var options metav1.DeleteOptions
	body, err := readBody(r)
	if err == nil && len(body) > 0 {
		err = decodeTyped(r, body, &options)
	}
	if err != nil {
		return options, err
	}
	options.DryRun = append(options.DryRun, r.URL.Query()["dryRun"]...)
	options.Preconditions = cmp.Or(options.Preconditions, &metav1.Preconditions{})
	policy := ptr.Deref(options.PropagationPolicy, metav1.DeletionPropagation(r.URL.Query().Get("propagationPolicy")))
	orphans := ptr.Deref(options.OrphanDependents, isSet(r, "orphanDependents")) //nolint:staticcheck // old clients still send it
	// Going ahead would destroy the very things that the caller asked to keep.
	if (orphans || policy == metav1.DeletePropagationOrphan) && admission.NeedsTeardown(t.kind.Class) {
		return options, badRequest("kedge cannot orphan what a %s made; to keep a cloud resource, set its deletionPolicy to Orphan", t.kind.Kind)
	}
	return options, nil
}

func (s *Server) delete(w http.ResponseWriter, r *http.Request, t target) error {
	options, err := readDeleteOptions(r, t)
	if err != nil {
		return err
	}
	if gate.CheckKey(t.key()) != nil {
		return t.notFound()
	}
	var published uint64
	if t.kind.Namespaced {
		if published, err = s.gate.LastPublished(r.Context()); err != nil {
			return err
		}
	}
	result, err := s.write(r, t, options.DryRun, func(record *store.Record, edit admission.Edit) (model.Problems, error) {
		if record.Object == nil {
			return nil, t.notFound()
		}
		if err := checkPreconditions(t, record.Object, ptr.Deref(options.Preconditions.UID, ""), ptr.Deref(options.Preconditions.ResourceVersion, "")); err != nil {
			return nil, err
		}
		record.Sequence = max(record.Sequence, published)
		admission.RequestDeletion(record, edit.Now)
		return nil, nil
	})
	if err != nil {
		return err
	}
	// A delete is not recorded as a read, so its answer never holds a Secret.
	if result.After != nil && !isSecret(t.key()) {
		return respond(w, http.StatusOK, t.present(t.withStatus(result.After, result.Trace)).Object)
	}
	return respond(w, http.StatusOK, metav1.Status{
		TypeMeta: statusType, Status: metav1.StatusSuccess,
		Details: &metav1.StatusDetails{Name: t.name, Group: t.kind.Group, Kind: t.kind.Plural, UID: result.Before.GetUID()},
	})
}
