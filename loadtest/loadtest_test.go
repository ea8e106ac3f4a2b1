package main

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/kedge/kedge/loadtest/internal/report"
)

func run(t *testing.T, args ...string) (string, error) {
	var table strings.Builder
	command := rootCommand()
	command.SetArgs(args)
	command.SetOut(&table)
	command.SetErr(t.Output())
	err := command.ExecuteContext(t.Context())
	return table.String(), err
}

func saved(t *testing.T, rows ...report.Row) string {
	file := outputs{json: filepath.Join(t.TempDir(), "rows.json")}
	if err := file.save(report.Report{Rows: rows}); err != nil {
		t.Fatal(err)
	}
	return file.json
}

func TestReportMergesRunsAndFailsOnAMiss(t *testing.T) {
	took := func(name string, seconds int) report.Row {
		return report.Row{Name: name, Verdict: report.Met, Figures: []report.Figure{report.Of("took", seconds, "s").AtMost(15)}}
	}
	merged := filepath.Join(t.TempDir(), "merged.json")
	table, err := run(t, "report", "--json", merged,
		saved(t, took("failover", 10), report.Row{Name: "restart", Error: "no disk"}), saved(t, took("failover", 16), took("creation", 15)))
	if err == nil || !strings.HasSuffix(err.Error(), ": failover, restart") {
		t.Errorf("got the error %v, want one for failover and restart", err)
	}
	for _, want := range []string{"16 s", "← missed", "restart: no disk"} {
		if !strings.Contains(table, want) {
			t.Errorf("the table lacks %q:\n%s", want, table)
		}
	}
	results, err := report.Read(merged)
	if err != nil {
		t.Fatal(err)
	}
	var verdicts []string
	for _, row := range results.Rows {
		verdicts = append(verdicts, row.Name+" "+string(row.Verdict))
	}
	if diff := cmp.Diff([]string{"creation met", "failover MISSED", "restart NOT MEASURED"}, verdicts); diff != "" {
		t.Error(diff)
	}
}

func TestAnUnknownMeasurementIsRefused(t *testing.T) {
	if _, err := run(t, "--only", "creation,speed"); err == nil || !strings.Contains(err.Error(), `"speed"`) {
		t.Errorf("got %v", err)
	}
}
