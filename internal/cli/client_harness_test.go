package cli_test

import (
	"bufio"
	"context"
	"io"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/kedge/kedge/executors"
	"github.com/kedge/kedge/executors/aws"
	"github.com/kedge/kedge/internal/cli"
	"github.com/kedge/kedge/internal/sandbox"
	"github.com/kedge/kedge/services"
)

const (
	accountFile = "testdata/client/account.yaml"
	networkFile = "testdata/client/network.yaml"
)

// console runs commands against one data folder.
type console struct {
	t       *testing.T
	dataDir string
	cloud   *sandbox.Cloud
	// endpoint is the sandbox's URL.
	endpoint string
	server   *services.Server
}

func offlineConsole(t *testing.T) *console {
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "AWS_") || strings.HasPrefix(name, "KEDGE_") || strings.HasPrefix(name, "OTEL_") {
			t.Setenv(name, "")
		}
	}
	return &console{t: t, dataDir: t.TempDir()}
}

// liveConsole has a real server behind it, and the sandbox cloud behind that.
func liveConsole(t *testing.T) *console {
	c := offlineConsole(t)
	c.cloud = sandbox.New(sandbox.Options{})
	endpoint := httptest.NewServer(c.cloud)
	t.Cleanup(endpoint.Close)
	t.Cleanup(c.cloud.Close)
	c.endpoint = endpoint.URL
	missing := filepath.Join(c.dataDir, "missing")
	for name, value := range map[string]string{
		"AWS_ENDPOINT_URL": c.endpoint, "AWS_ACCESS_KEY_ID": "dummy", "AWS_SECRET_ACCESS_KEY": "dummy",
		"AWS_EC2_METADATA_DISABLED": "true", "AWS_CONFIG_FILE": missing, "AWS_SHARED_CREDENTIALS_FILE": missing,
		"KEDGE_TIMEOUT": "1m",
	} {
		t.Setenv(name, value)
	}
	c.startServer("127.0.0.1:0")
	return c
}

func (c *console) startServer(listen string) {
	server, err := services.Start(context.Background(), services.Config{
		DataDir: c.dataDir, Providers: []executors.Provider{aws.Provider()}, Listen: listen, NATSListen: "127.0.0.1:0",
	})
	if err != nil {
		c.t.Fatal(err)
	}
	c.server = server
	c.t.Cleanup(func() { _ = server.Stop() })
}

// transcript is what a command did.
type transcript struct {
	t        *testing.T
	line     string
	status   int
	out, err string
}

func (c *console) args(line string) []string {
	return append(strings.Fields(line), "--data-dir", c.dataDir)
}

func (c *console) pipe(stdin, line string) transcript {
	var out, errOut strings.Builder
	status := cli.Run(c.t.Context(), c.args(line), cli.Streams{In: strings.NewReader(stdin), Out: &out, Err: &errOut})
	c.t.Logf("$ kedge %s\n%s%s", line, out.String(), errOut.String())
	return transcript{c.t, line, status, out.String(), errOut.String()}
}

func (c *console) run(line string) transcript { return c.pipe("", line) }

// prints demands success, and that standard output matches each pattern in turn.
func (r transcript) prints(patterns ...string) transcript {
	r.t.Helper()
	return r.expect(0, r.out, patterns)
}

// fails demands failure, and that standard error matches each pattern in turn.
func (r transcript) fails(patterns ...string) transcript {
	r.t.Helper()
	return r.expect(1, r.err, patterns)
}

func (r transcript) expect(status int, text string, patterns []string) transcript {
	r.t.Helper()
	if r.status != status {
		r.t.Fatalf("kedge %s: exit status %d, want %d", r.line, r.status, status)
	}
	for _, pattern := range patterns {
		at := regexp.MustCompile("(?m)" + pattern).FindStringIndex(text)
		if at == nil {
			r.t.Fatalf("kedge %s: found no %q in the rest of the output:\n%s", r.line, pattern, text)
		}
		text = text[at[1]:]
	}
	return r
}

func (r transcript) never(texts ...string) {
	r.t.Helper()
	for _, text := range texts {
		if strings.Contains(r.out+r.err, text) {
			r.t.Errorf("kedge %s printed %q", r.line, text)
		}
	}
}

// running is a command that goes on while the test does other things.
type running struct {
	t         *testing.T
	lines     *bufio.Scanner
	interrupt context.CancelFunc
	status    chan int
}

func (c *console) start(line string) *running {
	ctx, interrupt := context.WithCancel(c.t.Context())
	reader, writer := io.Pipe()
	r := &running{c.t, bufio.NewScanner(reader), interrupt, make(chan int, 1)}
	c.t.Cleanup(func() { _ = reader.Close() })
	go func() {
		r.status <- cli.Run(ctx, c.args(line), cli.Streams{Out: writer, Err: writer})
		_ = writer.Close()
	}()
	return r
}

// reaches reads on to the first line that matches, and returns the pattern's last group.
func (r *running) reaches(pattern string) string {
	r.t.Helper()
	for wanted := regexp.MustCompile(pattern); r.lines.Scan(); {
		r.t.Log(r.lines.Text())
		if groups := wanted.FindStringSubmatch(r.lines.Text()); groups != nil {
			return groups[len(groups)-1]
		}
	}
	r.t.Fatalf("the command ended without printing %q", pattern)
	return ""
}

func (r *running) endsWith(status int) {
	r.t.Helper()
	for r.lines.Scan() {
		r.t.Log(r.lines.Text())
	}
	if got := <-r.status; got != status {
		r.t.Fatalf("exit status %d, want %d", got, status)
	}
}
