// Package sandbox has in-memory clouds that real SDK clients reach through one endpoint URL.
// It has what emulators lack: pages, rate limits, slow creates, stale reads, and audit events
// that arrive late, twice or never. It accepts any credentials, so serve it on loopback only.
package sandbox

import (
	"net/http"
	"net/url"
	"sync"
	"time"

	"github.com/kedge/kedge/internal/sandbox/aws"
	"github.com/kedge/kedge/internal/sandbox/meter"
)

// Account is the AWS account that owns everything in the sandbox.
const Account = "123456789012"

// Options sets how awkward the cloud is. The zero value is instant, unlimited and loses nothing.
type Options struct {
	// Latency delays every call. It passes in real time, before Intercept.
	Latency time.Duration
	// ProvisionTime is how long a database, cache or cluster stays creating, modifying or deleting.
	ProvisionTime time.Duration
	// ReadLag is how long a new EC2 resource is neither found nor listed.
	ReadLag time.Duration
	// TagLag is how long the tagging API goes on showing a bucket or queue as it was before a
	// change, or before its deletion.
	TagLag time.Duration
	// RateLimits throttles calls as AWS does, with each service's own code and status.
	RateLimits bool
	// Neighbour is the fraction, from 0 to 1, of every rate limit that another user of the
	// account takes. It is served first and steadily, and is in none of the counts.
	Neighbour float64
	// PageSize, if positive, lowers every list's largest page.
	PageSize int
	// EventDelay is how long an audit event takes to reach the audit queue. If EventDelayMax is
	// greater, each delay is drawn evenly from between the two, which shuffles the events.
	EventDelay, EventDelayMax time.Duration
	// EventLoss and EventRepeats are the chances, from 0 to 1, that an audit event is dropped
	// and that it is delivered twice.
	EventLoss, EventRepeats float64
	// Seed fixes which events are lost or repeated, and their delays. Resource ids stay random.
	Seed uint64
	// Now is the cloud's clock, time.Now by default. It must be safe for concurrent use.
	Now func() time.Time
	// Intercept, if set, wraps each call, and may run concurrently. Calling serve applies the
	// call, at most once. The reply is sent only after Intercept returns, and is a 500 if
	// serve has not finished by then.
	Intercept func(call Call, serve func())
}

// Call describes one request to Options.Intercept.
type Call struct {
	// Service is ec2, rds, s3, sqs, route53, iam, sts or tagging. Region is us-east-1 for IAM
	// and Route53. AccessKey is the caller's access key id, or the actor of an unsigned request.
	Service, Operation, Region, AccessKey string
	// Mutates is true for calls that ask for a change, other than dry runs and reading the audit queue.
	Mutates bool
	// Resources are what the call names: EC2 and zone ids; the names of RDS resources, buckets,
	// queues and roles; records' names, in lower case with no final dot. Lists name none.
	Resources []string
}

// Counts tallies the requests received so far, whether or not they succeeded.
type Counts struct {
	// Calls is keyed by service and operation, as in "ec2:DescribeVpcs".
	Calls map[string]int
	// Mutations and Throttled are subsets of Calls. FeedCalls are the receives and deletes on
	// the audit queue, which are counted nowhere else.
	Mutations, Throttled, FeedCalls int
}

// Cloud is the sandbox's state and its HTTP handler. It is safe for concurrent use.
type Cloud struct {
	aws *aws.Server

	mu      sync.Mutex
	options Options
}

// New returns a cloud that holds only each region's default VPC and the audit queue.
func New(options Options) *Cloud {
	return &Cloud{aws: aws.New(options.config()), options: options}
}

// Adjust changes the options for the calls that follow. Seed and Now stay as they were.
func (c *Cloud) Adjust(change func(*Options)) {
	c.mu.Lock()
	defer c.mu.Unlock()
	change(&c.options)
	c.aws.Configure(c.options.config())
}

func (options Options) config() meter.Config {
	config := meter.Config{
		Latency:       options.Latency,
		ProvisionTime: options.ProvisionTime,
		ReadLag:       options.ReadLag,
		TagLag:        options.TagLag,
		Neighbour:     options.Neighbour,
		RateLimits:    options.RateLimits,
		PageSize:      options.PageSize,
		EventDelay:    options.EventDelay,
		EventDelayMax: options.EventDelayMax,
		EventLoss:     options.EventLoss,
		EventRepeats:  options.EventRepeats,
		Seed:          options.Seed,
		Now:           options.Now,
	}
	if options.Intercept != nil {
		config.Intercept = func(call meter.Call, serve func()) { options.Intercept(Call(call), serve) }
	}
	return config
}

// ServeHTTP answers one API request.
func (c *Cloud) ServeHTTP(w http.ResponseWriter, r *http.Request) { c.aws.ServeHTTP(w, r) }

// Counts returns a copy of the tallies.
func (c *Cloud) Counts() Counts { return Counts(c.aws.Counts()) }

// Close ends present and future long polls. Call it before shutting down the HTTP server,
// which would otherwise wait for them.
func (c *Cloud) Close() { c.aws.Close() }

// Do makes a call as the IAM user actor, and returns the reply: JSON for SQS and tagging, and XML
// for the rest. EC2, RDS, IAM and STS take their Query parameters, and the other services their
// input's fields in the same dotted form; docs/reference/sandbox.md has examples. A refusal is returned as
// an error that begins with its AWS code. The call raises an audit event like any other, but is
// not delayed, throttled, intercepted or counted.
func (c *Cloud) Do(actor, region, service, action string, params url.Values) ([]byte, error) {
	return c.aws.Do(actor, region, service, action, params)
}

// AuditQueueURL returns the URL of the us-east-1 queue that receives the audit events of a cloud
// served at endpoint.
func AuditQueueURL(endpoint string) string { return aws.QueueURL(endpoint, aws.AuditQueue) }
