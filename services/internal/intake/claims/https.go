package claims

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"

	"github.com/cloudevents/sdk-go/v2/event"

	"github.com/kedge/kedge/internal/model"
	"github.com/kedge/kedge/internal/store"
	"github.com/kedge/kedge/services/internal/access"
	"github.com/kedge/kedge/services/internal/intake/gate"
)

// ServeHTTP takes one message for the path's {namespace}, and answers with its outcome.
func (c *Receiver) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	received := readRequest(r.PathValue("namespace"), r.Header, body, rand.Text())
	if _, overLimit := errors.AsType[*http.MaxBytesError](err); overLimit {
		received.flaw = fmt.Errorf("the message is %w", store.ErrTooLarge)
	} else if err != nil {
		http.Error(w, "cannot read the body", http.StatusBadRequest)
		return
	}
	answered, err := c.take(r.Context(), received)
	if err != nil {
		c.role.Log.Warn("cannot take a claim sent over HTTPS", "object", received.key().String(), "error", err, "trace", answered.trace)
		if why, full := store.DiskFull(err); full {
			http.Error(w, why, http.StatusInsufficientStorage)
			return
		}
		w.Header().Set("Retry-After", "1")
		http.Error(w, "the store did not answer; send the same event again", http.StatusServiceUnavailable)
		return
	}
	w.Header().Set("Content-Type", event.ApplicationCloudEventsJSON)
	w.WriteHeader(statusCode(answered.refusal))
	_ = json.NewEncoder(w).Encode(answered.event) // a caller that has gone can read it from the stream
}

func statusCode(refusal error) int {
	_, invalid := errors.AsType[model.Problems](refusal)
	_, conflict := errors.AsType[gate.Refusal](refusal)
	switch {
	case refusal == nil:
		return http.StatusAccepted
	case access.IsRefusal(refusal):
		return http.StatusForbidden
	case invalid:
		return http.StatusUnprocessableEntity
	case conflict:
		return http.StatusConflict
	case errors.Is(refusal, store.ErrTooLarge):
		return http.StatusRequestEntityTooLarge
	}
	return http.StatusBadRequest
}
