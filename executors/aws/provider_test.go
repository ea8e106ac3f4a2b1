package aws

import (
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	kjson "k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/yaml"

	"github.com/kedge/kedge/executors"
	"github.com/kedge/kedge/internal/drift"
)

func kindNamed(name string) executors.Kind {
	return first(where(Provider().Kinds, func(k executors.Kind) bool { return k.Schema.Resource == name || k.Schema.Kind == name }))
}

func fieldsFrom(t *testing.T, text string) executors.Fields {
	t.Helper()
	fields := executors.Fields{}
	encoded, err := yaml.YAMLToJSON([]byte("{" + text + "}"))
	if err == nil {
		err = kjson.Unmarshal(encoded, &fields)
	}
	if err != nil {
		t.Fatal(err)
	}
	return fields
}

func TestDerivedIDs(t *testing.T) {
	long := strings.Repeat("a", 90)
	for _, c := range []struct{ kind, name, want, id string }{
		{"Instance", "orders", "", "orders"},
		{"Instance", "orders", "identifier: Orders-Prod", "orders-prod"},
		{"Instance", "orders", "identifierPrefix: shop-", "shop-" + digest("owner")},
		{"Instance", "1.a--b", "", "k1-a-b-" + digest("1.a--b")},
		{"Instance", long, "", long[:52] + "-" + digest(long)},
		{"RDSInstance", "reports", "", "reports"},
		{"SubnetGroup", "a.b", "", "a.b"},
		{"ParameterGroup", "a.b", "", "a-b-" + digest("a.b")},
		{"Bucket", "ab", "", "ab-" + digest("ab")},
		{"Role", long, "", long[:53] + "-" + digest(long)},
		{"Queue", "jobs", "name: Work", "Work"},
		{"Queue", "jobs", "fifoQueue: true", "jobs.fifo"},
		{"Queue", "jobs.fifo", "fifoQueue: true", "jobs.fifo"},
		{"Record", "r", "zoneId: /hostedzone/Z1, name: WWW.a.test., type: a, setIdentifier: Blue", "Z1_www.a.test_A_Blue"},
	} {
		if id := kindNamed(c.kind).ID(erasedResource{Name: c.name, Owner: "owner", Want: fieldsFrom(t, c.want)}); id != c.id {
			t.Errorf("%+v: got %s", c, id)
		}
	}
}

func TestOnlyRealDifferencesSurviveNormalizing(t *testing.T) {
	trust := func(version, action string) string {
		return fmt.Sprintf(`'{%s"Statement": [{"Effect": "Allow", "Principal": {"Service": "a"}, "Action": %s}]}'`, version, action)
	}
	const version = `"Version": "2008-10-17", `
	for name, c := range map[string]struct{ kind, want, have, differs string }{
		"a version prefix":     {"Instance", `engineVersion: "5.7"`, `engineVersion: "5.7.10"`, ""},
		"a minor upgrade":      {"Instance", `engineVersion: "15.9"`, `engineVersion: "15.10"`, ""},
		"an upgrade asked for": {"Instance", `engineVersion: "15.10"`, `engineVersion: "15.9"`, "engineVersion"},
		"a disk that grew":     {"Instance", "allocatedStorage: 20, maxAllocatedStorage: 90", "allocatedStorage: 30, maxAllocatedStorage: 90", ""},
		"a disk made larger":   {"Instance", "allocatedStorage: 20", "allocatedStorage: 30", "allocatedStorage"},
		"autoscaling off":      {"Instance", "allocatedStorage: 20, maxAllocatedStorage: 20", "allocatedStorage: 20", ""},
		"autoscaling put on":   {"Instance", "maxAllocatedStorage: 0", "allocatedStorage: 20, maxAllocatedStorage: 90", "maxAllocatedStorage"},
		"a key by id":          {"Instance", "kmsKeyId: k1", `kmsKeyId: "arn:aws:kms:r:1:key/k1"`, ""},
		"another key":          {"Instance", "kmsKeyId: k2", `kmsKeyId: "arn:aws:kms:r:1:key/k1"`, "kmsKeyId"},
		"a failover":           {"Instance", "availabilityZone: a", "availabilityZone: b, multiAz: true", ""},
		"classic names": {
			"RDSInstance", `engineVersion: "12", dbInstanceClass: a, tags: [{key: k, value: v}]`,
			`engineVersion: "12.3", dbInstanceClass: b, tags: [{key: k, value: w}]`, "tags.k dbInstanceClass",
		},
		"rules respelled": {
			"SecurityGroup",
			`ingress: [{protocol: "6", fromPort: 1, toPort: 2, cidrBlocks: [10.1.2.3/8], securityGroups: [sg-1]}],
			 egress: [{protocol: all, fromPort: 0, toPort: 0, ipv6CidrBlocks: ["2001:DB8::/32"]}]`,
			`id: sg-1, ingress: [{protocol: tcp, fromPort: 1, toPort: 2, self: true}, {protocol: tcp, fromPort: 1, toPort: 2, cidrBlocks: [10.0.0.0/8]}],
			 egress: [{protocol: "-1", ipv6CidrBlocks: ["2001:db8::/32"]}]`, "",
		},
		"no rules declared":   {"SecurityGroup", "egress: []", `egress: [{protocol: "-1", cidrBlocks: [0.0.0.0/0]}], ingress: [{protocol: "-1", self: true}]`, "egress"},
		"a rule with no peer": {"SecurityGroup", `ingress: [{protocol: "-1"}]`, "", "ingress"},
		"a policy respelled":  {"Role", "assumeRolePolicy: " + trust("", `["x"]`), "assumeRolePolicy: " + trust(version, `"x"`), ""},
		"a policy widened":    {"Role", "assumeRolePolicy: " + trust("", `["x"]`), "assumeRolePolicy: " + trust(version, `"*"`), "assumeRolePolicy"},
		"a malformed policy":  {"Role", `assumeRolePolicy: '{"Statement": [null]}'`, "assumeRolePolicy: " + trust("", `"x"`), "assumeRolePolicy"},
		"no inline policies":  {"Role", "inlinePolicy: [{}]", "inlinePolicy: [{name: a, policy: '{}'}]", "inlinePolicy"},
		"a redrive count": {
			"Queue", `redrivePolicy: '{"maxReceiveCount": "5", "deadLetterTargetArn": "a"}'`,
			`redrivePolicy: '{"deadLetterTargetArn":"a","maxReceiveCount":5}'`, "",
		},
		"a policy taken off":  {"Queue", `policy: ""`, "policy: " + trust("", `"x"`), "policy"},
		"an apply method":     {"ParameterGroup", `parameter: [{name: A, value: "1", applyMethod: immediate}]`, `parameter: [{name: a, value: "1"}]`, ""},
		"a cache's version":   {"elasticache/Cluster", `engineVersion: "6.x"`, `engineVersion: "6.2.6"`, ""},
		"a cache's upgrade":   {"ReplicationGroup", `engineVersion: "7.1"`, `engineVersion: "7.0.7"`, "engineVersion"},
		"a quoted flag":       {"ReplicationGroup", `atRestEncryptionEnabled: "true", autoMinorVersionUpgrade: "false"`, "atRestEncryptionEnabled: true, autoMinorVersionUpgrade: true", "autoMinorVersionUpgrade"},
		"Aurora's additions":  {"rds/Cluster", `engineVersion: "16", availabilityZones: [a]`, `engineVersion: "16.6", availabilityZones: [a, b, c]`, ""},
		"a forced upgrade":    {"eks/Cluster", `version: "1.9"`, `version: "1.31"`, ""},
		"a private endpoint":  {"eks/Cluster", "vpcConfig: {endpointPublicAccess: false, publicAccessCidrs: [a]}", "vpcConfig: {endpointPublicAccess: false, publicAccessCidrs: [b]}", ""},
		"an endpoint opened":  {"eks/Cluster", "vpcConfig: {publicAccessCidrs: [a]}", "vpcConfig: {publicAccessCidrs: [a, b]}", "vpcConfig.publicAccessCidrs"},
		"an autoscaled size":  {"NodeGroup", "scalingConfig: {desiredSize: 2}", `declaredSize: "2", scalingConfig: {minSize: 1, desiredSize: 4, maxSize: 5}`, ""},
		"an edited size":      {"NodeGroup", "scalingConfig: {desiredSize: 3}", `declaredSize: "2", scalingConfig: {minSize: 1, desiredSize: 4, maxSize: 5}`, "scalingConfig.desiredSize"},
		"the latest template": {"NodeGroup", "launchTemplate: {name: t, version: $Latest}", `launchTemplate: {id: lt-1, name: t, version: "4"}`, ""},
		"an add-on's values":  {"Addon", `configurationValues: "a: {b: 1}"`, `configurationValues: '{"a":{"b":1}}'`, ""},
		"no values":           {"Addon", `configurationValues: ""`, `configurationValues: "{}"`, ""},
		"a replica's own key": {"Secret", "replica: [{region: r}]", "replica: [{region: r, kmsKeyId: alias/aws/secretsmanager}]", ""},
		"an origin's defaults": {
			"Distribution", "origin: [{originId: a, domainName: A.test}, {originId: v, vpcOriginConfig: {vpcOriginId: v}}]",
			`origin: [{originId: v, vpcOriginConfig: {vpcOriginId: v, ownerAccountId: "1", originReadTimeout: 30}}, {originId: a, domainName: a.test, connectionAttempts: 3}]`, "",
		},
		"an origin moved": {"Distribution", "origin: [{originId: a, domainName: a.test}]", "origin: [{originId: a, domainName: b.test}]", "origin"},
		"a zone's dot":    {"Zone", "name: A.test., vpc: [{vpcId: v}]", "name: a.test, vpc: [{vpcId: v, vpcRegion: r}]", ""},
		"a relative name": {"Record", "name: www, records: [B.test.]", "name: www.a.test, zoneName: a.test, type: CNAME, records: [b.test]", ""},
		"a wildcard":      {"Record", `name: "*.A.test", records: [192.0.2.2, 192.0.2.1]`, `name: "*.a.test", zoneName: a.test, type: A, records: [192.0.2.1, 192.0.2.2]`, ""},
		"another name":    {"Record", "name: www", "name: www.eu.a.test, zoneName: a.test", "name"},
		"text in quotes":  {"Record", `records: ['"x y"', 'a""b']`, `type: TXT, records: [x y, 'a" "b']`, ""},
		"text's case":     {"Record", "records: [token]", "type: TXT, records: [TOKEN]", "records"},
	} {
		kind, want, have := kindNamed(c.kind), fieldsFrom(t, c.want), fieldsFrom(t, c.have)
		kind.Normalize(&want, &have)
		differs := each(drift.Diff(kind.Schema.Fields, want, have), func(change drift.Change) string { return change.Field })
		if got := strings.Join(differs, " "); got != c.differs {
			t.Errorf("%s: %q differs, want %q", name, got, c.differs)
		}
	}
}

func TestNoKindTakesAFailedReadForAbsence(t *testing.T) {
	s := newStub(t, secretSpec)
	c := s.client(t)
	for _, answer := range []reply{queryError(http.StatusForbidden, "AccessDenied", "No."), {http.StatusNotFound, "<html>a proxy</html>"}} {
		s.answer = always(answer)
		for _, kind := range Provider().Kinds {
			if found, err := kind.Read(t.Context(), c, erasedResource{ID: "z1_name_A"}); found != nil || err == nil {
				t.Errorf("%s read %v, %v from a %d", kind.Schema.Kind, found, err, answer.status)
			}
		}
	}
}

func TestBucketCallsLeaveWhatIsThereAlone(t *testing.T) {
	s := newStub(t, secretSpec)
	s.answer = func(r *http.Request, _ url.Values) reply {
		if owner := r.Header.Get("X-Amz-Expected-Bucket-Owner"); owner != testAccount {
			t.Errorf("%s expects the owner %q", r.Method, owner)
		}
		if r.Method == http.MethodDelete {
			return reply{http.StatusConflict, "<Error><Code>BucketNotEmpty</Code></Error>"}
		}
		return reply{http.StatusOK, "<Tagging><TagSet/></Tagging>"}
	}
	c, r := s.client(t).client(s3HomeRegion), executors.Resource[bucket]{ID: "invoices"}
	if _, err := createBucket(t.Context(), c, r); !hasCode(err, "BucketAlreadyOwnedByYou") {
		t.Errorf("creating it again: %v", err)
	}
	if err := deleteBucket(t.Context(), c, r, bucket{}); !hasCode(err, "BucketNotEmpty") {
		t.Errorf("deleting it: %v", err)
	}
	if diff := cmp.Diff([]string{"GET STORED", "DELETE STORED"}, s.calls()[1:]); diff != "" {
		t.Error(diff)
	}
}

func TestQueueName(t *testing.T) {
	c := &client{connection: &connection{account: testAccount}, region: "eu-west-1"}
	for id, want := range map[string]string{
		"jobs": "jobs",
		"https://sqs.eu-west-1.amazonaws.com/111122223333/jobs": "jobs",
		"http://127.0.0.1:1/111122223333/jobs":                  "jobs",
		"https://sqs.eu-west-2.amazonaws.com/111122223333/jobs": "",
		"https://sqs.eu-west-1.amazonaws.com/999999999999/jobs": "",
	} {
		if name, err := queueName(c, id); name != want || (err != nil) != (want == "") {
			t.Errorf("%s: got %q, %v", id, name, err)
		}
	}
}

func TestEveryClassicNameIsAFieldOfInstance(t *testing.T) {
	schema := kindNamed("Instance").Schema
	names := slices.Clone(classicSameNames)
	for _, renames := range []map[string]string{classicRenames, classicOutputs} {
		names = slices.AppendSeq(names, maps.Keys(renames))
	}
	for _, name := range names {
		if schema.Field(name) == nil {
			t.Errorf("Instance has no %s", name)
		}
	}
}
