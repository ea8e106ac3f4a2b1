package patch

import (
	"maps"
	"slices"
)

// party is one of the objects that a patch can read or write.
type party int

const (
	composite party = iota
	// composed is the observed resource when it is read, and the desired one when it is written.
	composed
	environment
	parties
)

func (p party) String() string {
	return [parties]string{"the composite", "the observed resource", "the environment"}[p]
}

// route is what a patch's type means.
type route struct {
	from, to party
	combine  bool
}

const patchSetType = "PatchSet"

var resourceRoutes = map[string]route{
	"FromCompositeFieldPath":   {from: composite, to: composed},
	"FromEnvironmentFieldPath": {from: environment, to: composed},
	"ToCompositeFieldPath":     {from: composed, to: composite},
	"ToEnvironmentFieldPath":   {from: composed, to: environment},
	"CombineFromComposite":     {from: composite, to: composed, combine: true},
	"CombineFromEnvironment":   {from: environment, to: composed, combine: true},
	"CombineToComposite":       {from: composed, to: composite, combine: true},
	"CombineToEnvironment":     {from: composed, to: environment, combine: true},
}

var environmentRoutes = map[string]route{
	"FromCompositeFieldPath":   {from: composite, to: environment},
	"ToEnvironmentFieldPath":   {from: composite, to: environment},
	"CombineFromComposite":     {from: composite, to: environment, combine: true},
	"ToCompositeFieldPath":     {from: environment, to: composite},
	"FromEnvironmentFieldPath": {from: environment, to: composite},
	"CombineToComposite":       {from: environment, to: composite, combine: true},
}

// secretRoutes write the connection secret's name and namespace, which stand in for the resource.
var secretRoutes = map[string]route{
	"FromCompositeFieldPath": resourceRoutes["FromCompositeFieldPath"],
	"CombineFromComposite":   resourceRoutes["CombineFromComposite"],
}

func routeNames(routes map[string]route) []string { return slices.Sorted(maps.Keys(routes)) }
