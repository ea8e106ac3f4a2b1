//go:build conformance

package faults

import (
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/kedge/kedge/events"
	"github.com/kedge/kedge/internal/sandbox"
	"github.com/kedge/kedge/loadtest/internal/estate"
	"github.com/kedge/kedge/loadtest/internal/rig"
)

// The disk is filled to its last byte while claims are being made.
func TestAFullDiskLosesNothingAcknowledged(t *testing.T) {
	t.Parallel()
	const size = estate.Estate(12)
	ctx, dir := t.Context(), t.TempDir()
	disk := filepath.Join(dir, "run", "data")
	bench := must(rig.Open(must(rig.Build(ctx, dir)), filepath.Dir(disk), sandbox.Options{Latency: 30 * time.Millisecond}))
	defer bench.Close()
	succeed := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	succeed(os.Mkdir(disk, 0o700))
	if err := syscall.Mount("tmpfs", disk, "tmpfs", 0, "size=80m"); err != nil {
		if os.Getenv("CI") != "" {
			t.Fatal("cannot mount a small disk:", err)
		}
		t.Skip("cannot mount a small disk:", err)
	}
	defer syscall.Unmount(disk, syscall.MNT_DETACH) //nolint:errcheck // removing the folder fails if this does
	kedge := must(bench.Start(ctx, "kedge", serveFlags...))
	succeed(kedge.Apply(ctx, account+"\n---\n"+size.Foundation(estate.Inline)))
	succeed(kedge.Apply(ctx, estate.Revisable()))
	seen := must(newWitness(must(estate.OpenAccount(bench.Cloud.Cloud))))
	bench.Cloud.Adjust(func(o *sandbox.Options) { o.Intercept = seen.watch })
	conn := must(kedge.NATS())
	defer conn.Close()
	sender := &publisher{js: must(jetstream.New(conn)), witness: seen, acknowledged: map[string]bool{}}
	for _, claim := range size.Claims() {
		succeed(sender.publish(ctx, claim, Step{Revision: 1}))
	}

	ballast := must(os.Create(filepath.Join(disk, "ballast")))
	if _, err := ballast.Write(make([]byte, 80<<20)); !errors.Is(err, syscall.ENOSPC) {
		t.Fatal("the disk did not fill:", err)
	}
	succeed(rig.Await(ctx, "the API to name the cause", patience, func() (bool, error) {
		err := kedge.Run(ctx, fmt.Sprintf("{apiVersion: v1, kind: Secret, metadata: {name: %s}}", strings.ToLower(rand.Text())), "apply", "-f", "-")
		return err != nil && strings.Contains(err.Error(), "store is full"), nil
	}))
	late := (size + 1).Claims()[size]
	if _, err := sender.js.Publish(ctx, events.ClaimSubject(late.Namespace), late.Revision(1)); err == nil || !strings.Contains(err.Error(), "store is full") {
		t.Errorf("a publisher was told %v, want the cause", err)
	}
	// Refused renewals are the clock: two for calls in flight to land, then two in which none may be made.
	mutationsAfter := func(renewals int) int {
		succeed(rig.Await(ctx, "renewals to be refused", patience, func() (bool, error) {
			log, err := os.ReadFile(kedge.Log)
			return strings.Count(string(log), `"cannot renew leases" role=executor`) >= renewals, err
		}))
		return bench.Cloud.Counts().Mutations
	}
	if first, later := mutationsAfter(2), mutationsAfter(4); first != later {
		t.Errorf("%d changes were asked of the cloud while nothing could be stored", later-first)
	}
	succeed(errors.Join(ballast.Close(), os.Remove(ballast.Name())))

	kedge.Kill()
	again := must(must(bench.Start(ctx, "kedge", serveFlags...)).NATS())
	defer again.Close()
	sender.js = must(jetstream.New(again))
	after := &trial{Runner: Runner{Patience: patience, Progress: t.Output()}, witness: seen, publisher: sender, began: time.Now()}
	if result := must(after.settle(ctx)); len(result.Violations) > 0 {
		t.Error(result)
	}
}
