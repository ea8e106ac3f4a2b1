package aws

import (
	"context"
	"net/url"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/sqs"

	"github.com/kedge/kedge/internal/awshost"
)

// queueAddress is what a queue's URL says. The region is empty if the host names none.
type queueAddress struct {
	region, account, name string
}

func parseQueueURL(text string) (queueAddress, bool) {
	parsed, err := url.Parse(text)
	if err != nil || parsed.Host == "" {
		return queueAddress{}, false
	}
	segments := strings.Split(strings.Trim(parsed.Path, "/"), "/")
	if len(segments) < 2 {
		return queueAddress{}, false
	}
	address := queueAddress{account: segments[len(segments)-2], name: segments[len(segments)-1]}
	labels := strings.Split(parsed.Hostname(), ".")
	if at := slices.IndexFunc(labels, awshost.RegionName.MatchString); at >= 0 {
		address.region = labels[at]
	}
	return address, true
}

// queueURL asks only until one URL is known: those of an account and region differ by name alone.
func (c *client) queueURL(ctx context.Context, name string) (string, error) {
	if prefix := c.queueURLPrefix.Load(); prefix != nil {
		return *prefix + name, nil
	}
	out, err := c.sqs.GetQueueUrl(ctx, &sqs.GetQueueUrlInput{QueueName: &name})
	if err != nil {
		return "", err
	}
	c.learnQueueURL(name, value(out.QueueUrl))
	return value(out.QueueUrl), nil
}

func (c *client) learnQueueURL(name, url string) {
	if prefix, ok := strings.CutSuffix(url, "/"+name); ok {
		c.queueURLPrefix.Store(new(prefix + "/"))
	}
}
