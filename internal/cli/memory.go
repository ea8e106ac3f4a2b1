package cli

import (
	"context"
	"os"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

const (
	// gcPercent trades a little processor time for memory: most of the heap is an index that lives on.
	gcPercent = 35
	// burstBytes is how much allocation makes a burst, and a lull is a lullPeriod with under lullBytes.
	burstBytes = 512 << 20
	lullBytes  = 32 << 20
	lullPeriod = 15 * time.Second
)

// conserveMemory hands back what a burst of work leaves behind. Left alone, Go does that only as
// it collects, and a control plane at rest hardly ever does. GOGC turns all of this off.
func conserveMemory(ctx context.Context) {
	if os.Getenv("GOGC") != "" {
		return
	}
	debug.SetGCPercent(gcPercent)
	allocated := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}}
	var atLastLook, atLastRelease uint64
	for ticks := time.Tick(lullPeriod); ; {
		select {
		case <-ticks:
		case <-ctx.Done():
			return
		}
		metrics.Read(allocated)
		total := allocated[0].Value.Uint64()
		if total-atLastLook < lullBytes && total-atLastRelease > burstBytes {
			debug.FreeOSMemory()
			atLastRelease = total
		}
		atLastLook = total
	}
}
