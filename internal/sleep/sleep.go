// Package sleep is time.Sleep for work that can be called off.
package sleep

import (
	"context"
	"time"
)

// For waits until the delay is over or ctx ends, and returns ctx's error.
func For(ctx context.Context, delay time.Duration) error {
	select {
	case <-time.After(delay):
	case <-ctx.Done():
	}
	return ctx.Err()
}
