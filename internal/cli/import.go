package cli

import "github.com/spf13/cobra"

func importCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "import",
		Short: "Write manifests for what already exists",
		Long:  "Write manifests for what already exists. No import changes anything in a cloud.",
		Args:  cobra.NoArgs,
		RunE:  func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(
		importTerraformCommand(),
		importCloudCommand(),
		importCrossplaneCommand(),
		importTakeOverCommand(),
		importModuleCommand(),
	)
	return cmd
}
