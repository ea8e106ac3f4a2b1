package cli

import (
	"errors"
	"slices"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/kedge/kedge/internal/editor"
	"github.com/kedge/kedge/internal/model"
	"github.com/kedge/kedge/schemas"
)

func schemaCommand() *cobra.Command {
	var (
		in         input
		fromServer bool
	)
	cmd := &cobra.Command{
		Use:   "schema [-f PATH...] [--from-server]",
		Short: "Print a JSON Schema of manifests, for an editor",
		Long: "Print one JSON Schema for the built-in and native kinds, and for those of the XRDs in any files.\n" +
			"To use it, start a manifest with this line:\n\n" +
			"  # yaml-language-server: $schema=kedge.schema.json",
		Example: "  kedge schema -f platform/ >kedge.schema.json",
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			var defined, served []schemas.Kind
			if in.given() || len(args) > 0 {
				if defined, err = kindsDefinedIn(cmd, in, args); err != nil {
					return err
				}
			}
			compiled := slices.DeleteFunc(compiledKinds(), func(kind schemas.Kind) bool { return kind.Open })
			if fromServer {
				if served, err = kindsServedBeyond(cmd, model.NewCatalog(compiled...)); err != nil {
					return err
				}
			}
			return printJSON(cmd.OutOrStdout(), editor.Schema(model.NewCatalog(slices.Concat(compiled, defined, served)...).Kinds()))
		},
	}
	in.addFlag(cmd)
	cmd.Flags().BoolVar(&fromServer, "from-server", false, "add the server's kinds: its XRDs', its other providers' and the bridged ones in use")
	return cmd
}

func kindsDefinedIn(cmd *cobra.Command, in input, args []string) (defined []schemas.Kind, err error) {
	documents, err := in.load(cmd, args)
	if err != nil {
		return nil, err
	}
	for _, document := range documents {
		if groupKindOf(document) != xrdGroupKind {
			continue
		}
		kinds, fault := model.FromXRD(document.Object)
		if fault != nil {
			printProblems(cmd.ErrOrStderr(), document, problemsIn(fault))
			err = errReported
		}
		// Of two XRDs for a kind, apply leaves the later one, and a catalog takes the first.
		defined = append(kinds, defined...)
	}
	if err == nil && len(defined) == 0 {
		err = errors.New("those files hold no CompositeResourceDefinition; name the XRDs' files, or leave out -f")
	}
	return defined, err
}

func kindsServedBeyond(cmd *cobra.Command, known *model.Catalog) (served []schemas.Kind, err error) {
	server, err := connect(cmd)
	if err != nil {
		return nil, err
	}
	for _, resource := range server.Resources {
		if known.Kind(resource.GroupKind()) != nil {
			continue
		}
		kind, err := server.Kind(cmd.Context(), resource.GroupVersionKind)
		if apierrors.IsNotFound(err) {
			continue // served but never stored, as an Event is
		} else if err != nil {
			return nil, err
		}
		served = append(served, kind)
	}
	return served, nil
}
