package lease

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"pgregory.net/rapid"
)

func inCluster(t *testing.T, test func(*testing.T, *cluster)) {
	synctest.Test(t, func(t *testing.T) {
		c := &cluster{}
		defer c.stop()
		test(t, c)
	})
}

func TestNoLeaseIsALostLease(t *testing.T) {
	if err := Check(t.Context()); !errors.Is(err, ErrLost) {
		t.Errorf("got %v", err)
	}
}

func TestAHandoverWaitsForWorkInFlight(t *testing.T) {
	inCluster(t, func(t *testing.T, c *cluster) {
		const shard = Shards - 1 // a keeps its lowest
		a := c.start("a")
		work, end, _ := a.Begin(t.Context(), shard)
		b := c.start("b")
		elapse(time.Minute)
		if Check(work) != nil || a.Holds(shard) || b.Holds(shard) || a.held()+b.held() != Shards-1 {
			t.Fatalf("with work in flight: check %v, a holds %d, b holds %d", Check(work), a.held(), b.held())
		}
		end()
		elapse(2 * renewEvery)
		if Check(work) == nil || !b.Holds(shard) || int(b.acquired.Load()) != b.held() {
			t.Errorf("after it: check %v, b holds %d and was told of %d", Check(work), b.held(), b.acquired.Load())
		}
	})
}

func TestLeavingHandsOverAtOnce(t *testing.T) {
	inCluster(t, func(t *testing.T, c *cluster) {
		a, b := c.start("a"), c.start("b")
		a.stop()
		if elapse(renewEvery); a.held() != 0 || b.held() != Shards {
			t.Errorf("a holds %d and b holds %d", a.held(), b.held())
		}
	})
}

func TestASilentReplicaStopsBeforeItIsReplaced(t *testing.T) {
	inCluster(t, func(t *testing.T, c *cluster) {
		a := c.start("a")
		work, end, _ := a.Begin(t.Context(), 0)
		defer end()
		a.set(cut)
		b := c.start("b")
		if elapse(validFor); Check(work) == nil || b.held() != 0 {
			t.Fatalf("as the lease ends: check %v, b holds %d", Check(work), b.held())
		}
		if elapse(deadAfter - validFor + renewEvery); b.held() != Shards {
			t.Fatalf("b holds %d", b.held())
		}
		b.stop()
		a.set(healthy)
		if elapse(renewEvery); !a.Holds(0) || Check(work) == nil {
			t.Error("old work may go on in a shard that another has held since")
		}
	})
}

// Wake-ups are dropped while a lease has lapsed, so its shards must be announced again.
func TestALapseWakesEverything(t *testing.T) {
	inCluster(t, func(t *testing.T, c *cluster) {
		a := c.start("a")
		if elapse(time.Minute); a.acquired.Load() != Shards {
			t.Fatalf("at rest it was told of %d shards", a.acquired.Load())
		}
		a.set(cut)
		elapse(time.Minute)
		a.set(healthy)
		if elapse(renewEvery); a.held() != Shards || a.acquired.Load() != 2*Shards {
			t.Errorf("it holds %d and was told of %d", a.held(), a.acquired.Load())
		}
	})
}

func TestNoShardEverHasTwoActors(t *testing.T) {
	type work struct {
		by    *replica
		shard int
		ctx   context.Context
		end   func()
	}
	rapid.Check(t, func(t *rapid.T) {
		rapid.SyncTest(t, func(t *rapid.T) {
			c := &cluster{}
			defer c.stop()
			live := []*replica{c.start("0"), c.start("1"), c.start("2")}
			var inFlight []work
			finish := func() {
				for _, w := range inFlight {
					w.end()
				}
				inFlight = nil
			}
			for range 15 {
				switch i := rapid.IntRange(0, len(live)-1).Draw(t, "replica"); rapid.SampledFrom([]string{"link", "link", "finish", "replace"}).Draw(t, "next") {
				case "link":
					live[i].set(rapid.SampledFrom([]link{healthy, cut, deaf, slow}).Draw(t, "link"))
				case "finish":
					finish()
				case "replace":
					live[i].stop()
					live[i] = c.start(fmt.Sprint(len(c.replicas)))
				}
				for range rapid.IntRange(1, 15).Draw(t, "seconds") {
					elapse(time.Second)
					for _, r := range live {
						for shard := range 6 {
							if ctx, end, ok := r.Begin(context.Background(), shard); ok {
								inFlight = append(inFlight, work{r, shard, ctx, end})
							}
						}
					}
					actors := map[int]*replica{}
					for _, w := range inFlight {
						if Check(w.ctx) != nil {
							continue
						}
						if other := actors[w.shard]; other != nil && other != w.by {
							t.Fatalf("%s and %s may both act on shard %d", other.me, w.by.me, w.shard)
						}
						actors[w.shard] = w.by
					}
				}
			}
			finish()
			for _, r := range live {
				r.set(healthy)
			}
			elapse(3 * deadAfter)
			if held := live[0].held() + live[1].held() + live[2].held(); held != Shards {
				t.Fatalf("%d shards are held once the faults have ended", held)
			}
		})
	})
}
