package model

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/kedge/kedge/internal/fieldpath"
)

// Problem is what is wrong with one field of an object.
type Problem struct {
	// Field is a path such as spec.rules[0].port or metadata.labels[a.b/c]. It is empty for a
	// problem with the whole object.
	Field string
	// Message says what is wrong and, where that is not plain, what to do.
	Message string
}

// Problems is an error that lists everything found wrong with an object.
type Problems []Problem

// Error gives each problem as "field: message", one to a line.
func (p Problems) Error() string {
	lines := make([]string, len(p))
	for i, problem := range p {
		lines[i] = problem.Message
		if problem.Field != "" {
			lines[i] = problem.Field + ": " + problem.Message
		}
	}
	return strings.Join(lines, "\n")
}

// findings gathers what the checks of one object have to say.
type findings struct{ errors, warnings Problems }

func (f *findings) fail(at fieldpath.Path, format string, args ...any) {
	f.errors = append(f.errors, Problem{at.String(), fmt.Sprintf(format, args...)})
}

func (f *findings) warn(at fieldpath.Path, format string, args ...any) {
	f.warnings = append(f.warnings, Problem{at.String(), fmt.Sprintf(format, args...)})
}

// adopt takes a Kubernetes library's errors, without the regular expressions that they quote.
func (f *findings) adopt(faults field.ErrorList) {
	for _, fault := range faults {
		message, _, _ := strings.Cut(cmp.Or(fault.Detail, fault.ErrorBody()), " (e.g. ")
		if text, _ := fault.BadValue.(string); text != "" {
			message = fmt.Sprintf("%.80q is not valid: %s", text, message)
		}
		f.errors = append(f.errors, Problem{fault.Field, message})
	}
}

func (f *findings) result() (warnings Problems, err error) {
	if len(f.errors) > 0 {
		err = sorted(f.errors)
	}
	return sorted(f.warnings), err
}

// maxProblems keeps a refusal readable, and small enough to publish.
const maxProblems = 100

func sorted(problems Problems) Problems {
	slices.SortFunc(problems, func(a, b Problem) int {
		return cmp.Or(cmp.Compare(a.Field, b.Field), cmp.Compare(a.Message, b.Message))
	})
	if problems = slices.Compact(problems); len(problems) > maxProblems {
		return append(problems[:maxProblems:maxProblems], Problem{Message: "there are more; mend these to see the rest"})
	}
	return problems
}
