package sandbox_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/kedge/kedge/internal/sandbox"
)

func newVpc(t *testing.T, client *ec2.Client) *string {
	t.Helper()
	return try(client.CreateVpc(t.Context(), &ec2.CreateVpcInput{CidrBlock: new("10.0.0.0/16")})).ok(t).Vpc.VpcId
}

func newGroup(t *testing.T, client *ec2.Client, vpc *string, name string) *string {
	t.Helper()
	input := &ec2.CreateSecurityGroupInput{VpcId: vpc, GroupName: &name, Description: new("test")}
	return try(client.CreateSecurityGroup(t.Context(), input)).ok(t).GroupId
}

func filter(name, value string) []types.Filter {
	return []types.Filter{{Name: &name, Values: []string{value}}}
}

func TestVpcAndSubnet(t *testing.T) {
	h, ctx := start(t, sandbox.Options{}), t.Context()
	client := ec2.NewFromConfig(h.config("eu-west-1"))

	try(client.CreateVpc(ctx, &ec2.CreateVpcInput{CidrBlock: new("10.0.0.0/8")})).fails(t, "InvalidVpc.Range")
	vpc := try(client.CreateVpc(ctx, &ec2.CreateVpcInput{
		CidrBlock:         new("10.0.0.9/16"),
		TagSpecifications: []types.TagSpecification{{ResourceType: "vpc", Tags: []types.Tag{{Key: new("team"), Value: new("a&b")}}}},
	})).ok(t).Vpc.VpcId
	found := try(client.DescribeVpcs(ctx, &ec2.DescribeVpcsInput{Filters: filter("tag:team", "a*")})).ok(t).Vpcs
	equal(t, "tagged VPCs", len(found), 1)
	equal(t, "block and tag", *found[0].CidrBlock+" "+*found[0].Tags[0].Value, "10.0.0.0/16 a&b")
	try(client.DescribeVpcs(ctx, &ec2.DescribeVpcsInput{Filters: filter("colour", "red")})).fails(t, "InvalidParameterValue")
	try(ec2.NewFromConfig(h.config("us-east-1")).DescribeVpcs(ctx, &ec2.DescribeVpcsInput{VpcIds: []string{*vpc}})).fails(t, "InvalidVpcID.NotFound")

	try(client.DeleteTags(ctx, &ec2.DeleteTagsInput{Resources: []string{*vpc}, Tags: []types.Tag{{Key: new("team")}}})).ok(t)
	equal(t, "VPCs still tagged", len(try(client.DescribeVpcs(ctx, &ec2.DescribeVpcsInput{Filters: filter("tag-key", "team")})).ok(t).Vpcs), 0)

	on := &types.AttributeBooleanValue{Value: new(true)}
	try(client.ModifyVpcAttribute(ctx, &ec2.ModifyVpcAttributeInput{VpcId: vpc, EnableDnsHostnames: on, EnableDnsSupport: on})).fails(t, "InvalidParameterCombination")
	try(client.ModifyVpcAttribute(ctx, &ec2.ModifyVpcAttributeInput{VpcId: vpc, EnableDnsHostnames: on})).ok(t)
	attribute := try(client.DescribeVpcAttribute(ctx, &ec2.DescribeVpcAttributeInput{VpcId: vpc, Attribute: "enableDnsHostnames"})).ok(t)
	equal(t, "DNS host names", *attribute.EnableDnsHostnames.Value, true)

	subnet := try(client.CreateSubnet(ctx, &ec2.CreateSubnetInput{VpcId: vpc, CidrBlock: new("10.0.1.0/24"), AvailabilityZone: new("eu-west-1b")})).ok(t).Subnet.SubnetId
	try(client.CreateSubnet(ctx, &ec2.CreateSubnetInput{VpcId: vpc, CidrBlock: new("10.0.1.128/25")})).fails(t, "InvalidSubnet.Conflict")
	try(client.CreateSubnet(ctx, &ec2.CreateSubnetInput{VpcId: vpc, CidrBlock: new("10.1.0.0/24")})).fails(t, "InvalidSubnet.Range")
	try(client.ModifySubnetAttribute(ctx, &ec2.ModifySubnetAttributeInput{SubnetId: subnet, MapPublicIpOnLaunch: on})).ok(t)

	vpcBlock := try(client.AssociateVpcCidrBlock(ctx, &ec2.AssociateVpcCidrBlockInput{VpcId: vpc, AmazonProvidedIpv6CidrBlock: new(true)})).ok(t).Ipv6CidrBlockAssociation
	ipv6 := strings.Replace(*vpcBlock.Ipv6CidrBlock, "/56", "/64", 1)
	try(client.AssociateSubnetCidrBlock(ctx, &ec2.AssociateSubnetCidrBlockInput{SubnetId: subnet, Ipv6CidrBlock: &ipv6})).ok(t)
	got := try(client.DescribeSubnets(ctx, &ec2.DescribeSubnetsInput{Filters: filter("vpc-id", *vpc)})).ok(t).Subnets[0]
	equal(t, "subnet", []any{*got.AvailabilityZoneId, *got.AvailableIpAddressCount, *got.MapPublicIpOnLaunch, *got.Ipv6CidrBlockAssociationSet[0].Ipv6CidrBlock},
		[]any{"euw1-az2", int32(251), true, ipv6})
	release := &ec2.DisassociateVpcCidrBlockInput{AssociationId: vpcBlock.AssociationId}
	try(client.DisassociateVpcCidrBlock(ctx, release)).fails(t, "InvalidCidrBlock.InUse")
	try(client.DisassociateSubnetCidrBlock(ctx, &ec2.DisassociateSubnetCidrBlockInput{AssociationId: got.Ipv6CidrBlockAssociationSet[0].AssociationId})).ok(t)
	try(client.DisassociateVpcCidrBlock(ctx, release)).ok(t)

	try(client.DeleteVpc(ctx, &ec2.DeleteVpcInput{VpcId: vpc})).fails(t, "DependencyViolation")
	try(client.DeleteSubnet(ctx, &ec2.DeleteSubnetInput{SubnetId: subnet})).ok(t)
	try(client.DeleteVpc(ctx, &ec2.DeleteVpcInput{VpcId: vpc})).ok(t)
	left := try(client.DescribeVpcs(ctx, nil)).ok(t).Vpcs
	equal(t, "only the default VPC is left", len(left) == 1 && *left[0].IsDefault, true)
}

func TestSecurityGroupRules(t *testing.T) {
	client, ctx := ec2.NewFromConfig(start(t, sandbox.Options{}).config("us-east-1")), t.Context()
	vpc := newVpc(t, client)
	web, db := newGroup(t, client, vpc, "web"), newGroup(t, client, vpc, "db")
	try(client.CreateSecurityGroup(ctx, &ec2.CreateSecurityGroupInput{VpcId: vpc, GroupName: new("web"), Description: new("again")})).fails(t, "InvalidGroup.Duplicate")

	rules := []types.IpPermission{{
		IpProtocol: new("6"), FromPort: new(int32(5432)), ToPort: new(int32(5432)),
		IpRanges: []types.IpRange{{CidrIp: new("10.0.0.7/24")}}, Ipv6Ranges: []types.Ipv6Range{{CidrIpv6: new("::/0")}},
		PrefixListIds: []types.PrefixListId{{PrefixListId: new("pl-1")}}, UserIdGroupPairs: []types.UserIdGroupPair{{GroupId: web}},
	}}
	authorize := &ec2.AuthorizeSecurityGroupIngressInput{GroupId: db, IpPermissions: rules}
	try(client.AuthorizeSecurityGroupIngress(ctx, authorize)).ok(t)
	try(client.AuthorizeSecurityGroupIngress(ctx, authorize)).fails(t, "InvalidPermission.Duplicate")
	rules[0].IpRanges[0].Description = new("office")
	try(client.UpdateSecurityGroupRuleDescriptionsIngress(ctx, &ec2.UpdateSecurityGroupRuleDescriptionsIngressInput{GroupId: db, IpPermissions: rules})).ok(t)

	group := try(client.DescribeSecurityGroups(ctx, &ec2.DescribeSecurityGroupsInput{GroupIds: []string{*db}})).ok(t).SecurityGroups[0]
	in, out := group.IpPermissions[0], group.IpPermissionsEgress[0]
	equal(t, "ingress",
		[]string{*in.IpProtocol, *in.IpRanges[0].CidrIp, *in.IpRanges[0].Description, *in.Ipv6Ranges[0].CidrIpv6, *in.PrefixListIds[0].PrefixListId, *in.UserIdGroupPairs[0].GroupId},
		[]string{"tcp", "10.0.0.0/24", "office", "::/0", "pl-1", *web})
	equal(t, "default egress", []any{*out.IpProtocol, out.FromPort == nil, *out.IpRanges[0].CidrIp}, []any{"-1", true, "0.0.0.0/0"})

	try(client.DeleteSecurityGroup(ctx, &ec2.DeleteSecurityGroupInput{GroupId: web})).fails(t, "DependencyViolation")
	revoke := &ec2.RevokeSecurityGroupIngressInput{GroupId: db, IpPermissions: group.IpPermissions}
	try(client.RevokeSecurityGroupIngress(ctx, revoke)).ok(t)
	try(client.RevokeSecurityGroupIngress(ctx, revoke)).fails(t, "InvalidPermission.NotFound")
	try(client.DeleteSecurityGroup(ctx, &ec2.DeleteSecurityGroupInput{GroupId: web})).ok(t)
	try(client.DeleteVpc(ctx, &ec2.DeleteVpcInput{VpcId: vpc})).fails(t, "DependencyViolation")
}

func TestPagesSurviveDeletes(t *testing.T) {
	client, ctx := ec2.NewFromConfig(start(t, sandbox.Options{PageSize: 2}).config("us-east-1")), t.Context()
	for i := range 5 {
		newGroup(t, client, nil, fmt.Sprint("group-", i))
	}
	var sizes []int
	for pages := ec2.NewDescribeSecurityGroupsPaginator(client, &ec2.DescribeSecurityGroupsInput{Filters: filter("group-name", "group-?")}); pages.HasMorePages(); {
		groups := try(pages.NextPage(ctx)).ok(t).SecurityGroups
		sizes = append(sizes, len(groups))
		try(client.DeleteSecurityGroup(ctx, &ec2.DeleteSecurityGroupInput{GroupId: groups[0].GroupId})).ok(t)
	}
	equal(t, "page sizes", sizes, []int{2, 2, 1})
}

func TestReadLag(t *testing.T) {
	h, ctx := start(t, sandbox.Options{ReadLag: time.Second}), t.Context()
	client := ec2.NewFromConfig(h.config("us-east-1"))
	byID := &ec2.DescribeVpcsInput{VpcIds: []string{*newVpc(t, client)}}
	try(client.DescribeVpcs(ctx, byID)).fails(t, "InvalidVpcID.NotFound")
	equal(t, "VPCs listed at first", len(try(client.DescribeVpcs(ctx, nil)).ok(t).Vpcs), 1)
	h.advance(time.Second)
	equal(t, "VPCs found after the lag", len(try(client.DescribeVpcs(ctx, byID)).ok(t).Vpcs), 1)
}
