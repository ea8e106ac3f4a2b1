package mirror

import (
	"archive/zip"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
)

// maxSize bounds an archive, and what it unpacks to. The largest providers are about a gigabyte.
const maxSize = 4 << 30

// Installer fetches providers into a folder, laid out as a mirror.
type Installer struct {
	Dir    string
	Client *http.Client
	// SHA256, if set, is what the archive's checksum must be, whatever the registry says.
	SHA256 string
	// Progress, if set, is told how much has come. The total is negative if unknown.
	Progress func(done, total int64)
}

// Install returns the provider and its archive's checksum. Nothing is left behind if it fails.
func (i Installer) Install(ctx context.Context, address Address) (installed Binary, sum string, err error) {
	found, err := i.lookUp(ctx, address)
	if err != nil {
		return installed, "", err
	}
	if i.SHA256 != "" && !strings.EqualFold(i.SHA256, found.Sum) {
		return installed, "", fmt.Errorf("the registry gives the checksum %.64q, and not the one asked for", found.Sum)
	}
	if err := i.verify(ctx, found); err != nil {
		return installed, "", err
	}
	if err := os.MkdirAll(i.Dir, 0o750); err != nil {
		return installed, "", err
	}
	staging, err := os.MkdirTemp(i.Dir, ".installing-")
	if err != nil {
		return installed, "", err
	}
	defer func() { _ = os.RemoveAll(staging) }()
	archive, unpacked := filepath.Join(staging, "archive"), filepath.Join(staging, "unpacked")
	if err := i.download(ctx, found, archive); err != nil {
		return installed, "", err
	}
	if installed, err = unpack(archive, unpacked, address.Name); err != nil {
		return installed, "", err
	}
	home := filepath.Join(i.Dir, address.Host, address.Namespace, address.Name, address.Version, platform)
	if err := errors.Join(os.MkdirAll(filepath.Dir(home), 0o750), os.RemoveAll(home)); err != nil {
		return installed, "", err
	}
	return Binary{Name: address.Name, Version: address.Version, Path: filepath.Join(home, filepath.Base(installed.Path))}, found.Sum, os.Rename(unpacked, home)
}

func (i Installer) download(ctx context.Context, r release, path string) error {
	reply, err := i.get(ctx, r.at, r.DownloadURL)
	if err != nil {
		return err
	}
	defer func() { _ = reply.Body.Close() }()
	file, err := os.Create(path) //nolint:gosec // our own temporary folder
	if err != nil {
		return err
	}
	hash := sha256.New()
	_, err = io.Copy(io.MultiWriter(file, hash, &meter{report: i.Progress, total: reply.ContentLength}), http.MaxBytesReader(nil, reply.Body, maxSize))
	if err := errors.Join(err, file.Close()); err != nil {
		return fmt.Errorf("download %.200q: %w", r.Filename, err)
	}
	if sum := hex.EncodeToString(hash.Sum(nil)); sum != r.Sum {
		return fmt.Errorf("the download has the checksum %s, and not the published %.64q", sum, r.Sum)
	}
	return nil
}

func unpack(archive, into, name string) (Binary, error) {
	files, err := zip.OpenReader(archive)
	if err != nil {
		return Binary{}, fmt.Errorf("the download is not a zip archive: %w", err)
	}
	defer func() { _ = files.Close() }()
	var size uint64
	for _, file := range files.File {
		if size += min(file.UncompressedSize64, maxSize+1); size > maxSize {
			return Binary{}, fmt.Errorf("the archive unpacks to more than %d GiB", maxSize>>30)
		}
	}
	if err := os.CopyFS(into, files); err != nil {
		return Binary{}, err
	}
	found, err := Find(into)
	if err != nil || len(found) != 1 || found[0].Name != name {
		return Binary{}, errors.Join(err, fmt.Errorf("the archive does not hold the one program terraform-provider-%s", name))
	}
	return found[0], os.Chmod(found[0].Path, 0o750) //nolint:gosec // it is a program
}

type meter struct {
	report      func(done, total int64)
	done, total int64
}

func (m *meter) Write(data []byte) (int, error) {
	if m.done += int64(len(data)); m.report != nil {
		m.report(m.done, m.total)
	}
	return len(data), nil
}
