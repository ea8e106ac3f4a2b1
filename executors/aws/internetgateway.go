package aws

import (
	"context"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/kedge/kedge/executors"
)

const gatewayNotFound = "InvalidInternetGatewayID.NotFound"

type internetGateway struct {
	Region *string           `json:"region,omitzero" kedge:"immutable"`
	VPCID  *string           `json:"vpcId,omitzero" kedge:"attached" ref:"ec2.aws.upbound.io/VPC"`
	Tags   map[string]string `json:"tags,omitzero"`

	ID      *string `json:"id,omitzero" kedge:"output"`
	ARN     *string `json:"arn,omitzero" kedge:"output"`
	OwnerID *string `json:"ownerId,omitzero" kedge:"output"`
}

func internetGatewayKind() executors.Kind {
	reader := ec2Reader[internetGateway, ec2types.InternetGateway]{
		notFound: gatewayNotFound, idFilter: "internet-gateway-id", describe: describeInternetGateways, observe: observeInternetGateway,
		id: func(g ec2types.InternetGateway) *string { return g.InternetGatewayId },
	}
	return executors.Define(executors.Definition[*client, internetGateway]{
		Schema: upboundSchema("ec2/InternetGateway", []string{"v1beta1"}), Consistency: ec2Consistency, SweepCost: "1 call for each 1,000",
		Calls: taggedEC2Calls("DescribeInternetGateways CreateInternetGateway DeleteInternetGateway AttachInternetGateway DetachInternetGateway"),
		Find:  reader.find, Read: reader.read, List: reader.list,
		Create: createInternetGateway, Update: moveInternetGateway, Tag: tagEC2[internetGateway], Delete: deleteInternetGateway,
	})
}

func internetGatewaysNamedBy(call *trailRecord) []string {
	return append(ec2Subject(call, "internetGateway"), ec2Retagged(call, "igw-")...)
}

func describeInternetGateways(c *client, q ec2Query) pager[ec2types.InternetGateway] {
	pages := ec2.NewDescribeInternetGatewaysPaginator(c.ec2, &ec2.DescribeInternetGatewaysInput{InternetGatewayIds: q.ids, Filters: q.filters, MaxResults: q.pageSize})
	return pagesOf(pages, func(p *ec2.DescribeInternetGatewaysOutput) []ec2types.InternetGateway { return p.InternetGateways })
}

func observeInternetGateway(_ context.Context, c *client, _ internetGateway, g ec2types.InternetGateway) (*executors.Observation[internetGateway], error) {
	attached := where(g.Attachments, func(a ec2types.InternetGatewayAttachment) bool { return a.State != ec2types.AttachmentStatusDetached })
	id := value(g.InternetGatewayId)
	return &executors.Observation[internetGateway]{ID: id, State: internetGateway{
		Region: &c.region, VPCID: first(attached).VpcId, Tags: fromEC2Tags(g.Tags),
		ID: &id, ARN: c.regionalARN("ec2", "internet-gateway/"+id), OwnerID: g.OwnerId,
	}}, nil
}

func createInternetGateway(ctx context.Context, c *client, r executors.Resource[internetGateway]) (string, error) {
	out, err := c.ec2.sdk().CreateInternetGateway(ctx, &ec2.CreateInternetGatewayInput{TagSpecifications: ec2TagsAtCreate(ec2types.ResourceTypeInternetGateway, r.Want.Tags)})
	if err != nil {
		return "", err
	}
	return createdID("CreateInternetGateway", value(out.InternetGateway).InternetGatewayId)
}

func moveInternetGateway(ctx context.Context, c *client, r executors.Resource[internetGateway], have internetGateway, _ []string) error {
	if err := detachInternetGateway(ctx, c, have); err != nil || value(r.Want.VPCID) == "" {
		return err
	}
	return errorOf(c.ec2.sdk().AttachInternetGateway(ctx, &ec2.AttachInternetGatewayInput{InternetGatewayId: &r.ID, VpcId: r.Want.VPCID}))
}

func detachInternetGateway(ctx context.Context, c *client, have internetGateway) error {
	if have.VPCID == nil {
		return nil
	}
	return unless(errorOf(c.ec2.sdk().DetachInternetGateway(ctx, &ec2.DetachInternetGatewayInput{InternetGatewayId: have.ID, VpcId: have.VPCID})), "Gateway.NotAttached")
}

func deleteInternetGateway(ctx context.Context, c *client, r executors.Resource[internetGateway], have internetGateway) error {
	err := detachInternetGateway(ctx, c, have)
	if err == nil {
		_, err = c.ec2.sdk().DeleteInternetGateway(ctx, &ec2.DeleteInternetGatewayInput{InternetGatewayId: &r.ID})
	}
	return unless(err, gatewayNotFound)
}
