package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kedge/kedge/internal/composer"
	"github.com/kedge/kedge/internal/guardrail"
	"github.com/kedge/kedge/internal/manifest"
	"github.com/kedge/kedge/internal/model"
	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/internal/upbound"
	"github.com/kedge/kedge/schemas"
)

func newValidateCommand() *cobra.Command {
	var in input
	cmd := &cobra.Command{
		Use:   "validate -f PATH...",
		Short: "Check manifests without a server",
		Long: "Check manifests against their kinds, and Compositions' bases and patches against the kinds\n" +
			"that they name. Then render each claim and composite, and check what comes of it. XRDs in the\n" +
			"files define kinds for the other files. This needs no server.\n\n" +
			"The exit status is 1 if an object is not valid. Warnings do not change it.",
		Example: "  kedge validate -f platform/ claim.yaml",
		RunE: func(cmd *cobra.Command, args []string) error {
			documents, unread := in.load(cmd, args)
			invalid := 0
			for _, found := range newValidator(documents).validate(cmd.Context(), documents) {
				printWarnings(cmd.ErrOrStderr(), found.document, found.warnings)
				printProblems(cmd.ErrOrStderr(), found.document, found.errors)
				if len(found.errors) > 0 {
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
	catalog   *model.Catalog
	functions []*object.Object
	// undefined maps the kinds of the XRDs that are not valid to those XRDs' names.
	undefined map[schema.GroupKind]string
	// seen holds the valid objects, and of two with one name the later.
	seen     map[identity]*verdict
	compiled map[*verdict]*compiledComposition
	// compositions are those that an apply would leave, in order of name.
	compositions []*compiledComposition
	lookup       func(context.Context, composer.Selector) ([]*object.Object, error)
	guardrails   guardrail.Set
}

type identity struct {
	kind            schema.GroupKind
	namespace, name string
}

func newValidator(documents []manifest.Document) *validator {
	v := &validator{
		functions: objectsOfKind(documents, functionGroupKind),
		undefined: map[schema.GroupKind]string{}, seen: map[identity]*verdict{}, compiled: map[*verdict]*compiledComposition{},
	}
	var defined []schemas.Kind
	for _, xrd := range objectsOfKind(documents, xrdGroupKind) {
		kinds, err := model.FromXRD(xrd)
		// Of two XRDs for a kind, apply leaves the later one, and a catalog takes the first.
		defined = append(kinds, defined...)
		if err == nil {
			continue
		}
		for _, names := range []string{"names", "claimNames"} {
			v.undefined[schema.GroupKind{Group: object.String(xrd, "spec", "group"), Kind: object.String(xrd, "spec", names, "kind")}] = xrd.GetName()
		}
	}
	v.catalog = model.NewCatalog(append(compiledKinds(), defined...)...)
	return v
}

// validate returns a verdict for each document, in order.
func (v *validator) validate(ctx context.Context, documents []manifest.Document) []*verdict {
	verdicts := make([]*verdict, len(documents))
	for i, document := range documents {
		verdicts[i] = &verdict{document: document}
		if upbound.IsOtherGroup(groupKindOf(document).Group) {
			verdicts[i].warnings = model.Problems{{Field: "kind", Message: "is not checked, since only a server has its Terraform provider; use kedge diff"}}
		} else {
			v.admit(verdicts[i])
		}
	}
	var objects []*object.Object
	for id, found := range v.seen {
		objects = append(objects, found.admitted)
		if id.kind == compositionGroupKind {
			v.compositions = append(v.compositions, v.compiled[found])
		}
	}
	slices.SortFunc(v.compositions, func(a, b *compiledComposition) int { return cmp.Compare(a.admitted.GetName(), b.admitted.GetName()) })
	v.lookup, v.guardrails = lookupAmong(objects), v.guardrailsAmong(verdicts)
	for _, found := range verdicts {
		if found.admitted != nil {
			v.judge(ctx, found.admitted, func(denied bool, text string) { found.note(denied, nil, "%s", text) })
		}
		if found.admitted != nil && v.catalog.Kind(groupKindOf(found.document)).Definition != nil {
			v.try(ctx, found)
		}
	}
	return verdicts
}

func (v *validator) admit(found *verdict) {
	kind := groupKindOf(found.document)
	if xrd, broken := v.undefined[kind]; broken && v.catalog.Kind(kind) == nil {
		found.fail(nil, "cannot be checked until its XRD %s is valid", xrd)
		return
	}
	admitted, warnings, err := admitCopy(v.catalog, found.document.Object)
	if found.warnings, found.errors = warnings, problemsIn(err); err != nil {
		return
	}
	found.admitted, found.warnings = admitted, append(found.warnings, model.Lapsed(admitted, time.Now())...)
	id := identity{kind, admitted.GetNamespace(), admitted.GetName()}
	if earlier, repeated := v.seen[id]; repeated && id.name != "" {
		found.warn(nil, "replaces the object of the same name at %s:%d; rename or remove one", earlier.document.File, earlier.document.Line)
	}
	v.seen[id] = found
	if kind == compositionGroupKind {
		v.compiled[found] = v.compile(found)
	}
}

// compiledComposition is a Composition among the files.
type compiledComposition struct {
	*verdict
	// program is nil if it does not compile.
	program *composer.Program
	outline outline
	// faulty holds the fields found wrong before any render, and reported what renders have found.
	faulty   map[string]bool
	reported map[model.Problem]bool
}

func (v *validator) compile(found *verdict) *compiledComposition {
	c := &compiledComposition{verdict: found, faulty: map[string]bool{}, reported: map[model.Problem]bool{}}
	program, err := composer.Compile(found.admitted, v.functions)
	if err != nil {
		found.errors = problemsIn(err)
		return c
	}
	c.program, c.outline = program, outlineOf(found.admitted)
	found.warnings = append(found.warnings, program.Warnings()...)
	inspect(v.catalog, found.admitted, c.outline, found)
	for _, problem := range found.errors {
		c.faulty[problem.Field] = true
	}
	return c
}
