package watcher

import (
	"context"
	"strings"

	"github.com/kedge/kedge/internal/drift"
	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/internal/store"
)

const (
	keptMessages = 10
	keptBytes    = 8 << 10
)

// setAside counts messages that are no audit events in the feed's status, and keeps the latest
// few beside it. Their text could be anything, so it is not shown in the status.
func (r *receiver) setAside(ctx context.Context, messages []drift.SetAside) error {
	if len(messages) == 0 {
		return nil
	}
	r.role.Log.Warn("set aside messages that are not audit events; see `kedge feed set-aside`", "feed", r.key.Name, "count", len(messages))
	for i := range messages {
		body := messages[i].Body
		messages[i].Body = strings.ToValidUTF8(body[:min(len(body), keptBytes)], "\uFFFD")
	}
	return store.Retry(ctx, func() error {
		record, err := r.role.Objects.Get(ctx, r.key)
		if err != nil || record.Object == nil {
			return err
		}
		kept, err := store.LoadState[[]drift.SetAside](record)
		if err != nil {
			return err
		}
		kept = append(kept, messages...)
		if err := record.SetState(kept[max(0, len(kept)-keptMessages):]); err != nil {
			return err
		}
		count, _ := object.Value(record.Object, "status", "setAside").(int64)
		object.Set(record.Object, count+int64(len(messages)), "status", "setAside")
		return r.role.Objects.Put(store.WithWriter(ctx, r.key), record)
	})
}
