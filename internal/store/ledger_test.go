package store

import (
	"bytes"
	"crypto/rand"
	"sync"
	"testing"
)

func TestALedgerValueIsSwitchedWholeAndLeavesNoPagesBehind(t *testing.T) {
	h := newHarness(t)
	ledger := must(OpenLedger(t.Context(), h.js, h.key, "ledger"))
	noise := make([]byte, 2*pageSize)
	_, _ = rand.Read(noise)

	var writers sync.WaitGroup
	for range 4 {
		writers.Go(func() {
			err := ledger.Update(t.Context(), "state", func(old []byte) ([]byte, error) {
				if old == nil {
					old = noise
				}
				return append(bytes.Clone(old), '+'), nil
			})
			if err != nil {
				t.Error(err)
			}
		})
	}
	writers.Wait()
	if got := must(ledger.Get(t.Context(), "state")); !bytes.Equal(got, append(noise, "++++"...)) {
		t.Errorf("got %d bytes, want the %d of noise and one from each of 4 writers", len(got), len(noise))
	}
	pages := must(ledger.bucket.All(t.Context()))
	if len(pages) != 3 {
		t.Errorf("%d pages are stored, want 3", len(pages))
	}

	must(0, ledger.Update(t.Context(), "state", func(old []byte) ([]byte, error) { return old, nil }))
	if now := must(ledger.bucket.Get(t.Context(), "state")); now.Revision != pages[2].Revision {
		t.Error("an equal value was written")
	}
	must(0, ledger.Update(t.Context(), "state", func([]byte) ([]byte, error) { return nil, nil }))
	if left := must(ledger.bucket.All(t.Context())); len(left) > 0 || must(ledger.Get(t.Context(), "state")) != nil {
		t.Errorf("%d pages are left after erasing", len(left))
	}
}
