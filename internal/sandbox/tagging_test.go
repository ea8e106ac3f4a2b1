package sandbox_test

import (
	"slices"
	"testing"
	"time"

	tagging "github.com/aws/aws-sdk-go-v2/service/resourcegroupstaggingapi"

	"github.com/kedge/kedge/internal/sandbox"
)

func TestTaggingAPI(t *testing.T) {
	h := start(t, sandbox.Options{})
	do(t, h.Cloud, "s3:CreateBucket", "BucketName=logs&Tags.1.Key=team&Tags.1.Value=a")
	do(t, h.Cloud, "s3:CreateBucket", "BucketName=bare")
	do(t, h.Cloud, "sqs:CreateQueue", "QueueName=jobs&Tags.kedge.io/owner=b")
	client, jobs := tagging.NewFromConfig(h.config("us-east-1")), "arn:aws:sqs:us-east-1:"+sandbox.Account+":jobs"
	in := &tagging.GetResourcesInput{ResourceARNList: []string{"arn:aws:s3:::logs", "arn:aws:s3:::bare", "arn:aws:s3:::absent", jobs}}
	shown := func() (all []string) {
		for _, found := range try(client.GetResources(t.Context(), in)).ok(t).ResourceTagMappingList {
			all = append(all, *found.ResourceARN)
			for _, tag := range found.Tags {
				all = append(all, *tag.Key+"="+*tag.Value)
			}
		}
		return all
	}
	before := []string{"arn:aws:s3:::logs", "team=a", jobs, "kedge.io/owner=b"}
	equal(t, "tags", shown(), before)

	h.Adjust(func(o *sandbox.Options) { o.TagLag = time.Minute })
	do(t, h.Cloud, "s3:DeleteBucket", "BucketName=logs")
	do(t, h.Cloud, "sqs:UntagQueue", "QueueUrl=jobs&TagKeys.1=kedge.io/owner")
	equal(t, "tags while it lags", shown(), before)
	h.advance(time.Minute)
	equal(t, "tags afterwards", shown(), []string{jobs})

	in.ResourceARNList = slices.Repeat([]string{jobs}, 101)
	try(client.GetResources(t.Context(), in)).fails(t, "InvalidParameterException")
}
