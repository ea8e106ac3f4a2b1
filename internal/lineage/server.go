// Package lineage reads an object with all that it made, finds the root cause of its trouble, and
// holds and releases it. The command line and the console share it.
package lineage

import (
	"context"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/kedge/kedge/internal/client"
	"github.com/kedge/kedge/internal/object"
)

// Server is a kedge server and the kinds that it serves.
type Server struct {
	*client.Client
	Resources client.Resources
}

// Connect asks a server for its kinds.
func Connect(ctx context.Context, api *client.Client) (*Server, error) {
	resources, err := api.Discover(ctx)
	return &Server{Client: api, Resources: resources}, err
}

// ReadTree returns the object with all that is beneath it.
func (r *Server) ReadTree(ctx context.Context, root client.Ref) (tree *Node, err error) {
	tree = Grow(root, r.Resources, func(ref client.Ref) (o *object.Object, known bool) {
		if err != nil {
			return nil, false
		}
		// A team may read a cluster-scoped object only while it is beneath one of its claims.
		if o, err = r.Get(ctx, ref); apierrors.IsForbidden(err) && ref.Namespace == "" && ref.Key() != root.Key() {
			err = nil
		}
		return o, err == nil
	})
	return tree, err
}
