package aws

import (
	"context"

	"github.com/aws/aws-sdk-go-v2/service/s3"
	s3types "github.com/aws/aws-sdk-go-v2/service/s3/types"

	"github.com/kedge/kedge/executors"
)

const bucketPageSize = 10000

// listedBucket is a bucket that S3 says exists.
type listedBucket struct {
	name string
	tags map[string]string
}

// listBuckets takes tags from the tagging API but existence from S3, since the tagging API can go
// on showing a bucket that was deleted.
func listBuckets(ctx context.Context, c *client, resources []executors.Resource[bucket]) ([]executors.Observation[bucket], error) {
	tags, err := bulkTags(ctx, c, "s3", resources, func(name string) *string { return c.bareARN("s3", name) },
		func(b bucket) map[string]string { return b.Tags })
	if err != nil {
		return nil, err
	}
	vouched := func(r executors.Resource[bucket]) bool {
		_, ok := tags[r.ID]
		return ok
	}
	existing, err := bucketSurvey(c, tags).run(ctx, c, idsOf(where(resources, vouched)))
	if err != nil {
		return nil, err
	}
	return observeEach(resources, func(r executors.Resource[bucket]) (*executors.Observation[bucket], error) {
		found, exists := existing[r.ID]
		if !vouched(r) {
			return readBucket(ctx, c, r)
		}
		if !exists {
			return nil, nil
		}
		lock, err := declaredObjectLock(ctx, c, r)
		return observeBucket(c, r.ID, found.tags, lock), err
	})
}

func bucketSurvey(c *client, tags map[string]map[string]string) survey[string, listedBucket] {
	return survey[string, listedBucket]{
		scope: "buckets", prices: prices{largestPage: bucketPageSize, pageCalls: 1, batch: 1, batchCalls: 1},
		key: func(b listedBucket) string { return b.name },
		list: func(size int32) pager[listedBucket] {
			pages := s3.NewListBucketsPaginator(c.s3, &s3.ListBucketsInput{BucketRegion: &c.region, MaxBuckets: &size})
			return pagesOf(pages, func(p *s3.ListBucketsOutput) []listedBucket {
				return each(p.Buckets, func(b s3types.Bucket) listedBucket { return listedBucket{value(b.Name), tags[value(b.Name)]} })
			})
		},
		named: singly(func(ctx context.Context, name string) (*listedBucket, error) {
			fresh, err := readBucketTags(ctx, c, name)
			if err != nil {
				return nil, unless(err, bucketNotFound)
			}
			return &listedBucket{name, fresh}, nil
		}),
	}
}
