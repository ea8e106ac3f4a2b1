package measure

import (
	"context"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/kedge/kedge/executors"
	"github.com/kedge/kedge/executors/aws"
	"github.com/kedge/kedge/internal/sandbox"
	"github.com/kedge/kedge/loadtest/internal/estate"
	"github.com/kedge/kedge/loadtest/internal/report"
	"github.com/kedge/kedge/loadtest/internal/rig"
	"github.com/kedge/kedge/schemas"
)

const pollersAtOnce = 32

// poller reads one resource as a controller with a timer for each would.
type poller struct {
	name     estate.Resource
	kind     executors.Kind
	client   any
	resource executors.Resource[executors.Fields]
}

func measureBaseline(ctx context.Context, b *bench) (report.Row, error) {
	polled, err := b.baseline(ctx)
	if err != nil {
		return report.Row{}, err
	}
	method := b.method(b.sweep, b.estate.Size(),
		"With kedge stopped and cloud limits off, each resource was read once in %s by the provider's own Read, after a round that was not counted.", b.sweep)
	method.Flags = nil
	return report.Row{
		Figures: []report.Figure{
			report.Of(report.CallsFigure, perMinute(polled.Total(), b.sweep), aMinute),
			report.Of(report.OneCallEachFigure, perMinute(b.estate.Size(), b.sweep), aMinute),
		},
		Calls: polled.Calls, Method: method,
	}, nil
}

// baseline returns the calls of one round of polling.
func (b *bench) baseline(ctx context.Context) (rig.Traffic, error) {
	if b.polled != nil {
		return *b.polled, nil
	}
	if err := b.ensureEstate(ctx); err != nil {
		return rig.Traffic{}, err
	}
	b.stop()
	// With limits on, retries of throttled reads would swell the count in kedge's favour.
	b.Cloud.Adjust(func(o *sandbox.Options) { o.RateLimits = false })
	pollers, err := b.pollers(ctx)
	if err != nil {
		return rig.Traffic{}, err
	}
	b.progress.say("polling each of %d resources for %s", len(pollers), b.sweep)
	// A first read also learns what later ones need not ask, such as a queue's URL.
	if err := pollAll(ctx, pollers, 0); err != nil {
		return rig.Traffic{}, err
	}
	counts := b.Cloud.Counts()
	if err := pollAll(ctx, pollers, b.sweep); err != nil {
		return rig.Traffic{}, err
	}
	b.polled = new(b.Cloud.Since(counts))
	return *b.polled, nil
}

func (b *bench) pollers(ctx context.Context) ([]poller, error) {
	provider := aws.Provider()
	session, err := provider.Connect(ctx, executors.Config{
		Kind: provider.Configs[0].GroupKind(), Spec: []byte(b.Cloud.ProviderSpec()), Agent: "poller",
		Secret: func(context.Context, schemas.SecretKeyRef) ([]byte, error) { return []byte(rig.Credentials), nil },
		Transport: func(ctx context.Context, _ executors.Request, send func(context.Context) (string, error)) error {
			_, err := send(ctx)
			return err
		},
	})
	if err != nil {
		return nil, err
	}
	kinds := map[estate.Kind]executors.Kind{}
	for _, kind := range provider.Kinds {
		if !kind.Schema.Namespaced {
			kinds[estate.Kind(kind.Schema.Kind)] = kind
		}
	}
	var pollers []poller
	for _, r := range b.estate.Resources() {
		id, err := b.account.ExternalName(r)
		if err != nil {
			return nil, err
		}
		kind, region := kinds[r.Kind], r.Claim.Region
		if kind.Global {
			region = ""
		}
		pollers = append(pollers, poller{r, kind, session.Client(region), executors.Resource[executors.Fields]{Name: r.Claim.Name, ID: id}})
	}
	return pollers, nil
}

// pollAll spreads one read of each resource evenly over the period.
func pollAll(ctx context.Context, pollers []poller, period time.Duration) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(pollersAtOnce)
	start := time.Now()
	for i := range pollers {
		group.Go(func() error {
			if err := rig.Sleep(ctx, time.Until(start.Add(period*time.Duration(i)/time.Duration(len(pollers))))); err != nil {
				return err
			}
			return pollers[i].poll(ctx)
		})
	}
	return group.Wait()
}

func (p *poller) poll(ctx context.Context) error {
	found, err := p.kind.Read(ctx, p.client, p.resource)
	if err != nil {
		return fmt.Errorf("poll %s: %w", p.name, err)
	}
	if found == nil {
		return fmt.Errorf("poll %s: it is not in the cloud", p.name)
	}
	p.resource.ID, p.resource.Last = found.ID, &found.State
	return nil
}
