package cli

import (
	"cmp"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/kedge/kedge/internal/client"
	"github.com/kedge/kedge/internal/drift"
)

func freshnessCommand() *cobra.Command {
	return reportCommand("freshness", "Show how lately each kind was verified in each account and region, and at what cost", runFreshness)
}

func runFreshness(cmd *cobra.Command, api *client.Client, output outputFormat) error {
	marks, err := api.Freshness(cmd.Context())
	switch {
	case err != nil:
		return err
	case output.isData():
		return output.printData(cmd.OutOrStdout(), marks)
	case len(marks) == 0:
		printLine(cmd.ErrOrStderr(), "Nothing has been swept yet.")
	default:
		new(table).print(cmd.OutOrStdout(), freshnessRows(marks, time.Now())...)
	}
	return nil
}

func freshnessRows(marks []drift.Mark, now time.Time) [][]string {
	rows := [][]string{{"ACCOUNT", "REGION", "KIND", "RESOURCES", "SKIPPED", "CHANGED", "VERIFIED", "EVERY", "CALLS", "WHY"}}
	for _, m := range marks {
		rows = append(rows, []string{
			m.Scope.Account, cmp.Or(m.Scope.Region, "global"), m.Scope.Kind, fmt.Sprint(m.Resources), fmt.Sprint(m.Skipped), fmt.Sprint(len(m.Suspects)),
			ago(m.Verified, now), rounded(m.Reached()).String(), fmt.Sprint(m.Calls), whyThatOften(m),
		})
	}
	return rows
}

func whyThatOften(m drift.Mark) string {
	switch {
	case m.Error != "":
		return "the last sweep failed: " + m.Error
	case m.Skipped == m.Resources:
		return "none is at rest; `kedge get managed -o wide` says why"
	case m.Failed():
		return "the last sweep found too many changed to list"
	case m.OverBudget():
		return fmt.Sprintf("the call budget cannot meet the %s asked for", m.Interval)
	case m.Reached() > m.Interval:
		return fmt.Sprintf("a sweep takes longer than the %s asked for", m.Interval)
	case m.Scope.MaxStaleness != 0:
		return "a DriftPolicy asks for it"
	}
	return cmp.Or(m.Feed.Message, "the audit feed is healthy")
}

func ago(then, now time.Time) string {
	if then.IsZero() {
		return "never"
	}
	return age(then, now) + " ago"
}
