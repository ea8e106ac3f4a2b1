package composer

import (
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kedge/kedge/internal/composer/internal/autoready"
	"github.com/kedge/kedge/internal/composer/internal/celfilter"
	"github.com/kedge/kedge/internal/composer/internal/envconfigs"
	"github.com/kedge/kedge/internal/composer/internal/extraresources"
	"github.com/kedge/kedge/internal/composer/internal/gotemplate"
	"github.com/kedge/kedge/internal/composer/internal/patch"
	"github.com/kedge/kedge/internal/composer/internal/pipeline"
	"github.com/kedge/kedge/internal/composer/internal/remote"
	"github.com/kedge/kedge/internal/composer/internal/sequencer"
	"github.com/kedge/kedge/internal/functions/endpoint"
	"github.com/kedge/kedge/internal/object"
)

// builtIns are the functions that run in process, by the name of their package.
var builtIns = map[string]pipeline.Compiler{
	"function-auto-ready":          autoready.Compile,
	"function-patch-and-transform": patch.Compile,
	"function-cel-filter":          celfilter.Compile,
	"function-environment-configs": envconfigs.Compile,
	"function-extra-resources":     extraresources.Compile,
	"function-sequencer":           sequencer.Compile,
	"function-go-templating":       gotemplate.Compile,
}

// publishers start the name that Crossplane gives a function that it installs as a dependency.
var publishers = []string{"", "crossplane-contrib-", "upbound-"}

// BuiltIn reports whether kedge has the function that a package reference names, from any
// registry and in any version.
func BuiltIn(pkg string) bool { return builtIns[endpoint.PackageName(pkg)] != nil }

// findFunction returns the function that a step names. An address wins over a built-in function.
func findFunction(name string, functions []*unstructured.Unstructured) pipeline.Compiler {
	for _, function := range functions {
		if function.GetName() != name {
			continue
		}
		at, err := endpoint.Of(function)
		if compile := builtIns[endpoint.PackageName(object.String(function, "spec", "package"))]; compile != nil && err == nil && at.Address == "" {
			return compile
		}
		return remote.Compiler(name, function)
	}
	for _, publisher := range publishers {
		if compile := builtIns[strings.TrimPrefix(name, publisher)]; compile != nil {
			return compile
		}
	}
	return remote.Compiler(name, nil)
}
