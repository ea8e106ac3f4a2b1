package client

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/kedge/kedge/internal/survey"
)

// Survey hands on each line of the answer to a query, the last one included.
func (c *Client) Survey(ctx context.Context, query survey.Query, hear func(survey.Line)) error {
	body, err := json.Marshal(query)
	if err != nil {
		return err
	}
	stream, err := c.rest.Post().AbsPath(survey.Path).SetHeader("Content-Type", "application/json").Body(body).Stream(ctx)
	if err != nil {
		return c.explain(ctx, err)
	}
	defer stream.Close()
	for lines := json.NewDecoder(stream); ; {
		var line survey.Line
		if err := lines.Decode(&line); err != nil {
			return c.explain(ctx, fmt.Errorf("the server's answer broke off: %w", err))
		}
		if hear(line); line.Done {
			return nil
		}
	}
}
