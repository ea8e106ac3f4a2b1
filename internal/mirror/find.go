// Package mirror finds Terraform providers in a folder, and installs them there from a registry.
package mirror

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"

	"github.com/Masterminds/semver/v3"
)

const platform = runtime.GOOS + "_" + runtime.GOARCH

var (
	// A name may end in the protocol's version, as in terraform-provider-aws_v6.46.0_x5.
	binaryName   = regexp.MustCompile(`^terraform-provider-([a-z0-9][a-z0-9-]*)(?:_v?([0-9][^_]*?))?(?:_x[0-9]+)?(?:\.exe)?$`)
	platformName = regexp.MustCompile(`^(darwin|freebsd|linux|openbsd|solaris|windows)_[a-z0-9]+$`)
)

// Binary is a provider's program.
type Binary struct {
	// Name is the provider's own, such as "aws". Version is empty if nothing says it.
	Name, Version, Path string
}

// Find returns the latest version of each provider in a folder, in order of name. They may lie in
// the folder itself, or under HOST/NAMESPACE/NAME/VERSION/OS_ARCH as in an unpacked mirror.
func Find(dir string) ([]Binary, error) {
	if dir == "" {
		return nil, nil
	}
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	if _, err := os.ReadDir(dir); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var found []Binary
	for _, pattern := range []string{"terraform-provider-*", "*/*/*/*/*/terraform-provider-*"} {
		paths, _ := fs.Glob(os.DirFS(dir), pattern) // the patterns are well formed
		for _, path := range paths {
			if binary, ok := identify(filepath.Join(dir, path)); ok {
				found = append(found, binary)
			}
		}
	}
	slices.SortStableFunc(found, func(a, b Binary) int { return cmp.Or(cmp.Compare(a.Name, b.Name), b.version().Compare(a.version())) })
	return slices.CompactFunc(found, func(a, b Binary) bool { return a.Name == b.Name }), nil
}

func identify(path string) (Binary, bool) {
	parts, folder := binaryName.FindStringSubmatch(filepath.Base(path)), filepath.Dir(path)
	if info, err := os.Stat(path); parts == nil || err != nil || !info.Mode().IsRegular() || filepath.Ext(path) == ".zip" {
		return Binary{}, false
	}
	binary := Binary{Name: parts[1], Version: parts[2], Path: path}
	if platformName.MatchString(filepath.Base(folder)) {
		binary.Version = cmp.Or(binary.Version, filepath.Base(filepath.Dir(folder)))
		return binary, filepath.Base(folder) == platform
	}
	return binary, true
}

func (b Binary) version() *semver.Version {
	if version, err := semver.NewVersion(b.Version); err == nil {
		return version
	}
	return semver.New(0, 0, 0, "", "")
}
