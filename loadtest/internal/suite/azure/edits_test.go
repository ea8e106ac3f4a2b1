package azure

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/kedge/kedge/executors"
	"github.com/kedge/kedge/internal/object"
	sandbox "github.com/kedge/kedge/internal/sandbox/azure"
	"github.com/kedge/kedge/internal/sandbox/meter"
	"github.com/kedge/kedge/loadtest/internal/suite"
	"github.com/kedge/kedge/services"
)

func (s scene) expect(path string, want any, field ...string) {
	s.T.Helper()
	if got := object.Value(s.do(http.MethodGet, path, ""), field...); got != want {
		s.T.Errorf("%v is %v, want %v", field, got, want)
	}
}

func TestChangesThatAzureRefusesTogetherTakeTurns(t *testing.T) {
	s := begin(t, meter.Config{})
	const cache = "{" + placed + "skuName: Standard, family: C, redisConfiguration: {rdbBackupEnabled: false}, "
	s.Settled(s.declare("RedisCache.cache", "sessions", cache+`capacity: 1, redisVersion: "4"}`))
	s.Settled(s.declare("RedisCache.cache", "sessions", cache+`capacity: 2, redisVersion: "6", publicNetworkAccessEnabled: false, identity: {type: SystemAssigned}}`))
	s.expectSent(slices.Repeat([]string{"cache:redis/write"}, 5)...)
}

func TestAReplicaIsPromotedAndResized(t *testing.T) {
	s := begin(t, meter.Config{})
	const path = group + "/providers/Microsoft.DBforPostgreSQL/flexibleServers/copy"
	replica := strings.Replace(postgres, "{", "{createMode: Replica, sourceServerId: source, storageMb: 32768, ", 1)
	s.Shows(s.declare("FlexibleServer.dbforpostgresql", "copy", replica), "a replica has its source's password")
	s.ApplyText("{apiVersion: v1, kind: Secret, metadata: {name: source, namespace: default}, stringData: {password: hush}}")
	replica = strings.Replace(replica, "autoGeneratePassword: true", "administratorPasswordSecretRef: {namespace: default, name: source, key: password}", 1)
	s.Settled(s.declare("FlexibleServer.dbforpostgresql", "copy", replica+fmt.Sprintf(secretCalled, "copy")))
	if got := s.Secret("default", "copy", "password"); got != "hush" {
		t.Errorf("the published password is %q", got)
	}
	s.expect(path, "AsyncReplica", "properties", "replicationRole")
	s.Settled(s.declare("FlexibleServer.dbforpostgresql", "copy", strings.Replace(replica, "B_Standard_B1ms",
		"GP_Standard_D2s_v3, replicationRole: None, highAvailability: {mode: SameZone}, maintenanceWindow: {dayOfWeek: 0}", 1)))
	s.expect(path, "Primary", "properties", "replicationRole")
	s.expect(path, "Enabled", "properties", "maintenanceWindow", "customWindow")
	s.expectSent(slices.Repeat([]string{"dbforpostgresql:flexibleServers/write"}, 5)...)
}

func TestARestoredServerIsGivenThePasswordThatIsPublished(t *testing.T) {
	t.Parallel()
	azure, patched := sandbox.New(meter.Config{}), make(chan string, 10)
	account := serve(t, azure, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPatch {
			body := suite.Must(io.ReadAll(r.Body))
			r.Body = io.NopCloser(bytes.NewReader(body))
			patched <- string(body)
		}
		azure.ServeHTTP(w, r)
	}))
	s := scene{suite.Start(t, cloud, account), azure, account}
	s.do(http.MethodPut, group, `{"location": "westeurope"}`)
	restored := strings.Replace(postgres, "{", "{createMode: PointInTimeRestore, sourceServerId: source, storageMb: 32768, ", 1)
	server := s.declare("FlexibleServer.dbforpostgresql", "copy", restored+fmt.Sprintf(secretCalled, "copy"))
	password := s.Secret("default", "copy", "password")
	if len(patched) != 1 || !strings.Contains(<-patched, `"administratorLoginPassword":"`+password+`"`) {
		t.Error("a password was published that no update had set")
	}
	s.AfterSweeps(s.Settled(server))
	s.expectSent("dbforpostgresql:flexibleServers/write", "dbforpostgresql:flexibleServers/write")
}

func TestAnAdoptedServerIsNotSaidToHaveThePasswordOfAFailedCreate(t *testing.T) {
	s := begin(t, meter.Config{})
	s.Shows(s.declare("FlexibleServer.dbforpostgresql", "orders", strings.Replace(postgres, "B_", "X_", 1)+fmt.Sprintf(secretCalled, "orders")), "must start with")
	s.do(http.MethodPut, group+"/providers/Microsoft.DBforPostgreSQL/flexibleServers/old", `{"location": "westeurope", "sku": {"name": "Standard_B1ms", "tier": "Burstable"},
		"properties": {"version": "16", "storage": {"storageSizeGB": 32}, "administratorLogin": "shop", "administratorLoginPassword": "theirs"}}`)
	s.Settled(s.declare("FlexibleServer.dbforpostgresql", "orders, annotations: {crossplane.io/external-name: old}", postgres+fmt.Sprintf(secretCalled, "orders")))
	s.Secret("default", "orders", "endpoint")
	secret := s.Get(&object.Object{Object: map[string]any{"apiVersion": "v1", "kind": "Secret", "metadata": map[string]any{"name": "orders"}}})
	if object.String(secret, "data", "password") != "" {
		t.Error("a password is published that the server never had")
	}
	s.expectSent()
}

func TestAnAccountsServicesAreEachSetOnce(t *testing.T) {
	s := begin(t, meter.Config{})
	account := s.declare("Account.storage", "receipts", strings.Replace(storage, "{", `{identity: {type: "SystemAssigned, UserAssigned", identityIds: [i]},
  shareProperties: {retentionPolicy: {days: 30}, smb: {versions: [SMB3.1.1, SMB3.0], multichannelEnabled: false}},
  queueProperties: {corsRule: [{allowedOrigins: ["https://example.com"], allowedMethods: [GET], allowedHeaders: ["*"], exposedHeaders: ["*"], maxAgeInSeconds: 5}]}, `, 1))
	s.Settled(account)
	s.AfterSweeps(account)
	s.expect(accounts+"receipts/fileServices/default", "SMB3.1.1;SMB3.0", "properties", "protocolSettings", "smb", "versions")
	s.expectSent("storage:storageAccounts/write", "storage:storageAccounts/queueServices/write", "storage:storageAccounts/fileServices/write")
}

func TestAServicePrincipalsSecretIsRotated(t *testing.T) {
	s := begin(t, meter.Config{})
	const secret = "{apiVersion: v1, kind: Secret, metadata: {name: principal, namespace: default}, stringData: {secret: %s}}"
	s.ApplyText(fmt.Sprintf(secret, "first-hush"))
	cluster := s.declare("KubernetesCluster.containerservice", "shop", strings.Replace(aks, "identity: {type: SystemAssigned}",
		"autoScalerProfile: {maxUnreadyNodes: 5, skipNodesWithSystemPods: true}, servicePrincipal: {clientId: app, clientSecretSecretRef: {namespace: default, name: principal, key: secret}}", 1)+"}")
	s.Settled(cluster)
	s.ApplyText(fmt.Sprintf(secret, "second-hush"))
	s.Await(cluster, "to be sent the secret", func(*object.Object) bool { return len(s.Mutations()) > 1 })
	s.AfterSweeps(cluster)
	s.expectSent("containerservice:managedClusters/write", "containerservice:managedClusters/resetServicePrincipalProfile/action")
	if strings.Contains(s.Log()+fmt.Sprint(s.Get(cluster)), "-hush") {
		t.Error("the secret is shown")
	}
}

func TestThrottlingIsNeitherAFailureNorAnAbsence(t *testing.T) {
	stopped := time.Now()
	azure, session := connect(t, meter.Config{RateLimits: true, Now: func() time.Time { return stopped }})
	kinds := cloud.Provider().Kinds
	kind := kinds[slices.IndexFunc(kinds, func(k executors.Kind) bool { return k.Schema.Kind == "ResourceGroup" })]
	r := executors.Resource[executors.Fields]{ID: "resourcegroups/shop", Name: "shop", Want: executors.Fields{"location": "westeurope"}}
	for name, call := range map[string]func() error{
		"read":   func() error { _, err := kind.Read(t.Context(), session.Client(""), r); return err },
		"create": func() error { _, err := kind.Create(t.Context(), session.Client(""), r); return err },
	} {
		var err error
		for i := 0; err == nil && i < 300; i++ {
			err = call()
		}
		if err == nil || executors.AsError(err).Class != executors.Throttled || executors.AsError(err).RetryAfter != time.Second {
			t.Errorf("%s: got %#v", name, err)
		}
	}
	if throttled := azure.Counts().Throttled; throttled != 2 {
		t.Errorf("%d calls were throttled, so the SDK has retried", throttled)
	}
}

func TestABurstOfCreatesStaysWithinStoragesLimits(t *testing.T) {
	s := begin(t, meter.Config{RateLimits: true}, func(c *services.Config) { c.BudgetShare, c.RateLimits = 0.5, nil })
	var all []*object.Object
	for i := range 14 {
		all = append(all, s.declare("Account.storage", fmt.Sprint("receipts", i), storage))
	}
	for _, account := range all {
		s.Settled(account)
	}
	if counts := s.azure.Counts(); counts.Throttled > 0 || counts.Mutations != len(all) {
		t.Errorf("got %+v", counts)
	}
}
