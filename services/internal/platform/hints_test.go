package platform_test

import (
	"sync/atomic"
	"testing"

	"github.com/kedge/kedge/services/internal/platform"
	"github.com/kedge/kedge/services/internal/platformtest"
)

func TestRecentHintsAreHandedOver(t *testing.T) {
	h := platformtest.New(t)
	succeed(t, h.SendHint(t.Context(), "aws", platform.Hint{}))
	heard := follow(t, h)
	platformtest.Eventually(t, "the earlier hint", heard.Load)
}

func TestNewHintsAreHeardThoughTheRecentOnesCannotBeRead(t *testing.T) {
	h := platformtest.New(t)
	succeed(t, h.JetStream.DeleteStream(t.Context(), "KEDGE_HINTS"))
	heard := follow(t, h)
	succeed(t, h.RestoreMemoryStreams(t.Context()))
	succeed(t, h.SendHint(t.Context(), "aws", platform.Hint{}))
	platformtest.Eventually(t, "the new hint", heard.Load)
}

func follow(t *testing.T, h *platformtest.Harness) *atomic.Bool {
	var heard atomic.Bool
	succeed(t, h.FollowHints(t.Context(), "aws", func(platform.Hint) { heard.Store(true) }))
	return &heard
}

func succeed(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
