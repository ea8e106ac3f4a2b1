package aws

import (
	"cmp"
	"context"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/kedge/kedge/executors"
	"github.com/kedge/kedge/internal/awshost"
	"github.com/kedge/kedge/internal/upbound"
)

func (c *connection) terraform() *executors.TerraformAccess {
	return &executors.TerraformAccess{
		Launch: c.launchTerraform, Tagged: c.tagged,
		Request: func(account, region, service string, mutates bool) executors.Request {
			// For EC2, whose buckets are by action, all of the provider's reads share one, as do its writes.
			operation := "DescribeByTerraform"
			if mutates {
				operation = "ChangeByTerraform"
			}
			return executors.Request{Account: account, Region: region, Service: service, Mutates: mutates, Limits: limits(account, region, service, operation, nil)}
		},
	}
}

// launchTerraform has the provider take its credentials as a container would, so that one long create
// can outlast a role's session.
func (c *connection) launchTerraform(account, region string) (executors.TerraformLaunch, error) {
	region = cmp.Or(region, c.signingRegion())
	if !awshost.RegionName.MatchString(region) {
		return executors.TerraformLaunch{}, invalidf("%q is not a region: set spec.forProvider.region, the ProviderConfig's spec.region or AWS_REGION", region)
	}
	launch := executors.TerraformLaunch{
		Settings: executors.Fields{
			"region": region, "allowedAccountIds": []any{account}, "skipRegionValidation": true,
			// This counts attempts. A create that the SDK repeats can make two.
			"maxRetries": 1,
		},
		Environment: []string{"AWS_EC2_METADATA_DISABLED=true", "TF_APPEND_USER_AGENT=" + c.config.Agent},
		Credentials: c.containerCredentials, URLVariable: "AWS_CONTAINER_CREDENTIALS_FULL_URI", TokenVariable: "AWS_CONTAINER_AUTHORIZATION_TOKEN",
		Identity: c.identity,
	}
	for _, setting := range os.Environ() {
		if name, _, _ := strings.Cut(setting, "="); strings.HasPrefix(name, "AWS_ENDPOINT_URL") || strings.HasPrefix(name, "AWS_USE_") || name == "AWS_CA_BUNDLE" {
			launch.Environment = append(launch.Environment, setting)
		}
	}
	launch.Settings["s3UsePathStyle"] = c.spec.S3UsePathStyle || c.client(region).redirected["s3"]
	return launch, c.spec.Endpoint.redirectTerraform(&launch, region)
}

func (e *endpointSpec) redirectTerraform(launch *executors.TerraformLaunch, region string) error {
	switch {
	case e == nil || e.URL.Type == "Auto":
	case len(e.Services) > 0:
		endpoints := executors.Fields{}
		for _, service := range e.Services {
			var address *string
			service = strings.ToLower(service)
			if e.override(&address, service, region); service == "tagging" {
				service = "resourcegroupstaggingapi"
			}
			endpoints[upbound.FieldName(service)] = *address
		}
		launch.Settings["endpoints"] = endpoints
	case e.URL.Type == "Static":
		launch.Environment = append(launch.Environment, "AWS_ENDPOINT_URL="+e.URL.Static)
	default:
		return refusedf("a bridged kind needs the ProviderConfig's spec.endpoint.services where spec.endpoint.url is Dynamic")
	}
	return nil
}

func (c *connection) containerCredentials(ctx context.Context) (any, error) {
	keys, err := c.base.Credentials.Retrieve(ctx)
	reply := struct {
		AccessKeyID     string `json:"AccessKeyId"`
		SecretAccessKey string
		Token           string    `json:",omitempty"`
		Expiration      time.Time `json:",omitzero"`
	}{AccessKeyID: keys.AccessKeyID, SecretAccessKey: keys.SecretAccessKey, Token: keys.SessionToken}
	if keys.CanExpire {
		reply.Expiration = keys.Expires
	}
	return reply, err
}

func (c *connection) tagged(ctx context.Context, region, service, owner string) ([]string, error) {
	if region == "" && c.partition == "aws" {
		region = "us-east-1"
	}
	client := c.client(cmp.Or(region, c.signingRegion()))
	if endpoint := c.spec.Endpoint; endpoint != nil && !client.redirected["tagging"] {
		var address *string
		if endpoint.override(&address, service, client.region); address != nil {
			return nil, nil // the two would describe different clouds
		}
	}
	owners, err := client.ownersByARN(ctx, owner)
	maps.DeleteFunc(owners, func(_, found string) bool { return found != owner })
	return slices.Sorted(maps.Keys(owners)), err
}
