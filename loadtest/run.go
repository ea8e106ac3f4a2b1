package main

import (
	"cmp"
	"fmt"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/kedge/kedge/loadtest/internal/measure"
	"github.com/kedge/kedge/loadtest/internal/report"
	"github.com/kedge/kedge/loadtest/internal/rig"
)

type runFlags struct {
	outputs
	kedge, dir string
	only       []string
	quick      bool
}

func runCommand() *cobra.Command {
	var given runFlags
	cmd := &cobra.Command{
		Use:   "loadtest",
		Short: "Measure kedge against the sandbox cloud",
		Long:  "Measure real kedge processes against the sandbox cloud. The measurements are:\n",
		Args:  cobra.NoArgs,
		RunE:  func(cmd *cobra.Command, _ []string) error { return given.run(cmd) },
	}
	for _, m := range measure.All() {
		cmd.Long += fmt.Sprintf("\n  %-16s%s", m.Name, m.Title)
	}
	flags := cmd.Flags()
	flags.StringVar(&given.kedge, "kedge", "", "the `program` to measure (default one built from this repository)")
	flags.StringVar(&given.dir, "dir", os.TempDir(), "the `folder` under which stores and logs go; its disk is part of what is measured")
	flags.StringSliceVar(&given.only, "only", nil, "the `names` of the measurements to take")
	flags.BoolVar(&given.quick, "quick", false, "use a small estate and short intervals, and judge nothing")
	given.register(flags)
	return cmd
}

func (f runFlags) run(cmd *cobra.Command) error {
	chosen, err := f.choose()
	if err != nil {
		return err
	}
	var results report.Report
	// A path that cannot be written should not come to light an hour from now.
	if err := f.save(results); err != nil {
		return err
	}
	runner := measure.Runner{Kedge: f.kedge, Scale: measure.Full, Progress: cmd.ErrOrStderr()}
	if f.quick {
		runner.Scale = measure.Quick
	}
	if runner.Dir, err = os.MkdirTemp(f.dir, "kedge-loadtest-"); err != nil {
		return err
	}
	cmd.PrintErrln("logs are in", runner.Dir)
	if f.kedge == "" {
		cmd.PrintErrln("building kedge")
		if runner.Kedge, err = rig.Build(cmd.Context(), runner.Dir); err != nil {
			return err
		}
		defer os.Remove(runner.Kedge)
	}
	rig.DisarmAWS()
	err = runner.Run(cmd.Context(), chosen, func(row report.Row) error {
		results.Add(row)
		return f.save(results)
	})
	return cmp.Or(err, conclude(cmd, results))
}

func (f runFlags) choose() ([]measure.Measurement, error) {
	for _, name := range f.only {
		if !slices.Contains(measurementNames(), name) {
			return nil, fmt.Errorf("there is no measurement %q; --help lists them", name)
		}
	}
	return slices.DeleteFunc(measure.All(), func(m measure.Measurement) bool {
		if len(f.only) > 0 {
			return !slices.Contains(f.only, m.Name)
		}
		return f.quick && !m.Quick
	}), nil
}

func measurementNames() (names []string) {
	for _, m := range measure.All() {
		names = append(names, m.Name)
	}
	return names
}
