//go:build conformance

package gcp

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path"
	"strings"
	"testing"

	"cloud.google.com/go/pubsub/v2/apiv1/pubsubpb"
	"cloud.google.com/go/pubsub/v2/pstest"
	"github.com/fsouza/fake-gcs-server/fakestorage"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

	"github.com/kedge/kedge/executors"
	sandbox "github.com/kedge/kedge/internal/sandbox/gcp"
	"github.com/kedge/kedge/internal/sandbox/meter"
	"github.com/kedge/kedge/loadtest/internal/suite"
)

// accountOn serves one API from an emulator, and tokens from a sandbox.
func accountOn(t *testing.T, prefix string, emulator http.Handler, grpcAddress string) suite.Account {
	g, routes := openSandbox(t, meter.Config{}), http.NewServeMux()
	routes.Handle("/token", g)
	routes.Handle(prefix, emulator)
	server := httptest.NewServer(routes)
	t.Cleanup(server.Close)
	g.account.Config = fmt.Sprintf("{projectID: %s, endpoint: {url: %q, pubsub: %q}}", sandbox.Project, server.URL, grpcAddress)
	return g.account
}

// fake-gcs-server keeps no labels or settings but versioning, so it cannot run the whole suite.
func TestBucketOnFakeGCS(t *testing.T) {
	t.Parallel()
	fake := suite.Must(fakestorage.NewServerWithOptions(fakestorage.Options{NoListener: true}))
	k := suite.Start(t, cloud, accountOn(t, "/storage/", fake.HTTPHandler(), ""))
	var kind executors.Kind
	for _, kind = range k.Provider.Kinds {
		if kind.Schema.Kind == "Bucket" {
			break
		}
	}
	ctx, client := t.Context(), k.Meddler.Client("")
	r := executors.Resource[executors.Fields]{ID: "buckets/assets", Want: executors.Fields{"versioning": map[string]any{"enabled": true}, "forceDestroy": true}}
	suite.Must(kind.Create(ctx, client, r))
	listed := suite.Must(kind.List(ctx, client, []executors.Resource[executors.Fields]{r}))
	if found := suite.Must(kind.Read(ctx, client, r)); fmt.Sprint(found.State["versioning"]) != "map[enabled:true]" || len(listed) != 1 {
		t.Fatalf("it read %+v, and listed %+v", found, listed)
	}
	r.Want["versioning"] = map[string]any{"enabled": false}
	if err := kind.Update(ctx, client, r, listed[0].State, []string{"versioning"}); err != nil {
		t.Fatal(err)
	}
	if found := suite.Must(kind.Read(ctx, client, r)); strings.Contains(fmt.Sprint(found.State["versioning"]), "true") {
		t.Errorf("versioning is still on: %v", found.State)
	}
	fake.CreateObject(fakestorage.Object{ObjectAttrs: fakestorage.ObjectAttrs{BucketName: "assets", Name: "a/b"}})
	if err := kind.Delete(ctx, client, r, nil); err != nil || suite.Must(kind.Read(ctx, client, r)) != nil {
		t.Errorf("the bucket is still there: %v", err)
	}
}

// rpc returns a call that reads its request from JSON.
func rpc[In, Out proto.Message](in In, serve func(context.Context, In) (Out, error)) func([]byte) (proto.Message, error) {
	return func(body []byte) (proto.Message, error) {
		given := in.ProtoReflect().New().Interface()
		if len(body) > 0 {
			if err := protojson.Unmarshal(body, given); err != nil {
				return nil, err
			}
		}
		proto.Merge(in, given)
		return serve(context.Background(), in)
	}
}

// overREST puts Pub/Sub's REST interface in front of pstest, which has only gRPC.
func overREST(fake *pstest.GServer) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		name := strings.TrimPrefix(r.URL.Path, "/pubsub/v1/")
		route := r.Method + " " + path.Base(path.Dir(name))
		if strings.Count(name, "/") == 2 {
			route = "LIST " + path.Base(name)
		}
		answer, err := map[string]func([]byte) (proto.Message, error){
			"PUT topics":           rpc(&pubsubpb.Topic{Name: name}, fake.CreateTopic),
			"GET topics":           rpc(&pubsubpb.GetTopicRequest{Topic: name}, fake.GetTopic),
			"LIST topics":          rpc(&pubsubpb.ListTopicsRequest{Project: path.Dir(name)}, fake.ListTopics),
			"PATCH topics":         rpc(&pubsubpb.UpdateTopicRequest{Topic: &pubsubpb.Topic{Name: name}}, fake.UpdateTopic),
			"DELETE topics":        rpc(&pubsubpb.DeleteTopicRequest{Topic: name}, fake.DeleteTopic),
			"PUT subscriptions":    rpc(&pubsubpb.Subscription{Name: name}, fake.CreateSubscription),
			"GET subscriptions":    rpc(&pubsubpb.GetSubscriptionRequest{Subscription: name}, fake.GetSubscription),
			"LIST subscriptions":   rpc(&pubsubpb.ListSubscriptionsRequest{Project: path.Dir(name)}, fake.ListSubscriptions),
			"PATCH subscriptions":  rpc(&pubsubpb.UpdateSubscriptionRequest{Subscription: &pubsubpb.Subscription{Name: name}}, fake.UpdateSubscription),
			"DELETE subscriptions": rpc(&pubsubpb.DeleteSubscriptionRequest{Subscription: name}, fake.DeleteSubscription),
		}[route](suite.Must(io.ReadAll(r.Body)))
		if err != nil {
			w.WriteHeader(map[bool]int{true: http.StatusNotFound, false: http.StatusBadRequest}[status.Code(err) == codes.NotFound])
			_, _ = fmt.Fprintf(w, `{"error": {"message": %q}}`, err)
			return
		}
		_, _ = w.Write(suite.Must(protojson.Marshal(answer)))
	}
}

func openPSTest(t *testing.T) (*pstest.Server, suite.Account) {
	fake := pstest.NewServerWithAddress("127.0.0.1:0")
	t.Cleanup(func() { _ = fake.Close() })
	return fake, accountOn(t, "/pubsub/", overREST(&fake.GServer), fake.Addr)
}

func TestSuiteOnPSTest(t *testing.T) {
	t.Parallel()
	cloud.Run(t, onPSTest, func(t *testing.T) suite.Account {
		_, account := openPSTest(t)
		return account
	})
}

func TestFeedOnPSTest(t *testing.T) {
	t.Parallel()
	fake, account := openPSTest(t)
	const topic = "projects/" + sandbox.Project + "/topics/audit"
	suite.Must(fake.GServer.CreateTopic(t.Context(), &pubsubpb.Topic{Name: topic}))
	suite.Must(fake.GServer.CreateSubscription(t.Context(), &pubsubpb.Subscription{Name: sandbox.Subscription, Topic: topic, AckDeadlineSeconds: 60}))
	id := fake.Publish(topic, []byte("entry"), nil)
	feed := suite.Must(suite.Start(t, cloud, account).Meddler.OpenFeed([]byte(`{"subscription": "kedge-audit"}`)))
	messages := suite.Must(feed.Receive(t.Context()))
	if err := feed.Acknowledge(t.Context(), messages); err != nil || len(messages) != 1 || string(messages[0].Body) != "entry" || fake.Message(id).Acks != 1 {
		t.Errorf("got %q, and %v", messages, err)
	}
}
