package store

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// requestTimeout is the NATS client's own, which it drops for a context with any deadline.
const requestTimeout = 5 * time.Second

// outageCodes are a cluster's answers while it has no leader, too few peers, or a stream offline.
var outageCodes = []jetstream.ErrorCode{10004, 10005, 10008, 10009, 10118, 10119, 10163}

// Bounded limits ctx to one request to NATS. A request that a dying leader took is never answered,
// and would otherwise hold up its caller for all the time that the caller has.
func Bounded(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(ctx, requestTimeout)
}

// Unavailable reports whether an error may pass once NATS is reached or has chosen a leader.
// A write that failed so may have been stored.
func Unavailable(err error) bool {
	if refusal, ok := errors.AsType[*jetstream.APIError](err); ok {
		return slices.Contains(outageCodes, refusal.ErrorCode)
	}
	return slices.ContainsFunc([]error{
		context.DeadlineExceeded, nats.ErrTimeout, nats.ErrNoResponders, nats.ErrDisconnected, nats.ErrConnectionReconnecting,
		jetstream.ErrNoStreamResponse, jetstream.ErrConsumerLeadershipChanged, jetstream.ErrServerShutdown,
	}, func(outage error) bool { return errors.Is(err, outage) })
}

// DiskFull returns why a write was refused, if that was for want of disk space.
func DiskFull(err error) (why string, full bool) {
	refusal, ok := errors.AsType[*jetstream.APIError](err)
	if !ok {
		return "", false
	}
	return refusal.Description, refusal.Code == http.StatusInsufficientStorage || strings.Contains(refusal.Description, syscall.ENOSPC.Error())
}
