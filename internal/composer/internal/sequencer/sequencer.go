// Package sequencer is function-sequencer: it withholds new resources until those before them are
// ready, and can have them deleted in the opposite order.
package sequencer

import (
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/kedge/kedge/internal/composer/internal/pipeline"
	"github.com/kedge/kedge/internal/composer/internal/predicate"
	"github.com/kedge/kedge/internal/fieldpath"
	"github.com/kedge/kedge/internal/shape"
)

type inputSpec struct {
	Rules          []ruleSpec `json:"rules"`
	ResetReadiness bool       `json:"resetCompositeReadiness"`
	OrderDeletion  bool       `json:"enableDeletionSequencing"`
	ReplayDeletion bool       `json:"replayDeletion"`
	UsageVersion   string     `json:"usageVersion"`
}

type ruleSpec struct {
	Sequence   []string `json:"sequence"`
	Condition  string   `json:"condition"`
	CreateOnly bool     `json:"createOnly"`
	DeleteOnly bool     `json:"deleteOnly"`
}

var decode = pipeline.InputDecoder[inputSpec](shape.Fields{
	"rules": shape.List(shape.Object(shape.Fields{
		"sequence": shape.List(shape.Name), "condition": shape.String, "createOnly": shape.Boolean, "deleteOnly": shape.Boolean,
	})),
	"resetCompositeReadiness": shape.Boolean, "enableDeletionSequencing": shape.Boolean,
	"replayDeletion": shape.Boolean, "usageVersion": shape.Enum("v1", "v2"),
	"cacheTTL": shape.String, "stableCacheTTL": shape.String,
})

type sequencer struct {
	inputSpec
	step  pipeline.Step
	rules []rule
}

type rule struct {
	ruleSpec
	at       fieldpath.Path
	patterns []*regexp.Regexp
	// applies is nil if the rule always does.
	applies *predicate.Predicate
}

// Compile prepares a step of the function.
func Compile(step pipeline.Step, found *pipeline.Findings) pipeline.Function {
	input, _ := decode(step, found)
	s := &sequencer{inputSpec: input, step: step}
	for i, spec := range input.Rules {
		s.rules = append(s.rules, compileRule(spec, step.At.Child("rules").Item(i), found))
	}
	return s.run
}

func compileRule(spec ruleSpec, at fieldpath.Path, found *pipeline.Findings) rule {
	r := rule{ruleSpec: spec, at: at}
	if spec.CreateOnly && spec.DeleteOnly {
		found.Fail(at, "has both createOnly and deleteOnly; remove one")
	}
	for i, text := range spec.Sequence {
		if !strings.HasPrefix(text, "^") && !strings.HasSuffix(text, "$") {
			text = "^" + text + "$"
		}
		pattern, err := regexp.Compile(text)
		if err != nil {
			found.Fail(at.Child("sequence").Item(i), "%v", err)
		}
		r.patterns = append(r.patterns, pattern)
	}
	if spec.Condition != "" {
		var err error
		if r.applies, err = predicate.OnState(spec.Condition); err != nil {
			found.Fail(at.Child("condition"), "%v", err)
		}
	}
	return r
}

func (s *sequencer) run(ctx context.Context, state *pipeline.State) (results []pipeline.Result, err error) {
	var variables predicate.Variables
	if slices.ContainsFunc(s.rules, func(r rule) bool { return r.applies != nil }) {
		if variables, err = predicate.State(state); err != nil {
			return nil, err
		}
	}
	usages := map[string]*pipeline.Resource{}
	for _, r := range s.rules {
		applies := true
		if r.applies != nil {
			applies, err = r.applies.Holds(ctx, variables)
		}
		switch {
		case ctx.Err() != nil:
			return nil, ctx.Err()
		case err != nil:
			return nil, s.step.Failure(r.at.Child("condition"), "cannot evaluate the condition: %v", err)
		case !applies:
			results = append(results, remark("the sequence %s is skipped, since its condition is false", strings.Join(r.Sequence, ", ")))
		case !r.DeleteOnly:
			results = append(results, s.withhold(r, state)...)
		}
		if s.OrderDeletion && !r.CreateOnly {
			s.addUsages(usages, r, state)
		}
	}
	maps.Copy(state.Desired, usages)
	return results, nil
}

func (s *sequencer) withhold(r rule, state *pipeline.State) (results []pipeline.Result) {
	for i, text := range r.Sequence {
		if _, exists := state.Observed[text]; exists {
			continue
		}
		why := r.awaited(i, state)
		if why == "" {
			continue
		}
		results = append(results, remark("what matches %q is not created yet: %s", text, why))
		for _, name := range matching(r.patterns[i], state.Desired) {
			if _, exists := state.Observed[name]; exists {
				continue
			}
			delete(state.Desired, name)
			state.Withheld[name], state.Queued[name] = why, true
			if s.ResetReadiness {
				state.Readiness = pipeline.NotReady
			}
		}
	}
	return results
}

// awaited says what one place in the sequence waits for, or returns "".
func (r rule) awaited(place int, state *pipeline.State) string {
	for i, pattern := range r.patterns[:place] {
		names := matching(pattern, state.Desired)
		if len(names) == 0 {
			return fmt.Sprintf("it comes after %q, which does not exist yet", r.Sequence[i])
		}
		for _, name := range names {
			if state.Desired[name].Readiness != pipeline.Ready {
				return fmt.Sprintf("it comes after %q, which is not ready", name)
			}
		}
	}
	return ""
}

func matching[T any](pattern *regexp.Regexp, resources map[string]T) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(resources)), func(name string) bool { return !pattern.MatchString(name) })
}

func remark(format string, args ...any) pipeline.Result {
	return pipeline.Result{Severity: pipeline.Normal, Message: fmt.Sprintf(format, args...)}
}
