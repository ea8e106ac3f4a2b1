package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/kedge/kedge/drift"
	"github.com/kedge/kedge/executors/lifecycle"
	"github.com/kedge/kedge/internal/client"
	"github.com/kedge/kedge/internal/object"
)

func releaseCommand() *cobra.Command {
	var recreate bool
	cmd := &cobra.Command{
		Use:   "release (KIND NAME | brake)",
		Short: "End a hold, answer a vanished resource, or release the brake",
		Long: "Given an object, it ends the holds on it and beneath it. If there are none, it acknowledges the\n" +
			"loss of data there. Only --recreate answers a vanished resource, and a hold is not ended\n" +
			"without it if that would make an empty one in place of one that held data.\n" +
			"`kedge release brake` lets go all that `kedge brake` lists.",
		Example:           "  kedge release claim orders -n shop\n  kedge release instance orders-db --recreate\n  kedge release brake",
		ValidArgsFunction: completeObjects,
		RunE: func(cmd *cobra.Command, args []string) error {
			if slices.Equal(args, []string{"brake"}) {
				if recreate {
					return usageError(cmd, "--recreate is for an object, and not for the brake")
				}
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
			return releaseTree(cmd, server, tree, recreate)
		},
	}
	addNamespaceFlag(cmd)
	cmd.Flags().BoolVar(&recreate, "recreate", false, "have every vanished resource there made again, empty")
	return cmd
}

func releaseTree(cmd *cobra.Command, server *remote, tree *node, recreate bool) error {
	ctx, out := cmd.Context(), cmd.OutOrStdout()
	holds, err := server.holdsOn(ctx, tree)
	if err != nil {
		return err
	}
	plan, err := planRelease(tree, holds, recreate)
	if err != nil {
		return err
	}
	for _, n := range plan.answer {
		if err := server.Annotate(ctx, n.Ref, object.ReleaseAnnotation, n.awaitedRelease()); err != nil {
			return err
		}
		if n.vanished() {
			printLine(out, "%s may be made again", n.Ref)
		} else {
			printLine(out, "%s: the loss of its data is acknowledged", n.Ref)
		}
	}
	for i, hold := range holds {
		if err := server.Delete(ctx, hold.ref); err != nil {
			return err
		}
		if i+1 == len(holds) || holds[i+1].target != hold.target {
			printLine(out, "%s is no longer held", hold.target.Ref)
		}
	}
	for _, note := range plan.notes {
		printLine(out, "%s", note)
	}
	return nil
}

// releasePlan is what a release does besides ending the holds.
type releasePlan struct {
	answer []*node
	notes  []string
}

// planRelease sees to it that nothing empty takes the place of lost data unless recreate says so.
func planRelease(tree *node, holds []placedHold, recreate bool) (plan releasePlan, err error) {
	var freed []*node
	for _, hold := range holds {
		freed = append(freed, hold.target.managed()...)
	}
	var refusals []error
	for _, n := range tree.managed() {
		switch {
		case n.vanishing() && !recreate && slices.Contains(freed, n):
			refusals = append(refusals, fmt.Errorf("%s is being deleted in the cloud, and without the hold an empty one may take its place; "+
				"wait until it has gone, or add --recreate. Nothing was released", n.Ref))
		case n.awaitedRelease() == "":
		case !n.vanished():
			if len(holds) == 0 && !recreate {
				plan.answer = append(plan.answer, n)
			}
		case recreate:
			plan.answer = append(plan.answer, n)
		case !slices.Contains(freed, n) || n.waitsForAPerson():
			plan.notes = append(plan.notes, fmt.Sprintf("%s was deleted from the cloud; restore it, or have a new one made with `%s`", n.Ref, n.recreateCommand()))
		case n.shows(object.DataLost):
			refusals = append(refusals, fmt.Errorf("%s was deleted from the cloud, and ending the hold would make an empty one; "+
				"restore it first, or add --recreate. Nothing was released", n.Ref))
		default:
			plan.notes = append(plan.notes, fmt.Sprintf("%s was deleted from the cloud, and may now be made again", n.Ref))
		}
	}
	switch {
	case len(refusals) > 0:
		return releasePlan{}, errors.Join(refusals...)
	case len(holds)+len(plan.answer) > 0:
		return plan, nil
	case len(plan.notes) > 0:
		return releasePlan{}, fmt.Errorf("%s has no hold of its own, and nothing was released: %s", tree.Ref, strings.Join(plan.notes, "\n"))
	case recreate:
		return releasePlan{}, fmt.Errorf("%s has no vanished resource that waits for --recreate", tree.Ref)
	}
	return releasePlan{}, fmt.Errorf("%s has no hold of its own and waits for no release; `kedge get holds` and `kedge brake` show what else may hold it back", tree.Ref)
}

func (n *node) awaitedRelease() string {
	return object.String(n.object, "status", object.AwaitingReleaseField)
}

func (n *node) vanished() bool {
	return object.FindCondition(n.object, object.Ready).Reason == object.ReasonVanished
}

// vanishing reports whether someone else's delete is under way, which takes a database minutes.
func (n *node) vanishing() bool {
	ready := object.FindCondition(n.object, object.Ready)
	return ready.Reason == object.ReasonUnavailable && strings.HasSuffix(ready.Message, " deleting")
}

// waitsForAPerson reports whether a vanished resource would stay so without its hold. The executor
// gives these reasons ahead of a hold.
func (n *node) waitsForAPerson() bool {
	reason := lifecycle.Reason(object.FindCondition(n.object, object.Drifted).Reason)
	return reason == lifecycle.AwaitingRelease || reason == lifecycle.ReportOnly || reason == lifecycle.Forbidden
}

func (n *node) recreateCommand() string {
	command := "kedge release " + n.Resource.FullName() + " " + n.Name
	if n.Namespace != "" {
		command += " -n " + n.Namespace
	}
	return command + " --recreate"
}

// placedHold is a Hold, and the object that it is on.
type placedHold struct {
	ref    client.Ref
	target *node
}

// holdsOn returns the holds on a tree's objects, with those on one object together.
func (r *remote) holdsOn(ctx context.Context, tree *node) (placed []placedHold, err error) {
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
			if target, _ := object.Decode[drift.Target](item.Object, "spec", "target"); target == targetOf(n.Ref) {
				placed = append(placed, placedHold{holds.Ref("", item.Object.GetName()), n})
			}
		}
	}
	return placed, nil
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
