package executor

import (
	"cmp"
	"context"
	"fmt"

	"github.com/kedge/kedge/internal/lifecycle"
	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/services/internal/connection"
	"github.com/kedge/kedge/services/internal/control"
	"github.com/kedge/kedge/services/internal/managed"
)

// compare reads the resource that a proposed object names, and tells what a pass that was in
// control of it would change. It stores nothing.
func (s *Service) compare(ctx context.Context, proposal managed.Proposal, tell func(*managed.Comparison) error) error {
	r, err := s.propose(ctx, proposal)
	if err != nil {
		return err
	}
	config := r.configKey()
	session, err := s.sessions.Get(ctx, config)
	if err != nil {
		return err
	}
	if session.Err != nil {
		return session.Err
	}
	if err := cmp.Or(r.checkFields(), r.readSecrets(ctx), r.readInputs(ctx), r.peekAtPassword(ctx), r.enter(session, config)); err != nil {
		return err
	}
	var found *observation
	if resource := r.Resource(); resource.ID != "" {
		if found, err = r.Kind.Read(ctx, r.client, resource); err != nil {
			return r.redacted(err)
		}
	}
	if found == nil {
		return tell(&managed.Comparison{Missing: true})
	}
	facts := lifecycle.Facts{Kind: r.Kind, State: r.State.State, Want: r.Resource().Want, Found: found, PasswordChanged: r.State.Bound() && r.passwordChanged()}
	return tell(&managed.Comparison{ExternalName: cmp.Or(found.ExternalName, found.ID), Observed: found.State, Differences: facts.Differences()})
}

// propose returns a run over the stored record, with the proposed object in it.
func (s *Service) propose(ctx context.Context, proposal managed.Proposal) (*run, error) {
	if !s.kinds.Has(proposal.Key.GroupKind()) {
		return nil, fmt.Errorf("the executor does not serve %s", proposal.Key.GroupKind())
	}
	record, err := s.role.Objects.Get(ctx, proposal.Key)
	if err != nil {
		return nil, err
	}
	if record.Object == nil {
		record.State = nil
	}
	record.Object, record.Path = &object.Object{}, proposal.Path
	if err := record.Object.UnmarshalJSON(proposal.Object); err != nil {
		return nil, err
	}
	r := &run{Service: s, pass: control.Glance(s.role, proposal.Key)}
	if err := r.load(ctx, record); err != nil {
		return nil, err
	}
	r.State.Rename(object.Annotation(record.Object, object.ExternalNameAnnotation))
	r.State.Links, r.State.Frozen = proposal.Links, nil
	return r, r.unavailable
}

// peekAtPassword is readPassword for a run that must not make one up.
func (r *run) peekAtPassword(ctx context.Context) error {
	if r.Kind.Password == nil {
		return nil
	}
	source, key, named := r.passwordSource()
	if !named {
		return nil
	}
	secret, err := r.pass.Read(ctx, source)
	if err == nil {
		value, _ := connection.Value(secret, key) // a resource that exists goes on without one
		r.password = string(value)
	}
	return err
}
