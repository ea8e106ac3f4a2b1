package aws

import (
	"cmp"
	"context"
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/cloudfront"
	cdntypes "github.com/aws/aws-sdk-go-v2/service/cloudfront/types"

	"github.com/kedge/kedge/executors"
)

const (
	distributionNotFound = "NoSuchDistribution"
	// cloudFrontZone is the hosted zone of every distribution, for alias records.
	cloudFrontZone = "Z2FDTNDATAQYW2"
	deployed       = "Deployed"
)

var existingDistribution = regexp.MustCompile(`Already exists: (\w+)`)

func distributionKind() executors.Kind {
	return executors.Define(executors.Definition[*client, distribution]{
		Schema: upboundSchema("cloudfront/Distribution", []string{"v1beta2", "v1beta1"}, "anycastIpListId", "cacheTagConfig", "connectionFunctionAssociation",
			"continuousDeploymentPolicyId", "originGroup", "retainOnDelete", "staging"),
		Global: true, Sensitive: true, ListBatch: taggingBatch, SweepCost: "1 call for each, and 1 for each 100",
		Calls: append(callsTo("cloudfront", "GetDistribution ListDistributions CreateDistributionWithTags UpdateDistribution DeleteDistribution",
			"ListTagsForResource TagResource UntagResource"), bulkTagsCall),
		Find: findDistributions, List: listDistributions, Create: createDistribution, Update: updateDistribution, Tag: tagDistribution,
		Delete: deleteDistribution, Normalize: normalizeDistribution,
		Read: func(ctx context.Context, c *client, r executors.Resource[distribution]) (*executors.Observation[distribution], error) {
			return readDistribution(ctx, c, r, nil)
		},
	})
}

func distributionsNamedBy(call *trailRecord) []string {
	if call.is("TagResource", "UntagResource") {
		_, id, _ := strings.Cut(first(call.asked("resource")), ":distribution/")
		return []string{id}
	}
	if !strings.Contains(call.Operation, "Distribution") || strings.Contains(call.Operation, "Streaming") || strings.Contains(call.Operation, "Tenant") {
		return nil
	}
	return slices.Concat(call.asked("id"), call.answered("distribution.id"))
}

func (c *client) distributionARN(id string) *string {
	return new("arn:" + c.partition + ":cloudfront::" + c.account + ":distribution/" + id)
}

func readDistributionTags(ctx context.Context, c *client, arn *string) (map[string]string, error) {
	out, err := c.cloudfront.sdk().ListTagsForResource(ctx, &cloudfront.ListTagsForResourceInput{Resource: arn})
	return tagMap(value(value(out).Tags).Items, func(t cdntypes.Tag) (_, _ *string) { return t.Key, t.Value }), err
}

func getDistribution(ctx context.Context, c *client, id string) (*cloudfront.GetDistributionOutput, error) {
	out, err := c.cloudfront.sdk().GetDistribution(ctx, &cloudfront.GetDistributionInput{Id: &id})
	if err == nil && value(out.Distribution).DistributionConfig == nil {
		return nil, incompleteReply("GetDistribution")
	}
	return out, err
}

// readDistribution reads the tags too, unless it is given them.
func readDistribution(ctx context.Context, c *client, r executors.Resource[distribution], tags map[string]string) (*executors.Observation[distribution], error) {
	out, err := getDistribution(ctx, c, r.ID)
	if err != nil {
		return nil, unless(err, distributionNotFound)
	}
	if tags == nil {
		if tags, err = readDistributionTags(ctx, c, out.Distribution.ARN); err != nil {
			return nil, err
		}
	}
	d := out.Distribution
	o := &executors.Observation[distribution]{ID: r.ID, State: distributionOf(*d.DistributionConfig)}
	o.State.Tags, o.State.ID, o.State.ARN, o.State.Status = tags, d.Id, d.ARN, d.Status
	o.State.DomainName, o.State.HostedZoneID, o.State.CallerReference = d.DomainName, new(cloudFrontZone), d.DistributionConfig.CallerReference
	if wait := r.Want.WaitForDeployment; value(d.Status) != deployed && (wait == nil || *wait) {
		o.Phase, o.Detail = executors.Modifying, value(d.Status)
	}
	return o, nil
}

// listDistributions gets each, since the list lacks logging and the root object.
func listDistributions(ctx context.Context, c *client, resources []executors.Resource[distribution]) ([]executors.Observation[distribution], error) {
	var tags map[string]map[string]string
	if c.partition == "aws" {
		var err error
		if tags, err = bulkTags(ctx, c.client("us-east-1"), "cloudfront", resources, c.distributionARN, func(d distribution) map[string]string { return d.Tags }); err != nil {
			return nil, err
		}
	}
	return observeEach(resources, func(r executors.Resource[distribution]) (*executors.Observation[distribution], error) {
		return readDistribution(ctx, c, r, tags[r.ID])
	})
}

// findDistributions asks for the tags only of those that share an origin with the spec. One that
// this misses after an interrupted create is named by the refusal of the next.
func findDistributions(ctx context.Context, c *client, r executors.Resource[distribution]) (found []executors.Observation[distribution], err error) {
	pages := cloudfront.NewListDistributionsPaginator(c.cloudfront, &cloudfront.ListDistributionsInput{})
	all, err := allPages(ctx, pages, func(p *cloudfront.ListDistributionsOutput) []cdntypes.DistributionSummary {
		return value(p.DistributionList).Items
	})
	domains := each(r.Want.Origins, func(o cdnOrigin) string { return strings.ToLower(value(o.DomainName)) })
	for _, summary := range all {
		if !slices.ContainsFunc(value(summary.Origins).Items, func(o cdntypes.Origin) bool { return slices.Contains(domains, strings.ToLower(value(o.DomainName))) }) {
			continue
		}
		r.ID = value(summary.Id)
		tags, err := readDistributionTags(ctx, c, summary.ARN)
		if err := unless(err, "NoSuchResource"); err != nil {
			return nil, err
		}
		if tags[executors.OwnerTag] != r.Owner {
			continue
		}
		one, err := readDistribution(ctx, c, r, tags)
		if err != nil {
			return nil, err
		}
		if one != nil {
			found = append(found, *one)
		}
	}
	return found, err
}

func toCDNTags(tags map[string]string) *cdntypes.Tags {
	return &cdntypes.Tags{Items: tagList(tags, func(k, v *string) cdntypes.Tag { return cdntypes.Tag{Key: k, Value: v} })}
}

func createDistribution(ctx context.Context, c *client, r executors.Resource[distribution]) (string, error) {
	config := cdntypes.DistributionConfig{CallerReference: new(r.Owner + "-" + r.Intent)}
	r.Want.writeTo(&config)
	out, err := c.cloudfront.sdk().CreateDistributionWithTags(ctx, &cloudfront.CreateDistributionWithTagsInput{
		DistributionConfigWithTags: &cdntypes.DistributionConfigWithTags{DistributionConfig: &config, Tags: toCDNTags(r.Want.Tags)},
	})
	if hasCode(err, "DistributionAlreadyExists") {
		if earlier := existingDistribution.FindStringSubmatch(err.Error()); earlier != nil {
			return earlier[1], nil
		}
	}
	if err != nil {
		return "", err
	}
	return createdID("CreateDistributionWithTags", value(out.Distribution).Id)
}

// changeDistribution edits the whole configuration as it is now, since CloudFront replaces it.
func changeDistribution(ctx context.Context, c *client, id string, change func(*cdntypes.DistributionConfig)) error {
	out, err := getDistribution(ctx, c, id)
	if err != nil {
		return err
	}
	config := out.Distribution.DistributionConfig
	change(config)
	return errorOf(c.cloudfront.sdk().UpdateDistribution(ctx, &cloudfront.UpdateDistributionInput{Id: &id, IfMatch: out.ETag, DistributionConfig: config}))
}

func updateDistribution(ctx context.Context, c *client, r executors.Resource[distribution], have distribution, changed []string) error {
	w := only(r.Want, changed)
	if w.DefaultBehavior != nil {
		declared, kept := *w.DefaultBehavior, value(have.DefaultBehavior)
		if declared.ForwardedValues != nil {
			kept.CachePolicyID = nil
		}
		// Decoding over a block replaces only what is declared of it.
		encoded, err := json.Marshal(declared)
		if err = cmp.Or(err, json.Unmarshal(encoded, &kept)); err != nil {
			return invalidf("spec.forProvider.defaultCacheBehavior: %v", err)
		}
		w.DefaultBehavior = &kept
	}
	return changeDistribution(ctx, c, r.ID, w.writeTo)
}

func tagDistribution(ctx context.Context, c *client, _ executors.Resource[distribution], have distribution, set map[string]string, remove []string) error {
	return retag(set, remove, func() error {
		return errorOf(c.cloudfront.sdk().TagResource(ctx, &cloudfront.TagResourceInput{Resource: have.ARN, Tags: toCDNTags(set)}))
	}, func() error {
		return errorOf(c.cloudfront.sdk().UntagResource(ctx, &cloudfront.UntagResourceInput{Resource: have.ARN, TagKeys: &cdntypes.TagKeys{Items: remove}}))
	})
}

// deleteDistribution takes several tries: CloudFront deletes only one that is disabled everywhere.
func deleteDistribution(ctx context.Context, c *client, r executors.Resource[distribution], _ distribution) error {
	out, err := getDistribution(ctx, c, r.ID)
	switch {
	case err != nil:
		return unless(err, distributionNotFound)
	case value(out.Distribution.DistributionConfig.Enabled):
		return cmp.Or(changeDistribution(ctx, c, r.ID, func(config *cdntypes.DistributionConfig) { config.Enabled = new(false) }), busyf("it is being disabled first"))
	case value(out.Distribution.Status) != deployed:
		return busyf("it is being disabled first")
	}
	return unless(errorOf(c.cloudfront.sdk().DeleteDistribution(ctx, &cloudfront.DeleteDistributionInput{Id: &r.ID, IfMatch: out.ETag})), distributionNotFound)
}

// normalizeDistribution gives the items of declared lists the defaults that they are sent with.
func normalizeDistribution(want, have *distribution) {
	for _, d := range []*distribution{want, have} {
		d.Origins = each(d.Origins, func(o cdnOrigin) cdnOrigin { return originOf(o.request()) })
		d.Behaviors = each(d.Behaviors, func(b pathBehavior) pathBehavior { return pathBehavior{b.PathPattern, behaviorOf(b.request())} })
		d.ErrorResponses = each(d.ErrorResponses, func(e errorResponse) errorResponse { return errorResponseOf(e.request()) })
	}
	// A VPC origin's owner is reported even where it is the distribution's own.
	for _, declared := range want.Origins {
		for _, found := range have.Origins {
			if declared.VPC != nil && declared.VPC.Owner == nil && value(value(found.VPC).ID) == value(declared.VPC.ID) {
				declared.VPC.Owner = value(found.VPC).Owner
			}
		}
	}
	if b := want.DefaultBehavior; b != nil && value(b.CachePolicyID) != "" {
		b.MinTTL, b.DefaultTTL, b.MaxTTL, b.ForwardedValues = nil, nil, nil, nil
	}
	// Its own certificate comes with CloudFront's own choice of protocols.
	if certificate := want.Certificate; certificate != nil && value(certificate.Default) {
		certificate.MinimumProtocol, certificate.SSLSupportMethod = nil, nil
	}
}
