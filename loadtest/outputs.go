package main

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/kedge/kedge/loadtest/internal/report"
)

// outputs are the files that results go to.
type outputs struct{ json, chart string }

func (o *outputs) register(flags *pflag.FlagSet) {
	flags.StringVar(&o.json, "json", "", "write the results to this `file` too")
	flags.StringVar(&o.chart, "chart", "", "draw the calls at rest in this SVG `file`")
}

func (o outputs) save(results report.Report) error {
	if o.chart != "" {
		if err := os.WriteFile(o.chart, results.Chart(), 0o644); err != nil {
			return err
		}
	}
	if o.json == "" {
		return nil
	}
	text, err := json.MarshalIndent(results, "", "  ")
	if err != nil {
		return err
	}
	return os.WriteFile(o.json, append(text, '\n'), 0o644)
}

// conclude prints the table, and fails if a row missed its target or could not be measured.
func conclude(cmd *cobra.Command, results report.Report) error {
	fmt.Fprint(cmd.OutOrStdout(), results.Table())
	var short []string
	for _, row := range results.Rows {
		if row.Verdict == report.Missed || row.Verdict == report.NotMeasured {
			short = append(short, row.Name)
		}
	}
	if len(short) > 0 {
		return fmt.Errorf("missed or not measured: %s", strings.Join(short, ", "))
	}
	return nil
}
