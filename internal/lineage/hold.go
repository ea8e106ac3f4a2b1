package lineage

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kedge/kedge/internal/client"
	"github.com/kedge/kedge/internal/digest"
	"github.com/kedge/kedge/internal/drift"
	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/internal/sleep"
)

const (
	// holdPatience is how long executors get to take a hold up.
	holdPatience = 10 * time.Second
	holdPoll     = 50 * time.Millisecond
)

var holdKind = schema.GroupVersionKind{Group: "kedge.io", Version: "v1alpha1", Kind: "Hold"}

// Hold protects all beneath the target for a while, and returns once the executors have taken that up.
func (r *Server) Hold(ctx context.Context, target client.Ref, duration time.Duration, reason string) (drift.Hold, error) {
	hold := drift.Hold{Target: targetOf(target), Until: time.Now().Add(duration).UTC().Truncate(time.Millisecond), Reason: reason}
	if err := r.storeHold(ctx, hold); err != nil {
		return hold, err
	}
	return hold, r.awaitHold(ctx, target, hold.Until)
}

func targetOf(ref client.Ref) drift.Target {
	return drift.Target{Group: ref.Resource.Group, Kind: ref.Resource.Kind, Namespace: ref.Namespace, Name: ref.Name}
}

func (r *Server) holds() (*client.Resource, error) {
	return r.Resources.Find(holdKind.ToAPIVersionAndKind())
}

func (r *Server) storeHold(ctx context.Context, hold drift.Hold) error {
	holds, err := r.holds()
	if err != nil {
		return err
	}
	manifest := &object.Object{Object: map[string]any{"spec": object.Encode(hold)}}
	manifest.SetGroupVersionKind(holdKind)
	manifest.SetName(object.Suffixed(strings.ToLower(hold.Target.Kind)+"-"+hold.Target.Name, digest.Of(hold.Target)[:8], object.MaxName))
	_, _, err = r.Apply(ctx, holds.Ref("", manifest.GetName()), manifest)
	return err
}

// awaitHold returns once every resource shows that it is held, since the hotfix comes next.
func (r *Server) awaitHold(ctx context.Context, target client.Ref, until time.Time) error {
	for deadline := time.Now().Add(holdPatience); time.Now().Before(until); {
		tree, err := r.ReadTree(ctx, target)
		if err != nil {
			return err
		}
		if !slices.ContainsFunc(tree.Managed(), func(n *Node) bool { return !n.Shows(object.Held) }) {
			return nil
		}
		if time.Now().After(deadline) {
			return errors.New("the hold is stored, but no executor has taken it up yet; check with `kedge describe` before you change anything")
		}
		if err := sleep.For(ctx, holdPoll); err != nil {
			return err
		}
	}
	return errors.New("the hold has already expired; give a longer --for")
}
