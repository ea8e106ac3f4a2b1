package repository

import (
	"bytes"
	"encoding/binary"
	"io"

	"github.com/go-git/go-git/v5/plumbing/format/packfile"
	"github.com/go-git/go-git/v5/plumbing/storer"
	"github.com/go-git/go-git/v5/storage/memory"
)

const (
	maxUnpackedBytes = 256 << 20
	// objectBytes is about what one object costs in memory, beyond its content.
	objectBytes = 512
)

func unpack(pack []byte) (storer.EncodedObjectStorer, error) {
	if err := checkSize(pack); err != nil {
		return nil, err
	}
	objects := memory.NewStorage()
	parser, err := packfile.NewParserWithStorage(packfile.NewScanner(bytes.NewReader(pack)), objects)
	if err != nil {
		return nil, err
	}
	_, err = parser.Parse()
	return objects, err
}

// checkSize adds up what a pack would grow to before any of it is kept, since a few kilobytes of
// zeros or deltas can stand for gigabytes. go-git holds each object to the size that it declares.
func checkSize(pack []byte) error {
	scanner := packfile.NewScanner(bytes.NewReader(pack))
	_, count, err := scanner.Header()
	if err != nil {
		return err
	}
	left := uint64(maxUnpackedBytes)
	spend := func(size uint64) bool {
		fits := size <= left
		left -= min(size, left)
		return fits
	}
	for range count {
		header, err := scanner.NextObjectHeader()
		if err != nil {
			return err
		}
		if !spend(objectBytes) || !spend(uint64(header.Length)) { //nolint:gosec // a negative one is too large
			return errTooLarge
		}
		var delta bytes.Buffer
		content := io.Discard
		if header.Type.IsDelta() {
			content = &delta
		}
		if _, _, err := scanner.NextObject(content); err != nil {
			return err
		}
		if header.Type.IsDelta() {
			// A delta starts with the size of its base, and then that of its result.
			_, _ = binary.ReadUvarint(&delta)
			if size, err := binary.ReadUvarint(&delta); err != nil || !spend(size) {
				return errTooLarge
			}
		}
	}
	return nil
}
