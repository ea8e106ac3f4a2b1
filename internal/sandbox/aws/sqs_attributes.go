package aws

import (
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// queueAttributes holds the attributes that a queue's owner can set.
type queueAttributes map[string]string

var (
	queueRanges = map[string]struct{ least, most int }{
		"DelaySeconds":                  {0, 900},
		"MaximumMessageSize":            {1024, 1048576},
		"MessageRetentionPeriod":        {60, 1209600},
		"ReceiveMessageWaitTimeSeconds": {0, 20},
		"VisibilityTimeout":             {0, 43200},
		"KmsDataKeyReusePeriodSeconds":  {60, 86400},
	}
	queueChoices = map[string][]string{
		"SqsManagedSseEnabled":      {"true", "false"},
		"ContentBasedDeduplication": {"true", "false"},
		"DeduplicationScope":        {"queue", "messageGroup"},
		"FifoThroughputLimit":       {"perQueue", "perMessageGroupId"},
	}
	// optionalQueueAttributes are absent until set, and are removed by an empty value.
	optionalQueueAttributes = []string{"Policy", "RedrivePolicy", "RedriveAllowPolicy", "KmsMasterKeyId", "KmsDataKeyReusePeriodSeconds"}
)

func isFIFO(queueName string) bool { return strings.HasSuffix(queueName, ".fifo") }

func defaultQueueAttributes(queueName string) queueAttributes {
	attributes := queueAttributes{
		"DelaySeconds": "0", "MaximumMessageSize": "1048576", "MessageRetentionPeriod": "345600",
		"ReceiveMessageWaitTimeSeconds": "0", "VisibilityTimeout": "30", "SqsManagedSseEnabled": "true",
	}
	if isFIFO(queueName) {
		maps.Copy(attributes, queueAttributes{
			"FifoQueue": "true", "ContentBasedDeduplication": "false", "DeduplicationScope": "queue", "FifoThroughputLimit": "perQueue",
		})
	}
	return attributes
}

func (a queueAttributes) number(name string) int {
	number, _ := strconv.Atoi(a[name]) // Checked when it was set.
	return number
}

func unknownAttribute(name string) error {
	return refuse("InvalidAttributeName", "Unknown Attribute %s.", name)
}

// mergeAttributes returns what a queue's attributes would be after a change.
func (g *region) mergeAttributes(q *queue, asked map[string]string) (queueAttributes, error) {
	merged := maps.Clone(q.attributes)
	for name, value := range asked {
		optional := slices.Contains(optionalQueueAttributes, name)
		if name == "FifoQueue" || !optional && merged[name] == "" {
			return nil, unknownAttribute(name)
		}
		if optional && value == "" {
			delete(merged, name)
			continue
		}
		var valid bool
		if merged[name], valid = g.respellAttribute(name, value); !valid {
			return nil, refuse("InvalidAttributeValue", "Invalid value for the parameter %s.", name)
		}
	}
	if asked["SqsManagedSseEnabled"] == "true" {
		if asked["KmsMasterKeyId"] != "" {
			return nil, refuse("InvalidAttributeValue", "You can use one type of server-side encryption (SSE) at one time.")
		}
		delete(merged, "KmsMasterKeyId")
	}
	if merged["KmsMasterKeyId"] != "" {
		merged["SqsManagedSseEnabled"] = "false"
		if merged["KmsDataKeyReusePeriodSeconds"] == "" {
			merged["KmsDataKeyReusePeriodSeconds"] = "300"
		}
	}
	return merged, nil
}

func (g *region) respellAttribute(name, value string) (respelled string, valid bool) {
	if bounds, ok := queueRanges[name]; ok {
		number, err := strconv.Atoi(value)
		return strconv.Itoa(number), err == nil && number >= bounds.least && number <= bounds.most
	}
	if choices, ok := queueChoices[name]; ok {
		return value, slices.Contains(choices, value)
	}
	switch name {
	case "Policy":
		policy, err := respellPolicy(value, resourcePolicy)
		return policy, err == nil
	case "RedrivePolicy":
		return g.respellRedrivePolicy(value)
	case "RedriveAllowPolicy":
		return value, json.Valid([]byte(value))
	}
	return value, true
}

// respellRedrivePolicy requires the dead-letter queue to exist, and turns a quoted count into a number.
func (g *region) respellRedrivePolicy(value string) (respelled string, valid bool) {
	var policy struct {
		Target string      `json:"deadLetterTargetArn"`
		Count  json.Number `json:"maxReceiveCount"`
	}
	if json.Unmarshal([]byte(value), &policy) != nil {
		return "", false
	}
	target, local := strings.CutPrefix(policy.Target, g.arn("sqs", ""))
	encoded, err := json.Marshal(policy)
	return string(encoded), err == nil && local && g.queues[target] != nil && policy.Count != ""
}
