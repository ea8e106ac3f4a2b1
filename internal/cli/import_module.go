package cli

import (
	"cmp"
	"fmt"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/kedge/kedge/internal/offer"
)

func importModuleCommand() *cobra.Command {
	var api offer.API
	cmd := &cobra.Command{
		Use:   "module DIR",
		Short: "Write an XRD and a Composition that offer a Terraform module as a claim",
		Long: "Print an XRD with the module's own inputs and outputs, and a Composition that runs it in a Workspace.\n" +
			"A module that is only .tf files is written into the Composition. Any other is named by its folder, or by --source.\n" +
			"This needs no server, and runs nothing.",
		Example: "  kedge import module ./modules/queue --group platform.example.org > queue.yaml\n" +
			"  kedge import module ./modules/queue --source 'git::https://git.example.org/modules.git//queue?ref=v1.2.0'",
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) != 1 {
				return usageError(cmd, "name one folder")
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			folder, err := filepath.Abs(args[0])
			if err != nil {
				return err
			}
			api.Folder, api.Kind = folder, cmp.Or(api.Kind, offer.KindFor(filepath.Base(folder)))
			written, err := api.Write()
			if err != nil {
				return fmt.Errorf("%s: %w", args[0], err)
			}
			for _, note := range written.Notes {
				printLine(cmd.ErrOrStderr(), "note: %s", note)
			}
			_, err = cmd.OutOrStdout().Write(written.Manifests)
			return err
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&api.Group, "group", "modules.example.org", "API `group` of the new kinds")
	flags.StringVar(&api.Kind, "kind", "", "the claim's `kind` (default from the folder's name)")
	flags.StringVar(&api.Source, "source", "", "`address` from which the server fetches the module")
	flags.StringVar(&api.ProviderConfig, "provider-config", "default", "`name` of the ProviderConfig of opentofu.upbound.io that runs it")
	return cmd
}
