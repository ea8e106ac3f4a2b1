// Package durable makes changes to files outlast a power cut.
package durable

import (
	"cmp"
	"os"
	"runtime"
)

// SyncFolder puts on disk the names that were made or renamed in a folder. On Windows, which
// refuses to flush a folder that was opened for reading, it does nothing.
func SyncFolder(path string) error {
	if runtime.GOOS == "windows" {
		return nil
	}
	folder, err := os.Open(path)
	if err != nil {
		return err
	}
	return cmp.Or(folder.Sync(), folder.Close())
}
