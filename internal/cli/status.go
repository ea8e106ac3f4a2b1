package cli

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/kedge/kedge/internal/checkup"
	"github.com/kedge/kedge/internal/client"
	"github.com/kedge/kedge/internal/insight"
	"github.com/kedge/kedge/internal/object"
)

const shownBudgets = 5

func statusCommand() *cobra.Command {
	return reportCommand("status", "Sum up the installation, with what needs attention first", func(cmd *cobra.Command, api *client.Client, output outputFormat) error {
		status, err := api.Status(cmd.Context())
		switch {
		case err != nil:
			return err
		case output.isData():
			return output.printData(cmd.OutOrStdout(), status)
		}
		printStatus(cmd.OutOrStdout(), status, time.Now())
		return nil
	})
}

func printStatus(w io.Writer, status insight.Status, now time.Time) {
	drifts := map[string]int{}
	for _, hour := range status.Drift {
		for outcome, count := range hour.Counts {
			drifts[string(outcome)] += count
		}
	}
	summary := [][]string{
		{"Installation:", status.InstallationID + ", on kedge " + status.Version},
		{"Claims:", tally(status.Counts["claim"])}, {"Composites:", tally(status.Counts["composite"])}, {"Resources:", tally(status.Counts["managed"])},
		{"Drift in 24h:", tally(drifts)},
	}
	if status.Restoring {
		summary = append(summary, []string{"Restored:", "kedge only observes; `kedge resume` shows what it would change"})
	}
	if !status.BrakeEngagedAt.IsZero() {
		summary = append(summary, []string{"Brake:", "ON since " + ago(status.BrakeEngagedAt, now) + "; `kedge brake` lists what it holds back"})
	}
	new(table).print(w, summary...)
	printSection(w, "Needs attention", attentionRows(status))
	printSection(w, "Paused calls", rowsOf(status.Breakers, "CLOUD SERVICE CONFIG STATE REPLICA", func(b insight.Breaker) []string {
		return []string{b.Cloud, b.Service, b.Config, b.State, b.Replica}
	}))
	printSection(w, "Freshness", rowsOf(status.Freshness, "CLOUD ACCOUNT REGION RESOURCES UNVERIFIED OLDEST FEED", func(f insight.Freshness) []string {
		return []string{f.Cloud, f.Account, cmp.Or(f.Region, "all"), fmt.Sprint(f.Resources), fmt.Sprint(f.Unverified), ago(f.Oldest, now), cmp.Or(f.Error, f.Feed.Reason)}
	}))
	printSection(w, "Audit feeds", rowsOf(status.Feeds, "NAME CLOUD STATE", func(f checkup.Feed) []string {
		return []string{f.Name, f.Cloud, cmp.Or(f.Ready.Message, f.Healthy.Message, f.Healthy.Reason, "not yet read")}
	}))
	printSection(w, "Fullest budgets, over the last minute", rowsOf(status.Budgets[:min(len(status.Budgets), shownBudgets)], "CLOUD SCOPE CALLS ALLOWED THROTTLED", func(b insight.Budget) []string {
		return []string{b.Cloud, b.Scope, fmt.Sprint(b.Calls), fmt.Sprintf("%.0f", b.Allowed), fmt.Sprint(b.Throttled)}
	}))
	printSection(w, "Replicas", rowsOf(status.Replicas, "ROLE NAME SHARDS BACKLOG", func(r insight.Replica) []string {
		if r.Silent {
			return []string{r.Role, r.Name, fmt.Sprint(r.Shards), "it does not answer"}
		}
		return []string{r.Role, r.Name, fmt.Sprint(r.Shards), fmt.Sprint(r.Backlog)}
	}))
}

// rowsOf returns nothing, not even the header's words, for no items.
func rowsOf[T any](items []T, header string, row func(T) []string) (rows [][]string) {
	if len(items) > 0 {
		rows = append(rows, strings.Fields(header))
	}
	for _, item := range items {
		rows = append(rows, row(item))
	}
	return rows
}

// tally puts the commonest first.
func tally(counts map[string]int) string {
	var parts []string
	for _, name := range slices.SortedFunc(maps.Keys(counts), func(a, b string) int { return cmp.Or(counts[b]-counts[a], strings.Compare(a, b)) }) {
		parts = append(parts, fmt.Sprint(counts[name], " ", name))
	}
	return cmp.Or(strings.Join(parts, ", "), "none")
}

func attentionRows(status insight.Status) (rows [][]string) {
	for _, row := range status.Attention {
		var lines []string
		if row.State != object.Well.String() {
			lines = append(lines, object.Standing{Word: row.Word, Message: row.Message}.String())
		}
		for _, alarm := range object.Alarms {
			if message, raised := row.Alarms[alarm]; raised {
				lines = append(lines, alarm+": "+message)
			}
		}
		rows = append(rows, hangingRows([]string{row.Key.String()}, lines)...)
	}
	if more := status.NeedingAttention - len(status.Attention); more > 0 {
		rows = append(rows, []string{fmt.Sprintf("and %d more", more)})
	}
	return rows
}
