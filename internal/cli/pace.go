package cli

import (
	"io"
	"time"

	"github.com/spf13/cobra"
)

const paceEvery = 2 * time.Second

// pace shows progress now and then, so that short work shows none.
type pace struct {
	to    io.Writer
	shown time.Time
}

func newPace(cmd *cobra.Command) *pace { return &pace{cmd.ErrOrStderr(), time.Now()} }

func (p *pace) show(format string, args ...any) {
	if time.Since(p.shown) >= paceEvery {
		p.shown = time.Now()
		printLine(p.to, format, args...)
	}
}

// byteProgress counts what is written to it.
type byteProgress struct {
	*pace
	bytes int
}

func (b *byteProgress) Write(data []byte) (int, error) {
	b.bytes += len(data)
	b.show("%d MiB so far", b.bytes>>20)
	return len(data), nil
}
