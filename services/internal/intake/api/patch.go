package api

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"

	jsonpatch "github.com/evanphx/json-patch/v5"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/strategicpatch"

	"github.com/kedge/kedge/internal/manifest"
	"github.com/kedge/kedge/internal/model"
	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/internal/store"
	"github.com/kedge/kedge/services/internal/admission"
	"github.com/kedge/kedge/services/internal/intake/gate"
)

const (
	maxPatchOperations = 1000
	// maxPatchWork bounds a patch's size times its depth, since the library reads it again at each level.
	maxPatchWork = 24 << 20
	// maxStrategicValues is low because lists are merged item against item.
	maxStrategicValues = 10_000
)

// patcher rewrites an object's JSON.
type patcher func(document []byte) ([]byte, error)

func (s *Server) patch(w http.ResponseWriter, r *http.Request, t target) error {
	var parse func(body []byte) (patcher, error)
	switch patchType := types.PatchType(mediaTypeOf(r)); {
	case patchType == types.ApplyYAMLPatchType:
		return s.apply(w, r, t)
	case patchType == types.JSONPatchType:
		parse = parseJSONPatch
	case patchType == types.MergePatchType:
		parse = parseMergePatch
	case patchType == types.StrategicMergePatchType && t.typed() != nil:
		parse = func(body []byte) (patcher, error) { return parseStrategicPatch(body, t.typed()) }
	default:
		return unsupportedMedia(string(types.JSONPatchType + ", " + types.MergePatchType + " or " + types.ApplyYAMLPatchType))
	}
	body, err := readBody(r)
	if err != nil {
		return err
	}
	depth, err := checkJSON(body)
	if err != nil {
		return err
	}
	if !json.Valid(body) {
		return badRequest("the patch must be JSON")
	}
	if err := checkWork(body, depth); err != nil {
		return err
	}
	rewrite, err := parse(body)
	if err != nil {
		return err
	}
	return s.writeAndShow(w, r, t, replaceWith(t, func(live *object.Object) (*object.Object, error) {
		document, err := json.Marshal(t.present(live.DeepCopy()).Object)
		if err != nil {
			return nil, err
		}
		if document, err = rewrite(document); err != nil {
			return nil, err
		}
		return parseObject(document, t)
	}))
}

// apply is server-side apply.
func (s *Server) apply(w http.ResponseWriter, r *http.Request, t target) error {
	if r.URL.Query().Get("fieldManager") == "" {
		return badRequest("an apply needs a fieldManager")
	}
	o, err := readObject(r, t)
	if err != nil {
		return err
	}
	return s.writeAndShow(w, r, t, func(record *store.Record, edit admission.Edit) (model.Problems, error) {
		// `kedge apply` takes exports, whose uid and resourceVersion mean nothing here.
		if record.Object != nil && edit.Manager != admission.ApplyManager {
			if err := checkPreconditions(t, record.Object, o.GetUID(), o.GetResourceVersion()); err != nil {
				return nil, err
			}
		}
		return edit.Apply(record, o, isSet(r, "force"))
	})
}

func parseMergePatch(body []byte) (patcher, error) {
	if !bytes.HasPrefix(bytes.TrimSpace(body), []byte("{")) {
		return nil, badRequest("a merge patch must be a JSON object")
	}
	return func(document []byte) ([]byte, error) {
		merged, err := jsonpatch.MergePatch(document, body)
		return merged, unappliable(err)
	}, nil
}

func parseStrategicPatch(body []byte, typed runtime.Object) (patcher, error) {
	if values, _ := manifest.MeasureJSON(body, maxStrategicValues); values > maxStrategicValues {
		return nil, apierrors.NewRequestEntityTooLargeError(fmt.Sprintf("a strategic merge patch may hold %d values; use server-side apply", maxStrategicValues))
	}
	return func(document []byte) ([]byte, error) {
		merged, err := strategicpatch.StrategicMergePatch(document, body, typed)
		return merged, unappliable(err)
	}, nil
}

func parseJSONPatch(body []byte) (patcher, error) {
	operations, err := jsonpatch.DecodePatch(body)
	if err != nil || len(operations) > maxPatchOperations {
		return nil, badRequest("a JSON patch must be a list of at most %d operations, each with op, path and what its op needs", maxPatchOperations)
	}
	for _, operation := range operations {
		path, _ := operation.Path() // DecodePatch has checked it
		from, _ := operation.From() // only a move or a copy has one
		if err := checkWork(body, max(strings.Count(path, "/"), strings.Count(from, "/"))); err != nil {
			return nil, err
		}
	}
	options := jsonpatch.NewApplyOptions()
	options.AccumulatedCopySizeLimit = gate.MaxBodyBytes
	return func(document []byte) ([]byte, error) {
		patched, err := operations.ApplyWithOptions(document, options)
		return patched, unappliable(err)
	}, nil
}

// unappliable words a patch's failure afresh, since the library's words can quote a secret.
func unappliable(err error) error {
	if err == nil {
		return nil
	}
	why := "it does not fit the object"
	_, tooLarge := errors.AsType[*jsonpatch.AccumulatedCopySizeError](err)
	switch {
	case tooLarge:
		why = "it copies too much"
	case errors.Is(err, jsonpatch.ErrTestFailed):
		why = "one of its tests failed"
	case errors.Is(err, jsonpatch.ErrMissing), errors.Is(err, jsonpatch.ErrInvalidIndex):
		why = "it names a path that the object does not have"
	}
	return failure(http.StatusUnprocessableEntity, metav1.StatusReasonInvalid, "cannot apply the patch: %s", why)
}

func checkWork(patch []byte, depth int) error {
	if len(patch)*depth > maxPatchWork {
		return apierrors.NewRequestEntityTooLargeError("the patch is too large for how deeply it is nested; split it, or use server-side apply")
	}
	return nil
}
