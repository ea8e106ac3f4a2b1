package plugin

import (
	"archive/zip"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty/msgpack"

	"github.com/kedge/kedge/executors/terraform/internal/mapping"
	"github.com/kedge/kedge/internal/digest"
	"github.com/kedge/kedge/internal/durable"
	"github.com/kedge/kedge/internal/mirror"
)

// The entries of a catalog's file. Its format is part of its name, so another release makes its own.
const (
	catalogFormat = 1

	settingsEntry, metaEntry, optionalEntry = "settings", "meta", "schemas-optional"
	typesFolder                             = "types/"
)

// Catalog is a provider's schemas. They are kept in a file, since a provider gives them only all at
// once, and a large one then holds hundreds of megabytes for the rest of its life.
type Catalog struct {
	Binary mirror.Binary
	// Build changes whenever the program does.
	Build    string
	Settings *mapping.Schema

	path            string
	meta            []byte
	schemasOptional bool
}

// OpenCatalog asks the provider, unless the folder has its answer from before.
func OpenCatalog(ctx context.Context, binary mirror.Binary, cacheDir string) (*Catalog, error) {
	build, err := BuildOf(binary)
	if err != nil {
		return nil, err
	}
	c := &Catalog{Binary: binary, Build: build, path: filepath.Join(cacheDir, fmt.Sprintf("%s.%d.%s.zip", binary.Name, catalogFormat, build))}
	if c.read(c.load) == nil {
		return c, nil
	}
	if err := c.fetch(ctx); err != nil {
		return nil, err
	}
	return c, c.read(c.load)
}

// BuildOf returns what a catalog of the program, as it is now, would have for its Build.
func BuildOf(binary mirror.Binary) (string, error) {
	info, err := os.Stat(binary.Path)
	if err != nil {
		return "", err
	}
	return digest.Of(filepath.Base(binary.Path), binary.Version, info.Size(), info.ModTime().Unix()), nil
}

func (c *Catalog) read(use func(fs.FS) error) error {
	archive, err := zip.OpenReader(c.path)
	if err != nil {
		return err
	}
	return errors.Join(use(archive), archive.Close())
}

func (c *Catalog) load(archive fs.FS) (err error) {
	if c.Settings, err = schemaIn(archive, settingsEntry); err != nil {
		return err
	}
	_, absent := fs.Stat(archive, optionalEntry)
	c.schemasOptional = absent == nil
	meta, err := schemaIn(archive, metaEntry)
	if err != nil || len(meta.Members) == 0 {
		return err
	}
	empty, err := meta.Members.Config(mapping.Spec{})
	if err == nil {
		c.meta, err = msgpack.Marshal(empty, meta.Type)
	}
	return err
}

func schemaIn(archive fs.FS, entry string) (*mapping.Schema, error) {
	encoded, err := fs.ReadFile(archive, entry)
	if err != nil {
		return nil, err
	}
	return mapping.Decode(encoded)
}

// Type returns an error that is fs.ErrNotExist if the provider has no such type.
func (c *Catalog) Type(name string) (t Type, err error) {
	t.Name = name
	err = c.read(func(archive fs.FS) error {
		t.Schema, err = schemaIn(archive, typesFolder+name)
		return err
	})
	return t, err
}

// Types returns the names of all the provider's types of resource.
func (c *Catalog) Types() (names []string, err error) {
	err = c.read(func(archive fs.FS) error {
		names, err = fs.Glob(archive, typesFolder+"*")
		return err
	})
	for i := range names {
		names[i] = strings.TrimPrefix(names[i], typesFolder)
	}
	return names, err
}

func (c *Catalog) fetch(ctx context.Context) error {
	process, err := Start(c.Binary, nil)
	if err != nil {
		return err
	}
	all, err := process.Schemas(ctx)
	if process.Kill(); err != nil {
		return fmt.Errorf("read the schemas of %s: %w", c.Binary.Path, err)
	}
	entries := map[string][]byte{settingsEntry: all.GetProvider(), metaEntry: all.GetProviderMeta()}
	if all.GetCapabilities().GetSchemasOptional() {
		entries[optionalEntry] = nil
	}
	for name, schema := range all.GetResources() {
		entries[typesFolder+name] = schema
	}
	return c.write(entries)
}

func (c *Catalog) write(entries map[string][]byte) error {
	var packed bytes.Buffer
	archive := zip.NewWriter(&packed)
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		entry, err := archive.Create(name)
		if err == nil {
			_, err = entry.Write(entries[name])
		}
		if err != nil {
			return err
		}
	}
	if err := errors.Join(archive.Close(), os.MkdirAll(filepath.Dir(c.path), 0o700)); err != nil {
		return err
	}
	return durable.Replace(c.path, durable.Private, &packed)
}
