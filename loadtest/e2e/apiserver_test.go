//go:build conformance

package e2e

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/kedge/kedge/internal/object"
)

// apiServer is a real Kubernetes API server on loopback, with no controllers and no nodes. It
// knows the administrators "kedge" and "person", and "reader", who starts with no rights.
type apiServer struct {
	t        testing.TB
	dir, url string
}

func freePort() string {
	listener := must(net.Listen("tcp", anyPort))
	defer listener.Close()
	return fmt.Sprint(listener.Addr().(*net.TCPAddr).Port)
}

func startAPIServer(t testing.TB) *apiServer {
	port, etcd, peer := freePort(), "http://127.0.0.1:"+freePort(), "http://127.0.0.1:"+freePort()
	a := &apiServer{t: t, dir: t.TempDir(), url: "https://127.0.0.1:" + port}
	key := must(x509.MarshalECPrivateKey(must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))))
	signer := a.write("signer.pem", string(pem.EncodeToMemory(&pem.Block{Type: "EC PRIVATE KEY", Bytes: key})))
	a.background("etcd", "--data-dir", a.path("etcd"), "--listen-client-urls", etcd, "--advertise-client-urls", etcd,
		"--listen-peer-urls", peer, "--initial-advertise-peer-urls", peer, "--initial-cluster", "default="+peer, "--unsafe-no-fsync")
	a.background("kube-apiserver", "--etcd-servers", etcd, "--bind-address", "127.0.0.1", "--advertise-address", "127.0.0.1", "--secure-port", port,
		"--cert-dir", a.dir, "--endpoint-reconciler-type", "none", "--service-cluster-ip-range", "10.96.0.0/24", "--authorization-mode", "RBAC",
		"--service-account-issuer", a.url, "--service-account-key-file", signer, "--service-account-signing-key-file", signer,
		"--token-auth-file", a.write("tokens.csv", "token-of-kedge,kedge,1,system:masters\ntoken-of-person,person,2,system:masters\ntoken-of-reader,reader,3\n"),
		"--audit-log-path", a.path("audit.log"), "--audit-policy-file", a.write("audit.yaml",
			"---\n"+`{apiVersion: audit.k8s.io/v1, kind: Policy, omitStages: [RequestReceived, ResponseStarted], rules: [{level: Metadata, users: [kedge, reader]}]}`))
	eventually(t, "the API server", func() error {
		if _, err := os.Stat(a.path("apiserver.crt")); err != nil {
			return err
		}
		a.write("kubeconfig", a.kubeconfig("person"))
		_, err := a.try("", "kubectl", "get", "--raw", "/readyz")
		if err == nil {
			_, err = a.try("", "kubectl", "get", "namespace", "default")
		}
		return err
	})
	return a
}

func (a *apiServer) path(name string) string { return filepath.Join(a.dir, name) }

func (a *apiServer) write(name, text string) string {
	must(0, os.WriteFile(a.path(name), []byte(text), 0o600))
	return a.path(name)
}

func (a *apiServer) background(program string, args ...string) {
	child, log := exec.Command(program, args...), &buffer{}
	child.Stderr = log
	if err := child.Start(); err != nil {
		a.t.Fatalf("%s must be on PATH (.ci/run installs it): %v", program, err)
	}
	t := a.t
	t.Cleanup(func() {
		_ = child.Process.Kill()
		if _ = child.Wait(); child.ProcessState.Exited() {
			t.Errorf("%s stopped by itself:\n%s", program, log)
		}
	})
}

func (a *apiServer) kubeconfig(user string) string {
	authority := must(json.Marshal(must(os.ReadFile(a.path("apiserver.crt")))))
	return fmt.Sprintf(`{apiVersion: v1, kind: Config, current-context: c, contexts: [{name: c, context: {cluster: c, user: u}}],
  clusters: [{name: c, cluster: {server: %q, certificate-authority-data: %s}}], users: [{name: u, user: {token: token-of-%s}}]}`, a.url, authority, user)
}

// try runs kubectl or helm as the person.
func (a *apiServer) try(input, program string, args ...string) (string, error) {
	command := exec.Command(program, args...)
	command.Env = []string{"KUBECONFIG=" + a.path("kubeconfig"), "HOME=" + a.dir}
	var complaint strings.Builder
	command.Stdin, command.Stderr = strings.NewReader(input), &complaint
	output, err := command.Output()
	if err != nil {
		err = fmt.Errorf("%s %s: %w: %s", program, strings.Join(args, " "), err, &complaint)
	}
	return string(output), err
}

func (a *apiServer) kubectl(args ...string) string { return must(a.try("", "kubectl", args...)) }
func (a *apiServer) helm(args ...string) string    { return must(a.try("", "helm", args...)) }
func (a *apiServer) apply(manifest string) {
	must(a.try("---\n"+manifest, "kubectl", "apply", "-f", "-"))
}

// field returns a JSONPath's value in "namespace/kind/name", or "" if there is no such object.
func (a *apiServer) field(name, path string) string {
	namespace, name, _ := strings.Cut(name, "/")
	return a.kubectl("get", "-n", namespace, name, "--ignore-not-found", "-o", "jsonpath={"+path+"}")
}

func (a *apiServer) awaitField(t testing.TB, name, path string, want any) {
	t.Helper()
	eventually(t, path+" of "+name, func() error { return equal(a.field(name, path), want) })
}

// writes counts, in the server's own audit log, kedge's requests other than reads. Dry runs count too.
func (a *apiServer) writes() (count int) {
	for line := range strings.Lines(string(must(os.ReadFile(a.path("audit.log"))))) {
		entry := &object.Object{}
		if json.Unmarshal([]byte(line), &entry.Object) == nil && !slices.Contains([]string{"get", "list", "watch"}, object.String(entry, "verb")) {
			count++
		}
	}
	return count
}
