package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/kube-openapi/pkg/validation/strfmt"

	"github.com/kedge/kedge/internal/client"
	"github.com/kedge/kedge/internal/digest"
	"github.com/kedge/kedge/internal/drift"
)

const reconnectPause = time.Second

// followDrift prints each record as it is made and as it changes, and outlasts a restart of the server.
func followDrift(cmd *cobra.Command, api *client.Client, query client.DriftQuery, output outputFormat) error {
	out, rows, printed := cmd.OutOrStdout(), new(table), map[string]string{}
	show := func(record drift.Record) {
		// A new connection starts with what was printed already.
		version := digest.Of(record)
		if printed[record.ID] == version {
			return
		}
		switch output.value {
		case "json":
			_ = json.NewEncoder(out).Encode(record) // it came from JSON
		case "yaml":
			fmt.Fprintln(out, "---")
			_ = output.printData(out, record)
		default:
			rows.print(out, driftRows([]drift.Record{record}, time.Now())[min(len(printed), 1):]...)
		}
		printed[record.ID] = version
	}
	if _, err := api.Drift(cmd.Context(), client.DriftQuery{Limit: 1}); err != nil {
		return err
	}
	for away := false; ; away = true {
		err := api.FollowDrift(cmd.Context(), query, func(record drift.Record) {
			away = false
			show(record)
		})
		if cmd.Context().Err() != nil {
			return nil
		}
		if !errors.Is(err, client.ErrUnreachable) {
			return err
		}
		if !away {
			printLine(cmd.ErrOrStderr(), "The server is away; waiting for it.")
		}
		time.Sleep(reconnectPause)
		// A restart may have moved it to another port.
		if reopened, err := client.Open(kubeconfigPath(cmd)); err == nil {
			api = reopened
		}
	}
}

// timeFlag is a time, given as one or as how long ago it was.
type timeFlag struct{ at *time.Time }

func (f timeFlag) Type() string { return "time" }

func (f timeFlag) String() string {
	if f.at.IsZero() {
		return ""
	}
	return f.at.Format(time.RFC3339)
}

func (f timeFlag) Set(text string) (err error) {
	if elapsed, err := strfmt.ParseDuration(text); err == nil && !strings.Contains(text, "-") {
		*f.at = time.Now().Add(-elapsed)
		return nil
	}
	if *f.at, err = time.Parse(time.RFC3339, text); err != nil {
		if *f.at, err = time.ParseInLocation(time.DateOnly, text, time.Local); err != nil {
			return errors.New("write how long ago, as in 90m or 7d, or a date, or a time such as 2026-01-31T08:00:00Z")
		}
	}
	return nil
}
