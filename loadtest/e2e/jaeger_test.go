//go:build conformance

package e2e

import (
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	commonv1 "go.opentelemetry.io/proto/otlp/common/v1"
	tracev1 "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/types/known/emptypb"

	"github.com/kedge/kedge/internal/drift"
	"github.com/kedge/kedge/internal/insight"
	"github.com/kedge/kedge/internal/sandbox"
)

func TestJaegerHasConnectedTracesFromSeparateProcesses(t *testing.T) {
	t.Parallel()
	j, c := startJaeger(t), newCloud(t, sandbox.Options{ProvisionTime: time.Second})
	environment := []string{"OTEL_EXPORTER_OTLP_ENDPOINT=" + newCollector(t, j.relay), "OTEL_BSP_SCHEDULE_DELAY=100"}
	front := startProcess(t, self(), environment, "--roles", "intake", "--clouds", "aws", "--console-listen", "off")
	bus := front.natsContext()
	for _, role := range []string{"composer", "executor", "watcher"} {
		var log buffer
		child := kedge(self(), environment, "serve", "--roles", role, "--clouds", "aws", "--data-dir", t.TempDir(), "--sweep-interval", "10000h", "--healthy-sweep-interval", "10000h",
			"--key-file", filepath.Join(front.dir, "key"), "--nats", strings.Replace(bus.URL, "://", "://"+bus.User+":"+bus.Password+"@", 1))
		runBeside(t, child, &log)
		eventually(t, "the "+role, func() error { return equal(strings.Contains(log.String(), "msg=ready"), true) })
	}
	front.apply(account(c.url), c.feed(), example("definition"), example("composition"), group("web"))
	groupID := front.externalName(web)
	// A role that takes over a shard later finds its objects with no wake-up to say why.
	front.apply(strings.ReplaceAll(example("claim"), "orders", "first"))
	front.settled("database/default/first")

	front.publishOrders("01")
	front.settled(orders)
	c.openSSH(groupID)
	repaired := front.drift(web, 1, drift.Repaired).TraceID

	for source, read := range map[string]func(string) (insight.Trace, error){
		"Jaeger": j.trace, "the built-in store": func(id string) (insight.Trace, error) { return front.api.Trace(t.Context(), id) },
	} {
		created := awaitChain(t, source, read, publishersTrace, publishersSpan,
			"receive claim", "compose Database", "compose XDatabase", "reconcile SecurityGroup", "ec2/CreateSecurityGroup")
		awaitChain(t, source, read, publishersTrace, publishersSpan, "receive claim", "reconcile Instance", "rds/CreateDBInstance")
		repair := awaitChain(t, source, read, repaired, "", "audit event AuthorizeSecurityGroupIngress", "reconcile SecurityGroup", "ec2/RevokeSecurityGroupIngress")
		for _, call := range []insight.Span{created[len(created)-1], repair[len(repair)-1]} {
			if call.Attributes["aws.request_id"] == "" {
				t.Errorf("%s has no request id for %s", source, call.Name)
			}
		}
		replicas := map[string]bool{}
		for _, span := range slices.Concat(created, repair) {
			replicas[span.Attributes["kedge.replica"]] = true
		}
		delete(replicas, "")
		expect(t, "processes in "+source, len(replicas), 4)
	}
}

// runBeside runs a program until the test ends.
func runBeside(t *testing.T, child *exec.Cmd, log *buffer) {
	child.Stderr = log
	if err := child.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_, _ = child.Process.Kill(), child.Wait()
		if t.Failed() {
			t.Logf("%s:\n%s", filepath.Base(child.Path), log)
		}
	})
}

// jaeger is a real Jaeger. Release 1.31 has no OTLP receiver, so relay gives its own collector API
// what kedge has exported: the same ids, parents, links, times, attributes and status.
type jaeger struct {
	t         *testing.T
	query     string
	collector *grpc.ClientConn
}

func startJaeger(t *testing.T) *jaeger {
	var args []string
	for _, flag := range []string{
		"admin.http.host-port", "collector.http-server.host-port", "http-server.host-port",
		"processor.jaeger-binary.server-host-port", "processor.jaeger-compact.server-host-port", "processor.zipkin-compact.server-host-port",
	} {
		args = append(args, "--"+flag+"="+anyPort)
	}
	var listeners []net.Listener
	for _, flag := range []string{"collector.grpc-server.host-port", "query.http-server.host-port", "query.grpc-server.host-port"} {
		listener := must(net.Listen("tcp", anyPort))
		listeners, args = append(listeners, listener), append(args, "--"+flag+"="+listener.Addr().String())
	}
	collector, query := listeners[0].Addr().String(), listeners[1].Addr().String()
	for _, listener := range listeners {
		listener.Close()
	}
	child := exec.Command("jaeger-all-in-one", append(args, "--reporter.grpc.host-port="+collector)...)
	// It would otherwise trace itself, to a fixed port.
	child.Env = append(os.Environ(), "JAEGER_DISABLED=true", "SPAN_STORAGE_TYPE=memory")
	runBeside(t, child, &buffer{})
	j := &jaeger{t: t, query: "http://" + query, collector: must(grpc.NewClient(collector, grpc.WithTransportCredentials(insecure.NewCredentials()), grpc.WithNoProxy()))}
	t.Cleanup(func() { j.collector.Close() })
	eventually(t, "Jaeger", func() error { return j.get("/api/services", &struct{}{}) })
	return j
}

// wire is a protobuf message. The field numbers here are those of Jaeger's api_v2 model.
type wire []byte

func (w wire) bytes(field protowire.Number, value []byte) wire {
	return protowire.AppendBytes(protowire.AppendTag(w, field, protowire.BytesType), value)
}

func (w wire) number(field protowire.Number, value uint64) wire {
	return protowire.AppendVarint(protowire.AppendTag(w, field, protowire.VarintType), value)
}

func (w wire) nanoseconds(field protowire.Number, value uint64) wire {
	return w.bytes(field, wire{}.number(1, value/1e9).number(2, value%1e9))
}

func (w wire) tag(field protowire.Number, key, value string) wire {
	return w.bytes(field, wire{}.bytes(1, []byte(key)).bytes(3, []byte(value)))
}

func plainValue(value *commonv1.AnyValue) string {
	switch value.GetValue().(type) {
	case *commonv1.AnyValue_BoolValue:
		return fmt.Sprint(value.GetBoolValue())
	case *commonv1.AnyValue_IntValue:
		return fmt.Sprint(value.GetIntValue())
	case *commonv1.AnyValue_ArrayValue:
		var items []string
		for _, item := range value.GetArrayValue().GetValues() {
			items = append(items, plainValue(item))
		}
		return strings.Join(items, ", ")
	}
	return value.GetStringValue()
}

func jaegerSpan(span *tracev1.Span) wire {
	const childOf, followsFrom = 0, 1
	out := wire{}.bytes(1, span.GetTraceId()).bytes(2, span.GetSpanId()).bytes(3, []byte(span.GetName())).
		nanoseconds(6, span.GetStartTimeUnixNano()).nanoseconds(7, span.GetEndTimeUnixNano()-span.GetStartTimeUnixNano()).
		tag(8, "span.kind", strings.ToLower(strings.TrimPrefix(span.GetKind().String(), "SPAN_KIND_")))
	if len(span.GetParentSpanId()) > 0 {
		out = out.bytes(4, wire{}.bytes(1, span.GetTraceId()).bytes(2, span.GetParentSpanId()).number(3, childOf))
	}
	for _, link := range span.GetLinks() {
		out = out.bytes(4, wire{}.bytes(1, link.GetTraceId()).bytes(2, link.GetSpanId()).number(3, followsFrom))
	}
	for _, pair := range span.GetAttributes() {
		out = out.tag(8, pair.GetKey(), plainValue(pair.GetValue()))
	}
	if status := span.GetStatus(); status.GetCode() == tracev1.Status_STATUS_CODE_ERROR {
		out = out.tag(8, "error", "true").tag(8, "otel.status_description", status.GetMessage())
	}
	return out
}

func (j *jaeger) relay(exported *tracev1.ResourceSpans) error {
	var batch, process wire
	for _, pair := range exported.GetResource().GetAttributes() {
		if pair.GetKey() == "service.name" {
			process = process.bytes(1, []byte(plainValue(pair.GetValue())))
		} else {
			process = process.tag(2, pair.GetKey(), plainValue(pair.GetValue()))
		}
	}
	for _, scope := range exported.GetScopeSpans() {
		for _, span := range scope.GetSpans() {
			batch = batch.bytes(1, jaegerSpan(span))
		}
	}
	request := &emptypb.Empty{}
	request.ProtoReflect().SetUnknown([]byte(wire{}.bytes(1, batch.bytes(2, process))))
	return j.collector.Invoke(j.t.Context(), "/jaeger.api_v2.CollectorService/PostSpans", request, &emptypb.Empty{}, grpc.WaitForReady(true))
}

func (j *jaeger) get(path string, into any) error {
	response, err := http.Get(j.query + path)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("%s gave %s", path, response.Status)
	}
	return json.NewDecoder(response.Body).Decode(into)
}

// trace asks Jaeger's query API.
func (j *jaeger) trace(id string) (found insight.Trace, err error) {
	var answer struct {
		Data []struct {
			Spans []struct {
				SpanID, OperationName string
				References            []struct{ RefType, SpanID string }
				Tags                  []struct {
					Key   string
					Value any
				}
			}
		}
	}
	err = j.get("/api/traces/"+id, &answer)
	for _, one := range answer.Data {
		for _, stored := range one.Spans {
			span := insight.Span{ID: stored.SpanID, Name: stored.OperationName, Attributes: map[string]string{}}
			for _, reference := range stored.References {
				if reference.RefType == "CHILD_OF" {
					span.Parent = reference.SpanID
				}
			}
			for _, tag := range stored.Tags {
				span.Attributes[tag.Key] = fmt.Sprint(tag.Value)
			}
			found.Spans = append(found.Spans, span)
		}
	}
	return found, err
}
