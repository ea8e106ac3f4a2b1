package api

import (
	"net/url"

	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/kedge/kedge/internal/store"
)

const (
	nameField      = "metadata.name"
	namespaceField = "metadata.namespace"
)

// selector picks the objects that a list or a watch is about. It needs only what the index holds.
type selector struct {
	target target
	labels labels.Selector
	fields fields.Selector
}

func parseSelector(query url.Values, t target) (selector, error) {
	byLabel, err := labels.Parse(query.Get("labelSelector"))
	if err != nil {
		return selector{}, badRequest("labelSelector: %v", err)
	}
	byField, err := fields.ParseSelector(query.Get("fieldSelector"))
	if err != nil {
		return selector{}, badRequest("fieldSelector: %v", err)
	}
	for _, requirement := range byField.Requirements() {
		if requirement.Field != nameField && requirement.Field != namespaceField {
			return selector{}, badRequest("fieldSelector: cannot select by %.80q; use %s or %s", requirement.Field, nameField, namespaceField)
		}
	}
	return selector{target: t, labels: byLabel, fields: byField}, nil
}

// names reports whether an object with that key would be selected, given the right labels.
func (s selector) names(key store.Key) bool {
	return key.GroupKind() == s.target.kind.GroupKind() &&
		(s.target.namespace == "" || key.Namespace == s.target.namespace) &&
		(s.target.name == "" || key.Name == s.target.name) &&
		s.fields.Matches(fields.Set{nameField: key.Name, namespaceField: key.Namespace})
}

func (s selector) matches(key store.Key, labelled map[string]string) bool {
	return s.names(key) && s.labels.Matches(labels.Set(labelled))
}

func (s selector) selects(entry store.Entry) bool {
	return entry.Exists() && s.matches(entry.Key, entry.Labels)
}
