package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kedge/kedge/drift"
	"github.com/kedge/kedge/internal/client"
	"github.com/kedge/kedge/internal/digest"
	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/schemas"
)

const (
	// holdPatience is how long executors get to take a hold up.
	holdPatience = 10 * time.Second
	holdPoll     = 50 * time.Millisecond
)

var holdKind = schema.GroupVersionKind{Group: "kedge.io", Version: "v1alpha1", Kind: "Hold"}

func holdCommand() *cobra.Command {
	var (
		duration time.Duration
		reason   string
	)
	cmd := &cobra.Command{
		Use:   "hold KIND NAME --for DURATION --reason TEXT",
		Short: "Protect a hotfix on a resource, or on all beneath a claim or composite",
		Long: "While the hold lasts, drift is recorded and left, and a deletion waits. Edits still land.\n" +
			"When it expires, or after `kedge release`, the drift is repaired. Holding again replaces it.",
		Example:           `  kedge hold claim orders -n shop --for 2h --reason "resized for the sale"`,
		ValidArgsFunction: completeObjects,
		RunE: func(cmd *cobra.Command, args []string) error {
			if duration <= 0 || strings.TrimSpace(reason) == "" {
				return usageError(cmd, "say how long and why, as in --for 2h --reason \"resized for the sale\"")
			}
			server, target, err := connectTo(cmd, args)
			if err != nil {
				return err
			}
			hold := drift.Hold{Target: targetOf(target), Until: time.Now().Add(duration).UTC().Truncate(time.Millisecond), Reason: reason}
			if err := server.storeHold(cmd.Context(), hold); err != nil {
				return err
			}
			if err := server.awaitHold(cmd.Context(), target, hold.Until); err != nil {
				return err
			}
			printLine(cmd.OutOrStdout(), "%s is held %s", target, hold)
			return nil
		},
	}
	addNamespaceFlag(cmd)
	cmd.Flags().DurationVar(&duration, "for", 0, "how long the hold lasts")
	cmd.Flags().StringVar(&reason, "reason", "", "why, for whoever finds it")
	return cmd
}

// connectTo finds the one claim, composite or managed resource that the arguments name.
func connectTo(cmd *cobra.Command, args []string) (*remote, client.Ref, error) {
	if len(args) == 0 {
		return nil, client.Ref{}, usageError(cmd, "name one object, as KIND NAME")
	}
	server, err := connect(cmd)
	if err != nil {
		return nil, client.Ref{}, err
	}
	selections, err := parseSelections(server.resources, args)
	if err != nil {
		return nil, client.Ref{}, err
	}
	if len(selections) != 1 || selections[0].name == "" {
		return nil, client.Ref{}, usageError(cmd, "name one object, as KIND NAME")
	}
	matches, err := server.find(cmd.Context(), selections[0].within(server.chosenNamespace))
	switch {
	case err != nil:
	case len(matches) > 1:
		err = fmt.Errorf("that could be %s or %s; give the kind with its group", matches[0].Ref, matches[1].Ref)
	case !matches[0].Resource.Reconciled():
		err = fmt.Errorf("%s has no cloud resource; name a claim, a composite or a managed resource", matches[0].Ref)
	default:
		return server, matches[0].Ref, nil
	}
	return nil, client.Ref{}, err
}

func targetOf(ref client.Ref) drift.Target {
	return drift.Target{Group: ref.Resource.Group, Kind: ref.Resource.Kind, Namespace: ref.Namespace, Name: ref.Name}
}

func (r *remote) holds() (*client.Resource, error) {
	return r.resources.Find(holdKind.ToAPIVersionAndKind())
}

func (r *remote) storeHold(ctx context.Context, hold drift.Hold) error {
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
func (r *remote) awaitHold(ctx context.Context, target client.Ref, until time.Time) error {
	for deadline := time.Now().Add(holdPatience); time.Now().Before(until); {
		tree, err := r.readTree(ctx, target)
		if err != nil {
			return err
		}
		if !slices.ContainsFunc(tree.managed(), func(n *node) bool { return !n.shows(object.Held) }) {
			return nil
		}
		if time.Now().After(deadline) {
			return errors.New("the hold is stored, but no executor has taken it up yet; check with `kedge describe` before you change anything")
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(holdPoll):
		}
	}
	return errors.New("the hold has already expired; give a longer --for")
}

// managed returns the tree's managed resources that exist.
func (n *node) managed() []*node {
	return slices.DeleteFunc(n.bottomUp(), func(n *node) bool { return n.object == nil || !n.Resource.Is(schemas.Managed) })
}

func (n *node) shows(conditionType string) bool {
	return object.FindCondition(n.object, conditionType).Type != ""
}
