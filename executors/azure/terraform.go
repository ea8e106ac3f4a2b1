package azure

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/resources/armresources/v3"

	"github.com/kedge/kedge/executors"
)

func (c *client) terraform(who principal) *executors.TerraformAccess {
	return &executors.TerraformAccess{
		Launch: func(_, _ string) (executors.TerraformLaunch, error) { return c.launchTerraform(who) },
		Tagged: c.taggedWith, Named: c.namedIn, TagKeys: respellings,
		Request: func(subscription, _, service string, mutates bool) executors.Request {
			call, method := executors.Request{Account: subscription, Service: service, Mutates: mutates}, http.MethodGet
			if mutates {
				method = http.MethodPut
			}
			call.Limits = append(serviceLimits(call, false), armLimit(subscription, method))
			return call
		},
	}
}

func (c *client) launchTerraform(who principal) (executors.TerraformLaunch, error) {
	launch := executors.TerraformLaunch{Settings: executors.Fields{
		"subscriptionId": who.Subscription, "tenantId": who.Tenant, "clientId": who.Client, "environment": strings.ToLower(cmp.Or(c.Environment, "public")),
		"useCli": false, "resourceProviderRegistrations": "none", "storageUseAzuread": c.StorageUseAzureAD,
		"features": cautiousFeatures(),
	}}
	switch source := c.Credentials.Source; {
	case c.emulator != nil:
		return launch, &executors.Error{Class: executors.Refused, Message: "a bridged kind cannot use a ProviderConfig that has spec.endpoint, since its calls would go to Azure"}
	case source == sourceTokenFile:
		launch.Settings["useOidc"], launch.Settings["oidcTokenFilePath"] = true, cmp.Or(c.OIDCTokenFilePath, defaultTokenFile)
	case source != sourceSecret:
		launch.Settings["useMsi"], launch.Settings["msiEndpoint"] = true, c.MSIEndpoint
	case who.Secret != "":
		launch.Environment = []string{"ARM_CLIENT_SECRET=" + who.Secret}
	default:
		launch.Environment = []string{"ARM_CLIENT_CERTIFICATE=" + who.Certificate, "ARM_CLIENT_CERTIFICATE_PASSWORD=" + who.CertificatePassword}
	}
	return launch, nil
}

// cautiousFeatures leave what is deleted to Azure's soft delete. Left to itself, the provider purges it.
func cautiousFeatures() executors.Fields {
	keep := executors.Fields{"purgeSoftDeleteOnDestroy": false}
	return executors.Fields{
		"resourceGroup": executors.Fields{"preventDeletionIfContainsResources": true},
		"apiManagement": keep, "appConfiguration": keep, "cognitiveAccount": keep,
		"keyVault": executors.Fields{
			"purgeSoftDeleteOnDestroy": false, "purgeSoftDeletedCertificatesOnDestroy": false, "purgeSoftDeletedKeysOnDestroy": false,
			"purgeSoftDeletedSecretsOnDestroy": false, "purgeSoftDeletedHardwareSecurityModulesOnDestroy": false,
			"purgeSoftDeletedHardwareSecurityModuleKeysOnDestroy": false,
		},
	}
}

func (c *client) taggedWith(ctx context.Context, _, _, owner string) ([]string, error) {
	return c.idsWhere(ctx, fmt.Sprintf("tagName eq '%s' and tagValue eq '%s'", respellings[executors.OwnerTag], owner))
}

// namedIn finds only what is directly in a resource group.
func (c *client) namedIn(ctx context.Context, name string, want executors.Fields) ([]string, error) {
	group, _ := want["resourceGroupName"].(string)
	if group == "" {
		return nil, nil
	}
	quote := strings.NewReplacer("'", "''").Replace
	return c.idsWhere(ctx, fmt.Sprintf("resourceGroup eq '%s' and name eq '%s'", quote(group), quote(name)))
}

func (c *client) idsWhere(ctx context.Context, filter string) (ids []string, err error) {
	for pages := c.resources.NewListPager(&armresources.ClientListOptions{Filter: &filter}); pages.More(); {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return nil, plain(err)
		}
		for _, found := range page.Value {
			if found != nil && found.ID != nil {
				ids = append(ids, *found.ID)
			}
		}
	}
	return ids, nil
}
