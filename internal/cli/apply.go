package cli

import (
	"cmp"
	"context"
	"errors"
	"io"
	"reflect"
	"slices"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kedge/kedge/internal/client"
	"github.com/kedge/kedge/internal/manifest"
	"github.com/kedge/kedge/internal/model"
	"github.com/kedge/kedge/internal/object"
)

func applyCommand() *cobra.Command {
	var (
		in      input
		waiting waitFlags
	)
	cmd := &cobra.Command{
		Use:   "apply -f PATH...",
		Short: "Create or change objects from manifests",
		Long: "Create or change objects from manifests, which may come in any order.\n\n" +
			"If a file does not parse, nothing is stored. If the server refuses an object, the others go on.",
		Example: "  kedge apply -f platform/ claim.yaml --wait",
		RunE: func(cmd *cobra.Command, args []string) error {
			documents, err := in.load(cmd, args)
			if err != nil {
				return errors.Join(err, errors.New("nothing was applied"))
			}
			server, err := connect(cmd)
			if err != nil {
				return err
			}
			a := applier{server: server, out: cmd.OutOrStdout(), errOut: cmd.ErrOrStderr()}
			if err := a.applyAll(cmd.Context(), documents); err != nil {
				return err
			}
			if a.refused {
				return errReported // without waiting, since the others may need what was refused
			}
			if !waiting.enabled {
				return nil
			}
			return newProgress(a.out, waiting.timeout).await(cmd.Context(), server, allSettled(a.reconciled, server.Resources))
		},
	}
	in.addFlag(cmd)
	addNamespaceFlag(cmd)
	waiting.addFlags(cmd, false, "every claim, composite and managed resource is Ready and Synced")
	return cmd
}

var xrdGroupKind = schema.GroupKind{Group: "apiextensions.crossplane.io", Kind: "CompositeResourceDefinition"}

type applier struct {
	server      *remote
	out, errOut io.Writer

	// reconciled are the stored objects that there is something to wait for.
	reconciled []found
	refused    bool
}

func (a *applier) applyAll(ctx context.Context, documents []manifest.Document) error {
	var rest []manifest.Document
	for _, document := range documents {
		if document.Object.GroupVersionKind().GroupKind() != xrdGroupKind {
			rest = append(rest, document)
		} else if err := a.apply(ctx, document); err != nil {
			return err
		}
	}
	if len(rest) < len(documents) {
		resources, err := a.server.Discover(ctx)
		if err != nil {
			return err
		}
		a.server.Resources = resources
	}
	if err := a.server.activate(ctx, kindsOf(rest)...); err != nil {
		return err
	}
	// Credentials and Compositions go first, so that nothing is made from their old versions.
	slices.SortStableFunc(rest, func(x, y manifest.Document) int {
		return cmp.Compare(layerOf(a.server.Resources, x), layerOf(a.server.Resources, y))
	})
	for _, document := range rest {
		if err := a.apply(ctx, document); err != nil {
			return err
		}
	}
	return nil
}

// apply reports a refusal itself. It returns only an error that the next object would meet too.
func (a *applier) apply(ctx context.Context, document manifest.Document) error {
	err := a.store(ctx, document)
	if err == nil || stopsEverything(ctx, err) {
		return err
	}
	a.refused = true
	printProblems(a.errOut, document, problemsIn(err))
	return nil
}

func stopsEverything(ctx context.Context, err error) bool {
	return ctx.Err() != nil || errors.Is(err, client.ErrUnreachable) || apierrors.IsUnauthorized(err)
}

func (a *applier) store(ctx context.Context, document manifest.Document) error {
	ref, err := a.server.refOf(document)
	if err != nil {
		return err
	}
	var before *object.Object
	if ref.Name != "" {
		if before, err = a.server.Get(ctx, ref); err != nil {
			return err
		}
	}
	switch field := model.NamespaceField(groupKindOf(document)); {
	case field == "" && !ref.Resource.Namespaced:
		unstructured.RemoveNestedField(document.Object.Object, "metadata", "namespace")
	case field != "" && a.server.chosenNamespace != "":
		printWarnings(a.errOut, document, model.Problems{{Message: "--namespace has no effect on what it covers; only " + field + " does"}})
	}
	stored, warnings, err := a.server.Apply(ctx, ref, document.Object)
	printWarnings(a.errOut, document, warnings)
	if err != nil {
		return err
	}
	ref.Name = stored.GetName()
	printLine(a.out, "%s %s", ref, applyOutcome(before, stored))
	if object.Deleting(stored) && len(warnings) == 0 {
		printWarnings(a.errOut, document, problemsIn(errors.New("is being deleted; apply it again once it has gone")))
	}
	if ref.Resource.Reconciled() {
		a.reconciled = append(a.reconciled, found{ref, stored})
	}
	return nil
}

// applyOutcome cannot go by resourceVersion, which moves with every change of status.
func applyOutcome(before, after *object.Object) string {
	if before == nil {
		return "created"
	}
	for _, field := range []string{"generation", "labels", "annotations", "finalizers", "ownerReferences"} {
		if !reflect.DeepEqual(object.Value(before, "metadata", field), object.Value(after, "metadata", field)) {
			return "configured"
		}
	}
	return "unchanged"
}
