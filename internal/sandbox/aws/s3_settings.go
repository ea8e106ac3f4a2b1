package aws

import (
	"cmp"
	"net/http"
	"time"
)

// s3EventNames are the operations that CloudTrail has other names for.
var s3EventNames = map[string]string{
	"PutBucketLifecycleConfiguration": "PutBucketLifecycle",
	"PutPublicAccessBlock":            "PutBucketPublicAccessBlock",
	"DeletePublicAccessBlock":         "DeleteBucketPublicAccessBlock",
}

const minimumSizeHeader = "X-Amz-Transition-Default-Minimum-Object-Size"

type bucketSettings struct {
	policy, versioning, minimumSize string
	encryption                      encryptionRule
	lifecycle                       []lifecycleRule
	block                           *publicAccessBlock
}

func newBucketSettings(objectLock bool) bucketSettings {
	settings := bucketSettings{encryption: s3ManagedKeys, block: &publicAccessBlock{true, true, true, true}}
	if objectLock {
		settings.versioning = "Enabled"
	}
	return settings
}

func (in bucketInput) bucket() string { return in.BucketName }

// onBucket makes an operation of a function that needs its bucket to exist.
func onBucket[In interface{ bucket() string }](handle func(*request, *bucket, *In) (any, error)) func(*request, *In) (any, error) {
	return func(r *request, in *In) (any, error) {
		b, err := r.findBucket((*in).bucket())
		if err != nil {
			return nil, err
		}
		return handle(r, b, in)
	}
}

func resets(reset func(*bucket)) operation {
	return changes(onBucket(func(_ *request, b *bucket, _ *bucketInput) (any, error) {
		reset(b)
		return nil, nil
	}))
}

var errMalformedXML = refuse("MalformedXML", "The XML you provided was not well-formed or did not validate against our published schema")

type policyInput struct {
	bucketInput
	Policy string `trail:"bucketPolicy"`
}

func getBucketPolicy(_ *request, b *bucket, _ *bucketInput) (any, error) {
	if b.policy == "" {
		return nil, notFound("NoSuchBucketPolicy", "The bucket policy does not exist")
	}
	return s3JSON(b.policy), nil
}

func putBucketPolicy(_ *request, b *bucket, in *policyInput) (any, error) {
	policy, err := respellPolicy(in.Policy, resourcePolicy)
	if err != nil {
		return nil, refuse("MalformedPolicy", "%s", asAPIError(err).message)
	}
	b.policy = policy
	return nil, nil
}

type versioning struct {
	Status string `xml:",omitempty"`
}

func getBucketVersioning(_ *request, b *bucket, _ *bucketInput) (any, error) {
	return s3Document{"VersioningConfiguration", versioning{b.versioning}}, nil
}

func putBucketVersioning(_ *request, b *bucket, in *struct {
	bucketInput
	versioning
}) (any, error) {
	switch {
	case in.Status != "Enabled" && in.Status != "Suspended":
		return nil, errMalformedXML
	case b.objectLock && in.Status != "Enabled":
		return nil, failWith(http.StatusConflict, "InvalidBucketState", "An Object Lock configuration is present on this bucket, so the versioning state cannot be changed.")
	}
	b.versioning = in.Status
	return nil, nil
}

type encryptionRule struct {
	SSEAlgorithm     string `xml:"ApplyServerSideEncryptionByDefault>SSEAlgorithm"`
	KMSMasterKeyID   string `xml:"ApplyServerSideEncryptionByDefault>KMSMasterKeyID,omitempty" trail:"KMSMasterKeyID"`
	BucketKeyEnabled bool
	EncryptionType   []string `xml:"BlockedEncryptionTypes>EncryptionType"`
}

var s3ManagedKeys = encryptionRule{SSEAlgorithm: "AES256", EncryptionType: []string{"SSE-C"}}

type encryptionRules struct{ Rule []encryptionRule }

func getBucketEncryption(_ *request, b *bucket, _ *bucketInput) (any, error) {
	return s3Document{"ServerSideEncryptionConfiguration", encryptionRules{[]encryptionRule{b.encryption}}}, nil
}

func putBucketEncryption(_ *request, b *bucket, in *struct {
	bucketInput
	encryptionRules
}) (any, error) {
	if len(in.Rule) != 1 {
		return nil, errMalformedXML
	}
	switch rule := in.Rule[0]; {
	case rule.SSEAlgorithm != "AES256" && rule.SSEAlgorithm != "aws:kms" && rule.SSEAlgorithm != "aws:kms:dsse":
		return nil, errMalformedXML
	case rule.SSEAlgorithm == "AES256" && rule.KMSMasterKeyID != "":
		return nil, refuse("InvalidArgument", "a KMSMasterKeyID is not applicable if the default sse algorithm is not aws:kms or aws:kms:dsse")
	}
	b.encryption = in.Rule[0]
	return nil, nil
}

type publicAccessBlock struct{ BlockPublicAcls, IgnorePublicAcls, BlockPublicPolicy, RestrictPublicBuckets bool }

func getPublicAccessBlock(_ *request, b *bucket, _ *bucketInput) (any, error) {
	if b.block == nil {
		return nil, notFound("NoSuchPublicAccessBlockConfiguration", "The public access block configuration was not found")
	}
	return s3Document{"PublicAccessBlockConfiguration", b.block}, nil
}

func putPublicAccessBlock(_ *request, b *bucket, in *struct {
	bucketInput
	publicAccessBlock
}) (any, error) {
	b.block = &in.publicAccessBlock
	return nil, nil
}

type lifecycleRule struct {
	ID, Status                              string
	Prefix                                  *string
	Filter                                  *lifecycleFilter
	Expiration, NoncurrentVersionExpiration *lifecycleAction
	AbortIncompleteMultipartUpload          *lifecycleAction
	Transition, NoncurrentVersionTransition []lifecycleAction
}

type lifecycleFilter struct {
	Prefix                                    *string
	ObjectSizeGreaterThan, ObjectSizeLessThan *int
	Tag                                       tags
	And                                       *lifecycleFilter
}

// lifecycleAction has the members of all of a rule's actions.
type lifecycleAction struct {
	Date                                                               *time.Time
	Days, DaysAfterInitiation, NoncurrentDays, NewerNoncurrentVersions *int
	ExpiredObjectDeleteMarker                                          *bool
	StorageClass                                                       string `xml:",omitempty"`
}

type lifecycleRules struct{ Rule []lifecycleRule }

func getBucketLifecycle(r *request, b *bucket, _ *bucketInput) (any, error) {
	if b.lifecycle == nil {
		return nil, notFound("NoSuchLifecycleConfiguration", "The lifecycle configuration does not exist")
	}
	r.replyHeader.Set(minimumSizeHeader, b.minimumSize)
	return s3Document{"LifecycleConfiguration", lifecycleRules{b.lifecycle}}, nil
}

func putBucketLifecycle(r *request, b *bucket, in *struct {
	bucketInput
	lifecycleRules
}) (any, error) {
	if len(in.Rule) == 0 {
		return nil, errMalformedXML
	}
	for _, rule := range in.Rule {
		if (rule.Filter == nil) == (rule.Prefix == nil) || rule.Status != "Enabled" && rule.Status != "Disabled" {
			return nil, errMalformedXML
		}
		if cmp.Or(rule.Expiration, rule.NoncurrentVersionExpiration, rule.AbortIncompleteMultipartUpload) == nil && len(rule.Transition)+len(rule.NoncurrentVersionTransition) == 0 {
			return nil, refuse("InvalidRequest", "At least one action needs to be specified in a rule")
		}
	}
	b.lifecycle, b.minimumSize = in.Rule, cmp.Or(r.header.Get(minimumSizeHeader), "all_storage_classes_128K")
	return nil, nil
}
