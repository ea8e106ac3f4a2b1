package sandbox_test

import (
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"

	"github.com/kedge/kedge/internal/sandbox"
)

func TestBuckets(t *testing.T) {
	h, ctx, name := start(t, sandbox.Options{PageSize: 1}), t.Context(), new("logs")
	east, west := s3.NewFromConfig(h.config("us-east-1")), s3.NewFromConfig(h.config("eu-west-1"))

	try(west.CreateBucket(ctx, &s3.CreateBucketInput{Bucket: name})).fails(t, "IllegalLocationConstraintException")
	create := &s3.CreateBucketInput{Bucket: name, CreateBucketConfiguration: &types.CreateBucketConfiguration{
		LocationConstraint: "eu-west-1", Tags: []types.Tag{{Key: new("team"), Value: new("a")}},
	}}
	try(west.CreateBucket(ctx, create)).ok(t)
	failsAs[*types.BucketAlreadyOwnedByYou](t, try(west.CreateBucket(ctx, create)))
	for _, repeated := range []string{"one", "one", "two"} {
		try(east.CreateBucket(ctx, &s3.CreateBucketInput{Bucket: &repeated})).ok(t)
	}
	var listed []string
	for pages := s3.NewListBucketsPaginator(west, &s3.ListBucketsInput{BucketRegion: new("us-east-1")}); pages.HasMorePages(); {
		listed = append(listed, *try(pages.NextPage(ctx)).ok(t).Buckets[0].Name)
	}
	equal(t, "buckets in us-east-1", listed, []string{"one", "two"})

	tagsOf := &s3.GetBucketTaggingInput{Bucket: name}
	try(east.GetBucketTagging(ctx, tagsOf)).fails(t, "PermanentRedirect")
	equal(t, "location", try(east.GetBucketLocation(ctx, &s3.GetBucketLocationInput{Bucket: name})).ok(t).LocationConstraint, "eu-west-1")
	equal(t, "region", *try(west.HeadBucket(ctx, &s3.HeadBucketInput{Bucket: name})).ok(t).BucketRegion, "eu-west-1")
	equal(t, "first tag", *try(west.GetBucketTagging(ctx, tagsOf)).ok(t).TagSet[0].Key, "team")
	try(west.PutBucketTagging(ctx, &s3.PutBucketTaggingInput{Bucket: name, Tagging: &types.Tagging{TagSet: []types.Tag{{Key: new("cost"), Value: new("1")}}}})).ok(t)
	equal(t, "replaced tag", *try(west.GetBucketTagging(ctx, tagsOf)).ok(t).TagSet[0].Key, "cost")
	try(west.DeleteBucketTagging(ctx, &s3.DeleteBucketTaggingInput{Bucket: name})).ok(t)
	try(west.GetBucketTagging(ctx, tagsOf)).fails(t, "NoSuchTagSet")
	try(west.GetObjectLockConfiguration(ctx, &s3.GetObjectLockConfigurationInput{Bucket: name})).fails(t, "ObjectLockConfigurationNotFoundError")

	try(west.DeleteBucketCors(ctx, &s3.DeleteBucketCorsInput{Bucket: name})).fails(t, "InvalidAction")
	try(west.DeleteBucket(ctx, &s3.DeleteBucketInput{Bucket: name})).ok(t)
	failsAs[*types.NotFound](t, try(west.HeadBucket(ctx, &s3.HeadBucketInput{Bucket: name})))
}

func TestEmptyingABucket(t *testing.T) {
	for name, c := range map[string]struct {
		locked   bool
		versions int
	}{"plain": {false, 3}, "locked": {true, 4}} {
		t.Run(name, func(t *testing.T) {
			client, ctx := s3.NewFromConfig(start(t, sandbox.Options{PageSize: 1}).config("us-east-1")), t.Context()
			try(client.CreateBucket(ctx, &s3.CreateBucketInput{Bucket: &name, ObjectLockEnabledForBucket: &c.locked})).ok(t)
			for _, key := range []string{"a", "a", "b/c", "d"} {
				try(client.PutObject(ctx, &s3.PutObjectInput{Bucket: &name, Key: &key, Body: strings.NewReader("data")})).ok(t)
			}
			try(client.DeleteBucket(ctx, &s3.DeleteBucketInput{Bucket: &name})).fails(t, "BucketNotEmpty")
			deleted := 0
			for pages := s3.NewListObjectVersionsPaginator(client, &s3.ListObjectVersionsInput{Bucket: &name}); pages.HasMorePages(); {
				version := try(pages.NextPage(ctx)).ok(t).Versions[0]
				objects := &types.Delete{Objects: []types.ObjectIdentifier{{Key: version.Key, VersionId: version.VersionId}}}
				deleted += len(try(client.DeleteObjects(ctx, &s3.DeleteObjectsInput{Bucket: &name, Delete: objects})).ok(t).Deleted)
			}
			equal(t, "versions deleted", deleted, c.versions)
			try(client.DeleteBucket(ctx, &s3.DeleteBucketInput{Bucket: &name})).ok(t)
		})
	}
}
