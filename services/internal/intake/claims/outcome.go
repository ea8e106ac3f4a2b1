package claims

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/kedge/kedge/events"
	"github.com/kedge/kedge/internal/digest"
	"github.com/kedge/kedge/internal/model"
	"github.com/kedge/kedge/services/internal/intake/gate"
)

// An outcome repeats parts of its message. These keep it far below the size that NATS refuses,
// which would leave the message unacknowledged for good.
const (
	maxProblems     = 20
	maxProblemRunes = 1000
	maxNameRunes    = 253
)

var faultLine = regexp.MustCompile(`^` + gate.ManifestName + `:(\d+): (.*)$`)

func (r request) outcome(t events.Type) events.Outcome {
	about := events.ObjectRef{Namespace: clip(r.namespace, maxNameRunes)}
	if o := r.document.Object; o != nil {
		about.APIVersion, about.Kind, about.Name = clip(o.GetAPIVersion(), maxNameRunes), clip(o.GetKind(), maxNameRunes), clip(o.GetName(), maxNameRunes)
	}
	return events.Outcome{ID: digest.Of(t, about, r.identity()), Type: t, Cause: r.id, Object: about}
}

func (r request) accepted(result gate.Result) events.Outcome {
	outcome := r.outcome(events.Accepted)
	outcome.Warnings = r.locate(result.Warnings)
	if result.After != nil {
		outcome.Generation = result.After.GetGeneration()
	}
	return outcome
}

// rejection has no reason yet. A rejected event is not remembered and may be sent again, so each
// sending has an id of its own.
func (r request) rejection() events.Outcome {
	outcome := r.outcome(events.Rejected)
	outcome.ID = digest.Of(outcome.ID, r.sequence)
	return outcome
}

func (r request) rejected(reason error) events.Outcome {
	outcome := r.rejection()
	if problems, ok := errors.AsType[model.Problems](reason); ok {
		outcome.Problems = r.locate(problems)
	} else {
		outcome.Problems = problemsIn(reason.Error())
	}
	var sentences []string
	for _, problem := range outcome.Problems {
		sentence := model.Problems{{Field: problem.Field, Message: problem.Message}}.Error()
		if problem.Line != 0 {
			sentence = fmt.Sprintf("line %d: %s", problem.Line, sentence)
		}
		sentences = append(sentences, sentence)
	}
	outcome.Message = strings.Join(sentences, "\n")
	if r.sequence == 0 {
		outcome.ID = digest.Of(outcome.ID, outcome.Message)
	}
	return outcome
}

func (r request) locate(problems model.Problems) []events.Problem {
	var located []events.Problem
	for _, problem := range problems[:min(len(problems), maxProblems)] {
		located = append(located, events.Problem{
			Line: r.document.LineOf(problem.Field), Field: clip(problem.Field, maxProblemRunes), Message: clip(problem.Message, maxProblemRunes),
		})
	}
	return located
}

// problemsIn makes a problem of each line of an error, taking the line numbers out of the parser's.
func problemsIn(text string) []events.Problem {
	var problems []events.Problem
	lines := strings.Split(text, "\n")
	for _, line := range lines[:min(len(lines), maxProblems)] {
		var number int
		if parts := faultLine.FindStringSubmatch(line); parts != nil {
			number, _ = strconv.Atoi(parts[1])
			line = parts[2]
		}
		problems = append(problems, events.Problem{Line: number, Message: clip(line, maxProblemRunes)})
	}
	return problems
}

func clip(text string, runes int) string { return fmt.Sprintf("%.*s", runes, text) }
