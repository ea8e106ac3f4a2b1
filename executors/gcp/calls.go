package gcp

import (
	"context"
	"maps"
	"slices"

	"github.com/kedge/kedge/executors"
	"github.com/kedge/kedge/internal/drift"
)

// resolve returns where a resource is, provided that its spec can be honoured.
func (s *spec[T]) resolve(c *client, r executors.Resource[T]) (place, error) {
	if s.check != nil {
		if err := s.check(c, r.Want); err != nil {
			return place{}, err
		}
	}
	return s.placeOf(c, r.ID)
}

func (s *spec[T]) read(ctx context.Context, c *client, r executors.Resource[T]) (*executors.Observation[T], error) {
	at, err := s.placeOf(c, r.ID)
	if r.Last == nil {
		// A bad edit must not keep a known resource from being read, and so from being deleted.
		at, err = s.resolve(c, r)
	}
	if err != nil {
		return nil, err
	}
	doc, err := s.fetch(ctx, c, at, r)
	if err != nil {
		return nil, unlessNotFound(err)
	}
	found := s.observation(c, at, doc)
	if s.enrich != nil {
		if err := s.enrich(ctx, c, doc, r.Want, &found, false); err != nil {
			return nil, err
		}
	}
	return &found, nil
}

func (s *spec[T]) sweep(ctx context.Context, c *client, resources []executors.Resource[T]) (found []executors.Observation[T], err error) {
	byScope := map[string]map[string]T{}
	for _, r := range resources {
		at, err := s.placeOf(c, r.ID)
		if err != nil {
			continue
		}
		var scope string
		if s.perParent {
			scope = at.scope[0]
		}
		if byScope[scope] == nil {
			byScope[scope] = map[string]T{}
		}
		byScope[scope][r.ID] = r.Want
	}
	for _, scope := range slices.Sorted(maps.Keys(byScope)) {
		some, err := s.sweepScope(ctx, c, scope, byScope[scope])
		// One parent that is stopped or gone must not hide the others. Its resources are read singly.
		if err != nil && (!s.perParent || !isRefusal(err)) {
			return nil, err
		}
		found = append(found, some...)
	}
	return found, nil
}

// sweepScope reads pages until it has all that is wanted.
func (s *spec[T]) sweepScope(ctx context.Context, c *client, scope string, wanted map[string]T) (found []executors.Observation[T], err error) {
	for token := ""; len(wanted) > 0; {
		page, err := c.send(ctx, s.list(c, scope, token))
		if err != nil {
			return nil, err
		}
		for id, doc := range s.items(page, scope) {
			want, isWanted := wanted[id]
			if !isWanted {
				continue
			}
			delete(wanted, id)
			at, _ := s.placeOf(c, id)
			o := s.observation(c, at, doc)
			if s.enrich == nil || s.enrich(ctx, c, doc, want, &o, true) == nil {
				found = append(found, o)
			}
		}
		if token = textAt(page, "nextPageToken"); token == "" {
			break
		}
	}
	return found, nil
}

func (s *spec[T]) insert(ctx context.Context, c *client, r executors.Resource[T]) (string, error) {
	at, err := s.resolve(c, r)
	if err != nil {
		return "", err
	}
	r.Want = s.completed(r.Want)
	body, err := s.body(c, recast[document](r.Want))
	if err != nil {
		return "", err
	}
	body["name"] = at.name
	return r.ID, c.start(ctx, s.create(c, at, r, merged(nil, body)), at, r.Await)
}

func (s *spec[T]) edit(ctx context.Context, c *client, r executors.Resource[T], have T, changed []string) (err error) {
	fields, leaves := s.differences(r.Want, have, changed)
	u := &change[T]{Resource: r, have: have, fields: leaves}
	u.Want = s.completed(r.Want)
	declared, differing := recast[document](u.Want), document{}
	for _, field := range fields {
		put(differing, field, at(declared, field))
	}
	if s.Password != nil && r.Password != "" && slices.Contains(changed, s.Password.Field) {
		u.fields = append(u.fields, s.Password.Field)
	}
	if u.patch, err = s.body(c, differing); err != nil || len(u.fields) == 0 {
		return err
	}
	return s.apply(ctx, c, u)
}

func (s *spec[T]) label(ctx context.Context, c *client, r executors.Resource[T], have T, set map[string]string, remove []string) error {
	tags := document{}
	for key, v := range set {
		tags[key] = v
	}
	for _, key := range remove {
		tags[key] = nil
	}
	labels, err := labelsOf(tags)
	if err != nil {
		return err
	}
	u := &change[T]{Resource: r, have: have, fields: []string{drift.TagsField}, patch: document{}}
	put(u.patch, s.mapping.pathOf(drift.TagsField), labels)
	return s.apply(ctx, c, u)
}

func (s *spec[T]) apply(ctx context.Context, c *client, u *change[T]) (err error) {
	if u.place, err = s.resolve(c, u.Resource); err != nil {
		return err
	}
	if !s.merges {
		if u.current, err = s.fetch(ctx, c, u.place, u.Resource); err != nil {
			return err
		}
		u.whole = patched(u.current, s.mapping.send(c.project, recast[document](u.Want)), u.patch)
	}
	return c.start(ctx, s.update(c, u), u.place, u.Await)
}

func (s *spec[T]) delete(ctx context.Context, c *client, r executors.Resource[T], have T) error {
	at, err := s.placeOf(c, r.ID)
	if err == nil && s.beforeDelete != nil {
		err = s.beforeDelete(ctx, c, at, r.Want)
	}
	if err == nil {
		err = c.start(ctx, s.remove(c, at, r.Want, have), at, r.Await)
	}
	return unlessNotFound(err)
}

// protected refuses a deletion while a field that guards against it is true.
func protected(field string, on bool) error {
	if !on {
		return nil
	}
	return &executors.Error{Class: executors.Refused, Code: "DeletionProtection", Message: "set spec.forProvider." + field + " to false to delete it, or keep it with deletionPolicy: Orphan"}
}
