package api

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utilnet "k8s.io/apimachinery/pkg/util/net"

	"github.com/kedge/kedge/internal/model"
	"github.com/kedge/kedge/internal/store"
	"github.com/kedge/kedge/internal/telemetry"
	"github.com/kedge/kedge/services/internal/intake/gate"
)

const (
	// warningCode is HTTP's "miscellaneous persistent warning", the only one that clients show.
	warningCode = 299
	maxWarnings = 50
)

var (
	statusType = metav1.TypeMeta{APIVersion: "v1", Kind: "Status"}
	errNoRoute = failure(http.StatusNotFound, metav1.StatusReasonNotFound, "the server could not find the requested resource")
)

func respond(w http.ResponseWriter, code int, body any) error {
	encoded, err := json.Marshal(body)
	if err != nil {
		return err
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(code)
	_, _ = w.Write(append(encoded, '\n')) // a caller that has gone cannot be told
	return nil
}

func warn(w http.ResponseWriter, warnings model.Problems) {
	for _, warning := range warnings[:min(len(warnings), maxWarnings)] {
		oneLine := strings.Join(strings.Fields(model.Problems{warning}.Error()), " ")
		if header, err := utilnet.NewWarningHeader(warningCode, "-", oneLine); err == nil {
			w.Header().Add("Warning", header)
		}
	}
}

func (s *Server) fail(w http.ResponseWriter, r *http.Request, err error) {
	status := statusOf(err)
	if status.Code >= http.StatusInternalServerError && !errors.Is(err, context.Canceled) {
		telemetry.Logger(r.Context(), s.role.Log).Error("request failed", "method", r.Method, "path", r.URL.Path, "error", err)
	}
	_ = respond(w, int(status.Code), status) // a Status always encodes
}

func statusOf(err error) metav1.Status {
	known, ok := errors.AsType[*apierrors.StatusError](err)
	_, overLimit := errors.AsType[*http.MaxBytesError](err)
	why, diskFull := store.DiskFull(err)
	switch {
	case ok:
	case accessFailure(err) != nil:
		known = accessFailure(err)
	case diskFull:
		known = failure(http.StatusInsufficientStorage, "InsufficientStorage", "%s", why)
	case overLimit:
		known = apierrors.NewRequestEntityTooLargeError(fmt.Sprintf("the body is over %d MiB", gate.MaxBodyBytes>>20))
	case errors.Is(err, store.ErrTooLarge):
		known = apierrors.NewRequestEntityTooLargeError(err.Error())
	case errors.Is(err, context.DeadlineExceeded):
		known = apierrors.NewTimeoutError("the store did not answer in time", 1)
	case store.Unavailable(err):
		known = apierrors.NewServiceUnavailable("the store is not available; try again")
	default:
		known = apierrors.NewInternalError(err)
	}
	status := known.Status()
	status.TypeMeta = statusType
	return status
}

func failure(code int32, reason metav1.StatusReason, format string, args ...any) *apierrors.StatusError {
	return &apierrors.StatusError{ErrStatus: metav1.Status{
		Status: metav1.StatusFailure, Code: code, Reason: reason, Message: fmt.Sprintf(format, args...),
	}}
}

func badRequest(format string, args ...any) error {
	return apierrors.NewBadRequest(fmt.Sprintf(format, args...))
}

// refusalOf words the gate's refusal of an object as a Status. Other errors pass through.
func refusalOf(key store.Key, err error) error {
	details := &metav1.StatusDetails{Group: key.Group, Kind: key.Kind, Name: key.Name}
	var refused *apierrors.StatusError
	if problems, ok := errors.AsType[model.Problems](err); ok {
		refused = failure(http.StatusUnprocessableEntity, metav1.StatusReasonInvalid,
			"%s %.253q is invalid: %s", key.GroupKind(), key.Name, strings.ReplaceAll(problems.Error(), "\n", "; "))
		for _, problem := range problems {
			details.Causes = append(details.Causes, metav1.StatusCause{Type: metav1.CauseTypeFieldValueInvalid, Field: problem.Field, Message: problem.Message})
		}
	} else if refusal, ok := errors.AsType[gate.Refusal](err); ok {
		refused = failure(http.StatusConflict, metav1.StatusReasonConflict, "%s", refusal)
	} else {
		return err
	}
	refused.ErrStatus.Details = details
	return refused
}
