package azure

import (
	"context"
	"slices"
	"strings"

	"github.com/kedge/kedge/executors"
	"github.com/kedge/kedge/internal/jsonvalue"
	"github.com/kedge/kedge/schemas"
)

// parentsPerBatch is how many resources a sweep takes at a time where each parent costs a call.
const parentsPerBatch = 50

// inGroup holds the fields of every resource that stands directly in a resource group.
type inGroup struct {
	ResourceGroupName *string           `json:"resourceGroupName,omitzero" kedge:"required,immutable,foldcase" ref:"azure.upbound.io/ResourceGroup"`
	Location          *string           `json:"location,omitzero" kedge:"required,immutable" arm:"/location" as:"location"`
	Tags              map[string]string `json:"tags,omitzero"`
	ID                *string           `json:"id,omitzero" kedge:"output"`
	health
}

// health gives Azure's word for a resource that is down, such as Failed or Stopped, to its Ready condition.
type health struct {
	Status *string `json:"status,omitzero" kedge:"output"`
}

type identity struct {
	Type        *string  `json:"type,omitzero" kedge:"foldcase" arm:"type" as:"unspaced"`
	IdentityIDs []string `json:"identityIds,omitzero" kedge:"foldcase" arm:"userAssignedIdentities" as:"keys"`
	PrincipalID *string  `json:"principalId,omitzero" kedge:"output" arm:"principalId"`
	TenantID    *string  `json:"tenantId,omitzero" kedge:"output" arm:"tenantId"`
}

// armKind is what differs between Resource Manager's types. Most of it is in the tags of T: see mapping.
type armKind[T any] struct {
	// Definition gives the schema and the traits. Its Calls are those beyond read, write and delete.
	executors.Definition[*client, T]
	armType string
	api     func(c *client) api

	// parentNames are the fields that name the group and each parent. Without them, parentID is
	// the field that holds the parent's id.
	parentNames []string
	parentID    string
	// tagsPath is where its document has tags, if it has any.
	tagsPath string
	// listedByParent kinds cost a list call for each parent.
	listedByParent bool
	// afterCreate are the fields that only an update can set.
	afterCreate []string
	// whole are the objects that a PATCH replaces, and does not merge.
	whole []string
	// caseMatters says that two resources may have names that differ only in letter case.
	caseMatters bool
	// refusesOverwrite says that the API takes If-None-Match.
	refusesOverwrite bool

	// The rest are optional.

	// read and write do for a document what the mapping cannot. write is given only the fields to send.
	read  func(from document, state *T, r executors.Resource[T])
	write func(want T, onto document, how writing) error
	// locate completes an address that the id leaves open.
	locate func(ctx context.Context, c *client, at address, r executors.Resource[T]) (address, error)
	// readMore adds what takes another call.
	readMore func(ctx context.Context, c *client, at address, want T, state *T) error
	// apart are the fields that have a call of their own. Their turns come last.
	apart map[string]updater[T]
	// turns orders the groups of fields that Azure will not change in one call. See nextTurn.
	turns func(want T) [][]string
	// connection returns the connection details of a resource that is up. Sweeps never call it.
	connection func(ctx context.Context, c *client, at address, state T) (map[string]string, error)
	// mayDelete returns an error if deleting the resource would destroy something else.
	mayDelete func(ctx context.Context, c *client, at address, want T) error

	mapping mapping
}

type updater[T any] func(ctx context.Context, c *client, at address, r executors.Resource[T], have T) error

// writing is the occasion on which a document is written.
type writing struct {
	creating bool
	// password is set if it is to be sent.
	password string
}

func (k *armKind[T]) define() resourceType {
	k.mapping = mappingOf[T]()
	service := serviceOf(k.armType)
	d := k.Definition
	d.Global, d.NameInID = true, true
	d.Calls = slices.Concat(d.Calls, []string{
		signInCall, service + ":" + pollOperation, callOn(k.armType, "read"), callOn(k.armType, "write"), callOn(k.armType, "delete"),
	})
	if d.ID == nil {
		d.ID = k.id
	}
	d.Read, d.List, d.Create, d.Update, d.Delete, d.Normalize = k.get, k.list, k.create, k.update, k.delete, k.normalize
	d.Poll = func(ctx context.Context, c *client, handle string) (bool, error) { return c.poll(ctx, service, handle) }
	if k.tagsPath != "" {
		d.Tag = k.tag
	}
	if d.SweepCost == "" {
		d.SweepCost = "1 call for each page of the subscription's list"
	}
	if k.listedByParent {
		d.ListBatch = parentsPerBatch
	}
	return resourceType{executors.Define(d), k.armType, k.api, k.parentID, k.listedByParent}
}

// id is not checked until it is used, since it cannot fail.
func (k *armKind[T]) id(r executors.Resource[T]) string {
	want := documentOf(r.Want)
	names := each(k.parentNames, want.text)
	if k.parentID != "" {
		parent, ok := addressOf(k.armType[:strings.LastIndex(k.armType, "/")], want.text(k.parentID))
		if names = parent.names; !ok {
			names = []string{"", ""}
		}
	}
	return address{armType: k.armType, names: append(names, r.Name)}.key()
}

func (k *armKind[T]) addressOf(ctx context.Context, c *client, r executors.Resource[T]) (address, error) {
	at, ok := addressOf(k.armType, r.ID)
	switch {
	case !ok && k.armType == armGroup:
		return at, invalidf("%q is not the name of a resource group", r.Name)
	case !ok:
		return at, invalidf("cannot tell where %q is: it needs a valid spec.forProvider.%s, and an external name must be only the last part of an id",
			r.Name, k.parentID+strings.Join(k.parentNames, " and "))
	}
	if parent, _, _ := parseAddress(documentOf(r.Want).text(k.parentID)); parent.subscription != "" && parent.subscription != c.subscription {
		return at, invalidf("spec.forProvider.%s is in the subscription %s, but the ProviderConfig leads to %s", k.parentID, parent.subscription, c.subscription)
	}
	// Ids are in lower case, but the name of a database or of a GatewaySubnet is not.
	if at.subscription = c.subscription; strings.EqualFold(at.name(), r.Name) {
		at.names[len(at.names)-1] = r.Name
	}
	if k.locate != nil {
		return k.locate(ctx, c, at, r)
	}
	return at, nil
}

// normalize starts from deep copies, since an update shares its fields with the caller.
func (k *armKind[T]) normalize(want, have *T) {
	*want, _ = jsonvalue.As[T](want)
	*have, _ = jsonvalue.As[T](have)
	if k.Normalize != nil {
		k.Normalize(want, have)
	}
	declared, found := documentOf(want), documentOf(have)
	dropEmptyBlocks(schemas.FieldsOf[T](), declared)
	if location := declared.text("location"); location != "" {
		declared["location"] = locationName(location)
	}
	if kind := declared.text("identity.type"); kind != "" {
		declared.set("identity.type", spacedList(kind))
	}
	spellKeysAs(asDocument(declared["tags"]), asDocument(found["tags"]))
	*want, _ = jsonvalue.As[T](declared)
	*have, _ = jsonvalue.As[T](found)
}

// dropEmptyBlocks makes `redisConfiguration: {}` declare nothing, as it does for Upbound.
func dropEmptyBlocks(fields []schemas.Field, declared document) {
	for _, field := range fields {
		if block := asDocument(declared[field.Name]); block != nil && field.Type == schemas.Object {
			if dropEmptyBlocks(field.Fields, block); len(block) == 0 {
				delete(declared, field.Name)
			}
		}
	}
}
