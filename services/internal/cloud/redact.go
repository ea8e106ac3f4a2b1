package cloud

import (
	"net/url"
	"slices"
	"strings"
	"unicode"

	"github.com/kedge/kedge/executors"
)

// minCredentialLength keeps words such as "default" or a region from being taken for secrets.
const minCredentialLength = 16

// Redactor lists secrets that a cloud's errors might quote back.
type Redactor []string

// With returns a redactor that also hides the given secrets.
func (r Redactor) With(secrets ...string) Redactor {
	more := slices.Clone(r)
	for _, secret := range secrets {
		if secret != "" {
			more = append(more, secret, url.QueryEscape(secret))
		}
	}
	// Longest first, so that one secret inside another does not leave the rest showing.
	slices.SortFunc(more, func(a, b string) int { return len(b) - len(a) })
	return more
}

// WithCredentials returns a redactor that also hides every long word of a credentials file.
func (r Redactor) WithCredentials(file string) Redactor {
	words := strings.FieldsFunc(file, func(c rune) bool { return unicode.IsSpace(c) || strings.ContainsRune(`="',`, c) })
	return r.With(slices.DeleteFunc(words, func(word string) bool {
		isSettingName := strings.Contains(word, "_") && strings.Trim(word, "abcdefghijklmnopqrstuvwxyz_") == ""
		return len(word) < minCredentialLength || isSettingName
	})...)
}

// Error returns a failed call's error with the secrets hidden, and nothing else left in its chain.
func (r Redactor) Error(err error) *executors.Error {
	safe := *executors.AsError(err)
	safe.Cause = nil
	for _, secret := range r {
		safe.Message = strings.ReplaceAll(safe.Message, secret, "[redacted]")
	}
	return &safe
}
