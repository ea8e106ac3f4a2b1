package terraform

import (
	"context"
	"errors"
	"slices"

	"github.com/kedge/kedge/executors"
	"github.com/kedge/kedge/executors/terraform/internal/plugin"
)

// What a provider does is not seen, so the budget is charged these numbers of calls. A read is
// mostly a describe and a list of tags; a write is a change or two, and then a read.
const readCalls, writeCalls = 2, 4

// client is what a bridged kind's calls take: one ProviderConfig's way to an account and region.
type client struct {
	host            *Host
	config          executors.Config
	access          executors.TerraformAccess
	account, region string
	// launch works out once how the provider is started.
	launch func() (launch, error)
}

func (c *client) process(ctx context.Context, catalog *plugin.Catalog) (held *instance, release func(), err error) {
	how, err := c.launch()
	if err != nil {
		return nil, nil, err
	}
	held, err = c.host.pool.acquire(ctx, catalog.Build+how.digest, func(ctx context.Context) (*plugin.Process, func(), error) {
		return how.start(ctx, catalog)
	})
	return held, func() { c.host.pool.release(held) }, err
}

// visit is one of a kind's calls, with a process to make it on.
type visit struct {
	*kind
	*client
	resource resource
	held     *instance
}

// visit holds a process for as long as work runs.
func (k *kind) visit(ctx context.Context, erased any, r resource, work func(context.Context, *visit) error) error {
	c := erased.(*client)
	held, release, err := c.process(ctx, k.catalog)
	if err != nil {
		return err
	}
	defer release()
	return work(ctx, &visit{kind: k, client: c, resource: r, held: held})
}

// ask makes a call that should not take long. One that does is taken for a sign that the process is stuck.
func (v *visit) ask(ctx context.Context, call func(context.Context, *plugin.Process) error) error {
	limited, cancel := context.WithTimeout(ctx, v.host.timing.call)
	defer cancel()
	err := call(limited, v.held.process)
	if errors.Is(err, plugin.ErrBroken) && ctx.Err() == nil {
		v.host.pool.retire(v.held)
	}
	return err
}

// charged makes a call that reaches the cloud.
func (v *visit) charged(ctx context.Context, verb string, mutates bool, send func(context.Context) error) error {
	request, calls := v.access.Request(v.account, v.region, v.service, mutates), readCalls
	if mutates {
		calls = writeCalls
	}
	request.Operation, request.Limits = v.Name+"."+verb, slices.Repeat(request.Limits, calls)
	return v.config.Transport(ctx, request, func(ctx context.Context) (string, error) { return "", send(ctx) })
}
