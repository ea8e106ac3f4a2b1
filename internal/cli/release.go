package cli

import "github.com/spf13/cobra"

func releaseCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "release brake",
		Short: "Let go what the brake holds back",
		Args:  cobra.MatchAll(cobra.ExactArgs(1), cobra.OnlyValidArgs), ValidArgs: []string{"brake"},
		RunE: func(cmd *cobra.Command, _ []string) error {
			server, err := connect(cmd)
			if err != nil {
				return err
			}
			return releaseBrake(cmd, server)
		},
	}
	addNamespaceFlag(cmd)
	return cmd
}

func releaseBrake(cmd *cobra.Command, server *remote) error {
	before, err := server.ReleaseBrake(cmd.Context())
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
