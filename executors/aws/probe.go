package aws

import (
	"context"
	"errors"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"
	"github.com/aws/smithy-go"

	"github.com/kedge/kedge/executors"
)

// The probe would change nothing even where DryRun was ignored: it removes a tag that kedge never
// sets from a VPC that does not exist.
const (
	probeTarget = "vpc-00000000000000000"
	probeTag    = "kedge.io/probe"
)

// probe raises a write event in the region's CloudTrail, which records refused calls too.
func (c *connection) probe(ctx context.Context, region string) error {
	_, err := c.client(region).ec2.sdk().DeleteTags(ctx, &ec2.DeleteTagsInput{
		DryRun: new(true), Resources: []string{probeTarget}, Tags: []ec2types.Tag{{Key: new(probeTag)}},
	})
	if _, answered := errors.AsType[smithy.APIError](err); answered && executors.AsError(err).Class != executors.Unknown {
		return nil
	}
	return err
}

func isProbe(input any) bool {
	untag, ok := input.(*ec2.DeleteTagsInput)
	return ok && value(untag.DryRun)
}
