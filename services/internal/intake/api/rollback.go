package api

import (
	"fmt"
	"net/http"
	"slices"

	kjson "k8s.io/apimachinery/pkg/util/json"

	"github.com/kedge/kedge/internal/model"
	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/internal/store"
	"github.com/kedge/kedge/services/internal/admission"
	"github.com/kedge/kedge/services/internal/intake/gate"
)

// rollBack makes an earlier spec the object's next one. It passes every guard that an edit does.
func (s *Server) rollBack(w http.ResponseWriter, r *http.Request) error {
	generation, err := number(r, "to")
	if err != nil {
		return err
	}
	key := keyIn(r)
	catalog, err := s.gate.Registry.Catalog(r.Context())
	if err != nil {
		return err
	}
	if _, err := s.existing(r.Context(), key); err != nil {
		return err
	}
	kind := catalog.Kind(key.GroupKind())
	if kind == nil {
		return errNoRoute
	}
	ctx, span := s.startSpan(r, "roll back "+key.Kind)
	ctx = store.WithAuthor(ctx, fmt.Sprintf("%s, rolling back to generation %d", store.Author(ctx), generation))
	var result gate.Result
	place, err := s.gate.LastPublished(ctx)
	if err == nil {
		result, err = s.gate.Write(ctx, gate.Write{
			Catalog: catalog, Kind: kind, Key: key, Manager: admission.ApplyManager, DryRun: r.URL.Query().Has("dryRun"),
			Change: func(record *store.Record, edit admission.Edit) (model.Problems, error) {
				spec, err := earlierSpec(record, generation)
				if err != nil {
					return nil, err
				}
				record.Sequence = max(record.Sequence, place)
				return edit.Restore(record, spec)
			},
		})
	}
	err = refusalOf(key, err)
	if endSpan(span, err); err != nil {
		return err
	}
	warn(w, result.Warnings)
	return respond(w, http.StatusOK, result.After.Object)
}

func earlierSpec(record *store.Record, generation uint64) (spec map[string]any, err error) {
	switch {
	case record.Object == nil:
		return nil, gate.Refusal(record.Key.String() + " has been deleted")
	case record.Parent != store.Key{}:
		return nil, gate.Refusal(fmt.Sprintf("%s is written by %s, which would undo this; roll that back, or its Composition", record.Key, record.Parent))
	case object.Value(record.Object, "spec") == nil:
		return nil, gate.Refusal(record.Key.String() + " has no spec, and nothing else of its past is kept")
	}
	versions, err := record.Versions()
	if err != nil {
		return nil, err
	}
	at := slices.IndexFunc(versions, func(version store.Version) bool { return uint64(version.Generation) == generation }) //nolint:gosec // never negative
	if at < 0 {
		return nil, gate.Refusal(fmt.Sprintf("the history of %s has no generation %d; `kedge history` lists those that it has", record.Key, generation))
	}
	err = kjson.Unmarshal(versions[at].Spec, &spec)
	return spec, err
}
