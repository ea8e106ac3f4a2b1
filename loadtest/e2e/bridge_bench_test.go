//go:build conformance && linux

package e2e

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/kedge/kedge/internal/mirror"
)

// benchedKinds make a thousand resources, with perKind of each.
var benchedKinds = []struct{ resourceType, apiVersion, kind, service string }{
	{"aws_sns_topic", "sns.aws.upbound.io/v1beta1", "Topic", "sns"},
	{"aws_cloudwatch_log_group", "cloudwatchlogs.aws.upbound.io/v1beta1", "Group", "logs"},
	{"aws_ecr_repository", "ecr.aws.upbound.io/v1beta2", "Repository", "ecr"},
	{"aws_cloudwatch_event_bus", "cloudwatchevents.aws.upbound.io/v1beta1", "Bus", "events"},
	{"aws_sfn_activity", "sfn.aws.upbound.io/v1beta1", "Activity", "states"},
}

const perKind = 200

// BenchmarkBridgeBesideTofuPlan has OpenTofu make the resources and plan once. kedge then adopts them,
// is restarted, and sweeps each kind once. Memory is that of the program and its providers together.
func BenchmarkBridgeBesideTofuPlan(b *testing.B) {
	moto, module := startCountedMoto(b), b.TempDir()
	var manifests []string
	for _, kind := range benchedKinds {
		for i := range perKind {
			manifests = append(manifests, fmt.Sprintf(`{apiVersion: %s, kind: %s, metadata: {name: r%d, annotations: {crossplane.io/external-name: r%[3]d}}, spec: {forProvider: {region: us-east-1, tags: {team: shop}}}}`,
				kind.apiVersion, kind.kind, i))
		}
	}
	tofu := benchedTofu(b, module, moto.url)
	tofu("init")
	tofu("apply", "-auto-approve")
	before, _ := moto.counts()
	signIns := moto.callsTo("sts")
	b.ReportMetric(tofu("plan", "-detailed-exitcode"), "tofu-MiB")
	after, writes := moto.counts()
	signIns = moto.callsTo("sts") - signIns
	b.ReportMetric(float64(after-before-signIns), "tofu-calls")
	b.ReportMetric(float64(signIns), "tofu-sign-ins")

	program := filepath.Join(b.TempDir(), "kedge")
	if output, err := exec.Command("go", "build", "-o", program, "../../cmd/kedge").CombinedOutput(); err != nil {
		b.Fatalf("%v: %s", err, output)
	}
	flags := []string{"--clouds", "aws", "--console-listen", "off", "--terraform-providers", providerMirror, "--rate-limit", "*=200", "--sweep-interval"}
	p := startProcess(b, program, nil, append(flags, never.String())...)
	peak := watchMemory(p.child.Process.Pid)
	p.apply(account(moto.url))
	if output, ok := p.try(strings.Join(manifests, "\n---\n"), "apply", "-f", "-", "--wait", "--timeout", "20m"); !ok {
		b.Fatalf("%.2000s", output)
	}
	b.ReportMetric(peak(), "kedge-adopting-MiB")

	p.kill()
	swept := map[string]int{"sts": moto.callsTo("sts")}
	for _, kind := range benchedKinds {
		swept[kind.service] = moto.callsTo(kind.service)
	}
	p.args = slices.Concat(flags, []string{"2m"})
	p.start()
	peak = watchMemory(p.child.Process.Pid)
	b.ReportMetric(float64(callsOfOneSweep(p, moto, swept)), "kedge-calls")
	b.ReportMetric(float64(moto.callsTo("sts")-swept["sts"]), "kedge-sign-ins")
	b.ReportMetric(peak(), "kedge-MiB")
	_, finally := moto.counts()
	expect(b, "kedge's writes", finally-writes, 0)
}

// callsOfOneSweep counts each service's calls until its first sweep is done, since they take turns.
func callsOfOneSweep(p *process, moto *countedMoto, before map[string]int) (calls int) {
	waiting := maps.Clone(before)
	for deadline := time.Now().Add(10 * time.Minute); len(waiting) > 1; time.Sleep(200 * time.Millisecond) {
		for _, mark := range must(p.api.Freshness(p.t.Context())) {
			for _, kind := range benchedKinds {
				if _, awaited := waiting[kind.service]; awaited && strings.HasPrefix(mark.Scope.Kind, kind.kind+".") && !mark.Verified.IsZero() {
					expect(p.t, kind.kind+" resources that were checked", mark.Resources-mark.Skipped-len(mark.Suspects), perKind)
					calls += moto.callsTo(kind.service) - before[kind.service]
					delete(waiting, kind.service)
				}
			}
		}
		if time.Now().After(deadline) {
			p.t.Fatalf("these have not been swept: %v", waiting)
		}
	}
	return calls
}

// benchedTofu writes the module, and returns a way to run OpenTofu on it that gives the run's peak memory.
func benchedTofu(b *testing.B, dir, endpoint string) func(args ...string) float64 {
	var source string
	for _, binary := range must(mirror.Find(providerMirror)) {
		if parts := strings.Split(must(filepath.Rel(providerMirror, binary.Path)), "/"); binary.Name == "aws" {
			source = strings.Join(parts[:3], "/")
		}
	}
	module := fmt.Sprintf("terraform {\n required_providers {\n aws = { source = %q }\n }\n}\nprovider \"aws\" {\n region = \"us-east-1\"\n}\n", source)
	for _, kind := range benchedKinds {
		module += fmt.Sprintf("resource %q \"all\" {\n count = %d\n name = \"r${count.index}\"\n tags = { team = \"shop\" }\n}\n", kind.resourceType, perKind)
	}
	settings := filepath.Join(dir, "settings")
	must(0, os.WriteFile(filepath.Join(dir, "main.tf"), []byte(module), 0o600))
	must(0, os.WriteFile(settings, fmt.Appendf(nil, "provider_installation {\n filesystem_mirror {\n path = %q\n }\n}\n", providerMirror), 0o600))
	return func(args ...string) float64 {
		var output buffer
		command := exec.Command("tofu", args...)
		command.Dir, command.Stderr = dir, &output
		command.Env = append(os.Environ(), "TF_CLI_CONFIG_FILE="+settings, "AWS_ENDPOINT_URL="+endpoint, "AWS_ACCESS_KEY_ID=dummy", "AWS_SECRET_ACCESS_KEY=dummy")
		must(0, command.Start())
		peak := watchMemory(command.Process.Pid)
		if err := command.Wait(); err != nil {
			b.Fatalf("tofu %s: %v\n%.2000s", args[0], err, output.String())
		}
		return peak()
	}
}

// watchMemory samples a process and its children. The function returns their highest sum, in MiB.
func watchMemory(pid int) func() float64 {
	stop, highest := make(chan struct{}), make(chan float64)
	go func() {
		var peak float64
		for {
			select {
			case <-stop:
				highest <- peak
				return
			case <-time.After(20 * time.Millisecond):
				peak = max(peak, residentWithChildren(strconv.Itoa(pid)))
			}
		}
	}()
	return func() float64 {
		close(stop)
		return <-highest
	}
}

func residentWithChildren(pid string) (mebibytes float64) {
	status, _ := os.ReadFile("/proc/" + pid + "/status")
	_, rest, _ := strings.Cut(string(status), "VmRSS:")
	_, _ = fmt.Sscan(cmp.Or(rest, "0"), &mebibytes)
	mebibytes /= 1024
	for _, list := range must(filepath.Glob("/proc/" + pid + "/task/*/children")) {
		children, _ := os.ReadFile(list)
		for child := range strings.FieldsSeq(string(children)) {
			mebibytes += residentWithChildren(child)
		}
	}
	return mebibytes
}
