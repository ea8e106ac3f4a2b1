package aws

import (
	"bytes"
	"encoding/json"
	"net/url"
	"strings"

	awspolicy "github.com/hashicorp/awspolicyequivalence"
)

// samePolicy compares two policy documents by meaning. AWS adds a Version, and to some an Id, so
// those count only if they are declared.
func samePolicy(want, have string) (same bool) {
	var declared, observed map[string]json.RawMessage
	if json.Unmarshal([]byte(want), &declared) != nil || json.Unmarshal([]byte(have), &observed) != nil {
		return want == have
	}
	for _, key := range []string{"Version", "Id"} {
		if _, ok := declared[key]; !ok {
			delete(observed, key)
		}
	}
	trimmed, err := json.Marshal(observed)
	if err != nil {
		return false
	}
	// The library panics on some malformed statements, and the text is a user's.
	defer func() {
		if recover() != nil {
			same = false
		}
	}()
	same, err = awspolicy.PoliciesAreEquivalent(want, string(trimmed))
	return same && err == nil
}

// observedPolicy returns a document as compact JSON, or nil. IAM sends them URL-encoded.
func observedPolicy(document *string) *string {
	text := strings.TrimSpace(value(document))
	if decoded, err := url.QueryUnescape(text); err == nil && !strings.HasPrefix(text, "{") {
		text = decoded
	}
	var compact bytes.Buffer
	if json.Compact(&compact, []byte(text)) == nil {
		text = compact.String()
	}
	return optional(text)
}
