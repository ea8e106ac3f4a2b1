package migrate

import (
	"regexp"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kedge/kedge/internal/digest"
	"github.com/kedge/kedge/internal/object"
)

var notInNames = regexp.MustCompile(`[^a-z0-9]+`)

// namer gives each resource of a kind a name of its own.
type namer struct {
	prefix string
	taken  map[string]bool
}

func newNamer(prefix string) namer { return namer{prefix, map[string]bool{}} }

// name joins the words. Where that is too long or taken, a digest of the identity tells it apart.
func (n namer) name(kind schema.GroupKind, identity string, words ...string) string {
	name := strings.Trim(notInNames.ReplaceAllString(strings.ToLower(n.prefix+"-"+strings.Join(words, "-")), "-"), "-")
	if name == "" || len(name) > object.MaxLabel || n.taken[kind.String()+"/"+name] {
		name = strings.TrimPrefix(object.Suffixed(name, digest.Of(identity)[:8], object.MaxLabel), "-")
	}
	n.taken[kind.String()+"/"+name] = true
	return name
}
