package patch

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/kedge/kedge/internal/composer/internal/pipeline"
	"github.com/kedge/kedge/internal/composer/internal/transform"
	"github.com/kedge/kedge/internal/fieldpath"
)

// patch carries a value from one object to another.
type patch struct {
	route
	// at is where the patch was written, which is in its patch set if it came from one.
	at       fieldpath.Path
	sources  []fieldpath.Path
	required bool
	// floats makes every number that is read a float64, as it is for the function.
	floats     bool
	format     string
	transforms transform.Chain
	target     fieldpath.Path
	wildcard   bool
	merge      *merge
}

func (c *compiler) patch(spec patchSpec, route route, at fieldpath.Path) *patch {
	p := &patch{
		route: route, at: at, required: spec.Policy.FromFieldPath == "Required", floats: !c.legacy,
		transforms: transform.Compile(spec.Transforms, at.Child("transforms"), c.legacy, c.found),
		merge:      merges[spec.Policy.ToFieldPath],
	}
	if c.legacy {
		p.merge = spec.Policy.MergeOptions
	}
	target := at.Child("toFieldPath")
	switch {
	case route.combine:
		c.combine(p, spec)
		p.target = c.neededPath(spec.ToFieldPath, target, spec.Type)
	case spec.ToFieldPath == nil:
		p.target = c.neededPath(spec.FromFieldPath, at.Child("fromFieldPath"), spec.Type)
		p.sources = []fieldpath.Path{p.target}
	default:
		p.sources = []fieldpath.Path{c.neededPath(spec.FromFieldPath, at.Child("fromFieldPath"), spec.Type)}
		p.target, p.wildcard = c.found.Path(*spec.ToFieldPath, target), strings.Contains(*spec.ToFieldPath, "[*]")
	}
	if slices.ContainsFunc(p.target, func(s fieldpath.Segment) bool { return s.Index > fieldpath.MaxIndex }) {
		c.found.Fail(target, "has an index above the limit of %d", fieldpath.MaxIndex)
	}
	switch {
	case route.to != composite || len(p.target) == 0 || p.target[0].Key == "status":
	case !c.legacy:
		c.found.Warn(target, "has no effect, since only the composite's status is saved; write to a field under status")
	case !isSaved(p.target):
		c.found.Warn(target, "has no effect, since only the composite's status, spec, labels and annotations are saved")
	}
	return p
}

func (c *compiler) combine(p *patch, spec patchSpec) {
	at := p.at.Child("combine")
	combine, ok := pipeline.Need(spec.Combine, at, spec.Type, c.found)
	if ok && len(combine.Variables) == 0 {
		c.found.Fail(at.Child("variables"), "needs at least one variable")
	}
	for i, variable := range combine.Variables {
		p.sources = append(p.sources, c.found.Path(variable.FromFieldPath, at.Child("variables").Item(i).Child("fromFieldPath")))
	}
	p.format = combine.String.Format
	transform.CheckFormat(p.format, len(p.sources), c.legacy, at.Child("string", "fmt"), c.found)
}

// objects are the parties to a patch, on the side that is read or the side that is written.
type objects [parties]map[string]any

// apply returns the source that is missing, if that kept a required patch from being applied.
func (p *patch) apply(from, to *objects) (awaited fieldpath.Path, err error) {
	values := make([]any, len(p.sources))
	for i, source := range p.sources {
		value, found, err := source.Get(from[p.from])
		switch {
		case err != nil:
			return nil, fmt.Errorf("cannot read %s of %s: %w", source, p.from, err)
		case !found && p.required:
			return source, nil
		case !found:
			return nil, nil
		case p.floats:
			value = pipeline.AsFloats(value)
		}
		values[i] = value
	}
	value := values[0]
	if p.combine {
		value = fmt.Sprintf(p.format, values...)
	}
	if value, err = p.transforms.Apply(value); err != nil {
		return nil, fmt.Errorf("cannot transform %s of %s: %w", p.sources[0], p.from, err)
	}
	if err := p.write(to[p.to], value); err != nil {
		return nil, fmt.Errorf("cannot write %s: %w", p.target, err)
	}
	return nil, nil
}

func (p *patch) write(root map[string]any, value any) error {
	if !p.wildcard {
		return p.writeAt(p.target, root, value)
	}
	targets, err := p.target.Expand(root)
	if err != nil {
		return err
	}
	if len(targets) == 0 {
		return errNoMatch
	}
	for _, target := range targets {
		if err := p.writeAt(target, root, value); err != nil {
			return err
		}
	}
	return nil
}

var errNoMatch = errors.New("[*] reaches only fields that exist, and there are none; add the field to the base")

func (p *patch) writeAt(target fieldpath.Path, root map[string]any, value any) error {
	value = pipeline.AsStored(value)
	if p.merge != nil {
		present, _, err := target.Get(root)
		if err != nil {
			return err
		}
		if value, err = p.merge.apply(present, value); err != nil {
			return err
		}
	}
	return target.Set(root, value)
}

// waitingFor says which source a required patch lacks.
func (p *patch) waitingFor(source fieldpath.Path) string {
	return fmt.Sprintf("%s of %s is not set, and the patch at %s requires it", source, p.from, p.at)
}
