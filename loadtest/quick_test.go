package main

import (
	"path/filepath"
	"testing"

	"github.com/kedge/kedge/loadtest/internal/report"
)

func TestAQuickRunCountsWhatItShould(t *testing.T) {
	dir := t.TempDir()
	file := filepath.Join(dir, "results.json")
	if table, err := run(t, "--quick", "--dir", dir, "--json", file); err != nil {
		t.Fatalf("%v\n%s", err, table)
	}
	results, err := report.Read(file)
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		row, call string
		want      int
	}{
		{"creation", "ec2:CreateSecurityGroup", 24}, {"creation", "rds:CreateDBInstance", 12}, {"creation", "iam:CreateRole", 8},
		{"baseline", "ec2:DescribeSecurityGroups", 24}, {"baseline", "sqs:GetQueueAttributes", 8}, {"baseline", "iam:GetRole", 8},
		{"rest-sweep", "iam:GetRole", 0},
	} {
		if got := results.Row(c.row).Calls[c.call]; got != c.want {
			t.Errorf("%s made %d of %s, want %d", c.row, got, c.call, c.want)
		}
	}
	for row, figure := range map[string]string{"rest-sweep": "object writes", "event": "drifts left unrepaired"} {
		if got, found := results.Row(row).Figure(figure); !found || got != 0 {
			t.Errorf("%s: %s is %v (found: %t), want 0", row, figure, got, found)
		}
	}
	if got := results.Row("event").Method.Samples; got != 24 {
		t.Errorf("event has %d samples, want 24", got)
	}
}
