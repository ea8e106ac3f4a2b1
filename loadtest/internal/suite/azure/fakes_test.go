//go:build conformance

package azure

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"reflect"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/runtime"
	aksfake "github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/containerservice/armcontainerservice/v9/fake"
	networkfake "github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/network/armnetwork/v8/fake"
	resourcesfake "github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/resources/armresources/v3/fake"
	storagefake "github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/storage/armstorage/v2/fake"

	sandbox "github.com/kedge/kedge/internal/sandbox/azure"
	"github.com/kedge/kedge/internal/sandbox/meter"
	"github.com/kedge/kedge/loadtest/internal/suite"
)

// fakeClient is one of the SDK's fake servers. methods are keyed by the HTTP method and the end of
// the path, with * for a name.
type fakeClient struct {
	open    func() policy.Transporter
	methods map[string]string
}

var fakeClients = map[string]fakeClient{
	"ResourceGroupsClient": {faked(resourcesfake.NewResourceGroupsServerTransport), map[string]string{
		"GET resourcegroups": "NewListPager", "GET resourcegroups/*": "Get", "PUT resourcegroups/*": "CreateOrUpdate",
		"PATCH resourcegroups/*": "Update", "DELETE resourcegroups/*": "BeginDelete",
	}},
	"Client": {faked(resourcesfake.NewServerTransport), map[string]string{
		"GET subscriptions/*/resources": "NewListPager", "GET resourceGroups/*/resources": "NewListByResourceGroupPager",
	}},
	"VirtualNetworksClient": {faked(networkfake.NewVirtualNetworksServerTransport), map[string]string{
		"GET virtualNetworks": "NewListAllPager", "GET virtualNetworks/*": "Get", "PUT virtualNetworks/*": "BeginCreateOrUpdate",
		"PATCH virtualNetworks/*": "UpdateTags", "DELETE virtualNetworks/*": "BeginDelete",
	}},
	"SubnetsClient": {faked(networkfake.NewSubnetsServerTransport), map[string]string{
		"GET subnets/*": "Get", "PUT subnets/*": "BeginCreateOrUpdate", "DELETE subnets/*": "BeginDelete",
	}},
	"AccountsClient": {faked(storagefake.NewAccountsServerTransport), map[string]string{
		"GET storageAccounts": "NewListPager", "GET storageAccounts/*": "GetProperties", "PUT storageAccounts/*": "BeginCreate",
		"PATCH storageAccounts/*": "Update", "DELETE storageAccounts/*": "Delete",
		"POST storageAccounts/*/listKeys": "ListKeys", "POST ListServiceSas": "ListServiceSAS",
	}},
	"BlobServicesClient": {faked(storagefake.NewBlobServicesServerTransport), map[string]string{
		"GET blobServices/default": "GetServiceProperties", "PUT blobServices/default": "SetServiceProperties",
	}},
	"BlobContainersClient": {faked(storagefake.NewBlobContainersServerTransport), map[string]string{
		"GET containers": "NewListPager", "GET containers/*": "Get", "PUT containers/*": "Create", "PATCH containers/*": "Update", "DELETE containers/*": "Delete",
	}},
	"FileSharesClient": {faked(storagefake.NewFileSharesServerTransport), map[string]string{"GET shares": "NewListPager"}},
	"QueueClient":      {faked(storagefake.NewQueueServerTransport), map[string]string{"GET queues": "NewListPager"}},
	"TableClient":      {faked(storagefake.NewTableServerTransport), map[string]string{"GET tables": "NewListPager"}},
	"ManagedClustersClient": {faked(aksfake.NewManagedClustersServerTransport), map[string]string{
		"GET managedClusters": "NewListPager", "GET managedClusters/*": "Get", "PUT managedClusters/*": "BeginCreateOrUpdate",
		"PATCH managedClusters/*": "BeginUpdateTags", "DELETE managedClusters/*": "BeginDelete", "POST listClusterUserCredential": "ListClusterUserCredentials",
	}},
	"AgentPoolsClient": {faked(aksfake.NewAgentPoolsServerTransport), map[string]string{
		"GET agentPools/*": "Get", "PUT agentPools/*": "BeginCreateOrUpdate", "DELETE agentPools/*": "BeginDelete",
	}},
}

// exchange is one request on its way through a fake server to the sandbox's store.
type exchange struct {
	azure   *sandbox.Server
	request *http.Request
	status  int
	reply   string
}

// present is the request that is being served. A pager's handler gets no context to find it in.
var (
	turn    sync.Mutex
	present *exchange
)

// faked returns a maker of fake servers whose every handler passes what the SDK has parsed to the store.
func faked[S any, T policy.Transporter](open func(*S) T) func() policy.Transporter {
	server := new(S)
	for description, handler := range reflect.ValueOf(server).Elem().Fields() {
		handler.Set(reflect.MakeFunc(description.Type, func(in []reflect.Value) []reflect.Value { return present.handle(description, in) }))
	}
	return func() policy.Transporter { return open(server) }
}

func (e *exchange) handle(handler reflect.StructField, in []reflect.Value) (out []reflect.Value) {
	var body []byte
	for _, argument := range in {
		if argument.Kind() == reflect.Struct {
			body = suite.Must(json.Marshal(argument.Interface()))
		}
	}
	parsed, stored := e.request.Clone(context.Background()), httptest.NewRecorder()
	parsed.Body = io.NopCloser(bytes.NewReader(body))
	e.azure.ServeHTTP(stored, parsed)
	e.status, e.reply = stored.Code, stored.Body.String()
	responder := reflect.New(handler.Type.Out(0))
	status := http.StatusOK
	if handler.Name == "BeginDelete" && !strings.Contains(e.request.URL.Path, "/resourcegroups/") {
		status = http.StatusNoContent
	}
	for _, name := range []string{"SetResponse", "SetTerminalResponse", "AddPage"} {
		if set := responder.MethodByName(name); set.IsValid() {
			model := reflect.New(set.Type().In(1))
			if e.reply != "" && e.status < http.StatusBadRequest {
				if err := json.Unmarshal([]byte(e.reply), model.Interface()); err != nil {
					panic(err)
				}
			}
			set.Call([]reflect.Value{reflect.ValueOf(status), model.Elem(), reflect.Zero(set.Type().In(2))})
		}
	}
	if out = append(out, responder.Elem()); handler.Type.NumOut() > 1 {
		out = append(out, reflect.Zero(handler.Type.Out(1)))
	}
	return out
}

func fakeFor(r *http.Request) (transport policy.Transporter, api string) {
	for name, client := range fakeClients {
		for route, method := range client.methods {
			verb, path, _ := strings.Cut(route, " ")
			if verb == r.Method && regexp.MustCompile("/"+strings.ReplaceAll(path, "*", "[^/]+")+"$").MatchString(r.URL.Path) {
				return client.open(), name + "." + method
			}
		}
	}
	return nil, ""
}

func throughFakes(t *testing.T, azure *sandbox.Server) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if r.Host != "management.azure.com" || r.URL.Path == "/subscriptions/"+sandbox.Subscription {
			azure.ServeHTTP(w, r)
			return
		}
		transport, api := fakeFor(r)
		if transport == nil {
			t.Errorf("no fake server has %s %s", r.Method, r.URL.Path)
			w.WriteHeader(http.StatusNotImplemented)
			return
		}
		sent := r.Clone(context.WithValue(context.Background(), runtime.CtxAPINameKey{}, api))
		sent.Body = io.NopCloser(bytes.NewReader(suite.Must(io.ReadAll(r.Body))))
		if r.ContentLength == 0 {
			sent.Body = nil
		}
		turn.Lock()
		defer turn.Unlock()
		present = &exchange{azure: azure, request: r}
		reply, err := transport.Do(sent)
		switch {
		case err != nil:
			t.Errorf("%s refused %s: %v", api, r.URL, err)
			w.WriteHeader(http.StatusNotImplemented)
		case present.status >= http.StatusBadRequest:
			w.WriteHeader(present.status)
			_, _ = io.WriteString(w, present.reply)
		default:
			defer reply.Body.Close()
			w.WriteHeader(reply.StatusCode)
			_, _ = io.Copy(w, reply.Body)
		}
	}
}

func TestSuiteOnTheSDKsFakes(t *testing.T) {
	t.Parallel()
	cloud.Run(t, onFakes, func(t *testing.T) suite.Account {
		azure := sandbox.New(meter.Config{})
		return serve(t, azure, throughFakes(t, azure))
	})
}
