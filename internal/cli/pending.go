package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/kedge/kedge/events"
	"github.com/kedge/kedge/internal/client"
	"github.com/kedge/kedge/internal/drift"
	"github.com/kedge/kedge/internal/object"
)

// pendingWrite is one entry of `kedge pending`.
type pendingWrite struct {
	Object       events.ObjectRef `json:"object"`
	ExternalName string           `json:"externalName,omitempty"`
	drift.Write
}

func pendingCommand() *cobra.Command {
	return reportCommand("pending", "List all that a server would write to the cloud, but for --observe-only or a restore", runPending)
}

func runPending(cmd *cobra.Command, api *client.Client, output outputFormat) error {
	writes, unchecked := []pendingWrite{}, 0
	err := eachManaged(cmd.Context(), api, func(ref events.ObjectRef, o *object.Object) {
		write, _ := object.Decode[drift.Write](o, "status", drift.WouldWriteField) // only an executor writes it
		if write.Action != "" {
			writes = append(writes, pendingWrite{ref, object.Annotation(o, object.ExternalNameAnnotation), write})
		} else if !object.Holds(o, object.Synced) {
			unchecked++
		}
	})
	if err != nil {
		return err
	}
	if unchecked > 0 {
		printLine(cmd.ErrOrStderr(), "%d more are not synced, and may need writes too; see `kedge get managed -A -o wide`.", unchecked)
	}
	switch {
	case output.isData():
		return output.printData(cmd.OutOrStdout(), writes)
	case len(writes) == 0:
		printLine(cmd.ErrOrStderr(), "No write is being withheld.")
	default:
		new(table).print(cmd.OutOrStdout(), pendingRows(writes)...)
	}
	return nil
}

func pendingRows(writes []pendingWrite) [][]string {
	rows := [][]string{{"OBJECT", "EXTERNAL-NAME", "ACTION", "CHANGE"}}
	for _, write := range writes {
		var lines []string
		if write.Behind != "" {
			lines = append(lines, "("+write.Behind+")")
		}
		for _, change := range write.Fields {
			lines = append(lines, writeLines(change)...)
		}
		rows = append(rows, hangingRows([]string{objectTitle(write.Object), write.ExternalName, write.Action}, lines)...)
	}
	return rows
}

// writeLines reads from the cloud's value to the one that would be written.
func writeLines(change drift.Change) (lines []string) {
	surplus, lacking := change.Items()
	for _, item := range surplus {
		lines = append(lines, change.Field+": remove "+maskedValue(change.Field, item))
	}
	for _, item := range lacking {
		lines = append(lines, change.Field+": add "+maskedValue(change.Field, item))
	}
	switch {
	case len(lines) > 0:
		return lines
	case change.Actual == nil && change.Declared == nil:
		return []string{change.Field + ": a new value, which is secret"}
	}
	return []string{fmt.Sprintf("%s: %s → %s", change.Field, maskedValue(change.Field, change.Actual), maskedValue(change.Field, change.Declared))}
}
