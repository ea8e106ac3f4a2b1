package composer

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kedge/kedge/composer/internal/autoready"
	"github.com/kedge/kedge/composer/internal/patch"
	"github.com/kedge/kedge/composer/internal/pipeline"
	"github.com/kedge/kedge/internal/object"
)

// builtIns are the functions that run in process, by the name of their package.
var builtIns = map[string]pipeline.Compiler{
	"function-auto-ready":          autoready.Compile,
	"function-patch-and-transform": patch.Compile,
}

// publishers start the name that Crossplane gives a function that it installs as a dependency.
var publishers = []string{"", "crossplane-contrib-", "upbound-"}

// BuiltIn reports whether kedge has the function that a package reference names, from any
// registry and in any version.
func BuiltIn(pkg string) bool { return builtIns[packageName(pkg)] != nil }

func packageName(reference string) string {
	reference, _, _ = strings.Cut(reference, "@")
	name, _, _ := strings.Cut(path.Base(reference), ":")
	return name
}

// findFunction returns the function that a step names, or nil and the reason.
func findFunction(name string, functions []*unstructured.Unstructured) (compile pipeline.Compiler, whyNot string) {
	for _, function := range functions {
		if function.GetName() != name {
			continue
		}
		pkg := object.String(function, "spec", "package")
		if compile := builtIns[packageName(pkg)]; compile != nil {
			return compile, ""
		}
		return nil, fmt.Sprintf("Function %q is the package %s, which is not built in; %s", name, pkg, whatIsBuiltIn())
	}
	for _, publisher := range publishers {
		if compile := builtIns[strings.TrimPrefix(name, publisher)]; compile != nil {
			return compile, ""
		}
	}
	return nil, fmt.Sprintf("%q is not built in; %s, by those names or through a Function object", name, whatIsBuiltIn())
}

func whatIsBuiltIn() string {
	return "kedge runs only " + strings.Join(slices.Sorted(maps.Keys(builtIns)), " and ")
}
