package sandbox_test

import (
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/smithy-go"
	"github.com/google/go-cmp/cmp"

	"github.com/kedge/kedge/internal/sandbox"
)

// harness is a cloud on loopback, with a clock that moves only when told to.
type harness struct {
	*sandbox.Cloud
	url     string
	elapsed atomic.Int64
}

func start(t *testing.T, options sandbox.Options) *harness {
	t.Helper()
	h := &harness{}
	options.Now = func() time.Time {
		return time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC).Add(time.Duration(h.elapsed.Load()))
	}
	h.Cloud = sandbox.New(options)
	server := httptest.NewServer(h.Cloud)
	t.Cleanup(server.Close)
	t.Cleanup(h.Close)
	h.url = server.URL
	return h
}

func (h *harness) advance(d time.Duration) { h.elapsed.Add(int64(d)) }

// config is built by hand, so that no test reads the environment or looks for metadata.
func (h *harness) config(region string) aws.Config {
	return aws.Config{
		Region: region, BaseEndpoint: &h.url, HTTPClient: plainBodyClient{},
		Credentials: credentials.NewStaticCredentialsProvider("alice", "dummy", ""),
		Retryer:     func() aws.Retryer { return aws.NopRetryer{} },
	}
}

// plainBodyClient hides the WriteTo method of the SDK's request bodies. Once the SDK has closed a
// body, that method fails, and net/http then drops the connection under a reply that came quickly.
type plainBodyClient struct{}

func (plainBodyClient) Do(r *http.Request) (*http.Response, error) {
	if r.Body != nil {
		r.Body = struct{ io.ReadCloser }{r.Body}
	}
	return http.DefaultTransport.RoundTrip(r)
}

// outcome lets a call and its expectation share a line: try(client.Call(…)).ok(t).
type outcome[T any] struct {
	value T
	err   error
}

func try[T any](value T, err error) outcome[T] { return outcome[T]{value, err} }

func (o outcome[T]) ok(t *testing.T) T {
	t.Helper()
	if o.err != nil {
		t.Fatal(o.err)
	}
	return o.value
}

func (o outcome[T]) fails(t *testing.T, code string) {
	t.Helper()
	if failure, ok := errors.AsType[smithy.APIError](o.err); !ok || failure.ErrorCode() != code {
		t.Fatalf("want the error code %s, got: %v", code, o.err)
	}
}

// failsAs checks that the SDK recognised the error as its own type E.
func failsAs[E error, T any](t *testing.T, o outcome[T]) {
	t.Helper()
	if typed, ok := errors.AsType[E](o.err); !ok {
		t.Fatalf("want a %T, got: %v", typed, o.err)
	}
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Fatalf("%s (-want +got):\n%s", what, diff)
	}
}
