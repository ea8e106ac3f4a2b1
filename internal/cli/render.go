package cli

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kedge/kedge/composer"
	"github.com/kedge/kedge/internal/manifest"
	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/schemas"
)

type renderer struct {
	xrdPath, observedPath string
	extras                renderExtras

	stdin  io.Reader
	errOut io.Writer
}

func newRenderCommand() *cobra.Command {
	var r renderer
	cmd := &cobra.Command{
		Use:   "render XR COMPOSITION [FUNCTIONS]",
		Short: "Show the resources that a Composition makes of a composite",
		Long: "Run a Composition once over a composite resource (XR), and print the XR's status and the\n" +
			"composed resources as `crossplane render` does. This needs no server and no Docker.\n\n" +
			"FUNCTIONS holds Function objects. It is needed only if a step calls a function by an unusual\n" +
			"name. Each path is a file, a folder, or - for standard input.",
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
	flags.BoolVarP(&r.extras.results, "include-function-results", "r", false, "print the steps' warnings as Result objects, not on standard error")
	flags.BoolVarP(&r.extras.context, "include-context", "c", false, "print the pipeline's last context as a Context object")
	return cmd
}

func (r *renderer) run(cmd *cobra.Command, args []string) error {
	r.stdin, r.errOut = cmd.InOrStdin(), cmd.ErrOrStderr()
	paths := append([]string{r.xrdPath, r.observedPath}, args...)
	if first := slices.Index(paths, "-"); first >= 0 && slices.Contains(paths[first+1:], "-") {
		return usageError(cmd, "only one path can be -")
	}
	composition, program, err := r.loadProgram(args[1], args[2:])
	if err != nil {
		return err
	}
	var in composer.Input
	if in.Composite, err = r.loadComposite(args[0], composition.Object); err != nil {
		return err
	}
	if in.Observed, err = r.loadObserved(); err != nil {
		return err
	}
	out, err := program.Render(cmd.Context(), in)
	if err != nil {
		return r.refuse(composition, err)
	}
	printWarnings(r.errOut, composition, program.Warnings())
	if !r.extras.results {
		for _, result := range out.Results {
			printLine(r.errOut, "warning: step %q: %s", result.Step, result.Message)
		}
	}
	return printDocuments(cmd.OutOrStdout(), renderedDocuments(in, out, r.extras))
}

func (r *renderer) refuse(document manifest.Document, err error) error {
	printProblems(r.errOut, document, problemsIn(err))
	return errReported
}

// loadOne returns the only object of the kind at the path. Others may stand beside it, so that
// one file or folder can serve for every argument.
func (r *renderer) loadOne(path string, kind schema.GroupKind, matches func(*object.Object) bool) (manifest.Document, error) {
	documents, err := manifest.Load([]string{path}, r.stdin)
	if err != nil {
		return manifest.Document{}, err
	}
	wanted := slices.DeleteFunc(documents, func(d manifest.Document) bool {
		return groupKindOf(d) != kind || matches != nil && !matches(d.Object)
	})
	switch len(wanted) {
	case 1:
		return wanted[0], nil
	case 0:
		return manifest.Document{}, absentError{path, kind}
	default:
		return manifest.Document{}, fmt.Errorf("%s:%d: is a second %s, after %s:%d; give a file with just one", wanted[1].File, wanted[1].Line, kind.Kind, wanted[0].File, wanted[0].Line)
	}
}

type absentError struct {
	path string
	kind schema.GroupKind
}

func (e absentError) Error() string { return fmt.Sprintf("%s: holds no %s", e.path, e.kind) }

// advise adds to an error that says that an object is absent. It leaves any other as it is.
func advise(err error, advice string) error {
	if _, absent := errors.AsType[absentError](err); absent {
		return fmt.Errorf("%w%s", err, advice)
	}
	return err
}

func (r *renderer) loadProgram(path string, functionPaths []string) (manifest.Document, *composer.Program, error) {
	composition, err := r.loadOne(path, compositionGroupKind, nil)
	if err != nil {
		return composition, nil, advise(err, "; name the XR first and the Composition second")
	}
	functions, err := manifest.Load(functionPaths, r.stdin)
	if err != nil {
		return composition, nil, err
	}
	program, err := composer.Compile(composition.Object, objectsOfKind(functions, functionGroupKind))
	if err != nil {
		return composition, nil, r.refuse(composition, err)
	}
	return composition, program, nil
}

func (r *renderer) loadComposite(path string, composition *object.Object) (*object.Object, error) {
	apiVersion := object.String(composition, "spec", "compositeTypeRef", "apiVersion")
	kind := schema.FromAPIVersionAndKind(apiVersion, object.String(composition, "spec", "compositeTypeRef", "kind")).GroupKind()
	composite, err := r.loadOne(path, kind, nil)
	if err != nil {
		return nil, advise(err, ", which is what the Composition composes; to render a claim, change its kind to that and remove its namespace")
	}
	if composite.Object.GetName() == "" {
		return nil, r.refuse(composite, schemas.Problems{{Field: "metadata.name", Message: "is required, as text; add it"}})
	}
	if r.xrdPath == "" {
		return composite.Object, nil
	}
	xrd, err := r.loadOne(r.xrdPath, xrdGroupKind, func(xrd *object.Object) bool {
		return object.String(xrd, "spec", "group") == kind.Group && object.String(xrd, "spec", "names", "kind") == kind.Kind
	})
	if err != nil {
		return nil, advise(err, " that defines "+kind.String())
	}
	kinds, err := schemas.FromXRD(xrd.Object)
	if err != nil {
		return nil, r.refuse(xrd, err)
	}
	// Like crossplane render, this takes the XRD's defaults and goes on with an XR that breaks its rules.
	admitted, _, err := admitCopy(schemas.NewCatalog(kinds...), composite.Object)
	printWarnings(r.errOut, composite, problemsIn(err))
	composite.Object.Object["spec"] = admitted.Object["spec"]
	return composite.Object, nil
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
			printWarnings(r.errOut, document, schemas.Problems{{Field: field, Message: "is not set, so this object is left out"}})
		case observed[name].Object != nil:
			return nil, r.refuse(document, schemas.Problems{{Field: field, Message: fmt.Sprintf("an earlier object is also called %q; remove one", name)}})
		default:
			observed[name] = composer.Observed{Object: document.Object}
		}
	}
	return observed, nil
}
