package composer

import (
	"context"
	"path"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	engine "github.com/kedge/kedge/composer"
	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/internal/store"
	"github.com/kedge/kedge/services/internal/admission"
	"github.com/kedge/kedge/services/internal/control"
)

// reporter returns the conditions of an object that makes nothing, but that scripts wait on.
type reporter func(ctx context.Context, pass *control.Pass, o *object.Object) ([]object.Condition, error)

var reporters = map[schema.GroupKind]reporter{
	admission.XRDKind:      reportXRD,
	admission.ProviderKind: reportProvider,
	admission.FunctionKind: reportFunction,
}

func reportOn(ctx context.Context, pass *control.Pass, record *store.Record, report reporter) error {
	conditions, err := report(ctx, pass, record.Object)
	if err != nil {
		return err
	}
	object.SetConditions(record.Object, pass.Now(), conditions...)
	return pass.Objects.Put(ctx, record)
}

// reportXRD has nothing to check: an XRD's kinds are served as soon as it is stored.
func reportXRD(_ context.Context, _ *control.Pass, xrd *object.Object) ([]object.Condition, error) {
	conditions := []object.Condition{object.True("Established", "WatchingCompositeResource")}
	if object.Value(xrd, "spec", "claimNames") != nil {
		conditions = append(conditions, object.True("Offered", "WatchingCompositeResourceClaim"))
	}
	return conditions, nil
}

func reportProvider(ctx context.Context, pass *control.Pass, provider *object.Object) ([]object.Condition, error) {
	name := packageName(object.String(provider, "spec", "package"))
	for _, entry := range pass.Select(admission.RegistrationKind, nil) {
		record, err := pass.Objects.Get(ctx, entry.Key)
		if err != nil {
			return nil, err
		}
		registration, err := store.LoadState[admission.Registration](record)
		if err != nil {
			return nil, err
		}
		if slices.ContainsFunc(registration.Packages, func(pattern string) bool {
			matched, _ := path.Match(pattern, name)
			return matched
		}) {
			return packageConditions(true, name), nil
		}
	}
	return packageConditions(false, name), nil
}

func reportFunction(_ context.Context, _ *control.Pass, function *object.Object) ([]object.Condition, error) {
	reference := object.String(function, "spec", "package")
	return packageConditions(engine.BuiltIn(reference), packageName(reference)), nil
}

func packageConditions(builtIn bool, name string) []object.Condition {
	if builtIn {
		return []object.Condition{object.True("Installed", "BuiltIn"), object.True("Healthy", "BuiltIn")}
	}
	message := name + " is not built into this kedge, which installs no packages"
	return []object.Condition{object.False("Installed", "NotBuiltIn", message), object.False("Healthy", "NotBuiltIn", message)}
}

// packageName drops an image reference's registry, organisation, tag and digest.
func packageName(reference string) string {
	name := path.Base(reference)
	if end := strings.IndexAny(name, ":@"); end >= 0 {
		return name[:end]
	}
	return name
}
