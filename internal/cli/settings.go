package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// readEnvironment gives each flag that the command line left out the value of KEDGE_<FLAG>.
func readEnvironment(cmd *cobra.Command) error {
	var faults []error
	cmd.Flags().VisitAll(func(flag *pflag.Flag) {
		variable := variableOf(flag)
		value := os.Getenv(variable)
		if flag.Changed || value == "" {
			return
		}
		if err := cmd.Flags().Set(flag.Name, value); err != nil {
			faults = append(faults, fmt.Errorf("%s: %w", variable, err))
		}
	})
	return errors.Join(faults...)
}

func variableOf(flag *pflag.Flag) string {
	return "KEDGE_" + strings.ToUpper(strings.ReplaceAll(flag.Name, "-", "_"))
}

func addLocationFlags(root *cobra.Command) {
	flags := root.PersistentFlags()
	flags.String("data-dir", defaultDataDir(), "`folder` that holds the server's data and its kubeconfig")
	flags.String("kubeconfig", "", "`file` with the server's address and a credential (default <data-dir>/kubeconfig)")
	_ = root.MarkPersistentFlagDirname("data-dir")
}

// defaultDataDir follows the XDG base directories, which say to ignore a relative path.
func defaultDataDir() string {
	if base := os.Getenv("XDG_DATA_HOME"); filepath.IsAbs(base) {
		return filepath.Join(base, "kedge")
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return ".kedge"
	}
	return filepath.Join(home, ".local", "share", "kedge")
}

// dataDir returns the folder that --data-dir names. It may not exist yet.
func dataDir(cmd *cobra.Command) string { return cmd.Flag("data-dir").Value.String() }

// kubeconfigPath never looks at KUBECONFIG or ~/.kube/config, which lead to real clusters.
func kubeconfigPath(cmd *cobra.Command) string {
	return cmp.Or(cmd.Flag("kubeconfig").Value.String(), filepath.Join(dataDir(cmd), "kubeconfig"))
}
