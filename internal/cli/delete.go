package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/kedge/kedge/internal/client"
	"github.com/kedge/kedge/internal/lineage"
	"github.com/kedge/kedge/internal/manifest"
	"github.com/kedge/kedge/internal/model"
)

func deleteCommand() *cobra.Command {
	var (
		in input
		d  deleter
	)
	cmd := &cobra.Command{
		Use:   "delete (-f PATH... | KIND NAME... | KIND/NAME...)",
		Short: "Delete objects, and the cloud resources that they made",
		Long: "Delete objects and, where their policies allow, the cloud resources that they made.\n\n" +
			"With -f, ProviderConfigs, Compositions, XRDs and Secrets go only once the claims, composites\n" +
			"and managed resources in the same files are gone, even with --wait=false. What a Usage in\n" +
			"the files protects goes once its user is gone.",
		Example:           "  kedge delete -f claim.yaml\n  kedge delete instance.rds.aws.upbound.io orders",
		ValidArgsFunction: completeObjects,
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			var documents []manifest.Document
			if in.given() {
				if documents, err = in.load(cmd, args); err != nil {
					return errors.Join(err, errors.New("nothing was deleted"))
				}
			} else if len(args) == 0 {
				return usageError(cmd, "say what to delete, with -f PATH or as KIND NAME")
			}
			if d.server, err = connect(cmd); err != nil {
				return err
			}
			d.out, d.errOut = cmd.OutOrStdout(), cmd.ErrOrStderr()
			d.progress = newProgress(d.out, d.waiting.timeout)
			if in.given() {
				err = d.deleteDocuments(cmd.Context(), documents)
			} else {
				err = d.deleteNamed(cmd.Context(), args)
			}
			if err == nil && (d.refused || d.missed) {
				return errReported
			}
			return err
		},
	}
	in.addFlag(cmd)
	addNamespaceFlag(cmd)
	d.waiting.addFlags(cmd, true, "the objects, and all that they made, are gone")
	cmd.Flags().BoolVar(&d.ignoreNotFound, "ignore-not-found", false, "count an object that does not exist as deleted")
	return cmd
}

type deleter struct {
	waiting        waitFlags
	ignoreNotFound bool
	server         *remote
	out, errOut    io.Writer
	progress       *progress

	// leaving are the trees that should go because of the requests since the last wait.
	leaving []*lineage.Node
	// asked are those of all the requests.
	asked []*lineage.Node
	// refused is set once an object may have been left in place, and missed once one was not found.
	refused, missed bool
}

func (d *deleter) deleteDocuments(ctx context.Context, documents []manifest.Document) error {
	documents, err := d.endUsages(ctx, documents)
	if err != nil {
		return err
	}
	layers := map[layer][]manifest.Document{}
	for _, document := range documents {
		at := layerOf(d.server.Resources, document)
		layers[at] = append(layers[at], document)
	}
	left := len(documents)
	for at := cloudLayer; left > 0; at-- {
		if err := d.deleteEach(ctx, layers[at]); err != nil {
			return err
		}
		if left -= len(layers[at]); left == 0 {
			break
		}
		kept := fmt.Errorf("kept %d more of the files' objects, which those above may need", left)
		if d.refused {
			return kept
		}
		if err := d.await(ctx); err != nil {
			return errors.Join(err, kept)
		}
	}
	return d.finish(ctx)
}

func (d *deleter) deleteDocument(ctx context.Context, document manifest.Document) error {
	ref, err := d.server.refOf(document)
	switch {
	case err != nil && d.server.Resources.Kind(document.Object.GroupVersionKind().GroupKind()) == nil:
		// Its XRD has gone, or this is a slip that hides a live object. Only the user can tell.
		if d.ignoreNotFound {
			return nil
		}
	case err != nil:
	case ref.Name == "":
		err = model.Problems{{Field: "metadata.name", Message: "is needed to tell which object to delete; find it with `kedge get`"}}
	default:
		err = d.delete(ctx, ref)
	}
	switch {
	case err == nil || stopsEverything(ctx, err):
		return err
	case apierrors.IsNotFound(err) && d.ignoreNotFound:
	case apierrors.IsNotFound(err):
		d.missed = true
		printProblems(d.errOut, document, model.Problems{{Message: "not found"}})
	default:
		d.refused = true
		printProblems(d.errOut, document, problemsIn(err))
	}
	return nil
}

func (d *deleter) deleteNamed(ctx context.Context, args []string) error {
	targets, err := d.findNamed(ctx, args)
	if err != nil {
		return err
	}
	for _, target := range targets {
		switch err := d.delete(ctx, target.Ref); {
		case err == nil || apierrors.IsNotFound(err): // it went with one named before it
		case stopsEverything(ctx, err):
			return err
		default:
			d.refused = true
			printError(d.errOut, fmt.Errorf("%s: %w", target.Ref, err))
		}
	}
	return d.finish(ctx)
}

// findNamed settles what every argument means before anything is deleted.
func (d *deleter) findNamed(ctx context.Context, args []string) ([]found, error) {
	selections, err := parseSelections(d.server.Resources, args)
	if err != nil {
		return nil, err
	}
	var targets []found
	for _, wanted := range selections {
		if wanted.name == "" {
			return nil, fmt.Errorf("say which %s to delete; `kedge get %[1]s` lists them", wanted.kind)
		}
		candidates, err := d.server.find(ctx, wanted.within(d.server.chosenNamespace))
		switch _, missing := errors.AsType[notFoundError](err); {
		case missing && d.ignoreNotFound:
		case missing:
			d.missed = true
			printError(d.errOut, err)
		case err != nil:
			return nil, err
		case len(candidates) > 1:
			return nil, ambiguityError(wanted, candidates)
		}
		targets = append(targets, candidates...)
	}
	return targets, nil
}

func ambiguityError(wanted selection, candidates []found) error {
	names := make([]string, len(candidates))
	for i, candidate := range candidates {
		names[i] = candidate.String()
	}
	return fmt.Errorf("%s %q is ambiguous, so nothing was deleted; say %s", wanted.kind, wanted.name, strings.Join(names, " or "))
}

// delete first notes what is beneath the object, which cannot be told once it has gone.
func (d *deleter) delete(ctx context.Context, target client.Ref) error {
	tree, err := d.server.ReadTree(ctx, target)
	if err != nil {
		return err
	}
	if err := d.server.Delete(ctx, target); err != nil {
		return err
	}
	printLine(d.out, "%s deleted", target)
	if tree.Object != nil && len(tree.Object.GetFinalizers()) > 0 {
		d.leaving, d.asked = append(d.leaving, tree), append(d.asked, tree)
	}
	return nil
}

func (d *deleter) finish(ctx context.Context) error {
	if !d.waiting.enabled {
		return nil
	}
	return d.await(ctx)
}

func (d *deleter) await(ctx context.Context) error {
	leaving := d.leaving
	if d.leaving = nil; !d.waiting.enabled {
		return d.progress.await(ctx, d.server, unlessHeldFromOutside(allGone(leaving), d.asked))
	}
	return d.progress.await(ctx, d.server, allGone(leaving))
}
