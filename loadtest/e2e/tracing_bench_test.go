//go:build unix

package e2e

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"go.opentelemetry.io/otel/trace/noop"

	"github.com/kedge/kedge/events"
	"github.com/kedge/kedge/internal/sandbox"
	"github.com/kedge/kedge/internal/store"
	"github.com/kedge/kedge/services"
)

// asMetered holds "on" or "off", a space and a data folder. It makes the test binary serve with or
// without tracing, and answer each line of its input with the CPU time that it has used.
const asMetered = "E2E_RUN_METERED"

func init() {
	tracing, dir, asked := strings.Cut(os.Getenv(asMetered), " ")
	if !asked {
		return
	}
	config := services.Config{
		DataDir: dir, Providers: impatientAWS(time.Second), Listen: anyPort, NATSListen: anyPort, SweepInterval: never,
		RateLimits: []string{"ec2=10000:10000", "rds=10000:10000"}, BudgetShare: 1, Log: slog.New(slog.NewTextHandler(io.Discard, nil)),
	}
	if tracing == "off" {
		config.Tracing = noop.NewTracerProvider()
	}
	running := must(services.Start(context.Background(), config))
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		var used syscall.Rusage
		_ = syscall.Getrusage(syscall.RUSAGE_SELF, &used)
		fmt.Println(used.Utime.Nano() + used.Stime.Nano())
	}
	_ = running.Stop()
	os.Exit(0)
}

type metered struct {
	user
	cloud *cloud
	bus   *nats.Conn
	cpu   func() time.Duration
	ready *nats.Subscription
	// generations are the latest that each object was ready at.
	generations map[string]int64
	// before is the CPU time of setting up, and took is the wall time of the rounds since.
	before, took time.Duration
}

func startMetered(b *testing.B, tracing string) *metered {
	m, child := &metered{user: user{t: b, dir: b.TempDir()}, generations: map[string]int64{}}, exec.Command(self())
	child.Env, child.Stderr = append(os.Environ(), asMetered+"="+tracing+" "+m.dir), os.Stderr
	ask, answers := must(child.StdinPipe()), must(child.StdoutPipe())
	if err := child.Start(); err != nil {
		b.Fatal(err)
	}
	m.cloud = newCloud(b, sandbox.Options{})
	b.Cleanup(func() { _, _ = ask.Close(), child.Wait() })
	m.cpu = func() (used time.Duration) {
		must(fmt.Fprintln(ask))
		must(fmt.Fscanln(answers, &used))
		return used
	}
	m.connect()
	m.apply(account(m.cloud.url), example("definition"), example("composition"))
	m.bus = m.nats()
	m.ready = must(m.bus.SubscribeSync("kedge.events.ready.>"))
	return m
}

const meteredObjects = 100

// edit applies a manifest for every object, and waits until each is announced as ready.
func (m *metered) edit(manifest func(i int) string) {
	manifests := make([]string, meteredObjects)
	for i := range manifests {
		manifests[i] = manifest(i)
	}
	m.apply(manifests...)
	for ready := map[string]bool{}; len(ready) < meteredObjects; {
		if outcome := must(events.ParseOutcome(must(m.ready.NextMsg(patience)).Data)); outcome.Generation > m.generations[outcome.Object.Name] {
			ready[outcome.Object.Name], m.generations[outcome.Object.Name] = true, outcome.Generation
		}
	}
}

func (m *metered) editGroups(round int) {
	m.edit(func(i int) string {
		return managed("ec2", "SecurityGroup", fmt.Sprint("name: group-", i), fmt.Sprintf("forProvider: {tags: {round: '%d'}}", round))
	})
}

func (m *metered) editClaims(round int) {
	m.edit(func(i int) string {
		return strings.NewReplacer("orders", fmt.Sprint("orders-", i), "small", []string{"small", "large"}[round%2]).Replace(example("claim"))
	})
}

// readGroups sends the hints that a sweep would.
func (m *metered) readGroups(round int) {
	if round == 0 {
		m.editGroups(0)
	}
	const read = "ec2:DescribeSecurityGroups"
	want := m.cloud.calls(read) + meteredObjects
	for i := range meteredObjects {
		hint := map[string]store.Key{"key": {Group: "ec2.aws.upbound.io", Kind: "SecurityGroup", Name: fmt.Sprint("group-", i)}}
		must(m.bus.Request("kedge.hints.aws", must(json.Marshal(hint)), patience))
	}
	eventually(m.t, "the reads", func() error { return equal(min(m.cloud.calls(read), want), want) })
}

// BenchmarkTracingCost compares kedge's default tracing, built-in store included, with a no-op tracer.
// Each has a process, which holds every role and NATS but not the cloud or the client. They take turns
// at a round over 100 objects, so that other load falls on both. The cloud answers at once, so no cost
// hides behind a wait. An edit's spans are kept, and those of a read that finds nothing are dropped.
func BenchmarkTracingCost(b *testing.B) {
	for name, play := range map[string]func(*metered, int){
		"resource-edits": (*metered).editGroups, "claim-edits": (*metered).editClaims, "reads": (*metered).readGroups,
	} {
		b.Run(name, func(b *testing.B) {
			on, off := startMetered(b, "on"), startMetered(b, "off")
			both, rounds := []*metered{on, off}, 0
			for _, m := range both {
				play(m, 0)
			}
			for _, m := range both {
				m.before = m.cpu()
			}
			for b.Loop() {
				rounds++
				for _, m := range both {
					began := time.Now()
					play(m, rounds)
					m.took += time.Since(began)
				}
				slices.Reverse(both)
			}
			// Reading the store has it write what is waiting.
			must(on.api.Reconciles(b.Context(), on.ref(web)))
			with, without, objects := (on.cpu() - on.before).Seconds(), (off.cpu() - off.before).Seconds(), float64(meteredObjects*rounds)
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(1000*with/objects, "traced-cpu-ms/object")
			b.ReportMetric(1000*without/objects, "untraced-cpu-ms/object")
			b.ReportMetric(100*(with/without-1), "cpu-cost-%")
			b.ReportMetric(100*(on.took.Seconds()/off.took.Seconds()-1), "wall-cost-%")
		})
	}
}
