package aws

import (
	"crypto/sha256"
	"encoding/hex"
	"regexp"
	"strings"
)

const defaultDescription = "Managed by kedge"

var notAlphanumeric = regexp.MustCompile(`[^a-z0-9]+`)

// nameRule is what a service accepts as a name.
type nameRule struct {
	pattern *regexp.Regexp
	longest int
}

// fit returns the name if it is valid. Otherwise it returns a plain form of it, with a digest so
// that "a.b" and "a-b" stay different resources.
func (r nameRule) fit(name string) string {
	if len(name) <= r.longest && r.pattern.MatchString(name) {
		return name
	}
	return r.withSuffix(name, digest(name))
}

// withSuffix joins the two in a form that every service accepts, shortening the stem if need be.
func (r nameRule) withSuffix(stem, suffix string) string {
	stem = strings.Trim(notAlphanumeric.ReplaceAllString(strings.ToLower(stem), "-"), "-")
	if stem == "" || stem[0] < 'a' {
		stem = "k" + stem
	}
	stem = stem[:min(len(stem), r.longest-len(suffix)-1)]
	return strings.TrimSuffix(stem, "-") + "-" + suffix
}

func digest(parts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return hex.EncodeToString(sum[:5])
}
