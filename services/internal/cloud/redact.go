package cloud

import (
	"encoding/json"
	"html"
	"net/url"
	"slices"
	"strconv"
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
			more = append(more, spellings(secret)...)
		}
	}
	// Longest first, so that one secret inside another does not leave the rest showing.
	slices.SortFunc(more, func(a, b string) int { return len(b) - len(a) })
	return more
}

// spellings returns the ways that a request, or an error about one, may write a secret.
func spellings(secret string) []string {
	query, quoted := url.QueryEscape(secret), strconv.Quote(secret)
	inJSON, _ := json.Marshal(secret)
	all := []string{
		secret, query, strings.ReplaceAll(query, "+", "%20"), html.EscapeString(secret),
		quoted[1 : len(quoted)-1], string(inJSON[1 : len(inJSON)-1]),
	}
	slices.Sort(all)
	return slices.Compact(all)
}

// WithCredentials returns a redactor that also hides every long word of a credentials file.
func (r Redactor) WithCredentials(file string) Redactor {
	// A word counts both whole and in parts: the lines of a private key inside JSON, or the
	// settings of a connection string.
	file += " " + strings.NewReplacer(`\n`, " ", ";", " ").Replace(file)
	words := strings.FieldsFunc(file, func(c rune) bool { return unicode.IsSpace(c) || strings.ContainsRune(`="',`, c) })
	return r.With(slices.DeleteFunc(words, func(word string) bool {
		isSettingName := strings.Contains(word, "_") && strings.Trim(word, "abcdefghijklmnopqrstuvwxyz_") == ""
		return len(word) < minCredentialLength || isSettingName
	})...)
}

// Error returns a failed call's error with the secrets hidden, and nothing else left in its chain.
func (r Redactor) Error(err error) *executors.Error {
	safe := *executors.AsError(err)
	var pairs []string
	for _, secret := range r {
		pairs = append(pairs, secret, "[redacted]")
	}
	hide := strings.NewReplacer(pairs...).Replace
	safe.Code, safe.Message, safe.Cause = hide(safe.Code), hide(safe.Message), nil
	return &safe
}
