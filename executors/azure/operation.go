package azure

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/url"
	"strings"

	"github.com/kedge/kedge/executors"
	"github.com/kedge/kedge/internal/jsonvalue"
)

// An operation's handle is the header that named it, a space and its URL.
const (
	asyncHeader    = "Azure-AsyncOperation"
	locationHeader = "Location"
)

// mutate makes a call, and gives await the operation that it starts, if any.
func (c *client) mutate(ctx context.Context, await func(string), call func(context.Context) error) error {
	var reply *http.Response
	err := call(context.WithValue(ctx, replyKey{}, &reply))
	if reply == nil || reply.StatusCode >= http.StatusMultipleChoices {
		return plain(err)
	}
	// The call has landed, whatever the SDK's poller makes of the reply.
	header := asyncHeader
	if reply.Header.Get(header) == "" && reply.StatusCode == http.StatusAccepted {
		header = locationHeader
	}
	// An operation on another host is not followed. Reads show when it is over.
	if target, err := url.Parse(reply.Header.Get(header)); err == nil && c.isARM(target) && await != nil {
		await(header + " " + target.String())
	}
	return nil
}

func (c *client) poll(ctx context.Context, service, handle string) (done bool, err error) {
	header, target, _ := strings.Cut(handle, " ")
	var reply *http.Response
	ctx = context.WithValue(context.WithValue(ctx, pollKey{}, service), replyKey{}, &reply)
	body, err := c.rest(ctx, http.MethodGet, target, nil)
	switch {
	case errors.Is(err, status(http.StatusNotFound)):
		return true, nil
	case err != nil:
		// A Location answers as the call itself would have.
		failed := reply != nil && (reply.StatusCode == http.StatusBadRequest || reply.StatusCode == http.StatusConflict)
		return header == locationHeader && failed, plain(err)
	case header == locationHeader:
		return reply.StatusCode != http.StatusAccepted, nil
	}
	switch outcome := strings.ToLower(body.text("status")); outcome {
	case "succeeded":
		return true, nil
	case "failed", "canceled", "cancelled":
		f, _ := jsonvalue.As[fault](body.get("error"))
		f.Message = cmp.Or(f.Message, "the operation ended as "+outcome)
		return true, f.asError(executors.Refused)
	}
	return false, nil
}
