package azure

import (
	"net/http"
	"net/url"
	"strings"

	"golang.org/x/time/rate"

	"github.com/kedge/kedge/internal/sandbox/meter"
)

// call is one request to Resource Manager.
type call struct {
	actor, method string
	query         url.Values
	header        http.Header
	body          []byte
	// direct calls come from Do.
	direct bool

	// id is the resource, and tail the collection or action under it that the path ends in, if any.
	id, tail  string
	namespace string
	types     []string
}

func newCall(actor, method, path string, body []byte) *call {
	c := &call{actor: actor, method: method, body: body, namespace: "Microsoft.Resources"}
	segments := strings.Split(strings.Trim(path, "/"), "/")
	if last := len(segments) - 1; last%2 == 0 {
		c.tail, segments = segments[last], segments[:last]
	}
	c.id = "/" + strings.Join(segments, "/")
	for i := 0; i < len(segments); i += 2 {
		switch strings.ToLower(segments[i]) {
		case "providers":
			c.namespace, c.types = segments[i+1], nil
		case "resourcegroups":
			c.types = []string{"resourceGroups"}
		default:
			c.types = append(c.types, segments[i])
		}
	}
	return c
}

func (c *call) name() string { return nameOf(c.id) }

func nameOf(id string) string { return id[strings.LastIndex(id, "/")+1:] }

func (c *call) armType() string { return strings.Join(append([]string{c.namespace}, c.types...), "/") }

func (c *call) service() string {
	return strings.TrimPrefix(strings.ToLower(c.namespace), "microsoft.")
}

func (c *call) mutates() bool {
	return c.method != http.MethodGet && !strings.HasPrefix(strings.ToLower(c.tail), "list")
}

// operation is the call as a role names it, less the namespace.
func (c *call) operation() string {
	verb := map[string]string{"GET": "read", "PUT": "write", "PATCH": "write", "DELETE": "delete", "POST": "action"}[c.method]
	return strings.Trim(strings.Join(c.types, "/")+"/"+c.tail, "/") + "/" + verb
}

// throttle charges Resource Manager's buckets, and those of Storage and Network.
func (s *Server) throttle(c *call) *reply {
	bucket := func(name string, burst int, seconds float64) meter.Limit {
		return meter.Limit{Bucket: "azure/" + name, Burst: burst, Cost: 1, Refill: rate.Limit(float64(burst) / seconds)}
	}
	class, limits := "writes", []meter.Limit{bucket(c.actor+"/writes", 200, 20)}
	switch c.method {
	case http.MethodGet:
		class, limits[0] = "reads", bucket(c.actor+"/reads", 250, 10)
	case http.MethodDelete:
		class, limits[0] = "deletes", bucket(c.actor+"/deletes", 200, 20)
	}
	switch storage, network := c.service() == "storage", c.service() == "network"; {
	case c.pollsOperation():
	case storage && c.mutates():
		limits = append(limits, bucket("storage/writes", 10, 1), bucket("storage/hourly", 1200, 3600))
	case storage && c.method == http.MethodGet && c.tail != "":
		limits = append(limits, bucket("storage/lists", 100, 300))
	case storage:
		limits = append(limits, bucket("storage/reads", 800, 300))
	case network && c.mutates():
		limits = append(limits, bucket("network/writes", 1000, 300))
	case network:
		limits = append(limits, bucket("network/reads", 10000, 300))
	}
	if s.Admit(limits...) {
		return nil
	}
	r := refuse(http.StatusTooManyRequests, "SubscriptionRequestsThrottled", "Number of %s for the subscription exceeded the limit.", class)
	r.header.Set("Retry-After", "1")
	r.header.Set("x-ms-ratelimit-remaining-subscription-"+class, "0")
	return r
}

func (c *call) pollsOperation() bool { return len(c.types) == 2 && c.types[0] == "locations" }
