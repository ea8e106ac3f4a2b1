package patch

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/kedge/kedge/internal/composer/internal/envconfigs"
	"github.com/kedge/kedge/internal/composer/internal/pipeline"
	"github.com/kedge/kedge/internal/fieldpath"
	"github.com/kedge/kedge/internal/shape"
)

// Compile prepares a step of function-patch-and-transform.
func Compile(step pipeline.Step, found *pipeline.Findings) pipeline.Function {
	if step.Input == nil {
		found.Fail(step.At, shape.Required)
		return nil
	}
	spec, ok := decodeInput(step.Input, step.At, found)
	if !ok {
		return nil
	}
	if len(spec.Resources) == 0 && len(spec.Environment.Patches) == 0 {
		found.Fail(step.At, "does nothing; give it resources or environment.patches")
	}
	c := compiler{found: found}
	compiled := c.program(spec, step.At)
	compiled.subject = fmt.Sprintf("step %q: ", step.Name)
	compiled.secret = c.secret(spec.Secret, step.At.Child("writeConnectionSecretToRef"))
	return compiled.run
}

// CompileLegacy prepares the spec of a Composition in spec.resources mode. It may change the spec.
func CompileLegacy(composition map[string]any, found *pipeline.Findings) pipeline.Function {
	at := fieldpath.Of("spec")
	input := map[string]any{"resources": composition["resources"], "patchSets": composition["patchSets"], "environment": composition["environment"]}
	spec, ok := decodeLegacy(input, at, found)
	if !ok {
		return nil
	}
	c := compiler{legacy: true, found: found}
	c.nameByPosition(spec.Resources, at.Child("resources"))
	compiled := c.program(spec, at)
	compiled.loadEnvironment = envconfigs.CompileLegacy(spec.Environment.Spec, at.Child("environment"), found)
	return compiled.run
}

type compiler struct {
	legacy bool
	found  *pipeline.Findings
	// patchSets is nil while they are being read.
	patchSets map[string][]*patch
}

// nameByPosition gives the names that Crossplane's converter does, so that converting a
// Composition to Pipeline mode keeps its resources.
func (c *compiler) nameByPosition(resources []resourceSpec, at fieldpath.Path) {
	if first := slices.IndexFunc(resources, func(r resourceSpec) bool { return r.Name == "" }); first >= 0 {
		c.found.Warn(at.Item(first), "has no name, so it is known by its position, as resource-%d; give each unnamed resource that name before you add, move or remove one", first)
	}
	for i := range resources {
		if resources[i].Name == "" {
			resources[i].Name = fmt.Sprintf("resource-%d", i)
		}
	}
}

func (c *compiler) program(spec inputSpec, at fieldpath.Path) *program {
	c.readPatchSets(spec.PatchSets, at.Child("patchSets"))
	compiled := &program{
		legacy:             c.legacy,
		environmentPatches: c.patches(spec.Environment.Patches, environmentRoutes, at.Child("environment", "patches")),
	}
	taken := map[string]bool{}
	for i, resource := range spec.Resources {
		at := at.Child("resources").Item(i)
		switch {
		case taken[resource.Name] && c.legacy:
			c.found.Fail(at.Child("name"), "an earlier resource is also called %q; rename one", resource.Name)
		case taken[resource.Name] && resource.Base != nil:
			c.found.Warn(at.Child("name"), "replaces an earlier resource that is also called %q; rename one", resource.Name)
		}
		taken[resource.Name] = true
		compiled.templates = append(compiled.templates, c.template(resource, at))
	}
	return compiled
}

func (c *compiler) readPatchSets(sets []patchSetSpec, at fieldpath.Path) {
	compiled := map[string][]*patch{}
	for i, set := range sets {
		if _, taken := compiled[set.Name]; taken {
			c.found.Warn(at.Item(i).Child("name"), "replaces an earlier patch set that is also called %q; rename one", set.Name)
		}
		compiled[set.Name] = c.patches(set.Patches, resourceRoutes, at.Item(i).Child("patches"))
	}
	c.patchSets = compiled
}

func (c *compiler) template(spec resourceSpec, at fieldpath.Path) template {
	for _, field := range []string{"apiVersion", "kind"} {
		if text, _ := spec.Base[field].(string); text == "" && spec.Base != nil {
			c.found.Fail(at.Child("base", field), shape.Required)
		}
	}
	return template{
		name: spec.Name, at: at, base: spec.Base,
		patches: c.patches(spec.Patches, resourceRoutes, at.Child("patches")),
		details: c.details(spec.ConnectionDetails, at.Child("connectionDetails")),
		checks:  c.checks(spec.ReadinessChecks, at.Child("readinessChecks")),
	}
}

func (c *compiler) patches(specs []patchSpec, routes map[string]route, at fieldpath.Path) []*patch {
	var patches []*patch
	for i, spec := range specs {
		if spec.Type == patchSetType {
			patches = append(patches, c.patchSet(spec, at.Item(i))...)
		} else {
			patches = append(patches, c.patch(spec, routes[spec.Type], at.Item(i)))
		}
	}
	return patches
}

func (c *compiler) patchSet(spec patchSpec, at fieldpath.Path) []*patch {
	if c.patchSets == nil {
		c.found.Fail(at.Child("type"), "a patch set cannot hold another; list both in the resource's patches")
		return nil
	}
	at = at.Child("patchSetName")
	name, given := pipeline.Need(spec.PatchSetName, at, spec.Type, c.found)
	patches, known := c.patchSets[name]
	if given && !known {
		c.found.Fail(at, "there is no patch set %.80q; %s", name, suggest(name, slices.Sorted(maps.Keys(c.patchSets))))
	}
	return patches
}

func suggest(name string, known []string) string {
	if near := shape.Nearest(name, known); near != "" {
		return "did you mean " + near + "?"
	}
	if len(known) == 0 {
		return "add it to patchSets"
	}
	return "use one of " + strings.Join(known, ", ")
}

func (c *compiler) neededPath(text *string, at fieldpath.Path, parentType string) fieldpath.Path {
	written, _ := pipeline.Need(text, at, parentType, c.found)
	return c.found.Path(written, at)
}
