package api

import (
	"context"
	"errors"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"net/http"

	"github.com/kedge/kedge/internal/model"
	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/schemas"
)

// serveKind describes a kind, and so has a bridged one served from now on.
func (s *Server) serveKind(w http.ResponseWriter, r *http.Request) error {
	o := &object.Object{}
	o.SetGroupVersionKind(groupVersionOf(r).WithKind(r.PathValue("kind")))
	_, kind, err := s.gate.Registry.Find(r.Context(), o)
	if problems, unknown := errors.AsType[model.Problems](err); unknown {
		return notFoundBecause(problems[0].Message)
	} else if err != nil {
		return err
	}
	return respond(w, http.StatusOK, kind)
}

func notFoundBecause(message string) error {
	return &apierrors.StatusError{ErrStatus: metav1.Status{Status: metav1.StatusFailure, Code: http.StatusNotFound, Reason: metav1.StatusReasonNotFound, Message: message}}
}

// activateAt has the bridged kind that a path names served, for a client that skips discovery.
func (s *Server) activateAt(ctx context.Context, served schema.GroupVersion, plural string) (*model.Catalog, error) {
	outlines, err := s.gate.Registry.Outlines(ctx, served.Group)
	if err != nil {
		return nil, err
	}
	at := slices.IndexFunc(outlines, func(kind schemas.Kind) bool { return kind.Plural == plural && serves(&kind, served) })
	if at < 0 {
		return nil, errNoRoute
	}
	o := &object.Object{}
	o.SetGroupVersionKind(served.WithKind(outlines[at].Kind))
	catalog, _, err := s.gate.Registry.Find(ctx, o)
	return catalog, err
}
