package cli

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kedge/kedge/internal/fieldpath"
	"github.com/kedge/kedge/internal/model"
	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/internal/shape"
	"github.com/kedge/kedge/schemas"
)

// inspection holds a Composition's bases and patches to the kinds that they are about.
type inspection struct {
	outline
	catalog *model.Catalog
	found   *verdict
	// composite is open where its XRD is not at hand.
	composite party
}

// party is a kind that patches read or write.
type party struct {
	name   string
	schema shape.Schema
}

// unknownParty has every field.
var unknownParty = party{schema: shape.Any}

func (in *inspection) partyOf(kind schema.GroupVersionKind) party {
	root, err := shape.FromJSON(in.catalog.OpenAPI(kind.ToAPIVersionAndKind()))
	if err != nil {
		return unknownParty
	}
	return party{kind.Kind, root}
}

func inspect(catalog *model.Catalog, composition *object.Object, plan outline, found *verdict) {
	in := inspection{outline: plan, catalog: catalog, found: found}
	in.composite = in.compositeOf(composition)
	for _, step := range plan.steps {
		for _, patch := range step.environmentPatches {
			if patch.Type == "FromCompositeFieldPath" || patch.Type == "ToEnvironmentFieldPath" || patch.Type == "CombineFromComposite" {
				in.checkPatch("the environment", patch, in.composite, unknownParty)
			} else {
				in.checkPatch("the environment", patch, unknownParty, in.composite)
			}
		}
		for _, template := range step.templates {
			in.checkTemplate(template)
		}
	}
}

func (in *inspection) compositeOf(composition *object.Object) party {
	at := fieldpath.Of("spec", "compositeTypeRef")
	named := object.ComposedBy(composition)
	kind := in.catalog.Kind(named.GroupKind())
	switch {
	case kind == nil:
		if slices.ContainsFunc(in.catalog.Kinds(), func(known *schemas.Kind) bool { return known.Definition != nil }) {
			in.found.warn(at, "no XRD in these files defines %s, so patches are not checked against it%s", named.GroupKind(), in.nearestComposite(named.GroupKind()))
		}
		return unknownParty
	case kind.Class == schemas.Claim:
		in.found.fail(at.Child("kind"), "%s is a claim; name its composite, %s", kind.Kind, kind.Definition.CompositeKind)
		return unknownParty
	case kind.Class != schemas.Composite:
		in.found.fail(at.Child("kind"), "%s is not a composite; name the kind that an XRD defines", kind.Kind)
		return unknownParty
	case !slices.Contains(kind.Versions, named.Version):
		in.found.warn(at.Child("apiVersion"), "the XRD %s does not serve %.80q; use %s", kind.Definition.Name, named.Version, kind.Storage().GroupVersion())
		named = kind.Storage()
	}
	return in.partyOf(named)
}

func (in *inspection) nearestComposite(named schema.GroupKind) string {
	var composites []string
	for _, kind := range in.catalog.Kinds() {
		if kind.Class == schemas.Composite {
			composites = append(composites, kind.GroupKind().String())
		}
	}
	if near := shape.Nearest(named.String(), composites); near != "" {
		return "; did you mean " + near + "?"
	}
	return ""
}

func (in *inspection) checkTemplate(template outlinedTemplate) {
	resource := unknownParty
	if template.Base != nil {
		resource = in.checkBase(template)
	}
	for _, patch := range template.Patches {
		with := unknownParty
		if patch.withComposite() {
			with = in.composite
		}
		if !patch.outward() {
			in.checkPatch(template.subject, patch, with, resource)
			continue
		}
		in.checkPatch(template.subject, patch, resource, with)
		for _, source := range patch.sources() {
			in.checkLateInitialisation(template, resource, source)
		}
	}
	var reads []mention
	for i, detail := range template.Details {
		reads = append(reads, mentionOf(detail.From, template.at.Child("connectionDetails").Item(i).Child("fromFieldPath")))
	}
	for i, check := range template.Checks {
		reads = append(reads, mentionOf(check.From, template.at.Child("readinessChecks").Item(i).Child("fieldPath")))
	}
	for _, read := range reads {
		in.follow(template.subject, resource, read, false)
		in.checkLateInitialisation(template, resource, read)
	}
}

// checkBase returns the resource's kind. A base need not be whole, and what a patch overwrites
// may be a placeholder.
func (in *inspection) checkBase(template outlinedTemplate) party {
	at, base := template.at.Child("base"), (&object.Object{Object: template.Base}).DeepCopy()
	version := base.GroupVersionKind().Version
	kind, err := in.catalog.Find(base.GetAPIVersion(), base.GetKind())
	switch {
	case len(in.patchesInto(template.Name, fieldpath.Of("kind")))+len(in.patchesInto(template.Name, fieldpath.Of("apiVersion"))) > 0:
		return unknownParty
	case err != nil:
		problem, known := problemsIn(err)[0], in.catalog.Kind(base.GroupVersionKind().GroupKind()) != nil
		in.found.note(known, at.Child(problem.Field), "%s: %s", template.subject, problem.Message)
		return unknownParty
	}
	resource := in.partyOf(base.GroupVersionKind())
	checker, err := shape.Compile(shape.Partial(resource.schema))
	if err != nil {
		return resource
	}
	delete(base.Object, "status")
	model.Convert(kind, base, version)
	for _, problem := range checker.Check(base.Object) {
		path, _ := fieldpath.Parse(problem.Field)
		overwritten := slices.ContainsFunc(in.patchesInto(template.Name, path), func(patch outlinedPatch) bool { return len(patch.target().path) <= len(path) })
		if !overwritten {
			in.found.fail(slices.Concat(at, path), "%s: %s", template.subject, problem.Message)
		}
	}
	return resource
}

func (in *inspection) checkPatch(subject string, patch outlinedPatch, from, to party) {
	var sources []shape.Schema
	for _, source := range patch.sources() {
		sources = append(sources, in.follow(subject, from, source, patch.Policy.From == "Required"))
	}
	in.follow(subject, to, patch.target(), true)
	format, at := patch.Combine.String.Format, patch.at.Child("combine", "string", "fmt")
	if !patch.combines() && len(patch.Transforms) > 0 {
		format, at = patch.Transforms[0].String.Format, patch.at.Child("transforms").Item(0).Child("string", "fmt")
	}
	if accident := formatAccident(format, sources, in.legacy); accident != "" {
		in.found.warn(at, "%s: %s", subject, accident)
	}
}

// follow returns the schema of the field that a path names. Working Compositions have optional
// patches that never apply, so a field that is not needed is an error only if it is a likely slip.
// A status may hold more than its schema says, and a refused field does no harm without a value.
func (in *inspection) follow(subject string, of party, named mention, needed bool) shape.Schema {
	field, stray := shape.Follow(of.schema, named.path)
	if stray != nil {
		certain := needed && !stray.Refused && named.path[0].Key != "status"
		in.found.note(certain || stray.Slip, named.at, "%s: in %s, %s", subject, of.name, stray.Message)
	}
	return field
}

// checkLateInitialisation warns of a read of a parameter that only a provider would have filled in.
func (in *inspection) checkLateInitialisation(template outlinedTemplate, resource party, read mention) {
	const depth = 2
	if template.Base == nil || len(read.path) <= depth || !overlaps(read.path, fieldpath.Of("spec", "forProvider")) {
		return
	}
	_, stray := shape.Follow(resource.schema, read.path)
	if _, inBase, _ := read.path.Get(template.Base); inBase || stray != nil || len(in.patchesInto(template.Name, read.path)) > 0 {
		return
	}
	observed := slices.Concat(fieldpath.Of("status", "atProvider"), read.path[depth:])
	advice := "read " + observed.String()
	if _, unreported := shape.Follow(resource.schema, observed); unreported != nil {
		advice = "set it in the base"
	}
	in.found.warn(read.at, "%s: nothing sets %s, and kedge never late-initialises a spec; %s", template.subject, read.path, advice)
}

// exponentFrom is the least number that %v prints with an exponent.
const exponentFrom = 1e6

// formatAccident tries a format on values of the types that it will be given. It leaves to the
// compiler what that can tell without types.
func formatAccident(format string, sources []shape.Schema, legacy bool) string {
	samples := make([]any, len(sources))
	for i, source := range sources {
		samples[i] = sampleOf(source, legacy)
	}
	printed := fmt.Sprintf(strings.ReplaceAll(format, "%%", ""), samples...)
	_, complaint, complains := strings.Cut(printed, "%!")
	switch {
	case format == "" || strings.Contains(printed, "%!(") || strings.Contains(printed, "(MISSING)") || !legacy && strings.HasPrefix(complaint, "d"):
		return ""
	case complains:
		verbAndType, _, _ := strings.Cut(complaint, "=")
		return fmt.Sprintf("prints %%!%s=…), as in Crossplane, since the verb does not suit the field's type; use %%v", verbAndType)
	case strings.Contains(printed, fmt.Sprint(exponentFrom)):
		return "prints a whole number of a million or more as 1e+06, as in Crossplane, since a function sees it as a float; use %.0f"
	}
	return ""
}

func sampleOf(field shape.Schema, legacy bool) any {
	switch small := len(field.Enum) > 0 || field.Maximum != nil && *field.Maximum < exponentFrom; {
	case field.Type == "string":
		return ""
	case field.Type == "boolean":
		return true
	case field.Type == "integer" && legacy:
		return int64(1)
	case field.Type == "integer" && !small:
		return exponentFrom
	case field.Type == "integer" || field.Type == "number" && !legacy:
		return 1.0
	}
	return suitsAnyVerb{}
}

type suitsAnyVerb struct{}

func (suitsAnyVerb) Format(fmt.State, rune) {}
