package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/kedge/kedge/events"
	"github.com/kedge/kedge/internal/client"
	"github.com/kedge/kedge/internal/drift"
	"github.com/kedge/kedge/internal/mask"
)

// maxShownValue keeps a policy document from filling the screen. The JSON has it whole.
const maxShownValue = 120

var driftStatuses = []drift.Status{drift.Open, drift.Repaired, drift.Resolved, drift.Recorded, drift.Held}

func driftCommand() *cobra.Command {
	var (
		query  client.DriftQuery
		follow bool
	)
	cmd := reportCommand("drift", "List the changes made behind kedge's back, newest first", func(cmd *cobra.Command, api *client.Client, output outputFormat) error {
		if query.Status != "" && !slices.Contains(driftStatuses, drift.Status(query.Status)) {
			return usageError(cmd, "there is no status %q; choose from %v", query.Status, driftStatuses)
		}
		var unknownKind error
		if query.Kind != "" {
			resources, err := api.Discover(cmd.Context())
			if err != nil {
				return err
			}
			query.Kind, unknownKind = recordedKind(resources, query.Kind)
		}
		if follow {
			return followDrift(cmd, api, query, output)
		}
		records, err := api.Drift(cmd.Context(), query)
		switch {
		case err != nil:
			return err
		case output.isData():
			return output.printData(cmd.OutOrStdout(), records)
		case len(records) == 0 && unknownKind != nil:
			return unknownKind
		case len(records) == 0 && query != client.DriftQuery{Limit: query.Limit}:
			printLine(cmd.ErrOrStderr(), "No drift matches.")
		case len(records) == 0:
			printLine(cmd.ErrOrStderr(), "No drift has been recorded.")
		default:
			new(table).print(cmd.OutOrStdout(), driftRows(records, time.Now())...)
		}
		return nil
	})
	cmd.Flags().StringVarP(&query.Namespace, "namespace", "n", "", "show only this `namespace`, with what its claims made (default all)")
	cmd.Flags().IntVar(&query.Limit, "limit", 0, "show at most this many records")
	cmd.Flags().StringVar(&query.Kind, "kind", "", "show only this `kind`, as in Instance or Instance.rds")
	cmd.Flags().StringVar(&query.Name, "name", "", "show only objects of this `name`")
	cmd.Flags().StringVar(&query.Actor, "actor", "", "show only changes whose actor has this `text` in it")
	cmd.Flags().StringVar(&query.Status, "status", "", fmt.Sprintf("show only this `status`, of %v", driftStatuses))
	cmd.Flags().Var(timeFlag{&query.Since}, "since", "show only what was found since then: 90m, 7d, 2026-01-31 or 2026-01-31T08:00:00Z")
	cmd.Flags().Var(timeFlag{&query.Until}, "until", "show only what was found before then")
	cmd.Flags().BoolVarP(&follow, "follow", "f", false, "print the oldest first, and go on with each record as it is made or changes")
	return cmd
}

// recordedKind turns a plural or a short name into the kind as records have it. Records can outlast
// their kind, so an unknown one is returned as it is, beside the error.
func recordedKind(resources client.Resources, name string) (string, error) {
	matches, err := resources.Match(name)
	if err != nil {
		return name, err
	}
	if len(matches) == 0 || slices.ContainsFunc(matches, func(other *client.Resource) bool { return other.Kind != matches[0].Kind }) {
		return name, fmt.Errorf("--kind takes one kind, as in Instance or Instance.rds, and %q is not one", name)
	}
	if _, group, grouped := strings.Cut(name, "."); grouped {
		return matches[0].Kind + "." + group, nil
	}
	return matches[0].Kind, nil
}

// driftRows gives each record one row, and one more for each further change.
func driftRows(records []drift.Record, now time.Time) [][]string {
	rows := [][]string{{"AGE", "OBJECT", "ACTOR", "FOUND BY", "STATUS", "CHANGE"}}
	for _, r := range records {
		lead := []string{age(r.DetectedAt, now), objectTitle(r.Object), cmp.Or(r.Actor, "unknown"), foundBy(r), driftStatus(r)}
		lines := changeLines(r.Fields)
		if r.DataLost {
			lines = append(lines, "ITS DATA IS GONE")
		}
		if r.Hold != nil {
			lines = append(lines, "held "+r.Hold.String())
		}
		rows = append(rows, hangingRows(lead, lines)...)
	}
	return rows
}

func objectTitle(ref events.ObjectRef) string {
	return strings.TrimPrefix(ref.Namespace+"/"+ref.Kind+"/"+ref.Name, "/")
}

func foundBy(r drift.Record) string {
	if r.ChangedAt.IsZero() {
		return string(r.FoundBy)
	}
	return fmt.Sprintf("%s after %s", r.FoundBy, span(r.ChangedAt, r.DetectedAt))
}

func driftStatus(r drift.Record) string {
	if r.Status != drift.Repaired || r.RepairedAt.IsZero() {
		return string(r.Status)
	}
	return fmt.Sprintf("%s in %s", r.Status, span(r.DetectedAt, r.RepairedAt))
}

// span is never negative, though a cloud's clock may be ahead of ours.
func span(from, to time.Time) time.Duration { return rounded(max(to.Sub(from), 0)) }

func rounded(elapsed time.Duration) time.Duration {
	if elapsed < time.Second {
		return elapsed.Round(time.Millisecond)
	}
	return elapsed.Round(100 * time.Millisecond)
}

func changeLines(changes []drift.Change) []string {
	var lines []string
	for _, change := range changes {
		field := change.Field
		if change.Undeclared {
			field += " (undeclared)"
		}
		added, removed := change.Items()
		for _, item := range added {
			lines = append(lines, field+": added "+maskedValue(change.Field, item))
		}
		for _, item := range removed {
			lines = append(lines, field+": removed "+maskedValue(change.Field, item))
		}
		if change.Field == drift.Existence {
			lines = append(lines, "deleted from the cloud")
		} else if len(added)+len(removed) == 0 {
			lines = append(lines, fmt.Sprintf("%s: %s → %s", field, maskedValue(change.Field, change.Declared), maskedValue(change.Field, change.Actual)))
		}
	}
	return lines
}

func maskedValue(field string, value any) string { return shownValue(mask.Value(field, value)) }

func shownValue(value any) string {
	text := []rune(drift.Show(value))
	if len(text) > maxShownValue {
		return string(text[:maxShownValue]) + "…"
	}
	return string(text)
}
