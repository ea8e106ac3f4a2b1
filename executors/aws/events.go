package aws

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/kedge/kedge/executors"
)

// envelope is a CloudTrail record, or any of the wrappers that one arrives in.
type envelope struct {
	trailRecord

	// SNS
	Message *string `json:"Message"`
	// EventBridge
	Detail  *trailRecord `json:"detail"`
	Account string       `json:"account"`
	Region  string       `json:"region"`
	// A log file
	Records []trailRecord `json:"Records"`
}

// trailRecord is CloudTrail's record of one call.
type trailRecord struct {
	ID        string    `json:"eventID"`
	Time      time.Time `json:"eventTime"`
	Source    string    `json:"eventSource"`
	Operation string    `json:"eventName"`
	Region    string    `json:"awsRegion"`
	Account   string    `json:"recipientAccountId"`
	Agent     string    `json:"userAgent"`
	ErrorCode string    `json:"errorCode"`
	ReadOnly  bool      `json:"readOnly"`
	Identity  struct {
		ARN       string `json:"arn"`
		InvokedBy string `json:"invokedBy"`
		Principal string `json:"principalId"`
		Account   string `json:"accountId"`
	} `json:"userIdentity"`
	// Each operation gives these two a shape of its own.
	Request  any `json:"requestParameters"`
	Response any `json:"responseElements"`
	// Resources are the ARNs that some services add.
	Resources any `json:"resources"`
}

func decodeEvents(message []byte, types []resourceType) ([]executors.AuditEvent, error) {
	records, err := unwrapRecords(message)
	if err != nil {
		return nil, fmt.Errorf("not a CloudTrail event: %w", err)
	}
	events := make([]executors.AuditEvent, len(records))
	for i := range records {
		if records[i].Source == "" || records[i].Operation == "" {
			return nil, errors.New("not a CloudTrail event: it has no eventSource or no eventName")
		}
		events[i] = records[i].event(types)
	}
	return events, nil
}

func unwrapRecords(message []byte) ([]trailRecord, error) {
	var outer envelope
	if err := json.Unmarshal(message, &outer); err != nil {
		if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
			return nil, fmt.Errorf("%s cannot be a JSON %s", cmp.Or(mismatch.Field, "a message"), mismatch.Value)
		}
		return nil, err
	}
	switch {
	case outer.Message != nil:
		return unwrapRecords([]byte(*outer.Message))
	case outer.Detail != nil:
		record := *outer.Detail
		record.Account, record.Region = cmp.Or(record.Account, outer.Account), cmp.Or(record.Region, outer.Region)
		return []trailRecord{record}, nil
	case outer.Records != nil:
		return outer.Records, nil
	default:
		return []trailRecord{outer.trailRecord}, nil
	}
}

func (r *trailRecord) event(types []resourceType) executors.AuditEvent {
	event := executors.AuditEvent{
		ID: r.ID, Time: r.Time, Operation: r.Operation, Region: r.Region, Agent: r.Agent,
		Actor:     cmp.Or(r.Identity.ARN, r.Identity.InvokedBy, r.Identity.Principal),
		Account:   cmp.Or(r.Account, r.Identity.Account),
		Resources: r.mentions(types),
	}
	if r.ErrorCode == "" && !r.ReadOnly && !onlyReads(r.Operation) {
		event.Identifiers = r.identifiers()
	}
	switch {
	case r.ErrorCode != "":
		event.Reason = "the call failed with " + r.ErrorCode
	case r.ReadOnly || onlyReads(r.Operation):
		event.Reason = "the call only reads"
	case len(event.Resources) == 0:
		event.Reason = "the call names no resource of a kind that kedge manages"
	default:
		event.Read = true
	}
	return event
}

func (r *trailRecord) mentions(types []resourceType) []executors.Mention {
	service, _, _ := strings.Cut(r.Source, ".")
	mentions := []executors.Mention{}
	for _, t := range types {
		if !strings.HasPrefix(t.kind.Schema.Resource, service+"/") {
			continue
		}
		for _, name := range t.namedBy(r) {
			mention := executors.Mention{Resource: t.kind.Schema.Resource, Name: name}
			if name != "" && !slices.Contains(mentions, mention) {
				mentions = append(mentions, mention)
			}
		}
	}
	return mentions
}

func (r *trailRecord) is(operations ...string) bool {
	return slices.Contains(operations, r.Operation)
}

// asked returns the strings at the dotted paths of the request.
func (r *trailRecord) asked(paths ...string) []string { return stringsAt(r.Request, paths...) }

// answered returns the strings at the dotted paths of the response.
func (r *trailRecord) answered(paths ...string) []string { return stringsAt(r.Response, paths...) }

func stringsAt(document any, paths ...string) []string {
	var found []string
	for _, path := range paths {
		for _, node := range nodesAt(document, path) {
			if text, ok := node.(string); ok {
				found = append(found, text)
			}
		}
	}
	return found
}

// nodesAt walks into every item of a list, and ignores the case of keys: CloudTrail writes
// groupId for one operation and GroupId for the next.
func nodesAt(node any, path string) []any {
	var found []any
	switch node := node.(type) {
	case []any:
		for _, item := range node {
			found = append(found, nodesAt(item, path)...)
		}
		return found
	case map[string]any:
		first, rest, _ := strings.Cut(path, ".")
		for key, member := range node {
			if path != "" && strings.EqualFold(key, first) {
				found = append(found, nodesAt(member, rest)...)
			}
		}
	}
	if path == "" {
		return []any{node}
	}
	return found
}
