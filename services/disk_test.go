package services

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/kedge/kedge/events"
	"github.com/kedge/kedge/services/internal/platformtest"
)

const (
	cause   = "disk that holds kedge's store is full"
	secrets = "/api/v1/namespaces/shop/secrets"
)

func diskOf(t *testing.T, full *atomic.Bool) Config {
	return Config{DataDir: t.TempDir(), Listen: "127.0.0.1:0", NATSListen: "127.0.0.1:0", freeSpace: func(string) (uint64, error) {
		if full.Load() {
			return diskReserve - 1, nil
		}
		return diskReserve, nil
	}}
}

func secret(name string) string {
	return fmt.Sprintf(`{"apiVersion": "v1", "kind": "Secret", "metadata": {"name": %q}}`, name)
}

// callerOf returns a way to call a running server's API, which gives the status code and the body.
func callerOf(t *testing.T, config Config) func(method, path, body string) string {
	api := platformtest.Must(clientcmd.BuildConfigFromFlags("", filepath.Join(config.DataDir, KubeconfigFile)))(t)
	client := platformtest.Must(rest.HTTPClientFor(api))(t)
	return func(method, path, body string) string {
		request := platformtest.Must(http.NewRequestWithContext(t.Context(), method, api.Host+path, strings.NewReader(body)))(t)
		request.Header.Set("Content-Type", "application/json")
		response, err := client.Do(request)
		if err != nil {
			return err.Error()
		}
		defer response.Body.Close()
		return fmt.Sprintf("%d %s", response.StatusCode, platformtest.Must(io.ReadAll(response.Body))(t))
	}
}

func TestANearlyFullDiskRefusesWritesUntilThereIsRoom(t *testing.T) {
	var full atomic.Bool
	config := diskOf(t, &full)
	running := platformtest.Must(Start(t.Context(), config))(t)
	defer running.Stop() //nolint:errcheck // the test has ended
	send := callerOf(t, config)
	expect := func(answer, code, text string) {
		t.Helper()
		if !strings.HasPrefix(answer, code) || !strings.Contains(answer, text) {
			t.Errorf("got %s, want %s and %q", answer, code, text)
		}
	}
	conn := platformtest.Must(running.NATS.Connect())(t)
	defer conn.Close()
	publisher := platformtest.Must(events.NewClient(conn, "test"))(t)
	publish := func() error {
		_, err := publisher.Apply(t.Context(), "shop", []byte("{}"))
		return err
	}
	expect(send(http.MethodPost, secrets, secret("before")), "201", "")

	full.Store(true)
	platformtest.Eventually(t, "a publish to be refused", func() bool { return publish() != nil })
	expect(publish().Error(), "", cause)
	expect(send(http.MethodPost, secrets, secret("refused")), "507", cause)
	expect(send(http.MethodPost, "/claims/shop", "{}"), "507", cause)
	expect(send(http.MethodGet, secrets+"/before", ""), "200", "")

	full.Store(false)
	platformtest.Eventually(t, "a publish to be taken", func() bool { return publish() == nil })
	expect(send(http.MethodPost, secrets, secret("after")), "201", "")
	expect(send(http.MethodGet, secrets+"/refused", ""), "404", "")
}

func TestAStartOnAFullDiskSaysSo(t *testing.T) {
	var full atomic.Bool
	full.Store(true)
	running, err := Start(t.Context(), diskOf(t, &full))
	if err == nil {
		err = errors.Join(errors.New("it started"), running.Stop())
	}
	if !strings.Contains(err.Error(), cause) {
		t.Errorf("got %v, want the cause", err)
	}
}

func TestAFullDiskIsNamedEvenWhereTheAuditLogIsWrittenFirst(t *testing.T) {
	var free atomic.Uint64
	free.Store(diskReserve)
	config := diskOf(t, new(atomic.Bool))
	config.freeSpace = func(string) (uint64, error) { return free.Load(), nil }
	defer platformtest.Must(Start(t.Context(), config))(t).Stop() //nolint:errcheck // the test has ended
	send := callerOf(t, config)
	send(http.MethodPost, secrets, secret("before"))
	free.Store(0)
	platformtest.Eventually(t, "the cause", func() bool { return strings.Contains(send(http.MethodGet, secrets+"/before", ""), cause) })
	free.Store(diskReserve)
	platformtest.Eventually(t, "a read", func() bool { return strings.HasPrefix(send(http.MethodGet, secrets+"/before", ""), "200") })
}
