package watcher

import (
	"context"
	"errors"
	"slices"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/trace"

	"github.com/kedge/kedge/executors"
	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/internal/store"
	"github.com/kedge/kedge/internal/telemetry"
	"github.com/kedge/kedge/services/internal/control"
	"github.com/kedge/kedge/services/internal/managed"
	"github.com/kedge/kedge/services/internal/platform"
)

type observation = executors.Observation[executors.Fields]

// sweep lists one scope, and sends a hint for each resource that is not listed just as it was
// last seen. A list miss proves nothing: the executor's own read decides.
func (s *sweeper) sweep(ctx context.Context, in scope, members []store.Entry) (err error) {
	subjects, err := s.unattended(ctx, in, members)
	if err != nil || len(subjects) == 0 {
		return err
	}
	ctx, span := s.role.Tracer.Start(ctx, "sweep "+in.Kind.Kind, trace.WithAttributes(
		attribute.String("cloud.account.id", in.Account), attribute.String("cloud.region", in.Region), attribute.Int("kedge.resources", len(subjects))))
	defer func() { telemetry.End(span, err) }()

	session, err := s.sessions.Get(ctx, in.Config)
	if err != nil {
		return err
	}
	if session.Err != nil || session.Account != in.Account {
		if session.Err != nil && !needsAPerson(session.Err) {
			return session.Err
		}
		// The executor shows on each object what is wrong.
		return s.hint(ctx, subjects)
	}

	kind, client := s.kinds[in.Kind], session.Client(in.Region)
	resources := make([]executors.Resource[executors.Fields], len(subjects))
	for i := range subjects {
		resources[i] = subjects[i].Resource()
	}
	listed, err := kind.List(ctx, client, resources)
	if err != nil {
		if err = session.Redactor.Error(err); !needsAPerson(err) {
			return err
		}
		// Credentials that may not list may still read.
	}
	return errors.Join(err, s.hint(ctx, changed(subjects, listed)), s.hint(ctx, s.withNewTwins(ctx, client, subjects)))
}

// needsAPerson tells a refusal from trouble that passes by itself.
func needsAPerson(err error) bool {
	if setback, _ := control.AsSetback(err); setback != nil {
		return true
	}
	failure := executors.AsError(err)
	return failure.RetryAfter == 0 && (failure.Class == executors.Refused || failure.Class == executors.Invalid)
}

// unattended returns the resources that the executor is not already polling or retrying.
func (s *sweeper) unattended(ctx context.Context, in scope, members []store.Entry) ([]managed.Subject, error) {
	var subjects []managed.Subject
	for _, member := range members {
		record, err := s.role.Objects.Get(ctx, member.Key)
		if err != nil {
			return nil, err
		}
		if record.Object == nil || record.Scope != in.Scope {
			continue
		}
		subject, err := managed.Load(s.kinds[in.Kind], record, s.role.Installation.ID)
		if err != nil {
			return nil, err
		}
		if subject.State.Seen && (subject.State.AtRest != "" || object.Holds(record.Object, object.Stalled)) {
			subjects = append(subjects, subject)
		}
	}
	return subjects, nil
}

func changed(subjects []managed.Subject, listed []observation) []managed.Subject {
	byID := make(map[string]observation, len(listed))
	for _, found := range listed {
		byID[found.ID] = found
	}
	return slices.DeleteFunc(slices.Clone(subjects), func(subject managed.Subject) bool {
		found, isListed := byID[subject.State.ID]
		return isListed && subject.Matches(found)
	})
}

// withNewTwins looks again wherever a create was once interrupted, since a frozen replica's call
// can land at any time.
func (s *sweeper) withNewTwins(ctx context.Context, client any, subjects []managed.Subject) []managed.Subject {
	return slices.DeleteFunc(slices.Clone(subjects), func(subject managed.Subject) bool {
		if subject.Kind.Find == nil || !subject.State.Intent.Doubted {
			return true
		}
		tagged, err := subject.Kind.Find(ctx, client, subject.Resource())
		var others []string
		for _, found := range tagged {
			if found.ID != subject.State.ID {
				others = append(others, found.ID)
			}
		}
		slices.Sort(others)
		return err != nil || slices.Equal(others, subject.State.Twins)
	})
}

func (s *sweeper) hint(ctx context.Context, subjects []managed.Subject) error {
	for _, subject := range subjects {
		if err := s.role.SendHint(ctx, s.cloud, platform.Hint{Key: subject.Record.Key}); err != nil {
			return err
		}
	}
	return nil
}
