package gcp

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/kedge/kedge/executors"
	"github.com/kedge/kedge/internal/object"
	sandbox "github.com/kedge/kedge/internal/sandbox/gcp"
	"github.com/kedge/kedge/internal/sandbox/meter"
	"github.com/kedge/kedge/loadtest/internal/suite"
	"github.com/kedge/kedge/services"
)

const (
	project      = "/v1/projects/" + sandbox.Project
	sqlInstance  = "{region: europe-west1, databaseVersion: POSTGRES_16, settings: {tier: small}}"
	smallCluster = "{location: us-central1-a, initialNodeCount: 1, removeDefaultNodePool: true, releaseChannel: [{channel: REGULAR}]}"
)

type scene struct {
	*suite.Kedge
	*ground
}

func begin(t *testing.T, config meter.Config, adjust ...func(*services.Config)) scene {
	t.Parallel()
	g := openSandbox(t, config)
	return scene{suite.Start(t, cloud, g.account, adjust...), g}
}

// declare applies a kind such as "Bucket.storage". More of the spec may follow its parameters.
func (s scene) declare(kind, name, parameters string) *object.Object {
	s.T.Helper()
	kind, service, _ := strings.Cut(kind, ".")
	return s.ApplyText(fmt.Sprintf("{apiVersion: %s.gcp.upbound.io/v1beta1, kind: %s, metadata: {name: %s}, spec: {forProvider: %s}}", service, kind, name, parameters))[0]
}

func (s scene) do(method, path, body string) *object.Object {
	s.T.Helper()
	answer, err := s.Do("alice@example.com", method, path, body)
	if err != nil {
		s.T.Fatal(err)
	}
	return &object.Object{Object: answer}
}

func (s scene) expectSent(call string, want int) {
	s.T.Helper()
	if got := len(slices.DeleteFunc(s.Mutations(), func(sent string) bool { return sent != call })); got != want {
		s.T.Errorf("kedge sent %s %d times, want %d", call, got, want)
	}
}

func (s scene) askToDelete(o *object.Object) {
	resources := suite.Must(s.API.Discover(context.Background()))
	if err := s.API.Delete(context.Background(), suite.Must(resources.Find(o.GetAPIVersion(), o.GetKind())).Ref("", o.GetName())); err != nil {
		s.T.Fatal(err)
	}
}

func TestAnEventLeadsToARepairWithItsActor(t *testing.T) {
	s := begin(t, meter.Config{ProvisionTime: 300 * time.Millisecond}, func(c *services.Config) { c.SweepInterval = time.Hour })
	s.ApplyText("{apiVersion: kedge.io/v1alpha1, kind: AuditFeed, metadata: {name: audit}, spec: {providerConfigRef: {name: default}, pubsub: {subscription: " + sandbox.Subscription + "}}}")
	bucket, instance := s.declare("Bucket.storage", "assets", "{location: EU, publicAccessPrevention: enforced}"), s.declare("DatabaseInstance.sql", "db", sqlInstance)
	s.Settled(bucket)
	s.Settled(instance)
	s.do(http.MethodPatch, "/storage/v1/b/assets", `{"iamConfiguration": {"publicAccessPrevention": "inherited"}}`)
	// This shows only at the end of its operation, whose entry names no one.
	s.do(http.MethodPatch, "/sqladmin"+project+"/instances/db", `{"settings": {"tier": "huge"}}`)
	for _, o := range []*object.Object{bucket, instance} {
		if record := s.Repaired(o, 0); record.Actor != "alice@example.com" {
			t.Errorf("the drift of %s is %+v", o.GetName(), record)
		}
	}
	if tier := object.String(s.do(http.MethodGet, "/sqladmin"+project+"/instances/db", ""), "settings", "tier"); tier != "small" {
		t.Errorf("the tier is %s", tier)
	}
	if err := s.Meddler.Probe(t.Context(), ""); err != nil {
		t.Error(err)
	}
}

func TestAnOperationResumesAfterARestart(t *testing.T) {
	s := begin(t, meter.Config{ProvisionTime: time.Hour})
	network := s.declare("Network.compute", "slow", "{}")
	s.Shows(network, "working on the create")
	s.Restart()
	polls := s.Counts().Calls["compute:operations.get"]
	s.ahead.Add(int64(time.Hour))
	s.Settled(network)
	if s.expectSent("compute:networks.insert", 1); s.Counts().Calls["compute:operations.get"] == polls {
		t.Error("the operation was not followed to its end")
	}
}

func TestAFailedOperationIsShownAndTriedAgain(t *testing.T) {
	s := begin(t, meter.Config{})
	s.FailNext("redis:instances.create", "the zone is out of memory")
	cache := s.declare("Instance.redis", "cache", "{region: europe-west1, memorySizeGb: 1, authEnabled: true}, writeConnectionSecretToRef: {namespace: default, name: cache}")
	s.Shows(cache, "the zone is out of memory")
	s.Settled(cache)
	s.expectSent("redis:instances.create", 2)
	if secret := s.Secret("default", "cache", "attribute.auth_string"); strings.Contains(fmt.Sprint(s.Get(cache), s.Log()), secret) {
		t.Error("the AUTH string is in the status or the log")
	}
}

func TestAResourceInAnotherProject(t *testing.T) {
	s := begin(t, meter.Config{})
	here, there := s.declare("Topic.pubsub", "here", "{}"), s.declare("Topic.pubsub", "there", "{project: elsewhere, labels: {team: shop}}")
	s.Settled(here)
	s.Settled(there)
	const path = "/pubsub/v1/projects/elsewhere/topics/there"
	owner := object.String(s.do(http.MethodGet, path, ""), "labels", "kedge-io-owner")
	s.do(http.MethodPatch, path, `{"updateMask": "labels", "topic": {"labels": {"goog-managed": "yes", "kedge-io-owner": "`+owner+`"}}}`)
	s.Repaired(there, 0)
	if labels := object.Map(s.do(http.MethodGet, path, ""), "labels"); owner == "" || labels["team"] != "shop" || labels["goog-managed"] != "yes" {
		t.Errorf("its labels are %v", labels)
	}
	s.Shows(s.declare("Topic.pubsub", "there", "{project: third}"), "cannot change after creation")
}

func TestIdentities(t *testing.T) {
	s := begin(t, meter.Config{})
	s.Revoke("gone")
	s.ApplyText(fmt.Sprintf("{apiVersion: v1, kind: Secret, metadata: {name: gone, namespace: default}, stringData: {key: %q}}", sandbox.Credentials("gone")))
	impersonate := func(actor string) string {
		return "{source: ImpersonateServiceAccount, impersonateServiceAccount: {name: " + sandbox.Email(actor) + "}}"
	}
	for name, c := range map[string]struct{ credentials, refusal string }{
		"injected":     {"{source: InjectedIdentity}", ""},
		"impersonated": {impersonate("deployer"), ""},
		"denied":       {impersonate("gone"), "getAccessToken"},
		"revoked":      {"{source: Secret, secretRef: {namespace: default, name: gone, key: key}}", "invalid_grant"},
	} {
		config := s.ApplyText(fmt.Sprintf("{apiVersion: gcp.upbound.io/v1beta1, kind: ProviderConfig, metadata: {name: %s}, spec: {projectID: p, endpoint: {url: %q}, credentials: %s}}", name, s.url, c.credentials))[0]
		if topic := s.declare("Topic.pubsub", name, "{}, providerConfigRef: {name: "+name+"}"); c.refusal == "" {
			s.Settled(topic)
		} else {
			s.Shows(config, c.refusal)
		}
	}
	s.expectSent("pubsub:topics.create", 2)
}

func TestABusyInstanceIsNoFailure(t *testing.T) {
	s := begin(t, meter.Config{ProvisionTime: 30 * time.Millisecond})
	children := []*object.Object{s.declare("DatabaseInstance.sql", "db", sqlInstance)}
	for i := range 13 {
		children = append(children, s.declare(map[bool]string{true: "Database.sql", false: "User.sql"}[i < 5], fmt.Sprint("child", i), "{instanceRef: {name: db}}"))
	}
	s.Eventually("all to settle", func() (err error) {
		for _, child := range children {
			stored := s.Get(child)
			if reason := object.FindCondition(stored, object.Synced).Reason; strings.Contains(reason, "Error") || object.Holds(stored, object.Stalled) {
				t.Fatalf("%s shows %v", child.GetName(), object.Conditions(stored))
			}
			if !object.Settled(stored) {
				err = fmt.Errorf("%s shows %v", child.GetName(), object.Conditions(stored))
			}
		}
		return err
	})
	if s.Password("db", "child12") == "" || s.Password("db", "postgres") == "" {
		t.Error("a user has no password")
	}
}

func TestAPasswordThatIsMissingAndThenRotated(t *testing.T) {
	s := begin(t, meter.Config{})
	const ref = "{namespace: default, name: given, key: password}"
	s.Settled(s.declare("DatabaseInstance.sql", "db", sqlInstance))
	user := s.declare("User.sql", "app", "{instance: db, passwordSecretRef: "+ref+"}, writeConnectionSecretToRef: {namespace: default, name: app}")
	s.Shows(user, "given")
	s.expectSent("sql:users.insert", 0)
	for rotations, password := range []string{"first-marker", "second-marker"} {
		s.ApplyText("{apiVersion: v1, kind: Secret, metadata: {name: given, namespace: default}, stringData: {password: " + password + "}}")
		s.Eventually("the password to be in force", func() error {
			if s.Password("db", "app") != password || s.Secret("default", "app", "password") != password {
				return fmt.Errorf("it shows %v", object.Conditions(s.Get(user)))
			}
			return nil
		})
		s.expectSent("sql:users.update", rotations)
	}
	s.Settled(s.declare("DatabaseInstance.sql", "db", strings.Replace(sqlInstance, "{", "{rootPasswordSecretRef: "+ref+", ", 1)))
	if s.Password("db", "postgres") != "second-marker" || strings.Contains(s.Log(), "-marker") {
		t.Error("the root password was not changed, or a password is in the log")
	}
}

func TestAnAutoscalerOwnsThePoolsSize(t *testing.T) {
	s := begin(t, meter.Config{})
	const pools, scaled = "/container" + project + "/locations/us-central1-a/clusters/gke/nodePools", "{clusterRef: {name: gke}, nodeCount: 1, autoscaling: [{minNodeCount: 1, maxNodeCount: 9}]"
	cluster := s.declare("Cluster.container", "gke", smallCluster+", writeConnectionSecretToRef: {namespace: default, name: gke}")
	s.Settled(s.declare("NodePool.container", "work", scaled+"}"))
	s.Settled(cluster)
	s.do(http.MethodPost, pools+"/work:setSize", `{"nodeCount": 5}`)
	s.Settled(s.declare("NodePool.container", "work", scaled+", nodeConfig: [{labels: {a: b}}]}"))
	s.expectSent("container:nodePools.update", 1)
	s.expectSent("container:nodePools.setSize", 0)
	if left := s.do(http.MethodGet, pools, "").Object["nodePools"].([]any); len(left) != 1 || !strings.Contains(s.Secret("default", "gke", "kubeconfig"), "https://203.0.113.20") {
		t.Errorf("the kubeconfig is wrong, or the pools are %v", left)
	}

	// A later pool of that name is someone's own.
	sent := len(s.Mutations())
	s.do(http.MethodPost, pools, `{"nodePool": {"name": "default-pool"}}`)
	if s.Shows(cluster, "did not make default-pool"); len(s.Mutations()) != sent {
		t.Errorf("kedge sent %v", s.Mutations()[sent:])
	}
}

func TestDataIsNotDestroyedUnasked(t *testing.T) {
	s := begin(t, meter.Config{PageSize: 2})
	const guarded = "{region: europe-west1, databaseVersion: POSTGRES_16, settings: {tier: small, deletionProtectionEnabled: %t}%s}"
	s.do(http.MethodPost, "/storage/v1/b?project="+sandbox.Project, `{"name": "taken"}`)
	s.Shows(s.declare("Bucket.storage", "taken", "{location: US}"), "was not made by this object")
	bucket, instance := s.declare("Bucket.storage", "full", "{location: US}"), s.declare("DatabaseInstance.sql", "db", fmt.Sprintf(guarded, true, ""))
	s.Settled(bucket)
	s.Settled(instance)
	for _, name := range []string{"a", "b", "c"} {
		s.do(http.MethodPost, "/storage/v1/b/full/o", `{"name": "`+name+`"}`)
	}
	s.askToDelete(bucket)
	s.askToDelete(instance)
	s.Shows(bucket, "not empty")
	s.Shows(instance, "set spec.forProvider.deletionProtection to false")
	s.expectSent("storage:objects.delete", 0)
	s.expectSent("sql:instances.delete", 0)

	s.declare("Bucket.storage", "full", "{location: US, forceDestroy: true}")
	s.declare("DatabaseInstance.sql", "db", fmt.Sprintf(guarded, false, ", deletionProtection: false"))
	s.Eventually("both to go", func() error {
		if s.Get(bucket) != nil || s.Get(instance) != nil {
			return fmt.Errorf("they are %v and %v", s.Get(bucket), s.Get(instance))
		}
		return nil
	})
}

func TestAQuotaThatOthersHaveUsedUpIsNoFailure(t *testing.T) {
	s := begin(t, meter.Config{RateLimits: true, Neighbour: 1})
	bucket := s.Provider.Kinds[slices.IndexFunc(s.Provider.Kinds, func(kind executors.Kind) bool { return kind.Schema.Kind == "Bucket" })]
	for i := range 30 {
		suite.Must(bucket.Create(t.Context(), s.Meddler.Client(""), executors.Resource[executors.Fields]{ID: fmt.Sprint("buckets/other", i)}))
	}
	late := s.declare("Bucket.storage", "late", "{location: US}")
	s.Shows(late, "waiting to create it: RESOURCE_EXHAUSTED")
	s.Configure(meter.Config{})
	s.Settled(late)
}

func TestTheSandboxRejectsWhatDiscoveryDoes(t *testing.T) {
	g := openSandbox(t, meter.Config{})
	const networks = "/compute" + project + "/global/networks"
	for _, c := range []struct{ method, path, body, refusal string }{
		{http.MethodPut, networks, "", "no API has the method"},
		{http.MethodGet, networks + "?pageSize=1", "", "no parameter pageSize"},
		{http.MethodGet, "/storage/v1/b", "", "needs the parameter project"},
		{http.MethodPost, networks, `{"labels": {}}`, `unknown name "labels"`},
		{http.MethodPost, networks, `{"mtu": "big"}`, "insert.mtu"},
		{http.MethodPost, networks, `{"routingConfig": {"routingMode": "LOCAL"}}`, "routingMode"},
	} {
		if _, err := g.Do("alice", c.method, c.path, c.body); err == nil || !strings.Contains(err.Error(), c.refusal) {
			t.Errorf("%v: got %v", c, err)
		}
	}
}
