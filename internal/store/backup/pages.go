package backup

import (
	"encoding/binary"
	"io"
)

// bbolt's layout, which is in the machine's byte order.
const (
	pageHeader, element, bucketHeader = 16, 16, 16
	branchPage, leafPage              = 1, 2
	holdsBucket                       = 1
)

// tree checks that a file's pages form one. In a circle of them bbolt would descend until memory ran
// out. An offset that leads outside its page panics, which guarded takes for damage too.
type tree struct {
	file     *io.SectionReader
	pageSize int64
	seen     map[uint64]bool
}

func (t tree) holds(id uint64) bool {
	header, at := make([]byte, pageHeader), int64(id)*t.pageSize //nolint:gosec // a wrong one fails to be read
	if _, err := t.file.ReadAt(header, at); err != nil || t.seen[id] {
		return false
	}
	t.seen[id] = true
	page := make([]byte, min((1+int64(binary.NativeEndian.Uint32(header[12:])))*t.pageSize, t.file.Size()-at))
	_, err := t.file.ReadAt(page, at)
	return err == nil && t.holdsPage(page)
}

func (t tree) holdsPage(page []byte) bool {
	order := binary.NativeEndian
	kind, count := order.Uint16(page[8:]), int(order.Uint16(page[10:]))
	sound := kind == leafPage || kind == branchPage && count > 0
	for i := 0; sound && i < count; i++ {
		item := page[pageHeader+i*element:]
		if kind == branchPage {
			sound = t.holds(order.Uint64(item[8:]))
			continue
		}
		value := item[order.Uint32(item[4:]):][order.Uint32(item[8:]):][:order.Uint32(item[12:])]
		if order.Uint32(item)&holdsBucket == 0 {
			continue
		}
		// A small bucket has no root of its own, but a leaf after its header.
		if root := order.Uint64(value); root != 0 {
			sound = t.holds(root)
		} else {
			sound = order.Uint16(value[bucketHeader+8:]) == leafPage && t.holdsPage(value[bucketHeader:])
		}
	}
	return sound
}
