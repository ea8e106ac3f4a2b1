package executor

import (
	"context"
	"encoding/json"
	"maps"
	"slices"

	"github.com/kedge/kedge/executors"
	"github.com/kedge/kedge/internal/drift"
	"github.com/kedge/kedge/internal/store"
	"github.com/kedge/kedge/internal/survey"
	"github.com/kedge/kedge/services/internal/managed"
)

// tellUnowned goes through the cloud's index of tags, which has the kinds that cannot be listed too.
func (s *Service) tellUnowned(ctx context.Context, query survey.Query, tell func(survey.Line) error) error {
	session, err := s.sessions.Get(ctx, store.NewKey(s.provider.Configs[0].GroupKind(), "", query.Config))
	switch {
	case err != nil:
		return err
	case session.Err != nil:
		return session.Err
	case session.AllTagged == nil:
		return tell(survey.Line{Instead: "the cloud has no index of tags"})
	}
	tagged, err := session.AllTagged(ctx, query.Region)
	if err != nil {
		return session.Redactor.Error(err)
	}
	owners, err := s.owners(ctx)
	for _, id := range slices.Sorted(maps.Keys(tagged)) {
		if err == nil && !owners[tagged[id]] {
			fields, _ := json.Marshal(executors.Fields{drift.TagsField: map[string]string{executors.OwnerTag: tagged[id]}}) // it is only texts
			err = tell(survey.Line{Found: &survey.Resource{ExternalName: id, Fields: fields}})
		}
	}
	return err
}

// owners returns the owner tag of each of the provider's objects.
func (s *Service) owners(ctx context.Context) (map[string]bool, error) {
	owners := map[string]bool{}
	for _, entry := range slices.Collect(s.role.Index.All()) {
		if !entry.Exists() || !s.kinds.Has(entry.Key.GroupKind()) {
			continue
		}
		record, err := s.role.Objects.Get(ctx, entry.Key)
		if err != nil {
			return nil, err
		}
		subject, err := managed.Load(nil, record, s.role.Installation.ID)
		if err != nil {
			return nil, err
		}
		owners[subject.Owner] = true
	}
	return owners, nil
}
