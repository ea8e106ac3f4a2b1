package azure

import (
	"context"
	"errors"
	"net/http"
	"net/url"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/arm"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/runtime"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/containerservice/armcontainerservice/v9"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/network/armnetwork/v8"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/redis/armredis/v2"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/resources/armresources/v3"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/storage/armstorage/v2"

	"github.com/kedge/kedge/executors"
)

const (
	module, moduleVersion = "kedge", "v1.0.0"
	subscriptionsVersion  = "2022-12-01"
)

// client reaches one subscription.
type client struct {
	settings
	config       executors.Config
	subscription string
	credential   azcore.TokenCredential

	arm           *arm.Client
	groups        *armresources.ResourceGroupsClient
	resources     *armresources.Client
	networks      *armnetwork.VirtualNetworksClient
	subnets       *armnetwork.SubnetsClient
	accounts      *armstorage.AccountsClient
	blobServices  *armstorage.BlobServicesClient
	fileServices  *armstorage.FileServicesClient
	queueServices *armstorage.QueueServicesClient
	containers    *armstorage.BlobContainersClient
	clusters      *armcontainerservice.ManagedClustersClient
	pools         *armcontainerservice.AgentPoolsClient
	caches        *armredis.Client
}

func connect(ctx context.Context, config executors.Config) (*executors.Session, error) {
	s, err := parseConfig(config)
	if err != nil {
		return nil, err
	}
	who, err := principalOf(ctx, config, s)
	if err != nil {
		return nil, err
	}
	c := &client{settings: s, config: config, subscription: who.Subscription}
	credential, err := who.credential(s, c.options(signInRoute{c}))
	if err != nil {
		return nil, invalidf("%v", err)
	}
	c.credential = signIn{credential}
	if err := c.open(); err != nil {
		return nil, err
	}
	if _, err := c.rest(ctx, http.MethodGet, c.url("/subscriptions/"+c.subscription, subscriptionsVersion), nil); err != nil {
		return nil, plain(err)
	}
	return &executors.Session{Account: c.subscription, Client: func(string) any { return c }, OpenFeed: c.openFeed, Probe: c.probe, OpenSecretStore: c.openSecretStore, Terraform: c.terraform(who), AllTagged: c.allTagged}, nil
}

// options leave retries to kedge, which knows what is safe to repeat.
func (c *client) options(transport policy.Transporter) azcore.ClientOptions {
	return azcore.ClientOptions{Cloud: c.cloud, Transport: transport, Retry: policy.RetryOptions{MaxRetries: -1}}
}

func (c *client) open() error {
	options := &arm.ClientOptions{ClientOptions: c.options(armRoute{c}), DisableRPRegistration: true}
	var err error
	c.arm, err = arm.NewClient(module, moduleVersion, c.credential, options)
	return errors.Join(err,
		openInto(&c.groups, armresources.NewResourceGroupsClient, c, options),
		openInto(&c.resources, armresources.NewClient, c, options),
		openInto(&c.networks, armnetwork.NewVirtualNetworksClient, c, options),
		openInto(&c.subnets, armnetwork.NewSubnetsClient, c, options),
		openInto(&c.accounts, armstorage.NewAccountsClient, c, options),
		openInto(&c.blobServices, armstorage.NewBlobServicesClient, c, options),
		openInto(&c.fileServices, armstorage.NewFileServicesClient, c, options),
		openInto(&c.queueServices, armstorage.NewQueueServicesClient, c, options),
		openInto(&c.containers, armstorage.NewBlobContainersClient, c, options),
		openInto(&c.clusters, armcontainerservice.NewManagedClustersClient, c, options),
		openInto(&c.pools, armcontainerservice.NewAgentPoolsClient, c, options),
		openInto(&c.caches, armredis.NewClient, c, options),
	)
}

func openInto[S any](service *S, open func(string, azcore.TokenCredential, *arm.ClientOptions) (S, error), c *client, options *arm.ClientOptions) (err error) {
	*service, err = open(c.subscription, c.credential, options)
	return err
}

// dataPlane returns a pipeline to a service outside Resource Manager. With no scope it sends no token.
func (c *client) dataPlane(service, operation, scope string) runtime.Pipeline {
	var steps runtime.PipelineOptions
	if scope != "" {
		steps.PerRetry = []policy.Policy{runtime.NewBearerTokenPolicy(c.credential, []string{scope}, nil)}
	}
	return runtime.NewPipeline(module, moduleVersion, steps, new(c.options(dataRoute{c, service, operation})))
}

func (c *client) url(path, version string) string {
	return c.arm.Endpoint() + path + "?api-version=" + version
}

func (c *client) isARM(u *url.URL) bool {
	return u.Scheme == "https" && (u.Host == c.armHost || u.Host == c.armHost+":443")
}

// probe asks for the keys of a storage account that does not exist. Azure logs that as a failed action.
func (c *client) probe(ctx context.Context, _ string) error {
	var reply *http.Response
	_, err := c.accounts.ListKeys(context.WithValue(ctx, replyKey{}, &reply), "kedge-probe-"+agentMark(c.config.Agent), "kedgeprobe", nil)
	if reply != nil && reply.StatusCode < http.StatusInternalServerError {
		return nil
	}
	return plain(err)
}
