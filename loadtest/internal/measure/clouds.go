package measure

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http/httptest"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/kedge/kedge/events"
	"github.com/kedge/kedge/internal/sandbox"
	"github.com/kedge/kedge/loadtest/internal/estate"
	"github.com/kedge/kedge/loadtest/internal/report"
	"github.com/kedge/kedge/loadtest/internal/rig"
)

const (
	// Each cloud has a third of the estate's claims. A fifth as many drift in each round, and a
	// quarter as many more are published for a cloud that is down.
	driftShare, backlogShare = 5, 4
	repairPoll               = 2 * time.Millisecond
)

// site is one cloud of the three-cloud estate.
type site struct {
	name   string
	adjust func(func(*sandbox.Options))
	counts func() sandbox.Counts
	// claims are those that have yet to drift, and backlog those published during its outage.
	claims, backlog []estate.Claim
	meddle, check   func(estate.Claim) error
	// healthy is how its repairs went with every cloud up.
	healthy round
}

func measureThreeClouds(ctx context.Context, b *bench) (report.Row, error) {
	start := time.Now()
	b.estate /= 3
	sites, closeAll, err := b.laySites(ctx)
	defer closeAll()
	if err != nil {
		return report.Row{}, err
	}
	var claims []estate.Claim
	for _, s := range sites {
		claims = append(claims, s.claims...)
	}
	made, err := b.publish(ctx, claims, events.Ready, b.patience)
	if err != nil {
		return report.Row{}, err
	}
	figures := []report.Figure{report.Of("published to all Ready", made.toReady.Seconds(), "s")}
	// A new resource's reads are doubted for a while, which would slow the first repairs.
	if err := rig.Sleep(ctx, b.sweep); err != nil {
		return report.Row{}, err
	}
	rounds, err := b.driftSites(ctx, sites)
	if err != nil {
		return report.Row{}, err
	}
	for i, s := range sites {
		s.healthy = rounds[i]
		figures = append(figures, report.Of(s.name+" repairs with all up, p50", milliseconds(s.healthy.percentile(50)), "ms"))
	}
	for _, down := range sites {
		more, err := b.outage(ctx, down, slices.DeleteFunc(slices.Clone(sites), func(s *site) bool { return s == down }))
		if err != nil {
			return report.Row{}, fmt.Errorf("with %s down: %w", down.name, err)
		}
		figures = append(figures, more...)
	}
	calls, total := map[string]int{}, 0
	for _, s := range sites {
		counts := s.counts()
		for call, count := range counts.Calls {
			calls[s.name+" "+call], total = count, total+count
		}
		figures = append(figures, report.Of("throttled by "+s.name, counts.Throttled, "").AtMost(0))
	}
	method := b.method(time.Since(start), total, "Real limits, the default budget and a feed on each cloud; one process. Each cloud in turn stops answering "+
		"while %d more claims are published for it; meanwhile %d resources drift on each other cloud, 2 a second.", len(sites[0].backlog), b.estate/driftShare)
	method.Resources *= len(sites)
	return report.Row{Figures: figures, Calls: calls, Method: method}, nil
}

func milliseconds(d time.Duration) float64 { return d.Seconds() * 1000 }

func (b *bench) laySites(ctx context.Context) (sites []*site, closeAll func(), err error) {
	var closers []func()
	closeAll = func() {
		b.stop()
		for _, closeOne := range closers {
			closeOne()
		}
	}
	if err := b.serve(ctx, realLimits); err != nil {
		return nil, closeAll, err
	}
	if err := b.lay(ctx); err != nil {
		return nil, closeAll, err
	}
	if err := b.connectFeed(ctx); err != nil {
		return nil, closeAll, err
	}
	group := func(c estate.Claim) estate.Resource { return estate.Resource{Kind: estate.SecurityGroup, Claim: c} }
	sites = []*site{{
		name: "aws", adjust: b.Cloud.Adjust, counts: b.Cloud.Counts,
		meddle: func(c estate.Claim) error { return b.account.Meddle(group(c)) }, check: func(c estate.Claim) error { return b.account.Check(group(c)) },
	}}
	options := sandbox.Options{Latency: latency, RateLimits: true}
	for _, cloud := range []*sandbox.RESTCloud{sandbox.NewGCP(options), sandbox.NewAzure(options)} {
		server, abroad := httptest.NewServer(cloud), estate.Clouds[cloud.Name]
		closers = append(closers, cloud.Close, server.Close)
		if err := b.hub.Apply(ctx, cloud.Manifests(server.URL)+"---\n"+abroad.Foundation(cloud.Name)); err != nil {
			return nil, closeAll, err
		}
		sites = append(sites, &site{
			name: cloud.Name, adjust: cloud.Adjust, counts: cloud.Counts,
			meddle: func(c estate.Claim) error { return abroad.Meddle(cloud, c) }, check: func(c estate.Claim) error { return abroad.Check(cloud, c) },
		})
	}
	for _, s := range sites {
		all := (b.estate + b.estate/backlogShare).ClaimsOn(s.name)
		s.claims, s.backlog = all[:b.estate], all[b.estate:]
	}
	return sites, closeAll, nil
}

// outage has one cloud leave every call hanging, which ties up more of kedge than a refusal would.
func (b *bench) outage(ctx context.Context, down *site, others []*site) ([]report.Figure, error) {
	b.progress.say("%s is down", down.name)
	dark, end := context.WithCancel(ctx)
	defer end()
	var hung atomic.Int64
	down.adjust(func(o *sandbox.Options) {
		o.Intercept = func(sandbox.Call, func()) {
			hung.Add(1)
			<-dark.Done()
		}
	})
	recovered := make(chan error, 1)
	go func() {
		_, err := b.quietly().publish(ctx, down.backlog, events.Ready, b.patience)
		recovered <- err
	}()
	rounds, err := b.driftSites(ctx, others)
	down.adjust(func(o *sandbox.Options) { o.Intercept = nil })
	end()
	back := time.Now()
	if err = errors.Join(err, <-recovered); err != nil {
		return nil, err
	}
	figures := []report.Figure{report.Of(down.name+" down: calls left hanging", int(hung.Load()), "").AtLeast(1)}
	for i, s := range others {
		name := fmt.Sprintf("%s down: %s repairs", down.name, s.name)
		figures = append(figures,
			report.Of(name+", p50 against all up", float64(rounds[i].percentile(50))/float64(s.healthy.percentile(50)), "×").AtMost(1.2),
			report.Of(name+", slowest", milliseconds(rounds[i].percentile(100)), "ms").AtMost(1000))
	}
	return append(figures, report.Of(down.name+" back, to its new claims' being Ready", time.Since(back).Seconds(), "s")), nil
}

// quietly returns the bench for work that goes on beside that whose progress is shown.
func (b *bench) quietly() *bench {
	quiet := *b
	quiet.progress = &progress{out: io.Discard}
	return &quiet
}

// driftSites meddles on all the sites at once, and times each repair by reading the cloud.
func (b *bench) driftSites(ctx context.Context, sites []*site) ([]round, error) {
	count, rounds := int(b.estate/driftShare), make([]round, len(sites))
	b.progress.say("making %d drifts on each of %d clouds", count, len(sites))
	ctx, cancel := context.WithTimeout(ctx, b.patience)
	defer cancel()
	group, ctx := errgroup.WithContext(ctx)
	for i, s := range sites {
		rounds[i].repairs = make([]rig.Repair, count)
		for j, claim := range s.claims[:count] {
			group.Go(func() (err error) {
				if err = rig.Sleep(ctx, time.Duration(j+1)*twoASecond); err == nil {
					rounds[i].repairs[j], err = s.timeRepair(ctx, claim)
				}
				return err
			})
		}
		s.claims = s.claims[count:]
	}
	return rounds, group.Wait()
}

func (s *site) timeRepair(ctx context.Context, claim estate.Claim) (rig.Repair, error) {
	if err := s.check(claim); err != nil {
		return rig.Repair{}, fmt.Errorf("before meddling: %w", err)
	}
	repair := rig.Repair{Changed: time.Now()}
	if err := s.meddle(claim); err != nil {
		return repair, err
	}
	for drifted := false; ; drifted = true {
		switch err := s.check(claim); {
		case err == nil && !drifted:
			return repair, fmt.Errorf("meddling with %s changed nothing", claim.Name)
		case !errors.Is(err, estate.ErrDrifted):
			repair.Landed = time.Now()
			return repair, err
		}
		if err := rig.Sleep(ctx, repairPoll); err != nil {
			return repair, fmt.Errorf("%s was not repaired: %w", claim.Name, err)
		}
	}
}
