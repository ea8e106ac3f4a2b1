package cli

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/kedge/kedge/executors"
	"github.com/kedge/kedge/internal/client"
	"github.com/kedge/kedge/internal/manifest"
)

func feedCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "feed",
		Short: "Work with clouds' audit events",
		Args:  cobra.NoArgs,
		RunE:  func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(&cobra.Command{
		Use:   "decode FILE",
		Short: "Show what kedge makes of an audit event",
		Long: "Print, as a JSON array, each audit event in FILE (- is standard input): the resources that it\n" +
			"names, its actor, and whether it causes a read. This needs no server.",
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) != 1 {
				return usageError(cmd, "name one file, or - for standard input")
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			message, err := readMessage(args[0], cmd.InOrStdin())
			if err != nil {
				return err
			}
			events, err := decodeMessage(providers(), message)
			if err != nil {
				return fmt.Errorf("%s: %w", args[0], err)
			}
			return printJSON(cmd.OutOrStdout(), events)
		},
	}, &cobra.Command{
		Use:   "set-aside AUDITFEED",
		Short: "Print, as JSON, the latest messages from a feed that were no audit events",
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			api, err := client.Open(kubeconfigPath(cmd))
			if err != nil {
				return err
			}
			messages, err := api.SetAside(cmd.Context(), args[0])
			if err != nil {
				return err
			}
			return printJSON(cmd.OutOrStdout(), messages)
		},
	})
	return cmd
}

func readMessage(path string, source io.Reader) ([]byte, error) {
	if path != "-" {
		file, err := os.Open(path)
		if err != nil {
			return nil, err
		}
		defer file.Close()
		source = file
	}
	message, err := io.ReadAll(io.LimitReader(transform.NewReader(source, unicode.BOMOverride(transform.Nop)), manifest.MaxBytes+1))
	if len(message) > manifest.MaxBytes {
		return nil, fmt.Errorf("%s: is larger than %d MiB", path, manifest.MaxBytes>>20)
	}
	return message, err
}

// decodeMessage takes the word of the first cloud that can read the message.
func decodeMessage(clouds []executors.Provider, message []byte) ([]executors.AuditEvent, error) {
	var refusals []error
	for _, cloud := range clouds {
		if cloud.DecodeEvents == nil {
			continue
		}
		events, err := cloud.DecodeEvents(message)
		if err == nil {
			return append([]executors.AuditEvent{}, events...), nil
		}
		refusals = append(refusals, fmt.Errorf("%s: %w", cloud.Name, err))
	}
	syntax, broken := errors.AsType[*json.SyntaxError](json.Unmarshal(message, new(any)))
	if broken && len(bytes.TrimSpace(message)) > 0 {
		return nil, fmt.Errorf("line %d is not valid JSON: %w", 1+bytes.Count(message[:max(syntax.Offset-1, 0)], []byte("\n")), syntax)
	}
	return nil, errors.Join(refusals...)
}
