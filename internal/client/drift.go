package client

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/kedge/kedge/internal/drift"
	"github.com/kedge/kedge/internal/insight"
)

// DriftQuery selects drift records.
type DriftQuery = insight.DriftQuery

// Drift returns drift records, newest first. The slice is never nil.
func (c *Client) Drift(ctx context.Context, query DriftQuery) ([]drift.Record, error) {
	var records []drift.Record
	_, err := c.send(ctx, withQuery(c.rest.Get().AbsPath("/drift"), query.Query()), &records)
	return append([]drift.Record{}, records...), err
}

// DriftDetail returns one record, with what can be done about it.
func (c *Client) DriftDetail(ctx context.Context, id string) (detail insight.DriftDetail, err error) {
	_, err = c.send(ctx, c.rest.Get().AbsPath("/drift").Name(id), &detail)
	return detail, err
}

// FollowDrift hands over the records that match, oldest first, and then each one again whenever it
// is made or changes. It returns when ctx or the connection ends.
func (c *Client) FollowDrift(ctx context.Context, query DriftQuery, handle func(drift.Record)) error {
	stream, err := withQuery(c.rest.Get().AbsPath("/drift"), query.Query()).Param("watch", "true").Stream(ctx)
	if err != nil {
		return c.explain(ctx, err)
	}
	defer stream.Close()
	for lines := json.NewDecoder(stream); ; {
		var record drift.Record
		if err := lines.Decode(&record); err != nil {
			return c.explain(ctx, fmt.Errorf("%w: its answer broke off", ErrUnreachable))
		}
		handle(record)
	}
}
