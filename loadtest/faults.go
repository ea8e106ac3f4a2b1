package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"

	"github.com/kedge/kedge/loadtest/internal/faults"
	"github.com/kedge/kedge/loadtest/internal/rig"
)

const maxFaults = 2000

type faultFlags struct {
	faults.Runner
	seed    uint64
	count   int
	without string
}

func faultsCommand() *cobra.Command {
	var given faultFlags
	cmd := &cobra.Command{
		Use:   "faults",
		Short: "Run kedge on a NATS cluster through seeded faults, and check the cloud",
		Args:  cobra.NoArgs,
		RunE:  func(cmd *cobra.Command, _ []string) error { return given.run(cmd) },
	}
	flags := cmd.Flags()
	flags.Uint64Var(&given.seed, "seed", 1, "decides the work and the faults")
	flags.IntVar(&given.count, "faults", 200, "how many faults")
	flags.DurationVar(&given.Patience, "patience", 5*time.Minute, "how long after the last fault the cloud may take to be right")
	flags.StringVar(&given.Kedge, "kedge", "", "the `program` to try (default one built from this repository)")
	flags.StringVar(&given.Dir, "dir", os.TempDir(), "the `folder` under which stores, logs, schedule.json and result.json go")
	flags.StringVar(&given.without, "without", "", fmt.Sprintf("build kedge without this `safeguard`, to see the checker fail: one of %v", faults.Safeguards()))
	cmd.MarkFlagsMutuallyExclusive("kedge", "without")
	return cmd
}

func (f faultFlags) run(cmd *cobra.Command) error {
	if f.count < 1 || f.count > maxFaults {
		return fmt.Errorf("--faults must be from 1 to %d", maxFaults)
	}
	dir, err := os.MkdirTemp(f.Dir, "kedge-faults-")
	if err != nil {
		return err
	}
	cmd.PrintErrln("logs, schedule.json and result.json go in", dir)
	schedule := faults.Plan(f.seed, f.count)
	if err := saveJSON(filepath.Join(dir, "schedule.json"), schedule); err != nil {
		return err
	}
	if f.Kedge == "" {
		cmd.PrintErrln("building kedge")
		if f.Kedge, err = faults.Build(cmd.Context(), dir, f.without); err != nil {
			return err
		}
		defer os.Remove(f.Kedge)
	}
	rig.DisarmAWS()
	f.Dir, f.Progress = filepath.Join(dir, "logs"), cmd.ErrOrStderr()
	result, err := f.Run(cmd.Context(), schedule)
	if err != nil {
		return err
	}
	fmt.Fprint(cmd.OutOrStdout(), result)
	if err := saveJSON(filepath.Join(dir, "result.json"), result); err != nil || len(result.Violations) == 0 {
		return err
	}
	return errors.New("the checker found violations")
}

func saveJSON(path string, value any) error {
	text, err := json.MarshalIndent(value, "", "  ")
	if err != nil {
		return err
	}
	return os.WriteFile(path, text, 0o600)
}
