package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/kedge/kedge/internal/manifest"
	"github.com/kedge/kedge/internal/model"
)

// input is the -f flag of a command that reads manifests.
type input struct{ paths []string }

func (in *input) addFlag(cmd *cobra.Command) {
	cmd.Flags().StringArrayVarP(&in.paths, "filename", "f", nil, "file, folder or - for standard input; more `paths` may follow")
	_ = cmd.MarkFlagFilename("filename", "yaml", "yml", "json")
}

func (in *input) given() bool { return len(in.paths) > 0 }

// load reads the flag's paths and the command's arguments, which is where a shell puts the rest
// of `-f *.yaml`. It returns the good documents together with an error for the rest.
func (in *input) load(cmd *cobra.Command, args []string) ([]manifest.Document, error) {
	if !in.given() {
		return nil, usageError(cmd, "name the manifests with -f PATH")
	}
	paths := slices.Concat(in.paths, args)
	documents, err := manifest.Load(paths, cmd.InOrStdin())
	if err == nil && len(documents) == 0 {
		err = fmt.Errorf("there are no objects in %s", strings.Join(paths, ", "))
	}
	return documents, err
}

// problemsIn returns the problems that an error lists, or the error as one that names no field.
func problemsIn(err error) model.Problems {
	if problems, ok := errors.AsType[model.Problems](err); ok || err == nil {
		return problems
	}
	return model.Problems{{Message: err.Error()}}
}

// printProblems prints "file:line: Kind name: field: message" for each problem, in line order.
func printProblems(w io.Writer, document manifest.Document, problems model.Problems) {
	printLocated(w, "", document, problems)
}

// printWarnings is printProblems for what does not stop an object.
func printWarnings(w io.Writer, document manifest.Document, warnings model.Problems) {
	printLocated(w, "warning: ", document, warnings)
}

func printLocated(w io.Writer, prefix string, document manifest.Document, problems model.Problems) {
	byLine := func(a, b model.Problem) int {
		return cmp.Compare(document.LineOf(a.Field), document.LineOf(b.Field))
	}
	for _, problem := range slices.SortedStableFunc(slices.Values(problems), byLine) {
		printLine(w, "%s%s", prefix, formatProblem(document, problem))
	}
}

func formatProblem(document manifest.Document, problem model.Problem) string {
	o := document.Object
	subject := strings.TrimSpace(o.GetKind() + " " + cmp.Or(o.GetName(), o.GetGenerateName()))
	return fmt.Sprintf("%s:%d: %s: %v", document.File, document.LineOf(problem.Field), subject, model.Problems{problem})
}
