// Package faults runs kedge on a NATS cluster through a seeded schedule of work and faults, and
// then judges it by what the cloud holds. docs/faults.md has the method.
package faults

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/kedge/kedge/events"
	"github.com/kedge/kedge/services"
)

// Kind is a kind of fault.
type Kind string

// The faults of a kedge process, of a NATS node and of the cloud's calls.
const (
	Kill          Kind = "kill"
	Freeze        Kind = "freeze"
	Partition     Kind = "partition"
	LostAcks      Kind = "lost-acks"
	KillLeader    Kind = "kill-leader"
	IsolateLeader Kind = "isolate-leader"
	KillCluster   Kind = "kill-cluster"
	ServerErrors  Kind = "5xx"
	LostReply     Kind = "lost-reply"
	Timeout       Kind = "timeout"
	KillMidCall   Kind = "kill-mid-call"
	FreezeMidCall Kind = "freeze-mid-call"
)

const (
	replicasPerRole = 2
	faultEvery      = 1400 * time.Millisecond
	// pastLease is longer than a replica may be silent before its shards are taken.
	pastLease = 13 * time.Second
	// pastTimeout is longer than kedge waits for one cloud call.
	pastTimeout = 31 * time.Second
	// maxClaims keeps each of the cloud's lists within a page.
	minClaims, maxClaims = 6, 48
)

// mix is how many of each kind there are in 80 faults, and how long one lasts at least.
var mix = []struct {
	kind  Kind
	share int
	lasts time.Duration
}{
	{Kill, 17, time.Second}, {Freeze, 6, pastLease}, {Partition, 4, pastLease}, {LostAcks, 6, 6 * time.Second},
	{KillLeader, 4, 3 * time.Second}, {IsolateLeader, 2, 10 * time.Second}, {KillCluster, 1, time.Second},
	{ServerErrors, 14, 0}, {LostReply, 14, 0}, {Timeout, 6, pastTimeout}, {KillMidCall, 4, time.Second}, {FreezeMidCall, 2, pastLease},
}

var (
	streams = []string{"KV_kedge-objects", "KV_kedge-objects", "KV_kedge-leases", "KV_kedge-budgets", events.ClaimsStream, events.OutcomesStream}
	aims    = []string{"", "", "Create", "Create", "CreateVpc", "Delete"}
)

// Schedule is all that a seed decides.
type Schedule struct {
	Seed   uint64  `json:"seed"`
	Faults []Fault `json:"faults"`
	// Work holds the steps of each claim of the estate, in order.
	Work [][]Step `json:"work"`
}

// Fault is one fault. It begins at its time, or once its target is free of the one before.
type Fault struct {
	At   time.Duration `json:"at"`
	Kind Kind          `json:"kind"`
	// Target is a replica, the stream whose leader is meant, or how the name of a cloud call begins.
	Target string        `json:"target,omitempty"`
	Lasts  time.Duration `json:"lasts,omitempty"`
	// Calls is how many calls fail with a 5xx.
	Calls int `json:"calls,omitempty"`
}

// Step is one published event: an apply of a revision, or a delete.
type Step struct {
	At       time.Duration `json:"at"`
	Revision int           `json:"revision,omitempty"`
	Delete   bool          `json:"delete,omitempty"`
	// OnceMade holds the step back until the claim has something in the cloud.
	OnceMade bool `json:"onceMade,omitempty"`
}

func replicaName(role services.Role, number int) string { return fmt.Sprint(role, "-", number) }

// Plan returns the schedule of a seed. Any of 12 faults or more has every kind.
func Plan(seed uint64, faults int) Schedule {
	luck := rand.New(rand.NewPCG(seed, 0))
	length := time.Duration(faults) * faultEvery
	schedule := Schedule{Seed: seed, Faults: planFaults(luck, faults, length)}
	for claim := range min(max(faults/4, minClaims), maxClaims) {
		// Each six claims have every shape, and it is the halves of those that take turns to go.
		schedule.Work = append(schedule.Work, planClaim(luck, length, (claim%6/3+claim/6)%2 == 0))
	}
	return schedule
}

func planFaults(luck *rand.Rand, count int, length time.Duration) []Fault {
	var faults []Fault
	for round := 0; len(faults) < count; round = (round + 1) % mix[0].share {
		for _, m := range mix {
			if round < m.share && len(faults) < count {
				faults = append(faults, aimed(luck, Fault{At: within(luck, length), Kind: m.kind, Lasts: m.lasts + within(luck, m.lasts/4)}))
			}
		}
	}
	slices.SortStableFunc(faults, func(a, b Fault) int { return cmp.Compare(a.At, b.At) })
	return faults
}

func aimed(luck *rand.Rand, fault Fault) Fault {
	switch fault.Kind {
	case Kill, Freeze, Partition, LostAcks:
		fault.Target = replicaName(pick(luck, services.AllRoles()), luck.IntN(replicasPerRole))
	case KillLeader, IsolateLeader:
		fault.Target = pick(luck, streams)
	case KillCluster:
	case ServerErrors:
		fault.Calls = 1 + luck.IntN(8)
	default:
		fault.Target = pick(luck, aims)
	}
	return fault
}

// planClaim bunches some steps, so that they meet a create or an update that is still under way.
func planClaim(luck *rand.Rand, length time.Duration, deleted bool) []Step {
	steps := []Step{{At: within(luck, length*2/3), Revision: 1}}
	for left := 1 + luck.IntN(4); left > 0; left-- {
		last := steps[len(steps)-1]
		room := (length - last.At) * 2 / time.Duration(left+1)
		steps = append(steps, Step{At: last.At + within(luck, pick(luck, []time.Duration{room, room, room / 20})), Revision: last.Revision + 1})
	}
	if last := steps[len(steps)-1]; deleted {
		steps = append(steps, Step{At: last.At + within(luck, length-last.At), Delete: true, OnceMade: luck.IntN(3) > 0})
	}
	return steps
}

func within(luck *rand.Rand, limit time.Duration) time.Duration {
	return time.Duration(luck.Int64N(int64(limit) + 1)).Truncate(time.Millisecond)
}

func pick[T any](luck *rand.Rand, from []T) T { return from[luck.IntN(len(from))] }
