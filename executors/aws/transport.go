package aws

import (
	"context"
	"errors"
	"io"
	"net/http"
	"time"

	sdk "github.com/aws/aws-sdk-go-v2/aws"
	sdkmiddleware "github.com/aws/aws-sdk-go-v2/aws/middleware"
	"github.com/aws/aws-sdk-go-v2/aws/ratelimit"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/smithy-go/middleware"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/kedge/kedge/executors"
	"github.com/kedge/kedge/internal/awshost"
)

const (
	attemptTimeout = 30 * time.Second
	readAttempts   = 3
)

// route takes one SDK client's requests through the connection's transport.
type route struct {
	*connection
	service, region string
}

func (r route) install(stack *middleware.Stack) error {
	if err := stack.Initialize.Add(middleware.InitializeMiddlewareFunc("KedgeCall", r.call), middleware.Before); err != nil {
		return err
	}
	// This spot is inside the retry loop and after credentials are fetched, which may be a call of
	// its own. It is before signing, so that a wait for budget cannot age the signature.
	return stack.Finalize.Insert(middleware.FinalizeMiddlewareFunc("KedgeAttempt", r.attempt), "Signing", middleware.Before)
}

// inputKey hands an operation's input to its attempts.
type inputKey struct{}

type lastCheckKey struct{}

// withLastCheck lets check stop a request that the transport has let through, just before it is sent.
func withLastCheck(ctx context.Context, check func() error) context.Context {
	return context.WithValue(ctx, lastCheckKey{}, check)
}

// call wraps a whole operation, and classes the failures that come before any attempt.
func (r route) call(ctx context.Context, in middleware.InitializeInput, next middleware.InitializeHandler) (
	out middleware.InitializeOutput, metadata middleware.Metadata, err error,
) {
	if !isGlobal(r.service) && !awshost.RegionName.MatchString(r.region) {
		return out, metadata, invalidf("%q is not a region: set spec.forProvider.region, the ProviderConfig's spec.region or AWS_REGION", r.region)
	}
	out, metadata, err = next.HandleInitialize(middleware.WithStackValue(ctx, inputKey{}, in.Parameters), in)
	if failed, ok := errors.AsType[*failedAttempt](err); ok {
		return out, metadata, failed.error
	}
	if err != nil {
		err = classifyUnsent(err)
	}
	return out, metadata, err
}

func (r route) attempt(ctx context.Context, in middleware.FinalizeInput, next middleware.FinalizeHandler) (
	out middleware.FinalizeOutput, metadata middleware.Metadata, err error,
) {
	operation, input := middleware.GetOperationName(ctx), middleware.GetStackValue(ctx, inputKey{})
	request := executors.Request{
		Account: r.account, Region: r.region, Service: r.service, Operation: operation,
		Mutates: mutates(operation) && !isProbe(input), Limits: limits(r.account, r.region, r.service, operation, input),
	}
	timeout := attemptTimeout
	if operation == receiveOperation {
		timeout += longPoll
	}
	var failure *executors.Error
	lastCheck, _ := ctx.Value(lastCheckKey{}).(func() error)
	err = r.config.Transport(ctx, request, func(ctx context.Context) (string, error) {
		if lastCheck != nil {
			if err := lastCheck(); err != nil {
				return "", err
			}
		}
		ctx, cancel := context.WithTimeout(ctx, timeout)
		defer cancel()
		var sendErr error
		out, metadata, sendErr = next.HandleFinalize(ctx, in)
		requestID, _ := sdkmiddleware.GetRequestIDMetadata(metadata)
		if sendErr == nil {
			return requestID, nil
		}
		failure = classify(sendErr)
		return requestID, failure
	})
	if err == nil {
		return out, metadata, nil
	}
	repeatable := !request.Mutates && failure != nil && errors.Is(err, failure) && passesQuickly(failure)
	return out, metadata, &failedAttempt{err, repeatable}
}

// passesQuickly leaves out timeouts, which have already held a worker long enough.
func passesQuickly(failure *executors.Error) bool {
	transient := failure.Class == executors.Throttled || failure.Class == executors.Unknown
	return transient && failure.RetryAfter == 0 && !errors.Is(failure, context.DeadlineExceeded) && !errors.Is(failure, context.Canceled)
}

// failedAttempt carries the transport's error through the SDK's retry loop.
type failedAttempt struct {
	error
	repeatable bool
}

func (f *failedAttempt) Unwrap() error { return f.error }

// newRetryer drops all of the SDK's own reasons to retry: a repeated CreateVpc is a second VPC.
func newRetryer() sdk.Retryer {
	return retry.NewStandard(func(o *retry.StandardOptions) {
		o.MaxAttempts, o.RateLimiter = readAttempts, ratelimit.None
		o.Backoff = retry.BackoffDelayerFunc(func(attempt int, _ error) (time.Duration, error) {
			return wait.Jitter(time.Duration(attempt)*100*time.Millisecond, 1), nil
		})
		o.Retryables = []retry.IsErrorRetryable{retry.IsErrorRetryableFunc(func(err error) sdk.Ternary {
			failed, ok := errors.AsType[*failedAttempt](err)
			return sdk.BoolTernary(ok && failed.repeatable)
		})}
	})
}

// plainBodyClient hides the WriteTo method of the SDK's request bodies. Once the SDK has closed a
// body, that method fails, and net/http then drops the connection under a reply that came quickly.
type plainBodyClient struct{ next sdk.HTTPClient }

// withPlainBodies takes the client that the environment configured, which may be nil.
func withPlainBodies(next sdk.HTTPClient) sdk.HTTPClient {
	if next == nil {
		next = awshttp.NewBuildableClient()
	}
	return plainBodyClient{next}
}

func (c plainBodyClient) Do(r *http.Request) (*http.Response, error) {
	if r.Body != nil {
		r.Body = struct{ io.ReadCloser }{r.Body}
	}
	return c.next.Do(r)
}
