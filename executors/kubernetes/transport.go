package kubernetes

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"io"
	"net"
	"net/http"
	"net/netip"
	"strconv"
	"strings"
	"syscall"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kedge/kedge/executors"
)

const (
	requestTimeout = time.Minute
	maxReplyBytes  = 64 << 20
	// An API server publishes no limit. These are gentle for the smallest, and --rate-limit changes them.
	clusterBurst, clusterRate = 400, 100
)

// dialer keeps an address in a spec from leading to the server's own metadata service.
var dialer = &net.Dialer{Timeout: 15 * time.Second, Control: func(_, address string, _ syscall.RawConn) error { return checkAddress(address) }}

func checkAddress(address string) error {
	target, err := netip.ParseAddrPort(address)
	if err == nil && (target.Addr().Unmap().IsLinkLocalUnicast() || target.Addr() == netip.MustParseAddr("fd00:ec2::254")) {
		return refusedf("%s is a link-local or metadata address, which kedge does not call", target.Addr())
	}
	return err
}

// publicWire is for a few requests to a host that is no cluster.
func publicWire(skipVerify bool) *http.Transport {
	return &http.Transport{
		Proxy: http.ProxyFromEnvironment, DialContext: dialer.DialContext, DisableKeepAlives: true,
		TLSClientConfig: &tls.Config{InsecureSkipVerify: skipVerify},
	}
}

// metered sends each request through the executor's transport, and bounds its reply.
type metered struct {
	next      http.RoundTripper
	transport executors.Transport
	describe  func(*http.Request) executors.Request
	// work, if set, answers for the requests of a library that gives them no context of ours.
	work context.Context
}

func (m metered) during(work context.Context) metered {
	m.work = work
	return m
}

type workKey struct{}

// workOf returns the context that the request with this one is charged to.
func workOf(ctx context.Context) context.Context { return ctx.Value(workKey{}).(context.Context) }

func (m metered) RoundTrip(request *http.Request) (reply *http.Response, err error) {
	work, described := cmp.Or(m.work, request.Context()), m.describe(request)
	ctx, cancel := context.WithCancel(context.WithValue(request.Context(), workKey{}, work))
	unlink, deadline := context.AfterFunc(work, cancel), time.AfterFunc(requestTimeout, cancel)
	done := func() {
		unlink()
		deadline.Stop()
		cancel()
	}
	err = m.transport(work, described, func(context.Context) (string, error) {
		var err error
		if reply, err = m.next.RoundTrip(request.WithContext(ctx)); err != nil { //nolint:bodyclose // the caller's
			return "", executors.AsError(err)
		}
		if request.Method == http.MethodPatch {
			blameManifest(reply)
		}
		return reply.Header.Get("Audit-Id"), failureOf(reply, described.Service == clusterService)
	})
	if reply == nil {
		done()
		return nil, err
	}
	// The executor decides when to try again, and client-go would not leave that to it.
	reply.Header.Del("Retry-After")
	body := &replyBody{ReadCloser: reply.Body, left: maxReplyBytes, done: done}
	if described.Operation == "watch" && deadline.Stop() {
		body.left = 4 * maxReplyBytes
	}
	if reply.Body = body; described.Service == clusterService && reply.StatusCode/100 == 3 {
		// To follow it would take the credentials and the manifest elsewhere.
		_ = body.Close()
		return nil, refusedf("the cluster's address answers with a redirect, which kedge does not follow")
	}
	return reply, nil
}

type replyBody struct {
	io.ReadCloser
	left int
	done func()
}

func (b *replyBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	if b.left -= n; b.left < 0 {
		return n, errors.New("the reply is larger than the limit of 64 MiB")
	}
	return n, err
}

func (b *replyBody) Close() error {
	defer b.done()
	return b.ReadCloser.Close()
}

// blameManifest mends the reply to an apply with a misspelt field. That comes as a server fault,
// which would trip the breaker of a cluster that is well.
func blameManifest(reply *http.Response) {
	if reply.StatusCode != http.StatusInternalServerError {
		return
	}
	body, _ := io.ReadAll(io.LimitReader(reply.Body, 1<<20))
	_ = reply.Body.Close()
	var status metav1.Status
	if json.Unmarshal(body, &status) == nil && strings.HasPrefix(status.Message, "failed to create typed patch object") {
		reply.StatusCode, status.Code, status.Reason = http.StatusBadRequest, http.StatusBadRequest, metav1.StatusReasonBadRequest
		body = []byte(encode(status))
	}
	reply.Body = io.NopCloser(bytes.NewReader(body))
}

// failureOf says what a reply means for the budget and the breaker. A not-found is an answer.
func failureOf(reply *http.Response, fromCluster bool) error {
	code := reply.StatusCode
	// A registry asks for a login with a 401.
	if code < http.StatusBadRequest || code == http.StatusNotFound || code == http.StatusUnauthorized && !fromCluster {
		return nil
	}
	seconds, _ := strconv.Atoi(reply.Header.Get("Retry-After"))
	return &executors.Error{
		Class: classOf(code), Code: strings.ReplaceAll(http.StatusText(code), " ", ""), Message: reply.Status,
		BadCredentials: code == http.StatusUnauthorized, RetryAfter: time.Duration(min(seconds, 60)) * time.Second,
	}
}

// classOf calls nothing Invalid: what a cluster refuses now, it may take once a CRD or a webhook has changed.
func classOf(code int) executors.ErrorClass {
	switch {
	case code == http.StatusTooManyRequests:
		return executors.Throttled
	case code >= http.StatusInternalServerError:
		return executors.Unknown
	}
	return executors.Refused
}

var clusterOperations = map[string]string{
	http.MethodGet: "get", http.MethodPost: "create", http.MethodPut: "update", http.MethodPatch: "patch", http.MethodDelete: "delete",
}

func describeClusterCall(account string) func(*http.Request) executors.Request {
	limits := []executors.Limit{{Scope: account + "/" + clusterService, Burst: clusterBurst, PerSecond: clusterRate}}
	return func(request *http.Request) executors.Request {
		described := executors.Request{Account: account, Service: clusterService, Operation: clusterOperations[request.Method], Limits: limits}
		switch query := request.URL.Query(); {
		case query.Has("dryRun"):
			described.Operation = "dry-run"
		case query.Has("watch"):
			described.Operation = "watch"
		default:
			described.Mutates = request.Method != http.MethodGet
		}
		return described
	}
}

// describeFetch gives each host a breaker of its own.
func describeFetch(service string) func(*http.Request) executors.Request {
	return func(request *http.Request) executors.Request {
		return executors.Request{Region: request.URL.Host, Service: service, Operation: "get"}
	}
}
