package rig

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/nats-io/nats.go"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/kedge/kedge/internal/drift"
	"github.com/kedge/kedge/services"
)

// Run runs a kedge command, such as "apply -f -", against the process, which must run intake.
func (p *Process) Run(ctx context.Context, stdin string, args ...string) error {
	command := exec.CommandContext(ctx, p.rig.kedge, append(args, "--data-dir", p.Dir)...)
	command.Env, command.Stdin = p.rig.environment(), strings.NewReader(stdin)
	if output, err := command.CombinedOutput(); err != nil {
		return fmt.Errorf("kedge %s: %w\n%s", args[0], err, output)
	}
	return nil
}

// Apply applies manifests, and waits until they are Ready.
func (p *Process) Apply(ctx context.Context, manifests string) error {
	return p.Run(ctx, manifests, "apply", "-f", "-", "--wait", "--timeout", "5m")
}

// Get decodes the API's answer for a path.
func (p *Process) Get(ctx context.Context, path string, into any) error {
	body, err := p.read(ctx, path, "")
	if err != nil {
		return err
	}
	return json.Unmarshal(body, into)
}

// read uses the administrator's token, unless it is given another.
func (p *Process) read(ctx context.Context, path, token string) ([]byte, error) {
	config, err := clientcmd.BuildConfigFromFlags("", filepath.Join(p.Dir, services.KubeconfigFile))
	if err != nil {
		return nil, err
	}
	client, err := rest.HTTPClientFor(config)
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, config.Host+path, nil)
	if err != nil {
		return nil, err
	}
	if token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	response, err := client.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("GET %s: %s", path, response.Status)
	}
	return io.ReadAll(response.Body)
}

// Freshness returns kedge's own account of its sweeps.
func (p *Process) Freshness(ctx context.Context) (marks []drift.Mark, err error) {
	err = p.Get(ctx, "/freshness", &marks)
	return marks, err
}

// Writes returns how many object writes the store has ever taken: any list's resourceVersion.
func (p *Process) Writes(ctx context.Context) (int, error) {
	var list metav1.List
	if err := p.Get(ctx, feedsPath, &list); err != nil {
		return 0, err
	}
	return strconv.Atoi(list.ResourceVersion)
}

// NATS connects to the process's NATS server.
func (p *Process) NATS() (*nats.Conn, error) {
	bus, err := p.natsContext()
	if err != nil {
		return nil, err
	}
	return bus.Connect()
}

func (p *Process) natsContext() (bus services.NATSContext, err error) {
	text, err := os.ReadFile(filepath.Join(p.Dir, services.NATSContextFile))
	if err == nil {
		err = json.Unmarshal(text, &bus)
	}
	return bus, err
}
