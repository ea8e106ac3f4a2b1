package sandbox_test

import (
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/route53"
	"github.com/aws/aws-sdk-go-v2/service/route53/types"

	"github.com/kedge/kedge/internal/sandbox"
)

func record(name string, kind types.RRType, value string) *types.ResourceRecordSet {
	return &types.ResourceRecordSet{Name: &name, Type: kind, TTL: new(int64(60)), ResourceRecords: []types.ResourceRecord{{Value: &value}}}
}

func batch(zone *string, action types.ChangeAction, sets ...*types.ResourceRecordSet) *route53.ChangeResourceRecordSetsInput {
	input := &route53.ChangeResourceRecordSetsInput{HostedZoneId: zone, ChangeBatch: &types.ChangeBatch{}}
	for _, set := range sets {
		input.ChangeBatch.Changes = append(input.ChangeBatch.Changes, types.Change{Action: action, ResourceRecordSet: set})
	}
	return input
}

func newZone(t *testing.T, client *route53.Client, name string) *string {
	t.Helper()
	return try(client.CreateHostedZone(t.Context(), &route53.CreateHostedZoneInput{Name: &name, CallerReference: &name})).ok(t).HostedZone.Id
}

func TestRecords(t *testing.T) {
	client, ctx := route53.NewFromConfig(start(t, sandbox.Options{PageSize: 1}).config("eu-west-1")), t.Context()
	zone := newZone(t, client, "Example.test")
	blue, green := record("WWW.example.test", "A", "192.0.2.1"), record("www.example.test", "A", "192.0.2.2")
	blue.SetIdentifier, blue.Weight, green.SetIdentifier, green.Weight = new("blue"), new(int64(0)), new("green"), new(int64(9))
	alias := &types.ResourceRecordSet{Name: new("a.www.example.test"), Type: "A", AliasTarget: &types.AliasTarget{DNSName: new("LB.example.test"), HostedZoneId: new("Z1")}}
	wildcard := record("*.example.test", "TXT", `"hello"`)
	change := try(client.ChangeResourceRecordSets(ctx, batch(zone, "CREATE", green, alias, blue, wildcard))).ok(t).ChangeInfo
	equal(t, "change", try(client.GetChange(ctx, &route53.GetChangeInput{Id: change.Id})).ok(t).ChangeInfo.Status, "INSYNC")

	for name, refused := range map[string]*route53.ChangeResourceRecordSetsInput{
		"half of it exists":     batch(zone, "CREATE", record("new.example.test", "A", "192.0.2.3"), wildcard),
		"outside the zone":      batch(zone, "UPSERT", record("notexample.test", "A", "192.0.2.3")),
		"CNAME beside others":   batch(zone, "UPSERT", record("www.example.test", "CNAME", "elsewhere.test")),
		"simple beside weights": batch(zone, "UPSERT", record("www.example.test", "A", "192.0.2.3")),
		"delete of other value": batch(zone, "DELETE", record("*.example.test", "TXT", `"bye"`)),
	} {
		t.Run(name, func(t *testing.T) {
			failsAs[*types.InvalidChangeBatch](t, try(client.ChangeResourceRecordSets(ctx, refused)))
		})
	}

	var names []string
	var sets []*types.ResourceRecordSet
	for pages := route53.NewListResourceRecordSetsPaginator(client, &route53.ListResourceRecordSetsInput{HostedZoneId: zone}); pages.HasMorePages(); {
		set := try(pages.NextPage(ctx)).ok(t).ResourceRecordSets[0]
		names, sets = append(names, *set.Name+string(set.Type)+aws.ToString(set.SetIdentifier)), append(sets, &set)
	}
	equal(t, "records", names, []string{
		"example.test.NS", "example.test.SOA", `\052.example.test.TXT`, "www.example.test.Ablue", "www.example.test.Agreen", "a.www.example.test.A",
	})
	equal(t, "alias target", *sets[5].AliasTarget.DNSName, "lb.example.test.")

	failsAs[*types.HostedZoneNotEmpty](t, try(client.DeleteHostedZone(ctx, &route53.DeleteHostedZoneInput{Id: zone})))
	failsAs[*types.InvalidChangeBatch](t, try(client.ChangeResourceRecordSets(ctx, batch(zone, "DELETE", sets...))))
	try(client.ChangeResourceRecordSets(ctx, batch(zone, "DELETE", sets[2:]...))).ok(t)
	try(client.DeleteHostedZone(ctx, &route53.DeleteHostedZoneInput{Id: zone})).ok(t)
	failsAs[*types.NoSuchHostedZone](t, try(client.GetHostedZone(ctx, &route53.GetHostedZoneInput{Id: zone})))
}

func TestZones(t *testing.T) {
	h, ctx := start(t, sandbox.Options{PageSize: 1}), t.Context()
	client, network := route53.NewFromConfig(h.config("us-east-1")), ec2.NewFromConfig(h.config("eu-west-1"))
	first, second := &types.VPC{VPCId: newVpc(t, network), VPCRegion: "eu-west-1"}, &types.VPC{VPCId: newVpc(t, network), VPCRegion: "eu-west-1"}
	create := &route53.CreateHostedZoneInput{Name: new("b.test"), CallerReference: new("once"), VPC: first}
	zone := try(client.CreateHostedZone(ctx, create)).ok(t).HostedZone.Id
	failsAs[*types.HostedZoneAlreadyExists](t, try(client.CreateHostedZone(ctx, create)))

	leave := &route53.DisassociateVPCFromHostedZoneInput{HostedZoneId: zone, VPC: first}
	failsAs[*types.LastVPCAssociation](t, try(client.DisassociateVPCFromHostedZone(ctx, leave)))
	try(client.AssociateVPCWithHostedZone(ctx, &route53.AssociateVPCWithHostedZoneInput{HostedZoneId: zone, VPC: second})).ok(t)
	try(client.DisassociateVPCFromHostedZone(ctx, leave)).ok(t)
	try(client.UpdateHostedZoneComment(ctx, &route53.UpdateHostedZoneCommentInput{Id: zone, Comment: new("inside")})).ok(t)
	got := try(client.GetHostedZone(ctx, &route53.GetHostedZoneInput{Id: zone})).ok(t)
	equal(t, "zone", []any{got.HostedZone.Config.PrivateZone, *got.HostedZone.Config.Comment, *got.VPCs[0].VPCId}, []any{true, "inside", *second.VPCId})

	id := (*zone)[len("/hostedzone/"):]
	try(client.ChangeTagsForResource(ctx, &route53.ChangeTagsForResourceInput{ResourceType: "hostedzone", ResourceId: &id, AddTags: []types.Tag{{Key: new("a"), Value: new("1")}}})).ok(t)
	one := try(client.ListTagsForResource(ctx, &route53.ListTagsForResourceInput{ResourceType: "hostedzone", ResourceId: &id})).ok(t)
	many := try(client.ListTagsForResources(ctx, &route53.ListTagsForResourcesInput{ResourceType: "hostedzone", ResourceIds: []string{id}})).ok(t)
	equal(t, "tags", *one.ResourceTagSet.Tags[0].Key+*many.ResourceTagSets[0].Tags[0].Value, "a1")

	newZone(t, client, "c.test")
	newZone(t, client, "a.test")
	byName := try(client.ListHostedZonesByName(ctx, &route53.ListHostedZonesByNameInput{DNSName: new("B.test")})).ok(t)
	equal(t, "zones from a name", []string{*byName.HostedZones[0].Name, *byName.NextDNSName}, []string{"b.test.", "c.test."})
	count := 0
	for pages := route53.NewListHostedZonesPaginator(client, nil); pages.HasMorePages(); {
		count += len(try(pages.NextPage(ctx)).ok(t).HostedZones)
	}
	equal(t, "zones", count, 3)
}
