package rig

import (
	"context"
	"fmt"

	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/internal/sandbox"
)

const feedsPath = "/apis/kedge.io/v1alpha1/auditfeeds"

// FeedManifest returns an AuditFeed for the cloud's audit queue.
func (c *Cloud) FeedManifest() string {
	return fmt.Sprintf(`
apiVersion: kedge.io/v1alpha1
kind: AuditFeed
metadata: {name: audit}
spec: {sqs: {queueUrl: %q, region: us-east-1}}
`, sandbox.AuditQueueURL(c.URL))
}

// FeedHealthy reports whether the AuditFeed of FeedManifest has the condition Healthy.
func (p *Process) FeedHealthy(ctx context.Context) (bool, error) {
	var feed object.Object
	if err := p.Get(ctx, feedsPath+"/audit", &feed); err != nil {
		return false, err
	}
	return object.Holds(&feed, "Healthy"), nil
}
