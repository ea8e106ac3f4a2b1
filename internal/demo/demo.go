// Package demo shows kedge's whole loop on the sandbox cloud.
package demo

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/kedge/kedge/examples"
	"github.com/kedge/kedge/executors"
	"github.com/kedge/kedge/internal/sandbox"
)

const (
	region       = "us-east-1"
	storyTimeout = 2 * time.Minute
)

// Options say how the demo runs.
type Options struct {
	// DataDir is used if it is empty or absent. Any other may hold a real installation.
	DataDir string
	// Once ends the demo when the story does.
	Once bool
	// Processes runs each role as a child process of this program.
	Processes bool
	Providers []executors.Provider
	Version   string
	Out, Err  io.Writer
}

// Run tells the story, and then stays up until ctx ends. It replaces the process's cloud settings.
func Run(ctx context.Context, options Options) error {
	dir, err := freshFolder(options.DataDir)
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	if err := os.CopyFS(dir, examples.Database); err != nil {
		return err
	}

	manners := sandbox.Options{Latency: 30 * time.Millisecond, ProvisionTime: 2 * time.Second, RateLimits: true}
	cloud := sandbox.New(manners)
	endpoint := httptest.NewServer(cloud)
	defer endpoint.Close()
	defer cloud.Close()
	manners.ProvisionTime = 300 * time.Millisecond
	others := []served{{RESTCloud: sandbox.NewGCP(manners)}, {RESTCloud: sandbox.NewAzure(manners)}}
	for i, other := range others {
		server := httptest.NewServer(other)
		defer server.Close()
		defer other.Close()
		others[i].endpoint = server.URL
	}
	if err := confine(endpoint.URL); err != nil {
		return err
	}

	start := startInProcess
	if options.Processes {
		start = startProcesses
	}
	stop, err := start(ctx, dir, options)
	if err != nil {
		return err
	}
	telling, cancel := context.WithTimeout(ctx, storyTimeout)
	defer cancel()
	s := &story{out: options.Out, dir: dir, cloud: cloud, endpoint: endpoint.URL, gcp: others[0], azure: others[1]}
	if err = s.tell(telling); err == nil && !options.Once {
		s.suggest(ctx)
		<-ctx.Done()
	}
	return errors.Join(err, stop())
}

func freshFolder(wanted string) (string, error) {
	if wanted != "" {
		if entries, err := os.ReadDir(wanted); errors.Is(err, fs.ErrNotExist) || err == nil && len(entries) == 0 {
			return filepath.Abs(wanted)
		}
	}
	return os.MkdirTemp("", "kedge-demo-")
}

// confine leaves no way to the machine's own identities, whatever ProviderConfig is applied later.
// kedge's own settings go too, since the child processes would read them.
func confine(endpoint string) error {
	prefixes := []string{"AWS_", "AZURE_", "GOOGLE_", "IDENTITY_", "MSI_", "KEDGE_"}
	for _, setting := range os.Environ() {
		if name, _, _ := strings.Cut(setting, "="); slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) }) {
			if err := os.Unsetenv(name); err != nil {
				return err
			}
		}
	}
	for name, value := range map[string]string{
		"AWS_ENDPOINT_URL": endpoint, "AWS_REGION": region, "AWS_ACCESS_KEY_ID": "kedge", "AWS_SECRET_ACCESS_KEY": "sandbox",
		"AWS_CONFIG_FILE": os.DevNull, "AWS_SHARED_CREDENTIALS_FILE": os.DevNull, "AWS_EC2_METADATA_DISABLED": "true",
		"GOOGLE_APPLICATION_CREDENTIALS": os.DevNull, "IDENTITY_ENDPOINT": endpoint, "IDENTITY_HEADER": "sandbox",
	} {
		if err := os.Setenv(name, value); err != nil {
			return fmt.Errorf("set %s: %w", name, err)
		}
	}
	return nil
}
