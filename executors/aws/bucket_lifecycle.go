package aws

import (
	"cmp"
	"context"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/s3"
	s3types "github.com/aws/aws-sdk-go-v2/service/s3/types"
)

// bucketLifecycle has lists of one where other kinds have objects, as Upbound's has in every version.
type bucketLifecycle struct {
	inBucket
	ExpectedOwner *string         `json:"expectedBucketOwner,omitzero" kedge:"immutable"`
	Rules         []lifecycleRule `json:"rule,omitzero" kedge:"required"`
	MinimumSize   *string         `json:"transitionDefaultMinimumObjectSize,omitzero" enum:"varies_by_storage_class,all_storage_classes_128K"`
}

type lifecycleRule struct {
	ID                    *string                `json:"id,omitzero" kedge:"required"`
	Status                *string                `json:"status,omitzero" kedge:"required" enum:"Enabled,Disabled"`
	Prefix                *string                `json:"prefix,omitzero"`
	Filter                []lifecycleFilter      `json:"filter,omitzero"`
	Abort                 []abortUploads         `json:"abortIncompleteMultipartUpload,omitzero"`
	Expiration            []expiration           `json:"expiration,omitzero"`
	Transitions           []transition           `json:"transition,omitzero"`
	NoncurrentExpiration  []noncurrentVersions   `json:"noncurrentVersionExpiration,omitzero"`
	NoncurrentTransitions []noncurrentTransition `json:"noncurrentVersionTransition,omitzero"`
}

type objectScope struct {
	Prefix      *string `json:"prefix,omitzero"`
	LargerThan  *int64  `json:"objectSizeGreaterThan,omitzero"`
	SmallerThan *int64  `json:"objectSizeLessThan,omitzero"`
}

type lifecycleFilter struct {
	objectScope
	Tag []keyValue    `json:"tag,omitzero"`
	And []objectMatch `json:"and,omitzero"`
}

type objectMatch struct {
	objectScope
	Tags map[string]string `json:"tags,omitzero"`
}

type abortUploads struct {
	Days *int32 `json:"daysAfterInitiation,omitzero"`
}

type expiration struct {
	Date         *string `json:"date,omitzero"`
	Days         *int32  `json:"days,omitzero"`
	DeleteMarker *bool   `json:"expiredObjectDeleteMarker,omitzero"`
}

type transition struct {
	Date         *string `json:"date,omitzero"`
	Days         *int32  `json:"days,omitzero"`
	StorageClass *string `json:"storageClass,omitzero" kedge:"required"`
}

type noncurrentVersions struct {
	Days  *int32 `json:"noncurrentDays,omitzero"`
	Newer *int32 `json:"newerNoncurrentVersions,omitzero"`
}

type noncurrentTransition struct {
	noncurrentVersions
	StorageClass *string `json:"storageClass,omitzero" kedge:"required"`
}

func bucketLifecycleType() resourceType {
	return bucketSetting[bucketLifecycle, *bucketLifecycle]{
		name: "BucketLifecycleConfiguration", versions: []string{"v1beta2", "v1beta1"}, topic: "Lifecycle",
		operations: "GetBucketLifecycleConfiguration PutBucketLifecycleConfiguration DeleteBucketLifecycle",
		get: func(ctx context.Context, c *client, bucket *string) (*bucketLifecycle, error) {
			out, err := c.s3.GetBucketLifecycleConfiguration(ctx, &s3.GetBucketLifecycleConfigurationInput{Bucket: bucket, ExpectedBucketOwner: &c.account})
			if err != nil {
				return nil, unless(err, "NoSuchLifecycleConfiguration")
			}
			return &bucketLifecycle{
				ExpectedOwner: &c.account, Rules: each(out.Rules, observedLifecycleRule), MinimumSize: optional(string(out.TransitionDefaultMinimumObjectSize)),
			}, nil
		},
		put: putBucketLifecycle,
		remove: func(ctx context.Context, c *client, bucket *string, _, _ bucketLifecycle) error {
			return errorOf(c.s3.DeleteBucketLifecycle(ctx, &s3.DeleteBucketLifecycleInput{Bucket: bucket, ExpectedBucketOwner: &c.account}))
		},
		normalize: func(want, have *bucketLifecycle) {
			want.Rules, have.Rules = each(want.Rules, lifecycleRule.canonical), each(have.Rules, lifecycleRule.canonical)
		},
	}.resourceType()
}

func putBucketLifecycle(ctx context.Context, c *client, bucket *string, want, have bucketLifecycle) error {
	if err := checkBucketOwner(c, want.ExpectedOwner); err != nil {
		return err
	}
	want = overlaid(have, want)
	for i, r := range want.Rules {
		if fault := r.fault(); fault != "" {
			return invalidf("spec.forProvider.rule[%d] %s", i, fault)
		}
	}
	return errorOf(c.s3.PutBucketLifecycleConfiguration(ctx, &s3.PutBucketLifecycleConfigurationInput{
		Bucket: bucket, ExpectedBucketOwner: &c.account, TransitionDefaultMinimumObjectSize: s3types.TransitionDefaultMinimumObjectSize(value(want.MinimumSize)),
		LifecycleConfiguration: &s3types.BucketLifecycleConfiguration{Rules: each(want.Rules, lifecycleRule.sent)},
	}))
}

// fault refuses whatever sent would drop, since a lost condition widens a rule that deletes data.
func (r lifecycleRule) fault() string {
	filter := first(r.Filter)
	if max(len(r.Filter), len(r.Abort), len(r.Expiration), len(r.NoncurrentExpiration), len(filter.Tag), len(filter.And)) > 1 {
		return "may repeat only transition and noncurrentVersionTransition"
	}
	inner := first(filter.And)
	if value(r.Prefix) != "" && filter.conditions()+inner.conditions() > 0 || inner.conditions() > 0 && filter.conditions() > 0 {
		return "must have its conditions in only one of prefix, filter and filter.and"
	}
	for _, date := range append(each(r.Transitions, func(t transition) *string { return t.Date }), first(r.Expiration).Date) {
		if value(date) != "" && parsedDate(date) == nil {
			return "has the date " + *date + ", which is not like 2030-01-01T00:00:00Z"
		}
	}
	return ""
}

func (s objectScope) conditions() int {
	return len(without([]bool{value(s.Prefix) != "", value(s.LargerThan) != 0, value(s.SmallerThan) != 0}, []bool{false}))
}

func (f lifecycleFilter) conditions() int { return f.objectScope.conditions() + len(f.Tag) }

func (m objectMatch) conditions() int { return m.objectScope.conditions() + len(m.Tags) }

// canonical gives one spelling to the many that S3 takes for the same rule.
func (r lifecycleRule) canonical() lifecycleRule {
	if r.fault() != "" {
		return r
	}
	return observedLifecycleRule(r.sent())
}

// sentFilter has one condition, or several under And. With none it matches every object.
func (r lifecycleRule) sentFilter() *s3types.LifecycleRuleFilter {
	filter := first(r.Filter)
	match := first(filter.And)
	if match.conditions() == 0 {
		match = objectMatch{filter.objectScope, tagMap(filter.Tag, func(t keyValue) (_, _ *string) { return &t.Key, &t.Value })}
	}
	prefix, larger, smaller, tags := cmp.Or(nonZero(match.Prefix), nonZero(r.Prefix)), nonZero(match.LargerThan), nonZero(match.SmallerThan), toS3Tags(match.Tags)
	switch {
	case match.conditions() > 1:
		return &s3types.LifecycleRuleFilter{And: &s3types.LifecycleRuleAndOperator{Prefix: prefix, ObjectSizeGreaterThan: larger, ObjectSizeLessThan: smaller, Tags: tags}}
	case len(tags) > 0:
		return &s3types.LifecycleRuleFilter{Tag: &tags[0]}
	case larger != nil || smaller != nil:
		return &s3types.LifecycleRuleFilter{ObjectSizeGreaterThan: larger, ObjectSizeLessThan: smaller}
	}
	return &s3types.LifecycleRuleFilter{Prefix: new(value(prefix))}
}

func (r lifecycleRule) sent() s3types.LifecycleRule {
	return s3types.LifecycleRule{
		ID: r.ID, Status: s3types.ExpirationStatus(value(r.Status)), Filter: r.sentFilter(),
		AbortIncompleteMultipartUpload: fromBlock(r.Abort, func(a abortUploads) s3types.AbortIncompleteMultipartUpload {
			return s3types.AbortIncompleteMultipartUpload{DaysAfterInitiation: a.Days}
		}),
		Expiration: fromBlock(r.Expiration, func(e expiration) s3types.LifecycleExpiration {
			sent := s3types.LifecycleExpiration{Date: parsedDate(e.Date), Days: nonZero(e.Days), ExpiredObjectDeleteMarker: nonZero(e.DeleteMarker)}
			if sent.Date == nil && sent.Days == nil {
				sent.ExpiredObjectDeleteMarker = new(value(e.DeleteMarker))
			}
			return sent
		}),
		Transitions: each(r.Transitions, func(t transition) s3types.Transition {
			sent := s3types.Transition{Date: parsedDate(t.Date), Days: nonZero(t.Days), StorageClass: s3types.TransitionStorageClass(value(t.StorageClass))}
			if sent.Date == nil {
				sent.Days = new(value(t.Days))
			}
			return sent
		}),
		NoncurrentVersionExpiration: fromBlock(r.NoncurrentExpiration, func(n noncurrentVersions) s3types.NoncurrentVersionExpiration {
			return s3types.NoncurrentVersionExpiration{NoncurrentDays: n.Days, NewerNoncurrentVersions: nonZero(n.Newer)}
		}),
		NoncurrentVersionTransitions: each(r.NoncurrentTransitions, func(n noncurrentTransition) s3types.NoncurrentVersionTransition {
			return s3types.NoncurrentVersionTransition{
				NoncurrentDays: n.Days, NewerNoncurrentVersions: nonZero(n.Newer), StorageClass: s3types.TransitionStorageClass(value(n.StorageClass)),
			}
		}),
	}
}

func observedLifecycleRule(r s3types.LifecycleRule) lifecycleRule {
	return lifecycleRule{
		ID: r.ID, Status: new(string(r.Status)), Prefix: nonZero(r.Prefix), //nolint:staticcheck // Old rules are still returned with it.
		Filter: toBlock(r.Filter, func(f s3types.LifecycleRuleFilter) lifecycleFilter {
			return lifecycleFilter{
				objectScope: objectScope{f.Prefix, f.ObjectSizeGreaterThan, f.ObjectSizeLessThan},
				Tag:         toBlock(f.Tag, func(t s3types.Tag) keyValue { return keyValue{value(t.Key), value(t.Value)} }),
				And: toBlock(f.And, func(a s3types.LifecycleRuleAndOperator) objectMatch {
					tags := tagMap(a.Tags, func(t s3types.Tag) (_, _ *string) { return t.Key, t.Value })
					return objectMatch{objectScope{a.Prefix, a.ObjectSizeGreaterThan, a.ObjectSizeLessThan}, tags}
				}),
			}
		}),
		Abort: toBlock(r.AbortIncompleteMultipartUpload, func(a s3types.AbortIncompleteMultipartUpload) abortUploads {
			return abortUploads{a.DaysAfterInitiation}
		}),
		Expiration: toBlock(r.Expiration, func(e s3types.LifecycleExpiration) expiration {
			return expiration{spelledDate(e.Date), e.Days, e.ExpiredObjectDeleteMarker}
		}),
		Transitions: each(r.Transitions, func(t s3types.Transition) transition {
			return transition{spelledDate(t.Date), t.Days, new(string(t.StorageClass))}
		}),
		NoncurrentExpiration: toBlock(r.NoncurrentVersionExpiration, func(n s3types.NoncurrentVersionExpiration) noncurrentVersions {
			return noncurrentVersions{n.NoncurrentDays, n.NewerNoncurrentVersions}
		}),
		NoncurrentTransitions: each(r.NoncurrentVersionTransitions, func(n s3types.NoncurrentVersionTransition) noncurrentTransition {
			return noncurrentTransition{noncurrentVersions{n.NoncurrentDays, n.NewerNoncurrentVersions}, new(string(n.StorageClass))}
		}),
	}
}

func parsedDate(text *string) *time.Time {
	if date, err := time.Parse(time.RFC3339, value(text)); err == nil {
		return &date
	}
	return nil
}

func spelledDate(date *time.Time) *string {
	return mapped(date, func(t time.Time) string { return t.UTC().Format(time.RFC3339) })
}

// fromBlock and toBlock convert between a list of at most one and a pointer.
func fromBlock[From, To any](block []From, convert func(From) To) *To {
	if len(block) == 0 {
		return nil
	}
	return new(convert(block[0]))
}

func toBlock[From, To any](p *From, convert func(From) To) []To {
	if p == nil {
		return nil
	}
	return []To{convert(*p)}
}
