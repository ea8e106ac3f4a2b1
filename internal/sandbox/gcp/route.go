package gcp

import (
	"cmp"
	"net/http"
	"path"
	"strconv"
	"strings"
)

// collection is one type of resource.
type collection struct {
	// pattern is the collection's path below a project, with * for each name.
	api, pattern string
	// listKey holds the items of a list reply, and wrapper the resource in a request.
	listKey, wrapper string
	// nested resources live in another, whose operations they share.
	nested bool
	// unpaged lists come whole.
	unpaged bool
	// states are those while it is made, ready, changed and deleted, in stateField.
	stateField string
	states     [4]string
	// settle adds what the service adds, and respells what it respells. It may be run again.
	settle func(s *Server, path string, doc document)
	// refuse, if set, may turn a call down. The document is nil for a create.
	refuse func(s *Server, r *request, doc document) *reply
	// verbs are the changes beside create, patch and delete.
	verbs map[string]func(doc, body document)
	// view, if set, completes a copy for a reply.
	view func(s *Server, key string, doc document)
}

var collections = []*collection{
	networks, subnetworks, backendBuckets, buckets, objects, topics, subscriptions, caches, sqlInstances, sqlDatabases, sqlUsers, clusters, nodePools,
	instanceGroups, routes, sqlBackups,
	{api: "compute", pattern: "global/operations"}, {api: "compute", pattern: "regions/*/operations"}, {api: "sqladmin", pattern: "operations"},
	{api: "container", pattern: "locations/*/operations"}, {api: "redis", pattern: "locations/*/operations"},
}

func (c *collection) plural() string  { return path.Base(c.pattern) }
func (c *collection) service() string { return strings.TrimSuffix(c.api, "admin") }

// parentOf returns what holds a resource's collection.
func parentOf(key string) string { return path.Dir(path.Dir(key)) }

// route finds a request's collection, path and verb, with the verbs named as in its API.
func (s *Server) route(r *request, method, address string) bool {
	api, rest, _ := strings.Cut(strings.TrimPrefix(address, "/"), "/v1/")
	if api == "storage" {
		rest = s.bucketPath(rest, r.query.Get("project"))
	}
	rest, r.verb, _ = strings.Cut(rest, ":")
	if strings.HasSuffix(rest, "/aggregated/subnetworks") {
		rest, r.verb = strings.Replace(rest, "/aggregated/", "/regions/-/", 1), "aggregatedList"
	}
	for _, c := range collections {
		matches := func(suffix string) bool {
			matched, _ := path.Match("projects/*/"+c.pattern+suffix, rest)
			return c.api == api && matched
		}
		insert := map[bool]string{true: "insert", false: "create"}[c.listKey == "items"]
		switch r.collection, r.path = c, rest; {
		case matches("") && method == http.MethodGet:
			r.verb = cmp.Or(r.verb, "list")
		case matches("") && method == http.MethodPost && c == sqlBackups:
			// The newest sorts first.
			s.serial++
			r.verb, r.path = insert, rest+"/"+strconv.Itoa(2e9-s.serial)
		case matches("") && method == http.MethodPost:
			r.verb, r.path = insert, rest+"/"+cmp.Or(r.query.Get("instanceId"), text(r.resource(), "name"))
		case matches("") && c == sqlUsers:
			r.verb, r.path = map[string]string{http.MethodPut: "update", http.MethodDelete: "delete"}[method], rest+"/"+r.query.Get("name")
		case matches("/*") && method == http.MethodPut && api == "pubsub":
			r.verb = insert
		case matches("/*"):
			r.verb = cmp.Or(r.verb, map[string]string{http.MethodGet: "get", http.MethodPatch: "patch", http.MethodPut: "update", http.MethodDelete: "delete"}[method])
		case matches("/*/authString"):
			r.path, r.verb = path.Dir(rest), "getAuthString"
		case matches("/*/*") && c.verbs[path.Base(rest)] != nil:
			r.path, r.verb = path.Dir(rest), path.Base(rest)
		default:
			continue
		}
		if host := cmp.Or(r.query.Get("host"), text(r.body, "host")); c == sqlUsers && r.verb != "list" && host != "" && host != "%" {
			r.path += "@" + strings.ReplaceAll(host, "/", "_")
		}
		return r.verb != ""
	}
	return false
}

// resource returns the resource that a request carries.
func (r *request) resource() document {
	if wrapped := object(r.body, r.wrapper); wrapped != nil {
		return wrapped
	}
	return r.body
}

// bucketPath gives a Cloud Storage path the project that owns its bucket.
func (s *Server) bucketPath(rest, project string) string {
	parts := strings.Split(rest, "/")
	if parts[0] != "b" {
		return ""
	}
	if len(parts) > 1 {
		project = cmp.Or(s.bucketOwners[parts[1]], Project)
	}
	if parts[0] = "buckets"; len(parts) > 2 && parts[2] == "o" {
		parts[2] = "objects"
	}
	return "projects/" + project + "/" + strings.Join(parts, "/")
}
