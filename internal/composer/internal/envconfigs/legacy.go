package envconfigs

import (
	"context"
	"strconv"

	"github.com/kedge/kedge/internal/composer/internal/pipeline"
	"github.com/kedge/kedge/internal/fieldpath"
)

// CompileLegacy prepares the spec.environment of a Composition in spec.resources mode. Unlike the
// function, it always applies the defaults, and judges a selector that is left with no labels.
func CompileLegacy(spec Spec, at fieldpath.Path, found *pipeline.Findings) func(context.Context, *pipeline.State) error {
	l := newLoader(pipeline.Step{}, spec, at, true, found)
	if spec.Policy.Resolve == "IfNotPresent" {
		found.Warn(at.Child("policy", "resolve"), "acts as Always: kedge selects the EnvironmentConfigs anew at every render")
	}
	return func(ctx context.Context, state *pipeline.State) error {
		wanted, err := l.wanted(state)
		if err != nil {
			return err
		}
		configs, err := state.LookupAll(ctx, wanted)
		if err != nil {
			return err
		}
		for i := range l.sources {
			if _, asked := configs[strconv.Itoa(i)]; !asked {
				configs[strconv.Itoa(i)] = nil
			}
		}
		return l.load(state, configs)
	}
}
