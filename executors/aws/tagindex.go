package aws

import (
	"cmp"
	"context"

	tagging "github.com/aws/aws-sdk-go-v2/service/resourcegroupstaggingapi"
	taggingtypes "github.com/aws/aws-sdk-go-v2/service/resourcegroupstaggingapi/types"

	"github.com/kedge/kedge/executors"
)

func (c *connection) allTagged(ctx context.Context, region string) (map[string]string, error) {
	return c.client(cmp.Or(region, c.signingRegion())).ownersByARN(ctx)
}

// ownersByARN returns the OwnerTag of the resources that have one of those values, or any.
func (c *client) ownersByARN(ctx context.Context, values ...string) (map[string]string, error) {
	owners := map[string]string{}
	input := &tagging.GetResourcesInput{TagFilters: []taggingtypes.TagFilter{{Key: new(executors.OwnerTag), Values: values}}}
	for pages := tagging.NewGetResourcesPaginator(c.tagging, input); pages.HasMorePages(); {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return nil, err
		}
		for _, found := range page.ResourceTagMappingList {
			if owner := tagMap(found.Tags, func(t taggingtypes.Tag) (_, _ *string) { return t.Key, t.Value })[executors.OwnerTag]; owner != "" {
				owners[value(found.ResourceARN)] = owner
			}
		}
	}
	return owners, nil
}
