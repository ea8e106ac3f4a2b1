package terminal

import "testing"

func TestClean(t *testing.T) {
	for text, want := range map[string]string{
		"naïve 名前 ✓":          "naïve 名前 ✓",
		"a\r\nb\tc\u2028d":    "a  b c d",
		"\x1b[2Jgone":         "\ufffd[2Jgone",
		"\x1b]0;title\a":      "\ufffd]0;title\ufffd",
		"no\b\byes\x00\x7f":   "no\ufffd\ufffdyes\ufffd\ufffd",
		"\u009b2J and \x9b2J": "\ufffd2J and \ufffd2J",
		"\u202egnp.\u2066exe": "\ufffdgnp.\ufffdexe",
	} {
		if got := Clean(text); got != want {
			t.Errorf("Clean(%q) = %q, want %q", text, got, want)
		}
	}
}
