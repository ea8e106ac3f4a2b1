package functions

import (
	"context"
	"errors"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	function "github.com/crossplane/function-sdk-go"
	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	"github.com/crossplane/function-sdk-go/proto/v1beta1"
	"google.golang.org/grpc"

	"github.com/kedge/kedge/internal/composer"
	"github.com/kedge/kedge/internal/telemetry"
)

func TestCallAtAnAddress(t *testing.T) {
	const traceID = "0af7651916cd43dd8448eb211c80319c"
	p := pool(t, patient, Command{Name: "f", Args: []string{"never-started"}})
	f := composer.Function{Name: "f", Address: serve(t, puppet{}, function.Insecure(true))}
	for range 2 * failuresUntilDown {
		_, err := order(t.Context(), p, f, "refuse")
		wantError(t, err, "Unknown: no")
	}
	_, err := order(t.Context(), p, f, "flood")
	wantError(t, err, "larger than max")
	got := must(order(telemetry.WithParent(t.Context(), "00-"+traceID+"-b7ad6b7169203331-01"), p, f, ""))
	if !strings.Contains(got["trace"].(string), traceID) {
		t.Errorf("the function saw the trace %q", got["trace"])
	}
	_, err = order(t.Context(), p, composer.Function{Name: "other"}, "")
	wantError(t, err, "no command names it")
}

func TestMutualTLS(t *testing.T) {
	own, other, folder := must(newCertificates(time.Now())), must(newCertificates(time.Now())), t.TempDir()
	for name, content := range own {
		if err := os.WriteFile(filepath.Join(folder, name), content, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	p, address := pool(t, patient), serve(t, puppet{}, function.MTLSCertificates(folder))
	for name, c := range map[string]struct {
		tls  map[string][]byte
		want string
	}{
		"plaintext":         {nil, "cannot be reached"},
		"an empty Secret":   {map[string][]byte{}, "ca.crt"},
		"another's key":     {map[string][]byte{authorityFile: own[authorityFile], certificateFile: own[certificateFile], keyFile: other[keyFile]}, "tls.key"},
		"an unknown server": {other, "certificate"},
		"an unknown client": {map[string][]byte{authorityFile: own[authorityFile], certificateFile: other[certificateFile], keyFile: other[keyFile]}, "cannot be reached"},
	} {
		t.Run(name, func(t *testing.T) {
			f := composer.Function{Address: address, TLS: c.tls}
			_, err := order(t.Context(), p, f, "")
			wantError(t, err, c.want)
			wantError(t, p.Probe(t.Context(), f), c.want)
		})
	}
	rotated := composer.Function{Address: address, TLS: own}
	if _, err := order(t.Context(), p, rotated, ""); err != nil || p.Probe(t.Context(), rotated) != nil {
		t.Errorf("with the right certificates: %v", err)
	}
}

func TestAFunctionThatKnowsOnlyV1beta1(t *testing.T) {
	listener, server := must(net.Listen("tcp", "127.0.0.1:0")), grpc.NewServer()
	v1beta1.RegisterFunctionRunnerServiceServer(server, function.ServeBeta(puppet{}))
	go func() { _ = server.Serve(listener) }()
	defer server.Stop()
	p := pool(t, patient)
	for range 2 {
		if got, err := order(t.Context(), p, composer.Function{Address: listener.Addr().String()}, ""); got["pid"] == nil {
			t.Errorf("got %v, %v", got, err)
		}
	}
}

func TestAHungFunctionHoldsFewCallers(t *testing.T) {
	hanging, timing := make(chan struct{}), patient
	timing.queue = 10 * time.Millisecond
	p := pool(t, timing)
	hung := composer.Function{Address: serve(t, puppet{hanging: hanging}, function.Insecure(true))}
	ctx, release := context.WithCancel(t.Context())
	var calls sync.WaitGroup
	for range maxCalls {
		calls.Go(func() { _, _ = order(ctx, p, hung, "hang") })
		<-hanging
	}
	if _, err := order(ctx, p, hung, ""); !errors.Is(err, errBusy) {
		t.Errorf("one more call: %v", err)
	}
	if _, err := order(ctx, p, composer.Function{Address: serve(t, puppet{}, function.Insecure(true))}, ""); err != nil {
		t.Errorf("another function: %v", err)
	}
	release()
	calls.Wait()
	if _, err := order(t.Context(), p, hung, ""); err != nil {
		t.Errorf("once the callers have given up: %v", err)
	}
}

func TestAFunctionThatIsDownIsLeftAlone(t *testing.T) {
	timing := patient
	timing.rest = time.Hour
	g, calls := newGuard(timing, func() { t.Error("it is not hung") }), 0
	client := must(dial(must(freeAddress(t.Context())), nil, time.Minute))
	defer client.close()
	for range 100 {
		_, err := g.do(t.Context(), func() (*fnv1.RunFunctionResponse, error) {
			calls++
			return client.call(t.Context(), &fnv1.RunFunctionRequest{})
		})
		wantError(t, err, "cannot be reached")
	}
	if calls != failuresUntilDown {
		t.Errorf("it was called %d times", calls)
	}
}
