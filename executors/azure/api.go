package azure

import (
	"context"
	"net/http"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/runtime"

	"github.com/kedge/kedge/internal/jsonvalue"
)

// maxPages ends a list whose links go round in a circle.
const maxPages = 10_000

// api is the calls on one type of resource, in terms of documents.
type api struct {
	get, delete fetch
	// list returns all in the subscription or, for a kind that is listed by parent, the siblings of one.
	list func(ctx context.Context, sibling address) ([]document, error)
	// patch, where there is one, makes updates, and tag, where there is one, replaces the tags.
	put, patch, tag send
}

type (
	fetch func(ctx context.Context, at address) (document, error)
	send  func(ctx context.Context, at address, body document) error
)

// These fit the SDK's methods to an api: call2 for one that takes a group and a name, and so on.

func call1[O, R any](method func(context.Context, string, *O) (R, error)) fetch {
	return func(ctx context.Context, at address) (document, error) { return answer(method(ctx, at.name(), nil)) }
}

func call2[O, R any](method func(context.Context, string, string, *O) (R, error)) fetch {
	return func(ctx context.Context, at address) (document, error) {
		return answer(method(ctx, at.group(), at.names[1], nil))
	}
}

func call3[O, R any](method func(context.Context, string, string, string, *O) (R, error)) fetch {
	return func(ctx context.Context, at address) (document, error) {
		return answer(method(ctx, at.group(), at.names[1], at.name(), nil))
	}
}

func answer[R any](response R, err error) (document, error) {
	if err != nil {
		return nil, plain(err)
	}
	return jsonvalue.As[document](response)
}

func send1[M, O, R any](method func(context.Context, string, M, *O) (R, error)) send {
	return sendAs(func(ctx context.Context, at address, model M) (R, error) { return method(ctx, at.name(), model, nil) })
}

func send2[M, O, R any](method func(context.Context, string, string, M, *O) (R, error)) send {
	return sendAs(func(ctx context.Context, at address, model M) (R, error) {
		return method(ctx, at.group(), at.names[1], model, nil)
	})
}

func send3[M, O, R any](method func(context.Context, string, string, string, M, *O) (R, error)) send {
	return sendAs(func(ctx context.Context, at address, model M) (R, error) {
		return method(ctx, at.group(), at.names[1], at.name(), model, nil)
	})
}

func sendAs[M, R any](method func(context.Context, address, M) (R, error)) send {
	return func(ctx context.Context, at address, body document) error {
		model, err := jsonvalue.As[M](body)
		if err != nil {
			return invalidf("spec.forProvider: %v", err)
		}
		_, err = method(ctx, at, model)
		return err
	}
}

func listAll[O, P any](pager func(*O) *runtime.Pager[P]) func(context.Context, address) ([]document, error) {
	return func(ctx context.Context, _ address) ([]document, error) { return drain(ctx, pager(nil)) }
}

// listWithin lists children that their parents' documents hold in full.
func listWithin(parents func(context.Context, address) ([]document, error), children func(parent document) []document) func(context.Context, address) ([]document, error) {
	return func(ctx context.Context, at address) (all []document, err error) {
		found, err := parents(ctx, at)
		for _, parent := range found {
			all = append(all, children(parent)...)
		}
		return all, err
	}
}

func drain[P any](ctx context.Context, pager *runtime.Pager[P]) (all []document, err error) {
	for range maxPages {
		if !pager.More() {
			return all, nil
		}
		page, err := answer(pager.NextPage(ctx))
		if err != nil {
			return nil, err
		}
		all = append(all, page.list("value")...)
	}
	return nil, refusedf("the list goes on for more than %d pages", maxPages)
}

// rest makes a request that the SDK has no method for.
func (c *client) rest(ctx context.Context, method, url string, body document) (reply document, err error) {
	request, err := runtime.NewRequest(ctx, method, url)
	if err == nil && body != nil {
		err = runtime.MarshalAsJSON(request, body)
	}
	if err != nil {
		return nil, invalidf("%v", err)
	}
	request.Raw().Header.Set("Accept", "application/json")
	response, err := c.arm.Pipeline().Do(request)
	if err != nil {
		return nil, plain(err)
	}
	defer response.Body.Close()
	err = runtime.UnmarshalAsJSON(response, &reply)
	return reply, err
}

func (c *client) restList(ctx context.Context, path, version string) ([]document, error) {
	return drain(ctx, runtime.NewPager(runtime.PagingHandler[document]{
		More: func(page document) bool { return page.text("nextLink") != "" },
		Fetcher: func(ctx context.Context, page *document) (document, error) {
			if page != nil {
				return c.rest(ctx, http.MethodGet, page.text("nextLink"), nil)
			}
			return c.rest(ctx, http.MethodGet, c.url(path, version), nil)
		},
	}))
}

// restAPI returns the calls that Resource Manager's conventions give a type.
func (c *client) restAPI(armType, version string) api {
	fetching := func(method string) fetch {
		return func(ctx context.Context, at address) (document, error) {
			return c.rest(ctx, method, c.url(at.urlPath(), version), nil)
		}
	}
	sending := func(method string) send {
		return func(ctx context.Context, at address, body document) error {
			_, err := c.rest(ctx, method, c.url(at.urlPath(), version), body)
			return err
		}
	}
	calls := api{get: fetching(http.MethodGet), delete: fetching(http.MethodDelete), put: sending(http.MethodPut)}
	if depth(armType) > 2 {
		calls.list = func(ctx context.Context, sibling address) ([]document, error) {
			return c.restList(ctx, sibling.top().urlPath()+armType[len(sibling.top().armType):], version)
		}
		return calls
	}
	calls.patch, calls.tag = sending(http.MethodPatch), sending(http.MethodPatch)
	calls.list = func(ctx context.Context, _ address) ([]document, error) {
		return c.restList(ctx, "/subscriptions/"+c.subscription+"/providers/"+armType, version)
	}
	return calls
}
