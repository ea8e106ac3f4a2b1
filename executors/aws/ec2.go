package aws

import (
	"cmp"
	"context"
	"net/netip"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/kedge/kedge/executors"
)

const (
	ec2Consistency  = 45 * time.Second
	ec2PageSize     = 1000
	ec2FilterValues = 200
)

// ec2Query selects resources. EC2 refuses a page size together with ids.
type ec2Query struct {
	ids      []string
	filters  []ec2types.Filter
	pageSize *int32
}

// ec2Reader gives Read, Find and List to an EC2 kind, which has one describe call for all three.
type ec2Reader[T, Item any] struct {
	notFound, idFilter string
	// largestPage is ec2PageSize if it is zero.
	largestPage int
	describe    func(*client, ec2Query) pager[Item]
	id          func(Item) *string
	// observe returns nil for a deleted resource that EC2 still shows.
	observe func(context.Context, *client, T, Item) (*executors.Observation[T], error)
}

func (e ec2Reader[T, Item]) read(ctx context.Context, c *client, r executors.Resource[T]) (*executors.Observation[T], error) {
	item, err := e.item(ctx, c, r.ID)
	if item == nil {
		return nil, err
	}
	return e.observe(ctx, c, r.Want, *item)
}

// item returns nil only if EC2 says that there is none with the id.
func (e ec2Reader[T, Item]) item(ctx context.Context, c *client, id string) (*Item, error) {
	if id == "" {
		return nil, invalidf("an EC2 resource cannot be read without its id")
	}
	items, err := e.describe(c, ec2Query{ids: []string{id}}).all(ctx)
	if err != nil {
		return nil, unless(err, e.notFound)
	}
	for _, item := range items {
		if value(e.id(item)) == id {
			return &item, nil
		}
	}
	return nil, incompleteReply("describing " + id)
}

func (e ec2Reader[T, Item]) find(ctx context.Context, c *client, r executors.Resource[T]) ([]executors.Observation[T], error) {
	items, err := e.filtered(ctx, c, "tag:"+executors.OwnerTag, r.Owner)
	if err != nil {
		return nil, err
	}
	var found []executors.Observation[T]
	for _, item := range items {
		observation, err := e.observe(ctx, c, r.Want, item)
		if err != nil {
			return nil, err
		}
		if observation != nil {
			found = append(found, *observation)
		}
	}
	return found, nil
}

func (e ec2Reader[T, Item]) filtered(ctx context.Context, c *client, filter string, values ...string) ([]Item, error) {
	return e.describe(c, ec2Query{filters: ec2Filter(filter, values...), pageSize: new(int32(cmp.Or(e.largestPage, ec2PageSize)))}).all(ctx)
}

func ec2Filter(name string, values ...string) []ec2types.Filter {
	return []ec2types.Filter{{Name: &name, Values: values}}
}

// survey names resources in a filter, since one missing id would fail a whole list of ids.
func (e ec2Reader[T, Item]) survey(c *client) survey[string, Item] {
	page := cmp.Or(e.largestPage, ec2PageSize)
	return survey[string, Item]{
		scope: e.idFilter, prices: prices{largestPage: page, pageCalls: 1, batch: min(page, ec2FilterValues), batchCalls: 1},
		key:   func(item Item) string { return value(e.id(item)) },
		list:  func(size int32) pager[Item] { return e.describe(c, ec2Query{pageSize: &size}) },
		named: func(ctx context.Context, ids []string) ([]Item, error) { return e.filtered(ctx, c, e.idFilter, ids...) },
	}
}

func (e ec2Reader[T, Item]) list(ctx context.Context, c *client, resources []executors.Resource[T]) ([]executors.Observation[T], error) {
	return observeSurveyed(ctx, c, e.survey(c), resources, func(r executors.Resource[T], item Item) (*executors.Observation[T], error) {
		return e.observe(ctx, c, r.Want, item)
	})
}

// ec2Phase reads the state of a VPC or a subnet.
func ec2Phase(state string) (phase executors.Phase, detail string) {
	switch state {
	case "available":
		return executors.Available, ""
	case "pending":
		return executors.Creating, state
	case "deleting":
		return executors.Deleting, state
	default:
		return executors.Unavailable, state
	}
}

// isAssociated reads the state of an address block. EC2 goes on listing those that it let go.
func isAssociated[State ~string](state State) bool {
	return state == "associated" || state == "associating"
}

// canonicalCIDR spells an address range as EC2 stores it. Anything else is left as it is.
func canonicalCIDR(text string) string {
	if prefix, err := netip.ParsePrefix(text); err == nil {
		return prefix.Masked().String()
	}
	return text
}

func sameCIDR(a, b string) bool { return canonicalCIDR(a) == canonicalCIDR(b) }

func ec2Flag(flag *bool) *ec2types.AttributeBooleanValue {
	if flag == nil {
		return nil
	}
	return &ec2types.AttributeBooleanValue{Value: flag}
}

func fromEC2Tags(tags []ec2types.Tag) map[string]string {
	return tagMap(tags, func(t ec2types.Tag) (_, _ *string) { return t.Key, t.Value })
}

func toEC2Tags(tags map[string]string) []ec2types.Tag {
	return tagList(tags, func(k, v *string) ec2types.Tag { return ec2types.Tag{Key: k, Value: v} })
}

func ec2TagsAtCreate(resource ec2types.ResourceType, tags map[string]string) []ec2types.TagSpecification {
	if len(tags) == 0 {
		return nil
	}
	return []ec2types.TagSpecification{{ResourceType: resource, Tags: toEC2Tags(tags)}}
}

func tagEC2[T any](ctx context.Context, c *client, r executors.Resource[T], _ T, set map[string]string, remove []string) error {
	return retag(set, remove, func() error {
		return errorOf(c.ec2.sdk().CreateTags(ctx, &ec2.CreateTagsInput{Resources: []string{r.ID}, Tags: toEC2Tags(set)}))
	}, func() error {
		keys := each(remove, func(key string) ec2types.Tag { return ec2types.Tag{Key: &key} })
		return errorOf(c.ec2.sdk().DeleteTags(ctx, &ec2.DeleteTagsInput{Resources: []string{r.ID}, Tags: keys}))
	})
}

// ec2Subject returns the id of the VPC or subnet that a call is about. CloudTrail wraps the
// parameters of EC2's newer operations in one more object.
func ec2Subject(call *trailRecord, noun string) []string {
	id := noun + "Id"
	return slices.Concat(call.asked(id, call.Operation+"Request."+id), call.answered(noun+"."+id, id, call.Operation+"Response."+id))
}

// ec2Retagged returns the ids with the prefix whose tags the call changed.
func ec2Retagged(call *trailRecord, prefix string) []string {
	if !call.is("CreateTags", "DeleteTags") {
		return nil
	}
	return where(call.asked("resourcesSet.items.resourceId"), func(id string) bool { return strings.HasPrefix(id, prefix) })
}
