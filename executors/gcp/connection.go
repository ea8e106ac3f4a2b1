package gcp

import (
	"context"
	"crypto/rand"
	"errors"
	"log/slog"
	"net/http"
	"sync"

	"google.golang.org/api/compute/v1"
	"google.golang.org/api/container/v1"
	"google.golang.org/api/googleapi"
	"google.golang.org/api/iamcredentials/v1"
	"google.golang.org/api/option"
	"google.golang.org/api/pubsub/v1"
	"google.golang.org/api/redis/v1"
	"google.golang.org/api/sqladmin/v1"
	"google.golang.org/api/storage/v1"

	"github.com/kedge/kedge/executors"
)

// connection is one ProviderConfig's way to every project.
type connection struct {
	config executors.Config
	spec   configSpec
	tokens *tokenCache
	// secret is the key or token that the ProviderConfig names, if it names one.
	secret []byte
	// projectNumbers holds the number of each project's id, once a bucket has shown it.
	projectNumbers sync.Map

	compute   *compute.Service
	container *container.ProjectsLocationsService
	iam       *iamcredentials.ProjectsServiceAccountsService
	pubsub    *pubsub.ProjectsService
	redis     *redis.ProjectsLocationsService
	sql       *sqladmin.Service
	storage   *storage.Service
}

// A redirect would be a request that the transport has not seen, and could take a token elsewhere.
func stayPut(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }

var (
	httpClient     = &http.Client{CheckRedirect: stayPut, Timeout: requestTimeout, Transport: &http.Transport{Proxy: http.ProxyFromEnvironment, ForceAttemptHTTP2: true, MaxIdleConnsPerHost: 32, IdleConnTimeout: 3 * requestTimeout}}
	metadataClient = &http.Client{CheckRedirect: stayPut, Transport: &http.Transport{DisableKeepAlives: true}}
	// silent keeps the SDK from logging requests, which hold passwords, whatever the environment asks.
	silent = option.WithLogger(slog.New(slog.DiscardHandler))
)

func connect(ctx context.Context, config executors.Config) (*executors.Session, error) {
	spec, err := parseConfig(config)
	if err != nil {
		return nil, err
	}
	home := &client{connection: &connection{config: config, spec: spec}, project: spec.ProjectID}
	if err := home.openServices(ctx); err != nil {
		return nil, err
	}
	if home.tokens, err = home.identity(ctx); err != nil {
		return nil, err
	}
	if err := home.prove(ctx); err != nil {
		return nil, err
	}
	return &executors.Session{
		Account:  spec.ProjectID,
		Client:   func(string) any { return home },
		ClientIn: func(project, _ string) any { return &client{connection: home.connection, project: project} },
		OpenFeed: home.openFeed,
		Probe:    home.probe,

		OpenSecretStore: home.openSecretStore,
		Terraform:       home.terraform(),
	}, nil
}

func (c *connection) openServices(ctx context.Context) error {
	// With a client of our own, the SDK looks for no credentials.
	options := func(api, root string) []option.ClientOption {
		emulated := root
		if root == "/" {
			emulated = "/" + api + "/"
		}
		return []option.ClientOption{option.WithHTTPClient(httpClient), silent, option.WithEndpoint(c.spec.address("https://"+api+".googleapis.com"+root, emulated))}
	}
	gce, errCompute := compute.NewService(ctx, options("compute", "/compute/v1/")...)
	gcs, errStorage := storage.NewService(ctx, options("storage", "/storage/v1/")...)
	gke, errContainer := container.NewService(ctx, options("container", "/")...)
	iam, errIAM := iamcredentials.NewService(ctx, options("iamcredentials", "/")...)
	bus, errPubSub := pubsub.NewService(ctx, options("pubsub", "/")...)
	cache, errRedis := redis.NewService(ctx, options("redis", "/")...)
	sql, errSQL := sqladmin.NewService(ctx, options("sqladmin", "/")...)
	if err := errors.Join(errCompute, errStorage, errContainer, errIAM, errPubSub, errRedis, errSQL); err != nil {
		return invalidf("cannot set up Google's clients: %v", err)
	}
	for _, agent := range []*string{&gce.UserAgent, &gcs.UserAgent, &gke.UserAgent, &iam.UserAgent, &bus.UserAgent, &cache.UserAgent, &sql.UserAgent} {
		*agent = c.config.Agent
	}
	c.compute, c.storage, c.sql, c.pubsub = gce, gcs, sql, bus.Projects
	c.container, c.redis, c.iam = gke.Projects.Locations, cache.Projects.Locations, iam.Projects.ServiceAccounts
	return nil
}

// prove tries the credentials. Getting a token does that, and needs no API or permission. A token
// that was handed in is tried on a read, which may be denied.
func (c *client) prove(ctx context.Context) error {
	if _, err := c.tokens.get(ctx); err != nil || c.spec.Credentials.Source != sourceAccessToken {
		return err
	}
	_, err := c.send(ctx, call("storage:buckets.list", c.storage.Buckets.List(c.project).MaxResults(1)))
	return unlessAnswered(err)
}

const probeCall = "pubsub:topics.probe"

// probe asks to change a topic that cannot exist. Admin Activity logs record refused calls too.
func (c *client) probe(ctx context.Context, _ string) error {
	update := &pubsub.UpdateTopicRequest{Topic: &pubsub.Topic{}, UpdateMask: "labels"}
	_, err := c.send(ctx, call(probeCall, c.pubsub.Topics.Patch(c.parent()+"/topics/kedge-probe-"+rand.Text(), update)))
	return unlessAnswered(err)
}

// unlessAnswered drops the API's refusal of what was asked.
func unlessAnswered(err error) error {
	if _, answered := errors.AsType[*googleapi.Error](err); answered && isRefusal(err) {
		return nil
	}
	return err
}
