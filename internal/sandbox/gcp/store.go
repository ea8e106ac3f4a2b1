package gcp

import (
	"cmp"
	"maps"
	"net/http"
	"path"
	"slices"
	"strconv"
	"strings"
)

const (
	whileMade = iota
	whenReady
	whileChanged
	whileDeleted
)

func (s *Server) serve(r *request) *reply {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.advance()
	doc := s.resources[r.key()]
	switch {
	case r.plural() == "operations":
		return s.getOperation(r)
	case r.collection == instanceGroups:
		return s.getInstanceGroup(r)
	case r.api == "sqladmin" && r.verb == "get" && r.nested && s.resources[parentOf(r.key())] == nil:
		return refusal(http.StatusForbidden, "", "notAuthorized", "The client is not authorized to make this request.")
	case r.verb == "list" || r.verb == "aggregatedList":
		return s.list(r)
	case r.mutates():
		answer := s.mutate(r, doc)
		if answer.status != http.StatusOK {
			s.audit(r, nil, document{"code": rpcCodes[answer.status], "message": text(answer.body, "error.message")})
		}
		return answer
	case doc == nil:
		return notFound(r.path)
	case r.verb == "getAuthString":
		return ok(document{"authString": "auth-" + digest(r.path)})
	}
	return ok(s.shown(r.collection, r.key()))
}

var rpcCodes = map[int]int{http.StatusBadRequest: 3, http.StatusNotFound: 5, http.StatusConflict: 6, http.StatusForbidden: 7, http.StatusPreconditionFailed: 9}

func (s *Server) shown(c *collection, key string) document {
	doc := clone(s.resources[key])
	if c.view != nil {
		c.view(s, key, doc)
	}
	return doc
}

// keys returns the resources in a collection, in order. A location of "-" stands for all.
func (s *Server) keys(collection string) (keys []string) {
	pattern := strings.Replace(collection, "/-/", "/*/", 1) + "/*"
	fixed, _, _ := strings.Cut(pattern, "*")
	for key := range s.resources {
		if strings.HasPrefix(key, fixed) {
			if matched, _ := path.Match(pattern, key); matched {
				keys = append(keys, key)
			}
		}
	}
	slices.Sort(keys)
	return keys
}

func (s *Server) list(r *request) *reply {
	if r.nested && s.resources[path.Dir(r.key())] == nil {
		return notFound(path.Dir(r.path))
	}
	keys := slices.DeleteFunc(s.keys(r.key()), func(key string) bool { return key <= r.query.Get("pageToken") })
	size, _ := strconv.Atoi(cmp.Or(r.query.Get("maxResults"), r.query.Get("pageSize"), "500"))
	size, page := max(min(size, cmp.Or(s.Config().PageSize, size)), 1), document{}
	if !r.unpaged && len(keys) > size {
		keys = keys[:size]
		page["nextPageToken"] = keys[size-1]
	}
	for _, key := range keys {
		holder := r.listKey
		if r.verb == "aggregatedList" {
			holder = "items.regions/" + path.Base(parentOf(key)) + ".subnetworks"
		}
		put(page, holder, append(list(page, holder), s.shown(r.collection, key)))
	}
	return ok(page)
}

func (s *Server) mutate(r *request, doc document) *reply {
	creates := r.verb == "insert" || r.verb == "create"
	switch {
	case r.nested && s.resources[parentOf(r.key())] == nil:
		return notFound(parentOf(r.path))
	case creates && doc != nil:
		return refusal(http.StatusConflict, "ALREADY_EXISTS", "alreadyExists", "The resource '%s' already exists", r.path)
	case !creates && doc == nil:
		return notFound(r.path)
	case s.busy(r):
		return busy(r)
	}
	if r.refuse != nil {
		if refused := r.refuse(s, r, doc); refused != nil {
			return refused
		}
	}
	switch {
	case creates:
		doc = document{}
		merge(doc, clone(r.resource()))
		s.store(r.collection, r.key(), doc)
		return s.begin(r, whileMade, func() {}, func() { s.remove(r.key()) })
	case r.verb == "delete":
		return s.begin(r, whileDeleted, func() { s.remove(r.key()) }, func() {})
	case r.verbs[r.verb] == nil && r.verb != "patch":
		return refusal(http.StatusNotImplemented, "UNIMPLEMENTED", "", "the sandbox does not serve %s", r.method())
	case (r.api == "pubsub" || r.api == "redis") && r.verb == "patch" && r.mask() == "":
		return invalid("The update_mask must be set, and must contain a non-empty paths list.")
	}
	return s.begin(r, whileChanged, func() {
		r.change(doc)
		s.store(r.collection, r.key(), doc)
	}, func() {})
}

func (r *request) mask() string { return cmp.Or(r.query.Get("updateMask"), text(r.body, "updateMask")) }

func (r *request) change(doc document) {
	switch {
	case r.verbs[r.verb] != nil:
		body := clone(r.body)
		if r.query.Get("revokeExistingRoles") == "true" {
			body["databaseRoles"] = r.query["databaseRoles"]
		}
		r.verbs[r.verb](doc, body)
	case r.mask() != "":
		for name := range strings.SplitSeq(r.mask(), ",") {
			put(doc, name, at(clone(r.resource()), name))
		}
	default:
		merge(doc, clone(r.body))
	}
}

func (s *Server) store(c *collection, key string, doc document) {
	s.serial++
	s.resources[key] = doc
	c.settle(s, strings.TrimPrefix(key, c.api+"/"), doc)
}

// remove deletes a resource and all that is in it.
func (s *Server) remove(key string) {
	maps.DeleteFunc(s.resources, func(other string, _ document) bool { return other == key || strings.HasPrefix(other, key+"/") })
}
