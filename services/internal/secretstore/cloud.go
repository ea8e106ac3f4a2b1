package secretstore

import (
	"cmp"
	"context"

	"github.com/kedge/kedge/executors"
	"github.com/kedge/kedge/internal/jsonvalue"
	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/internal/store"
	"github.com/kedge/kedge/services/internal/cloud"
	"github.com/kedge/kedge/services/internal/control"
	"github.com/kedge/kedge/services/internal/platform"
	"github.com/kedge/kedge/services/internal/tenancy"
)

// InCloud returns the service for a provider's store, whose calls go through the executor's sessions.
func InCloud(role *platform.Role, provider executors.Provider, sessions *cloud.Sessions, observeOnly bool) *Service {
	return newService(role, provider.StoreType, func(ctx context.Context, pass *control.Pass, config *store.Record) (executors.SecretStore, cloud.Redactor, error) {
		name := cmp.Or(object.String(config.Object, "spec", provider.StoreField, "providerConfigRef", "name"), "default")
		account := store.NewKey(provider.Configs[0].GroupKind(), "", name)
		if fence := tenancy.Around(pass.Index, config); !fence.Admits(account) {
			return nil, nil, fence.Refusal(account)
		}
		place, err := jsonvalue.As[executors.SecretPlace](object.Map(config.Object, "spec", provider.StoreField))
		if err != nil {
			return nil, nil, err
		}
		session, err := sessions.Watch(ctx, pass, account)
		if err != nil {
			return nil, nil, err
		}
		if session.Err != nil {
			return nil, nil, session.Err
		}
		remote, err := session.OpenSecretStore(place)
		return remote, session.Redactor, err
	}, observeOnly)
}
