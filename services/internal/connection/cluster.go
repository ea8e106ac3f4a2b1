package connection

import (
	"context"
	"slices"

	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/services/internal/control"
)

// ClustersOf returns the names of the Kubernetes StoreConfigs that mirror a namespace. Those that
// list it come before, and in place of, those that mirror "*".
func ClustersOf(ctx context.Context, pass *control.Pass, namespace string) ([]string, error) {
	var listing, general []string
	for _, entry := range pass.Select(StoreKind, nil) {
		config, err := pass.Read(ctx, entry.Key)
		if err != nil {
			return nil, err
		}
		if entry.Tenant() != "" || config.Object == nil || object.String(config.Object, "spec", "type") != ClusterStore {
			continue
		}
		if listed, _ := object.Value(config.Object, "spec", "mirror", "namespaces").([]any); slices.Contains(listed, any(namespace)) {
			listing = append(listing, entry.Key.Name)
		} else if mirrors(config.Object, namespace) {
			general = append(general, entry.Key.Name)
		}
	}
	if len(listing) == 0 {
		listing = general
	}
	slices.Sort(listing)
	return listing, nil
}
