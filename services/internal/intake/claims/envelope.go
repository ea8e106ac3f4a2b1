package claims

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/cloudevents/sdk-go/v2/event"

	"github.com/kedge/kedge/events"
	"github.com/kedge/kedge/internal/telemetry"
)

// maxIDBytes bounds an id, which is stored with the object and repeated in every outcome.
const maxIDBytes = 256

// envelope is a message with its wrapping taken off.
type envelope struct {
	// source is empty for a bare manifest.
	source, id  string
	eventType   string
	traceparent string
	manifest    []byte
}

// structuredEvent is a CloudEvent in JSON. The SDK's decoder is not used, because its errors quote
// the input, and it gives up the id of an event that is wrong in any other way.
type structuredEvent struct {
	SpecVersion string          `json:"specversion"`
	ID          string          `json:"id"`
	Source      string          `json:"source"`
	Type        string          `json:"type"`
	Traceparent string          `json:"traceparent"`
	Data        json.RawMessage `json:"data"`
	DataBase64  []byte          `json:"data_base64"`
}

// unwrap reads a CloudEvent, structured or binary, or else takes the body for a bare manifest.
// Even with an error it returns what it could read, so that a rejection can name its cause.
func unwrap(header http.Header, body []byte) (envelope, error) {
	var wrapped structuredEvent
	err := json.Unmarshal(body, &wrapped)
	switch {
	case strings.HasPrefix(header.Get("Content-Type"), "application/cloudevents"):
	case header.Get("Ce-Specversion") != "":
		return unwrapBinary(header, body)
	case wrapped.SpecVersion == "":
		return envelope{eventType: events.ApplyType, traceparent: header.Get(telemetry.Header), manifest: body}, nil
	}
	e := envelope{
		source: wrapped.Source, id: wrapped.ID, eventType: wrapped.Type,
		traceparent: cmp.Or(wrapped.Traceparent, header.Get(telemetry.Header)), manifest: wrapped.manifest(),
	}
	if err != nil {
		return e, errors.New("the CloudEvent must be one JSON object, with text for its attributes and base64 for data_base64")
	}
	return e, e.checkAttributes(wrapped.SpecVersion)
}

func (s structuredEvent) manifest() []byte {
	var text string
	switch {
	case s.DataBase64 != nil:
		return s.DataBase64
	case json.Unmarshal(s.Data, &text) == nil:
		return []byte(text)
	}
	return bytes.TrimSpace(s.Data)
}

func unwrapBinary(header http.Header, body []byte) (envelope, error) {
	attribute := func(name string) string {
		encoded := header.Get("Ce-" + name)
		if decoded, err := url.PathUnescape(encoded); err == nil {
			return decoded
		}
		return encoded
	}
	e := envelope{
		source: attribute("source"), id: attribute("id"), eventType: attribute("type"),
		traceparent: cmp.Or(attribute(telemetry.Header), header.Get(telemetry.Header)), manifest: body,
	}
	return e, e.checkAttributes(attribute("specversion"))
}

func (e envelope) checkAttributes(specVersion string) error {
	switch {
	case specVersion != event.CloudEventsVersionV1:
		return fmt.Errorf("the CloudEvent's specversion is %.20q; use %s", specVersion, event.CloudEventsVersionV1)
	case e.id == "" || e.source == "":
		return errors.New("the CloudEvent needs both an id and a source")
	case e.eventType != events.ApplyType && e.eventType != events.DeleteType:
		return fmt.Errorf("the CloudEvent's type is %.80q; use %s or %s", e.eventType, events.ApplyType, events.DeleteType)
	}
	return nil
}
