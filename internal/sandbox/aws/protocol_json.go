package aws

import (
	"cmp"
	"encoding/json"
	"net/http"
	"strings"
)

// sqsProtocol is AWS JSON 1.0.
type sqsProtocol struct{}

// sqsQueryCodes are the codes from SQS's Query days. SDKs pick the error's type by the new name
// but still report these, which travel in a header.
var sqsQueryCodes = map[string]string{
	"QueueDoesNotExist":            "AWS.SimpleQueueService.NonExistentQueue",
	"QueueDeletedRecently":         "AWS.SimpleQueueService.QueueDeletedRecently",
	"QueueNameExists":              "QueueAlreadyExists",
	"EmptyBatchRequest":            "AWS.SimpleQueueService.EmptyBatchRequest",
	"TooManyEntriesInBatchRequest": "AWS.SimpleQueueService.TooManyEntriesInBatchRequest",
	"BatchEntryIdsNotDistinct":     "AWS.SimpleQueueService.BatchEntryIdsNotDistinct",
}

func (sqsProtocol) action(r *request) string {
	return strings.TrimPrefix(r.header.Get("X-Amz-Target"), "AmazonSQS.")
}

func (sqsProtocol) decode(r *request, input any) error {
	if len(r.body) == 0 {
		return nil
	}
	if err := json.Unmarshal(r.body, input); err != nil {
		return refuse("SerializationException", "The request is not valid JSON: %v", err)
	}
	return nil
}

func (sqsProtocol) encode(_ *request, result any) (*reply, error) {
	if result == nil {
		result = struct{}{}
	}
	body, err := json.Marshal(result)
	return jsonReply(http.StatusOK, body), err
}

func (sqsProtocol) encodeError(_ *request, failure *apiError) *reply {
	// Two strings always encode.
	body, _ := json.Marshal(map[string]string{"__type": "com.amazonaws.sqs#" + failure.code, "message": failure.message})
	answer := jsonReply(failure.status, body)
	answer.header.Set("X-Amzn-Query-Error", cmp.Or(sqsQueryCodes[failure.code], failure.code)+";"+failure.fault())
	return answer
}

func jsonReply(status int, body []byte) *reply {
	return &reply{status, http.Header{"Content-Type": {"application/x-amz-json-1.0"}}, body}
}
