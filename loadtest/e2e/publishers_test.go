//go:build conformance

package e2e

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/kedge/kedge/events"
	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/internal/sandbox"
)

func TestTheExamplePublishers(t *testing.T) {
	const folder = "../../examples/publishers/"
	s, _ := startOnSandbox(t, sandbox.Options{})
	s.apply(example("definition"), example("composition"))
	dir := t.TempDir()
	write := func(name, text string) string {
		must(0, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
		return filepath.Join(dir, name)
	}
	natsContext, api, program := write("shop.json", s.run("token", "nats", "shop")), s.team("shop").restConfig(), filepath.Join(dir, "publish")
	environment := append(os.Environ(), "XDG_CONFIG_HOME="+dir, "SERVER="+api.Host, "TOKEN="+api.BearerToken, "CA="+write("ca.pem", string(api.CAData)))
	if output, err := exec.Command("go", "build", "-o", program, folder+"go").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}

	for name, publisher := range map[string]struct {
		command []string
		last    events.Type
	}{
		"nats": {[]string{folder + "nats.sh", natsContext}, events.Ready},
		"curl": {[]string{folder + "curl.sh"}, events.Accepted},
		"go":   {[]string{program, natsContext}, events.Ready},
		"node": {[]string{"node", folder + "node/publish.js", natsContext}, events.Ready},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			isOutcome := conformsTo(t, "outcome.schema.json")
			publish := func(manifest string, succeeds bool) events.Outcome {
				command := exec.CommandContext(bounded(t), publisher.command[0], slices.Concat(publisher.command[1:], []string{"shop", write(name+".yaml", manifest)})...)
				command.Env, command.Stderr, command.WaitDelay = environment, t.Output(), patience
				output, err := command.Output()
				if (err == nil) != succeeds || len(output) == 0 {
					t.Fatalf("it ended with %v, and printed %s", err, output)
				}
				lines := bytes.Split(bytes.TrimSpace(output), []byte("\n"))
				isOutcome(lines[len(lines)-1])
				return must(events.ParseOutcome(lines[len(lines)-1]))
			}
			const note = "{{ Count }} é $HOME"
			claim := strings.NewReplacer("name: orders\n", "name: by-"+name+"\n  annotations: {note: '"+note+"'}\n", "orders-database", name).Replace(example("claim"))
			rejection := publish(strings.Replace(claim, "size:", "sise:", 1), false)
			expect(t, "the outcome of a mistake", rejection.Type, events.Rejected)
			expectText(t, rejection.Message, "sise")
			expect(t, "the last outcome", publish(claim, true).Type, publisher.last)
			expect(t, "the stored note", object.Annotation(s.get("database/shop/by-"+name), "note"), note)
		})
	}
}
