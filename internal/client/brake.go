package client

import (
	"context"

	"github.com/kedge/kedge/internal/drift"
)

// Brake returns the brake on mass deletion and re-creation.
func (c *Client) Brake(ctx context.Context) (brake drift.Brake, err error) {
	_, err = c.send(ctx, c.rest.Get().AbsPath("/brake"), &brake)
	return brake, err
}

// ReleaseBrake lets go all that waits now, and returns the brake as it was.
func (c *Client) ReleaseBrake(ctx context.Context) (before drift.Brake, err error) {
	_, err = c.send(ctx, c.rest.Post().AbsPath("/brake/release"), &before)
	return before, err
}
