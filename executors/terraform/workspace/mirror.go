package workspace

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
)

const platform = runtime.GOOS + "_" + runtime.GOARCH

var plainBinary = regexp.MustCompile(`^terraform-provider-([a-z0-9-]+)_v(\d+\.\d+\.\d+(?:-[\w.]+)?)(?:_x\d+)?(?:\.exe)?$`)

// address names a provider.
type address struct{ host, namespace, kind string }

// mirrored is one file of a provider in the operator's folder.
type mirrored struct {
	// of has no host or namespace for a plain binary.
	of address
	// Path is where it is, and place is where a mirror has it, under the provider's address.
	Path  string
	place string
}

// readMirror takes a mirror's unpacked and packed layouts, and binaries with their releases' names.
func readMirror(dir string) (files []mirrored, err error) {
	if dir == "" {
		return nil, nil
	}
	if dir, err = filepath.Abs(dir); err != nil {
		return nil, err
	}
	for _, pattern := range []string{"terraform-provider-*", "*/*/*/*/" + platform + "/*", "*/*/*/terraform-provider-*_" + platform + ".zip"} {
		names, _ := fs.Glob(os.DirFS(dir), pattern) // the patterns are well formed
		for _, name := range names {
			file := mirrored{Path: filepath.Join(dir, name)}
			if parts := strings.SplitN(name, "/", 4); len(parts) == 4 {
				file.of, file.place = address{parts[0], parts[1], parts[2]}, parts[3]
			} else if parts := plainBinary.FindStringSubmatch(name); parts != nil {
				file.of, file.place = address{kind: parts[1]}, path.Join(parts[2], platform, name)
			} else {
				continue
			}
			files = append(files, file)
		}
	}
	return files, nil
}

// filesOf takes a provider from under another host if it must, since OpenTofu and Terraform fill
// in different ones for the same short address.
func filesOf(files []mirrored, wanted address) []mirrored {
	for _, matches := range []func(address) bool{
		func(of address) bool { return of == wanted },
		func(of address) bool { return of.namespace == wanted.namespace && of.kind == wanted.kind },
		func(of address) bool { return of == address{kind: wanted.kind} },
	} {
		if at := slices.IndexFunc(files, func(file mirrored) bool { return matches(file.of) }); at >= 0 {
			return slices.DeleteFunc(slices.Clone(files), func(file mirrored) bool { return file.of != files[at].of })
		}
	}
	return nil
}

// addressesIn returns the providers that some text names, bar the program's own.
func addressesIn(naming string) (named []address) {
	for _, parts := range providerAddress.FindAllStringSubmatch(naming, -1) {
		if one := (address{parts[1], parts[2], parts[3]}); one.namespace != "builtin" && filepath.IsLocal(one.host) {
			named = append(named, one)
		}
	}
	return named
}

func hasAll(files []mirrored, naming string) bool {
	return !slices.ContainsFunc(addressesIn(naming), func(wanted address) bool { return len(filesOf(files, wanted)) == 0 })
}

// linkProviders makes a mirror of just the providers that some text names, under the very addresses that it uses.
func linkProviders(into string, files []mirrored, naming string) error {
	for _, wanted := range addressesIn(naming) {
		found := filesOf(files, wanted)
		if len(found) == 0 {
			return refusedf("the provider %s/%s is not in the server's --terraform-providers folder; put it there with `tofu providers mirror DIR`, or as terraform-provider-%[2]s_vVERSION", wanted.namespace, wanted.kind)
		}
		for _, file := range found {
			link := filepath.Join(into, wanted.host, wanted.namespace, wanted.kind, file.place)
			if err := os.MkdirAll(filepath.Dir(link), 0o700); err != nil {
				return err
			}
			if err := os.Symlink(file.Path, link); err != nil && !errors.Is(err, fs.ErrExist) {
				return err
			}
		}
	}
	return os.MkdirAll(into, 0o700)
}
