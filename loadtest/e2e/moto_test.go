//go:build conformance

package e2e

import (
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"testing"
)

// startMoto returns the endpoint of a new, empty moto server.
func startMoto(t *testing.T) string {
	t.Helper()
	listener := must(net.Listen("tcp", anyPort))
	port := fmt.Sprint(listener.Addr().(*net.TCPAddr).Port)
	listener.Close()
	moto := exec.Command("moto_server", "-H", "127.0.0.1", "-p", port)
	moto.Env = append(os.Environ(), "MOTO_EC2_LOAD_DEFAULT_AMIS=false", "MOTO_IAM_LOAD_MANAGED_POLICIES=true")
	if err := moto.Start(); err != nil {
		t.Fatalf("moto_server must be on PATH (.ci/run installs it): %v", err)
	}
	t.Cleanup(func() {
		_ = moto.Process.Kill()
		_ = moto.Wait()
	})
	endpoint := "http://127.0.0.1:" + port
	eventually(t, "moto to start", func() error {
		reply, err := http.Get(endpoint + "/moto-api/data.json")
		if err == nil {
			reply.Body.Close()
		}
		return err
	})
	return endpoint
}

func TestProviderSuiteOnMoto(t *testing.T) {
	t.Parallel()
	runProviderSuite(t, func(t *testing.T) target {
		// moto answers ModifyDBSubnetGroup by deleting the group.
		return target{url: startMoto(t), cannotUpdate: []string{"SubnetGroup"}, afterDelete: func() {}}
	})
}
