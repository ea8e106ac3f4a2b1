package client

import (
	"context"
	"errors"
	"io"

	"github.com/kedge/kedge/internal/insight"
)

// Backup writes a copy of the server's store.
func (c *Client) Backup(ctx context.Context, to io.Writer) error {
	content, err := c.rest.Post().AbsPath(insight.BackupPath).Stream(ctx)
	if err != nil {
		return c.explain(ctx, err)
	}
	_, err = io.Copy(to, content)
	return errors.Join(err, content.Close())
}

// Restoration returns the store's latest.
func (c *Client) Restoration(ctx context.Context) (latest insight.Restoration, err error) {
	_, err = c.send(ctx, c.rest.Get().AbsPath("/restoration"), &latest)
	return latest, err
}

// Resume lets a restored store act on the cloud.
func (c *Client) Resume(ctx context.Context) error {
	_, err := c.send(ctx, c.rest.Post().AbsPath("/restoration/resume"), nil)
	return err
}
