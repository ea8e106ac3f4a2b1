package rig

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

var history = regexp.MustCompile(`/(KV_kedge-drift|KEDGE_EVENTS)/|^traces\.db$`)

// Footprint is what a process holds. Disk is its data folder in MiB, and History the part of that
// which is kept for a time by design.
type Footprint struct {
	Memory
	Goroutines, Disk, History float64
}

// Footprint works only on Linux.
func (p *Process) Footprint(ctx context.Context) (f Footprint, err error) {
	if f.Memory, err = p.Memory(); err != nil {
		return f, err
	}
	token, err := os.ReadFile(filepath.Join(p.Dir, "metrics-token"))
	if err != nil {
		return f, err
	}
	metrics, err := p.read(ctx, "/metrics", strings.TrimSpace(string(token)))
	if err != nil {
		return f, err
	}
	_, count, _ := strings.Cut(string(metrics), "\ngo_goroutines ")
	if _, err := fmt.Sscan(count, &f.Goroutines); err != nil {
		return f, fmt.Errorf("read go_goroutines: %w", err)
	}
	err = fs.WalkDir(os.DirFS(p.Dir), ".", func(path string, entry fs.DirEntry, err error) error {
		var info fs.FileInfo
		if err == nil {
			info, err = entry.Info()
		}
		if errors.Is(err, fs.ErrNotExist) {
			return nil // NATS has just compacted it away
		} else if err != nil {
			return err
		}
		size := float64(info.Size()) / (1 << 20)
		if f.Disk += size; history.MatchString(path) {
			f.History += size
		}
		return nil
	})
	return f, err
}
