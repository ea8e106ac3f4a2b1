package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/kedge/kedge/internal/awshost"
	"github.com/kedge/kedge/internal/durable"
	"github.com/kedge/kedge/internal/insight"
	"github.com/kedge/kedge/internal/seal"
)

const kmsUsage = "wrap the new key with this AWS KMS `key`: an ARN, an id or an alias"

func keyCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "key", Short: "Make or rotate the store's encryption key", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(keyGenerateCommand(), keyRotateCommand())
	return cmd
}

func newKey(ctx context.Context, kmsKey string) ([]byte, error) {
	if kmsKey == "" {
		return seal.NewSecret(), nil
	}
	return awshost.WrapKey(ctx, kmsKey, seal.NewSecret())
}

func keyGenerateCommand() *cobra.Command {
	var kmsKey string
	cmd := &cobra.Command{
		Use:               "generate",
		Short:             "Print a new key, for --key-file",
		Example:           "  kedge key generate --kms alias/kedge >/etc/kedge/key",
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, _ []string) error {
			text, err := newKey(cmd.Context(), kmsKey)
			if err == nil {
				_, err = cmd.OutOrStdout().Write(text)
			}
			return err
		},
	}
	cmd.Flags().StringVar(&kmsKey, "kms", "", kmsUsage)
	return cmd
}

func keyRotateCommand() *cobra.Command {
	var kmsKey, file string
	cmd := &cobra.Command{
		Use:   "rotate",
		Short: "Encrypt the store with a new key while it runs",
		Long: "Encrypt the store with a new key. Every process goes on running, and needs the new key at its next start.\n" +
			"Keep a copy of the present key first: earlier backups need it, and the server overwrites <data-dir>/key.\n" +
			"If it is cut short, run it again.",
		Example:           "  kedge key rotate\n  kedge key rotate --new-key-file /etc/kedge/key.new --kms alias/kedge",
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, _ []string) error {
			server, err := connect(cmd)
			if err != nil {
				return err
			}
			text, err := keyToRotateTo(cmd.Context(), file, kmsKey)
			if err != nil {
				return err
			}
			rotation, err := server.RotateKey(cmd.Context(), insight.RotationRequest{Key: string(text), Kept: file != ""})
			if err != nil {
				return err
			}
			printRotation(cmd.OutOrStdout(), rotation, file)
			return nil
		},
	}
	cmd.Flags().StringVar(&file, "new-key-file", "", "`file` with the new key, which is made if it does not exist (default the server replaces <data-dir>/key)")
	cmd.Flags().StringVar(&kmsKey, "kms", "", kmsUsage)
	return cmd
}

func printRotation(out io.Writer, rotation insight.Rotation, file string) {
	if rotation.Already {
		printLine(out, "Nothing was rotated: the key in %s (fingerprint %s) is the store's already. For a new key, name a file that does not exist yet.", file, rotation.Fingerprint)
		return
	}
	printLine(out, "Only the key with fingerprint %s opens the store now. Earlier backups still need the old one.", rotation.Fingerprint)
	if rotation.File != "" {
		printLine(out, "The server has put it in %s. Back that up, and give it to any other process before its next start.", rotation.File)
	} else {
		printLine(out, "It is in %s. Back that up, and put it in each process's --key-file or KEDGE_KEY before its next start.", file)
	}
	if rotation.Embedded {
		printLine(out, "The password in nats-context.json changes at the server's next start.")
	}
	if len(rotation.Silent) > 0 {
		printLine(out, "These replicas did not answer: %s. One that still runs will stop; start it with the new key.", strings.Join(rotation.Silent, ", "))
	}
}

// keyToRotateTo has a new key on disk before the server hears of it, so that no crash can lose it.
func keyToRotateTo(ctx context.Context, file, kmsKey string) ([]byte, error) {
	if file == "" {
		return newKey(ctx, kmsKey)
	}
	text, err := os.ReadFile(file) //nolint:gosec // the user's own flag
	if err == nil && kmsKey != "" && !awshost.IsWrapped(text) {
		return nil, fmt.Errorf("%s has a key that is not wrapped; with --kms, name a file that does not exist yet", file)
	}
	if errors.Is(err, fs.ErrNotExist) {
		if text, err = newKey(ctx, kmsKey); err != nil {
			return nil, err
		}
		err = createSynced(file, text)
	}
	if err != nil {
		return nil, fmt.Errorf("--new-key-file: %w", err)
	}
	return text, nil
}

func createSynced(path string, content []byte) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600) //nolint:gosec // the user's own flag
	if err != nil {
		return err
	}
	_, err = file.Write(content)
	if err := cmp.Or(err, file.Sync(), file.Close()); err != nil {
		return err
	}
	return durable.SyncFolder(filepath.Dir(path))
}
