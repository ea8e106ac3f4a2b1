package cli

import (
	"errors"
	"io"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/kedge/kedge/internal/awshost"
	"github.com/kedge/kedge/services"
)

func restoreCommand() *cobra.Command {
	var (
		config  services.Config
		keyFile string
	)
	cmd := &cobra.Command{
		Use:   "restore FILE",
		Short: "Fill an empty installation from a backup",
		Long: "Run it before any server, with the --data-dir or --nats and the key that the servers will have.\n" +
			"They then change nothing in any cloud until `kedge resume`. FILE may be s3://BUCKET/KEY.",
		Example: "  kedge restore kedge.db --key-file /etc/kedge/key --data-dir /var/lib/kedge",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if err := setStore(cmd, &config, keyFile); err != nil {
				return err
			}
			pace := newPace(cmd)
			restore := func(path string) error {
				taken, err := services.Restore(cmd.Context(), config, path, func(done, total int) { pace.show("%d of %d values", done, total) })
				if err == nil {
					printLine(cmd.OutOrStdout(), "The store is as it was at %s. See that the old installation is stopped, start `kedge serve`, and then run `kedge resume`.", taken.Format(time.RFC3339))
				}
				return err
			}
			if !inS3(args[0]) {
				return restore(args[0])
			}
			return withTemporary(func(to io.Writer) error {
				folder, name := splitPlace(args[0])
				bucket, err := awshost.OpenBackupFolder(cmd.Context(), folder)
				if err != nil {
					return err
				}
				content, err := bucket.Get(cmd.Context(), name)
				if err != nil {
					return err
				}
				_, err = io.Copy(io.MultiWriter(to, &byteProgress{pace: pace}), content)
				return errors.Join(err, content.Close())
			}, func(file *os.File) error { return restore(file.Name()) })
		},
	}
	addStoreFlags(cmd, &config, &keyFile)
	return cmd
}
