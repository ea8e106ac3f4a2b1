// Package diff says what applying manifests would do, by applying them to a draft of the store.
package diff

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/kedge/kedge/internal/composer"
	"github.com/kedge/kedge/internal/manifest"
	"github.com/kedge/kedge/internal/preview"
	"github.com/kedge/kedge/services/internal/platform"
)

const (
	// Timeout and MaxBodyBytes replace the API's own limits, since a request holds a whole platform.
	Timeout      = 15 * time.Minute
	MaxBodyBytes = 32 << 20

	maxValues        = 1_000_000
	progressInterval = time.Second
)

var errTooMuch = fmt.Errorf("the manifests are over %d MiB or %d values, or are nested more than %d levels deep; give fewer at a time",
	MaxBodyBytes>>20, maxValues, manifest.MaxDepth)

// Handler answers a preview.Request with preview.Lines.
type Handler struct {
	role *platform.Role
	call composer.Caller
	// turn lets one run at a time, since each has a copy of the index.
	turn chan struct{}
}

// New returns a handler whose renders call functions as a composer's do.
func New(role *platform.Role, call composer.Caller) *Handler {
	return &Handler{role: role, call: call, turn: make(chan struct{}, 1)}
}

func (h *Handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	request, err := readRequest(r.Body)
	if errors.Is(err, errTooMuch) {
		http.Error(w, err.Error(), http.StatusRequestEntityTooLarge)
		return
	} else if err != nil {
		http.Error(w, `the body must be JSON with a list of "manifests"`, http.StatusBadRequest)
		return
	}
	var passes atomic.Int64
	last := make(chan preview.Line, 1)
	go func() {
		report, err := h.inTurn(r, request, func() { passes.Add(1) })
		if err != nil {
			last <- preview.Line{Error: err.Error()}
		} else {
			last <- preview.Line{Report: &report}
		}
	}()

	w.Header().Set("Content-Type", "application/x-ndjson")
	ticker := time.NewTicker(progressInterval)
	defer ticker.Stop()
	for done := false; !done; {
		var line preview.Line
		select {
		case line = <-last:
			done = true
		case <-ticker.C:
		}
		// A caller that has gone cannot be told, and its context ends the work.
		line.Passes = int(passes.Load())
		_ = json.NewEncoder(w).Encode(line)
		_ = http.NewResponseController(w).Flush()
	}
}

func readRequest(from io.Reader) (request preview.Request, err error) {
	body, err := io.ReadAll(from)
	if _, overLimit := errors.AsType[*http.MaxBytesError](err); overLimit {
		return request, errTooMuch
	} else if err != nil {
		return request, err
	}
	if values, depth := manifest.MeasureJSON(body, maxValues); values > maxValues || depth > manifest.MaxDepth {
		return request, errTooMuch
	}
	err = json.Unmarshal(body, &request)
	return request, err
}

func (h *Handler) inTurn(r *http.Request, request preview.Request, passed func()) (report preview.Report, err error) {
	select {
	case h.turn <- struct{}{}:
	case <-r.Context().Done():
		return report, r.Context().Err()
	}
	defer func() {
		<-h.turn
		// The HTTP server recovers only its own goroutines.
		if panicked := recover(); panicked != nil {
			err = fmt.Errorf("panic: %v", panicked)
		}
	}()
	if err := h.role.Index.Sync(r.Context()); err != nil {
		return report, err
	}
	return newTrial(h.role).run(r.Context(), h.call, request, passed)
}
