package aws

import (
	"cmp"
	"context"
	"sync"
	"sync/atomic"

	sdk "github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/arn"
	sdkconfig "github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/service/cloudfront"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/eks"
	"github.com/aws/aws-sdk-go-v2/service/elasticache"
	"github.com/aws/aws-sdk-go-v2/service/iam"
	"github.com/aws/aws-sdk-go-v2/service/rds"
	tagging "github.com/aws/aws-sdk-go-v2/service/resourcegroupstaggingapi"
	"github.com/aws/aws-sdk-go-v2/service/route53"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/secretsmanager"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/aws/aws-sdk-go-v2/service/sts"
	"github.com/aws/smithy-go/middleware"

	"github.com/kedge/kedge/executors"
	"github.com/kedge/kedge/internal/awshost"
)

// connection is one ProviderConfig's way into one account.
type connection struct {
	config executors.Config
	spec   configSpec
	base   sdk.Config
	// defaultRegion may be empty. So is account, until STS has answered.
	defaultRegion, account, partition string
	// identity is the ProviderConfig and the secrets that it names.
	identity string

	clients      sync.Map // region → *client
	zones        sync.Map // hosted zone id → *zoneFacts
	changeQueues sync.Map // hosted zone id → *changeQueue
}

// client is what the kinds' calls take: the account's services in one region.
type client struct {
	*connection
	region string

	ec2     *ec2Client
	iam     *iam.Client
	rds     *rds.Client
	route53 *route53.Client
	s3      *s3.Client
	sqs     *sqs.Client
	tagging *tagging.Client

	cloudfront  *cloudfrontClient
	eks         *eks.Client
	elasticache *elasticache.Client
	secrets     *secretsmanager.Client

	// redirected holds the services that have an endpoint other than AWS's own.
	redirected    map[string]bool
	listHistories sync.Map // survey scope → listHistory
	ownedRules    ruleListing
	// queueURLPrefix is what comes before the name in the URL of each queue, once one has been seen.
	queueURLPrefix atomic.Pointer[string]
}

func connect(ctx context.Context, config executors.Config) (*executors.Session, error) {
	c, err := newConnection(ctx, config)
	if err != nil {
		return nil, err
	}
	caller, err := c.sts(c.base.Credentials).GetCallerIdentity(ctx, &sts.GetCallerIdentityInput{})
	if err != nil {
		return nil, err
	}
	if value(caller.Account) == "" {
		return nil, incompleteReply("GetCallerIdentity")
	}
	c.account, c.partition = *caller.Account, "aws"
	if parsed, err := arn.Parse(value(caller.Arn)); err == nil {
		c.partition = parsed.Partition
	}
	return &executors.Session{
		Account: c.account, Region: c.defaultRegion, OpenFeed: c.openFeed, Probe: c.probe, OpenSecretStore: c.openSecretStore, Terraform: c.terraform(), AllTagged: c.allTagged,
		Client: func(region string) any { return c.client(region) },
	}, nil
}

func newConnection(ctx context.Context, config executors.Config) (*connection, error) {
	spec, err := parseConfig(config)
	if err != nil {
		return nil, err
	}
	var stored profile
	if ref := spec.Credentials.SecretRef; ref != nil {
		content, err := config.Secret(ctx, *ref)
		if err != nil {
			return nil, err
		}
		if stored, err = parseProfile(content); err != nil {
			return nil, err
		}
	}
	// The environment gives a region, endpoints and certificates here, but never an identity.
	base, err := loadSDKConfig(ctx, sdkconfig.WithCredentialsProvider(sdk.AnonymousCredentials{}))
	if err != nil {
		return nil, err
	}
	base.AppID, base.Retryer, base.RetryMaxAttempts = config.Agent, newRetryer, 0
	base.HTTPClient = withPlainBodies(base.HTTPClient)
	c := &connection{config: config, spec: spec, base: base, defaultRegion: cmp.Or(spec.Region, stored.region, base.Region)}
	if c.defaultRegion != "" && !awshost.RegionName.MatchString(c.defaultRegion) {
		return nil, invalidf("the default region, from spec.region, the Secret or the environment, is not a region's name")
	}
	c.identity = string(config.Spec) + stored.keys.AccessKeyID + stored.keys.SecretAccessKey + stored.keys.SessionToken
	identity, err := c.identify(ctx, stored)
	c.base.Credentials = ownIdentity{identity}
	return c, err
}

func loadSDKConfig(ctx context.Context, options ...func(*sdkconfig.LoadOptions) error) (sdk.Config, error) {
	loaded, err := awshost.LoadConfig(ctx, options...)
	if err != nil {
		return loaded, refusedf("%v", err)
	}
	return loaded, nil
}

// signingRegion serves STS and the global services, for which it only selects the partition.
func (c *connection) signingRegion() string {
	return cmp.Or(c.defaultRegion, "us-east-1")
}

func (c *connection) serviceConfig(service, region string) sdk.Config {
	config := c.base.Copy()
	config.Region = region
	if isGlobal(service) {
		config.Region, region = c.signingRegion(), ""
	}
	config.APIOptions = []func(*middleware.Stack) error{route{c, service, region}.install}
	return config
}

func (c *connection) sts(identity sdk.CredentialsProvider) *sts.Client {
	region := c.signingRegion()
	return sts.NewFromConfig(c.serviceConfig("sts", region), func(o *sts.Options) {
		o.Credentials = identity
		c.spec.Endpoint.override(&o.BaseEndpoint, "sts", region)
	})
}

func (c *connection) client(region string) *client {
	known, ok := c.clients.Load(region)
	if !ok {
		known, _ = c.clients.LoadOrStore(region, c.newClient(region))
	}
	return known.(*client)
}

func (c *connection) newClient(region string) *client {
	config := func(service string) sdk.Config { return c.serviceConfig(service, region) }
	redirected := map[string]bool{}
	override := func(base **string, service string) {
		c.spec.Endpoint.override(base, service, region)
		redirected[service] = *base != nil
	}
	return &client{
		connection: c, region: region, redirected: redirected,
		ec2:         (*ec2Client)(ec2.NewFromConfig(config("ec2"), func(o *ec2.Options) { override(&o.BaseEndpoint, "ec2") })),
		iam:         iam.NewFromConfig(config("iam"), func(o *iam.Options) { override(&o.BaseEndpoint, "iam") }),
		rds:         rds.NewFromConfig(config("rds"), func(o *rds.Options) { override(&o.BaseEndpoint, "rds") }),
		route53:     route53.NewFromConfig(config("route53"), func(o *route53.Options) { override(&o.BaseEndpoint, "route53") }),
		sqs:         sqs.NewFromConfig(config("sqs"), func(o *sqs.Options) { override(&o.BaseEndpoint, "sqs") }),
		tagging:     tagging.NewFromConfig(config("tagging"), speakJSON, func(o *tagging.Options) { override(&o.BaseEndpoint, "tagging") }),
		cloudfront:  (*cloudfrontClient)(cloudfront.NewFromConfig(config("cloudfront"), func(o *cloudfront.Options) { override(&o.BaseEndpoint, "cloudfront") })),
		eks:         eks.NewFromConfig(config("eks"), func(o *eks.Options) { override(&o.BaseEndpoint, "eks") }),
		elasticache: elasticache.NewFromConfig(config("elasticache"), func(o *elasticache.Options) { override(&o.BaseEndpoint, "elasticache") }),
		secrets:     secretsmanager.NewFromConfig(config("secretsmanager"), func(o *secretsmanager.Options) { override(&o.BaseEndpoint, "secretsmanager") }),
		s3: s3.NewFromConfig(config("s3"), func(o *s3.Options) {
			override(&o.BaseEndpoint, "s3")
			o.UsePathStyle = c.spec.S3UsePathStyle || o.BaseEndpoint != nil
		}),
	}
}

// regionalARN names a resource of the client's account and region.
func (c *client) regionalARN(service, resource string) *string {
	return new(arn.ARN{Partition: c.partition, Service: service, Region: c.region, AccountID: c.account, Resource: resource}.String())
}

// bareARN names a resource of a service whose ARNs hold no account or region.
func (c *client) bareARN(service, resource string) *string {
	return new(arn.ARN{Partition: c.partition, Service: service, Resource: resource}.String())
}
