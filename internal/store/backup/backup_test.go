package backup

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"go.etcd.io/bbolt"

	"github.com/kedge/kedge/internal/store"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func emptyStore(t testing.TB) jetstream.JetStream {
	bus := must(server.NewServer(&server.Options{DontListen: true, NoSigs: true, NoLog: true, JetStream: true, StoreDir: t.TempDir()}))
	bus.Start()
	t.Cleanup(func() {
		bus.Shutdown()
		bus.WaitForShutdown()
	})
	bus.ReadyForConnections(time.Minute)
	conn := must(nats.Connect("", nats.InProcessServer(bus)))
	t.Cleanup(conn.Close)
	return must(jetstream.New(conn))
}

func smallBackup(t testing.TB) (path string) {
	js, path := emptyStore(t), filepath.Join(t.TempDir(), "backup")
	must(store.OpenStream(t.Context(), js, jetstream.StreamConfig{Name: "things", Subjects: []string{"things.*"}, MaxMsgsPerSubject: 1}))
	for _, name := range []string{"a", "b", "a"} {
		must(js.Publish(t.Context(), "things."+name, []byte("value\n"+name)))
	}
	must(0, Take(t.Context(), js, Plan{Copied: []string{"things"}}, Summary{}, path))
	return path
}

// reseal gives an edited file a checksum that fits it.
func reseal(path string) { must(0, finish(path, must(os.Stat(path)).Size()-int64(trailerSize))) }

func TestAnInterruptedRestoreIsNotServedAndCanBeRunAgain(t *testing.T) {
	file, js := must(Open(smallBackup(t))), emptyStore(t)
	defer file.Close()
	restore := func(last error) error {
		return file.Restore(t.Context(), js, time.Now(), func(int, int) {}, func() error { return last })
	}
	if restore(errors.New("cut")) == nil || CheckFinished(t.Context(), js) == nil {
		t.Fatal("the store passes for whole")
	}
	must(0, errors.Join(restore(nil), CheckFinished(t.Context(), js)))
	things := must(js.Stream(t.Context(), "things"))
	latest := must(things.GetLastMsgForSubject(t.Context(), "things.a"))
	if authored, _ := store.Authorship(latest.Header, latest.Sequence, latest.Time); things.CachedInfo().State.Msgs != 2 || authored != 3 || latest.Sequence <= 3 || string(latest.Data) != "value\na" {
		t.Errorf("got %+v in %+v", latest, things.CachedInfo().State)
	}
	if restore(nil) == nil {
		t.Error("a whole store was replaced")
	}
}

func TestALaterFormatIsRefused(t *testing.T) {
	for _, later := range [][2]string{{`{"format":1`, `{"format":2`}, {`"kedge.format":"1"`, `"kedge.format":"2"`}} {
		path := smallBackup(t)
		content := string(must(os.ReadFile(path)))
		must(0, os.WriteFile(path, []byte(strings.ReplaceAll(content, later[0], later[1])), 0o600))
		reseal(path)
		file, err := Open(path)
		if err == nil {
			err = errors.Join(file.CheckFormats(), file.Close())
		}
		if err == nil || !strings.Contains(err.Error(), "this release reads format") {
			t.Errorf("with %s: %v", later[1], err)
		}
	}
}

// FuzzOpen damages a backup and mends its checksum, which no accident would, to reach what is behind that.
func FuzzOpen(f *testing.F) {
	whole := must(os.ReadFile(smallBackup(f)))
	page := uint(os.Getpagesize())
	for _, at := range []uint{16, page + 16, 2*page + 8, 3*page + 10, 4*page + 16, 5*page + 24} {
		f.Add(at, []byte{0xff, 0xff, 0xff, 0x7f})
	}
	f.Fuzz(func(t *testing.T, at uint, damage []byte) {
		path, content := filepath.Join(t.TempDir(), "backup"), []byte(string(whole))
		copy(content[at%uint(len(content)):], damage)
		must(0, os.WriteFile(path, content, 0o600))
		reseal(path)
		if file, err := Open(path); err == nil {
			for _, stream := range file.Streams {
				must(0, file.Each(stream.Config.Name, func(Message) error { return nil }))
			}
			must(0, file.Close())
		}
	})
}

func TestTheFileIsStillABboltDatabase(t *testing.T) {
	db := must(bbolt.Open(smallBackup(t), 0, &bbolt.Options{ReadOnly: true}))
	defer db.Close()
	must(0, db.View(func(tx *bbolt.Tx) error { return <-tx.Check() }))
}
