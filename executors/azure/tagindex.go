package azure

import (
	"context"

	"github.com/kedge/kedge/executors"
)

// allTagged lists everything, since a list that is filtered by tag comes without tags.
func (c *client) allTagged(ctx context.Context, _ string) (map[string]string, error) {
	owners := map[string]string{}
	for pages := c.resources.NewListPager(nil); pages.More(); {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return nil, plain(err)
		}
		for _, found := range page.Value {
			if owner := found.Tags[respellings[executors.OwnerTag]]; owner != nil && found.ID != nil {
				owners[*found.ID] = *owner
			}
		}
	}
	return owners, nil
}
