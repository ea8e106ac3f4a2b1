package cli

import (
	"context"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kedge/kedge/internal/manifest"
	"github.com/kedge/kedge/internal/upbound"
)

// activate has the server serve those of the kinds that are bridged and not in use yet.
func (r *remote) activate(ctx context.Context, kinds ...schema.GroupVersionKind) (err error) {
	asked, more := map[schema.GroupVersionKind]bool{}, false
	for _, kind := range kinds {
		mayBeBridged := strings.HasSuffix(kind.Group, ".upbound.io") || strings.HasSuffix(kind.Group, ".terraform.kedge.io")
		if asked[kind] || !mayBeBridged || r.Resources.Kind(kind.GroupKind()) != nil || strings.ContainsAny(kind.Kind+kind.Version, "/.%") || kind.Kind == "" || kind.Version == "" {
			continue
		}
		asked[kind] = true
		switch _, err := r.Kind(ctx, kind); {
		case apierrors.IsNotFound(err):
			r.unknown[kind] = err.Error()
		case err != nil:
			return err
		default:
			more = true
		}
	}
	if more {
		r.Resources, err = r.Discover(ctx)
	}
	return err
}

func kindsOf(documents []manifest.Document) []schema.GroupVersionKind {
	kinds := make([]schema.GroupVersionKind, len(documents))
	for i, document := range documents {
		kinds[i] = document.Object.GroupVersionKind()
	}
	return kinds
}

// upboundKindsIn returns the kinds that an argument such as topic.sns or topic.sns.aws.spec could start with.
func upboundKindsIn(argument string) (kinds []schema.GroupVersionKind) {
	words := strings.Split(strings.ToLower(argument), ".")
	for _, cloud := range []string{"aws", "gcp", "azure"} {
		for _, kind := range upbound.Kinds(cloud) {
			if len(words) > 1 && words[0] == strings.ToLower(kind.Kind) && words[1] == kind.Service {
				kinds = append(kinds, kind.GroupKind().WithVersion(slices.Max(kind.Versions)))
			}
		}
	}
	return kinds
}
