package composer

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"go.opentelemetry.io/otel/codes"

	"github.com/kedge/kedge/internal/composer/internal/pipeline"
	"github.com/kedge/kedge/internal/fieldpath"
	"github.com/kedge/kedge/internal/model"
	"github.com/kedge/kedge/internal/shape"
	"github.com/kedge/kedge/internal/telemetry"
)

type step struct {
	name  string
	at    fieldpath.Path
	needs needs
	run   pipeline.Function
}

// overdue is the cause of a render that ran out of its own time.
type overdue time.Duration

func (o overdue) Error() string {
	return fmt.Sprintf("the render took longer than its limit of %s", time.Duration(o))
}

func (s *step) perform(ctx context.Context, state *pipeline.State) (results []pipeline.Result, err error) {
	ctx, span := telemetry.Child(ctx, "step "+s.name)
	defer func() {
		if err != nil {
			// Its words have yet to be masked.
			span.SetStatus(codes.Error, "failed")
		}
		span.End()
	}()
	defer func() {
		if cause := recover(); cause != nil {
			err = s.failure("kedge failed while running it, which is a bug: %v", cause)
		}
	}()
	if err = ctx.Err(); err == nil {
		err = s.supply(ctx, state)
	}
	if err == nil {
		results, err = s.run(ctx, state)
	}
	if err == nil {
		return results, nil
	}
	if late, isLate := errors.AsType[overdue](context.Cause(ctx)); isLate {
		return nil, s.failure("%v", late)
	}
	if _, worded := errors.AsType[model.Problems](err); worded {
		return nil, err
	}
	if errors.Is(err, pipeline.ErrUnsettled) {
		return nil, s.failure("%v", err)
	}
	return nil, fmt.Errorf("step %q: %w", s.name, err)
}

func (s *step) failure(format string, args ...any) error {
	return pipeline.Step{Name: s.name}.Failure(s.at, format, args...)
}

// faultOf says why what the steps yielded is not an object, or returns "".
func faultOf(fields map[string]any) string {
	for _, field := range []string{"apiVersion", "kind"} {
		if text, _ := fields[field].(string); text == "" {
			return field + " is required, as a string; add it"
		}
	}
	metadata, isObject := fields["metadata"].(map[string]any)
	if !isObject && fields["metadata"] != nil {
		return "metadata must be an object, not " + shape.TypeOf(fields["metadata"])
	}
	for _, field := range []string{"name", "generateName", "namespace"} {
		if !isText(metadata[field]) {
			return notText(metadata[field], "metadata", field)
		}
	}
	for _, field := range []string{"labels", "annotations"} {
		entries, isObject := metadata[field].(map[string]any)
		if !isObject && metadata[field] != nil {
			return fmt.Sprintf("metadata.%s must be an object, not %s", field, shape.TypeOf(metadata[field]))
		}
		for _, key := range slices.Sorted(maps.Keys(entries)) {
			if !isText(entries[key]) {
				return notText(entries[key], "metadata", field, key)
			}
		}
	}
	return ""
}

func isText(value any) bool {
	_, is := value.(string)
	return is || value == nil
}

func notText(value any, path ...string) string {
	return fmt.Sprintf("%s must be a string, not %s; quote or convert it", fieldpath.Of(path...), shape.TypeOf(value))
}
