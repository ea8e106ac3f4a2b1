// Package extraresources is function-extra-resources: it puts other objects into the pipeline's context.
package extraresources

import (
	"cmp"
	"context"
	"maps"

	"github.com/kedge/kedge/internal/composer/internal/pipeline"
	"github.com/kedge/kedge/internal/composer/internal/selection"
	"github.com/kedge/kedge/internal/shape"
)

type inputSpec struct {
	Spec struct {
		Context struct {
			Key string `json:"key"`
		} `json:"context"`
		Policy struct {
			Resolution string `json:"resolution"`
		} `json:"policy"`
		Sources []struct {
			selection.Spec `json:",inline"`
			APIVersion     string `json:"apiVersion"`
			Kind           string `json:"kind"`
			Namespace      string `json:"namespace"`
			Into           string `json:"into"`
		} `json:"extraResources"`
	} `json:"spec"`
}

var (
	dialect selection.Dialect
	decode  = pipeline.InputDecoder[inputSpec](shape.Fields{"spec": specSchema()}, "spec")
)

func specSchema() shape.Schema {
	source := shape.Fields{"apiVersion": shape.Name, "kind": shape.Name, "namespace": shape.String, "into": shape.Name}
	maps.Copy(source, dialect.Fields())
	return shape.Object(shape.Fields{
		"context":        shape.Object(shape.Fields{"key": shape.Name}),
		"policy":         shape.Object(shape.Fields{"resolution": selection.Requirement}),
		"extraResources": shape.List(shape.Object(source, "apiVersion", "kind", "into")),
	})
}

type fetcher struct {
	step    pipeline.Step
	key     string
	sources []source
}

type source struct {
	selection.Source
	into string
}

// Compile prepares a step of the function.
func Compile(step pipeline.Step, found *pipeline.Findings) pipeline.Function {
	input, ok := decode(step, found)
	if !ok {
		return nil
	}
	f := fetcher{step: step, key: cmp.Or(input.Spec.Context.Key, pipeline.ExtraResourcesKey)}
	for i, spec := range input.Spec.Sources {
		f.sources = append(f.sources, source{into: spec.Into, Source: dialect.Compile(spec.Spec, selection.Source{
			At:       step.At.Child("spec", "extraResources").Item(i),
			Base:     pipeline.Selector{APIVersion: spec.APIVersion, Kind: spec.Kind, Namespace: spec.Namespace},
			Optional: input.Spec.Policy.Resolution == "Optional",
		}, found)})
	}
	return f.run
}

func (f fetcher) run(ctx context.Context, state *pipeline.State) ([]pipeline.Result, error) {
	fetched, asked := map[string]any{}, false
	for _, source := range f.sources {
		wanted, wants, err := source.Wanted(state)
		if err != nil {
			return nil, f.step.Failure(source.At, "%v", err)
		}
		if !wants {
			continue
		}
		asked = true
		candidates, err := state.Lookup(ctx, wanted)
		if err != nil {
			return nil, err
		}
		objects, err := source.Pick(candidates)
		if err != nil {
			return nil, f.step.Failure(source.At, "%v", err)
		}
		items := make([]any, len(objects))
		for i, object := range objects {
			items[i] = pipeline.AsStored(object)
		}
		if len(items) > 0 || wanted.Name == "" {
			fetched[source.into] = items
		}
	}
	if asked {
		state.Context[f.key] = fetched
	}
	return nil, nil
}
