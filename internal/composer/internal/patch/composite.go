package patch

import (
	"slices"

	"github.com/kedge/kedge/internal/composer/internal/pipeline"
	"github.com/kedge/kedge/internal/fieldpath"
)

// apply applies one patch. Crossplane 1.x patches the composite itself, not a desired state of it:
// its spec and metadata are saved too, and resources see at once what the environment gave it.
func (r *pass) apply(p *patch) (awaited fieldpath.Path, err error) {
	if !r.legacy || p.to != composite || !isSaved(p.target) || !p.hasSources(&r.from) {
		return p.apply(&r.from, &r.to)
	}
	if r.edited == nil {
		r.edited = copyObject(r.from[composite])
	}
	if p.from == environment {
		r.from[composite] = r.edited
	}
	if _, err := p.apply(&r.from, &objects{composite: r.edited}); err != nil {
		return nil, err
	}
	// A list is saved whole, or the items that the patch left alone would be lost.
	saved := p.target
	if list := slices.IndexFunc(saved, func(s fieldpath.Segment) bool { return s.IsIndex || s.Key == "*" }); list >= 0 {
		saved = saved[:list]
	}
	value, _, _ := saved.Get(r.edited)
	if r.state.Patched == nil {
		r.state.Patched = map[string]any{}
	}
	return nil, saved.Set(r.state.Patched, pipeline.AsStored(value))
}

// isSaved reports whether a path leads into the composite's spec, labels or annotations.
func isSaved(target fieldpath.Path) bool {
	if len(target) > 1 && target[0].Key == "metadata" {
		return target[1].Key == "labels" || target[1].Key == "annotations"
	}
	return len(target) > 0 && target[0].Key == "spec"
}

func (p *patch) hasSources(from *objects) bool {
	return !slices.ContainsFunc(p.sources, func(source fieldpath.Path) bool {
		_, found, _ := source.Get(from[p.from])
		return !found
	})
}
