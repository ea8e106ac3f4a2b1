package aws

import (
	"golang.org/x/time/rate"

	"github.com/kedge/kedge/internal/sandbox/meter"
)

// limit is a charge against one token bucket of a service in a region.
type limit struct {
	bucket      string
	burst, cost int
	refill      rate.Limit
}

func (r *request) limits() []limit {
	effect := r.operation().effect
	switch {
	case effect == readsData || effect == changesData:
		return nil
	case r.service.name == "ec2":
		return []limit{r.ec2Limit()}
	case r.service.name == "route53":
		return r.route53Limits()
	}
	// AWS publishes no figure for the rest.
	return []limit{{burst: 20, refill: 10, cost: 1}}
}

func (r *request) ec2Limit() limit {
	groups, listsGroups := r.input.(*describeSecurityGroupsInput)
	switch {
	case listsGroups && groups.MaxResults == nil && len(groups.Filter)+len(groups.GroupId)+len(groups.GroupName) == 0:
		return limit{bucket: "unfiltered " + r.action, burst: 50, refill: 10, cost: 1}
	case r.action == "CreateTags" || r.action == "DeleteTags":
		return limit{bucket: r.action, burst: 100, refill: 10, cost: 1}
	case r.operation().effect == changesResource:
		return limit{bucket: r.action, burst: 50, refill: 5, cost: 1}
	}
	return limit{bucket: r.action, burst: 100, refill: 20, cost: 1}
}

// route53Limits leaves out the per-action buckets that are as large as the shared one, and so
// can never be the first to run dry.
func (r *request) route53Limits() []limit {
	limits := []limit{{burst: 50, refill: 10, cost: 1}}
	switch input := r.input.(type) {
	case *createHostedZoneInput:
		limits = append(limits, limit{bucket: r.action, burst: 40, refill: 2, cost: 1})
	case *changeRecordSetsInput:
		// An oversized batch must get its own error, not be throttled for ever.
		limits = append(limits, limit{bucket: "changes", burst: 1500, refill: 100, cost: min(input.weight(), maxChanges)})
	}
	return limits
}

func (r *request) throttle() error {
	var charges []meter.Limit
	for _, l := range r.limits() {
		charges = append(charges, meter.Limit{Bucket: r.service.name + "/" + r.regionName + "/" + l.bucket, Burst: l.burst, Cost: l.cost, Refill: l.refill})
	}
	if r.inProcess || r.Admit(charges...) {
		return nil
	}
	return r.service.throttled
}
