package client

import (
	"context"

	"github.com/kedge/kedge/internal/drift"
)

// Freshness returns the mark of every scope that is swept.
func (c *Client) Freshness(ctx context.Context) (marks []drift.Mark, err error) {
	_, err = c.send(ctx, c.rest.Get().AbsPath("/freshness"), &marks)
	return marks, err
}

// Verification says when a managed resource was last verified.
func (c *Client) Verification(ctx context.Context, ref Ref) (found drift.Verification, err error) {
	request := c.rest.Get().AbsPath("/freshness", ref.Resource.GroupKind().String(), ref.Name).Param("namespace", ref.Namespace)
	_, err = c.send(ctx, request, &found)
	return found, ignoreNotFound(err)
}

// SetAside returns the latest messages from an AuditFeed that were no audit events.
func (c *Client) SetAside(ctx context.Context, feed string) (messages []drift.SetAside, err error) {
	_, err = c.send(ctx, c.rest.Get().AbsPath("/").Resource("feeds").Name(feed).SubResource("set-aside"), &messages)
	return messages, err
}
