package azure

import (
	"context"

	"github.com/kedge/kedge/executors"
	"github.com/kedge/kedge/internal/jsonvalue"
)

// storageService is a field of an account that Azure keeps in a document of its own.
type storageService struct {
	field, name string
	mapping     mapping
	// policies are the members that a manifest turns on by declaring them, with their paths.
	policies map[string]string
	calls    func(c *client) (fetch, send)
}

var storageServices = []storageService{
	{
		field: "blobProperties", name: "blobServices", mapping: mappingOf[blobProperties](),
		policies: map[string]string{
			"deleteRetentionPolicy": "deleteRetentionPolicy", "containerDeleteRetentionPolicy": "containerDeleteRetentionPolicy", "restorePolicy": "restorePolicy",
		},
		calls: func(c *client) (fetch, send) {
			return call2(c.blobServices.GetServiceProperties), send2(c.blobServices.SetServiceProperties)
		},
	},
	{
		field: "shareProperties", name: "fileServices", mapping: mappingOf[shareProperties](),
		policies: map[string]string{"retentionPolicy": "shareDeleteRetentionPolicy"},
		calls: func(c *client) (fetch, send) {
			return call2(c.fileServices.GetServiceProperties), send2(c.fileServices.SetServiceProperties)
		},
	},
	{
		field: "queueProperties", name: "queueServices", mapping: mappingOf[queueProperties](),
		calls: func(c *client) (fetch, send) {
			return call2(c.queueServices.GetServiceProperties), send2(c.queueServices.SetServiceProperties)
		},
	},
}

// readStorageServices reads only those that are declared, since each costs a call.
func readStorageServices(ctx context.Context, c *client, at address, want account, state *account) (err error) {
	declared, fields := documentOf(want), documentOf(state)
	for _, s := range storageServices {
		if declared[s.field] == nil {
			continue
		}
		get, _ := s.calls(c)
		found, err := get(ctx, at)
		if err != nil {
			return err
		}
		settings := s.mapping.read(found)
		for policy, path := range s.policies {
			if found.get("properties."+path+".enabled") != true {
				delete(settings, policy)
			}
		}
		fields[s.field] = settings
	}
	*state, err = jsonvalue.As[account](fields)
	return err
}

func (s storageService) update(ctx context.Context, c *client, at address, r executors.Resource[account], _ account) error {
	const multichannel = "properties.protocolSettings.smb.multichannel"
	get, put := s.calls(c)
	settings := asDocument(documentOf(r.Want)[s.field])
	return rewrite(ctx, get, put, at, func(current document) error {
		// A standard account has no such setting, and refuses it even when it is off.
		if settings.get("smb.multichannelEnabled") == false && current.get(multichannel) == nil {
			settings.set("smb.multichannelEnabled", nil)
		}
		s.mapping.write(settings, current)
		for policy, path := range s.policies {
			if settings[policy] != nil {
				current.set("properties."+path+".enabled", true)
			}
		}
		return nil
	})
}
