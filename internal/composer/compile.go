package composer

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kedge/kedge/internal/composer/internal/patch"
	"github.com/kedge/kedge/internal/composer/internal/pipeline"
	"github.com/kedge/kedge/internal/fieldpath"
	"github.com/kedge/kedge/internal/model"
	"github.com/kedge/kedge/internal/object"
)

// legacyStep is what Crossplane's converter calls the step that it makes of spec.resources.
const legacyStep = "patch-and-transform"

type compositionSpec struct {
	Pipeline []stepSpec `json:"pipeline"`
}

type stepSpec struct {
	Step        string `json:"step"`
	FunctionRef struct {
		Name string `json:"name"`
	} `json:"functionRef"`
	Input        map[string]any   `json:"input"`
	Credentials  []credentialSpec `json:"credentials"`
	Requirements map[string]any   `json:"requirements"`
}

// Compile checks a Composition and prepares it for rendering. The functions are the Function
// objects that exist. The error is model.Problems, with paths into the Composition.
//
// A Composition that needs something that kedge cannot do compiles with a warning, and fails
// at Render.
func Compile(composition *unstructured.Unstructured, functions []*unstructured.Unstructured) (*Program, error) {
	if composition.GetKind() != "Composition" {
		return nil, model.Problems{{Field: "kind", Message: "is not Composition"}}
	}
	composition = composition.DeepCopy()
	if _, err := model.NewCatalog().Admit(composition); err != nil {
		return nil, err
	}
	spec, err := object.Decode[compositionSpec](composition, "spec")
	if err != nil {
		return nil, model.Problems{{Message: err.Error()}}
	}

	var found pipeline.Findings
	var steps []step
	if len(spec.Pipeline) == 0 {
		steps = []step{{name: legacyStep, at: fieldpath.Of("spec", "resources"), run: patch.CompileLegacy(object.Map(composition, "spec"), &found)}}
	}
	for i, declared := range spec.Pipeline {
		steps = append(steps, compileStep(declared, fieldpath.Of("spec", "pipeline").Item(i), functions, &found))
	}
	if len(found.Errors) > 0 {
		return nil, found.Errors
	}
	return &Program{steps: steps, lacking: found.Lacking, warnings: found.Warnings}, nil
}

func compileStep(declared stepSpec, at fieldpath.Path, functions []*unstructured.Unstructured, found *pipeline.Findings) step {
	compile := findFunction(declared.FunctionRef.Name, functions)
	return step{
		name: declared.Step, at: at, needs: compileNeeds(declared, at, found),
		run: compile(pipeline.Step{Name: declared.Step, Input: declared.Input, At: at.Child("input")}, found),
	}
}
