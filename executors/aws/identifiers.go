package aws

import (
	"slices"
	"strings"
)

const (
	maxIdentifiers = 256
	// maxIdentifier is the length of the longest ARN. Anything longer is a document.
	maxIdentifier = 2048
)

// identifiers returns the texts of a call that could name a resource of any kind. Each is given as
// it is, and after its service's name as ARNs spell that.
func (r *trailRecord) identifiers() (all []string) {
	service, _, _ := strings.Cut(r.Source, ".")
	if service == "monitoring" {
		service = "cloudwatch"
	}
	texts := slices.Concat(textsIn(r.Resources), textsIn(r.Request), textsIn(r.Response))
	slices.Sort(texts)
	for _, text := range slices.Compact(texts) {
		if len(all) < 2*maxIdentifiers {
			all = append(all, text, service+":"+text)
		}
	}
	return all
}

func textsIn(node any) (texts []string) {
	switch node := node.(type) {
	case string:
		if node != "" && len(node) <= maxIdentifier {
			texts = append(texts, node)
		}
	case []any:
		for _, item := range node {
			texts = append(texts, textsIn(item)...)
		}
	case map[string]any:
		for _, member := range node {
			texts = append(texts, textsIn(member)...)
		}
	}
	return texts
}
