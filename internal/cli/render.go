package cli

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kedge/kedge/internal/composer"
	"github.com/kedge/kedge/internal/functions"
	"github.com/kedge/kedge/internal/manifest"
	"github.com/kedge/kedge/internal/model"
	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/schemas"
)

type renderer struct {
	xrdPath, observedPath, schemasPath string
	// otherPaths hold the objects that steps can look up.
	otherPaths                  []string
	contextFiles, contextValues []string
	annotations, commands       []string
	timeout                     time.Duration
	extras                      renderExtras

	stdin  io.Reader
	errOut io.Writer
}

func newRenderCommand() *cobra.Command {
	var r renderer
	cmd := &cobra.Command{
		Use:   "render XR COMPOSITION [FUNCTIONS]",
		Short: "Show the resources that a Composition makes of a composite or a claim",
		Long: "Run a Composition once over a composite resource (XR) or a claim, and print the XR's status and\n" +
			"the composed resources as `crossplane render` does. This needs no server and no Docker.\n\n" +
			"FUNCTIONS holds Function objects. It is needed only if a step calls a function by an unusual\n" +
			"name, or one at an address. Each path is a file, a folder, or - for standard input.",
		Example: "  kedge render xr.yaml composition.yaml --xrd xrd.yaml",
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) < 2 || len(args) > 3 {
				return usageError(cmd, "name the composite's file, the Composition's, and if need be the Functions'")
			}
			return nil
		},
		RunE: r.run,
	}
	flags := cmd.Flags()
	flags.StringVar(&r.xrdPath, "xrd", "", "`path` of the XRD whose defaults the XR gets")
	flags.StringVarP(&r.observedPath, "observed-resources", "o", "", "`path` of the composed resources that exist already")
	flags.BoolVarP(&r.extras.fullComposite, "include-full-xr", "x", false, "print the XR's metadata and spec too")
	flags.BoolVarP(&r.extras.results, "include-function-results", "r", false, "print what the steps have to say as Result objects, not on standard error")
	flags.BoolVarP(&r.extras.context, "include-context", "c", false, "print the pipeline's last context as a Context object")
	addPath := func(path string) error { r.otherPaths = append(r.otherPaths, path); return nil }
	flags.FuncP("required-resources", "e", "`path` of objects that steps may ask for, such as EnvironmentConfigs", addPath)
	flags.Func("extra-resources", "the older name of --required-resources `path`", addPath)
	flags.Func("function-credentials", "`path` of the Secrets that steps' credentials name", addPath)
	flags.StringVarP(&r.schemasPath, "required-schemas", "s", "", "`folder` of OpenAPI v3 documents in JSON, for steps that ask for a schema that kedge lacks")
	flags.StringArrayVar(&r.contextFiles, "context-files", nil, "`KEY=FILE`: start the pipeline's context with a file's JSON or YAML; repeat it for more")
	flags.StringArrayVar(&r.contextValues, "context-values", nil, "`KEY=JSON`: the same for a value, which wins over a file")
	flags.StringArrayVarP(&r.annotations, "function-annotations", "a", nil, "`KEY=VALUE`: set an annotation on every Function; repeat it for more")
	flags.StringArrayVar(&r.commands, "function-command", nil, "`NAME=COMMAND`: a local program that serves a function; repeat it for more")
	flags.DurationVar(&r.timeout, "timeout", time.Minute, "how long the steps may take")
	// These choose how Crossplane's engine is run. Scripts that pass them keep working.
	for _, name := range []string{"crossplane-version", "crossplane-image", "crossplane-binary"} {
		flags.String(name, "", "")
		_ = flags.MarkDeprecated(name, "it has no effect, since kedge renders by itself")
	}
	return cmd
}

func (r *renderer) run(cmd *cobra.Command, args []string) error {
	r.stdin, r.errOut = cmd.InOrStdin(), cmd.ErrOrStderr()
	paths := slices.Concat([]string{r.xrdPath, r.observedPath}, r.otherPaths, args)
	if first := slices.Index(paths, "-"); first >= 0 && slices.Contains(paths[first+1:], "-") {
		return usageError(cmd, "only one path can be -")
	}
	if r.timeout <= 0 {
		return usageError(cmd, "--timeout must be more than 0, such as 1m")
	}
	commands, err := functions.ParseCommands(r.commands)
	if err != nil {
		return fmt.Errorf("--function-command: %w", err)
	}
	pool := functions.NewPool(commands, nil)
	defer pool.Close()
	composition, program, err := r.loadProgram(args[1], args[2:], pool)
	if err != nil {
		return err
	}
	in, err := r.loadInput(args[0], composition.Object)
	if err != nil {
		return err
	}
	in.Call = pool.Call
	out, err := program.Render(cmd.Context(), in)
	if err != nil {
		return r.refuse(composition, err)
	}
	// Compiling does not know of the commands, and every step did run.
	printWarnings(r.errOut, composition, slices.DeleteFunc(program.Warnings(), func(p model.Problem) bool {
		return strings.HasSuffix(p.Field, ".functionRef.name") && strings.Contains(p.Message, " cannot run")
	}))
	if !r.extras.results {
		for _, result := range out.Results {
			printLine(r.errOut, "%s: step %q: %s", severityWords[result.Severity], result.Step, result.Message)
		}
	}
	return printDocuments(cmd.OutOrStdout(), renderedDocuments(in, out, r.extras))
}

var severityWords = map[composer.Severity]string{composer.Warning: "warning", composer.Normal: "note"}

func (r *renderer) loadInput(path string, composition *object.Object) (in composer.Input, err error) {
	in.Now, in.Timeout = time.Now(), r.timeout
	var defined []schemas.Kind
	if in.Composite, defined, err = r.loadComposite(path, composition); err != nil {
		return in, err
	}
	if in.Observed, err = r.loadObserved(); err != nil {
		return in, err
	}
	if in.Context, err = loadContext(r.contextFiles, r.contextValues); err != nil {
		return in, err
	}
	if in.Schema, err = loadSchemas(r.schemasPath, defined); err != nil {
		return in, err
	}
	in.Lookup, err = r.loadOthers()
	return in, err
}

func (r *renderer) refuse(document manifest.Document, err error) error {
	printProblems(r.errOut, document, problemsIn(err))
	return errReported
}

// sought describes the object that one of render's paths must hold.
type sought struct {
	name    string
	matches func(*object.Object) bool
	// advice says what to do if only other objects are there.
	advice string
}

func ofKind(kind schema.GroupKind) func(*object.Object) bool {
	return func(o *object.Object) bool { return o.GroupVersionKind().GroupKind() == kind }
}

// loadOne lets other objects stand beside the wanted one, so that one file or folder can serve
// for every argument.
func (r *renderer) loadOne(path string, want sought) (manifest.Document, error) {
	documents, err := manifest.Load([]string{path}, r.stdin)
	if err != nil {
		return manifest.Document{}, err
	}
	return r.chooseOne(path, documents, want)
}

func (r *renderer) chooseOne(path string, documents []manifest.Document, want sought) (manifest.Document, error) {
	var none manifest.Document
	matching := slices.DeleteFunc(slices.Clone(documents), func(d manifest.Document) bool { return !want.matches(d.Object) })
	switch {
	case len(matching) == 1:
		return matching[0], nil
	case len(matching) > 1:
		return none, r.refuse(matching[1], fmt.Errorf("is a second %s, after %s:%d; give a path with just one", want.name, matching[0].File, matching[0].Line))
	case len(documents) == 1:
		return none, r.refuse(documents[0], model.Problems{{Field: "kind", Message: fmt.Sprintf("is not the %s; %s", want.name, want.advice)}})
	default:
		return none, fmt.Errorf("%s: holds %d objects, and no %s", path, len(documents), want.name)
	}
}

func (r *renderer) loadProgram(path string, functionPaths []string, pool *functions.Pool) (manifest.Document, *composer.Program, error) {
	composition, err := r.loadOne(path, sought{
		name: "Composition", matches: ofKind(compositionGroupKind), advice: "check its apiVersion and kind, and name the XR first and the Composition second",
	})
	if err != nil {
		return composition, nil, err
	}
	declared, err := r.loadFunctions(functionPaths, pool)
	if err != nil {
		return composition, nil, err
	}
	program, err := composer.Compile(composition.Object, declared)
	if err != nil {
		return composition, nil, r.refuse(composition, err)
	}
	return composition, program, nil
}

func (r *renderer) loadObserved() (map[string]composer.Observed, error) {
	if r.observedPath == "" {
		return nil, nil
	}
	documents, err := manifest.Load([]string{r.observedPath}, r.stdin)
	if err != nil {
		return nil, err
	}
	const field = "metadata.annotations[" + object.ResourceNameAnnotation + "]"
	observed := map[string]composer.Observed{}
	for _, document := range documents {
		name := object.Annotation(document.Object, object.ResourceNameAnnotation)
		switch {
		case name == "":
			printWarnings(r.errOut, document, model.Problems{{Field: field, Message: "is not set, so this object is left out"}})
		case observed[name].Object != nil:
			return nil, r.refuse(document, model.Problems{{Field: field, Message: fmt.Sprintf("an earlier object is also called %q; remove one", name)}})
		default:
			observed[name] = composer.Observed{Object: document.Object}
		}
	}
	return observed, nil
}
