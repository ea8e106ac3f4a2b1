package cli

import (
	"cmp"
	"net/http"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/kedge/kedge/internal/mirror"
)

const terraformProvidersFlag = "terraform-providers"

func addTerraformProvidersFlag(cmd *cobra.Command) {
	cmd.Flags().String(terraformProvidersFlag, "", "`folder` of Terraform providers, as plain programs or an unpacked mirror (default <data-dir>/terraform-providers)")
}

func terraformProvidersDir(cmd *cobra.Command) string {
	return cmp.Or(cmd.Flag(terraformProvidersFlag).Value.String(), filepath.Join(dataDir(cmd), "terraform-providers"))
}

func providerCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "provider", Short: "Install and list the Terraform providers that bridged kinds need", Args: cobra.NoArgs}
	cmd.AddCommand(providerInstallCommand(), providerListCommand())
	return cmd
}

func providerInstallCommand() *cobra.Command {
	installer := mirror.Installer{Client: http.DefaultClient}
	cmd := &cobra.Command{
		Use:   "install REGISTRY/NAMESPACE/NAME@VERSION",
		Short: "Download one version of a provider, and check its checksum and signature",
		Long: "It needs no server, and writes to a folder of this machine. A running server takes up a cloud's\n" +
			"first provider by itself. Any other, or a later version, needs a restart.",
		Example:           "  kedge provider install registry.example.com/hashicorp/aws@6.46.0",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, args []string) error {
			address, err := mirror.ParseAddress(args[0])
			if err != nil {
				return usageError(cmd, "%v", err)
			}
			pace := newPace(cmd)
			installer.Dir, installer.Progress = terraformProvidersDir(cmd), func(done, total int64) { pace.show("downloaded %d of %d MiB", done>>20, max(total, done)>>20) }
			installed, sum, err := installer.Install(cmd.Context(), address)
			if err == nil {
				printLine(cmd.OutOrStdout(), "%s is installed. To insist on this very archive, give --sha256 %s", installed.Path, sum)
			}
			return err
		},
	}
	addTerraformProvidersFlag(cmd)
	cmd.Flags().StringVar(&installer.SHA256, "sha256", "", "the `checksum` that the archive must have")
	return cmd
}

func providerListCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "list", Short: "List the providers that a server would use", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			found, err := mirror.Find(terraformProvidersDir(cmd))
			if err != nil {
				return err
			}
			if len(found) == 0 {
				printLine(cmd.ErrOrStderr(), "There is no Terraform provider in %s.", terraformProvidersDir(cmd))
				return nil
			}
			rows := [][]string{{"NAME", "VERSION", "PATH"}}
			for _, binary := range found {
				rows = append(rows, []string{binary.Name, binary.Version, binary.Path})
			}
			new(table).print(cmd.OutOrStdout(), rows...)
			return nil
		},
	}
	addTerraformProvidersFlag(cmd)
	return cmd
}
