package watcher

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"time"

	"go.etcd.io/bbolt"
	bbolterrors "go.etcd.io/bbolt/errors"

	"github.com/kedge/kedge/internal/seal"
)

const (
	// notebookFormat is part of the file's stamp. It changes with note, or with what a note is made from.
	notebookFormat = "1"
	lockTimeout    = 2 * time.Second
)

// The file has a bucket named by its stamp, which holds a bucket for each scope, which holds these.
var (
	notesBucket = []byte("notes")
	// doneBucket holds the resources that an unfinished sweep has dealt with, and startedKey its start.
	doneBucket = []byte("done")
	startedKey = []byte("started")
)

// notebook is the watcher's own file. It spares a sweep from reading every object in the store,
// and lets an interrupted one go on. Everything in it can be made again.
type notebook struct {
	db    *bbolt.DB
	key   *seal.Key
	stamp []byte
}

// progress is how far an unfinished sweep got.
type progress struct {
	started time.Time
	done    map[string]bool
}

// openNotebook starts afresh if the file is damaged, or is of another store or format.
func openNotebook(path string, key *seal.Key, store string) (*notebook, error) {
	n := &notebook{key: key, stamp: []byte(notebookFormat + " " + store)}
	err := n.open(path)
	if errors.Is(err, bbolterrors.ErrTimeout) {
		return nil, fmt.Errorf("another watcher is using %s; give each process its own --data-dir", path)
	}
	if err != nil && os.Remove(path) == nil {
		err = n.open(path)
	}
	if err != nil {
		return nil, fmt.Errorf("open %s: %w", path, err)
	}
	return n, nil
}

func (n *notebook) open(path string) (err error) {
	if n.db, err = bbolt.Open(path, 0o600, &bbolt.Options{Timeout: lockTimeout}); err != nil {
		return err
	}
	err = n.db.Update(func(tx *bbolt.Tx) error {
		if first, _ := tx.Cursor().First(); first != nil && string(first) != string(n.stamp) {
			return errors.New("it is of another store or format")
		}
		_, err := tx.CreateBucketIfNotExists(n.stamp)
		return err
	})
	if err != nil {
		_ = n.db.Close()
	}
	return err
}

func (n *notebook) close() error { return n.db.Close() }

func (n *notebook) view(scope string, read func(*bbolt.Bucket)) error {
	return n.db.View(func(tx *bbolt.Tx) error {
		if bucket := tx.Bucket(n.stamp).Bucket([]byte(scope)); bucket != nil {
			read(bucket)
		}
		return nil
	})
}

func (n *notebook) update(scope string, write func(scope, notes *bbolt.Bucket) error) error {
	return n.db.Update(func(tx *bbolt.Tx) error {
		bucket, err := tx.Bucket(n.stamp).CreateBucketIfNotExists([]byte(scope))
		if err != nil {
			return err
		}
		notes, err := bucket.CreateBucketIfNotExists(notesBucket)
		if err != nil {
			return err
		}
		return write(bucket, notes)
	})
}

// notes returns a scope's notes by object name. One that cannot be read has revision 0.
func (n *notebook) notes(scope string) (map[string]note, error) {
	notes := map[string]note{}
	return notes, n.view(scope, func(bucket *bbolt.Bucket) {
		cursor := bucket.Bucket(notesBucket).Cursor()
		for name, sealed := cursor.First(); name != nil; name, sealed = cursor.Next() {
			var read note
			if plain, err := n.key.Open(scope+string(name), sealed); err != nil || json.Unmarshal(plain, &read) != nil {
				read = note{}
			}
			read.name = string(name)
			notes[read.name] = read
		}
	})
}

// revise stores some notes and drops others.
func (n *notebook) revise(scope string, fresh []note, dropped []string) error {
	if len(fresh)+len(dropped) == 0 {
		return nil
	}
	return n.update(scope, func(_, notes *bbolt.Bucket) (err error) {
		for _, note := range fresh {
			plain, encodeErr := json.Marshal(note)
			err = errors.Join(err, encodeErr, notes.Put([]byte(note.name), n.key.Seal(scope+note.name, plain)))
		}
		for _, name := range dropped {
			err = errors.Join(err, notes.Delete([]byte(name)))
		}
		return err
	})
}

// progress returns the zero value where no sweep is unfinished.
func (n *notebook) progress(scope string) (p progress, err error) {
	p.done = map[string]bool{}
	err = n.view(scope, func(bucket *bbolt.Bucket) {
		done := bucket.Bucket(doneBucket)
		if done == nil || p.started.UnmarshalText(bucket.Get(startedKey)) != nil {
			return
		}
		cursor := done.Cursor()
		for name, _ := cursor.First(); name != nil; name, _ = cursor.Next() {
			p.done[string(name)] = true
		}
	})
	return p, err
}

// advance records that a sweep has dealt with some resources.
func (n *notebook) advance(scope string, started time.Time, names []string) error {
	return n.update(scope, func(bucket, _ *bbolt.Bucket) error {
		done, err := bucket.CreateBucketIfNotExists(doneBucket)
		if err != nil {
			return err
		}
		for _, name := range names {
			err = errors.Join(err, done.Put([]byte(name), nil))
		}
		return errors.Join(err, bucket.Put(startedKey, []byte(started.Format(time.RFC3339Nano))))
	})
}

// finish drops a sweep's progress.
func (n *notebook) finish(scope string) error {
	return n.update(scope, func(bucket, _ *bbolt.Bucket) error { return deleteBucket(bucket, doneBucket) })
}

// forget drops all that is known of a scope.
func (n *notebook) forget(scope string) error {
	return n.db.Update(func(tx *bbolt.Tx) error { return deleteBucket(tx.Bucket(n.stamp), []byte(scope)) })
}

func deleteBucket(parent *bbolt.Bucket, name []byte) error {
	if parent.Bucket(name) == nil {
		return nil
	}
	return parent.DeleteBucket(name)
}
