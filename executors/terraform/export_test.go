package terraform

import "time"

// Hurry shortens the waits that a test would otherwise sit through.
func (h *Host) Hurry(idle time.Duration) {
	h.timing.wait, h.timing.pulse, h.timing.silence, h.timing.idle = 200*time.Millisecond, 50*time.Millisecond, 2*time.Second, idle
}
