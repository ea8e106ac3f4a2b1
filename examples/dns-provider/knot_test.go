//go:build conformance

package main

import (
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/miekg/dns"

	"github.com/kedge/kedge/executors"
)

const (
	dummySecret = "ZHVtbXktZHVtbXktZHVtbXktZHVtbXktZHVtbXktMTI="
	kedgesKey   = "hmac-sha256:kedge:" + dummySecret
	meddlersKey = "hmac-sha256:meddler:" + dummySecret
)

const knotConf = `server:
  rundir: {dir}
  listen: {listen}
database:
  storage: {dir}
key:
  - id: kedge
    algorithm: hmac-sha256
    secret: {secret}
  - id: meddler
    algorithm: hmac-sha256
    secret: {secret}
acl:
  - id: writers
    key: [kedge, meddler]
    action: [update, transfer]
zone:
  - domain: example.org
    storage: {dir}
    acl: writers
`

// The wildcard answers a query for any name, so a read that trusted one would never find a record gone.
const zoneFile = `$ORIGIN example.org.
@   60 SOA ns1 hostmaster 1 3600 600 86400 60
@   60 NS  ns1
ns1 60 A   192.0.2.1
*   60 A   192.0.2.99
`

// startKnot serves example.org on loopback until the test ends, and returns someone else's way in.
func startKnot(t *testing.T) *zone {
	t.Helper()
	dir, listener := t.TempDir(), must(net.Listen("tcp", "127.0.0.1:0"))
	address := listener.Addr().String()
	_ = listener.Close()
	conf := strings.NewReplacer("{dir}", dir, "{listen}", strings.Replace(address, ":", "@", 1), "{secret}", dummySecret).Replace(knotConf)
	must(0, os.WriteFile(filepath.Join(dir, "knot.conf"), []byte(conf), 0o600))
	must(0, os.WriteFile(filepath.Join(dir, "example.org.zone"), []byte(zoneFile), 0o600))
	start(t, "knotd", "--config", filepath.Join(dir, "knot.conf"))

	z := &zone{name: "example.org.", server: address, key: must(parseKey(meddlersKey))}
	z.transport = func(ctx context.Context, _ executors.Request, send func(context.Context) (string, error)) error {
		_, err := send(ctx)
		return err
	}
	eventually(t, "Knot to start", func() error {
		_, err := z.query(t.Context(), z.name, dns.TypeSOA)
		return err
	})
	return z
}

func start(t *testing.T, program string, args ...string) {
	t.Helper()
	var output strings.Builder
	cmd := exec.Command(program, args...)
	cmd.Stdout, cmd.Stderr = &output, &output
	if err := cmd.Start(); err != nil {
		t.Fatalf("%s must be on PATH: %v", program, err)
	}
	t.Cleanup(func() {
		_ = cmd.Process.Kill()
		if _ = cmd.Wait(); t.Failed() {
			t.Logf("%s said:\n%s", program, &output)
		}
	})
}

func eventually(t *testing.T, what string, check func() error) {
	t.Helper()
	for deadline := time.Now().Add(90 * time.Second); ; time.Sleep(100 * time.Millisecond) {
		if err := check(); err == nil {
			return
		} else if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s: %v", what, err)
		}
	}
}

func configFor(z *zone) string { return fmt.Sprintf("{server: %q, zone: example.org}", z.server) }

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
