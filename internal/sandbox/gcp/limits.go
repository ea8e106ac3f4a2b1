package gcp

import (
	"net/http"

	"golang.org/x/time/rate"

	"github.com/kedge/kedge/internal/sandbox/meter"
)

// limits returns the quotas that a call draws on. Those of Compute, and of Cloud Storage's reads, are not published.
func limits(r *request) []meter.Limit {
	perMinute := func(name string, quota int) meter.Limit {
		return meter.Limit{Bucket: r.project() + "/" + r.api + "/" + name, Burst: quota, Cost: 1, Refill: rate.Limit(quota) / 60}
	}
	switch {
	case r.api == "sqladmin" && r.mutates():
		return []meter.Limit{perMinute("mutate", 180)}
	case r.api == "sqladmin":
		return []meter.Limit{perMinute(r.verb, 500)}
	case r.api == "compute" && r.mutates():
		return []meter.Limit{perMinute("write", 1200)}
	case r.api == "compute":
		return []meter.Limit{perMinute("read", 1200)}
	case r.api == "pubsub":
		return []meter.Limit{perMinute("all", 6000)}
	case r.collection == buckets && (r.verb == "insert" || r.verb == "delete"), r.collection == caches && r.verb == "create":
		return []meter.Limit{perMinute("all", 3000), perMinute("create", 30)}
	case r.collection == buckets && r.mutates():
		return []meter.Limit{perMinute("all", 3000), {Bucket: r.key(), Burst: 1, Cost: 1, Refill: 1}}
	}
	return []meter.Limit{perMinute("all", 3000)}
}

func throttled(r *request) *reply {
	if r.api == "compute" {
		return refusal(http.StatusForbidden, "", "rateLimitExceeded", "Rate Limit Exceeded")
	}
	return refusal(http.StatusTooManyRequests, "RESOURCE_EXHAUSTED", "", "Quota exceeded for service '%s.googleapis.com'.", r.api)
}
