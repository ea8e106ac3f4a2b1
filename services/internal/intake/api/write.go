package api

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/rand"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/kedge/kedge/internal/model"
	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/internal/store"
	"github.com/kedge/kedge/services/internal/admission"
	"github.com/kedge/kedge/services/internal/intake/gate"
)

// A generated name is as long as Kubernetes makes it: short enough for a label's value.
const (
	generatedPrefixBytes = 58
	generatedSuffixBytes = 5
	generateAttempts     = 8
)

func (s *Server) create(w http.ResponseWriter, r *http.Request, t target) error {
	o, err := readObject(r, t)
	if err != nil {
		return err
	}
	prefix := o.GetGenerateName()
	generate := o.GetName() == "" && prefix != ""
	for attempt := 1; ; attempt++ {
		if generate {
			o.SetName(prefix[:min(len(prefix), generatedPrefixBytes)] + rand.String(generatedSuffixBytes))
		}
		t.name = o.GetName()
		err := s.writeAndShow(w, r, t, func(record *store.Record, edit admission.Edit) (model.Problems, error) {
			if record.Object != nil {
				return nil, apierrors.NewAlreadyExists(t.resource(), t.name)
			}
			return edit.Replace(record, o)
		})
		if !generate || !apierrors.IsAlreadyExists(err) || attempt == generateAttempts {
			return err
		}
	}
}

func (s *Server) update(w http.ResponseWriter, r *http.Request, t target) error {
	o, err := readObject(r, t)
	if err != nil {
		return err
	}
	return s.writeAndShow(w, r, t, replaceWith(t, func(*object.Object) (*object.Object, error) { return o, nil }))
}

// replaceWith is the change that swaps an existing object for one derived from it.
func replaceWith(t target, derive func(live *object.Object) (*object.Object, error)) gate.Change {
	return func(record *store.Record, edit admission.Edit) (model.Problems, error) {
		if record.Object == nil {
			return nil, t.notFound()
		}
		next, err := derive(record.Object)
		if err != nil {
			return nil, err
		}
		if err := checkPreconditions(t, record.Object, next.GetUID(), next.GetResourceVersion()); err != nil {
			return nil, err
		}
		return edit.Replace(record, next)
	}
}

// checkPreconditions holds the live object to a uid and a resourceVersion, where they are given.
func checkPreconditions(t target, live *object.Object, uid types.UID, resourceVersion string) error {
	switch {
	case uid != "" && uid != live.GetUID():
		return apierrors.NewConflict(t.resource(), t.name, fmt.Errorf("its uid is %s, not %.40s; it has been deleted and made again", live.GetUID(), uid))
	case resourceVersion != "" && resourceVersion != live.GetResourceVersion():
		return apierrors.NewConflict(t.resource(), t.name, errors.New("the object has been modified; please apply your changes to the latest version and try again"))
	}
	return nil
}

func (s *Server) writeAndShow(w http.ResponseWriter, r *http.Request, t target, change gate.Change) error {
	result, err := s.write(r, t, r.URL.Query()["dryRun"], change)
	if err != nil {
		return err
	}
	warn(w, result.Warnings)
	code, shown := http.StatusOK, result.After
	switch {
	case result.Before == nil:
		code = http.StatusCreated
	case result.After == nil:
		shown = result.Before
		shown.SetFinalizers(nil)
	}
	return respond(w, code, t.present(t.withStatus(shown, result.Trace)).Object)
}

func (s *Server) write(r *http.Request, t target, dryRun []string, change gate.Change) (gate.Result, error) {
	manager := r.URL.Query().Get("fieldManager")
	if faults := append(metavalidation.ValidateDryRun(field.NewPath("dryRun"), dryRun),
		metavalidation.ValidateFieldManager(manager, field.NewPath("fieldManager"))...); len(faults) > 0 {
		return gate.Result{}, badRequest("%v", faults.ToAggregate())
	}
	result, err := s.gate.Write(r.Context(), gate.Write{
		Catalog: t.catalog, Kind: t.kind, Key: t.key(),
		Manager: cmp.Or(manager, programOf(r)), DryRun: len(dryRun) > 0, Change: change,
	})
	return result, refusalOf(t.key(), err)
}

// programOf names the field manager of a caller that names none.
func programOf(r *http.Request) string {
	program, _, _ := strings.Cut(r.UserAgent(), "/")
	if program == "" || len(metavalidation.ValidateFieldManager(program, nil)) > 0 {
		return "unknown"
	}
	return program
}
