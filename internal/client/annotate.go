package client

import (
	"context"
	"encoding/json"
	"net/http"

	"k8s.io/apimachinery/pkg/types"
)

// Annotate sets one annotation under a field manager of its own, so that an apply leaves it.
func (c *Client) Annotate(ctx context.Context, ref Ref, name, value string) error {
	if ref.Name == "" {
		return errNoName
	}
	patch, err := json.Marshal(map[string]any{"metadata": map[string]any{"annotations": map[string]string{name: value}}})
	if err != nil {
		return err
	}
	request := c.request(http.MethodPatch, ref).SetHeader("Content-Type", string(types.MergePatchType)).Param("fieldManager", "kedge-annotate")
	_, err = c.send(ctx, request.Body(patch), nil)
	return err
}
