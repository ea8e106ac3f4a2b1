package packages

import (
	"context"
	"fmt"
	"path"
	"slices"
	"time"

	"github.com/kedge/kedge/internal/composer"
	"github.com/kedge/kedge/internal/functions/endpoint"
	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/internal/store"
	"github.com/kedge/kedge/services/internal/admission"
	"github.com/kedge/kedge/services/internal/control"
)

const probeInterval = time.Minute

func builtIn(message string) []object.Condition {
	return []object.Condition{holds(installed, "BuiltIn", message), object.True(healthy, "BuiltIn")}
}

func reportProvider(ctx context.Context, pass *control.Pass, provider *object.Object) ([]object.Condition, error) {
	name := endpoint.PackageName(object.String(provider, "spec", "package"))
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
			return builtIn("nothing is pulled: kedge serves the kinds of this provider itself, whatever the version"), nil
		}
	}
	return neither("NotBuiltIn", name+" is not built into this kedge, which installs no providers"), nil
}

func (s *Service) reportFunction(ctx context.Context, pass *control.Pass, o *object.Object) ([]object.Condition, error) {
	function := composer.Function{Name: o.GetName(), Package: object.String(o, "spec", "package")}
	at, invalid := endpoint.Of(o)
	hasCommand := s.functions.HasCommand(function.Name, function.Package)
	var how object.Condition
	switch {
	case invalid != nil:
		return neither("InvalidAnnotation", invalid.Error()), nil //nolint:nilerr // It is the object's fault, and not the store's.
	case at.Exposure() != "":
		how = holds(installed, "UnencryptedAddress", at.Exposure())
	case at.Address != "":
		how = holds(installed, "Address", "it is called at "+at.Address)
	case composer.BuiltIn(function.Package) && hasCommand:
		return builtIn("its --function-command is not used; only the annotation " + endpoint.AddressAnnotation + " replaces a built-in function"), nil
	case composer.BuiltIn(function.Package):
		return builtIn("nothing is pulled: it runs inside kedge, whatever the version"), nil
	case hasCommand:
		how = holds(installed, "Command", "it is run by the server's --function-command")
	default:
		return neither("NotBuiltIn", endpoint.PackageName(function.Package)+" is not built into this kedge; "+endpoint.Advice(function.Name)), nil
	}

	if function.Address = at.Address; at.SecretName != "" {
		secret, err := pass.Read(ctx, store.SecretKey(at.SecretNamespace, at.SecretName))
		if err != nil {
			return nil, err
		}
		if secret.Object == nil {
			return []object.Condition{how, object.False(healthy, object.ReasonWaiting, fmt.Sprintf("waiting for %s, which does not exist", secret.Key))}, nil
		}
		function.TLS = endpoint.Certificates(secret.Object)
	}
	return []object.Condition{how, s.probe(ctx, pass, function)}, nil
}

func (s *Service) probe(ctx context.Context, pass *control.Pass, function composer.Function) object.Condition {
	if err := s.functions.Probe(ctx, function); err != nil {
		s.retryLater(pass)
		return object.False(healthy, "Unreachable", err.Error())
	}
	s.retries.Forget(pass.Key)
	pass.WakeAfter(probeInterval)
	return holds(healthy, "Reachable", "a gRPC server answers there")
}

func reportRuntimeConfig(context.Context, *control.Pass, *object.Object) ([]object.Condition, error) {
	return []object.Condition{object.False("Effective", "NoPods",
		"kedge runs no pods, so nothing here applies, its environment and service account included; credentials come from a ProviderConfig")}, nil
}
