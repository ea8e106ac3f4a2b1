package client

import (
	"context"
	"strconv"

	"github.com/kedge/kedge/drift"
)

// DriftQuery selects drift records by their object. An empty field selects all.
type DriftQuery struct {
	Namespace, Kind, Name string
	// Limit, if positive, is the most records to return.
	Limit int
}

// Drift returns drift records, newest first. The slice is never nil.
func (c *Client) Drift(ctx context.Context, query DriftQuery) ([]drift.Record, error) {
	request := c.rest.Get().AbsPath("/drift")
	for name, value := range map[string]string{"namespace": query.Namespace, "kind": query.Kind, "name": query.Name} {
		if value != "" {
			request.Param(name, value)
		}
	}
	if query.Limit > 0 {
		request.Param("limit", strconv.Itoa(query.Limit))
	}
	var records []drift.Record
	_, err := c.send(ctx, request, &records)
	return append([]drift.Record{}, records...), err
}
