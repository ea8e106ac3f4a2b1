package packages

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kedge/kedge/internal/manifest"
	"github.com/kedge/kedge/internal/model"
	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/internal/store"
	"github.com/kedge/kedge/internal/xpkg"
	"github.com/kedge/kedge/services/internal/admission"
)

const (
	maxObjects      = 1000
	maxDependencies = 100
)

// installable are the kinds that a package may hold, in the order in which they are written.
var installable = []schema.GroupKind{activationPolicyKind, admission.XRDKind, admission.CompositionKind}

// content is what a package holds.
type content struct {
	objects      []*object.Object
	dependencies []dependency
}

// dependency is an entry of dependsOn. Version is a constraint or a digest.
type dependency struct {
	Kind    string `json:"kind"`
	Package string `json:"package"`
	Version string `json:"version"`
}

func contentOf(stream []byte) (c content, err error) {
	documents, err := manifest.Parse("package.yaml", stream)
	if err != nil {
		return c, err
	}
	var metas []*object.Object
	for _, document := range documents {
		if o := document.Object; o.GroupVersionKind().Group == xpkg.MetaGroup {
			metas = append(metas, o)
		} else {
			c.objects = append(c.objects, o)
		}
	}
	switch {
	case len(metas) != 1:
		return c, fmt.Errorf("it must describe itself in one object of %s, and has %d", xpkg.MetaGroup, len(metas))
	case metas[0].GetKind() != configurationKind.Kind:
		return c, fmt.Errorf("it is a %s package, and not a Configuration", metas[0].GetKind())
	case len(c.objects) > maxObjects:
		return c, fmt.Errorf("it holds more than %d objects", maxObjects)
	}
	if err := checkObjects(c.objects); err != nil {
		return c, err
	}
	slices.SortStableFunc(c.objects, func(a, b *object.Object) int { return rank(store.KeyOf(a)) - rank(store.KeyOf(b)) })
	c.dependencies, err = dependenciesOf(metas[0])
	return c, err
}

func rank(key store.Key) int { return slices.Index(installable, key.GroupKind()) }

// checkObjects finds the faults that the gate cannot see in one object at a time.
func checkObjects(objects []*object.Object) error {
	seen, definers := map[store.Key]bool{}, map[string]store.Key{}
	for _, o := range objects {
		o.SetNamespace("")
		key := store.KeyOf(o)
		switch {
		case rank(key) < 0:
			return fmt.Errorf("it holds %s, and kedge installs only XRDs, Compositions and ManagedResourceActivationPolicies", key)
		case seen[key]:
			return fmt.Errorf("it holds %s twice", key)
		}
		if seen[key] = true; key.GroupKind() != admission.XRDKind {
			continue
		}
		for _, name := range definedNames(o) {
			if other, taken := definers[name]; taken && other != key {
				return fmt.Errorf("%s and %s both define %s", other, key, name)
			}
			definers[name] = key
		}
	}
	return nil
}

func definedNames(xrd *object.Object) (names []string) {
	for _, of := range []string{"names", "claimNames"} {
		for _, form := range []string{"kind", "plural"} {
			if name := object.String(xrd, "spec", of, form); name != "" {
				names = append(names, name+"."+object.String(xrd, "spec", "group"))
			}
		}
	}
	return names
}

func dependenciesOf(meta *object.Object) (dependencies []dependency, err error) {
	spec, err := object.Decode[struct {
		DependsOn []struct {
			Kind          string `json:"kind"`
			Package       string `json:"package"`
			Configuration string `json:"configuration"`
			Function      string `json:"function"`
			Provider      string `json:"provider"`
			Version       string `json:"version"`
		} `json:"dependsOn"`
	}](meta, "spec")
	if err != nil {
		return nil, err
	}
	if len(spec.DependsOn) > maxDependencies {
		return nil, fmt.Errorf("it has more than %d dependencies", maxDependencies)
	}
	for i, entry := range spec.DependsOn {
		d := dependency{Kind: entry.Kind, Package: cmp.Or(entry.Package, entry.Configuration, entry.Function, entry.Provider), Version: entry.Version}
		switch d.Package {
		case entry.Package:
		case entry.Configuration:
			d.Kind = configurationKind.Kind
		case entry.Function:
			d.Kind = admission.FunctionKind.Kind
		default:
			d.Kind = admission.ProviderKind.Kind
		}
		if err := d.check(); err != nil {
			return nil, model.Problems{{Field: fmt.Sprintf("dependsOn[%d]", i), Message: err.Error()}}
		}
		dependencies = append(dependencies, d)
	}
	return dependencies, nil
}

func (d dependency) groupKind() schema.GroupKind {
	return schema.GroupKind{Group: configurationKind.Group, Kind: d.Kind}
}

func (d dependency) check() error {
	if !slices.Contains([]schema.GroupKind{configurationKind, admission.FunctionKind, admission.ProviderKind}, d.groupKind()) {
		return errors.New("must name a Configuration, a Function or a Provider")
	}
	_, badName := xpkg.ParseReference(d.Package)
	_, badVersion := xpkg.Newest(nil, d.Version)
	return cmp.Or(badName, badVersion)
}
