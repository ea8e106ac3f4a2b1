package measure

import (
	"fmt"
	"io"
	"time"
)

// progress says what a run is doing.
type progress struct {
	out         io.Writer
	measurement string
	start, last time.Time
}

func (p *progress) say(format string, args ...any) {
	p.last = time.Now()
	fmt.Fprintf(p.out, "%7s  %s: %s\n", p.last.Sub(p.start).Round(time.Second), p.measurement, fmt.Sprintf(format, args...))
}

// update is for loops: it speaks only after a silence.
func (p *progress) update(format string, args ...any) {
	if time.Since(p.last) >= 15*time.Second {
		p.say(format, args...)
	}
}
