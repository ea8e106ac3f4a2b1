package aws

import (
	"context"

	"github.com/aws/aws-sdk-go-v2/service/s3"
	s3types "github.com/aws/aws-sdk-go-v2/service/s3/types"
)

type bucketEncryption struct {
	inBucket
	ExpectedOwner *string          `json:"expectedBucketOwner,omitzero" kedge:"immutable"`
	Rules         []encryptionRule `json:"rule,omitzero" kedge:"required"`
}

type encryptionRule struct {
	Default      *defaultEncryption `json:"applyServerSideEncryptionByDefault,omitzero" listin:"v1beta1"`
	BucketKey    *bool              `json:"bucketKeyEnabled,omitzero"`
	BlockedTypes []string           `json:"blockedEncryptionTypes,omitzero"`
}

type defaultEncryption struct {
	Algorithm *string `json:"sseAlgorithm,omitzero" kedge:"required"`
	KeyID     *string `json:"kmsMasterKeyId,omitzero" ref:"kms.aws.upbound.io/Key" refvalue:"atProvider.arn"`
}

func bucketEncryptionType() resourceType {
	return bucketSetting[bucketEncryption, *bucketEncryption]{
		name: "BucketServerSideEncryptionConfiguration", versions: []string{"v1beta2", "v1beta1"}, topic: "Encryption", standing: true,
		operations: "GetBucketEncryption PutBucketEncryption DeleteBucketEncryption",
		get:        getBucketEncryption, put: putBucketEncryption,
		// S3 then goes back to its own keys.
		remove: func(ctx context.Context, c *client, bucket *string, _, _ bucketEncryption) error {
			return errorOf(c.s3.DeleteBucketEncryption(ctx, &s3.DeleteBucketEncryptionInput{Bucket: bucket, ExpectedBucketOwner: &c.account}))
		},
		normalize: func(want, have *bucketEncryption) {
			want.Rules = want.rulesOver(*have)
			for _, rules := range [][]encryptionRule{want.Rules, have.Rules} {
				for i := range rules {
					rules[i].BlockedTypes = without(rules[i].BlockedTypes, []string{"NONE"})
				}
			}
		},
	}.resourceType()
}

// rulesOver keeps what the bucket has for the parts of a rule that are not declared.
func (b bucketEncryption) rulesOver(have bucketEncryption) []encryptionRule {
	return each(b.Rules, func(r encryptionRule) encryptionRule { return overlaid(first(have.Rules), r) })
}

func getBucketEncryption(ctx context.Context, c *client, bucket *string) (*bucketEncryption, error) {
	out, err := c.s3.GetBucketEncryption(ctx, &s3.GetBucketEncryptionInput{Bucket: bucket, ExpectedBucketOwner: &c.account})
	rules := each(value(value(out).ServerSideEncryptionConfiguration).Rules, func(r s3types.ServerSideEncryptionRule) encryptionRule {
		return encryptionRule{
			BucketKey:    new(value(r.BucketKeyEnabled)),
			BlockedTypes: sorted(each(value(r.BlockedEncryptionTypes).EncryptionType, func(t s3types.EncryptionType) string { return string(t) })),
			Default: mapped(r.ApplyServerSideEncryptionByDefault, func(d s3types.ServerSideEncryptionByDefault) defaultEncryption {
				return defaultEncryption{Algorithm: new(string(d.SSEAlgorithm)), KeyID: nonZero(d.KMSMasterKeyID)}
			}),
		}
	})
	return &bucketEncryption{ExpectedOwner: &c.account, Rules: rules}, unless(err, "ServerSideEncryptionConfigurationNotFoundError")
}

func putBucketEncryption(ctx context.Context, c *client, bucket *string, want, have bucketEncryption) error {
	if len(want.Rules) != 1 {
		return invalidf("spec.forProvider.rule must have one item")
	}
	r := want.rulesOver(have)[0]
	sent := s3types.ServerSideEncryptionRule{
		BucketKeyEnabled: r.BucketKey,
		ApplyServerSideEncryptionByDefault: mapped(r.Default, func(d defaultEncryption) s3types.ServerSideEncryptionByDefault {
			return s3types.ServerSideEncryptionByDefault{SSEAlgorithm: s3types.ServerSideEncryption(value(d.Algorithm)), KMSMasterKeyID: nonZero(d.KeyID)}
		}),
	}
	if r.BlockedTypes != nil {
		if len(r.BlockedTypes) == 0 {
			r.BlockedTypes = []string{"NONE"}
		}
		sent.BlockedEncryptionTypes = &s3types.BlockedEncryptionTypes{
			EncryptionType: each(r.BlockedTypes, func(t string) s3types.EncryptionType { return s3types.EncryptionType(t) }),
		}
	}
	return errorOf(c.s3.PutBucketEncryption(ctx, &s3.PutBucketEncryptionInput{
		Bucket: bucket, ExpectedBucketOwner: &c.account,
		ServerSideEncryptionConfiguration: &s3types.ServerSideEncryptionConfiguration{Rules: []s3types.ServerSideEncryptionRule{sent}},
	}))
}
