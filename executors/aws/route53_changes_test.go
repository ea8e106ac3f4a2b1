package aws

import (
	"context"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"

	r53types "github.com/aws/aws-sdk-go-v2/service/route53/types"

	"github.com/kedge/kedge/executors"
	"github.com/kedge/kedge/internal/sandbox"
)

func addressSet(name string, addresses ...string) r53types.ResourceRecordSet {
	return r53types.ResourceRecordSet{
		Name: new(name + ".a.test"), Type: r53types.RRTypeA, TTL: new(int64(60)),
		ResourceRecords: each(addresses, func(address string) r53types.ResourceRecord { return r53types.ResourceRecord{Value: &address} }),
	}
}

func TestBatchLength(t *testing.T) {
	upserts := func(n int, name func(int) string, values ...string) (waiting []*submission) {
		for i := range n {
			change := r53types.Change{Action: r53types.ChangeActionUpsert, ResourceRecordSet: new(addressSet(name(i), values...))}
			waiting = append(waiting, &submission{changes: []r53types.Change{change}})
		}
		return waiting
	}
	distinct := func(i int) string { return fmt.Sprint(i) }
	same(t, "by changes", batchLength(upserts(80, distinct, "v")), 50)
	same(t, "by values", batchLength(upserts(80, distinct, slices.Repeat([]string{"v"}, 100)...)), 5)
	same(t, "by characters", batchLength(upserts(80, distinct, strings.Repeat("v", 4000))), 4)
	same(t, "one that is too large alone", batchLength(upserts(2, distinct, strings.Repeat("v", 40000))), 1)
	same(t, "one record twice", batchLength(upserts(80, func(i int) string { return fmt.Sprint(i % 3) }, "v")), 3)
}

// pileUp is a zone whose first change is held in the transport until others have queued behind it.
type pileUp struct {
	*account
	client *client
	zoneID string
	// afterBudget runs as the second request leaves the transport.
	afterBudget func()
	costs       []int
}

func newPileUp(t *testing.T) *pileUp {
	a := newAccount(t)
	return &pileUp{account: a, client: a.session.Client("").(*client), zoneID: a.seedOne("Zone", ""), afterBudget: func() {}}
}

// create makes a record for each caller, in order, and returns each one's error.
func (p *pileUp) create(callers []context.Context, addresses map[int]string) []error {
	held, release := make(chan struct{}), make(chan struct{})
	p.hold = func(_ context.Context, request executors.Request) error {
		if !request.Mutates {
			return nil
		}
		switch p.costs = append(p.costs, request.Limits[1].Cost); len(p.costs) {
		case 1:
			close(held)
			<-release
		case 2:
			p.afterBudget()
		}
		return nil
	}
	failures := make([]error, len(callers))
	var group sync.WaitGroup
	for i, ctx := range callers {
		address := first(without([]string{addresses[i], "192.0.2.1"}, []string{""}))
		group.Go(func() {
			failures[i] = changeRecordSets(ctx, p.client, p.zoneID, r53types.ChangeActionCreate, addressSet(fmt.Sprint("r", i), address))
		})
		for <-held; p.waiting() < i; {
			runtime.Gosched()
		}
	}
	close(release)
	group.Wait()
	return failures
}

func (p *pileUp) waiting() int {
	stored, _ := p.client.changeQueues.Load(p.zoneID)
	q := stored.(*changeQueue)
	q.mu.Lock()
	defer q.mu.Unlock()
	return len(q.waiting)
}

// landed returns the first label of each address record.
func (p *pileUp) landed() (labels []string) {
	sets, err := wholeZone(p.client, p.zoneID, recordPageSize).all(p.t.Context())
	if err != nil {
		p.t.Fatal(err)
	}
	for _, set := range where(sets, func(set r53types.ResourceRecordSet) bool { return set.Type == r53types.RRTypeA }) {
		labels = append(labels, strings.TrimSuffix(*set.Name, ".a.test."))
	}
	return labels
}

func classes(failures []error) map[int]executors.ErrorClass {
	failed := map[int]executors.ErrorClass{}
	for i, err := range failures {
		if err != nil {
			failed[i] = executors.AsError(err).Class
		}
	}
	return failed
}

func TestConcurrentChangesShareARequest(t *testing.T) {
	p := newPileUp(t)
	same(t, "failures", len(classes(p.create(slices.Repeat([]context.Context{t.Context()}, 131), nil))), 0)
	same(t, "changes in each request", p.costs, []int{1, 100, 30})
	same(t, "records", len(p.landed()), 131)
}

func TestABadChangeFailsAlone(t *testing.T) {
	p := newPileUp(t)
	failures := p.create(slices.Repeat([]context.Context{t.Context()}, 5), map[int]string{2: "nonsense"})
	same(t, "failures", classes(failures), map[int]executors.ErrorClass{2: executors.Invalid})
	same(t, "records", p.landed(), []string{"r0", "r1", "r3", "r4"})
}

func TestAnUnknownOutcomeIsUnknownForAll(t *testing.T) {
	p := newPileUp(t)
	p.Adjust(func(o *sandbox.Options) {
		o.Intercept = func(call sandbox.Call, serve func()) {
			if len(call.Resources) < 2 {
				serve()
			}
		}
	})
	failures := p.create(slices.Repeat([]context.Context{t.Context()}, 3), nil)
	same(t, "failures", classes(failures), map[int]executors.ErrorClass{1: executors.Unknown, 2: executors.Unknown})
	same(t, "changes in each request", p.costs, []int{1, 2})
}

func TestAChangeWhoseCallerLapsesIsNeverSent(t *testing.T) {
	// The first of a batch lends the request its context.
	for lapsing, landed := range map[int][]string{1: {"r0", "r2", "r3"}, 2: {"r0", "r1", "r3"}} {
		for _, class := range []executors.ErrorClass{executors.Busy, executors.Unknown} {
			p, callers := newPileUp(t), slices.Repeat([]context.Context{t.Context()}, 4)
			if callers[lapsing], p.afterBudget = context.WithCancel(t.Context()); class == executors.Busy {
				callers[lapsing] = context.WithValue(t.Context(), leaseKey{}, callers[lapsing])
			}
			same(t, "failures", classes(p.create(callers, nil)), map[int]executors.ErrorClass{lapsing: class})
			same(t, "records", p.landed(), landed)
		}
	}
}
