// Package meter is what the sandbox's clouds have in common: it counts, delays and throttles
// calls, and decides the fate of audit events.
package meter

import (
	"maps"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"
)

// Config sets how awkward the cloud is. The zero value is instant, unlimited and loses nothing.
type Config struct {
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

// Call describes one request to Config.Intercept.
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

// Limit is a charge against one token bucket.
type Limit struct {
	Bucket      string
	Burst, Cost int
	Refill      rate.Limit
}

// Meter is safe for concurrent use.
type Meter struct {
	clock     func() time.Time
	closed    chan struct{}
	closeOnce sync.Once

	mu      sync.Mutex
	config  Config
	counts  Counts
	buckets map[string]*bucket
	luck    *rand.Rand
}

// bucket has the rate at which it refills when there is no neighbour.
type bucket struct {
	*rate.Limiter
	refill rate.Limit
}

// New returns a meter that has counted nothing.
func New(config Config) *Meter {
	return &Meter{
		clock: config.Now, closed: make(chan struct{}), config: config, counts: Counts{Calls: map[string]int{}},
		buckets: map[string]*bucket{}, luck: rand.New(rand.NewPCG(config.Seed, 0)),
	}
}

// Config returns the present configuration.
func (m *Meter) Config() Config {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.config
}

// Configure replaces the configuration, bar the seed and the clock.
func (m *Meter) Configure(config Config) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.config = config
	for _, b := range m.buckets {
		b.SetLimitAt(m.Now(), m.besideNeighbour(b.refill))
	}
}

// Counts returns a copy of the tallies.
func (m *Meter) Counts() Counts {
	m.mu.Lock()
	defer m.mu.Unlock()
	counts := m.counts
	counts.Calls = maps.Clone(counts.Calls)
	return counts
}

// Close ends long polls, which wait on Closed.
func (m *Meter) Close() { m.closeOnce.Do(func() { close(m.closed) }) }

// Closed is closed by Close.
func (m *Meter) Closed() <-chan struct{} { return m.closed }

// Now reads the cloud's clock.
func (m *Meter) Now() time.Time {
	if m.clock != nil {
		return m.clock().UTC()
	}
	return time.Now().UTC()
}

// Pass counts a call, delays it and lets Intercept wrap it. It returns what serve did, or nil if
// Intercept did not wait for that. A call that reads the audit feed is counted apart.
func Pass[Reply any](m *Meter, call Call, readsFeed bool, serve func() *Reply) *Reply {
	config := m.count(call, readsFeed)
	// A caller that gives up does not stop its call from landing, so this takes no context.
	time.Sleep(config.Latency)
	if config.Intercept == nil {
		return serve()
	}
	var served atomic.Pointer[Reply]
	config.Intercept(call, sync.OnceFunc(func() { served.Store(serve()) }))
	return served.Load()
}

func (m *Meter) count(call Call, readsFeed bool) Config {
	m.mu.Lock()
	defer m.mu.Unlock()
	if readsFeed {
		m.counts.FeedCalls++
		return m.config
	}
	m.counts.Calls[call.Service+":"+call.Operation]++
	if call.Mutates {
		m.counts.Mutations++
	}
	return m.config
}

// Admit charges every bucket that a call draws on or, if it is throttled, none.
func (m *Meter) Admit(limits ...Limit) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	if !m.config.RateLimits {
		return true
	}
	now := m.Now()
	for _, l := range limits {
		if m.buckets[l.Bucket] == nil {
			m.buckets[l.Bucket] = &bucket{rate.NewLimiter(m.besideNeighbour(l.Refill), l.Burst), l.Refill}
		}
		if m.buckets[l.Bucket].TokensAt(now) < float64(l.Cost) {
			m.counts.Throttled++
			return false
		}
	}
	for _, l := range limits {
		m.buckets[l.Bucket].AllowN(now, l.Cost)
	}
	return true
}

// besideNeighbour returns what is left of a refill by a neighbour who takes tokens as they come.
func (m *Meter) besideNeighbour(refill rate.Limit) rate.Limit {
	return refill * rate.Limit(1-min(max(m.config.Neighbour, 0), 1))
}

// Deliveries returns how long after its call each copy of an audit event arrives. There may be none.
func (m *Meter) Deliveries() []time.Duration {
	m.mu.Lock()
	defer m.mu.Unlock()
	delay := func() time.Duration {
		return m.config.EventDelay + time.Duration(m.luck.Float64()*float64(max(m.config.EventDelayMax-m.config.EventDelay, 0)))
	}
	// Every draw is always made, so that one setting does not shift another's luck.
	lost, repeated := m.luck.Float64() < m.config.EventLoss, m.luck.Float64() < m.config.EventRepeats
	first, second := delay(), delay()
	switch {
	case lost:
		return nil
	case repeated:
		return []time.Duration{first, first + second}
	}
	return []time.Duration{first}
}
