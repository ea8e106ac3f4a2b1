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
	"net/http"
	"net/url"
	"sync"

	"github.com/kedge/kedge/internal/sandbox/meter"
)

const (
	account = "123456789012"
	// homeRegion is where global services live.
	homeRegion = "us-east-1"
)

// Server holds the account and answers requests about it.
type Server struct {
	*meter.Meter

	mu sync.Mutex
	// config is the one that the call being served runs under.
	config  meter.Config
	regions map[string]*region
	buckets table[bucket]
	zones   table[hostedZone]
	roles   table[role]
	// zoneReferences outlive their zones, as they do in Route53.
	zoneReferences map[string]bool
}

// New returns an empty account.
func New(config meter.Config) *Server {
	s := &Server{
		Meter:          meter.New(config),
		regions:        map[string]*region{},
		buckets:        table[bucket]{},
		zones:          table[hostedZone]{},
		roles:          table[role]{},
		zoneReferences: map[string]bool{},
	}
	s.regionNamed(homeRegion).queues[AuditQueue] = newQueue(AuditQueue, s.Now())
	return s
}

// ServeHTTP answers one request from an SDK or from curl.
func (s *Server) ServeHTTP(w http.ResponseWriter, httpRequest *http.Request) {
	r, err := parseRequest(httpRequest)
	if err != nil {
		r.service.protocol.encodeError(r, asAPIError(err)).send(w, r)
		return
	}
	call := meter.Call{
		Service: r.service.name, Operation: r.action, Region: r.regionName, AccessKey: r.caller.AccessKeyID, Mutates: r.mutates(), Resources: r.subjects(),
	}
	answer := meter.Pass(s.Meter, call, r.readsFeed, func() *reply {
		answer, _ := s.serve(r)
		return answer
	})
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

// serve applies a call. Replies point into live state, so they are encoded under the lock too.
func (s *Server) serve(r *request) (*reply, *apiError) {
	s.mu.Lock()
	defer s.mu.Unlock()
	r.Server, s.config, r.time, r.region = s, s.Config(), s.Now(), s.regionNamed(r.regionName)
	r.region.settleDatabases(r.time)
	r.region.finishWork(r.time)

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
