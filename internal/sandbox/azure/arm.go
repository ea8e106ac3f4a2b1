package azure

import (
	"cmp"
	"encoding/json"
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

const defaultPageSize = 1000

type resource struct {
	id, parent string
	kind       *kind
	body       object
	etag       string
	busy       *operation
	// keys counts the times that its keys were made, and blobs those in a container.
	keys, blobs int
}

func (s *Server) find(id string) *resource { return s.resources[strings.ToLower(id)] }

// under returns the resources within an id, in order. A nil kind stands for all.
func (s *Server) under(id string, k *kind) (found []*resource) {
	prefix := strings.ToLower(id) + "/"
	for key, r := range s.resources {
		if (k == nil || r.kind == k) && strings.HasPrefix(key, prefix) {
			found = append(found, r)
		}
	}
	slices.SortFunc(found, func(a, b *resource) int { return strings.Compare(a.id, b.id) })
	return found
}

// parentOf returns the id of what a resource lives in.
func parentOf(id string) string {
	segments := strings.Split(id, "/")
	segments = segments[:len(segments)-2]
	if last := len(segments) - 2; last > 0 && strings.EqualFold(segments[last], "providers") {
		segments = segments[:last]
	}
	return strings.Join(segments, "/")
}

func (s *Server) serve(c *call) *reply {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.settle()
	out := s.route(c)
	out.header.Set("x-ms-request-id", s.guid())
	if c.method != http.MethodGet && (out.status >= http.StatusBadRequest || c.method == http.MethodPost) {
		s.audit(c, s.Now(), out.status < http.StatusBadRequest)
	}
	return out
}

func (s *Server) route(c *call) *reply {
	version := c.query.Get("api-version")
	switch {
	case !strings.HasPrefix(strings.ToLower(c.id)+"/", root+"/"):
		return refuse(http.StatusNotFound, "SubscriptionNotFound", "The subscription could not be found.")
	case c.direct:
	case version == "":
		return refuse(http.StatusBadRequest, "MissingApiVersionParameter", "The api-version query parameter is required for all requests.")
	case !slices.Contains(versions[c.service()], version):
		return refuse(http.StatusBadRequest, "InvalidApiVersionParameter", "The api-version '%s' is invalid for %s.", version, c.namespace)
	}
	k := kindOf(c.armType())
	switch {
	case c.pollsOperation():
		return s.showOperation(c)
	case c.method == http.MethodGet && c.tail != "":
		return s.list(c)
	case c.method == http.MethodGet && strings.EqualFold(c.id, root):
		return answer(http.StatusOK, object{"id": root, "subscriptionId": Subscription, "tenantId": tenant, "state": "Enabled"})
	case k == nil:
		return refuse(http.StatusBadRequest, "InvalidResourceType", "The resource type '%s' could not be found.", c.armType())
	}
	r, parent := s.find(c.id), s.find(parentOf(c.id))
	switch {
	case k != groups && parent == nil && strings.Count(k.armType, "/") == 1:
		return refuse(http.StatusNotFound, "ResourceGroupNotFound", "Resource group '%s' could not be found.", nameOf(parentOf(c.id)))
	case k != groups && parent == nil:
		return refuse(http.StatusNotFound, "ParentResourceNotFound", "The parent of '%s' could not be found.", c.name())
	case r == nil && c.method == http.MethodDelete && k != groups:
		return answer(http.StatusNoContent, nil)
	case r == nil && c.method != http.MethodPut:
		return refuse(http.StatusNotFound, cmp.Or(k.notFound, "ResourceNotFound"), "The resource '%s' was not found.", c.name())
	case c.method == http.MethodGet:
		return answer(http.StatusOK, s.show(r))
	case c.method == http.MethodPost:
		return s.act(c, r)
	}
	if obstacle := s.obstacle(c, k, r, parent); obstacle != nil {
		return obstacle
	}
	if c.method == http.MethodDelete {
		return s.begin(c, r, false)
	}
	return s.write(c, k, r, parent)
}

func (s *Server) obstacle(c *call, k *kind, r, parent *resource) *reply {
	var sharing []*resource
	switch {
	case k.locksParent:
		sharing = append(s.under(parent.id, nil), parent)
	case r != nil && k != groups:
		sharing = append(s.under(r.id, nil), r)
	}
	switch match := c.header.Get("If-Match"); {
	case !c.direct && slices.ContainsFunc(sharing, func(other *resource) bool { return other.busy != nil }):
		return refuse(http.StatusConflict, "AnotherOperationInProgress", "Another operation on this or a dependent resource is in progress.")
	case parent != nil && parent.busy != nil && parent.busy.deletes:
		return refuse(http.StatusConflict, "ResourceGroupBeingDeleted", "'%s' is being deleted.", nameOf(parent.id))
	case r != nil && c.header.Get("If-None-Match") == "*", match != "" && (r == nil || match != r.etag):
		return refuse(http.StatusPreconditionFailed, "PreconditionFailed", "The precondition of the request does not hold.")
	}
	return nil
}

func (s *Server) write(c *call, k *kind, r, parent *resource) *reply {
	var sent object
	if json.Unmarshal(c.body, &sent) != nil || sent == nil {
		return refuse(http.StatusBadRequest, "InvalidRequestContent", "The request content could not be deserialized.")
	}
	tags, _ := sent["tags"].(object)
	for key := range tags {
		if strings.ContainsAny(key, `<>%&\?/`) {
			return refuse(http.StatusBadRequest, "InvalidTagNameCharacters", "The tag name '%s' has reserved characters.", key)
		}
	}
	if refusal := refuseCombined(k, sent); refusal != nil && c.method == http.MethodPatch {
		return refusal
	}
	next := resource{id: c.id, kind: k}
	if parent != nil {
		next.id, next.parent = parent.id+c.id[len(parent.id):], parent.id
	}
	if r != nil {
		next = *r
	}
	if c.method == http.MethodPatch {
		next.body = merge(clone(r.body), clone(sent))
		for _, path := range append([]string{"tags", "identity"}, k.replaced...) {
			if value := get(sent, path); value != nil {
				set(next.body, path, value)
			}
		}
	} else {
		next.body = sent
	}
	if refusal := s.complete(&next, r); refusal != nil {
		return refusal
	}
	created := r == nil
	if created {
		r = &next
		s.resources[strings.ToLower(r.id)] = r
	} else {
		*r = next
	}
	if parent != nil && k.locksParent {
		parent.etag = s.guid()
	}
	s.storeChildren(r, c.method == http.MethodPut)
	return s.begin(c, r, created)
}

func refuseCombined(k *kind, sent object) *reply {
	together := slices.DeleteFunc(slices.Clone(k.exclusive), func(path string) bool { return get(sent, path) == nil })
	if len(together) < 2 {
		return nil
	}
	return refuse(http.StatusBadRequest, "BadRequest", "These updates cannot be processed in one request: '%s'.", strings.Join(together, ","))
}

// complete checks a resource and adds what Azure would. old is nil for a new one.
func (s *Server) complete(r, old *resource) *reply {
	k, name := r.kind, nameOf(r.id)
	for _, path := range k.required {
		if old == nil && get(r.body, path) == nil {
			return refuse(http.StatusBadRequest, "InvalidRequestContent", "The property '%s' is required.", path)
		}
	}
	r.body = merge(parse(strings.ReplaceAll(cmp.Or(k.defaults, "{}"), "NAME", name)), r.body)
	if location := text(r.body, "location"); location != "" {
		location = strings.ToLower(strings.ReplaceAll(location, " ", ""))
		if k.showsLocation {
			location = cmp.Or(displayNames[location], location)
		}
		r.body["location"] = location
	}
	for _, path := range append([]string{"location"}, k.fixed...) {
		if old != nil && text(old.body, path) != text(r.body, path) {
			return refuse(http.StatusBadRequest, "PropertyChangeNotAllowed", "Changing the property '%s' is not allowed.", path)
		}
	}
	if strings.HasPrefix(text(r.body, "identity.type"), "SystemAssigned") {
		merge(r.body, object{"identity": object{"principalId": "00000000-0000-4000-8000-0000000001d0", "tenantId": tenant}})
	}
	if r.etag = s.guid(); k.finish != nil {
		return k.finish(s, r)
	}
	return nil
}

// storeChildren takes the children out of their parent's body. A PUT removes those that it leaves out.
func (s *Server) storeChildren(r *resource, replaces bool) {
	if r.kind == accounts && s.find(r.id+"/blobServices/default") == nil {
		for _, service := range []*kind{blobServices, fileServices, queueServices} {
			s.store(r, service, "default", object{})
		}
	}
	if r.kind.inline == "" {
		return
	}
	child, sent := kindOf(r.kind.armType+"/"+r.kind.children), objects(r.body, r.kind.inline)
	set(r.body, r.kind.inline, nil)
	if !replaces {
		return
	}
	kept := map[*resource]bool{}
	for _, body := range sent {
		name := text(body, "name")
		if child == pools {
			delete(body, "name")
			body = object{"properties": body}
		}
		kept[s.store(r, child, name, body)] = true
	}
	for _, other := range s.under(r.id, child) {
		if !kept[other] {
			delete(s.resources, strings.ToLower(other.id))
		}
	}
}

func (s *Server) store(parent *resource, k *kind, name string, body object) *resource {
	r := &resource{id: parent.id + "/" + nameOf(k.armType) + "/" + name, parent: parent.id, kind: k, body: body}
	s.complete(r, nil)
	r.setState("Succeeded")
	s.resources[strings.ToLower(r.id)] = r
	return r
}

func (s *Server) show(r *resource) object {
	shown := merge(clone(r.body), object{"id": r.id, "name": nameOf(r.id), "type": r.kind.armType})
	if r.kind.etag != "" {
		set(shown, r.kind.etag, r.etag)
	}
	if r.kind == clusters || r.kind == pools {
		shown["id"] = strings.Replace(r.id, "/resourceGroups/", "/resourcegroups/", 1)
	}
	if r.kind.inline == "" {
		return shown
	}
	children := []any{}
	for _, child := range s.under(r.id, kindOf(r.kind.armType+"/"+r.kind.children)) {
		item := s.show(child)
		if child.kind == pools {
			item = merge(item["properties"].(object), object{"name": item["name"]})
		}
		children = append(children, item)
	}
	set(shown, r.kind.inline, children)
	return shown
}

var nameFilter = regexp.MustCompile(`name eq '([^']*)'`)

func (s *Server) list(c *call) *reply {
	scope, k := c.id, kindOf(c.armType()+"/"+c.tail)
	if len(c.types) == 0 {
		scope = parentOf(scope)
	}
	holder := scope
	if strings.HasSuffix(holder, "Services/default") {
		holder = parentOf(holder)
	}
	if !strings.EqualFold(holder, root) && s.find(holder) == nil {
		return refuse(http.StatusNotFound, "ParentResourceNotFound", "'%s' could not be found.", nameOf(holder))
	}
	var found []*resource
	switch tail := strings.ToLower(c.tail); {
	case tail == "resourcegroups":
		found = s.under(scope, groups)
	case tail == "resources":
		named := nameFilter.FindStringSubmatch(c.query.Get("$filter"))
		found = slices.DeleteFunc(s.under(scope, nil), func(r *resource) bool {
			return r.kind == groups || strings.Count(r.kind.armType, "/") > 1 || named != nil && !strings.EqualFold(nameOf(r.id), named[1])
		})
	case k != nil:
		found = s.under(scope, k)
	case tail != "shares" && tail != "queues" && tail != "tables":
		return refuse(http.StatusBadRequest, "InvalidResourceType", "The resource type '%s' could not be found.", c.tail)
	}
	found = slices.DeleteFunc(found, func(r *resource) bool { return r.id <= c.query.Get("$skiptoken") })
	size, values := cmp.Or(s.Config().PageSize, defaultPageSize), []any{}
	for _, r := range found[:min(size, len(found))] {
		values = append(values, s.show(r))
	}
	page := object{"value": values}
	if len(found) > size {
		next := url.Values{}
		maps.Copy(next, c.query)
		next.Set("$skiptoken", found[size-1].id)
		page["nextLink"] = armURL + c.id + "/" + c.tail + "?" + next.Encode()
	}
	return answer(http.StatusOK, page)
}

func (r *resource) key(which string) string {
	return which + "-key-" + strconv.Itoa(r.keys) + "-of-" + nameOf(r.id)
}
