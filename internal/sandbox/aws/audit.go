package aws

import (
	"cmp"
	"encoding/json"
	"net/http"
	"path"
	"strings"
	"time"
)

// AuditQueue is the name of the queue, in us-east-1, that receives audit events.
const AuditQueue = "kedge-audit"

// busEvent is EventBridge's envelope.
type busEvent struct {
	Version    string      `json:"version"`
	ID         string      `json:"id"`
	DetailType string      `json:"detail-type"`
	Source     string      `json:"source"`
	Account    string      `json:"account"`
	Time       string      `json:"time"`
	Region     string      `json:"region"`
	Resources  []string    `json:"resources"`
	Detail     trailRecord `json:"detail"`
}

type trailRecord struct {
	EventVersion       string   `json:"eventVersion"`
	UserIdentity       identity `json:"userIdentity"`
	EventTime          string   `json:"eventTime"`
	EventSource        string   `json:"eventSource"`
	EventName          string   `json:"eventName"`
	AWSRegion          string   `json:"awsRegion"`
	SourceIPAddress    string   `json:"sourceIPAddress"`
	UserAgent          string   `json:"userAgent"`
	ErrorCode          string   `json:"errorCode,omitempty"`
	ErrorMessage       string   `json:"errorMessage,omitempty"`
	RequestParameters  any      `json:"requestParameters"`
	ResponseElements   any      `json:"responseElements"`
	RequestID          string   `json:"requestID"`
	EventID            string   `json:"eventID"`
	ReadOnly           bool     `json:"readOnly"`
	EventType          string   `json:"eventType"`
	ManagementEvent    bool     `json:"managementEvent"`
	RecipientAccountID string   `json:"recipientAccountId"`
	EventCategory      string   `json:"eventCategory"`
}

// audit reports a call on the audit queue, as reliably as the configuration allows.
func (r *request) audit(result any, failure *apiError) {
	delays, feed := r.Deliveries(), r.regionNamed(homeRegion).queues[AuditQueue]
	if len(delays) == 0 || feed == nil {
		return
	}
	record := r.trailRecord(result, failure)
	// The event holds only strings, numbers, booleans and collections of them, which always encode.
	body, _ := json.Marshal(busEvent{
		Version: "0", ID: newUUID(), DetailType: "AWS API Call via CloudTrail", Source: "aws." + r.service.name,
		Account: account, Time: record.EventTime, Region: r.regionName, Resources: []string{}, Detail: record,
	})
	for _, delay := range delays {
		feed.push(string(body), r.time, delay)
	}
}

func (r *request) trailRecord(result any, failure *apiError) trailRecord {
	spelling := trailSpelling{wrapLists: r.service.name == "ec2", keepCase: r.service.name == "s3"}
	record := trailRecord{
		EventVersion: "1.11", UserIdentity: r.caller, EventTime: r.time.Format(time.RFC3339),
		EventSource: r.service.name + ".amazonaws.com", EventName: r.action, AWSRegion: r.regionName,
		SourceIPAddress: r.sourceIP, UserAgent: r.userAgent, RequestParameters: spelling.of(r.input),
		RequestID: r.id, EventID: newUUID(), EventType: "AwsApiCall", ManagementEvent: true,
		RecipientAccountID: account, EventCategory: "Management",
	}
	switch r.service.name {
	case "ec2":
		if failure != nil && failure.status != http.StatusInternalServerError {
			failure = &apiError{code: "Client." + failure.code, message: failure.message}
		}
	case "rds", "elasticache":
		if single, ok := result.(rdsResult); ok {
			result = single.resource()
		}
	case "s3":
		record.EventName = cmp.Or(s3EventNames[r.action], r.action)
		record.UserAgent = "[" + r.userAgent + "]"
	}
	if failure != nil {
		record.ErrorCode, record.ErrorMessage = failure.code, failure.message
	} else {
		record.ResponseElements = spelling.of(result)
	}
	return record
}

// isFeedCall tells a consumer's calls on the audit queue from work on the account.
func isFeedCall(r *request) bool {
	consumes := r.action == "ReceiveMessage" || strings.HasPrefix(r.action, "DeleteMessage")
	if r.service.name != "sqs" || r.regionName != homeRegion || !consumes {
		return false
	}
	var input queueInput
	return json.Unmarshal(r.body, &input) == nil && path.Base(input.QueueUrl) == AuditQueue
}
