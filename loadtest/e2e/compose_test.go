//go:build conformance

package e2e

import (
	"encoding/json"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	tracev1 "go.opentelemetry.io/proto/otlp/trace/v1"
)

// The password starts as a number with a unit would, which NATS takes for one unless it is quoted.
const deployedKey, deployedPassword = "a2VkZ2Uta2V5LWZvci10aGUtZGVwbG95LXRlc3RzISE=", "12e4b7d09f3c5a6e"

type composeProject struct {
	Configs  map[string]struct{ File string }
	Services map[string]struct {
		Image       string
		Command     []string
		Environment map[string]string
		Configs     []struct{ Source, Target string }
		Volumes     []struct{ Target string }
		Healthcheck struct{ Test []string }
	}
}

func composeConfig(environment ...string) ([]byte, error) {
	command := exec.Command("docker-compose", "--file", "../../deploy/compose.yaml", "--env-file", os.DevNull, "config", "--no-env-resolution", "--format", "json")
	command.Env = slices.Concat([]string{"HOME=" + os.DevNull}, environment)
	output, err := command.Output()
	if failure, exited := err.(*exec.ExitError); exited { //nolint:errorlint // Output does not wrap it
		output = failure.Stderr
	}
	return output, err
}

func TestComposeFile(t *testing.T) {
	t.Parallel()
	settings := []string{"KEDGE_KEY=" + deployedKey, "NATS_PASSWORD=" + deployedPassword, "KEDGE_INSTALLATION_ID=production"}
	for i, setting := range settings {
		name, _, _ := strings.Cut(setting, "=")
		refusal, _ := composeConfig(slices.Delete(slices.Clone(settings), i, i+1)...)
		expectText(t, string(refusal), "required variable "+name)
	}
	var project composeProject
	must(0, json.Unmarshal(must(composeConfig(settings...)), &project))
	wantTestedNATS(t, project.Services["nats-1"].Image)

	m := newMachine(t, "nats-server")
	var exported atomic.Bool
	m.addresses["jaeger:4318"] = strings.TrimPrefix(newCollector(t, func(*tracev1.ResourceSpans) error {
		exported.Store(true)
		return nil
	}), "http://")
	var containers []container
	for name, service := range project.Services {
		if name == "jaeger" {
			continue
		}
		c := container{host: name, command: service.Command, files: map[string]string{}, probes: service.Healthcheck.Test[len(service.Healthcheck.Test)-1:]}
		if service.Image == "kedge" {
			c.command = append([]string{"kedge"}, c.command...)
		}
		for name, value := range service.Environment {
			c.env = append(c.env, name+"="+value)
		}
		for _, volume := range service.Volumes {
			c.mounts = append(c.mounts, volume.Target)
		}
		for _, config := range service.Configs {
			c.mounts, c.files[config.Target] = append(c.mounts, config.Target), string(must(os.ReadFile(project.Configs[config.Source].File)))
		}
		containers = append(containers, c)
	}
	expect(t, "containers", len(containers), 3+4)
	m.start(containers)

	m.seeAClaimThrough(m.administrator("intake"))
	m.awaitBackup("intake", "/var/backups/kedge")
	eventually(t, "spans at Jaeger's address", func() error { return equal(exported.Load(), true) })
}
