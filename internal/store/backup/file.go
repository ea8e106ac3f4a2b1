// Package backup copies the store to one file and back. Values stay as the store sealed them.
//
// The file is a bbolt database followed by the SHA-256 of its bytes, which bbolt does not look at.
// The checksum is checked first, since bbolt trusts the pages that it reads.
package backup

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime/debug"
	"time"

	"github.com/nats-io/nats.go/jetstream"
	"go.etcd.io/bbolt"
)

const (
	format = 1
	// trailerMark comes before the checksum, to tell a damaged backup from another file.
	trailerMark = "kedge backup sha256:"
	trailerSize = len(trailerMark) + sha256.Size
)

// The bucket that holds the Summary, and its key. Each other bucket is named after a stream.
var summaryBucket, summaryKey = []byte("kedge"), []byte("summary")

// ErrDamaged is wrapped by the refusal of a file that is not as it was written.
var ErrDamaged = errors.New("is damaged or cut short, or is not a kedge backup")

// Summary says what a backup holds.
type Summary struct {
	Format int `json:"format"`
	// Release is that of the server that made it.
	Release string    `json:"release"`
	Taken   time.Time `json:"taken"`
	Streams []Stream  `json:"streams"`
	// Waiting counts the published claims that had not been taken in. They are left out.
	Waiting uint64 `json:"waiting,omitempty"`
}

// Stream is one of the store's, whose messages may or may not have been copied.
type Stream struct {
	Config       jetstream.StreamConfig `json:"config"`
	LastSequence uint64                 `json:"lastSequence"`
	Messages     int                    `json:"messages"`
}

// Message is one of a stream's. Sequence and Time are those of the write that gave it its value.
type Message struct {
	Subject  string
	Sequence uint64
	Time     time.Time
	Data     []byte
}

// A message is stored under its place in the stream, as its Sequence and Time, its Subject, a line feed and its Data.
func (m Message) encode() []byte {
	encoded := binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(nil, m.Sequence), uint64(m.Time.UnixNano())) //nolint:gosec // it is after 1970
	return append(append(append(encoded, m.Subject...), '\n'), m.Data...)
}

func decode(encoded []byte) (m Message, err error) {
	const header = 16
	subject, data, whole := bytes.Cut(encoded[min(header, len(encoded)):], []byte{'\n'})
	if !whole {
		return m, ErrDamaged
	}
	nanoseconds := int64(binary.BigEndian.Uint64(encoded[8:])) //nolint:gosec // any value is some time
	return Message{string(subject), binary.BigEndian.Uint64(encoded), time.Unix(0, nanoseconds).UTC(), bytes.Clone(data)}, nil
}

// File is a backup that has been checked from end to end.
type File struct {
	Summary
	db *bbolt.DB
}

// Open refuses a file that is damaged, or that a later release wrote.
func Open(path string) (_ *File, err error) {
	if err := verify(path); err != nil {
		return nil, fmt.Errorf("%s %w", path, err)
	}
	f := &File{}
	if err := guarded(func() error { return f.load(path) }); err != nil {
		if f.db != nil {
			_ = f.db.Close()
		}
		return nil, fmt.Errorf("%s %w", path, err)
	}
	return f, nil
}

// guarded makes an error of what bbolt does with a page that makes no sense.
func guarded(read func() error) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if recover() != nil {
			err = ErrDamaged
		}
	}()
	return read()
}

func (f *File) load(path string) (err error) {
	if f.db, err = bbolt.Open(path, 0, &bbolt.Options{ReadOnly: true, Timeout: time.Second}); err != nil {
		return ErrDamaged
	}
	raw, err := os.Open(path) //nolint:gosec // the operator names it
	if err != nil {
		return err
	}
	defer func() { _ = raw.Close() }()
	err = f.db.View(func(tx *bbolt.Tx) error {
		pages := tree{io.NewSectionReader(raw, 0, tx.Size()), int64(f.db.Info().PageSize), map[uint64]bool{}}
		if !pages.holds(uint64(tx.Cursor().Bucket().Root())) {
			return ErrDamaged
		}
		return json.Unmarshal(tx.Bucket(summaryBucket).Get(summaryKey), &f.Summary)
	})
	switch {
	case f.Format > format:
		return fmt.Errorf("is in format %d and this release reads format %d; use a newer kedge", f.Format, format)
	case err != nil || f.Format != format:
		return ErrDamaged
	}
	for _, stream := range f.Streams {
		count := 0
		if err := f.Each(stream.Config.Name, func(Message) error { count++; return nil }); err != nil || count != stream.Messages {
			return ErrDamaged
		}
	}
	return nil
}

// Each visits a stream's messages, oldest first.
func (f *File) Each(stream string, visit func(Message) error) error {
	return f.db.View(func(tx *bbolt.Tx) error {
		bucket := tx.Bucket([]byte(stream))
		if bucket == nil {
			return nil
		}
		return bucket.ForEach(func(_, encoded []byte) error {
			message, err := decode(encoded)
			if err != nil {
				return err
			}
			return visit(message)
		})
	})
}

// Close releases the file.
func (f *File) Close() error { return f.db.Close() }

func verify(path string) error {
	file, err := os.Open(path) //nolint:gosec // the operator names it
	if err != nil {
		return fmt.Errorf("cannot be read: %w", errors.Unwrap(err))
	}
	defer func() { _ = file.Close() }()
	size, err := file.Seek(-int64(trailerSize), io.SeekEnd)
	stored := make([]byte, trailerSize)
	if _, unread := io.ReadFull(file, stored); err != nil || unread != nil {
		return ErrDamaged
	}
	if want, err := trailerOf(io.NewSectionReader(file, 0, size)); err != nil || !bytes.Equal(stored, want) {
		return ErrDamaged
	}
	return nil
}

func trailerOf(content io.Reader) ([]byte, error) {
	hash := sha256.New()
	_, err := io.Copy(hash, content)
	return hash.Sum([]byte(trailerMark)), err
}

// finish ends a closed database's file where its pages do, and adds the checksum.
func finish(path string, size int64) error {
	file, err := os.OpenFile(path, os.O_RDWR, 0) //nolint:gosec // our own temporary file
	if err != nil {
		return err
	}
	trailer, err := trailerOf(io.NewSectionReader(file, 0, size))
	if err == nil {
		_, err = file.WriteAt(trailer, size)
	}
	return errors.Join(err, file.Truncate(size+int64(trailerSize)), file.Close())
}
