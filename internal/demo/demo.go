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
	"strings"
	"time"

	"github.com/kedge/kedge/examples"
	"github.com/kedge/kedge/executors"
	"github.com/kedge/kedge/loadtest/sandbox"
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

// Run tells the story, and then stays up until ctx ends. It replaces the process's AWS settings.
func Run(ctx context.Context, options Options) error {
	dir, err := freshFolder(options.DataDir)
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	if err := os.CopyFS(dir, examples.Database); err != nil {
		return err
	}

	cloud := sandbox.New(sandbox.Options{Latency: 30 * time.Millisecond, ProvisionTime: 2 * time.Second, RateLimits: true})
	endpoint := httptest.NewServer(cloud)
	defer endpoint.Close()
	defer cloud.Close()
	if err := confineAWS(endpoint.URL); err != nil {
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
	s := &story{out: options.Out, dir: dir, cloud: cloud, endpoint: endpoint.URL}
	if err = s.tell(telling); err == nil && !options.Once {
		s.suggest()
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

// confineAWS leaves no way to a real account, whatever ProviderConfig is applied later. kedge's
// own settings go too, since the child processes would read them.
func confineAWS(endpoint string) error {
	for _, setting := range os.Environ() {
		if name, _, _ := strings.Cut(setting, "="); strings.HasPrefix(name, "AWS_") || strings.HasPrefix(name, "KEDGE_") {
			if err := os.Unsetenv(name); err != nil {
				return err
			}
		}
	}
	for name, value := range map[string]string{
		"AWS_ENDPOINT_URL": endpoint, "AWS_REGION": region, "AWS_ACCESS_KEY_ID": "kedge", "AWS_SECRET_ACCESS_KEY": "sandbox",
		"AWS_CONFIG_FILE": os.DevNull, "AWS_SHARED_CREDENTIALS_FILE": os.DevNull, "AWS_EC2_METADATA_DISABLED": "true",
	} {
		if err := os.Setenv(name, value); err != nil {
			return fmt.Errorf("set %s: %w", name, err)
		}
	}
	return nil
}
