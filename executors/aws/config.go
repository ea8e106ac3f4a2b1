package aws

import (
	"strings"

	"github.com/kedge/kedge/executors"
	"github.com/kedge/kedge/internal/jsonvalue"
	"github.com/kedge/kedge/schemas"
)

// configSpec is the spec of every AWS ProviderConfig kind.
type configSpec struct {
	Region          string          `json:"region"`
	Credentials     credentialsSpec `json:"credentials" kedge:"required"`
	AssumeRoleChain []assumeRole    `json:"assumeRoleChain" kedge:"ordered"`
	Endpoint        *endpointSpec   `json:"endpoint"`

	S3UsePathStyle       bool `json:"s3_use_path_style"`
	SkipMetadataAPICheck bool `json:"skip_metadata_api_check"`
	// Regions are never checked against a list, so there is nothing to skip.
	SkipRegionValidation      bool `json:"skip_region_validation"`
	SkipCredentialsValidation bool `json:"skip_credentials_validation"`
	SkipRequestingAccountID   bool `json:"skip_requesting_account_id"`
}

func configKinds() []schemas.Kind {
	kind := func(group, name string, namespaced bool, unsupported ...string) schemas.Kind {
		return schemas.Kind{
			Group: group, Kind: name, Plural: strings.ToLower(name) + "s", Versions: []string{"v1beta1"},
			Namespaced: namespaced, Class: schemas.ProviderConfig, Cloud: cloud,
			Fields: schemas.FieldsOf[configSpec](), Unsupported: unsupported,
		}
	}
	return []schemas.Kind{
		kind(upboundGroup, "ProviderConfig", false, "reconciliationPolicy"),
		kind("aws.m.upbound.io", "ClusterProviderConfig", false, "reconciliationPolicy"),
		kind("aws.m.upbound.io", "ProviderConfig", true, "reconciliationPolicy"),
		kind(classicGroup, "ProviderConfig", false, "assumeRole", "assumeRoleARN", "assumeRoleWithWebIdentity", "externalID"),
	}
}

// parseConfig returns the spec, provided that all of it can be honoured.
func parseConfig(config executors.Config) (configSpec, error) {
	var spec configSpec
	if err := jsonvalue.DecodeStrictly(config.Spec, &spec); err != nil {
		return spec, invalidf("spec: %v", err)
	}
	const needsAccount = "is not supported: kedge asks STS for the account, so that a resource is never looked for in another"
	namespaced := config.Namespace != ""
	switch {
	case spec.SkipCredentialsValidation:
		return spec, invalidf("spec.skip_credentials_validation %s", needsAccount)
	case spec.SkipRequestingAccountID:
		return spec, invalidf("spec.skip_requesting_account_id %s", needsAccount)
	case namespaced && spec.Credentials.Source != sourceSecret:
		return spec, invalidf("spec.credentials.source must be Secret in a namespaced ProviderConfig")
	case namespaced && spec.Endpoint != nil:
		return spec, invalidf("spec.endpoint cannot be set in a namespaced ProviderConfig")
	}
	if err := spec.Credentials.check(); err != nil {
		return spec, err
	}
	if namespaced {
		spec.Credentials.SecretRef.Namespace = config.Namespace
	}
	return spec, spec.Endpoint.check()
}
