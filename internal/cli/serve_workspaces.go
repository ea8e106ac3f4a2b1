package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/kedge/kedge/executors"
	"github.com/kedge/kedge/executors/terraform/workspace"
)

// workspaceFlags are serve's flags for running modules.
type workspaceFlags struct{ workspace.Options }

func (f *workspaceFlags) add(flags *pflag.FlagSet) {
	flags.StringVar(&f.Tofu, "tofu-program", workspace.DefaultProgram, "the `program` that runs Workspaces of opentofu.upbound.io")
	flags.StringVar(&f.Terraform, "terraform-program", "", "the `program` that runs Workspaces of tf.upbound.io (default that of --tofu-program)")
	flags.StringSliceVar(&f.LocalRoots, "workspace-local-root", nil, "`folders` under which Workspaces may name modules and Git repositories (default none)")
	flags.IntVar(&f.Runs, "workspace-runs", workspace.DefaultRuns, "how many plans and applies run at once")
	flags.DurationVar(&f.Timeout, "workspace-timeout", workspace.DefaultTimeout, "how long a plan with its apply may take before it is interrupted")
}

// configure gives the provider of Workspaces, which is among those known, its options.
func (f workspaceFlags) configure(cmd *cobra.Command, known []executors.Provider) error {
	if f.Runs < 1 || f.Timeout < time.Second {
		return usageError(cmd, "--workspace-runs must be at least 1, and --workspace-timeout at least 1s")
	}
	for _, root := range f.LocalRoots {
		if _, err := os.ReadDir(root); err != nil {
			return fmt.Errorf("--workspace-local-root: %w", err)
		}
	}
	f.Dir = filepath.Join(dataDir(cmd), "workspaces")
	f.ProvidersDir, f.DownloadOtherwise = terraformProvidersDir(cmd), cmd.Flag(terraformProvidersFlag).Value.String() == ""
	provider := workspace.Provider(f.Options)
	known[slices.IndexFunc(known, func(other executors.Provider) bool { return other.Name == provider.Name })] = provider
	return nil
}
