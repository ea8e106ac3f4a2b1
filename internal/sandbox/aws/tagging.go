package aws

import (
	"net/http"
	"slices"
	"strings"
	"time"
)

var taggingService = &service{
	name: "tagging", protocol: taggingProtocol{},
	throttled:  &apiError{http.StatusBadRequest, "ThrottledException", "Rate exceeded"},
	operations: map[string]operation{"GetResources": reads(getResources)},
}

const (
	maxTaggingBatch = 100
	bucketARNPrefix = "arn:aws:s3:::"
)

// staleTags is what the tagging API shows of a resource until it catches up.
type staleTags struct {
	tags  tags
	until time.Time
}

// holdBackTags runs before a change, so that the tagging API can lag behind it.
func (r *request) holdBackTags() {
	if r.config.TagLag == 0 || r.operation().effect != changesResource {
		return
	}
	prefix, lags := map[string]string{"s3": bucketARNPrefix, "sqs": r.region.arn("sqs", "")}[r.service.name]
	if !lags {
		return
	}
	for _, name := range r.subjects() {
		r.region.staleTags[prefix+name] = staleTags{r.shownTags(prefix + name), r.time.Add(r.config.TagLag)}
	}
}

// shownTags returns nil for a resource that is not in the region or was never tagged.
func (r *request) shownTags(arn string) tags {
	g := r.region
	if stale := g.staleTags[arn]; r.time.Before(stale.until) {
		return stale.tags
	}
	if name, ok := strings.CutPrefix(arn, bucketARNPrefix); ok && r.buckets[name] != nil && r.buckets[name].BucketRegion == g.name {
		return r.buckets[name].tags
	}
	if name, ok := strings.CutPrefix(arn, g.arn("sqs", "")); ok && g.queues[name] != nil {
		return g.queues[name].tags
	}
	if found, err := g.rdsTags(arn); err == nil {
		return *found
	}
	if found, _, err := g.cacheTags(arn); err == nil {
		return *found
	}
	return nil
}

type taggedResource struct {
	ResourceARN string
	Tags        tags
}

// getResources serves only requests that name their resources.
func getResources(r *request, in *struct {
	ResourceARNList, ResourceTypeFilters []string
	TagFilters                           []struct{ Key string }
	ResourcesPerPage, TagsPerPage        *int
	PaginationToken                      string
}) (any, error) {
	const invalid = "InvalidParameterException"
	switch {
	case len(in.ResourceARNList) == 0:
		return nil, refuse("InvalidAction", "The sandbox answers GetResources only for a ResourceARNList.")
	case len(in.ResourceARNList) > maxTaggingBatch:
		return nil, refuse(invalid, "ResourceARNList must have at most %d members.", maxTaggingBatch)
	case len(in.ResourceTypeFilters)+len(in.TagFilters) > 0, in.ResourcesPerPage != nil, in.TagsPerPage != nil, in.PaginationToken != "":
		return nil, refuse(invalid, "ResourceARNList cannot be used with filters or pagination parameters.")
	}
	found := []taggedResource{}
	for _, arn := range slices.Compact(slices.Sorted(slices.Values(in.ResourceARNList))) {
		if shown := r.shownTags(arn); shown != nil {
			found = append(found, taggedResource{arn, shown})
		}
	}
	return struct {
		PaginationToken        string
		ResourceTagMappingList []taggedResource
	}{"", found}, nil
}
