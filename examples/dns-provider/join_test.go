//go:build conformance

package main

import (
	"encoding/json"
	"fmt"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/miekg/dns"

	"github.com/kedge/kedge/services"
)

// TestItJoinsAKedgeThatKnowsNothingOfIt uses kedge as its users do: its own program, and its commands.
func TestItJoinsAKedgeThatKnowsNothingOfIt(t *testing.T) {
	t.Parallel()
	knot, data := startKnot(t), t.TempDir()
	const anyPort = "127.0.0.1:0"
	start(t, "kedge", "serve", "--data-dir", data, "--roles", "intake,composer", "--listen", anyPort, "--nats-listen", anyPort, "--console-listen", "off")
	eventually(t, "kedge to start", func() error {
		_, err := os.Stat(filepath.Join(data, services.KubeconfigFile))
		return err
	})
	try := func(input string, args ...string) (string, error) {
		cmd := exec.Command("kedge", append(args, "--data-dir", data)...)
		cmd.Stdin = strings.NewReader(input)
		output, err := cmd.CombinedOutput()
		if err != nil {
			err = fmt.Errorf("kedge %v: %w: %s", args, err, output)
		}
		return string(output), err
	}
	kedge := func(args ...string) string { return must(try("", args...)) }
	if _, err := try("", "apply", "-f", "manifests"); err == nil {
		t.Fatal("kedge knew the kind beforehand")
	}

	joined := must(join(t.Context(), []string{
		"--nats-context", filepath.Join(data, services.NATSContextFile), "--key-file", filepath.Join(data, "key"),
		"--data-dir", t.TempDir(), "--sweep-interval", "1s", "--rate-limit", "dns=40",
	}, slog.New(slog.NewTextHandler(t.Output(), nil))))
	t.Cleanup(func() { must(0, joined.Stop()) })
	config := strings.NewReplacer("ns1.example.org:53", knot.server, "hmac-sha256:kedge:BASE64", kedgesKey).Replace(string(must(os.ReadFile("config.yaml"))))
	must(try(config, "apply", "-f", "-", "-f", "manifests", "--wait", "--timeout", "90s"))
	addresses := func() (all []string) {
		for _, rr := range must(knot.query(t.Context(), "www.example.org.", dns.TypeA)) {
			all = append(all, spell(rr))
		}
		return slices.Sorted(slices.Values(all))
	}
	declared := []string{"192.0.2.10", "192.0.2.11"}
	if got := addresses(); !slices.Equal(got, declared) {
		t.Fatalf("the server answers %v", got)
	}

	type driftRecord struct {
		Status, FoundBy, TraceID string
		Fields                   []struct{ Actual []string }
	}
	var record driftRecord
	t.Run("a sweep finds drift, which is repaired and recorded", func(t *testing.T) {
		must(0, knot.update(t.Context(), func(m *dns.Msg) { m.Insert([]dns.RR{must(dns.NewRR("www.example.org. 300 A 203.0.113.66"))}) }))
		eventually(t, "a repair", func() error {
			var records []driftRecord
			if must(0, json.Unmarshal([]byte(kedge("drift", "-o", "json")), &records)); len(records) != 1 || records[0].Status != "repaired" {
				return fmt.Errorf("the records are %+v", records)
			}
			record = records[0]
			return nil
		})
		if record.FoundBy != "sweep" || !slices.Equal(slices.Sorted(slices.Values(record.Fields[0].Actual)), append(declared, "203.0.113.66")) || !slices.Equal(addresses(), declared) {
			t.Errorf("the record is %+v, and the server answers %v", record, addresses())
		}
	})
	t.Run("the repair's trace reaches the DNS call", func(t *testing.T) {
		eventually(t, "the spans", func() error {
			if spans, err := try("", "trace", record.TraceID); !strings.Contains(spans, "dns/Update") {
				return fmt.Errorf("%s%w", spans, err)
			}
			return nil
		})
	})
	t.Run("its calls come out of a budget", func(t *testing.T) {
		var status struct {
			Budgets []struct {
				Cloud, Scope   string
				Calls, Allowed float64
			}
		}
		must(0, json.Unmarshal([]byte(kedge("status", "-o", "json")), &status))
		// By default kedge takes half of a limit.
		if b := status.Budgets; len(b) != 1 || b[0].Cloud != "dns" || b[0].Calls == 0 || b[0].Allowed != 40/2*60 {
			t.Errorf("the budgets of the last minute are %+v", b)
		}
	})
	t.Run("a wrong key is shown on its ProviderConfig", func(t *testing.T) {
		must(try(strings.NewReplacer("name: default", "name: wrong", "name: dns", "name: wrong", dummySecret, "d3Jvbmc=").Replace(config), "apply", "-f", "-"))
		eventually(t, "the refusal", func() error {
			if shown := kedge("get", "providerconfig.dns", "wrong", "-o", "yaml"); !strings.Contains(shown, "does not accept the TSIG key") {
				return fmt.Errorf("it shows %s", shown)
			}
			return nil
		})
	})

	kedge("delete", "-f", "manifests")
	if got := addresses(); !slices.Equal(got, []string{"192.0.2.99"}) {
		t.Errorf("after the deletion the server answers %v, and not the wildcard", got)
	}
}
