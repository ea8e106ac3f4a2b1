package cli

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/kedge/kedge/internal/client"
)

type getter struct {
	output               outputFormat
	labels               string
	allNamespaces, watch bool
	server               *remote
	forbidden            int
}

func getCommand() *cobra.Command {
	var g getter
	cmd := &cobra.Command{
		Use:   "get (KIND[,KIND...] [NAME...] | KIND/NAME...)",
		Short: "List objects",
		Long: "List objects.\n\n" +
			"KIND is a kind, its plural or its short name, with as much of its group as you like\n" +
			"(instance.rds.aws), or a category: claim, composite, managed.",
		Example:           "  kedge get managed\n  kedge get claim -A -w\n  kedge get instance orders -o yaml",
		ValidArgsFunction: completeObjects,
		RunE:              g.run,
	}
	addNamespaceFlag(cmd)
	g.output.addFlag(cmd, "json", "yaml", "wide", "name")
	cmd.Flags().BoolVarP(&g.allNamespaces, "all-namespaces", "A", false, "look in every namespace")
	cmd.Flags().StringVarP(&g.labels, "selector", "l", "", "label `selector`, such as team=web,tier!=test")
	cmd.Flags().BoolVarP(&g.watch, "watch", "w", false, "go on printing changes")
	return cmd
}

func (g *getter) run(cmd *cobra.Command, args []string) (err error) {
	if len(args) == 0 {
		return usageError(cmd, "say which kind to list, such as claim, composite, managed or xrd")
	}
	if err := g.output.check(cmd); err != nil {
		return err
	}
	if g.server, err = connect(cmd); err != nil {
		return err
	}
	selections, err := parseSelections(g.server.Resources, args)
	if err != nil {
		return err
	}
	listings, missing, err := g.list(cmd.Context(), selections)
	if err != nil {
		return err
	}
	if g.forbidden > 0 {
		printLine(cmd.ErrOrStderr(), "Kinds that are left out, since you may not list them: %d. `kedge trace` shows what a claim has made.", g.forbidden)
	}
	printer := newListPrinter(cmd.OutOrStdout(), g.output, g.allNamespaces, severalKinds(selections, listings))
	if g.watch {
		return g.follow(cmd.Context(), selections, listings, printer)
	}
	oneName := len(selections) == 1 && selections[0].name != ""
	if len(listings) == 0 && missing != nil {
		return missing
	}
	if len(listings) == 0 && !g.output.isData() {
		printLine(cmd.ErrOrStderr(), "No resources found%s.", g.whereLooked(selections))
	}
	return errors.Join(printer.printAll(listings, oneName), missing)
}

// listing is objects of one kind.
type listing struct {
	resource *client.Resource
	client.Listing
}

func (g *getter) namespace() string {
	if g.allNamespaces {
		return ""
	}
	return g.server.namespace()
}

func (g *getter) query(resource *client.Resource, name string) client.Query {
	return client.Query{Ref: resource.Ref(g.namespace(), name), Labels: g.labels, Table: !g.output.isData()}
}

// list returns the kinds that have objects, and an error for the names that match none. It takes
// the kinds that the caller may not list out of a selection, unless those are all that it has.
func (g *getter) list(ctx context.Context, selections []selection) (listings []listing, missing, err error) {
	for i, wanted := range selections {
		matched := false
		selections[i].resources = nil
		var refusals []error
		for _, resource := range wanted.resources {
			answer, err := g.server.List(ctx, g.query(resource, wanted.name))
			if apierrors.IsForbidden(err) {
				refusals = append(refusals, err)
				continue
			}
			if err != nil {
				return nil, nil, err
			}
			selections[i].resources = append(selections[i].resources, resource)
			if len(answer.Items) > 0 {
				matched, listings = true, merged(listings, listing{resource, answer})
			}
		}
		if g.forbidden += len(refusals); len(refusals) > 0 && len(selections[i].resources) == 0 {
			return nil, nil, refusals[0]
		}
		if wanted.name != "" && !matched {
			missing = errors.Join(missing, notFoundError{wanted, g.namespace()})
		}
	}
	return listings, missing, nil
}

// merged keeps one listing for each kind, with each object once.
func merged(listings []listing, more listing) []listing {
	at := slices.IndexFunc(listings, func(l listing) bool { return l.resource.GroupKind() == more.resource.GroupKind() })
	if at < 0 {
		return append(listings, more)
	}
	for _, item := range more.Items {
		if !slices.ContainsFunc(listings[at].Items, func(known client.Item) bool { return known.Object.GetUID() == item.Object.GetUID() }) {
			listings[at].Items = append(listings[at].Items, item)
		}
	}
	return listings
}

// severalKinds reports whether a name alone would leave a row's kind in doubt.
func severalKinds(selections []selection, listings []listing) bool {
	kinds := map[string]bool{}
	for _, wanted := range selections {
		for _, resource := range wanted.resources {
			kinds[resource.Kind] = true
		}
	}
	return len(kinds) > 1 || len(listings) > 1
}

func (g *getter) whereLooked(selections []selection) string {
	if g.allNamespaces || !slices.ContainsFunc(selections, func(s selection) bool { return slices.ContainsFunc(s.resources, isNamespaced) }) {
		return ""
	}
	return " in namespace " + g.namespace() + "; -A looks in all"
}

// follow prints the listings and then every change, until it is interrupted.
func (g *getter) follow(interrupted context.Context, selections []selection, listings []listing, printer *listPrinter) error {
	for _, first := range listings {
		if err := printer.printChange(first, false); err != nil {
			return err
		}
	}
	ctx, fail := context.WithCancelCause(interrupted)
	defer fail(nil)
	watches, ctx := errgroup.WithContext(ctx)
	var printing sync.Mutex
	for _, wanted := range selections {
		for _, resource := range wanted.resources {
			watches.Go(func() error {
				return g.server.Follow(ctx, g.query(resource, wanted.name), func(change client.Change) {
					printing.Lock()
					defer printing.Unlock()
					if err := errors.Join(change.Outage, printer.printChange(listing{resource, change.Listing}, change.Deleted)); err != nil {
						fail(err)
					}
				})
			})
		}
	}
	if err := watches.Wait(); interrupted.Err() == nil {
		return err
	}
	return nil
}
