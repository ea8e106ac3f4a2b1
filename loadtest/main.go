// Command loadtest measures real kedge processes against the sandbox cloud. docs/loadtest.md has
// the method of each row.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/kedge/kedge/loadtest/internal/rig"
)

func main() {
	rig.ServeIfNode()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := rootCommand().ExecuteContext(ctx)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "loadtest:", err)
		os.Exit(1)
	}
}

func rootCommand() *cobra.Command {
	root := runCommand()
	root.SilenceErrors, root.SilenceUsage, root.CompletionOptions.DisableDefaultCmd = true, true, true
	root.AddCommand(reportCommand(), faultsCommand())
	return root
}
