// Package aws is the sandbox's imitation of one AWS account.
//
// An operation is a function from a typed input to a typed reply, run under one lock. The fields
// of both are spelled as AWS spells them (VpcId), because the codecs and the audit feed derive
// their names from them.
package aws

import (
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"net/url"
	"sync"
	"sync/atomic"
	"time"
)

const (
	account = "123456789012"
	// homeRegion is where global services live.
	homeRegion = "us-east-1"
)

// Config mirrors sandbox.Options, which documents it.
type Config struct {
	Latency, ProvisionTime, ReadLag, TagLag time.Duration
	EventDelay, EventDelayMax               time.Duration
	RateLimits                              bool
	PageSize                                int
	Neighbour, EventLoss, EventRepeats      float64
	Seed                                    uint64
	Now                                     func() time.Time
	Intercept                               func(call Call, serve func())
}

// Call mirrors sandbox.Call.
type Call struct {
	Service, Operation, Region, AccessKey string
	Mutates                               bool
	Resources                             []string
}

// Counts mirrors sandbox.Counts.
type Counts struct {
	Calls                           map[string]int
	Mutations, Throttled, FeedCalls int
}

// Server holds the account and answers requests about it.
type Server struct {
	clock     func() time.Time
	closed    chan struct{}
	closeOnce sync.Once

	mu       sync.Mutex
	config   Config
	counts   Counts
	limiters map[string]*limiter
	feedLuck *rand.Rand
	regions  map[string]*region
	buckets  table[bucket]
	zones    table[hostedZone]
	roles    table[role]
	// zoneReferences outlive their zones, as they do in Route53.
	zoneReferences map[string]bool
}

// New returns an empty account.
func New(config Config) *Server {
	s := &Server{
		config:         config,
		clock:          config.Now,
		closed:         make(chan struct{}),
		counts:         Counts{Calls: map[string]int{}},
		limiters:       map[string]*limiter{},
		feedLuck:       rand.New(rand.NewPCG(config.Seed, 0)),
		regions:        map[string]*region{},
		buckets:        table[bucket]{},
		zones:          table[hostedZone]{},
		roles:          table[role]{},
		zoneReferences: map[string]bool{},
	}
	s.regionNamed(homeRegion).queues[AuditQueue] = newQueue(AuditQueue, s.now())
	return s
}

// ServeHTTP answers one request from an SDK or from curl.
func (s *Server) ServeHTTP(w http.ResponseWriter, httpRequest *http.Request) {
	r, err := parseRequest(httpRequest)
	if err != nil {
		r.service.protocol.encodeError(r, asAPIError(err)).send(w, r)
		return
	}
	config := s.admit(r)
	// A caller that gives up does not stop its call from landing, so this ignores the context.
	time.Sleep(config.Latency)

	var served atomic.Pointer[reply]
	serve := sync.OnceFunc(func() {
		answer, _ := s.serve(r)
		served.Store(answer)
	})
	if config.Intercept == nil {
		serve()
	} else {
		config.Intercept(Call{r.service.name, r.action, r.regionName, r.caller.AccessKeyID, r.mutates(), r.subjects()}, serve)
	}
	answer := served.Load()
	if answer == nil {
		answer = r.service.protocol.encodeError(r, &apiError{http.StatusInternalServerError, "InternalFailure", "The call was not served."})
	}
	answer.send(w, r)
}

// Do makes an unmetered call in process.
func (s *Server) Do(actor, region, serviceName, action string, params url.Values) ([]byte, error) {
	service := services[serviceName]
	if service == nil {
		return nil, fmt.Errorf("the sandbox does not serve %q", serviceName)
	}
	r := &request{
		id: newUUID(), action: action, params: params, caller: userIdentity(actor),
		userAgent: "kedge-sandbox", sourceIP: "127.0.0.1", inProcess: true, ctx: context.Background(),
	}
	r.address(service, region)
	answer, failure := s.serve(r)
	if failure != nil {
		return nil, failure
	}
	return answer.body, nil
}

// Configure replaces the configuration, bar the seed and the clock.
func (s *Server) Configure(config Config) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.config = config
	for _, b := range s.limiters {
		b.SetLimitAt(s.now(), s.besideNeighbour(b.refill))
	}
}

// Counts returns a copy of the tallies.
func (s *Server) Counts() Counts {
	s.mu.Lock()
	defer s.mu.Unlock()
	counts := s.counts
	counts.Calls = maps.Clone(counts.Calls)
	return counts
}

// Close ends long polls.
func (s *Server) Close() { s.closeOnce.Do(func() { close(s.closed) }) }

func (s *Server) now() time.Time {
	if s.clock != nil {
		return s.clock().UTC()
	}
	return time.Now().UTC()
}

// admit counts a call, and returns the configuration that it arrived under.
func (s *Server) admit(r *request) Config {
	s.mu.Lock()
	defer s.mu.Unlock()
	if r.readsFeed {
		s.counts.FeedCalls++
		return s.config
	}
	s.counts.Calls[r.service.name+":"+r.action]++
	if r.mutates() {
		s.counts.Mutations++
	}
	return s.config
}

// serve applies a call. Replies point into live state, so they are encoded under the lock too.
func (s *Server) serve(r *request) (*reply, *apiError) {
	s.mu.Lock()
	defer s.mu.Unlock()
	r.Server, r.time, r.region = s, s.now(), s.regionNamed(r.regionName)
	r.region.settleDatabases(r.time)

	var answer *reply
	result, err := r.run()
	if err == nil {
		answer, err = r.service.protocol.encode(r, result)
	}
	failure := asAPIError(err)
	if failure != nil {
		answer = r.service.protocol.encodeError(r, failure)
	}
	maps.Copy(answer.header, r.replyHeader)
	if r.operation().effect == changesResource {
		r.audit(result, failure)
	}
	return answer, failure
}
