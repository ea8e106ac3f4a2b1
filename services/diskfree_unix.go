//go:build linux || darwin || freebsd

package services

import "syscall"

// freeSpace returns the bytes that an unprivileged process may still write under dir.
func freeSpace(dir string) (uint64, error) {
	var stats syscall.Statfs_t
	err := syscall.Statfs(dir, &stats)
	return uint64(max(stats.Bavail, 0)) * uint64(stats.Bsize), err //nolint:unconvert // the fields' types differ between systems
}
