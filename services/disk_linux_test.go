//go:build conformance

package services

import (
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/kedge/kedge/services/internal/platformtest"
)

// The guard is told that there is room, as when a disk fills between two of its checks.
func TestADiskThatFillsUnderNATSStopsKedgeAndLosesNothing(t *testing.T) {
	config := diskOf(t, new(atomic.Bool))
	if err := syscall.Mount("tmpfs", config.DataDir, "tmpfs", 0, "size=4m"); err != nil {
		if os.Getenv("CI") != "" {
			t.Fatal("cannot mount a small disk:", err)
		}
		t.Skip("cannot mount a small disk:", err)
	}
	defer syscall.Unmount(config.DataDir, syscall.MNT_DETACH) //nolint:errcheck // removing the folder fails if this does
	ballast := filepath.Join(config.DataDir, "ballast")
	if err := os.WriteFile(ballast, make([]byte, 7<<19), 0o600); err != nil {
		t.Fatal(err)
	}
	running := platformtest.Must(Start(t.Context(), config))(t)
	send, acknowledged := callerOf(t, config), 0
	for ; ; acknowledged++ {
		if answer := send(http.MethodPost, secrets, secret(fmt.Sprint("s", acknowledged))); !strings.HasPrefix(answer, "201") {
			t.Logf("after %d writes: %s", acknowledged, answer)
			break
		}
	}
	if err := running.Wait(); !errors.Is(err, errMustRestart) || acknowledged == 0 {
		t.Errorf("it stopped with %v after %d writes, want to be told to restart", err, acknowledged)
	}

	if err := os.Remove(ballast); err != nil {
		t.Fatal(err)
	}
	defer platformtest.Must(Start(t.Context(), config))(t).Stop() //nolint:errcheck // the test has ended
	send = callerOf(t, config)
	for i := range acknowledged {
		if answer := send(http.MethodGet, fmt.Sprint(secrets, "/s", i), ""); !strings.HasPrefix(answer, "200") {
			t.Fatalf("write %d of %d was acknowledged, and now reads %s", i, acknowledged, answer)
		}
	}
	if answer := send(http.MethodPost, secrets, secret("after")); !strings.HasPrefix(answer, "201") {
		t.Errorf("a new write got %s", answer)
	}
}
