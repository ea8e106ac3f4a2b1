// Package contract writes the documents in docs/contracts from the types that events are made of.
// Its tests hold those documents to the code, and its testdata lists what a release must keep.
package contract

import (
	"encoding/json"
	"reflect"

	"github.com/cloudevents/sdk-go/v2/event"
	"sigs.k8s.io/yaml"

	"github.com/kedge/kedge/events"
	"github.com/kedge/kedge/internal/drift"
	"github.com/kedge/kedge/internal/telemetry"
)

const (
	dialect      = "http://json-schema.org/draft-07/schema#"
	claimFile    = "claim.schema.json"
	outcomeFile  = "outcome.schema.json"
	driftFile    = "drift.schema.json"
	asyncAPIFile = "asyncapi.yaml"
)

// documents returns the text of each file. The root is the module's folder, for its comments.
func documents(root string) (map[string][]byte, error) {
	outcome, record := reflect.TypeFor[events.Outcome](), reflect.TypeFor[drift.Record]()
	code, err := readSource(root, outcome.PkgPath(), record.PkgPath())
	if err != nil {
		return nil, err
	}
	var types []events.Type
	for _, name := range code.describe(reflect.TypeFor[events.Type]()).Enum {
		types = append(types, events.Type(name))
	}
	data, drifted := code.describe(outcome), code.describe(record)
	data.Properties["drift"] = code.describe(record)
	drifted.Title = "kedge drift record"

	files := map[string][]byte{}
	for name, described := range map[string]*schema{claimFile: claimEvent(), outcomeFile: outcomeEvent(types, data), driftFile: drifted} {
		described.Dialect = dialect
		text, err := json.MarshalIndent(described, "", "  ")
		if err != nil {
			return nil, err
		}
		files[name] = append(text, '\n')
	}
	files[asyncAPIFile], err = yaml.Marshal(asyncAPI(types))
	return files, err
}

func text(description string) *schema { return &schema{Type: "string", Description: description} }

// claimAttributes are those of a published CloudEvent. Binary mode has a prefix before each name.
func claimAttributes(prefix string) *schema {
	return &schema{
		Type: "object", Required: []string{prefix + "specversion", prefix + "type", prefix + "source", prefix + "id"},
		Properties: map[string]*schema{
			prefix + "specversion": {Type: "string", Const: event.CloudEventsVersionV1},
			prefix + "type":        {Type: "string", Enum: []string{events.ApplyType, events.DeleteType}},
			prefix + "source":      {Type: "string", MinLength: 1, Description: "Who publishes. With the id, it tells a repeat from a new event."},
			prefix + "id":          {Type: "string", MinLength: 1, Description: "At most 256 bytes. Outcomes give it as their cause."},
			telemetry.Header:       text("A W3C trace context, which kedge continues."),
		},
	}
}

func manifest() *schema {
	return &schema{
		Type: "object", Required: []string{"apiVersion", "kind", "metadata"},
		Description: "One namespaced object, but not a Secret. `kedge schema` describes each kind's fields.",
		Properties: map[string]*schema{
			"apiVersion": text(""), "kind": text(""),
			"metadata": {Type: "object", Required: []string{"name"}, Properties: map[string]*schema{
				"name": text(""), "namespace": text("If given, it must be the subject's."),
			}},
		},
	}
}

func claimEvent() *schema {
	claim := claimAttributes("")
	claim.Title, claim.Description = "kedge claim event", "A structured CloudEvent that applies or deletes one object."
	claim.Properties["data"] = &schema{AnyOf: []*schema{manifest(), text("The manifest as YAML or JSON text.")}}
	claim.Properties["data_base64"] = text("The manifest's text in base64, in place of data.")
	claim.Properties["time"], claim.Properties["datacontenttype"] = text("Not read: events take effect in the stream's order."), text("Not read.")
	claim.AnyOf = []*schema{{Required: []string{"data"}}, {Required: []string{"data_base64"}}}
	return claim
}

// published returns the CloudEvent of an outcome, so that its constants are not spelled twice.
func published(t events.Type) event.Event {
	e, _ := events.Outcome{Type: t}.CloudEvent() // an empty outcome always encodes
	return e
}

func outcomeEvent(types []events.Type, data *schema) *schema {
	var names []string
	for _, t := range types {
		names = append(names, published(t).Type())
	}
	sample := published(events.Ready)
	return &schema{
		Title: "kedge outcome", Description: "A structured CloudEvent that says what became of an object. A later release may add fields and values.",
		Type: "object", Required: []string{"specversion", "type", "source", "id", "time", "datacontenttype", "data"},
		Properties: map[string]*schema{
			"specversion":     {Type: "string", Const: sample.SpecVersion()},
			"type":            {Type: "string", Enum: names},
			"source":          {Type: "string", Const: sample.Source()},
			"id":              text("The same at each delivery of this outcome."),
			"time":            {Type: "string", Format: "date-time"},
			"subject":         text("The object, as kind/name."),
			"causationid":     text("The id of the published event or audit event that led to this one."),
			telemetry.Header:  text("The W3C trace context of the work that led to this."),
			"datacontenttype": {Type: "string", Const: sample.DataContentType()},
			"data":            data,
		},
	}
}
