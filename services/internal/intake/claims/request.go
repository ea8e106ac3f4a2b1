package claims

import (
	"cmp"
	"fmt"
	"net/http"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/kedge/kedge/events"
	"github.com/kedge/kedge/internal/digest"
	"github.com/kedge/kedge/internal/manifest"
	"github.com/kedge/kedge/internal/model"
	"github.com/kedge/kedge/internal/store"
	"github.com/kedge/kedge/services/internal/intake/gate"
)

// request is one published message, read as far as it can be without the store.
type request struct {
	envelope
	namespace string
	// sequence is the message's place in the claims stream. It is 0 over HTTPS.
	sequence uint64
	// document has no Object if the message could not be read.
	document manifest.Document
	// flaw is why the message must be rejected, whatever the store holds.
	flaw error
}

// readRequest reads a message that came for a namespace. One with no id of its own gets fallbackID.
func readRequest(namespace string, header http.Header, body []byte, fallbackID string) request {
	r := request{namespace: namespace}
	r.envelope, r.flaw = unwrap(header, body)
	if r.id = cmp.Or(r.id, fallbackID); len(r.id) > maxIDBytes {
		r.id, r.flaw = r.id[:maxIDBytes], fmt.Errorf("the message's id is longer than %d bytes", maxIDBytes)
	}
	if r.flaw == nil {
		r.document, r.flaw = gate.ParseOne(r.manifest)
	}
	if r.flaw == nil {
		r.flaw = r.checkReach()
	}
	if r.flaw == nil {
		r.document.Object.SetNamespace(namespace)
	}
	return r
}

// checkReach keeps a publisher to its own namespace.
func (r request) checkReach() error {
	switch named := r.document.Object.GetNamespace(); {
	case r.isSecret():
		return refuse("kind", "a Secret cannot be published, since the stream is not encrypted; apply it through the API, and refer to it by name")
	case len(validation.IsDNS1123Label(r.namespace)) > 0:
		return fmt.Errorf("%.80q is not a namespace; use at most 63 lower-case letters, digits and '-'", r.namespace)
	case named != "" && named != r.namespace:
		return refuse("metadata.namespace", "is %.80q, but the message was published to %s; remove it, or publish it there", named, r.namespace)
	}
	return gate.CheckKey(r.key())
}

func refuse(field, format string, args ...any) error {
	return model.Problems{{Field: field, Message: fmt.Sprintf(format, args...)}}
}

func (r request) isSecret() bool {
	return r.document.Object != nil && r.key() == store.SecretKey(r.namespace, r.document.Object.GetName())
}

// mayHoldSecret is true of a message that could not be read, or whose apiVersion is a slip, too.
func (r request) mayHoldSecret() bool { return r.document.Object == nil || r.key().Kind == "Secret" }

func (r request) isDelete() bool { return r.eventType == events.DeleteType }

// key is the zero value for a message that could not be read.
func (r request) key() store.Key {
	if r.document.Object == nil {
		return store.Key{}
	}
	return store.NewKey(r.document.Object.GroupVersionKind().GroupKind(), r.namespace, r.document.Object.GetName())
}

// identity is the same for an event and its repeats.
func (r request) identity() string { return digest.Of(r.source, r.id) }
