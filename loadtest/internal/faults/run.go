package faults

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/kedge/kedge/internal/sandbox"
	"github.com/kedge/kedge/loadtest/internal/estate"
	"github.com/kedge/kedge/loadtest/internal/rig"
)

const (
	readLag       = time.Second
	provisionTime = 2 * time.Second
	// quietChecks is how many checks in a row must pass. They span the read lag, in which a
	// duplicate could hide.
	quietChecks = 3
	checkEvery  = 2 * time.Second
	// maxBait bounds the revisions that are published for faults that are still waiting for a call.
	maxBait = 200
)

// account takes its credentials from each process's environment.
const account = `{apiVersion: aws.upbound.io/v1beta1, kind: ProviderConfig, metadata: {name: default}, spec: {region: us-east-1, credentials: {source: Environment}}}`

// Runner carries out schedules.
type Runner struct {
	// Kedge is the program to try. Dir must not exist yet, and keeps the logs.
	Kedge, Dir string
	// Patience is how long after the last fault the cloud may take to be right.
	Patience time.Duration
	// StopAt, if set, ends the wait as soon as that verdict is found.
	StopAt   Verdict
	Progress io.Writer
}

// trial is one run.
type trial struct {
	Runner
	schedule Schedule
	claims   []estate.Claim
	began    time.Time

	fleet     *fleet
	witness   *witness
	publisher *publisher
	ambushes  *ambushes

	mu     sync.Mutex
	landed []Landing
}

// Run returns an error only if the schedule could not be carried out, or a process ended unasked.
func (r Runner) Run(ctx context.Context, schedule Schedule) (Result, error) {
	bench, err := rig.Open(r.Kedge, r.Dir, sandbox.Options{Latency: 30 * time.Millisecond, Seed: schedule.Seed})
	if err != nil {
		return Result{}, err
	}
	defer bench.Close()
	cluster, err := bench.OpenCluster()
	if err != nil {
		return Result{}, err
	}
	defer cluster.Close()
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	go func() {
		select {
		case crash := <-bench.Crashes():
			fail(crash)
		case <-ctx.Done():
		}
	}()

	t := &trial{Runner: r, schedule: schedule, claims: estate.Estate(len(schedule.Work)).Claims(), began: time.Now()}
	t.say("starting %d NATS nodes and %d replicas of each role", rig.ClusterSize, replicasPerRole)
	if t.fleet, err = startFleet(ctx, cluster); err != nil {
		return Result{}, err
	}
	defer t.fleet.js.Conn().Close()
	if err := t.prepare(ctx, bench.Cloud); err != nil {
		return Result{}, err
	}
	t.say("ready")
	t.began = time.Now()
	if err := t.play(ctx); err != nil {
		return Result{}, err
	}
	return t.settle(ctx)
}

func (t *trial) say(format string, args ...any) {
	fmt.Fprintf(t.Progress, "%s %6.1fs  %s\n", time.Now().Format(time.TimeOnly), time.Since(t.began).Seconds(), fmt.Sprintf(format, args...))
}

// prepare makes all that claims need, and the unmanaged resources, and puts the cloud under watch.
func (t *trial) prepare(ctx context.Context, cloud *rig.Cloud) error {
	size := estate.Estate(len(t.claims))
	intake := t.fleet.replicas["intake-0"].Process
	for _, manifests := range []string{account + "\n---\n" + size.Foundation(estate.Inline), estate.Revisable() + "\n---" + cloud.FeedManifest()} {
		if err := intake.Apply(ctx, manifests); err != nil {
			return err
		}
	}
	if err := t.fleet.checkReplication(ctx); err != nil {
		return err
	}
	seen, err := estate.OpenAccount(cloud.Cloud)
	if err != nil {
		return err
	}
	if err := cloud.Silently(func() error { return seen.SeedUnmanaged(size) }); err != nil {
		return err
	}
	if t.witness, err = newWitness(seen); err != nil {
		return err
	}
	t.publisher = &publisher{js: t.fleet.js, witness: t.witness, acknowledged: map[string]bool{}}
	t.ambushes = &ambushes{replicas: t.fleet.replicas}
	cloud.Adjust(func(o *sandbox.Options) {
		o.ReadLag, o.ProvisionTime = readLag, provisionTime
		o.Intercept = func(call sandbox.Call, serve func()) {
			t.ambushes.intercept(ctx, call, sync.OnceFunc(func() { t.witness.watch(call, serve) }))
		}
	})
	return nil
}

// play returns once all the work is acknowledged, and every fault has landed and is over.
func (t *trial) play(ctx context.Context) error {
	group, ctx := errgroup.WithContext(ctx)
	var latest time.Duration
	for _, fault := range t.schedule.Faults {
		latest = max(latest, fault.At)
		group.Go(func() error {
			if err := t.until(ctx, fault.At); err != nil {
				return err
			}
			return t.strike(ctx, fault)
		})
	}
	group.Go(func() error {
		if err := t.work(ctx); err != nil {
			return err
		}
		if err := t.until(ctx, latest+checkEvery); err != nil {
			return err
		}
		return t.bait(ctx)
	})
	return group.Wait()
}

func (t *trial) until(ctx context.Context, at time.Duration) error {
	return rig.Sleep(ctx, time.Until(t.began.Add(at)))
}

func (t *trial) strike(ctx context.Context, fault Fault) error {
	landed := func(victim string) {
		t.mu.Lock()
		defer t.mu.Unlock()
		t.landed = append(t.landed, Landing{At: time.Since(t.began), Kind: fault.Kind, Victim: victim})
		t.say("fault %d of %d: %s, %s", len(t.landed), len(t.schedule.Faults), fault.Kind, victim)
	}
	switch fault.Kind {
	case Kill, Freeze, Partition, LostAcks:
		return t.fleet.strikeReplica(ctx, fault, landed)
	case KillLeader, IsolateLeader:
		return t.fleet.strikeLeader(ctx, fault, landed)
	case KillCluster:
		return t.fleet.strikeCluster(ctx, fault, landed)
	}
	return t.ambushes.strike(ctx, fault, landed)
}

func (t *trial) work(ctx context.Context) error {
	group, ctx := errgroup.WithContext(ctx)
	for i, steps := range t.schedule.Work {
		group.Go(func() error {
			for _, step := range steps {
				if err := t.until(ctx, step.At); err != nil {
					return err
				}
				if step.OnceMade {
					// If it never has, the delete goes all the same, and the other claims will show why.
					_ = rig.Await(ctx, "a resource", t.Patience, func() (bool, error) { return t.witness.holdsAny(t.claims[i]), nil })
				}
				if err := t.publisher.publish(ctx, t.claims[i], step); err != nil {
					return err
				}
			}
			return nil
		})
	}
	return group.Wait()
}

// bait revises the claims that stay, in turn, until no fault is waiting for a call.
func (t *trial) bait(ctx context.Context) error {
	t.ambushes.dropAims()
	for round := 0; t.ambushes.pending() > 0; round++ {
		if round == maxBait {
			return fmt.Errorf("%d faults never landed, as kedge has stopped calling the cloud; see %s", t.ambushes.pending(), t.Dir)
		}
		i := round % len(t.claims)
		if last := t.schedule.Work[i][len(t.schedule.Work[i])-1]; !last.Delete {
			next := Step{Revision: last.Revision + 1 + round/len(t.claims)}
			if err := cmp.Or(t.publisher.publish(ctx, t.claims[i], next), rig.Sleep(ctx, checkEvery)); err != nil {
				return err
			}
		}
	}
	return nil
}

// settle checks until the cloud is right and stays so, or the patience runs out.
func (t *trial) settle(ctx context.Context) (Result, error) {
	ended := time.Now()
	for passed := 0; ; {
		e, err := t.gather(ctx)
		if err != nil {
			return Result{}, err
		}
		violations := check(e)
		if passed++; len(violations) > 0 {
			passed = 0
			t.say("settling: %d to go, such as %s", len(violations), violations[0].Detail)
		}
		stopped := slices.ContainsFunc(violations, func(v Violation) bool { return v.Verdict == t.StopAt })
		if passed == quietChecks || stopped || passed == 0 && time.Since(ended) > t.Patience {
			return Result{
				Schedule: t.schedule, Landed: t.landed, Violations: violations, Events: len(t.publisher.acknowledged),
				Bystanders: len(e.Before), Resources: len(e.Now) - len(e.Before), Removals: len(e.Removals),
				Playing: ended.Sub(t.began), Settling: time.Since(ended),
			}, nil
		}
		if err := rig.Sleep(ctx, checkEvery); err != nil {
			return Result{}, err
		}
	}
}

func (t *trial) gather(ctx context.Context) (evidence, error) {
	var unanswered []string
	err := rig.Await(ctx, "the outcomes to be readable", outagePatience, func() (bool, error) {
		var err error
		unanswered, err = t.publisher.unanswered(ctx)
		return err == nil, nil
	})
	if err != nil {
		return evidence{}, err
	}
	e, err := t.witness.testify()
	e.Unanswered = unanswered
	return e, err
}
