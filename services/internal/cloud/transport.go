package cloud

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/sony/gobreaker/v2"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/trace"

	"github.com/kedge/kedge/executors"
	"github.com/kedge/kedge/internal/insight"
	"github.com/kedge/kedge/internal/lease"
	"github.com/kedge/kedge/internal/store"
	"github.com/kedge/kedge/internal/telemetry"
	"github.com/kedge/kedge/services/internal/platform"
)

const (
	failuresToTrip = 5
	breakerPause   = 10 * time.Second
)

type breaker = gobreaker.TwoStepCircuitBreaker[struct{}]

// transport carries every request made with one ProviderConfig.
type transport struct {
	role    *platform.Role
	cloud   string
	budgets *budgets
	// rejected is set once the cloud has refused the credentials, until the session is made again.
	rejected atomic.Pointer[rejection]

	mu       sync.Mutex
	breakers map[string]*breaker
}

type rejection struct {
	// by names the service and region, since one can refuse credentials that others take.
	by, code string
	at       time.Time
}

func newTransport(role *platform.Role, cloud string, budgets *budgets) *transport {
	return &transport{role: role, cloud: cloud, budgets: budgets, breakers: map[string]*breaker{}}
}

// do is an executors.Transport. A request that it holds back never has class Unknown, since it
// certainly did not land.
func (t *transport) do(ctx context.Context, request executors.Request, send func(context.Context) (string, error)) (err error) {
	ctx, span := telemetry.Child(ctx, request.Service+"/"+request.Operation, trace.WithSpanKind(trace.SpanKindClient), trace.WithAttributes(
		attribute.String("rpc.system", t.cloud+"-api"), attribute.String("rpc.service", request.Service), attribute.String("rpc.method", request.Operation),
		attribute.String("cloud.account.id", request.Account), attribute.String("cloud.region", request.Region), attribute.Bool("kedge.mutates", request.Mutates)))
	defer func() {
		if err != nil {
			// The code alone: only the caller knows which secrets the message might quote.
			code := cmp.Or(executors.AsError(err).Code, "failed")
			span.SetStatus(codes.Error, code)
			span.SetAttributes(attribute.String("error.type", code))
		}
		span.End()
	}()

	breaker := t.breaker(request)
	if breaker.State() == gobreaker.StateOpen {
		return pausedError(breaker)
	}
	if last := t.rejected.Load(); last != nil && last.by == breaker.Name() && t.role.Now().Sub(last.at) < firstReconnect {
		return &executors.Error{Class: executors.Refused, Code: last.code, Message: breaker.Name() + " has just refused the ProviderConfig's credentials"}
	}
	caller := callerOf(ctx)
	if caller.ReadOnly && request.Mutates {
		return &executors.Error{Class: executors.Refused, Message: request.Operation + " would change something, and this is only a look"}
	}
	asked := time.Now()
	err = t.budgets.take(ctx, caller, request)
	if t.role.Meters.Waited(t.cloud, request, time.Since(asked)); err != nil {
		return &executors.Error{Class: executors.Throttled, Message: "waiting for the call budget: " + err.Error(), Cause: err}
	}
	if err := lease.Check(ctx); err != nil && !caller.ReadOnly {
		return &executors.Error{Class: executors.Busy, Message: err.Error(), Cause: err}
	}
	report, err := breaker.Allow()
	if err != nil {
		return pausedError(breaker)
	}

	if request.Mutates {
		telemetry.Keep(ctx)
	}
	caller.Tally.calls.Add(1)
	sent := time.Now()
	requestID, err := send(ctx)
	t.role.Meters.Called(t.cloud, request, time.Since(sent), err)
	span.SetAttributes(attribute.String(t.cloud+".request_id", requestID))
	report(cmp.Or(ctx.Err(), err))
	if err != nil && executors.AsError(err).Class == executors.Throttled {
		t.budgets.throttled(telemetry.Detach(ctx), request, executors.AsError(err).RetryAfter)
	}
	if err != nil && executors.AsError(err).BadCredentials {
		t.rejected.Store(&rejection{by: breaker.Name(), code: executors.AsError(err).Code, at: t.role.Now()})
	}
	return err
}

func pausedError(b *breaker) error {
	return &executors.Error{
		Class: executors.Refused, Code: "CircuitOpen", RetryAfter: breakerPause,
		Message: fmt.Sprintf("%s is not answering; calls to it are paused, and tried again every %s", b.Name(), breakerPause),
	}
}

// breaker trips on timeouts and server faults. A refusal shows that the service is up.
func (t *transport) breaker(request executors.Request) *breaker {
	name := request.Service
	if request.Region != "" {
		name += " in " + request.Region
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.breakers[name] == nil {
		t.breakers[name] = gobreaker.NewTwoStepCircuitBreaker[struct{}](gobreaker.Settings{
			Name: name, Timeout: breakerPause,
			ReadyToTrip:  func(counts gobreaker.Counts) bool { return counts.ConsecutiveFailures >= failuresToTrip },
			IsSuccessful: func(err error) bool { return err == nil || executors.AsError(err).Class != executors.Unknown },
			IsExcluded:   func(err error) bool { return err == context.Canceled }, //nolint:errorlint // only our own cancellation, which do passes bare
			OnStateChange: func(name string, _, to gobreaker.State) {
				t.role.Log.Warn("circuit breaker changed state", "service", name, "account", request.Account, "state", to.String())
			},
		})
	}
	return t.breakers[name]
}

// tripped returns the breakers that are not closed.
func (t *transport) tripped(config store.Key) (all []insight.Breaker) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, name := range slices.Sorted(maps.Keys(t.breakers)) {
		if state := t.breakers[name].State(); state != gobreaker.StateClosed {
			all = append(all, insight.Breaker{Cloud: t.cloud, Config: config.String(), Service: name, State: state.String()})
		}
	}
	return all
}
