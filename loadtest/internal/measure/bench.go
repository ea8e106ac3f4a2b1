package measure

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"github.com/kedge/kedge/internal/sandbox"
	"github.com/kedge/kedge/loadtest/internal/estate"
	"github.com/kedge/kedge/loadtest/internal/report"
	"github.com/kedge/kedge/loadtest/internal/rig"
)

// limits says whether the sandbox and kedge's budget hold calls to AWS's rates.
type limits bool

const (
	realLimits limits = true
	noLimits   limits = false
)

// bench is one estate in one sandbox. The measurements that share it restart kedge as they need.
type bench struct {
	*rig.Rig
	Scale
	estate   estate.Estate
	style    estate.Style
	progress *progress

	// hub is the process that holds the store, and flags are those that it was started with.
	hub      *rig.Process
	flags    []string
	replicas []*rig.Process

	account *estate.Account
	meddler *rig.Meddler
	deck    *estate.Deck
	hasFeed bool
	created *creation
	polled  *rig.Traffic
}

func (r *Runner) openBench(name string, size estate.Estate) (*bench, error) {
	// Until there is a feed to read them, events would only pile up.
	opened, err := rig.Open(r.Kedge, filepath.Join(r.Dir, name), sandbox.Options{Latency: latency, EventLoss: 1, Seed: seed})
	return &bench{Rig: opened, Scale: r.Scale, estate: size, progress: r.progress, deck: size.Shuffle(seed)}, err
}

// serve ends whatever is running, and starts the hub on the same store.
func (b *bench) serve(ctx context.Context, held limits, flags ...string) (err error) {
	b.stop()
	b.Cloud.Adjust(func(o *sandbox.Options) { o.RateLimits = bool(held) })
	b.flags = slices.Concat(b.timing, flags)
	if held == noLimits {
		b.flags = append(b.flags, "--rate-limit=*=100000")
	}
	b.hub, err = b.Start(ctx, "hub", b.flags...)
	return err
}

func (b *bench) stop() {
	// Replicas that were killed instead would hold their shards for a lease's length.
	for _, replica := range b.replicas {
		replica.Stop()
	}
	if b.replicas = nil; b.hub != nil {
		b.hub.Stop()
	}
}

// join starts replicas with the hub's flags, bar its roles, and the given ones.
func (b *bench) join(ctx context.Context, count int, flags ...string) error {
	shared := slices.DeleteFunc(slices.Clone(b.flags), func(flag string) bool { return flag == withoutExecutor })
	for i := range count {
		replica, err := b.Join(ctx, b.hub, fmt.Sprint("replica-", i), slices.Concat(shared, flags)...)
		if err != nil {
			return err
		}
		b.replicas = append(b.replicas, replica)
	}
	return nil
}

const withoutExecutor = "--roles=intake,composer,watcher"

// lay makes all that comes before the claims.
func (b *bench) lay(ctx context.Context) (err error) {
	b.progress.say("laying the VPCs, the zones and %d unmanaged resources", b.estate.Size())
	if err := b.hub.Apply(ctx, b.Cloud.AccountManifests()+"\n---\n"+b.estate.Foundation(b.style)); err != nil {
		return err
	}
	if b.account, err = estate.OpenAccount(b.Cloud.Cloud); err != nil {
		return err
	}
	b.account.Style = b.style
	b.meddler = rig.NewMeddler(b.account)
	b.Cloud.Adjust(func(o *sandbox.Options) { o.Intercept = b.meddler.Intercept })
	return b.Cloud.Silently(func() error { return b.account.SeedUnmanaged(b.estate) })
}

// connectFeed cannot be undone, so measurements that need no feed come first.
func (b *bench) connectFeed(ctx context.Context) error {
	if b.hasFeed {
		return nil
	}
	b.hasFeed = true
	b.Cloud.Adjust(func(o *sandbox.Options) { o.EventLoss = 0 })
	return b.hub.Apply(ctx, b.Cloud.FeedManifest())
}

// managed counts the estate's managed resources, as it is written.
func (b *bench) managed() int { return b.estate.Managed() + b.estate.Parts(b.style) }

func (b *bench) method(took time.Duration, samples int, conditions string, args ...any) report.Method {
	return report.Method{
		Conditions: fmt.Sprintf(conditions, args...), Flags: b.flags, Resources: b.estate.Size() + b.estate.Parts(b.style), Seconds: took.Seconds(), Samples: samples,
	}
}
