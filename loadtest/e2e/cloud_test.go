package e2e

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/kedge/kedge/internal/sandbox"
)

const (
	region = "us-east-1"
	// secretKey is searched for in everything that kedge shows.
	secretKey = "marker-SECRET-access-KEY-0123456789"
)

// cloud is a sandbox that a test can meddle with.
type cloud struct {
	*sandbox.Cloud
	t   testing.TB
	url string
	// intercept, if set, wraps each call. front, if set, may answer a request in the sandbox's place.
	intercept atomic.Pointer[func(sandbox.Call, func())]
	front     atomic.Pointer[func(http.ResponseWriter, *http.Request) bool]
	ahead     atomic.Int64
}

func newCloud(t testing.TB, options sandbox.Options) *cloud {
	c := &cloud{t: t}
	options.Now = func() time.Time { return time.Now().Add(time.Duration(c.ahead.Load())) }
	options.Intercept = func(call sandbox.Call, serve func()) {
		if intercept := c.intercept.Load(); intercept != nil {
			(*intercept)(call, serve)
		} else {
			serve()
		}
	}
	c.Cloud = sandbox.New(options)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if front := c.front.Load(); front == nil || !(*front)(w, r) {
			c.ServeHTTP(w, r)
		}
	}))
	c.url = server.URL
	t.Cleanup(server.Close)
	t.Cleanup(c.Close)
	return c
}

// onFirst wraps the next call of an operation, and closes the channel once that is done.
func (c *cloud) onFirst(operation string, wrap func(serve func())) <-chan struct{} {
	var taken atomic.Bool
	done := make(chan struct{})
	c.intercept.Store(new(func(call sandbox.Call, serve func()) {
		if call.Operation != operation || taken.Swap(true) {
			serve()
			return
		}
		defer close(done)
		wrap(serve)
	}))
	return done
}

// do makes a call such as "ec2:DeleteVpc" behind kedge's back, with parameters written "Name=value".
func (c *cloud) do(operation string, parameters ...string) string {
	c.t.Helper()
	values := url.Values{}
	for _, parameter := range parameters {
		name, value, _ := strings.Cut(parameter, "=")
		values.Add(name, value)
	}
	service, action, _ := strings.Cut(operation, ":")
	reply, err := c.Do("meddler", region, service, action, values)
	if err != nil {
		c.t.Fatalf("%s: %v", operation, err)
	}
	return string(reply)
}

// elements returns the distinct texts of a reply's elements of that name.
func elements(reply, name string) []string {
	var texts []string
	for _, match := range regexp.MustCompile("<"+name+">([^<]*)<").FindAllStringSubmatch(reply, -1) {
		texts = append(texts, match[1])
	}
	slices.Sort(texts)
	return slices.Compact(texts)
}

// vpcs returns the ids of the VPCs other than the default one.
func (c *cloud) vpcs() []string {
	return elements(c.do("ec2:DescribeVpcs", "Filter.1.Name=is-default", "Filter.1.Value.1=false"), "vpcId")
}

func (c *cloud) databases() []string {
	return elements(c.do("rds:DescribeDBInstances"), "DBInstanceIdentifier")
}

func (c *cloud) openSSH(group string) {
	c.do("ec2:AuthorizeSecurityGroupIngress", "GroupId="+group, "IpProtocol=tcp", "FromPort=22", "ToPort=22", "CidrIp=0.0.0.0/0")
}

func (c *cloud) ports(group string) []string {
	return elements(c.do("ec2:DescribeSecurityGroups", "GroupId.1="+group), "fromPort")
}

func (c *cloud) calls(operation string) int {
	if !strings.Contains(operation, ":") {
		panic(operation + " lacks its service, so it would always count as zero")
	}
	return c.Counts().Calls[operation]
}

func (c *cloud) wantCalls(operation string, want int) {
	c.t.Helper()
	if got := c.calls(operation); got != want {
		c.t.Errorf("%s was called %d times, want %d", operation, got, want)
	}
}

func (c *cloud) feed() string {
	return fmt.Sprintf(`
apiVersion: kedge.io/v1alpha1
kind: AuditFeed
metadata: {name: audit}
spec: {sqs: {queueUrl: %q, region: us-east-1}}
`, sandbox.AuditQueueURL(c.url))
}

// account is the credentials and the default ProviderConfigs that lead to an endpoint.
func account(endpoint string) string {
	spec := fmt.Sprintf(`
metadata: {name: default}
spec:
  region: us-east-1
  endpoint: {url: {type: Static, static: %q}}
  credentials: {source: Secret, secretRef: {namespace: system, name: aws, key: credentials}}
`, endpoint)
	return `
apiVersion: v1
kind: Secret
metadata: {name: aws, namespace: system}
stringData: {credentials: "[default]\naws_access_key_id = kedge\naws_secret_access_key = ` + secretKey + `\n"}
---
apiVersion: aws.upbound.io/v1beta1
kind: ProviderConfig` + spec + `---
apiVersion: aws.m.upbound.io/v1beta1
kind: ClusterProviderConfig` + spec
}

// peek returns a copy of a request whose body can be read without spoiling the original's.
func peek(r *http.Request) *http.Request {
	body := must(io.ReadAll(r.Body))
	copied := r.Clone(r.Context())
	r.Body, copied.Body = io.NopCloser(bytes.NewReader(body)), io.NopCloser(bytes.NewReader(body))
	return copied
}
