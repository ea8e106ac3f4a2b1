package main

import (
	"cmp"

	"github.com/spf13/cobra"

	"github.com/kedge/kedge/loadtest/internal/report"
)

func reportCommand() *cobra.Command {
	var files outputs
	cmd := &cobra.Command{
		Use:   "report FILE...",
		Short: "Merge the JSON of several runs; a later file's row replaces an earlier one's",
		Args:  cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, paths []string) error {
			var merged report.Report
			for _, path := range paths {
				one, err := report.Read(path)
				if err != nil {
					return err
				}
				merged.Add(one.Rows...)
			}
			merged.Sort(measurementNames())
			return cmp.Or(files.save(merged), conclude(cmd, merged))
		},
	}
	files.register(cmd.Flags())
	return cmd
}
