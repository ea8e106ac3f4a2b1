package cli

import (
	"fmt"
	"io"
	"strings"
	"time"
	"unicode/utf8"

	"k8s.io/apimachinery/pkg/util/duration"

	"github.com/kedge/kedge/internal/terminal"
)

const columnGap = 3

// table prints rows in columns. It remembers their widths, so that rows printed later line up.
type table struct {
	indent string
	widths []int
}

func (t *table) print(w io.Writer, rows ...[]string) {
	for _, row := range rows {
		for i, cell := range row {
			if i == len(t.widths) {
				t.widths = append(t.widths, 0)
			}
			t.widths[i] = max(t.widths[i], utf8.RuneCountInString(cell))
		}
	}
	for _, row := range rows {
		var line strings.Builder
		for i, cell := range row {
			fmt.Fprintf(&line, "%-*s", t.widths[i]+columnGap, terminal.Clean(cell))
		}
		fmt.Fprintln(w, strings.TrimRight(t.indent+line.String(), " "))
	}
}

func age(then, now time.Time) string { return duration.HumanDuration(max(now.Sub(then), 0)) }
