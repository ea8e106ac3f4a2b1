package gitsync

import (
	"cmp"
	"context"
	"encoding/base64"
	"maps"
	"slices"
	"strings"

	"github.com/kedge/kedge/internal/argo"
	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/internal/repository"
	"github.com/kedge/kedge/internal/store"
)

// Argo CD's label, and its values for one repository's Secret and for a template for many.
const (
	secretTypeLabel = "argocd.argoproj.io/secret-type"
	forOne, forMany = "repository", "repo-creds"
)

// secretVersion changes when a Secret does.
type secretVersion struct {
	Key      store.Key
	Revision uint64
}

func (r *run) repositorySecrets() (secrets []secretVersion) {
	namespace := r.record.Key.Namespace
	for _, entry := range r.pass.Select(object.SecretKind, func(entry store.Entry) bool {
		return entry.Key.Namespace == namespace && (entry.Labels[secretTypeLabel] == forOne || entry.Labels[secretTypeLabel] == forMany)
	}) {
		secrets = append(secrets, secretVersion{entry.Key, entry.Authored})
	}
	return secrets
}

func (r *run) credentialsFor(ctx context.Context, address argo.Address, versions []secretVersion) (repository.Credentials, error) {
	var secrets []*object.Object
	for _, version := range versions {
		record, err := r.pass.Objects.Get(ctx, version.Key)
		if err != nil {
			return nil, err
		}
		if record.Object != nil {
			secrets = append(secrets, record.Object)
		}
	}
	return pickCredentials(address, secrets), nil
}

// pickCredentials lays the repository's own Secret over the template with the longest address that covers it.
func pickCredentials(address argo.Address, secrets []*object.Object) repository.Credentials {
	var templates []map[string]string
	var own map[string]string
	for _, secret := range secrets {
		values := valuesOf(secret)
		covered, err := argo.ParseAddress(strings.TrimSpace(values["url"]))
		switch {
		case err != nil || cmp.Or(values["type"], "git") != "git" || !address.Within(covered):
		case secret.GetLabels()[secretTypeLabel] == forMany:
			templates = append(templates, values)
		case own == nil && address.SameRepository(covered):
			own = values
		}
	}
	credentials := repository.Credentials{}
	if len(templates) > 0 {
		credentials = slices.MaxFunc(templates, func(a, b map[string]string) int { return cmp.Compare(len(a["url"]), len(b["url"])) })
	}
	maps.Copy(credentials, own)
	return credentials
}

func valuesOf(secret *object.Object) map[string]string {
	values := map[string]string{}
	for key := range object.Map(secret, "data") {
		decoded, _ := base64.StdEncoding.DecodeString(object.String(secret, "data", key)) // admission has checked it
		values[key] = string(decoded)
	}
	return values
}
