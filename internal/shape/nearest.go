package shape

import (
	"strings"

	"github.com/agnivade/levenshtein"
)

// Nearest returns the candidate that the word is most likely a slip for, or "" if none is close.
// Of equally close candidates it takes the first.
func Nearest(word string, candidates []string) string {
	word = strings.ToLower(word)
	nearest, limit := "", min(len(word)/3+1, 4)
	for _, candidate := range candidates {
		if max(len(word)-len(candidate), len(candidate)-len(word)) > limit {
			continue
		}
		if distance := levenshtein.ComputeDistance(word, strings.ToLower(candidate)); distance <= limit && distance < len(word) {
			nearest, limit = candidate, distance-1
		}
	}
	return nearest
}
