package aws

import (
	"encoding/base64"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"k8s.io/client-go/tools/clientcmd"

	"github.com/kedge/kedge/executors"
	"github.com/kedge/kedge/internal/manifest"
	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/internal/sandbox"
	"github.com/kedge/kedge/loadtest/internal/suite"
	"github.com/kedge/kedge/services"
)

// applyExamples applies example files, and returns their objects by "Kind/name" once they have settled.
func applyExamples(k *suite.Kedge, stems ...string) map[string]*object.Object {
	applied := map[string]*object.Object{}
	for _, stem := range stems {
		for _, document := range suite.Must(manifest.Load([]string{cloud.Examples + "/" + stem + ".yaml"}, nil)) {
			k.Apply(document.Object)
			applied[document.Object.GetKind()+"/"+document.Object.GetName()] = document.Object
		}
	}
	for _, o := range applied {
		if o.GetAPIVersion() != "v1" {
			k.Settled(o)
		}
	}
	return applied
}

// edit gives a dotted field of spec.forProvider a value, and returns the state in the cloud once that has settled.
func edit(k *suite.Kedge, o *object.Object, field string, value any) executors.Fields {
	k.T.Helper()
	object.Set(o, value, strings.Split("spec.forProvider."+field, ".")...)
	k.Apply(o)
	return k.Direct(o).Read().State
}

func expectRest(t *testing.T, k *suite.Kedge, since []string, objects ...*object.Object) {
	t.Helper()
	if k.AfterSweeps(objects...); len(k.Mutations()) > len(since) {
		t.Errorf("kedge sent %v", k.Mutations()[len(since):])
	}
}

func TestAnAutoscalersSizeStandsUntilTheSpecChanges(t *testing.T) {
	t.Parallel()
	c, account, _ := openSandbox(t, sandbox.Options{})
	k := suite.Start(t, cloud, account)
	nodes := applyExamples(k, "vpc", "subnet", "eks")["NodeGroup/shop-general"]
	expectSize := func(state executors.Fields, want int64) {
		t.Helper()
		if scaling := state["scalingConfig"].(map[string]any); scaling["desiredSize"] != want {
			t.Errorf("the group has %v, want a size of %d", scaling, want)
		}
	}
	before := k.Mutations()
	suite.Must(c.Do("autoscaler", region, "eks", "UpdateNodegroupConfig", url.Values{"Name": {"shop"}, "NodegroupName": {"shop-general"}, "ScalingConfig.DesiredSize": {"5"}}))
	expectRest(t, k, before, nodes)
	expectSize(edit(k, nodes, "scalingConfig.maxSize", int64(8)), 5)
	expectSize(edit(k, nodes, "scalingConfig.maxSize", int64(4)), 4)
	expectSize(edit(k, nodes, "scalingConfig.desiredSize", int64(3)), 3)
}

func TestAClusterTakesItsUpdatesOneAtATime(t *testing.T) {
	t.Parallel()
	_, account, _ := openSandbox(t, sandbox.Options{ProvisionTime: 100 * time.Millisecond})
	k := suite.Start(t, cloud, account)
	examples := applyExamples(k, "vpc", "subnet", "eks")
	cluster := examples["Cluster/shop"]
	for field, value := range map[string]any{
		"version": "1.34", "vpcConfig.endpointPublicAccess": false, "accessConfig.authenticationMode": "API_AND_CONFIG_MAP",
		"encryptionConfig.provider.keyArn": "arn:aws:kms:us-east-1:123456789012:key/1", "encryptionConfig.resources": []any{"secrets"},
		"upgradePolicy.supportType": "STANDARD", "deletionProtection": true,
	} {
		object.Set(cluster, value, strings.Split("spec.forProvider."+field, ".")...)
	}
	k.Apply(cluster)
	k.Shows(cluster, "Updating")
	k.Restart()
	if differences := k.Direct(cluster).Differences(); len(differences) > 0 {
		t.Errorf("the cluster differs in %+v", differences)
	}
	if state := edit(k, examples["NodeGroup/shop-general"], "version", "1.34"); state["version"] != "1.34" {
		t.Errorf("the nodes are at %v", state["version"])
	}
	identities := []any{map[string]any{"serviceAccount": "coredns", "roleArn": "arn:aws:iam::123456789012:role/shop-nodes"}}
	if state := edit(k, examples["Addon/shop-dns"], "podIdentityAssociation", identities); fmt.Sprint(state["podIdentityAssociation"]) != fmt.Sprint(identities) {
		t.Errorf("the add-on has %v", state["podIdentityAssociation"])
	}
}

func TestAKubeconfigHoldsASignedTokenThatIsRenewed(t *testing.T) {
	t.Parallel()
	_, account, _ := openSandbox(t, sandbox.Options{})
	k := suite.Start(t, cloud, account)
	edit(k, applyExamples(k, "vpc", "subnet", "eks")["ClusterAuth/shop"], "refreshPeriod", "1s")
	token := func() string {
		return suite.Must(clientcmd.RESTConfigFromKubeConfig([]byte(k.Secret("default", "shop-kubeconfig", "kubeconfig")))).BearerToken
	}
	earlier := token()
	signed := suite.Must(url.Parse(string(suite.Must(base64.RawURLEncoding.DecodeString(strings.TrimPrefix(earlier, "k8s-aws-v1.")))))).Query()
	if signed.Get("Action") != "GetCallerIdentity" || signed.Get("X-Amz-Expires") != "60" || !strings.Contains(signed.Get("X-Amz-SignedHeaders"), "x-k8s-aws-id") {
		t.Errorf("the token signs %v", signed)
	}
	k.Eventually("a new token", func() error {
		if token() == earlier {
			return errors.New("it is as it was")
		}
		return nil
	})
	if strings.Contains(k.Log(), "k8s-aws-v1.") {
		t.Error("the log holds a token")
	}
}

func TestACacheIsResizedAndAWaitingChangeIsSentOnce(t *testing.T) {
	t.Parallel()
	_, account, _ := openSandbox(t, sandbox.Options{ProvisionTime: 100 * time.Millisecond})
	k := suite.Start(t, cloud, account)
	group := applyExamples(k, "vpc", "subnet", "elasticache")["ReplicationGroup/shop-sessions"]
	if token := k.Secret("default", "shop-sessions", "attribute.auth_token"); strings.Contains(k.Log()+fmt.Sprint(k.Get(group)), token) {
		t.Error("the token is in the log or the object")
	}
	k.Secret("default", "shop-sessions", "primary_endpoint_address")

	// Failover needs a replica, so the order of the two calls matters both ways.
	for _, members := range []int64{1, 2} {
		object.Set(group, members > 1, "spec", "forProvider", "automaticFailoverEnabled")
		if state := edit(k, group, "numCacheClusters", members); state["numCacheClusters"] != members || state["automaticFailoverEnabled"] != (members > 1) {
			t.Errorf("the group is %v, want %d members", state, members)
		}
	}

	before := append(k.Mutations(), "elasticache:ModifyReplicationGroup")
	object.Set(group, false, "spec", "forProvider", "applyImmediately")
	if state := edit(k, group, "engineVersion", "7.2"); state["engineVersionActual"] != "7.1.0" {
		t.Errorf("it runs %v before its window", state["engineVersionActual"])
	}
	expectRest(t, k, before, group)

	for _, shards := range []int64{3, 2} {
		sharded := declare(k, "elasticache", "ReplicationGroup", "sharded", fmt.Sprintf("nodeType: cache.t4g.small, numNodeGroups: %d, replicasPerNodeGroup: 1", shards))
		if state := k.Direct(sharded).Read().State; state["numNodeGroups"] != shards || state["configurationEndpointAddress"] == nil {
			t.Errorf("the group is %v, want %d shards", state, shards)
		}
	}
}

func TestAStrangersCacheUnderTheSameNameIsLeftAlone(t *testing.T) {
	t.Parallel()
	c, account, _ := openSandbox(t, sandbox.Options{})
	k := suite.Start(t, cloud, account, func(config *services.Config) { config.SweepInterval = time.Hour })
	group := declare(k, "elasticache", "ReplicationGroup", "taken", "nodeType: cache.t4g.small")
	k.Settled(group)
	named := url.Values{"ReplicationGroupId": {"taken"}, "CacheNodeType": {"cache.r7g.large"}}
	suite.Must(c.Do("mallory", region, "elasticache", "DeleteReplicationGroup", named))
	suite.Must(c.Do("mallory", region, "elasticache", "CreateReplicationGroup", named))
	before := k.Mutations()
	k.Shows(declare(k, "elasticache", "ReplicationGroup", "taken", "nodeType: cache.t4g.medium"), "left alone")
	if k.Delete(group); !slices.Equal(before, k.Mutations()) {
		t.Errorf("kedge sent %v", k.Mutations()[len(before):])
	}
}

func TestEventsFindCachesAndNodeGroups(t *testing.T) {
	t.Parallel()
	c, account, endpoint := openSandbox(t, sandbox.Options{})
	k := suite.Start(t, cloud, account, func(config *services.Config) { config.SweepInterval = time.Hour })
	k.ApplyText(`{apiVersion: kedge.io/v1alpha1, kind: AuditFeed, metadata: {name: feed}, spec: {providerConfigRef: {name: default},
		sqs: {region: ` + region + `, queueUrl: "` + endpoint + `/123456789012/kedge-audit"}}}`)
	examples := applyExamples(k, "vpc", "subnet", "eks", "elasticache")
	suite.Must(c.Do("mallory", region, "eks", "UpdateNodegroupConfig", url.Values{"Name": {"shop"}, "NodegroupName": {"shop-general"}, "ScalingConfig.MaxSize": {"99"}}))
	suite.Must(c.Do("mallory", region, "eks", "UpdateClusterConfig", url.Values{"Name": {"shop"}, "ResourcesVpcConfig.PublicAccessCidrs.1": {"0.0.0.0/0"}}))
	suite.Must(c.Do("mallory", region, "elasticache", "ModifyReplicationGroup", url.Values{"ReplicationGroupId": {"shop-sessions"}, "AutomaticFailoverEnabled": {"false"}}))
	for _, name := range []string{"NodeGroup/shop-general", "Cluster/shop", "ReplicationGroup/shop-sessions"} {
		if record := k.Repaired(examples[name], 0); !strings.HasSuffix(record.Actor, "mallory") {
			t.Errorf("the drift of %s is %+v", name, record)
		}
	}
}
