package model

import (
	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/internal/shape"
)

// compositionSchema is the envelope alone. What a step or a resource holds is for the composer
// to judge.
func compositionSchema(string) shape.Schema {
	step := shape.Object(shape.Fields{
		"step":         shape.Name,
		"functionRef":  byName(),
		"input":        shape.AnyObject,
		"requirements": shape.AnyObject,
		"credentials": shape.List(shape.Object(shape.Fields{
			"name": shape.Name, "source": shape.Enum("None", "Secret"), "secretRef": secretTarget(),
		}, "name", "source")),
	}, "step", "functionRef")
	return withSpec(shape.Object(shape.Fields{
		"compositeTypeRef": shape.Object(shape.Fields{"apiVersion": shape.Name, "kind": shape.Name}, "apiVersion", "kind"),
		"mode":             shape.Enum("Pipeline", "Resources"),
		"pipeline":         shape.List(step),
		"resources":        shape.List(shape.AnyObject),
		"patchSets":        shape.List(shape.AnyObject),
		"environment":      shape.AnyObject,

		"writeConnectionSecretsToNamespace": shape.String,
		// Crossplane 1.x wrote this into every Composition. It passed a composite's details
		// to its claim through a store, which kedge has no need of.
		"publishConnectionDetailsWithStoreConfigRef": byName(),
	}, "compositeTypeRef"))
}

func checkComposition(o *object.Object, found *findings) {
	spec := object.Map(o, "spec")
	steps, _ := spec["pipeline"].([]any)
	mode, needed, idle := "Resources", "resources", []string{"pipeline"}
	if spec["mode"] == "Pipeline" || spec["mode"] != "Resources" && len(steps) > 0 {
		mode, needed, idle = "Pipeline", "pipeline", []string{"resources", "patchSets", "environment"}
	}
	switch {
	case !isEmpty(spec[needed]):
	case spec["mode"] == nil:
		found.fail(specPath, "composes nothing; give it a pipeline or resources")
	default:
		found.fail(specPath.Child(needed), "needs at least one entry in %s mode", mode)
	}
	for _, name := range idle {
		if !isEmpty(spec[name]) {
			found.fail(specPath.Child(name), "has no effect in %s mode; remove it, or change the mode", mode)
		}
	}
	checkRollout(o, found)
	taken := map[string]bool{}
	for at, step := range objectsIn(specPath.Child("pipeline"), steps) {
		name, _ := step["step"].(string)
		if taken[name] {
			found.fail(at.Child("step"), "an earlier step is also called %q; rename one", name)
		}
		taken[name] = name != ""
	}
}

func isEmpty(value any) bool {
	items, isList := value.([]any)
	return value == nil || isList && len(items) == 0
}
