package azure

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/kedge/kedge/executors"
)

const claimPrefix = "http://schemas.xmlsoap.org/ws/2005/05/identity/claims/"

// auditRecord is an Event Grid event in either schema, or an Activity Log record from the API or an export.
type auditRecord struct {
	callRecord
	ID          string `json:"id"`
	EventDataID string `json:"eventDataId"`
	Subject     string `json:"subject"`

	EventType      word   `json:"eventType"`
	Type           word   `json:"type"`
	Time           string `json:"time"`
	EventTime      string `json:"eventTime"`
	EventTimestamp string `json:"eventTimestamp"`

	// Event Grid has the call in data, and an export has the caller in identity.
	Data     loose[callRecord] `json:"data"`
	Identity loose[callRecord] `json:"identity"`

	// These wrap many records.
	Records []auditRecord `json:"records"`
	Value   []auditRecord `json:"value"`
}

type callRecord struct {
	ResourceID    string `json:"resourceId"`
	ResourceURI   string `json:"resourceUri"`
	Subscription  string `json:"subscriptionId"`
	OperationName word   `json:"operationName"`
	Status        word   `json:"status"`
	ResultType    word   `json:"resultType"`
	EventName     word   `json:"eventName"`
	Caller        string `json:"caller"`
	CorrelationID string `json:"correlationId"`

	Claims        loose[document]                         `json:"claims"`
	Authorization loose[struct{ Action, Scope string }]   `json:"authorization"`
	HTTPRequest   loose[struct{ ClientRequestID string }] `json:"httpRequest"`
}

// word is a text that the Activity Log's API wraps in an object, beside its translation.
type word string

func (w *word) UnmarshalJSON(data []byte) error {
	var wrapped struct{ Value string }
	if json.Unmarshal(data, &wrapped.Value) != nil {
		_ = json.Unmarshal(data, &wrapped)
	}
	*w = word(wrapped.Value)
	return nil
}

// loose is an object that older events hold as JSON in a string, or replace by a placeholder.
type loose[T any] struct{ value T }

func (l *loose[T]) UnmarshalJSON(data []byte) error {
	var text string
	if json.Unmarshal(data, &text) == nil {
		data = []byte(text)
	}
	_ = json.Unmarshal(data, &l.value)
	return nil
}

func decodeEvents(message []byte, types []resourceType) (events []executors.AuditEvent, err error) {
	if message = bytes.TrimSpace(message); !bytes.HasPrefix(message, []byte("[")) {
		message = slices.Concat([]byte("["), message, []byte("]"))
	}
	var outer []auditRecord
	if err := json.Unmarshal(message, &outer); err != nil {
		if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
			err = fmt.Errorf("%s cannot be a JSON %s", cmp.Or(mismatch.Field, "an event"), mismatch.Value)
		}
		return nil, fmt.Errorf("not an Azure event: %w", err)
	}
	for _, wrapper := range outer {
		records := slices.Concat(wrapper.Records, wrapper.Value)
		if len(records) == 0 {
			records = []auditRecord{wrapper}
		}
		for _, record := range records {
			event := record.event(types)
			if event.Operation == "" {
				return nil, errors.New("not an Azure event: it has no eventType, type or operationName")
			}
			events = append(events, event)
		}
	}
	if len(events) == 0 {
		return nil, errors.New("not an Azure event: it is empty")
	}
	return events, nil
}

func (r *auditRecord) event(types []resourceType) executors.AuditEvent {
	data, who := r.Data.value, r.Identity.value
	eventType := string(cmp.Or(r.EventType, r.Type))
	authorization := cmp.Or(data.Authorization, r.Authorization, who.Authorization).value
	id := cmp.Or(data.ResourceURI, r.Subject, r.ResourceID, r.ResourceURI, authorization.Scope)
	at, rest, located := parseAddress(id)
	event := executors.AuditEvent{
		ID:        cmp.Or(r.EventDataID, r.ID),
		Actor:     cmp.Or(r.Caller, data.actor(), r.actor(), who.actor()),
		Operation: cmp.Or(string(cmp.Or(data.OperationName, r.OperationName)), authorization.Action, eventType),
		Account:   cmp.Or(at.subscription, strings.ToLower(cmp.Or(data.Subscription, r.Subscription))),
		Agent:     strings.ToLower(strings.TrimSpace(cmp.Or(data.CorrelationID, r.CorrelationID) + " " + cmp.Or(data.HTTPRequest, r.HTTPRequest).value.ClientRequestID)),
		Resources: []executors.Mention{},
	}
	event.Time, _ = time.Parse(time.RFC3339, cmp.Or(r.EventTime, r.EventTimestamp, r.Time))
	// A role assignment or a diagnostic setting has a resource's id in its own, and leaves it as it was.
	if extends := strings.HasPrefix(strings.ToLower(rest), "providers/"); located && (!extends || strings.EqualFold(rest, tagsExtension)) {
		event.Resources = mentions(at, types)
	}
	outcome := string(cmp.Or(data.Status, r.Status, r.ResultType, r.EventName))
	event.Reason = reasonNotToRead(event, strings.ToLower(outcome), strings.ToLower(eventType))
	if event.Read = event.Reason == ""; event.Read || event.Reason == noKnownKind {
		event.Identifiers = []string{strings.TrimSuffix(strings.ToLower(id), "/"+strings.ToLower(tagsExtension))}
	}
	return event
}

// actor is a person's sign-in name, or else an application's id.
func (c *callRecord) actor() string {
	for _, claim := range []string{claimPrefix + "upn", "upn", claimPrefix + "emailaddress", claimPrefix + "name", "appid", claimPrefix + "spn"} {
		if name, _ := c.Claims.value[claim].(string); name != "" {
			return name
		}
	}
	return ""
}

// mentions returns the resource at an address, or else the one that it is a part of.
func mentions(at address, types []resourceType) []executors.Mention {
	named := func(armType string) (found []executors.Mention) {
		for _, t := range types {
			if t.armType == armType {
				key := address{armType: armType, names: at.names[:depth(armType)]}.key()
				found = append(found, executors.Mention{Resource: t.kind.Schema.Resource, Name: key})
			}
		}
		return found
	}
	nearest := ""
	for _, t := range types {
		if strings.HasPrefix(strings.ToLower(at.armType)+"/", strings.ToLower(t.armType)+"/") && len(t.armType) > len(nearest) {
			nearest = t.armType
		}
	}
	switch nearest {
	case "":
		return []executors.Mention{}
	case armNodePool:
		// It may be the cluster's default pool.
		return append(named(nearest), named(armCluster)...)
	}
	return named(nearest)
}

const noKnownKind = "it names no resource of a kind that kedge manages"

func reasonNotToRead(event executors.AuditEvent, outcome, eventType string) string {
	steps := strings.Split(strings.ToLower(event.Operation), "/")
	verb := steps[len(steps)-1]
	if verb == "action" && len(steps) > 1 {
		verb = steps[len(steps)-2]
	}
	starts := func(text string, prefixes ...string) bool {
		return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(text, prefix) })
	}
	switch {
	case starts(verb, "read", "list", "get", "check", "validate", "generateuserdelegationkey"):
		return "the call only reads"
	case starts(steps[0], "microsoft.authorization", "microsoft.resourcehealth", "microsoft.advisor", "microsoft.security", "microsoft.insights"):
		return "it reports on the resource, and does not change it"
	case starts(outcome, "fail", "cancel"), strings.HasSuffix(eventType, "failure"), strings.HasSuffix(eventType, "cancel"):
		return "the call failed"
	case starts(outcome, "start", "beginrequest"):
		return "the call has only begun, and another event gives its outcome"
	case len(event.Resources) == 0:
		return noKnownKind
	}
	return ""
}
