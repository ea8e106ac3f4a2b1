package rig

import (
	"context"
	"errors"
	"fmt"
	"time"
)

// ErrTimeout is wrapped by the error of a wait that ran out.
var ErrTimeout = errors.New("timed out")

// Sleep returns early, with the cause, if ctx ends.
func Sleep(ctx context.Context, duration time.Duration) error {
	select {
	case <-time.After(duration):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// Await asks done until it says yes or fails.
func Await(ctx context.Context, what string, patience time.Duration, done func() (bool, error)) error {
	for start := time.Now(); ; {
		if yes, err := done(); yes || err != nil {
			return err
		}
		waited := time.Since(start)
		if waited > patience {
			return fmt.Errorf("%w after %s waiting for %s", ErrTimeout, patience, what)
		}
		// Long waits ask less often, to stay out of the way of what is being measured.
		if err := Sleep(ctx, min(20*time.Millisecond+waited/20, time.Second)); err != nil {
			return err
		}
	}
}
