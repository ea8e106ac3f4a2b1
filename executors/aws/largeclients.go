package aws

import (
	"context"

	"github.com/aws/aws-sdk-go-v2/service/cloudfront"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
)

// The linker keeps every method of a type that can be reached from an interface, since templates
// call methods by name. The two largest clients are therefore held as types of our own, which have
// only the methods that paginators need. That leaves out some 900 operations that are never called.
type (
	ec2Client        ec2.Client
	cloudfrontClient cloudfront.Client
)

func (c *ec2Client) sdk() *ec2.Client               { return (*ec2.Client)(c) }
func (c *cloudfrontClient) sdk() *cloudfront.Client { return (*cloudfront.Client)(c) }

func (c *ec2Client) DescribeInternetGateways(ctx context.Context, in *ec2.DescribeInternetGatewaysInput, options ...func(*ec2.Options)) (*ec2.DescribeInternetGatewaysOutput, error) {
	return c.sdk().DescribeInternetGateways(ctx, in, options...)
}

func (c *ec2Client) DescribeNatGateways(ctx context.Context, in *ec2.DescribeNatGatewaysInput, options ...func(*ec2.Options)) (*ec2.DescribeNatGatewaysOutput, error) {
	return c.sdk().DescribeNatGateways(ctx, in, options...)
}

func (c *ec2Client) DescribeRouteTables(ctx context.Context, in *ec2.DescribeRouteTablesInput, options ...func(*ec2.Options)) (*ec2.DescribeRouteTablesOutput, error) {
	return c.sdk().DescribeRouteTables(ctx, in, options...)
}

func (c *ec2Client) DescribeSecurityGroups(ctx context.Context, in *ec2.DescribeSecurityGroupsInput, options ...func(*ec2.Options)) (*ec2.DescribeSecurityGroupsOutput, error) {
	return c.sdk().DescribeSecurityGroups(ctx, in, options...)
}

func (c *ec2Client) DescribeSecurityGroupRules(ctx context.Context, in *ec2.DescribeSecurityGroupRulesInput, options ...func(*ec2.Options)) (*ec2.DescribeSecurityGroupRulesOutput, error) {
	return c.sdk().DescribeSecurityGroupRules(ctx, in, options...)
}

func (c *ec2Client) DescribeSubnets(ctx context.Context, in *ec2.DescribeSubnetsInput, options ...func(*ec2.Options)) (*ec2.DescribeSubnetsOutput, error) {
	return c.sdk().DescribeSubnets(ctx, in, options...)
}

func (c *ec2Client) DescribeVpcs(ctx context.Context, in *ec2.DescribeVpcsInput, options ...func(*ec2.Options)) (*ec2.DescribeVpcsOutput, error) {
	return c.sdk().DescribeVpcs(ctx, in, options...)
}

func (c *cloudfrontClient) ListDistributions(ctx context.Context, in *cloudfront.ListDistributionsInput, options ...func(*cloudfront.Options)) (*cloudfront.ListDistributionsOutput, error) {
	return c.sdk().ListDistributions(ctx, in, options...)
}
