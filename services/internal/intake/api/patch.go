package api

import (
	"bytes"
	"encoding/json"
	"errors"
	"net/http"

	jsonpatch "github.com/evanphx/json-patch/v5"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/internal/store"
	"github.com/kedge/kedge/schemas"
	"github.com/kedge/kedge/services/internal/admission"
	"github.com/kedge/kedge/services/internal/intake/gate"
)

const (
	maxPatchDepth      = 200
	maxPatchOperations = 1000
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
	// The core kinds have no list outside their metadata, so the two kinds of merge agree.
	case patchType == types.MergePatchType, patchType == types.StrategicMergePatchType && t.kind.Group == "":
		parse = parseMergePatch
	default:
		return unsupportedMedia(string(types.JSONPatchType + ", " + types.MergePatchType + " or " + types.ApplyYAMLPatchType))
	}
	body, err := readBody(r)
	if err != nil {
		return err
	}
	if !json.Valid(body) || depthOf(body) > maxPatchDepth {
		return badRequest("the patch must be JSON, nested at most %d deep", maxPatchDepth)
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
	return s.writeAndShow(w, r, t, func(record *store.Record, edit admission.Edit) (schemas.Problems, error) {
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

func parseJSONPatch(body []byte) (patcher, error) {
	operations, err := jsonpatch.DecodePatch(body)
	if err != nil || len(operations) > maxPatchOperations {
		return nil, badRequest("a JSON patch must be a list of at most %d operations, each with op, path and what its op needs", maxPatchOperations)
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

func depthOf(validJSON []byte) (deepest int) {
	decoder := json.NewDecoder(bytes.NewReader(validJSON))
	decoder.UseNumber()
	for depth := 0; ; {
		token, err := decoder.Token()
		if err != nil {
			return deepest
		}
		switch token {
		case json.Delim('{'), json.Delim('['):
			depth++
			deepest = max(deepest, depth)
		case json.Delim('}'), json.Delim(']'):
			depth--
		}
	}
}
