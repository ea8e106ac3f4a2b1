package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/kedge/kedge/internal/awshost"
	"github.com/kedge/kedge/internal/client"
	"github.com/kedge/kedge/internal/store/backup"
	"github.com/kedge/kedge/services"
)

func backupCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "backup FILE",
		Short: "Copy the running server's store to one file",
		Long: "The file is encrypted as the store is, and is of no use without the key. FILE may be s3://BUCKET/KEY.\n" +
			"For a schedule, see --backup-to in `kedge serve --help`.",
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			api, err := client.Open(kubeconfigPath(cmd))
			if err != nil {
				return err
			}
			folder, name := splitPlace(args[0])
			var place services.Backups
			if existing, err := os.Stat(args[0]); name == "" || err == nil && existing.IsDir() {
				return usageError(cmd, "name a file, and not a folder")
			} else if err := setPlace(cmd.Context(), &place, folder); err != nil {
				return err
			}
			return withTemporary(func(to io.Writer) error {
				return api.Backup(cmd.Context(), io.MultiWriter(to, &byteProgress{pace: newPace(cmd)}))
			}, func(file *os.File) error {
				checked, err := backup.Open(file.Name())
				if err != nil {
					return fmt.Errorf("the backup did not arrive whole, so %s is as it was: %w", args[0], err)
				}
				if err := errors.Join(checked.Close(), place.Place.Put(cmd.Context(), name, file)); err != nil {
					return err
				}
				printLine(cmd.OutOrStdout(), "%s holds the store as of %s. Restoring it takes the key, so keep that too, apart from it.", args[0], checked.Taken.Format(time.RFC3339))
				if checked.Waiting > 0 {
					printLine(cmd.ErrOrStderr(), "%d published claims had not been taken in yet, and are not in it.", checked.Waiting)
				}
				return nil
			})
		},
	}
}

func inS3(place string) bool { return strings.HasPrefix(place, "s3://") }

func splitPlace(file string) (folder, name string) {
	if inS3(file) {
		return path.Split(file)
	}
	folder, name = filepath.Split(file)
	return filepath.Clean(folder), name
}

// setPlace takes a folder on a disk, or s3://BUCKET/PREFIX.
func setPlace(ctx context.Context, backups *services.Backups, folder string) (err error) {
	if backups.Place = backup.Folder(folder); inS3(folder) {
		backups.Place, err = awshost.OpenBackupFolder(ctx, folder)
	}
	return err
}

// withTemporary has a file filled, and then used from its start.
func withTemporary(fill func(io.Writer) error, use func(*os.File) error) error {
	file, err := os.CreateTemp("", "kedge-backup-")
	if err != nil {
		return err
	}
	defer func() { _, _ = file.Close(), os.Remove(file.Name()) }()
	if err := fill(file); err != nil {
		return err
	}
	if _, err := file.Seek(0, io.SeekStart); err != nil {
		return err
	}
	return use(file)
}
