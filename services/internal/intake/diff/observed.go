package diff

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/kedge/kedge/executors"
	"github.com/kedge/kedge/internal/model"
	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/internal/preview"
	"github.com/kedge/kedge/internal/store"
	"github.com/kedge/kedge/internal/survey"
	"github.com/kedge/kedge/schemas"
	"github.com/kedge/kedge/services/internal/access"
	"github.com/kedge/kedge/services/internal/managed"
)

// comparer has the executors read the resources of a draft's objects, each once.
type comparer struct {
	*trial
	catalog *model.Catalog
	passed  func()
	answers map[store.Key]*answer
}

// answer has neither a comparison nor a failure while the object's references are being followed.
type answer struct {
	comparison *managed.Comparison
	failure    error
}

// compareObserved says what control would change in each resource, at or beneath the manifests,
// that is only observed before or after them.
func (t *trial) compareObserved(ctx context.Context, catalog *model.Catalog, masker preview.Masker, passed func()) ([]preview.Observed, error) {
	all, err := t.observed(ctx)
	if err != nil || len(all) == 0 {
		return nil, err
	}
	rights, err := t.gate.Warden.Rights(ctx)
	if err != nil {
		return nil, err
	}
	// The read passes no fence between teams.
	if !rights.Allow(access.Action{Verb: "post", Path: survey.Path}) {
		for i := range all {
			all[i].Restricted = true
		}
		return all, nil
	}
	c := comparer{trial: t, catalog: catalog, passed: passed, answers: map[store.Key]*answer{}}
	c.readAhead(ctx, all)
	for i, observed := range all {
		if comparison, err := c.compare(ctx, store.Key(observed.Object)); err != nil {
			all[i].Error = err.Error()
		} else {
			all[i].Missing, all[i].Fields = comparison.Missing, shownDifferences(comparison, masker)
		}
	}
	return all, ctx.Err()
}

func (t *trial) observed(ctx context.Context) (all []preview.Observed, err error) {
	for _, key := range slices.SortedFunc(maps.Keys(t.beneath(slices.Collect(maps.Keys(t.given)))), store.Key.Compare) {
		if t.role.Index.Get(key).Class != string(schemas.Managed) {
			continue
		}
		before, after, err := t.beforeAndAfter(ctx, key)
		if err != nil {
			return nil, err
		}
		if after.Object != nil && (onlyObserves(before.Object) || onlyObserves(after.Object)) {
			all = append(all, preview.Observed{
				Object: preview.Object(key), Root: t.rootOf(key), TakenOver: !onlyObserves(after.Object),
				ExternalName: object.Annotation(after.Object, object.ExternalNameAnnotation),
			})
		}
	}
	return all, nil
}

// readAhead reads side by side the resources that need nothing of another: once applied, nearly all.
func (c *comparer) readAhead(ctx context.Context, all []preview.Observed) {
	const atOnce = 8
	var reads errgroup.Group
	reads.SetLimit(atOnce)
	for _, observed := range all {
		key, known := store.Key(observed.Object), &answer{}
		subject, err := c.subject(ctx, key)
		if err != nil || slices.ContainsFunc(subject.Asks(), func(ask managed.Ask) bool { return subject.State.Links[ask.ID] == nil }) {
			continue
		}
		c.answers[key] = known
		reads.Go(func() error {
			known.comparison, known.failure = c.ask(ctx, key)
			return nil
		})
	}
	_ = reads.Wait() // each failure is in its answer
}

func onlyObserves(o *object.Object) bool {
	if o == nil {
		return false
	}
	policies := managed.PoliciesOf(o)
	return !policies.Paused && !policies.Create && !policies.Update && !policies.Delete
}

func shownDifferences(comparison *managed.Comparison, masker preview.Masker) (fields []preview.Field) {
	for _, change := range comparison.Differences {
		for _, field := range masker.Values(change.Field, change.Actual, change.Declared) {
			field.Immutable = change.Immutable
			fields = append(fields, field)
		}
	}
	return fields
}

func (c *comparer) compare(ctx context.Context, key store.Key) (*managed.Comparison, error) {
	known := c.answers[key]
	switch {
	case known == nil:
		known = &answer{}
		c.answers[key] = known
		known.comparison, known.failure = c.ask(ctx, key)
	case known.comparison == nil && known.failure == nil:
		return nil, errors.New("the references go in a circle")
	}
	return known.comparison, known.failure
}

func (c *comparer) subject(ctx context.Context, key store.Key) (managed.Subject, error) {
	record, err := c.role.Objects.Get(ctx, key)
	if err != nil {
		return managed.Subject{}, err
	}
	kind := c.catalog.Kind(key.GroupKind())
	if record.Object == nil || kind == nil {
		return managed.Subject{}, errors.New("there is no such object")
	}
	return managed.Load(&executors.Kind{Schema: *kind}, record, c.role.Installation.ID)
}

func (c *comparer) ask(ctx context.Context, key store.Key) (comparison *managed.Comparison, err error) {
	defer c.passed()
	subject, err := c.subject(ctx, key)
	if err != nil {
		return nil, err
	}
	proposal := managed.Proposal{Key: key, Path: subject.Record.Path, Links: map[string]managed.Link{}}
	if proposal.Object, err = json.Marshal(subject.Record.Object.Object); err != nil {
		return nil, err
	}
	for _, ask := range subject.Asks() {
		link, resolved := subject.State.Links[ask.ID]
		if !resolved && !ask.Initial {
			if link, err = c.resolve(ctx, subject.Record, ask); err != nil {
				return nil, fmt.Errorf("%s: %w", ask.Field.Name, err)
			}
		}
		proposal.Links[ask.ID] = link
	}
	err = managed.Comparisons(subject.Kind.Schema.Cloud).Ask(ctx, c.role.Platform, proposal, func(part *managed.Comparison) error {
		comparison = cmp.Or(part, comparison)
		return nil
	})
	return comparison, err
}

// resolve follows a reference as the executor will, once the targets have been observed.
func (c *comparer) resolve(ctx context.Context, from *store.Record, ask managed.Ask) (link managed.Link, err error) {
	reference, refs := ask.Field.Reference, ask.Refs
	if selector := ask.Selector; selector != nil {
		wanted := labels.SelectorFromSet(selector.MatchLabels)
		for _, entry := range c.role.Index.OfKind(reference.Target, func(entry store.Entry) bool {
			return entry.Key != from.Key && entry.Key.Namespace == from.Key.Namespace && wanted.Matches(labels.Set(entry.Labels)) &&
				(!selector.MatchControllerRef || entry.Parent == from.Parent)
		}) {
			if ask.Field.List || len(refs) == 0 {
				refs = append(refs, managed.Ref{Name: entry.Key.Name, Policy: selector.Policy})
			}
		}
		if len(refs) == 0 && !selector.Policy.Optional() {
			return nil, fmt.Errorf("no %s matches its selector", reference.Target.Kind)
		}
	}
	for _, ref := range refs {
		key := store.NewKey(reference.Target, from.Key.Namespace, ref.Name)
		switch value, err := c.valueOf(ctx, key, reference.Value); {
		case err == nil:
			link = append(link, managed.Target{Key: key, Value: value})
		case !ref.Policy.Optional():
			return nil, fmt.Errorf("%s: %w", key, err)
		}
	}
	return link, nil
}

func (c *comparer) valueOf(ctx context.Context, key store.Key, path string) (string, error) {
	target, err := c.subject(ctx, key)
	if err != nil {
		return "", err
	}
	name, observed := target.State.ExternalName, target.Observed()
	if !target.State.Seen || onlyObserves(target.Record.Object) {
		comparison, err := c.compare(ctx, key)
		if err != nil {
			return "", err
		}
		name, observed = comparison.ExternalName, comparison.Observed
	}
	if _, field, isField := strings.Cut(path, "."); isField {
		name = object.String(&object.Object{Object: observed}, strings.Split(field, ".")...)
	}
	if name == "" {
		return "", errors.New("it has no resource yet")
	}
	return name, nil
}
