package model

import (
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/kedge/kedge/internal/fieldpath"
	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/internal/shape"
	"github.com/kedge/kedge/schemas"
)

const leastRefresh, mostRefresh = 100 * time.Millisecond, 24 * time.Hour

// storeFields gives the field of a StoreConfig's spec that each type needs.
var storeFields = map[string]string{
	"Kubernetes": "kubernetes", "AWSSecretsManager": "awsSecretsManager", "GCPSecretManager": "gcpSecretManager", "AzureKeyVault": "azureKeyVault",
}

var secretStoreKinds = []builtin{{
	kind:   schemas.Kind{Group: "secrets.crossplane.io", Kind: "StoreConfig", Plural: "storeconfigs", Versions: []string{"v1alpha1"}},
	schema: storeConfigSchema, check: checkStoreConfig,
	columns: []schemas.Column{textColumn("TYPE", ".spec.type"), textColumn("DEFAULT-SCOPE", ".spec.defaultScope")},
}, {
	kind:   schemas.Kind{Group: "kedge.io", Kind: "SecretCopy", Plural: "secretcopies", Versions: []string{"v1alpha1"}},
	schema: secretCopySchema, check: checkSecretCopy,
	columns: []schemas.Column{
		conditionColumn(object.Ready), textColumn("STORE", ".spec.configRef.name"), textColumn("ADDRESS", ".status.address"),
		textColumn("MESSAGE", conditionPath(object.Ready)+".message"),
	},
}}

func storeConfigSchema(string) shape.Schema {
	notFromSecret := shape.Refused("would read the server's own environment or files; put the kubeconfig in a Secret, and name that in secretRef")
	unsupported := shape.Refused("is not supported; use kubernetes, awsSecretsManager, gcpSecretManager or azureKeyVault")
	return withSpec(shape.Object(shape.Fields{
		"type":         shape.Default(shape.Enum("Kubernetes", "AWSSecretsManager", "GCPSecretManager", "AzureKeyVault"), "Kubernetes"),
		"defaultScope": shape.Name,
		"kubernetes": shape.Object(shape.Fields{"auth": shape.Object(shape.Fields{
			"source":    shape.Enum("Secret"),
			"secretRef": shape.Object(shape.Fields{"namespace": shape.Name, "name": shape.Name, "key": shape.Name}, "namespace", "name", "key"),
			"env":       notFromSecret, "fs": notFromSecret,
		}, "source", "secretRef")}, "auth"),
		"vault": unsupported, "plugin": unsupported,

		"awsSecretsManager": shape.Object(shape.Fields{"providerConfigRef": byName(), "region": shape.Name, "kmsKeyId": shape.Name}, "region"),
		"gcpSecretManager":  shape.Object(shape.Fields{"providerConfigRef": byName(), "project": shape.Name, "region": shape.Name}),
		"azureKeyVault":     shape.Object(shape.Fields{"providerConfigRef": byName(), "vaultUrl": shape.Name}, "vaultUrl"),
		"mirror":            shape.Object(shape.Fields{"namespaces": shape.List(shape.Name)}, "namespaces"),
		"refreshInterval":   shape.String,
	}, "defaultScope"))
}

func checkStoreConfig(o *object.Object, found *findings) {
	chosen := object.String(o, "spec", "type")
	for storeType, field := range storeFields {
		switch given := object.Value(o, "spec", field) != nil; {
		case storeType == chosen && !given:
			found.fail(specPath.Child(field), "is required with the type %s; add it", chosen)
		case storeType != chosen && given:
			found.fail(specPath.Child(field), "is only for the type %s; set spec.type to that, or take it out", storeType)
		}
	}
	checkScope(specPath.Child("defaultScope"), object.String(o, "spec", "defaultScope"), found)
	mirrored, _ := object.Value(o, "spec", "mirror", "namespaces").([]any)
	for _, namespace := range mirrored {
		if text, _ := namespace.(string); text != "*" {
			checkScope(specPath.Child("mirror").Child("namespaces"), text, found)
		}
	}
	if text, given := object.Value(o, "spec", "refreshInterval").(string); given {
		if interval, err := time.ParseDuration(text); err != nil || interval < leastRefresh || interval > mostRefresh {
			found.fail(specPath.Child("refreshInterval"), "%.80q is not a duration from 100ms to 24h; write it as 30s or 5m", text)
		}
	}
}

func checkScope(at fieldpath.Path, scope string, found *findings) {
	if scope != "" && len(validation.IsDNS1123Label(scope)) > 0 {
		found.fail(at, "%.80q is not a namespace's name; use at most 63 lower-case letters, digits and '-'", scope)
	}
}

func publishedMetadata() shape.Schema {
	return shape.Object(shape.Fields{"labels": shape.StringMap, "annotations": shape.StringMap, "type": shape.String})
}

func publishConnectionDetailsTo() shape.Schema {
	policy := shape.Object(shape.Fields{"resolution": shape.Enum("Required"), "resolve": shape.Enum("Always", "IfNotPresent")})
	return shape.Object(shape.Fields{
		"name": shape.Name, "metadata": publishedMetadata(),
		"configRef": shape.Object(shape.Fields{"name": shape.Name, "policy": policy}, "name"),
	}, "name")
}

func secretCopySchema(string) shape.Schema {
	return withSpec(shape.Object(shape.Fields{
		"configRef": byName(), "scope": shape.Name, "name": shape.Name, "team": shape.String, "metadata": publishedMetadata(),
	}, "configRef", "scope", "name"))
}

// checkSecretCopy holds names to what every store can tell apart.
func checkSecretCopy(o *object.Object, found *findings) {
	checkScope(specPath.Child("scope"), object.String(o, "spec", "scope"), found)
	if name := object.String(o, "spec", "name"); name != "" && len(validation.IsDNS1123Subdomain(name)) > 0 {
		found.fail(specPath.Child("name"), "%.80q is not a Secret's name; use lower-case letters, digits, '-' and '.'", name)
	}
	// A cluster would fill such a Secret with a credential of its own, or take it for one.
	if secretType := object.String(o, "spec", "metadata", "type"); slices.Contains([]string{"kubernetes.io/service-account-token", "bootstrap.kubernetes.io/token"}, strings.TrimSpace(secretType)) {
		found.fail(specPath.Child("metadata").Child("type"), "%s is a cluster's own credential; use another type", secretType)
	}
}
