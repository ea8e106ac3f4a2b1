//go:build conformance

package faults

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/kedge/kedge/loadtest/internal/rig"
)

// patience is how long a test waits before it gives up. No test asserts on it.
const patience = 4 * time.Minute

func TestMain(m *testing.M) {
	rig.ServeIfNode()
	rig.DisarmAWS()
	os.Exit(m.Run())
}

func run(t *testing.T, without string, stopAt Verdict, schedule Schedule) Result {
	t.Parallel()
	dir := t.TempDir()
	runner := Runner{Kedge: must(Build(t.Context(), dir, without)), Dir: filepath.Join(dir, "logs"), Patience: patience, StopAt: stopAt, Progress: t.Output()}
	t.Cleanup(func() {
		if t.Failed() {
			for _, log := range must(filepath.Glob(filepath.Join(runner.Dir, "*.log"))) {
				text := must(os.ReadFile(log))
				t.Logf("the end of %s:\n%s", filepath.Base(log), text[max(0, len(text)-3000):])
			}
		}
	})
	result, err := runner.Run(t.Context(), schedule)
	if err != nil {
		t.Fatal(err)
	}
	t.Log(result)
	return result
}

func TestOneFaultOfEachKindBreaksNothing(t *testing.T) {
	schedule := Plan(1, len(mix))
	// In so short a run, every delete could otherwise overtake its create.
	schedule.Work[0][len(schedule.Work[0])-1].OnceMade = true
	result := run(t, "", "", schedule)
	if len(result.Violations) > 0 || len(result.Landed) != len(mix) || result.Removals == 0 || result.Resources == 0 {
		t.Error("want every fault to land, resources to be made and deleted, and no violation")
	}
}

func TestWithoutItsLookKedgeMakesADuplicate(t *testing.T) {
	result := run(t, "look-before-create", Duplicate, Schedule{
		Faults: []Fault{{Kind: LostReply, Target: "CreateVpc"}},
		Work:   [][]Step{{{At: time.Second, Revision: 1}, {At: 20 * time.Second, Revision: 2}}},
	})
	if !slices.ContainsFunc(result.Violations, func(v Violation) bool { return v.Verdict == Duplicate }) {
		t.Error("the checker found no duplicate")
	}
}
