package gcp

import (
	"strconv"
	"time"
)

// respellDurations gives durations as protobuf's JSON does, so "600.0s" comes back as "600s".
func respellDurations(doc document, paths ...string) {
	for _, path := range paths {
		if length, err := time.ParseDuration(text(doc, path)); err == nil {
			put(doc, path, strconv.FormatFloat(length.Seconds(), 'f', -1, 64)+"s")
		}
	}
}

var topics = &collection{
	api: "pubsub", pattern: "topics", listKey: "topics", wrapper: "topic",
	settle: func(_ *Server, path string, doc document) {
		doc["name"] = path
		respellDurations(doc, "messageRetentionDuration")
	},
}

var subscriptions = &collection{
	api: "pubsub", pattern: "subscriptions", listKey: "subscriptions", wrapper: "subscription",
	settle: func(_ *Server, path string, doc document) {
		doc["name"] = path
		fallBack(doc, `{"ackDeadlineSeconds": 10, "messageRetentionDuration": "604800s", "pushConfig": {}, "state": "ACTIVE"}`)
		for member, defaults := range map[string]string{
			"retryPolicy":             `{"retryPolicy": {"minimumBackoff": "10s", "maximumBackoff": "600s"}}`,
			"deadLetterPolicy":        `{"deadLetterPolicy": {"maxDeliveryAttempts": 5}}`,
			"pushConfig.pushEndpoint": `{"pushConfig": {"attributes": {"x-goog-version": "v1"}}}`,
		} {
			if at(doc, member) != nil {
				fallBack(doc, defaults)
			}
		}
		if doc["expirationPolicy"] == nil {
			doc["expirationPolicy"] = document{"ttl": "2678400s"}
		}
		respellDurations(doc, "messageRetentionDuration", "expirationPolicy.ttl", "retryPolicy.minimumBackoff", "retryPolicy.maximumBackoff")
	},
	refuse: func(s *Server, r *request, doc document) *reply {
		if topic := text(r.body, "topic"); doc == nil && s.resources["pubsub/"+topic] == nil {
			return notFound(topic)
		}
		return nil
	},
	view: func(s *Server, _ string, doc document) {
		if s.resources["pubsub/"+text(doc, "topic")] == nil {
			doc["topic"] = "_deleted-topic_"
		}
	},
}
