// Package plugin runs a Terraform provider's program, and calls it over plugin protocol 5 or 6.
package plugin

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"time"

	"github.com/hashicorp/go-hclog"
	goplugin "github.com/hashicorp/go-plugin"
	"google.golang.org/grpc"
	"google.golang.org/grpc/health/grpc_health_v1"

	"github.com/kedge/kedge/internal/mirror"
)

const startTimeout = 2 * time.Minute

// handshake is fixed by the protocol. It only keeps a provider from being run by hand.
var handshake = goplugin.HandshakeConfig{MagicCookieKey: "TF_PLUGIN_MAGIC_COOKIE", MagicCookieValue: "d602bf8f470bc67ca7faa0386276bbdd4330efaf76d1a219cb4d6991ca9872b2"}

// inherited is all that a provider sees of the server's environment.
var inherited = []string{
	"PATH", "SYSTEMROOT", "SSL_CERT_FILE", "SSL_CERT_DIR", "HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY", "http_proxy", "https_proxy", "no_proxy",
}

// Process is a running provider.
type Process struct {
	client   *goplugin.Client
	command  *exec.Cmd
	conn     *grpc.ClientConn
	protocol int
	home     string
	// meta is the empty provider_meta block, which some providers insist on.
	meta []byte
}

// connector has go-plugin hand over its connection.
type connector struct {
	goplugin.NetRPCUnsupportedPlugin
}

func (connector) GRPCServer(*goplugin.GRPCBroker, *grpc.Server) error { return nil }

func (connector) GRPCClient(_ context.Context, _ *goplugin.GRPCBroker, conn *grpc.ClientConn) (any, error) {
	return conn, nil
}

// Start runs a provider in an empty folder of its own, with the given environment.
func Start(binary mirror.Binary, environment []string) (*Process, error) {
	home, err := os.MkdirTemp("", "kedge-provider-")
	if err != nil {
		return nil, err
	}
	command := exec.Command(binary.Path) //nolint:gosec,noctx // the operator installed it, and Kill ends it
	command.Dir, command.SysProcAttr = home, attributes()
	// Its logs hold requests and so secrets. Nobody reads them, and they are dear to write.
	command.Env = []string{
		"HOME=" + home, "TMPDIR=" + home, "CHECKPOINT_DISABLE=1", "GOGC=40",
		"TF_LOG_SDK=off", "TF_LOG_PROVIDER_" + strings.ToUpper(strings.ReplaceAll(binary.Name, "-", "_")) + "=off",
	}
	for _, name := range inherited {
		if value, set := os.LookupEnv(name); set {
			command.Env = append(command.Env, name+"="+value)
		}
	}
	command.Env = append(command.Env, environment...)
	plugins := goplugin.PluginSet{"provider": connector{}}
	p := &Process{command: command, home: home, client: goplugin.NewClient(&goplugin.ClientConfig{
		HandshakeConfig: handshake, VersionedPlugins: map[int]goplugin.PluginSet{5: plugins, 6: plugins}, AllowedProtocols: []goplugin.Protocol{goplugin.ProtocolGRPC},
		Cmd: command, SkipHostEnv: true, AutoMTLS: true, StartTimeout: startTimeout, Logger: hclog.New(&hclog.LoggerOptions{Level: hclog.Off, Output: io.Discard}),
	})}
	if err := p.connect(); err != nil {
		p.Kill()
		reason, _, _ := strings.Cut(err.Error(), "\n")
		return nil, fmt.Errorf("%s does not start as a Terraform provider: %s", binary.Path, reason)
	}
	return p, nil
}

func (p *Process) connect() error {
	client, err := p.client.Client()
	if err != nil {
		return err
	}
	conn, err := client.Dispense("provider")
	p.conn, _ = conn.(*grpc.ClientConn)
	p.protocol = p.client.NegotiatedVersion()
	return err
}

// Answers reports whether the process is alive and serving.
func (p *Process) Answers(ctx context.Context) bool {
	_, err := grpc_health_v1.NewHealthClient(p.conn).Check(ctx, &grpc_health_v1.HealthCheckRequest{Service: goplugin.GRPCServiceName})
	return err == nil
}

// Exited reports whether the process has ended.
func (p *Process) Exited() bool { return p.client.Exited() }

// Kill ends the process at once, and removes its folder.
func (p *Process) Kill() {
	if p.command.Process != nil {
		// go-plugin would first ask, and wait for ever on one that hangs.
		_ = p.command.Process.Kill()
	}
	p.client.Kill()
	_ = os.RemoveAll(p.home)
}
