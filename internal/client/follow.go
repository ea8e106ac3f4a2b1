package client

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/internal/sleep"
)

const reconnectDelay = 500 * time.Millisecond

// Change is news of the objects that a query selects.
type Change struct {
	Listing
	// Whole says that Items are all the objects, and Deleted that they are gone.
	Whole, Deleted bool
	// Outage, if set, is why there is no news for now.
	Outage error
}

// Follow reports the whole listing and then each change, until the context ends or the server
// refuses. It outlasts a restart of the server, after which it reports the whole listing again.
func (c *Client) Follow(ctx context.Context, query Query, report func(Change)) error {
	for {
		listing, err := c.List(ctx, query)
		if err == nil {
			report(Change{Listing: listing, Whole: true})
			err = c.watch(ctx, query, listing, report)
		}
		switch {
		case err == nil || ctx.Err() != nil || apierrors.IsResourceExpired(err) || apierrors.IsGone(err):
		case errors.Is(err, ErrUnreachable) || apierrors.IsServiceUnavailable(err) || apierrors.IsInternalError(err):
			report(Change{Outage: err})
		default:
			return err
		}
		if sleep.For(ctx, reconnectDelay) != nil {
			return context.Cause(ctx)
		}
	}
}

// watch returns nil when the stream ends, however it does: the next list tells why.
func (c *Client) watch(ctx context.Context, query Query, since Listing, report func(Change)) error {
	stream, err := c.listRequest(query).Param("watch", "true").Param("resourceVersion", since.resourceVersion).Stream(ctx)
	if err != nil {
		return c.explain(ctx, err)
	}
	defer stream.Close()
	for events := json.NewDecoder(stream); ; {
		var event metav1.WatchEvent
		if events.Decode(&event) != nil || event.Type == string(watch.Error) {
			return nil
		}
		if event.Type == string(watch.Bookmark) {
			continue
		}
		items, err := eventItems(event.Object.Raw, query.Table)
		if err != nil {
			return err
		}
		report(Change{Listing: Listing{Columns: since.Columns, Items: items}, Deleted: event.Type == string(watch.Deleted)})
	}
}

func eventItems(body []byte, isTable bool) ([]Item, error) {
	if !isTable {
		changed := &object.Object{}
		return []Item{{Object: changed}}, json.Unmarshal(body, changed)
	}
	var table metav1.Table
	if err := json.Unmarshal(body, &table); err != nil {
		return nil, err
	}
	return tableItems(table)
}
