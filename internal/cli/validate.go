package cli

import (
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kedge/kedge/composer"
	"github.com/kedge/kedge/internal/manifest"
	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/schemas"
)

func newValidateCommand() *cobra.Command {
	var in input
	cmd := &cobra.Command{
		Use:   "validate -f PATH...",
		Short: "Check manifests without a server",
		Long: "Check manifests against their kinds, and compile the Compositions among them. XRDs in the\n" +
			"files define kinds for the other files. This needs no server.\n\n" +
			"The exit status is 1 if an object is not valid. Warnings do not change it.",
		Example: "  kedge validate -f platform/ claim.yaml",
		RunE: func(cmd *cobra.Command, args []string) error {
			documents, unread := in.load(cmd, args)
			v, invalid := newValidator(documents), 0
			for _, document := range documents {
				warnings, err := v.validate(document)
				printWarnings(cmd.ErrOrStderr(), document, warnings)
				printProblems(cmd.ErrOrStderr(), document, problemsIn(err))
				if err != nil {
					invalid++
				}
			}
			if invalid > 0 {
				return errors.Join(unread, fmt.Errorf("found problems in %d of %d objects", invalid, len(documents)))
			}
			if unread == nil {
				printLine(cmd.OutOrStdout(), "%s valid", objectsAre(len(documents)))
			}
			return unread
		},
	}
	in.addFlag(cmd)
	return cmd
}

func objectsAre(count int) string {
	if count == 1 {
		return "1 object is"
	}
	return fmt.Sprintf("%d objects are", count)
}

// validator judges each object of a set of files in the light of the others.
type validator struct {
	catalog   *schemas.Catalog
	functions []*object.Object
	// undefined maps the kinds of the XRDs that are not valid to those XRDs' names.
	undefined map[schema.GroupKind]string
	seen      map[identity]manifest.Document
}

type identity struct {
	kind            schema.GroupKind
	namespace, name string
}

func newValidator(documents []manifest.Document) *validator {
	v := &validator{
		functions: objectsOfKind(documents, functionGroupKind),
		undefined: map[schema.GroupKind]string{}, seen: map[identity]manifest.Document{},
	}
	var defined []schemas.Kind
	for _, xrd := range objectsOfKind(documents, xrdGroupKind) {
		kinds, err := schemas.FromXRD(xrd)
		// Of two XRDs for a kind, apply leaves the later one, and a catalog takes the first.
		defined = append(kinds, defined...)
		if err == nil {
			continue
		}
		for _, names := range []string{"names", "claimNames"} {
			v.undefined[schema.GroupKind{Group: object.String(xrd, "spec", "group"), Kind: object.String(xrd, "spec", names, "kind")}] = xrd.GetName()
		}
	}
	v.catalog = schemas.NewCatalog(append(compiledKinds(), defined...)...)
	return v
}

func (v *validator) validate(document manifest.Document) (warnings schemas.Problems, err error) {
	kind := groupKindOf(document)
	if xrd, broken := v.undefined[kind]; broken && v.catalog.Kind(kind) == nil {
		return nil, fmt.Errorf("cannot be checked until its XRD %s is valid", xrd)
	}
	admitted, warnings, err := admitCopy(v.catalog, document.Object)
	if err != nil {
		return warnings, err
	}
	warnings = append(warnings, schemas.Lapsed(admitted, time.Now())...)
	id := identity{kind, admitted.GetNamespace(), admitted.GetName()}
	if earlier, repeated := v.seen[id]; repeated && id.name != "" {
		warnings = append(warnings, schemas.Problem{Message: fmt.Sprintf("replaces the object of the same name at %s:%d; rename or remove one", earlier.File, earlier.Line)})
	}
	v.seen[id] = document
	if kind != compositionGroupKind {
		return warnings, nil
	}
	program, err := composer.Compile(admitted, v.functions)
	if err != nil {
		return warnings, err
	}
	return append(warnings, program.Warnings()...), nil
}
