package keyring

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/kedge/kedge/internal/seal"
	"github.com/kedge/kedge/internal/store"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func newMaster() Master {
	secret := seal.NewSecret()
	return must(NewMaster(secret, secret))
}

type scene struct {
	*testing.T
	js  jetstream.JetStream
	dir string
}

func begin(t *testing.T) scene {
	t.Parallel()
	dir := t.TempDir()
	bus := must(server.NewServer(&server.Options{DontListen: true, NoSigs: true, NoLog: true, JetStream: true, StoreDir: dir}))
	bus.Start()
	t.Cleanup(func() {
		bus.Shutdown()
		bus.WaitForShutdown()
	})
	bus.ReadyForConnections(time.Minute)
	conn := must(nats.Connect("", nats.InProcessServer(bus)))
	t.Cleanup(conn.Close)
	return scene{t, must(jetstream.New(conn)), filepath.Join(dir, server.JetStreamStoreDir)}
}

func (s scene) open(master Master) *Ring { return must(Open(s.Context(), s.js, master, nil)) }

func (s scene) lasting(key *seal.Key) *store.Bucket[string] {
	return must(store.OpenBucket[string](s.Context(), s.js, key, store.BucketConfig{Name: "kedge-installation"}))
}

func (s scene) expiring(key *seal.Key) *store.Bucket[string] {
	return must(store.OpenBucket[string](s.Context(), s.js, key, store.BucketConfig{Name: "expiring", MaxAge: time.Hour}))
}

func (s scene) fill(key *seal.Key) {
	must(s.lasting(key).Put(s.Context(), "k", "kept", 0))
	must(s.expiring(key).Put(s.Context(), "k", "passing", 0))
}

func (s scene) expectFits(master Master) {
	s.Helper()
	key := s.open(master).Key
	lasting, expiring := must(s.lasting(key).Get(s.Context(), "k")), must(s.expiring(key).Get(s.Context(), "k"))
	if got := fmt.Sprintln(lasting.Value, lasting.Authored, expiring.Value, expiring.Revision, CheckFolder(s.dir, master)); got != "kept 1 passing 1 <nil>\n" {
		s.Errorf("the store has %s", got)
	}
}

func (s scene) expectRefused(master Master) {
	s.Helper()
	_, err := Open(s.Context(), s.js, master, nil)
	for _, err := range []error{err, CheckFolder(s.dir, master)} {
		if !strings.Contains(fmt.Sprint(err), "encrypted with another key") {
			s.Errorf("the key was met with %v", err)
		}
	}
}

func TestARotationCutShortAtAnyStepLeavesBothKeysWorking(t *testing.T) {
	steps := []func(context.Context, *Ring, Master) error{
		func(ctx context.Context, r *Ring, next Master) error { return r.add(ctx, next) },
		func(ctx context.Context, r *Ring, _ Master) error { return store.Reseal(ctx, r.js, r.Key) },
		func(ctx context.Context, r *Ring, next Master) error { return r.keepOnly(ctx, next) },
	}
	for last := range steps {
		t.Run(fmt.Sprint(last), func(t *testing.T) {
			s, old, next := begin(t), newMaster(), newMaster()
			ring := s.open(old)
			s.fill(ring.Key)
			for _, step := range steps[:last+1] {
				if err := step(t.Context(), ring, next); err != nil {
					t.Fatal(err)
				}
			}
			if s.expectFits(next); last < len(steps)-1 {
				s.expectFits(old)
				must(s.open(next).Rotate(t.Context(), next, nil))
			}
			s.expectFits(next)
			s.expectRefused(old)
			for _, file := range must(filepath.Glob(filepath.Join(s.dir, "*/streams", StreamName, "msgs/*"))) {
				if strings.Contains(string(must(os.ReadFile(file))), old.Fingerprint()) {
					t.Errorf("%s still has a ring for the old key", file)
				}
			}
		})
	}
}

func TestAStoreFromBeforeRingsOpensAndRotates(t *testing.T) {
	s, old, next := begin(t), newMaster(), newMaster()
	s.fill(old.Key)
	before := must(s.lasting(old.Key).Get(t.Context(), "k"))
	s.expectRefused(next)
	if _, err := s.js.Stream(t.Context(), StreamName); !errors.Is(err, jetstream.ErrStreamNotFound) {
		t.Errorf("a wrong key made the ring's stream: %v", err)
	}
	s.expectFits(old)

	ring := s.open(old)
	must(ring.Rotate(t.Context(), next, nil))
	s.expectFits(next)
	s.expectRefused(old)
	if _, err := s.lasting(old.Key).Get(t.Context(), "k"); !errors.Is(err, seal.ErrUnreadable) {
		t.Errorf("the old key read the value: %v", err)
	}
	if after := must(s.lasting(ring.Key).Get(t.Context(), "k")); !after.Written.Equal(before.Written) || after.Revision == before.Revision {
		t.Errorf("%+v became %+v", before, after)
	}
}

func TestOtherProcessesKeepUpOrStop(t *testing.T) {
	s, old, next := begin(t), newMaster(), newMaster()
	saves := make(chan error, 2)
	saves <- errors.New("the disk is full")
	saves <- nil
	leader, absent, follower := s.open(old), s.open(old), must(Open(t.Context(), s.js, old, func([]byte) error { return <-saves }))
	defer must(follower.Answer("follower"))()
	s.fill(leader.Key)

	if _, err := leader.Rotate(t.Context(), next, []string{"follower"}); !strings.Contains(fmt.Sprint(err), "replica follower: cannot save the new key") {
		t.Fatalf("the rotation ended with %v", err)
	}
	if silent := must(leader.Rotate(t.Context(), next, []string{"follower"})); len(silent) > 0 || len(saves) > 0 {
		t.Errorf("%v were silent, and %d saves are left", silent, len(saves))
	}
	if !leader.Key.IsCurrent("name", follower.Key.Seal("name", nil)) {
		t.Error("the follower seals with an old key")
	}
	if _, err := s.lasting(absent.Key).Get(t.Context(), "k"); !errors.Is(err, seal.ErrUnreadable) {
		t.Errorf("a process with only the old key read the value: %v", err)
	}
	if err := absent.Run(t.Context()); !strings.Contains(fmt.Sprint(err), "rotated while this process was out of reach") {
		t.Errorf("it stopped with %v", err)
	}
}

func TestAValueSealedWithANewerKeyBringsThatKey(t *testing.T) {
	s, old := begin(t), newMaster()
	leader, behind := s.open(old), s.open(old)
	if err := leader.add(t.Context(), newMaster()); err != nil {
		t.Fatal(err)
	}
	if plain := must(behind.Key.Open("name", leader.Key.Seal("name", []byte("value")))); string(plain) != "value" {
		t.Errorf("it read %q", plain)
	}
}

func TestOfTwoRotationsOnlyTheLaterFinishes(t *testing.T) {
	s, first, second := begin(t), newMaster(), newMaster()
	ring := s.open(newMaster())
	s.fill(ring.Key)
	if err := errors.Join(ring.add(t.Context(), first), ring.add(t.Context(), second), ring.keepOnly(t.Context(), first)); !errors.Is(err, errOvertaken) {
		t.Errorf("the first ended with %v", err)
	}
	must(ring.Rotate(t.Context(), second, nil))
	s.expectFits(second)
	s.expectRefused(first)
}
