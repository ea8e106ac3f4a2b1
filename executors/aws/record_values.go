package aws

import (
	"net/netip"
	"regexp"
	"slices"
	"strings"
)

// A TXT value is a run of quoted strings, each of at most this many characters.
const longestTXTString = 255

var (
	// txtBreak ends one string of a TXT value and starts the next.
	txtBreak = regexp.MustCompile(`([^\\]|^)" *"`)
	// txtCharacter is one character or one escape.
	txtCharacter = regexp.MustCompile(`(?s)\\[0-7]{3}|\\.|.`)
)

func isText(recordType string) bool { return recordType == "TXT" || recordType == "SPF" }

func isQuoted(text string) bool { return len(text) >= 2 && text[0] == '"' && text[len(text)-1] == '"' }

// storedValue quotes a text record, which manifests give bare, and splits a long one. A value that
// is already quoted, or split with "", keeps its own strings.
func storedValue(recordType, text string) string {
	switch {
	case !isText(recordType), isQuoted(text):
		return text
	case txtBreak.MatchString(text):
		return `"` + text + `"`
	}
	characters := each(txtCharacter.FindAllString(text, -1), func(character string) string {
		if character == `"` || character == `\` {
			return `\` + character
		}
		return character
	})
	var parts []string
	for part := range slices.Chunk(characters, longestTXTString) {
		parts = append(parts, strings.Join(part, ""))
	}
	return `"` + strings.Join(parts, `" "`) + `"`
}

// observedValue spells a stored value as a manifest would.
func observedValue(recordType, stored string) string {
	if isText(recordType) && isQuoted(stored) {
		return stored[1 : len(stored)-1]
	}
	return stored
}

// canonicalValue is equal for values that a resolver cannot tell apart.
func canonicalValue(recordType, text string) string {
	switch recordType {
	case "TXT", "SPF":
		return unescapeOctal(txtBreak.ReplaceAllString(observedValue(recordType, storedValue(recordType, text)), `$1""`))
	case "CNAME", "MX", "NS", "PTR", "SRV":
		return plainName(text)
	case "AAAA":
		if address, err := netip.ParseAddr(text); err == nil {
			return address.String()
		}
	}
	return text
}
