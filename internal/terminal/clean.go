// Package terminal keeps other people's text from acting on a terminal.
package terminal

import (
	"strings"
	"unicode"
)

// Clean returns the text as one harmless line: line breaks and tabs become spaces, and escape
// codes and direction overrides become U+FFFD.
func Clean(text string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case unicode.IsSpace(r):
			return ' '
		case unicode.IsControl(r), unicode.Is(unicode.Bidi_Control, r):
			return unicode.ReplacementChar
		}
		return r
	}, text)
}
