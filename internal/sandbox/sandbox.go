// Package sandbox has in-memory clouds that real SDK clients reach through one endpoint URL.
// It has what emulators lack: pages, rate limits, slow creates, stale reads, and audit events
// that arrive late, twice or never. It accepts any credentials, so serve it on loopback only.
package sandbox

import (
	"net/http"
	"net/url"
	"sync"

	"github.com/kedge/kedge/internal/sandbox/aws"
	"github.com/kedge/kedge/internal/sandbox/meter"
)

// Account is the AWS account that owns everything in the sandbox.
const Account = "123456789012"

// These are declared where the three clouds can share them.
type (
	Options = meter.Config
	Call    = meter.Call
	Counts  = meter.Counts
)

// Cloud is the sandbox's state and its HTTP handler. It is safe for concurrent use.
type Cloud struct {
	aws *aws.Server

	mu      sync.Mutex
	options Options
}

// New returns a cloud that holds only each region's default VPC and the audit queue.
func New(options Options) *Cloud {
	return &Cloud{aws: aws.New(options), options: options}
}

// Adjust changes the options for the calls that follow. Seed and Now stay as they were.
func (c *Cloud) Adjust(change func(*Options)) {
	c.mu.Lock()
	defer c.mu.Unlock()
	change(&c.options)
	c.aws.Configure(c.options)
}

// ServeHTTP answers one API request.
func (c *Cloud) ServeHTTP(w http.ResponseWriter, r *http.Request) { c.aws.ServeHTTP(w, r) }

// Counts returns a copy of the tallies.
func (c *Cloud) Counts() Counts { return c.aws.Counts() }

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
