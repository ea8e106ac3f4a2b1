package aws

import (
	"cmp"
	"math"
	"net/http"
	"net/netip"
	"regexp"
	"strings"
	"time"
)

var s3Service = &service{
	name: "s3", protocol: s3Protocol{},
	throttled: &apiError{http.StatusServiceUnavailable, "SlowDown", "Please reduce your request rate."},
	operations: map[string]operation{
		"CreateBucket":               changes(createBucket),
		"HeadBucket":                 reads(headBucket),
		"ListBuckets":                reads(listBuckets),
		"DeleteBucket":               changes(deleteBucket),
		"GetBucketLocation":          reads(getBucketLocation),
		"GetBucketTagging":           reads(getBucketTagging),
		"PutBucketTagging":           changes(putBucketTagging),
		"DeleteBucketTagging":        changes(deleteBucketTagging),
		"GetObjectLockConfiguration": reads(getObjectLockConfiguration),
		"PutObject":                  newOperation(changesData, putObject),
		"ListObjectVersions":         newOperation(readsData, listObjectVersions),
		"DeleteObjects":              newOperation(changesData, deleteObjects),

		"GetBucketPolicy":                 reads(onBucket(getBucketPolicy)),
		"PutBucketPolicy":                 changes(onBucket(putBucketPolicy)),
		"DeleteBucketPolicy":              resets(func(b *bucket) { b.policy = "" }),
		"GetBucketVersioning":             reads(onBucket(getBucketVersioning)),
		"PutBucketVersioning":             changes(onBucket(putBucketVersioning)),
		"GetBucketEncryption":             reads(onBucket(getBucketEncryption)),
		"PutBucketEncryption":             changes(onBucket(putBucketEncryption)),
		"DeleteBucketEncryption":          resets(func(b *bucket) { b.encryption = s3ManagedKeys }),
		"GetBucketLifecycleConfiguration": reads(onBucket(getBucketLifecycle)),
		"PutBucketLifecycleConfiguration": changes(onBucket(putBucketLifecycle)),
		"DeleteBucketLifecycle":           resets(func(b *bucket) { b.lifecycle = nil }),
		"GetPublicAccessBlock":            reads(onBucket(getPublicAccessBlock)),
		"PutPublicAccessBlock":            changes(onBucket(putPublicAccessBlock)),
		"DeletePublicAccessBlock":         resets(func(b *bucket) { b.block = nil }),
	},
}

type bucket struct {
	Name, BucketRegion string
	CreationDate       time.Time

	bucketSettings
	tags tags
	// objectLock also turns versioning on.
	objectLock bool
	// versions is in listing order: by key, and newest first.
	versions       []objectVersion
	versionsIssued int64
}

type bucketInput struct {
	BucketName string `trail:"bucketName"`
}

var errNoSuchBucket = notFound("NoSuchBucket", "The specified bucket does not exist")

func (r *request) findBucket(name string) (*bucket, error) {
	b := r.buckets[name]
	if b == nil {
		return nil, errNoSuchBucket
	}
	r.replyHeader.Set("X-Amz-Bucket-Region", b.BucketRegion)
	if b.BucketRegion != r.regionName {
		return nil, failWith(http.StatusMovedPermanently, "PermanentRedirect",
			"The bucket you are attempting to access must be addressed using the endpoint of %s.", b.BucketRegion)
	}
	if owner := r.header.Get("X-Amz-Expected-Bucket-Owner"); owner != "" && owner != account {
		return nil, failWith(http.StatusForbidden, "AccessDenied", "Access Denied")
	}
	return b, nil
}

var bucketName = regexp.MustCompile(`^[a-z0-9][a-z0-9.-]{1,61}[a-z0-9]$`)

func createBucket(r *request, in *struct {
	bucketInput
	LocationConstraint string
	Tags               tags `xml:"Tags>Tag"`
}) (any, error) {
	location, existing := cmp.Or(in.LocationConstraint, homeRegion), r.buckets[in.BucketName]
	_, notAnAddress := netip.ParseAddr(in.BucketName)
	switch {
	case !bucketName.MatchString(in.BucketName) || strings.Contains(in.BucketName, "..") || notAnAddress == nil:
		return nil, refuse("InvalidBucketName", "The specified bucket is not valid.")
	case in.LocationConstraint == homeRegion:
		return nil, refuse("InvalidLocationConstraint", "The specified location-constraint is not valid")
	case location != r.regionName && r.regionName != homeRegion:
		return nil, refuse("IllegalLocationConstraintException", "The %s location constraint is incompatible for the region specific endpoint this request was sent to.",
			cmp.Or(in.LocationConstraint, "unspecified"))
	case existing != nil && (location != homeRegion || existing.BucketRegion != homeRegion):
		return nil, conflict("BucketAlreadyOwnedByYou", "Your previous request to create the named bucket succeeded and you already own it.")
	}
	r.replyHeader.Set("Location", "/"+in.BucketName)
	if existing != nil {
		return nil, nil // Only us-east-1 answers a repeat with success.
	}
	b := &bucket{
		Name: in.BucketName, BucketRegion: location, CreationDate: r.timestamp(),
		objectLock: r.header.Get("X-Amz-Bucket-Object-Lock-Enabled") == "true",
	}
	b.bucketSettings = newBucketSettings(b.objectLock)
	if err := b.tags.add(in.Tags, "InvalidTag"); err != nil {
		return nil, err
	}
	r.buckets[b.Name] = b
	return nil, nil
}

func headBucket(r *request, in *bucketInput) (any, error) {
	_, err := r.findBucket(in.BucketName)
	return nil, err
}

func listBuckets(r *request, in *struct {
	Prefix string `query:"prefix"`
	Region string `query:"bucket-region"`
	Max    *int   `query:"max-buckets"`
	Token  string `query:"continuation-token"`
}) (any, error) {
	size, err := r.pageSize(in.Max, pageSizes{1, 10000, math.MaxInt, "InvalidArgument"})
	if err != nil {
		return nil, err
	}
	buckets, next, err := r.buckets.page(in.Token, size, func(b *bucket) bool {
		return strings.HasPrefix(b.Name, in.Prefix) && (in.Region == "" || in.Region == b.BucketRegion)
	})
	return s3Document{"ListAllMyBucketsResult", struct {
		Buckets                   []*bucket `xml:"Buckets>Bucket"`
		ContinuationToken, Prefix string    `xml:",omitempty"`
	}{buckets, next, in.Prefix}}, err
}

func deleteBucket(r *request, in *bucketInput) (any, error) {
	b, err := r.findBucket(in.BucketName)
	if err != nil {
		return nil, err
	}
	if len(b.versions) > 0 {
		return nil, conflict("BucketNotEmpty", "The bucket you tried to delete is not empty")
	}
	delete(r.buckets, b.Name)
	return nil, nil
}

// getBucketLocation answers from any region, and gives us-east-1 as an empty string.
func getBucketLocation(r *request, in *bucketInput) (any, error) {
	b := r.buckets[in.BucketName]
	if b == nil {
		return nil, errNoSuchBucket
	}
	return s3Document{"LocationConstraint", strings.TrimPrefix(b.BucketRegion, homeRegion)}, nil
}

type tagging struct {
	TagSet tags `xml:"TagSet>Tag"`
}

func getBucketTagging(r *request, in *bucketInput) (any, error) {
	b, err := r.findBucket(in.BucketName)
	if err != nil {
		return nil, err
	}
	if len(b.tags) == 0 {
		return nil, notFound("NoSuchTagSet", "The TagSet does not exist")
	}
	return s3Document{"Tagging", tagging{b.tags}}, nil
}

func putBucketTagging(r *request, in *struct {
	bucketInput
	tagging
}) (any, error) {
	b, err := r.findBucket(in.BucketName)
	if err != nil {
		return nil, err
	}
	replacement, err := tags{}.with(in.TagSet, "InvalidTag")
	if err != nil {
		return nil, err
	}
	if len(replacement) != len(in.TagSet) {
		return nil, refuse("InvalidTag", "Cannot provide multiple Tags with the same key")
	}
	b.tags = replacement
	return nil, nil
}

func deleteBucketTagging(r *request, in *bucketInput) (any, error) {
	b, err := r.findBucket(in.BucketName)
	if err != nil {
		return nil, err
	}
	b.tags = b.tags[:0:0] // The tagging API tells "once tagged" from "never tagged".
	return nil, nil
}

func getObjectLockConfiguration(r *request, in *bucketInput) (any, error) {
	b, err := r.findBucket(in.BucketName)
	if err != nil {
		return nil, err
	}
	if !b.objectLock {
		return nil, notFound("ObjectLockConfigurationNotFoundError", "Object Lock configuration does not exist for this bucket")
	}
	return s3Document{"ObjectLockConfiguration", struct{ ObjectLockEnabled string }{"Enabled"}}, nil
}
