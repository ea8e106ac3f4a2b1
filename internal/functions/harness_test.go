package functions

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"strings"
	"testing"
	"time"

	function "github.com/crossplane/function-sdk-go"
	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	"google.golang.org/grpc/metadata"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/kedge/kedge/internal/composer"
)

const secret = "hunter2"

var patient = timing{call: time.Minute, start: time.Minute, queue: time.Minute, rest: 10 * time.Millisecond}

// TestMain lets the test binary act as a function's command, or as a kedge that runs one.
func TestMain(m *testing.M) {
	switch append(os.Args, "")[1] {
	case "serve":
		flags := flag.NewFlagSet("serve", flag.ExitOnError)
		address := flags.String("address", "", "")
		_ = flags.Parse(os.Args[2:])
		log.Fatal(function.Serve(puppet{}, function.Listen("tcp", *address), function.WithMetricsServer(""),
			function.MTLSCertificates(os.Getenv("TLS_SERVER_CERTS_DIR"))))
	case "supervise":
		fields, err := order(context.Background(), NewPool([]Command{self()}, nil), local, "")
		fmt.Println(fields["pid"], err)
		time.Sleep(time.Minute)
	default:
		os.Exit(m.Run())
	}
}

var local = composer.Function{Name: "puppet"}

func self(args ...string) Command {
	return Command{Name: local.Name, Args: append([]string{must(os.Executable()), "serve"}, args...)}
}

// puppet does what the request's tag says, and describes itself in the context.
type puppet struct {
	fnv1.UnimplementedFunctionRunnerServiceServer
	hanging chan<- struct{}
}

func (p puppet) RunFunction(ctx context.Context, request *fnv1.RunFunctionRequest) (*fnv1.RunFunctionResponse, error) {
	switch request.GetMeta().GetTag() {
	case "crash":
		log.Fatal(secret)
	case "refuse":
		return nil, errors.New("no")
	case "flood":
		return &fnv1.RunFunctionResponse{Meta: &fnv1.ResponseMeta{Tag: strings.Repeat("x", maxMessageBytes)}}, nil
	case "hang":
		if p.hanging != nil {
			p.hanging <- struct{}{}
		}
		<-ctx.Done()
		return nil, ctx.Err()
	}
	described, err := structpb.NewStruct(map[string]any{
		"pid": fmt.Sprint(os.Getpid()), "environment": strings.Join(os.Environ(), " "), "home": os.Getenv("HOME"),
		"trace": strings.Join(metadata.ValueFromIncomingContext(ctx, "traceparent"), ""),
	})
	return &fnv1.RunFunctionResponse{Context: described}, err
}

func order(ctx context.Context, pool *Pool, f composer.Function, tag string) (map[string]any, error) {
	response, err := pool.Call(ctx, f, &fnv1.RunFunctionRequest{Meta: &fnv1.RequestMeta{Tag: tag}})
	return response.GetContext().AsMap(), err
}

// serve runs a function until the tests end, since the SDK has no way to stop one.
func serve(t *testing.T, p puppet, credentials function.ServeOption) string {
	address := must(freeAddress(t.Context()))
	go func() {
		_ = function.Serve(p, function.Listen("tcp", address), function.WithMetricsServer(""), credentials)
	}()
	if err := (&process{address: address}).awaitListening(t.Context(), time.Minute); err != nil {
		t.Fatal(err)
	}
	return address
}

func pool(t *testing.T, timing timing, commands ...Command) *Pool {
	p := newPool(commands, nil, timing)
	t.Cleanup(p.Close)
	return p
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func wantError(t *testing.T, err error, fragment string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), fragment) || strings.Contains(err.Error(), secret) {
		t.Errorf("got %v, want no secret, and %q", err, fragment)
	}
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("gave up waiting for " + what)
		}
	}
}
