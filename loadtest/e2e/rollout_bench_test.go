package e2e

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/kedge/kedge/internal/client"
	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/internal/sandbox"
)

// BenchmarkCompositionEdit times an edit of a Composition from just before `kedge apply` until a
// watch has seen it in the stored resources of 1,000 claims. Each has four, of which the edit
// changes one. `kedge serve` runs in its own process with synced writes, and its executor updates
// the sandbox meanwhile, with the cloud's rate limits lifted so that it competes all it can.
func BenchmarkCompositionEdit(b *testing.B) {
	const count = 1000
	c := newCloud(b, sandbox.Options{})
	p := startProcess(b, self(), []string{"KEDGE_RATE_LIMIT=*=10000"})
	withDelay := func(delay int) string {
		return composing(delayed("edited", delay), delayed("a", 0), delayed("b", 0), delayed("c", 0))
	}
	settle := func(manifests ...string) {
		if output, ok := p.try(strings.Join(append(manifests, claims(count)...), "\n---\n"), "apply", "-f", "-", "--wait", "--timeout", "20m"); !ok {
			b.Fatal(output)
		}
	}
	settle(account(c.url), example("definition"), withDelay(0))
	p.connect()

	for delay := 1; b.Loop(); delay++ {
		b.StopTimer()
		ctx, done := context.WithCancel(b.Context())
		reached := map[string]bool{}
		_ = p.api.Follow(ctx, client.Query{Ref: p.ref("queue/")}, func(change client.Change) {
			if change.Whole && len(reached) == 0 {
				b.StartTimer()
				p.apply(withDelay(delay))
			}
			for _, item := range change.Items {
				if fmt.Sprint(object.Value(item.Object, "spec", "forProvider", "delaySeconds")) == fmt.Sprint(delay) {
					reached[item.Object.GetName()] = true
				}
			}
			if len(reached) == count {
				b.StopTimer()
				done()
			}
		})
		done()
		settle()
		b.StartTimer()
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(b.Elapsed().Seconds()/float64(b.N), "s/edit")
}
