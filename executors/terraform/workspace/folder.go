package workspace

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/kedge/kedge/internal/digest"
	"github.com/kedge/kedge/internal/tfmodule"
)

const (
	// memoryDir is where Linux has files that are never written to a disk.
	memoryDir     = "/dev/shm"
	privatePrefix = "kedge-run-"
	lockFile      = ".terraform.lock.hcl"
	// unusedFor is how long a folder stays after its last run. Its Workspace may have moved, or been orphaned.
	unusedFor = 7 * 24 * time.Hour
)

// folder is one Workspace's working folder. Its path never changes, since modules put it in resources.
//
//	module/     the module's files, and any that it writes
//	data/       providers and called modules
//	providers/  links to the operator's providers
//	home/       the program's HOME
//	private     a link to the files that hold secrets, during a run
//	laid.json   what init was last run on
type folder struct {
	path string
	lock *flock.Flock
	// links lead into the private files.
	links   []string
	discard bool
}

// laid is what has been put in a folder. Like all there it is only a cache, so it needs no version.
type laid struct {
	Stamp string   `json:"stamp"`
	Files []string `json:"files"`
}

func folderAt(path string) *folder {
	return &folder{path: path, lock: flock.New(filepath.Join(path, "lock"))}
}

func openFolder(ctx context.Context, parent, id string) (*folder, error) {
	if parent == "" {
		return nil, errors.New("the server has no folder to run modules in")
	}
	path, err := filepath.Abs(filepath.Join(parent, digest.Of(id)))
	if err != nil {
		return nil, err
	}
	f := folderAt(path)
	if err := errors.Join(os.MkdirAll(f.at("home"), 0o700), os.MkdirAll(f.at("module"), 0o700)); err != nil {
		return nil, err
	}
	if _, err := f.lock.TryLockContext(ctx, 50*time.Millisecond); err != nil {
		return nil, err
	}
	f.removePrivate()
	private, err := os.MkdirTemp(memoryDir, privatePrefix)
	if err != nil {
		private, err = os.MkdirTemp(f.path, privatePrefix)
	}
	if err == nil {
		err = os.Symlink(private, f.at("private"))
	}
	if err != nil {
		f.close()
		return nil, err
	}
	return f, nil
}

func (f *folder) at(names ...string) string {
	return filepath.Join(append([]string{f.path}, names...)...)
}

func (f *folder) close() {
	for _, link := range f.links {
		_ = os.Remove(link)
	}
	if f.removePrivate(); f.discard {
		_ = os.RemoveAll(f.path)
	}
	_ = f.lock.Close()
}

func (f *folder) removePrivate() {
	if private, err := os.Readlink(f.at("private")); err == nil {
		if strings.HasPrefix(filepath.Base(private), privatePrefix) {
			_ = os.RemoveAll(private)
		}
		_ = os.Remove(f.at("private"))
	}
}

// writePrivate returns the path of a file that lasts only as long as the run.
func (f *folder) writePrivate(name, text string) (string, error) {
	path := f.at("private", name)
	return path, os.WriteFile(path, []byte(text), 0o600)
}

// linkPrivate has such a file appear at another path.
func (f *folder) linkPrivate(link, text string) error {
	target, err := f.writePrivate(digest.Of(link), text)
	_ = os.Remove(link)
	f.links = append(f.links, link)
	return errors.Join(err, os.MkdirAll(filepath.Dir(link), 0o700), os.Symlink(target, link))
}

func (f *folder) laid() (last laid) {
	text, _ := os.ReadFile(f.at("laid.json"))
	_ = json.Unmarshal(text, &last)
	return last
}

func (f *folder) noteLaid(now laid) error {
	text, _ := json.Marshal(now)
	return os.WriteFile(f.at("laid.json"), text, 0o600)
}

// holds reports whether the files are still as they were laid. With one missing, a plan would
// destroy what that declares. The lock file is init's to change.
func (f *folder) holds(files tfmodule.Files) bool {
	for name, file := range files {
		if found, err := os.ReadFile(f.at("module", name)); err != nil || filepath.Base(name) != lockFile && !bytes.Equal(found, file.Data) {
			return false
		}
	}
	return true
}

// lay puts files in place of the last ones, and of others that runs have made from those. What the
// module itself has written stays.
func (f *folder) lay(files tfmodule.Files, derived ...string) (laid, error) {
	root, err := os.OpenRoot(f.at("module"))
	if err != nil {
		return laid{}, err
	}
	defer func() { _ = root.Close() }()
	for _, name := range append(f.laid().Files, derived...) {
		if err := root.Remove(name); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return laid{}, err
		}
	}
	now := laid{Files: append(slices.Sorted(maps.Keys(files)), derived...)}
	err = errors.Join(f.noteLaid(now), os.RemoveAll(f.at("providers")), os.RemoveAll(f.at("data", "modules")), os.RemoveAll(f.at("data", localStateFile)))
	for name, file := range files {
		mode := fs.FileMode(0o600)
		if file.Executable {
			mode = 0o700
		}
		if err == nil {
			err = errors.Join(root.MkdirAll(filepath.Dir(name), 0o700), root.WriteFile(name, file.Data, mode))
		}
	}
	return now, err
}

// tidyFolders removes the secrets that a crash has left, and the folders that are no longer used.
func tidyFolders(parent string) {
	entries, _ := os.ReadDir(parent)
	for _, entry := range entries {
		f := folderAt(filepath.Join(parent, entry.Name()))
		info, err := entry.Info()
		if _, notOurs := os.Stat(f.lock.Path()); err != nil || notOurs != nil {
			continue
		}
		if free, _ := f.lock.TryLock(); free {
			f.discard = time.Since(info.ModTime()) > unusedFor
			f.close()
		}
	}
}
