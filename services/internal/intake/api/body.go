package api

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/kedge/kedge/internal/manifest"
	"github.com/kedge/kedge/internal/model"
	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/internal/store"
	"github.com/kedge/kedge/services/internal/intake/gate"
)

func mediaTypeOf(r *http.Request) string {
	mediaType, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type"))
	return mediaType
}

func unsupportedMedia(accepted string) error {
	return failure(http.StatusUnsupportedMediaType, metav1.StatusReasonUnsupportedMediaType, "set Content-Type to %s", accepted)
}

func readBody(r *http.Request) ([]byte, error) {
	body, err := io.ReadAll(r.Body)
	if _, overLimit := errors.AsType[*http.MaxBytesError](err); err != nil && !overLimit {
		return nil, badRequest("cannot read the body: %v", err)
	}
	return body, err
}

var errTooManyValues = apierrors.NewRequestEntityTooLargeError(fmt.Sprintf("the body holds more than %d values", manifest.MaxObjectValues))

// checkJSON holds a body that is no manifest to a manifest's limits, and returns its depth.
func checkJSON(body []byte) (depth int, err error) {
	values, depth := manifest.MeasureJSON(body, manifest.MaxObjectValues)
	switch {
	case values > manifest.MaxObjectValues:
		err = errTooManyValues
	case depth > manifest.MaxDepth:
		err = badRequest("the body is nested more than %d levels deep", manifest.MaxDepth)
	}
	return depth, err
}

// readObject reads the body of a create, an update or an apply.
func readObject(r *http.Request, t target) (*object.Object, error) {
	mediaType, typed := mediaTypeOf(r), t.typed()
	isProtobuf := mediaType == runtime.ContentTypeProtobuf && typed != nil
	if mediaType != "" && !isProtobuf && !strings.HasSuffix(mediaType, "json") && !strings.HasSuffix(mediaType, "yaml") {
		return nil, unsupportedMedia("application/json or application/yaml")
	}
	body, err := readBody(r)
	if err != nil {
		return nil, err
	}
	if isProtobuf {
		if err := decodeTyped(r, body, typed); err != nil {
			return nil, err
		}
		if body, err = json.Marshal(typed); err != nil {
			return nil, badRequest("the body cannot be written as JSON")
		}
	}
	return parseObject(body, t)
}

// parseObject reads an object that must be the one, or of the collection, that the path names.
func parseObject(body []byte, t target) (*object.Object, error) {
	document, err := gate.ParseOne(body)
	if errors.Is(err, store.ErrTooLarge) {
		return nil, err
	}
	if err != nil {
		return nil, badRequest("%v", err)
	}
	o := document.Object
	switch {
	case o.GroupVersionKind() != t.served():
		return nil, badRequest("the object is a %.80q of %.120q, but the path is for %s of %s", o.GetKind(), o.GetAPIVersion(), t.kind.Kind, t.served().GroupVersion())
	case t.name != "" && o.GetName() != t.name:
		return nil, badRequest("the object's name is %.253q, but the path's is %.253q", o.GetName(), t.name)
	case t.kind.Namespaced && o.GetNamespace() != "" && o.GetNamespace() != t.namespace:
		return nil, badRequest("the object's namespace is %.80q, but the path's is %.80q", o.GetNamespace(), t.namespace)
	}
	// As in Kubernetes, a cluster-scoped object loses any namespace that it was given. A
	// DriftPolicy or a Hold keeps it, to be refused.
	if model.NamespaceField(t.kind.GroupKind()) == "" {
		o.SetNamespace(t.namespace)
	}
	return o, nil
}
