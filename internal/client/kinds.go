package client

import (
	"context"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kedge/kedge/schemas"
)

// Kind returns a kind's description. A bridged kind is in Discover's answer from then on, and is
// Open while its Terraform provider is missing.
func (c *Client) Kind(ctx context.Context, name schema.GroupVersionKind) (kind schemas.Kind, err error) {
	_, err = c.send(ctx, c.rest.Get().AbsPath("/kinds", name.Group, name.Version, name.Kind), &kind)
	return kind, err
}
