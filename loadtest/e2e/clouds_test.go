package e2e

import (
	"fmt"
	"net/http/httptest"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/kedge/kedge/executors"
	"github.com/kedge/kedge/executors/azure"
	"github.com/kedge/kedge/executors/gcp"
	"github.com/kedge/kedge/internal/sandbox"
	"github.com/kedge/kedge/services"
)

const cloudsExample = "../../examples/clouds/"

func onEveryCloud(config *services.Config) {
	for _, provider := range []executors.Provider{gcp.Provider(), azure.Provider()} {
		for i := range provider.Kinds {
			provider.Kinds[i].Consistency = time.Second
		}
		config.Providers = append(config.Providers, provider)
	}
}

// serveREST returns the cloud's address.
func serveREST(t testing.TB, c *sandbox.RESTCloud) string {
	server := httptest.NewServer(c)
	t.Cleanup(server.Close)
	t.Cleanup(c.Close)
	return server.URL
}

func TestTheExamplePlatformServesEveryClaimOnEveryCloud(t *testing.T) {
	options := sandbox.Options{ProvisionTime: 50 * time.Millisecond}
	s, amazon := startOnSandbox(t, options, onEveryCloud, func(config *services.Config) {
		config.RateLimits, config.HealthySweepInterval = []string{"*=1000"}, config.SweepInterval
	})
	google, microsoft := sandbox.NewGCP(options), sandbox.NewAzure(options)
	s.apply(google.Manifests(serveREST(t, google)), microsoft.Manifests(serveREST(t, microsoft)))
	s.run("validate", "-f", cloudsExample)
	for _, file := range []string{"definitions", "aws", "gcp", "azure"} {
		s.run("apply", "-f", cloudsExample+file+".yaml")
	}

	written, clouds := string(must(os.ReadFile(cloudsExample+"claims.yaml"))), []string{"aws", "gcp", "azure"}
	for _, cloud := range clouds {
		claims := regexp.MustCompile(`cloud: \w+`).ReplaceAllString(written, "cloud: "+cloud)
		s.apply(strings.ReplaceAll(claims, "metadata: {", "metadata: {namespace: on-"+cloud+", "))
	}
	for _, cloud := range clouds {
		for claim, keys := range map[string]string{
			"sqldatabase/ledger": "host port username password", "objectstore/uploads": "bucket", "cache/sessions": "host port", "kubecluster/apps": "kubeconfig",
		} {
			kind, name, _ := strings.Cut(claim, "/")
			s.settled(fmt.Sprintf("%s/on-%s/%s", kind, cloud, name))
			for key := range strings.FieldsSeq(keys) {
				s.secret("on-"+cloud+"/"+name, key)
			}
		}
	}
	for cloud, host := range map[string]string{"aws": ".rds.amazonaws.com", "azure": ".postgres.database.azure.com"} {
		expectText(t, s.secret("on-"+cloud+"/ledger", "host"), host)
	}

	mutations := func() []int {
		return []int{amazon.Counts().Mutations, google.Counts().Mutations, microsoft.Counts().Mutations}
	}
	made := mutations()
	s.afterSweeps("Instance", "DatabaseInstance", "FlexibleServer", "NodeGroup", "NodePool", "KubernetesCluster", "ReplicationGroup", "RedisCache", "Account")
	if expect(t, "mutations at rest", mutations(), made); slices.Contains(made, 0) {
		t.Errorf("mutations in each cloud: %v", made)
	}

	for _, cloud := range clouds {
		s.run("delete", "sqldatabase/ledger", "objectstore/uploads", "cache/sessions", "kubecluster/apps", "-n", "on-"+cloud, "--timeout", patience.String())
	}
	expect(t, "what is left", slices.Sorted(strings.FieldsSeq(s.run("get", "managed", "-o", "name"))),
		"[resourcegroup.azure.upbound.io/platform subnet.ec2.aws.upbound.io/platform-a subnet.ec2.aws.upbound.io/platform-b vpc.ec2.aws.upbound.io/platform]")
	expect(t, "databases on AWS", amazon.databases(), "[]")
	for _, left := range [][]byte{
		must(google.Do("test", "GET", "/sqladmin/v1/projects/"+sandbox.Project+"/instances", "")), must(microsoft.Do("test", "GET", "/resourceGroups/platform/resources", "")),
	} {
		if strings.Contains(string(left), "ledger") {
			t.Errorf("left in the cloud: %s", left)
		}
	}
}
