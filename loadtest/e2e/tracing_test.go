package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	"github.com/nats-io/nats.go"
	tracev1 "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/grpc"
	"google.golang.org/protobuf/proto"

	"github.com/kedge/kedge/events"
	"github.com/kedge/kedge/internal/drift"
	"github.com/kedge/kedge/internal/insight"
	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/internal/sandbox"
)

const publishersTrace, publishersSpan = "4bf92f3577b34da6a3ce929d0e0e4736", "00f067aa0ba902b7"

// publishTraced publishes a bare manifest under the publisher's span, and returns once it is
// accepted or rejected. The flags say whether the publisher sampled that.
func (u *user) publishTraced(manifest, flags string) events.Outcome {
	u.t.Helper()
	conn, message := u.nats(), nats.NewMsg(events.ClaimSubject("default"))
	outcomes := must(conn.SubscribeSync(events.AllOutcomes))
	message.Data = []byte(manifest)
	message.Header.Set("traceparent", "00-"+publishersTrace+"-"+publishersSpan+"-"+flags)
	must(conn.RequestMsg(message, patience))
	for {
		if outcome := must(events.ParseOutcome(must(outcomes.NextMsg(patience)).Data)); outcome.Type == events.Accepted || outcome.Type == events.Rejected {
			return outcome
		}
	}
}

func (u *user) publishOrders(flags string) {
	u.t.Helper()
	expectText(u.t, u.publishTraced(example("claim"), flags).Traceparent, publishersTrace)
}

// newCollector returns the address of an OTLP/HTTP receiver.
func newCollector(t *testing.T, take func(*tracev1.ResourceSpans) error) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// An export request is laid out as this is.
		var exported tracev1.TracesData
		body, err := io.ReadAll(r.Body)
		if err == nil {
			err = proto.Unmarshal(body, &exported)
		}
		for _, spans := range exported.GetResourceSpans() {
			if err == nil {
				err = take(spans)
			}
		}
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
		}
	}))
	t.Cleanup(server.Close)
	return server.URL
}

// awaitChain waits until every span of a trace leads up to root, and the last of the names has the
// others above it, in that order. It returns that span's line of descent.
func awaitChain(t *testing.T, source string, read func(string) (insight.Trace, error), id, root string, names ...string) (line []insight.Span) {
	t.Helper()
	eventually(t, fmt.Sprint(names, " in ", source), func() error {
		trace, err := read(id)
		if err != nil {
			return err
		}
		byID, all := map[string]insight.Span{}, ""
		for _, span := range trace.Spans {
			byID[span.ID], all = span, all+"\n"+span.Name
		}
		line = nil
		for _, span := range trace.Spans {
			if _, known := byID[span.Parent]; !known && span.Parent != root {
				return fmt.Errorf("%s has lost its parent", span.Name)
			}
			if span.Name == names[len(names)-1] {
				for line = nil; span.ID != ""; span = byID[span.Parent] {
					line = slices.Insert(line, 0, span)
				}
			}
		}
		missing := names
		for _, span := range line {
			if len(missing) > 0 && span.Name == missing[0] {
				missing = missing[1:]
			}
		}
		if len(missing) > 0 {
			return fmt.Errorf("no chain has %q; the spans are:%s", missing[0], all)
		}
		return nil
	})
	return line
}

func (u *user) storedTrace(id string) (insight.Trace, error) { return u.api.Trace(u.t.Context(), id) }

// keptPass waits for a kept pass over an object, and returns its span.
func (u *user) keptPass(name, what string, match func(insight.Reconcile, insight.Span) bool) (found insight.Span) {
	u.t.Helper()
	eventually(u.t, what, func() error {
		passes := must(u.api.Reconciles(u.t.Context(), u.ref(name)))
		for _, pass := range passes {
			for _, found = range must(u.storedTrace(pass.TraceID)).Spans {
				if found.ID == pass.SpanID && match(pass, found) {
					return nil
				}
			}
		}
		return fmt.Errorf("the passes are %+v", passes)
	})
	return found
}

func TestTheBuiltInStoreHasWhatHappenedWhileTheCollectorHangs(t *testing.T) {
	t.Parallel()
	hanging := must(net.Listen("tcp", anyPort))
	defer hanging.Close()
	c := newCloud(t, sandbox.Options{ProvisionTime: 2 * time.Second})
	p := startProcess(t, self(), []string{
		"OTEL_EXPORTER_OTLP_ENDPOINT=http://" + hanging.Addr().String(), "OTEL_BSP_SCHEDULE_DELAY=50", "OTEL_BSP_EXPORT_TIMEOUT=100", "OTEL_TRACES_SAMPLER=parentbased_always_off",
	}, "--clouds", "aws", "--sweep-interval", "10000h", "--healthy-sweep-interval", "10000h")
	p.apply(account(c.url), c.feed(), example("definition"), example("composition"), group("web"))
	groupID := p.externalName(web)
	eventually(t, "a revision", func() error { return equal(p.run("get", "compositionrevisions", "-o", "name") != "", true) })
	p.publishOrders("00")
	p.settled(orders)

	for _, last := range []string{"queued", "diff", "rds/CreateDBInstance"} {
		awaitChain(t, "the store", p.storedTrace, publishersTrace, publishersSpan, "receive claim", last)
	}
	expectText(t, p.run("trace", strings.ToUpper(publishersTrace)), "step ", "executor-aws", "rds/CreateDBInstance (request ")
	expectText(t, p.fails("trace", publishersTrace[:8]), "32 hexadecimal digits")
	instance := p.only("instance.rds", ofOrders)
	create := p.keptPass(instance, "the create", func(pass insight.Reconcile, _ insight.Span) bool {
		return pass.Summary == "create" && pass.TraceID == publishersTrace
	})
	// It has a parent too if something else woke the object meanwhile.
	p.keptPass(instance, "a poll", func(_ insight.Reconcile, span insight.Span) bool {
		return slices.Contains(span.Links, insight.SpanLink{TraceID: publishersTrace, SpanID: create.ID})
	})

	c.openSSH(groupID)
	record := p.drift(web, 1, drift.Repaired)
	awaitChain(t, "the store", p.storedTrace, record.TraceID, "", "audit event AuthorizeSecurityGroupIngress", "reconcile SecurityGroup", "ec2/RevokeSecurityGroupIngress")
	p.keptPass(web, "the repair", func(pass insight.Reconcile, _ insight.Span) bool { return pass.Summary == "update ingress" })
	expect(t, "the object's trace", object.String(p.settled(web), "status", "traceId"), record.TraceID)
	expect(t, "its detail's", must(p.api.Detail(t.Context(), p.ref(web))).TraceID, record.TraceID)
	expectText(t, p.log.String(), `fields=[ingress] trace=`+record.TraceID)

	exported := p.run("get", "securitygroup", "web", "-o", "yaml")
	expectText(t, exported, "traceId: "+record.TraceID)
	before := p.get(web).GetResourceVersion()
	for _, command := range []string{"validate", "diff"} {
		if output, ok := p.try(exported, command, "-f", "-"); !ok || strings.Contains(output, "traceId") {
			t.Errorf("%s of an export gave:\n%s", command, output)
		}
	}
	p.apply(group("web"))
	expect(t, "the version after an apply", p.get(web).GetResourceVersion(), before)
	p.apply(exported)
	expect(t, "the generation after applying an export", p.get(web).GetGeneration(), 1)

	p.apply(strings.Replace(example("composition"), "db.t4g.small", "db.t4g.medium", 1))
	p.keptPass(p.only("xdatabase", ofOrders), "the Composition's edit", func(pass insight.Reconcile, span insight.Span) bool {
		return span.Parent == "" && slices.ContainsFunc(span.Links, func(link insight.SpanLink) bool {
			linked, err := p.storedTrace(link.TraceID)
			return err == nil && linked.Spans[0].Name == "patch Composition" && strings.Contains(p.run("trace", pass.TraceID), "(after trace "+link.TraceID+")")
		})
	})

	_, err := p.storedTrace(strings.Repeat("1", 32))
	expectText(t, fmt.Sprint(err), "is not kept")
	expect(t, "complaints about the collector", strings.Count(p.log.String(), "traces export"), 1)
}

// quotingFunction fails with the credentials that it was given.
type quotingFunction struct {
	fnv1.UnimplementedFunctionRunnerServiceServer
}

func (quotingFunction) RunFunction(_ context.Context, request *fnv1.RunFunctionRequest) (*fnv1.RunFunctionResponse, error) {
	return nil, fmt.Errorf("cannot log in with %s", request.GetCredentials()["login"].GetCredentialData().GetData()["password"])
}

func TestAPlantedPasswordIsInNoSpanAndNoLogLine(t *testing.T) {
	t.Parallel()
	const password = "marker-PASSWORD-value"
	var exported, ids buffer
	collector := newCollector(t, func(spans *tracev1.ResourceSpans) error {
		for _, scope := range spans.GetScopeSpans() {
			for _, span := range scope.GetSpans() {
				fmt.Fprintf(&ids, "%x\n", span.GetTraceId())
			}
		}
		_, err := exported.Write(must(proto.Marshal(spans)))
		return err
	})
	function, listener := grpc.NewServer(), must(net.Listen("tcp", anyPort))
	fnv1.RegisterFunctionRunnerServiceServer(function, quotingFunction{})
	go func() { _ = function.Serve(listener) }()
	defer function.Stop()
	c := newCloud(t, sandbox.Options{})
	c.refuse("CreateDBInstance", http.StatusBadRequest, "InvalidParameterValue", func(r *http.Request) string {
		return "Bad password " + r.PostFormValue("MasterUserPassword") + " from " + secretKey
	})
	p := startProcess(t, self(), []string{"OTEL_EXPORTER_OTLP_ENDPOINT=" + collector, "OTEL_BSP_SCHEDULE_DELAY=50"}, "--clouds", "aws", "--log-level", "debug")

	platform := strings.NewReplacer(
		"  name: function-greet\n", "  name: function-greet\n  annotations: {kedge.io/address: '"+listener.Addr().String()+"'}\n",
		"functionRef: {name: function-greet}", "functionRef: {name: function-greet}\n      credentials: [{name: login, source: Secret, secretRef: {namespace: default, name: password}}]",
	).Replace(greetingExample("platform"))
	p.apply(account(c.url), secret("password", password), managed("rds", "Instance", "name: db", withPassword+"}"), platform, greetingExample("greeting"), example("definition"))
	failures := map[string]string{"instance/db": "Bad password [redacted] from [redacted]", "greeting/default/first": "cannot log in with (secret)"}
	for name, text := range failures {
		p.keptPass(name, "the failure of "+name, func(pass insight.Reconcile, _ insight.Span) bool { return strings.Contains(pass.Error, text) })
	}
	mistaken := strings.Replace(example("claim"), "size: small", "size: "+password, 1)
	expectText(t, p.publishTraced(mistaken, "01").Message, "spec.size")
	p.publishTraced(strings.Replace(example("claim"), "size: small", password+": small", 1), "01")
	if output, ok := p.try(mistaken, "apply", "-f", "-"); ok {
		t.Fatal(output)
	}

	wanted := []string{failures["instance/db"], failures["greeting/default/first"], "rejected; ", "patch Database", "step greet", "RunFunction"}
	shown := map[string]string{}
	eventually(t, "the spans, exported and stored", func() error {
		shown["exported spans"], shown["stored spans"] = exported.String(), ""
		for _, id := range slices.Compact(slices.Sorted(strings.FieldsSeq(ids.String()))) {
			trace, err := p.storedTrace(id)
			if err != nil {
				return err
			}
			shown["stored spans"] += string(must(json.Marshal(trace)))
		}
		for where, text := range shown {
			if at := slices.IndexFunc(wanted, func(part string) bool { return !strings.Contains(text, part) }); at >= 0 {
				return fmt.Errorf("the %s lack %q", where, wanted[at])
			}
		}
		return nil
	})
	shown["log"], shown["file"] = p.log.String(), string(must(os.ReadFile(filepath.Join(p.dir, "traces.db"))))
	for where, text := range shown {
		// "bWFya2Vy" is how "marker" begins in base64.
		if strings.Contains(text, "marker-") || strings.Contains(text, "bWFya2Vy") {
			t.Errorf("a secret is in the %s", where)
		}
	}
}

func TestSweepsThatFindNothingAreNotKept(t *testing.T) {
	s, c := startOnSandbox(t, sandbox.Options{})
	s.apply(group("web"))
	id := s.externalName(web)
	s.afterSweeps("SecurityGroup")
	var quiet []string
	for _, span := range s.spans.Ended() {
		if span.Name() == "sweep SecurityGroup" {
			quiet = append(quiet, span.SpanContext().TraceID().String())
		}
	}
	c.openSSH(id)
	awaitChain(t, "the store", s.storedTrace, s.drift(web, 1, drift.Repaired).TraceID, "", "sweep SecurityGroup", "reconcile SecurityGroup", "ec2/RevokeSecurityGroupIngress")
	_, err := s.storedTrace(quiet[len(quiet)-1])
	expectText(t, fmt.Sprint(err), "is not kept")

	s.restart()
	s.keptPass(web, "the repair, after a restart", func(pass insight.Reconcile, _ insight.Span) bool { return pass.Summary == "update ingress" })
}
