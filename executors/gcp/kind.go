package gcp

import (
	"cmp"
	"context"
	"path"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kedge/kedge/executors"
	"github.com/kedge/kedge/internal/drift"
	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/schemas"
)

// common holds the fields that every kind has.
type common struct {
	Project *string `json:"project,omitzero" api:"-" kedge:"immutable"`
	ID      *string `json:"id,omitzero" api:"-" kedge:"output"`
}

// place is where a resource is.
type place struct {
	// id is relative to the project, and full starts with it.
	id, full string
	// scope holds the names that lead to the resource, such as its region or its instance.
	scope []string
	name  string
}

// parent returns the full name of what holds the resource's collection.
func (p place) parent() string { return path.Dir(path.Dir(p.full)) }

// change is an update that is due.
type change[T any] struct {
	executors.Resource[T]
	place
	have T
	// fields are the dotted fields that differ, and patch is the API's form of just those.
	fields []string
	patch  document
	// current is the resource just read, and whole is that with the patch applied. Both are nil for
	// a kind whose API merges.
	current, whole document
}

// touches reports whether any of the fields differs, or something in it or around it.
func (u *change[T]) touches(fields ...string) bool {
	return slices.ContainsFunc(u.fields, func(changed string) bool {
		return slices.ContainsFunc(fields, func(field string) bool {
			return strings.HasPrefix(changed+".", field+".") || strings.HasPrefix(field, changed+".") && at(recast[document](u.Want), field) != nil
		})
	})
}

// page is one call of a list, whose items are under key.
type page func(c *client, scope, token string) request

// spec describes a kind whose struct maps onto one resource of a Google API.
type spec[T any] struct {
	// Definition holds the traits, and Normalize if the mapping's spellings are not enough. Its Calls
	// may leave out the kind's own service.
	executors.Definition[*client, T]
	resource               string
	versions, twinVersions []string
	labelsAt, unsupported  string
	// pattern is the form of an id, with * for each name. locate gives all but the last of them.
	pattern string
	locate  func(want T) []string
	// merges says that the API applies a patch member by member, so an update needs no fresh read.
	merges bool

	// check refuses what the schema cannot, and complete fills in what a declaration implies.
	check    func(c *client, want T) error
	complete func(want *T)
	// shape and observe do what the mapping cannot, on the way out and in.
	shape   func(want T, body document)
	observe func(doc document, at place, o *executors.Observation[T])
	// enrich makes the further calls that an observation needs. In a sweep it may skip connection details.
	enrich func(ctx context.Context, c *client, doc document, want T, o *executors.Observation[T], sweep bool) error

	get func(c *client, at place) request
	// fetch, if set, stands in for get where one call does not tell enough.
	fetch func(ctx context.Context, c *client, at place, r executors.Resource[T]) (document, error)
	// list is called for each parent if perParent is set, and otherwise once. items returns a page's
	// resources by their ids.
	list      page
	perParent bool
	items     func(page document, scope string) map[string]document
	create    func(c *client, at place, r executors.Resource[T], body document) request
	// update returns the next call. What that leaves undone is found by the next read.
	update func(c *client, u *change[T]) request
	// beforeDelete may refuse a deletion, or prepare for it.
	beforeDelete func(ctx context.Context, c *client, at place, want T) error
	remove       func(c *client, at place, want, have T) request

	mapping mapping
	ids     *regexp.Regexp
	kind    executors.Kind
}

// resourceType is a kind with what the provider and its feed need to know of it.
type resourceType struct {
	kind         executors.Kind
	twinVersions []string
	mapping      mapping
	ids          *regexp.Regexp
	list         lister
	perParent    bool
}

// oneName matches a name that cannot lead a request to another resource's path.
const oneName = `([^/?#:.][^/?#:]*)`

func (s *spec[T]) build() resourceType {
	service, name, _ := strings.Cut(s.resource, "/")
	s.mapping, s.ids = mappingOf[T](), regexp.MustCompile("^"+strings.ReplaceAll(s.pattern, "*", oneName)+"$")
	d := s.Definition
	d.Schema = schemas.Kind{
		Group: service + "." + upboundGroup, Kind: name, Plural: object.Plural(name), Versions: s.versions, Cloud: cloud,
		Resource: s.resource, TagsAt: s.labelsAt, Unsupported: strings.Fields(s.unsupported),
		Config: schema.GroupKind{Group: upboundGroup, Kind: "ProviderConfig"},
	}
	for i, call := range d.Calls {
		if !strings.Contains(call, ":") {
			d.Calls[i] = service + ":" + call
		}
	}
	d.Global, d.AccountField, d.NameInID = true, "project", true
	d.ID, d.Normalize, d.Read, d.List, d.Create, d.Update, d.Delete = s.id, s.normalize, s.read, s.sweep, s.insert, s.edit, s.delete
	if s.labelsAt != "" {
		d.Tag = s.label
	}
	if operations[service] != nil {
		d.Poll = func(ctx context.Context, c *client, handle string) (bool, error) { return c.poll(ctx, service, handle) }
	}
	if s.fetch == nil {
		s.fetch = func(ctx context.Context, c *client, at place, _ executors.Resource[T]) (document, error) {
			return c.send(ctx, s.get(c, at))
		}
	}
	s.kind = executors.Define(d)
	spellBlocksAsLists(s.kind.Schema.Fields)
	if s.twinVersions == nil {
		s.twinVersions = []string{"v1beta1"}
	}
	return resourceType{kind: s.kind, twinVersions: s.twinVersions, mapping: s.mapping, ids: s.ids, list: s.listIDs, perParent: s.perParent}
}

// spellBlocksAsLists notes that Upbound's v1beta1 writes every single block as a list of one.
func spellBlocksAsLists(fields []schemas.Field) {
	for i := range fields {
		if field := &fields[i]; field.Type == schemas.Object && !field.List {
			field.ListIn = []string{"v1beta1"}
		}
		spellBlocksAsLists(fields[i].Fields)
	}
}

func (s *spec[T]) id(r executors.Resource[T]) string {
	if s.ID != nil {
		return s.ID(r)
	}
	parts := strings.Split(s.pattern, "*")
	if s.locate != nil {
		for i, name := range s.locate(r.Want) {
			parts[i] += name
		}
	}
	return strings.Join(parts, "") + r.Name
}

func (s *spec[T]) placeOf(c *client, id string) (place, error) {
	names := s.ids.FindStringSubmatch(id)
	switch {
	case !projectID.MatchString(c.project):
		return place{}, invalidf("spec.forProvider.project: %.80q is not a project's id", c.project)
	case names == nil:
		form, _, _ := strings.Cut(s.pattern, "(")
		return place{}, invalidf("%.200q is not of the form %s; check the external name, and the fields that say where the resource is", id, form)
	}
	last := strings.Count(s.pattern, "*")
	return place{id: id, full: c.parent() + "/" + id, scope: names[1:last], name: names[last]}, nil
}

func (s *spec[T]) completed(want T) T {
	if want = recast[T](want); s.complete != nil {
		s.complete(&want)
	}
	return want
}

func (s *spec[T]) normalize(want, have *T) {
	if *want = s.completed(*want); s.Normalize != nil {
		s.Normalize(want, have)
	}
	declared := recast[document](want)
	s.mapping.align(declared, recast[document](have))
	*want = recast[T](declared)
}

// differences returns the dotted fields, inside the named top-level ones, that are not as wanted.
// A block that the cloud lacks is one of the fields, while leaves has what differs inside it.
func (s *spec[T]) differences(want, have T, within []string) (fields, leaves []string) {
	have = recast[T](have)
	s.normalize(&want, &have)
	declared, actual := recast[document](want), recast[document](have)
	against := func(actual document) (names []string) {
		for _, difference := range drift.Diff(s.kind.Schema.Fields, declared, actual) {
			if slices.Contains(within, difference.TopField()) {
				names = append(names, difference.Field)
			}
		}
		return names
	}
	return against(actual), against(merged(outline(declared), actual))
}

// body returns the API's form of some declared fields.
func (s *spec[T]) body(c *client, fields document) (document, error) {
	if tags := objectAt(fields, drift.TagsField); tags != nil {
		labels, err := labelsOf(tags)
		if err != nil {
			return nil, err
		}
		fields[drift.TagsField] = labels
	}
	body := s.mapping.send(c.project, fields)
	if s.shape != nil {
		s.shape(recast[T](fields), body)
	}
	return body, nil
}

func (s *spec[T]) observation(c *client, at place, doc document) executors.Observation[T] {
	fields := s.mapping.read(doc)
	tags := tagsOf(objectAt(fields, drift.TagsField))
	if delete(fields, drift.TagsField); len(tags) > 0 {
		fields[drift.TagsField] = tags
	}
	fields["project"], fields["id"] = c.project, at.full
	o := executors.Observation[T]{ID: at.id, ExternalName: at.name, Aliases: []string{at.full}, State: recast[T](fields)}
	if s.observe != nil {
		s.observe(doc, at, &o)
	}
	return o
}

// phases maps a service's states. Any other than ready, which may be absent, is Unavailable.
type phases map[string]executors.Phase

func (p phases) of(state, ready string) (executors.Phase, string) {
	if state == ready || state == "" {
		return executors.Available, ""
	}
	return cmp.Or(p[state], executors.Unavailable), state
}

// named returns an items function for a list whose resources give their full name or link in a member.
func named(key, member string) func(document, string) map[string]document {
	return func(page document, _ string) map[string]document {
		found := map[string]document{}
		for _, item := range objectsAt(page, key) {
			found[withinProject(textAt(item, member))] = item
		}
		return found
	}
}

// under returns an items function for a list whose resources give only their own name.
func under(key, collection string) func(document, string) map[string]document {
	return func(page document, scope string) map[string]document {
		found := map[string]document{}
		for _, item := range objectsAt(page, key) {
			found[strings.Replace(collection, "*", scope, 1)+"/"+textAt(item, "name")] = item
		}
		return found
	}
}

// withinProject returns what follows the project in a link or a full name.
func withinProject(link string) string {
	rest, inProject := strings.CutPrefix(relative(link), "projects/")
	if inProject {
		_, rest, _ = strings.Cut(rest, "/")
	}
	return rest
}
