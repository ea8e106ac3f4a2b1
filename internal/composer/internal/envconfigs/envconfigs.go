// Package envconfigs is function-environment-configs, and the spec.environment of Crossplane 1.x
// that it grew out of: it merges EnvironmentConfigs into the pipeline's environment.
package envconfigs

import (
	"context"
	"strconv"

	"github.com/kedge/kedge/internal/composer/internal/pipeline"
	"github.com/kedge/kedge/internal/composer/internal/selection"
	"github.com/kedge/kedge/internal/fieldpath"
	"github.com/kedge/kedge/internal/shape"
)

// Spec says what an environment is made of.
type Spec struct {
	DefaultData map[string]any `json:"defaultData"`
	Configs     []struct {
		selection.Spec `json:",inline"`
		ToFieldPath    string `json:"toFieldPath"`
	} `json:"environmentConfigs"`
	Policy struct {
		Resolution string `json:"resolution"`
		Resolve    string `json:"resolve"`
	} `json:"policy"`
}

func dialect(legacy bool) selection.Dialect {
	return selection.Dialect{Modes: true, FromEnvironment: !legacy, AnyScalar: legacy}
}

// Fields returns the schemas of a Spec's fields.
func Fields(legacy bool) shape.Fields {
	config, policy := dialect(legacy).Fields(), shape.Fields{"resolution": selection.Requirement}
	if legacy {
		policy["resolve"] = shape.Enum("Always", "IfNotPresent")
	} else {
		config["toFieldPath"] = shape.String
		policy["resolve"] = shape.Only("Always", "the function selects anew at every render; remove it")
	}
	return shape.Fields{"defaultData": shape.AnyObject, "environmentConfigs": shape.List(shape.Object(config)), "policy": shape.Object(policy)}
}

var decode = pipeline.InputDecoder[struct {
	Spec Spec `json:"spec"`
}](shape.Fields{"spec": shape.Object(Fields(false))})

var configKind = pipeline.Selector{APIVersion: "apiextensions.crossplane.io/v1beta1", Kind: "EnvironmentConfig"}

type loader struct {
	step     pipeline.Step
	defaults map[string]any
	sources  []source
}

type source struct {
	selection.Source
	// target is where in the environment the data goes. It is empty for the top.
	target fieldpath.Path
}

// Compile prepares a step of the function.
func Compile(step pipeline.Step, found *pipeline.Findings) pipeline.Function {
	input, ok := decode(step, found)
	if !ok {
		return nil
	}
	at := step.At.Child("spec")
	if len(input.Spec.Configs) == 0 && len(input.Spec.DefaultData) > 0 {
		found.Warn(at.Child("defaultData"), "has no effect without environmentConfigs; list one, with policy.resolution Optional if it need not exist")
	}
	return newLoader(step, input.Spec, at, false, found).run
}

func newLoader(step pipeline.Step, spec Spec, at fieldpath.Path, legacy bool, found *pipeline.Findings) *loader {
	l := &loader{step: step, defaults: spec.DefaultData}
	for i, config := range spec.Configs {
		at := at.Child("environmentConfigs").Item(i)
		s := source{Source: dialect(legacy).Compile(config.Spec, selection.Source{At: at, Base: configKind, Optional: spec.Policy.Resolution == "Optional"}, found)}
		if config.ToFieldPath != "" {
			s.target = found.Path(config.ToFieldPath, at.Child("toFieldPath"))
		}
		l.sources = append(l.sources, s)
	}
	return l
}

// run goes round again if what it loaded changes a selector that reads the environment.
func (l *loader) run(ctx context.Context, state *pipeline.State) ([]pipeline.Result, error) {
	var asks pipeline.Asks
	return nil, state.Settle(ctx, func(answers pipeline.Answers) (_ pipeline.Asks, err error) {
		if len(asks.Extra) > 0 {
			if err := l.load(state, answers.Extra); err != nil {
				return asks, err
			}
		}
		asks.Extra, err = l.wanted(state)
		return asks, err
	})
}

// wanted returns the selectors by the index of their source.
func (l *loader) wanted(state *pipeline.State) (map[string]pipeline.Selector, error) {
	all := map[string]pipeline.Selector{}
	for i, source := range l.sources {
		wanted, wants, err := source.Wanted(state)
		if err != nil {
			return nil, l.step.Failure(source.At, "%v", err)
		}
		if wants {
			all[strconv.Itoa(i)] = wanted
		}
	}
	return all, nil
}

func (l *loader) load(state *pipeline.State, found map[string][]map[string]any) error {
	environment := map[string]any{}
	overlay(environment, l.defaults)
	overlay(environment, state.Context[pipeline.EnvironmentKey])
	loaded := map[string]any{}
	for i, source := range l.sources {
		candidates, asked := found[strconv.Itoa(i)]
		if !asked {
			continue
		}
		configs, err := source.Pick(candidates)
		if err != nil {
			return l.step.Failure(source.At, "%v", err)
		}
		for _, config := range configs {
			data := config["data"]
			if len(source.target) > 0 {
				nested := map[string]any{}
				if err := source.target.Set(nested, data); err != nil {
					return l.step.Failure(source.At.Child("toFieldPath"), "%v", err)
				}
				data = nested
			}
			overlay(loaded, data)
		}
	}
	overlay(environment, loaded)
	state.Context[pipeline.EnvironmentKey] = environment
	state.Environment()
	return nil
}

// overlay copies an object over another. Objects are merged, and anything else is replaced.
func overlay(base map[string]any, over any) {
	fields, _ := over.(map[string]any)
	for key, value := range fields {
		inner, hasObject := base[key].(map[string]any)
		if _, isObject := value.(map[string]any); isObject && hasObject {
			overlay(inner, value)
		} else {
			base[key] = pipeline.AsStored(value)
		}
	}
}
