package store

import (
	"cmp"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kedge/kedge/internal/object"
)

// Key names one object, whatever its version.
type Key struct {
	Group     string `json:"group,omitempty"`
	Kind      string `json:"kind"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name"`
}

// KeyOf returns an object's key.
func KeyOf(o *object.Object) Key {
	return NewKey(o.GroupVersionKind().GroupKind(), o.GetNamespace(), o.GetName())
}

// NewKey returns the key of an object of that kind.
func NewKey(kind schema.GroupKind, namespace, name string) Key {
	return Key{Group: kind.Group, Kind: kind.Kind, Namespace: namespace, Name: name}
}

// SecretKey returns the key of a Secret.
func SecretKey(namespace, name string) Key {
	return Key{Kind: "Secret", Namespace: namespace, Name: name}
}

// GroupKind returns the kind of the object.
func (k Key) GroupKind() schema.GroupKind { return schema.GroupKind{Group: k.Group, Kind: k.Kind} }

// String is the form for people, such as "Secret default/password".
func (k Key) String() string {
	if k.Namespace == "" {
		return k.Kind + " " + k.Name
	}
	return k.Kind + " " + k.Namespace + "/" + k.Name
}

// Compare orders keys by kind, namespace and name.
func (k Key) Compare(other Key) int {
	return cmp.Or(strings.Compare(k.Group, other.Group), strings.Compare(k.Kind, other.Kind),
		strings.Compare(k.Namespace, other.Namespace), strings.Compare(k.Name, other.Name))
}

// Encode returns the key as four subject tokens. Names reach here straight from users' references,
// so every byte that could end a token or act as a wildcard is escaped.
func (k Key) Encode() string {
	var encoded []byte
	for _, part := range [...]string{k.Group, k.Kind, k.Namespace, k.Name} {
		encoded = append(encoded, '.')
		if part == "" {
			encoded = append(encoded, '_')
		}
		for _, c := range []byte(part) {
			switch {
			case 'a' <= c && c <= 'z', 'A' <= c && c <= 'Z', '0' <= c && c <= '9', c == '-':
				encoded = append(encoded, c)
			case c == '.':
				encoded = append(encoded, '/')
			default:
				encoded = fmt.Appendf(encoded, "=%02x", c)
			}
		}
	}
	return string(encoded[1:])
}
