package executor

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/kedge/kedge/executors"
	"github.com/kedge/kedge/internal/drift"
	"github.com/kedge/kedge/internal/store"
	"github.com/kedge/kedge/internal/survey"
	"github.com/kedge/kedge/services/internal/cloud"
	"github.com/kedge/kedge/services/internal/managed"
)

type resource = executors.Resource[executors.Fields]

func (s *Service) answerQuestions(ctx context.Context) error {
	// These calls wait behind repairs, and the transport refuses any that would change something.
	ctx = cloud.WithCaller(ctx, cloud.Caller{Priority: drift.Watchful, Tenant: "import", ReadOnly: true})
	return errors.Join(
		managed.Surveys(s.provider.Name).Answer(ctx, s.role.Platform, s.survey),
		managed.Comparisons(s.provider.Name).Answer(ctx, s.role.Platform, s.compare),
	)
}

// surveyor reads all the resources of one kind in one account and region.
type surveyor struct {
	*Service
	kind    *executors.Kind
	session *cloud.Session
	region  string
	client  any
	tell    func(survey.Line) error
}

func (s *Service) survey(ctx context.Context, query survey.Query, tell func(survey.Line) error) (err error) {
	v := surveyor{Service: s, kind: s.kinds.Native(query.Kind), tell: tell}
	if query.Twin {
		return s.tellTwin(ctx, query, tell)
	}
	if query.Unowned {
		return s.tellUnowned(ctx, query, tell)
	}
	var discovery executors.Discovery
	if v.kind != nil && !v.kind.Schema.Namespaced {
		discovery = s.provider.Discoveries[v.kind.Schema.Resource]
	}
	if discovery.List == nil {
		return tell(survey.Line{Instead: cmp.Or(discovery.Instead, "kedge has no call that lists it")})
	}
	if v.session, err = s.sessions.Get(ctx, store.NewKey(v.kind.Schema.Config, "", query.Config)); err != nil {
		return err
	}
	if v.session.Err != nil {
		return v.session.Err
	}
	if !v.kind.Global {
		if v.region = cmp.Or(query.Region, v.session.Region); v.region == "" {
			return errors.New(survey.NoRegion)
		}
	}
	v.client = v.session.ClientFor(v.kind, v.session.Account, v.region)
	resources, err := discovery.List(ctx, v.client)
	if err != nil {
		return v.session.Redactor.Error(err)
	}
	for batch := range slices.Chunk(resources, cmp.Or(v.kind.ListBatch, max(len(resources), 1))) {
		if err := v.read(ctx, batch); err != nil {
			return err
		}
	}
	return nil
}

func (s *Service) tellTwin(ctx context.Context, query survey.Query, tell func(survey.Line) error) error {
	if native := s.kinds.Native(query.Kind); native == nil || !native.Schema.Bridgeable {
		return fmt.Errorf("%s has no bridged twin", query.Kind)
	}
	twin, err := s.kinds.Get(ctx, query.Kind, true)
	if err != nil {
		return err
	}
	described, err := json.Marshal(twin.Schema)
	if err != nil {
		return err
	}
	return tell(survey.Line{Twin: described})
}

// read takes what it can from the kind's List, which may leave some out.
func (v surveyor) read(ctx context.Context, batch []resource) error {
	listed, err := v.kind.List(ctx, v.client, batch)
	if err != nil {
		return v.session.Redactor.Error(err)
	}
	byID := map[string]*observation{}
	for i := range listed {
		byID[listed[i].ID] = &listed[i]
	}
	for _, r := range batch {
		found, failure := byID[r.ID], error(nil)
		if found == nil {
			found, failure = v.kind.Read(ctx, v.client, r)
		}
		switch {
		case failure != nil:
			err = v.tell(survey.Line{Unread: fmt.Sprintf("%s: %v", r.ID, v.session.Redactor.Error(failure))})
		case found != nil && found.Phase != executors.Deleting:
			err = v.report(found)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (v surveyor) report(found *observation) (err error) {
	told := survey.Resource{ExternalName: cmp.Or(found.ExternalName, found.ID)}
	if told.Fields, err = json.Marshal(found.State); err != nil {
		return err
	}
	for _, entry := range v.role.Index.KnownAs(store.Alias(v.provider.Name, v.kind.Schema.Resource, found.ID)) {
		if entry.Scope.Near(v.session.Account, v.region) {
			told.Object = entry.Key.String()
		}
	}
	return v.tell(survey.Line{Found: &told})
}
