package cli

import (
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
	var none manifest.Document
	documents, err := manifest.Load([]string{path}, r.stdin)
	if err != nil {
		return none, err
	}
	matching := slices.DeleteFunc(slices.Clone(documents), func(d manifest.Document) bool { return !want.matches(d.Object) })
	switch {
	case len(matching) == 1:
		return matching[0], nil
	case len(matching) > 1:
		return none, r.refuse(matching[1], fmt.Errorf("is a second %s, after %s:%d; give a path with just one", want.name, matching[0].File, matching[0].Line))
	case len(documents) == 1:
		return none, r.refuse(documents[0], schemas.Problems{{Field: "kind", Message: fmt.Sprintf("is not the %s; %s", want.name, want.advice)}})
	default:
		return none, fmt.Errorf("%s: holds %d objects, and no %s", path, len(documents), want.name)
	}
}

func (r *renderer) loadProgram(path string, functionPaths []string) (manifest.Document, *composer.Program, error) {
	composition, err := r.loadOne(path, sought{
		name: "Composition", matches: ofKind(compositionGroupKind), advice: "check its apiVersion and kind, and name the XR first and the Composition second",
	})
	if err != nil {
		return composition, nil, err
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
	composite, err := r.loadOne(path, sought{
		name: kind.String() + " that the Composition composes", matches: ofKind(kind),
		advice: "check its apiVersion and kind; to render a claim, give it that kind and no namespace",
	})
	if err != nil {
		return nil, err
	}
	if composite.Object.GetName() == "" {
		return nil, r.refuse(composite, schemas.Problems{{Field: "metadata.name", Message: "is required, as text; add it"}})
	}
	if r.xrdPath != "" {
		err = r.applyDefaults(composite)
	}
	return composite.Object, err
}

func (r *renderer) applyDefaults(composite manifest.Document) error {
	kind := groupKindOf(composite)
	xrd, err := r.loadOne(r.xrdPath, sought{
		name: "XRD of " + kind.String(), advice: "check its group and names.kind",
		matches: func(o *object.Object) bool {
			return ofKind(xrdGroupKind)(o) && object.String(o, "spec", "group") == kind.Group && object.String(o, "spec", "names", "kind") == kind.Kind
		},
	})
	if err != nil {
		return err
	}
	kinds, err := schemas.FromXRD(xrd.Object)
	if err != nil {
		return r.refuse(xrd, err)
	}
	// Like crossplane render, this takes the XRD's defaults and goes on with an XR that breaks its rules.
	admitted, _, err := admitCopy(schemas.NewCatalog(kinds...), composite.Object)
	printWarnings(r.errOut, composite, problemsIn(err))
	composite.Object.Object["spec"] = admitted.Object["spec"]
	return nil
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
