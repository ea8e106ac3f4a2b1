package aws

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/kedge/kedge/executors"
)

func TestFeedAcknowledgesInBatchesOutsideTheBudget(t *testing.T) {
	s := newStub(t, secretSpec)
	s.answer = always(reply{http.StatusOK, `{"Failed": [{"Id": "0", "Code": "ReceiptHandleIsInvalid", "SenderFault": true}]}`})
	feed, err := s.client(t).openFeed([]byte(`{"queueUrl": "https://sqs.eu-north-1.cloud.test/1/audit"}`))
	if err != nil {
		t.Fatal(err)
	}
	err = feed.Acknowledge(t.Context(), slices.Repeat([]executors.FeedMessage{{Receipt: "r"}}, feedBatch+1))
	if !hasCode(err, "ReceiptHandleIsInvalid") {
		t.Errorf("error = %v", err)
	}
	if batches := s.carried[1:]; len(batches) != 2 || batches[0].Region != "eu-north-1" || batches[0].Limits != nil || batches[0].Mutates {
		t.Errorf("the transport carried %+v", batches)
	}
}

func TestFeedSpecFaultsAreNamed(t *testing.T) {
	for spec, want := range map[string]string{
		`{"queueUrl": "audit"}`:                    "queueUrl",
		`{"queueUrl": "http://127.0.0.1/1/audit"}`: "region",
		`{"topic": "audit"}`:                       "topic",
	} {
		if _, err := new(connection).openFeed([]byte(spec)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: error = %v", spec, err)
		}
	}
}
