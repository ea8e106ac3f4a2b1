package lineage

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/kedge/kedge/internal/client"
	"github.com/kedge/kedge/internal/drift"
	"github.com/kedge/kedge/internal/lifecycle"
	"github.com/kedge/kedge/internal/object"
)

// Release ends the holds on the target and beneath it, or answers a loss there. It says what it does as it goes.
func (r *Server) Release(ctx context.Context, target client.Ref, recreate bool, say func(format string, args ...any)) error {
	tree, err := r.ReadTree(ctx, target)
	if err != nil {
		return err
	}
	holds, err := r.holdsOn(ctx, tree)
	if err != nil {
		return err
	}
	plan, err := planRelease(tree, holds, recreate)
	if err != nil {
		return err
	}
	for _, n := range plan.answer {
		if err := r.Annotate(ctx, n.Ref, object.ReleaseAnnotation, n.awaitedRelease()); err != nil {
			return err
		}
		if n.vanished() || n.inDoubt() {
			say("%s may be made again", n.Ref)
		} else {
			say("%s: the loss of its data is acknowledged", n.Ref)
		}
	}
	for i, hold := range holds {
		if err := r.Delete(ctx, hold.ref); err != nil {
			return err
		}
		if i+1 == len(holds) || holds[i+1].target != hold.target {
			say("%s is no longer held", hold.target.Ref)
		}
	}
	for _, note := range plan.notes {
		say("%s", note)
	}
	return nil
}

// releasePlan is what a release does besides ending the holds.
type releasePlan struct {
	answer []*Node
	notes  []string
}

// planRelease sees to it that nothing empty takes the place of lost data unless recreate says so.
func planRelease(tree *Node, holds []placedHold, recreate bool) (plan releasePlan, err error) {
	var freed []*Node
	for _, hold := range holds {
		freed = append(freed, hold.target.Managed()...)
	}
	var refusals []error
	for _, n := range tree.Managed() {
		switch {
		case n.vanishing() && !recreate && slices.Contains(freed, n):
			refusals = append(refusals, fmt.Errorf("%s is being deleted in the cloud, and without the hold an empty one may take its place; "+
				"wait until it has gone, or add --recreate. Nothing was released", n.Ref))
		case n.awaitedRelease() == "":
		case n.inDoubt() && !recreate:
			plan.notes = append(plan.notes, fmt.Sprintf("%s may have been made by a create that was interrupted; if it was not, run `%s`", n.Ref, n.recreateCommand()))
		case !n.vanished() && !n.inDoubt():
			if len(holds) == 0 && !recreate {
				plan.answer = append(plan.answer, n)
			}
		case recreate:
			plan.answer = append(plan.answer, n)
		case !slices.Contains(freed, n) || n.waitsForAPerson():
			plan.notes = append(plan.notes, fmt.Sprintf("%s was deleted from the cloud; restore it, or have a new one made with `%s`", n.Ref, n.recreateCommand()))
		case n.Shows(object.DataLost):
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

func (n *Node) awaitedRelease() string {
	return object.String(n.Object, "status", object.AwaitingReleaseField)
}

func (n *Node) vanished() bool {
	return object.FindCondition(n.Object, object.Ready).Reason == object.ReasonVanished
}

func (n *Node) inDoubt() bool {
	return object.FindCondition(n.Object, object.Ready).Reason == object.ReasonInDoubt
}

// vanishing reports whether someone else's delete is under way, which takes a database minutes.
func (n *Node) vanishing() bool {
	ready := object.FindCondition(n.Object, object.Ready)
	return ready.Reason == object.ReasonUnavailable && strings.HasSuffix(ready.Message, " deleting")
}

// waitsForAPerson reports whether a vanished resource would stay so without its hold. The executor
// gives these reasons ahead of a hold.
func (n *Node) waitsForAPerson() bool {
	reason := lifecycle.Reason(object.FindCondition(n.Object, object.Drifted).Reason)
	return reason == lifecycle.AwaitingRelease || reason == lifecycle.ReportOnly || reason == lifecycle.Forbidden
}

func (n *Node) recreateCommand() string {
	command := "kedge release " + n.Resource.FullName() + " " + n.Name
	if n.Namespace != "" {
		command += " -n " + n.Namespace
	}
	return command + " --recreate"
}

// placedHold is a Hold, and the object that it is on.
type placedHold struct {
	ref    client.Ref
	target *Node
}

// holdsOn returns the holds on a tree's objects, with those on one object together.
func (r *Server) holdsOn(ctx context.Context, tree *Node) (placed []placedHold, err error) {
	holds, err := r.holds()
	if err != nil {
		return nil, err
	}
	listing, err := r.List(ctx, client.Query{Ref: holds.Ref("", "")})
	if err != nil {
		return nil, err
	}
	for _, n := range tree.BottomUp() {
		for _, item := range listing.Items {
			if target, _ := object.Decode[drift.Target](item.Object, "spec", "target"); target == targetOf(n.Ref) {
				placed = append(placed, placedHold{holds.Ref("", item.Object.GetName()), n})
			}
		}
	}
	return placed, nil
}
