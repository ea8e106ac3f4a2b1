package sandbox_test

import (
	"errors"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/iam"
	"github.com/aws/aws-sdk-go-v2/service/rds"
	"github.com/aws/aws-sdk-go-v2/service/route53"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/sqs"

	"github.com/kedge/kedge/internal/sandbox"
)

func errorOf[T any](_ T, err error) error { return err }

type statusError interface {
	error
	HTTPStatusCode() int
}

func TestRateLimits(t *testing.T) {
	h, ctx := start(t, sandbox.Options{RateLimits: true}), t.Context()
	config := h.config("us-east-1")
	network, databases, storage := ec2.NewFromConfig(config), rds.NewFromConfig(config), s3.NewFromConfig(config)
	queues, roles, dns := sqs.NewFromConfig(config), iam.NewFromConfig(config), route53.NewFromConfig(config)
	cases := map[string]struct {
		call                  func() error
		burst, refill, status int
		code                  string
	}{
		"ec2 read":       {func() error { return errorOf(network.DescribeVpcs(ctx, nil)) }, 100, 20, 503, "RequestLimitExceeded"},
		"ec2 all groups": {func() error { return errorOf(network.DescribeSecurityGroups(ctx, nil)) }, 50, 10, 503, "RequestLimitExceeded"},
		"ec2 write": {func() error {
			return errorOf(network.CreateVpc(ctx, &ec2.CreateVpcInput{CidrBlock: new("10.0.0.0/16")}))
		}, 50, 5, 503, "RequestLimitExceeded"},
		"rds":     {func() error { return errorOf(databases.DescribeDBInstances(ctx, nil)) }, 20, 10, 400, "ThrottlingException"},
		"s3":      {func() error { return errorOf(storage.ListBuckets(ctx, nil)) }, 20, 10, 503, "SlowDown"},
		"sqs":     {func() error { return errorOf(queues.ListQueues(ctx, nil)) }, 20, 10, 400, "RequestThrottled"},
		"iam":     {func() error { return errorOf(roles.ListRoles(ctx, nil)) }, 20, 10, 400, "Throttling"},
		"route53": {func() error { return errorOf(dns.ListHostedZones(ctx, nil)) }, 50, 10, 400, "Throttling"},
	}
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			for _, allowed := range []int{c.burst, c.refill} {
				for range allowed {
					try(name, c.call()).ok(t)
				}
				err := c.call()
				try(name, err).fails(t, c.code)
				response, _ := errors.AsType[statusError](err)
				equal(t, "status", response.HTTPStatusCode(), c.status)
				h.advance(time.Second)
			}
		})
	}
	equal(t, "throttled calls", h.Counts().Throttled, 2*len(cases))
}

func TestCounts(t *testing.T) {
	h := start(t, sandbox.Options{})
	client := ec2.NewFromConfig(h.config("us-east-1"))
	newVpc(t, client)
	try(client.DescribeVpcs(t.Context(), nil)).ok(t)
	h.drain(t)
	equal(t, "counts", h.Counts(), sandbox.Counts{Calls: map[string]int{"ec2:CreateVpc": 1, "ec2:DescribeVpcs": 1}, Mutations: 1, FeedCalls: 3})
}

func TestIntercept(t *testing.T) {
	calls := make(chan sandbox.Call, 2)
	var dropped atomic.Bool
	h := start(t, sandbox.Options{Intercept: func(call sandbox.Call, serve func()) {
		if call.Mutates {
			calls <- call
			if dropped.CompareAndSwap(false, true) {
				return
			}
		}
		serve()
		serve()
	}})
	client := ec2.NewFromConfig(h.config("eu-west-1"))
	response, ok := errors.AsType[statusError](errorOf(client.CreateVpc(t.Context(), &ec2.CreateVpcInput{CidrBlock: new("10.0.0.0/16")})))
	equal(t, "a dropped call answers 500", ok && response.HTTPStatusCode() == http.StatusInternalServerError, true)
	equal(t, "call", <-calls, sandbox.Call{Service: "ec2", Operation: "CreateVpc", Region: "eu-west-1", AccessKey: "alice", Mutates: true})
	newVpc(t, client)
	equal(t, "the default VPC and one more", len(try(client.DescribeVpcs(t.Context(), nil)).ok(t).Vpcs), 2)
}

func TestUnknownOperations(t *testing.T) {
	config, ctx := start(t, sandbox.Options{}).config("us-east-1"), t.Context()
	for named, err := range map[string]error{
		"DescribeInstances":  errorOf(ec2.NewFromConfig(config).DescribeInstances(ctx, nil)),
		"DescribeDBClusters": errorOf(rds.NewFromConfig(config).DescribeDBClusters(ctx, nil)),
		"PurgeQueue":         errorOf(sqs.NewFromConfig(config).PurgeQueue(ctx, &sqs.PurgeQueueInput{QueueUrl: new("jobs")})),
		"GET healthcheck":    errorOf(route53.NewFromConfig(config).ListHealthChecks(ctx, nil)),
		"GET /bucket?cors":   errorOf(s3.NewFromConfig(config).GetBucketCors(ctx, &s3.GetBucketCorsInput{Bucket: new("logs")})),
	} {
		try(named, err).fails(t, "InvalidAction")
		if !strings.Contains(err.Error(), `"`+named+`"`) {
			t.Errorf("the error does not name %s: %v", named, err)
		}
	}
}
