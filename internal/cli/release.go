package cli

import (
	"context"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/kedge/kedge/drift"
	"github.com/kedge/kedge/internal/client"
	"github.com/kedge/kedge/internal/object"
)

func releaseCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "release (KIND NAME | brake)",
		Short: "End a hold, answer a vanished resource, or release the brake",
		Long: "Given an object, it ends the holds on it and beneath it. If there are none, it lets vanished\n" +
			"resources there be made again, and acknowledges the loss of their data.\n" +
			"`kedge release brake` lets go all that `kedge brake` lists.",
		Example:           "  kedge release claim orders -n shop\n  kedge release brake",
		ValidArgsFunction: completeObjects,
		RunE: func(cmd *cobra.Command, args []string) error {
			if slices.Equal(args, []string{"brake"}) {
				return releaseBrake(cmd)
			}
			server, target, err := connectTo(cmd, args)
			if err != nil {
				return err
			}
			tree, err := server.readTree(cmd.Context(), target)
			if err != nil {
				return err
			}
			return releaseTree(cmd, server, tree)
		},
	}
	addNamespaceFlag(cmd)
	return cmd
}

// releaseTree does one thing at a time, so that ending a hold never also makes an empty database.
func releaseTree(cmd *cobra.Command, server *remote, tree *node) error {
	ended, err := server.endHolds(cmd.Context(), tree)
	if err != nil {
		return err
	}
	out, answered := cmd.OutOrStdout(), 0
	for _, n := range ended {
		printLine(out, "%s is no longer held", n.Ref)
	}
	for _, n := range tree.managed() {
		record := object.String(n.object, "status", object.AwaitingReleaseField)
		switch {
		case record == "":
		case len(ended) > 0:
			printLine(out, "%s was deleted from the cloud; to answer that too, run this again", n.Ref)
		default:
			if err := server.Annotate(cmd.Context(), n.Ref, object.ReleaseAnnotation, record); err != nil {
				return err
			}
			answered++
			if object.FindCondition(n.object, object.Ready).Reason == object.ReasonVanished {
				printLine(out, "%s may be made again", n.Ref)
			} else {
				printLine(out, "%s: the loss of its data is acknowledged", n.Ref)
			}
		}
	}
	if len(ended)+answered == 0 {
		return fmt.Errorf("%s has no hold of its own and waits for no release; `kedge get holds` and `kedge brake` show what else may hold it back", tree.Ref)
	}
	return nil
}

// endHolds deletes the holds on a tree's objects, and returns those objects.
func (r *remote) endHolds(ctx context.Context, tree *node) (ended []*node, err error) {
	holds, err := r.holds()
	if err != nil {
		return nil, err
	}
	listing, err := r.List(ctx, client.Query{Ref: holds.Ref("", "")})
	if err != nil {
		return nil, err
	}
	for _, n := range tree.bottomUp() {
		for _, item := range listing.Items {
			if target, _ := object.Decode[drift.Target](item.Object, "spec", "target"); target != targetOf(n.Ref) {
				continue
			}
			if err := r.Delete(ctx, holds.Ref("", item.Object.GetName())); err != nil {
				return nil, err
			}
			ended = append(ended, n)
		}
	}
	return slices.Compact(ended), nil
}

func releaseBrake(cmd *cobra.Command) error {
	api, err := client.Open(kubeconfigPath(cmd))
	if err != nil {
		return err
	}
	before, err := api.ReleaseBrake(cmd.Context())
	switch {
	case err != nil:
		return err
	case before.Engaged():
		printLine(cmd.OutOrStdout(), "The brake is released. What was waiting goes ahead, and whatever comes after is counted afresh.")
	default:
		printLine(cmd.OutOrStdout(), "The brake is off, so there is nothing to release.")
	}
	return nil
}
