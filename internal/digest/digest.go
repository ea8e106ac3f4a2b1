// Package digest derives stable names from values. Cloud resources are named and tagged with its
// results, so they must never change between releases.
package digest

import (
	"crypto/sha256"
	"encoding/base32"
	"encoding/json"
	"fmt"
)

var alphabet = base32.NewEncoding("abcdefghijklmnopqrstuvwxyz234567").WithPadding(base32.NoPadding)

// Of returns 24 lower-case letters and digits that stand for the JSON form of the values.
func Of(values ...any) string {
	encoded, err := json.Marshal(values)
	if err != nil {
		panic(fmt.Sprintf("digest of something that is not plain data: %v", err))
	}
	sum := sha256.Sum256(encoded)
	return alphabet.EncodeToString(sum[:15])
}
