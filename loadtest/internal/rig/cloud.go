package rig

import (
	"fmt"
	"net/http/httptest"
	"slices"
	"strings"

	"github.com/kedge/kedge/internal/sandbox"
)

// Credentials is an AWS credentials file that is good for the sandbox alone.
const Credentials = "[default]\naws_access_key_id = kedge\naws_secret_access_key = dummy\n"

// Cloud is a sandbox that is being served.
type Cloud struct {
	*sandbox.Cloud
	URL string

	server *httptest.Server
}

func serveCloud(options sandbox.Options) *Cloud {
	cloud := sandbox.New(options)
	server := httptest.NewServer(cloud)
	return &Cloud{Cloud: cloud, URL: server.URL, server: server}
}

func (c *Cloud) close() {
	c.Close()
	c.server.Close()
}

// ProviderSpec returns, in JSON, the spec of a ProviderConfig that leads to the cloud.
func (c *Cloud) ProviderSpec() string {
	return fmt.Sprintf(`{"region": "us-east-1", "endpoint": {"url": {"type": "Static", "static": %q}}, `+
		`"credentials": {"source": "Secret", "secretRef": {"namespace": "system", "name": "aws", "key": "credentials"}}}`, c.URL)
}

// AccountManifests returns the default ProviderConfig and its Secret.
func (c *Cloud) AccountManifests() string {
	return fmt.Sprintf(`
apiVersion: v1
kind: Secret
metadata: {name: aws, namespace: system}
stringData: {credentials: %q}
---
apiVersion: aws.upbound.io/v1beta1
kind: ProviderConfig
metadata: {name: default}
spec: %s
`, Credentials, c.ProviderSpec())
}

// Silently loses the audit events of all that happens during work.
func (c *Cloud) Silently(work func() error) error {
	var loss float64
	c.Adjust(func(o *sandbox.Options) { loss, o.EventLoss = o.EventLoss, 1 })
	defer c.Adjust(func(o *sandbox.Options) { o.EventLoss = loss })
	return work()
}

// Traffic is what the sandbox counted over some time.
type Traffic sandbox.Counts

// Since returns what was counted after an earlier call of Counts.
func (c *Cloud) Since(before sandbox.Counts) Traffic {
	now := c.Counts()
	traffic := Traffic{
		Calls: map[string]int{}, Mutations: now.Mutations - before.Mutations,
		Throttled: now.Throttled - before.Throttled, FeedCalls: now.FeedCalls - before.FeedCalls,
	}
	for call, count := range now.Calls {
		if count > before.Calls[call] {
			traffic.Calls[call] = count - before.Calls[call]
		}
	}
	return traffic
}

// Total adds up the calls to the given services, or else to all.
func (t Traffic) Total(services ...string) (total int) {
	for call, count := range t.Calls {
		if service, _, _ := strings.Cut(call, ":"); len(services) == 0 || slices.Contains(services, service) {
			total += count
		}
	}
	return total
}
