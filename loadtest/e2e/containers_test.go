//go:build conformance

package e2e

import (
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/kedge/kedge/internal/drift"
	"github.com/kedge/kedge/internal/sandbox"
)

// container is what a deployment file says of one.
type container struct {
	host         string
	command, env []string
	// mounts are the only paths that it may name, and files the contents of some under them.
	mounts []string
	files  map[string]string
	probes []string
}

// machine runs containers as plain processes. It changes two things in what they are given: each
// host and port becomes a port on loopback, and each path one in a temporary folder.
type machine struct {
	t         *testing.T
	root      string
	hosts     []string
	addresses map[string]string
}

var (
	hostAndPort = regexp.MustCompile(`[\w.-]+:\d{4}\b`)
	fullPath    = regexp.MustCompile(`(^|[="])/[\w./-]+`)
)

func newMachine(t *testing.T, programs ...string) *machine {
	m := &machine{t: t, root: t.TempDir(), addresses: map[string]string{}}
	for name, source := range map[string]string{"nats-server": "github.com/nats-io/nats-server/v2", "function-greet": "../../examples/function"} {
		if slices.Contains(programs, name) {
			if output, err := exec.Command("go", "build", "-ldflags=-s -w", "-o", filepath.Join(m.root, name), source).CombinedOutput(); err != nil {
				t.Fatalf("%v: %s", err, output)
			}
		}
	}
	return m
}

// fromImage returns the arguments of the Dockerfile's one instruction of a kind.
func fromImage(instruction string) string {
	return regexp.MustCompile(`(?m)^` + instruction + ` (.*)$`).FindStringSubmatch(string(must(os.ReadFile("../../deploy/Dockerfile"))))[1]
}

// wantTestedNATS holds an image to the release that stands in for it here.
func wantTestedNATS(t *testing.T, image string) {
	version := must(exec.Command("go", "list", "-m", "-f", "{{.Version}}", "github.com/nats-io/nats-server/v2").Output())
	expect(t, "the NATS image", image, "nats:"+strings.Trim(string(version), "v\n")+"-alpine")
}

func (m *machine) translate(c container, text string) string {
	text = hostAndPort.ReplaceAllStringFunc(text, func(address string) string {
		host, port, _ := strings.Cut(address, ":")
		if host == "0.0.0.0" || host == "127.0.0.1" {
			host = c.host
		}
		if address = host + ":" + port; m.addresses[address] == "" {
			if !slices.Contains(m.hosts, host) {
				m.t.Fatalf("%s names %s, which does not exist", c.host, host)
			}
			m.addresses[address] = "127.0.0.1:" + freePort()
		}
		return m.addresses[address]
	})
	return fullPath.ReplaceAllStringFunc(text, func(found string) string {
		before, path, _ := strings.Cut(found, "/")
		if !slices.ContainsFunc(c.mounts, func(mount string) bool { return strings.HasPrefix("/"+path+"/", mount+"/") }) {
			m.t.Fatalf("%s names /%s, where nothing is mounted", c.host, path)
		}
		return before + filepath.Join(m.root, c.host, path)
	})
}

// start returns once every probe passes. As on a real engine, kedge may come up before NATS does;
// there it would be restarted, and here it is held back until the nodes listen.
func (m *machine) start(containers []container) {
	for _, c := range containers {
		m.hosts = append(m.hosts, c.host)
	}
	for _, kedges := range []bool{false, true} {
		group := slices.DeleteFunc(slices.Clone(containers), func(c container) bool { return (c.command[0] == "kedge") != kedges })
		for _, c := range group {
			m.run(c)
		}
		for _, c := range group {
			for _, probe := range c.probes {
				m.await(c, probe)
			}
		}
	}
}

func (m *machine) run(c container) {
	for path, content := range c.files {
		path = m.translate(c, path)
		must(0, os.MkdirAll(filepath.Dir(path), 0o700))
		must(0, os.WriteFile(path, []byte(m.translate(c, content)), 0o600))
	}
	program, env := filepath.Join(m.root, c.command[0]), c.env
	if c.command[0] == "kedge" {
		program, env = self(), append([]string{fromImage("ENV")}, env...)
	}
	settings := slices.Concat(c.command[1:], env)
	for i := range settings {
		settings[i] = m.translate(c, settings[i])
	}
	runBeside(m.t, kedge(program, settings[len(c.command)-1:], settings[:len(c.command)-1]...), &buffer{})
}

// await speaks plain HTTP, as kedge's probes do on loopback and nowhere else.
func (m *machine) await(c container, probe string) {
	scheme, rest, _ := strings.Cut(probe, "://")
	expect(m.t, "whether "+c.host+" is probed by HTTPS", scheme == "https", c.command[0] == "kedge")
	eventually(m.t, probe+" of "+c.host, func() error {
		answer, err := http.Get("http://" + m.translate(c, rest))
		if err != nil {
			return err
		}
		defer answer.Body.Close()
		return equal(answer.StatusCode, http.StatusOK)
	})
}

// administrator uses the files in an intake's data folder.
func (m *machine) administrator(host string) *user {
	_, folder, _ := strings.Cut(fromImage("ENV"), "=")
	u := &user{t: m.t, dir: filepath.Join(m.root, host, folder)}
	u.connect()
	return u
}

func (m *machine) awaitBackup(host, folder string) {
	eventually(m.t, "a backup", func() error {
		return equal(len(must(filepath.Glob(filepath.Join(m.root, host, folder, "*.db")))) > 0, true)
	})
}

// seeAClaimThrough needs every role: intake, composer and executor for the claim, and the watcher for the drift.
func (m *machine) seeAClaimThrough(u *user) {
	t := m.t
	c := newCloud(t, sandbox.Options{})
	u.apply(account(c.url), c.feed(), example("definition"), example("composition"), group("web"))
	groupID := u.externalName(web)
	u.publishOrders("01")
	u.settled("database.platform.example.org/default/orders")
	expect(t, "databases", len(c.databases()), 1)
	c.openSSH(groupID)
	u.drift(web, 1, drift.Repaired)
	expect(t, "open ports", c.ports(groupID), []string{"443"})
	expectText(t, u.run("doctor"), "on the disks of at least three servers")
	for address, local := range m.addresses {
		if strings.HasSuffix(address, ":8222") {
			answer, err := http.Get("http://" + local + "/varz")
			must(0, err)
			expectText(t, string(must(io.ReadAll(answer.Body))), `"sync_always": true`)
			must(0, answer.Body.Close())
			answer.Body.Close()
		}
	}
}
