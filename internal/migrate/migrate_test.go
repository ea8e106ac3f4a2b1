package migrate

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"path"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kedge/kedge/executors/aws"
	"github.com/kedge/kedge/executors/azure"
	"github.com/kedge/kedge/executors/gcp"
	"github.com/kedge/kedge/internal/manifest"
	"github.com/kedge/kedge/internal/model"
	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/internal/survey"
	"github.com/kedge/kedge/schemas"
)

const password = "marker-Passw0rd"

var catalog = func() *model.Catalog {
	var kinds []schemas.Kind
	for _, kind := range append(append(aws.Provider().Kinds, gcp.Provider().Kinds...), azure.Provider().Kinds...) {
		kinds = append(kinds, kind.Schema)
	}
	return model.NewCatalog(kinds...)
}()

var native = Options{Describe: func(kind schema.GroupKind, bridged bool) (*schemas.Kind, error) {
	if found := catalog.Kind(kind); found != nil && !bridged {
		return found, nil
	}
	return nil, fmt.Errorf("no provider for %s", kind)
}}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// resource is one of a state's, with one instance.
func resource(address, attributes string, more ...string) string {
	typ, name, _ := strings.Cut(address, ".")
	provider, _, _ := strings.Cut(typ, "_")
	return fmt.Sprintf(`{"mode": "managed", "type": %q, "name": %q, "provider": "provider[\"example.org/tools/%s\"]", "instances": [{"attributes": %s}]}`,
		typ, name, provider, strings.Join(append([]string{attributes}, more...), ", "))
}

func fromState(options Options, resources ...string) *Result {
	state := must(ReadState("state", []byte(`{"version": 4, "resources": [`+strings.Join(resources, ",")+`]}`)))
	return Terraform(state, TerraformOptions{
		Options: options, SecretNamespace: "system", Configs: map[string]string{"aws.west": "west"},
		KindOf: func(provider, typ string) schema.GroupKind { return schema.GroupKind{Group: provider, Kind: typ} },
	})
}

// at returns, as JSON, a part of the written manifest of "Kind/name".
func (r *Result) at(name string, path ...string) string {
	for _, document := range must(manifest.Parse("written", must(r.YAML()))) {
		if o := document.Object; o.GetKind()+"/"+o.GetName() == name {
			return string(must(json.Marshal(object.Value(o, path...))))
		}
	}
	return "no " + name
}

func (r *Result) want(t *testing.T, name, forProvider string) {
	t.Helper()
	if got := r.at(name, "spec", "forProvider"); got != forProvider {
		t.Errorf("%s has\n%s, want\n%s", name, got, forProvider)
	}
}

func (r *Result) wantOmissions(t *testing.T, starts ...string) {
	t.Helper()
	matches := len(r.Omissions) == len(starts)
	for i := 0; matches && i < len(starts); i++ {
		matches = strings.HasPrefix(r.Omissions[i].String(), starts[i])
	}
	if !matches {
		t.Errorf("the omissions are %q, want %q", r.Omissions, starts)
	}
	if text := fmt.Sprint(r.Omissions) + string(must(r.YAML())); strings.Contains(text, password) {
		t.Errorf("the password is shown:\n%s", text)
	}
}

func TestModulesCountsAndAliasesGiveNamesRegionsAndConfigs(t *testing.T) {
	r := fromState(native,
		`{"mode": "data", "type": "aws_vpc", "name": "seen", "instances": [{"attributes": {"id": "vpc-0"}}]}`,
		`{"mode": "managed", "module": "module.net[\"eu.1\"]", "type": "aws_vpc", "name": "this", "provider": "provider[\"example.org/tools/aws\"].west", "instances": [
			{"index_key": "A", "attributes": {"id": "vpc-1", "arn": "arn:aws:ec2:us-west-2:1:vpc/vpc-1", "enable_dns_support": false, "instance_tenancy": "default",
				"tags": null, "tags_all": {"team": "shop", "aws:x": "y"}, "main_route_table_id": "rtb-1", "new_thing": 3}},
			{"index_key": "a", "attributes": {"id": "vpc-2", "enable_dns_support": true, "enable_dns_hostnames": false}},
			{"index_key": "a", "deposed": "00000001", "attributes": {"id": "vpc-3"}}]}`,
		resource("aws_subnet.elsewhere", `{"id": "subnet-1", "vpc_id": "vpc-1", "region": "us-west-2"}`), resource("aws_sns_topic.t", `{"name": "t"}`))
	r.want(t, "VPC/net-eu-1-a", `{"enableDnsSupport":false,"region":"us-west-2","tags":{"team":"shop"}}`)
	r.want(t, "Subnet/elsewhere", `{"region":"us-west-2","vpcId":"vpc-1"}`)
	if second := r.Manifests[2].Object; len(r.Manifests) != 3 || r.at("VPC/"+second.GetName(), "spec") !=
		`{"deletionPolicy":"Orphan","forProvider":{"region":"us-west-2"},"managementPolicies":["Observe"],"providerConfigRef":{"name":"west"}}` {
		t.Errorf("got\n%s", must(r.YAML()))
	}
	r.wantOmissions(t, "aws_sns_topic.t: no provider", `module.net["eu.1"].aws_vpc.this["A"]: newThing: the kind has no`, `module.net["eu.1"].aws_vpc.this["a"] (deposed)`)
}

func TestReferencesMakeNoCircleAndPartsAreDeclaredOnce(t *testing.T) {
	group := func(name, peers string) string {
		return resource("aws_security_group."+name, `{"id": "sg-`+name+`", "ingress": [{"protocol": "icmp", "from_port": 0, "self": false, "security_groups": `+peers+`}]}`)
	}
	r := fromState(native, group("a", `["sg-b"]`), group("b", `["sg-a"]`), group("c", `["sg-a", "sg-foreign"]`), group("d", `["sg-a"]`),
		resource("aws_security_group_rule.d", `{"id": "sgrule-1", "type": "ingress", "protocol": "icmp", "security_group_id": "sg-d"}`))
	r.want(t, "SecurityGroup/a", `{"ingress":[{"fromPort":0,"protocol":"icmp","securityGroupRefs":[{"name":"b"}]}]}`)
	r.want(t, "SecurityGroup/b", `{"ingress":[{"fromPort":0,"protocol":"icmp","securityGroups":["sg-a"]}]}`)
	r.want(t, "SecurityGroup/c", `{"ingress":[{"fromPort":0,"protocol":"icmp","securityGroups":["sg-a","sg-foreign"]}]}`)
	r.want(t, "SecurityGroup/d", `{}`)
	r.want(t, "SecurityGroupRule/d", `{"protocol":"icmp","securityGroupIdRef":{"name":"d"},"type":"ingress"}`)
}

func TestAStatesSecretsReachNoManifest(t *testing.T) {
	r := fromState(native,
		resource("random_password.db", `{"id": "none", "result": "`+password+`"}`),
		resource("aws_db_instance.db", `{"id": "db-1", "password": "`+password+`", "username": "shop", "db_name": "Hidden1", "tags": {"note": "is `+password+`", "team": "shop"}}`,
			`"sensitive_attributes": [[{"type": "get_attr", "value": "db_name"}]]`),
		resource("aws_sqs_queue.q", `{"id": "q", "policy": "postgres://shop:other@db"}`),
		resource("aws_iam_role.r", `{"name": "`+password+`"}`))
	r.want(t, "Instance/db", `{"passwordSecretRef":{"key":"password","name":"db-rds-instance","namespace":"system"},"tags":{"team":"shop"},"username":"shop"}`)
	r.wantOmissions(t, "aws_db_instance.db: dbName: has a secret", "aws_db_instance.db: tags.note: has a secret", "aws_iam_role.r: its name has a secret",
		"aws_sqs_queue.q: policy: has a secret", "random_password.db: it stands for nothing")
	if len(r.Secrets) != 1 || object.String(r.Secrets[0], "data", "password") != base64.StdEncoding.EncodeToString([]byte(password)) {
		t.Errorf("the Secrets are %v", r.Secrets)
	}
}

func TestAnIDIsNoSecretWhereverItIsRepeated(t *testing.T) {
	r := fromState(native, resource("aws_vpc.main", `{"id": "vpc-01234567"}`),
		resource("aws_db_instance.db", `{"id": "db-1", "kms_key_id": "arn:aws:kms:k", "master_user_secret": [{"kms_key_id": "arn:aws:kms:k"}]}`),
		resource("aws_subnet.a", `{"id": "subnet-1", "vpc_id": "vpc-01234567", "cidr_block": "10.0.0.0/24"}`),
		resource("aws_ssm_parameter.range", `{"type": "String", "value": "10.0.0.0/24"}`, `"sensitive_attributes": [[{"value": "value"}]]`),
		resource("aws_ssm_parameter.vpc", `{"type": "SecureString", "value": "vpc-01234567"}`, `"sensitive_attributes": [[{"value": "value"}]]`))
	r.want(t, "Subnet/a", `{"cidrBlock":"10.0.0.0/24","vpcIdRef":{"name":"main"}}`)
	r.want(t, "Instance/db", `{"kmsKeyId":"arn:aws:kms:k"}`)
}

func TestGCPAndAzureStates(t *testing.T) {
	r := fromState(native,
		resource("google_sql_database_instance.db", `{"id": "db", "name": "orders", "project": "p", "region": "europe-west1", "deletion_protection": false, "self_link": "x",
			"settings": [{"tier": "db-f1-micro", "version": 3, "disk_autoresize": true, "user_labels": {"team": "shop"}, "ip_configuration": [{"ipv4_enabled": false}], "insights_config": []}]}`),
		resource("google_sql_user.app", `{"id": "app//orders", "name": "app", "instance": "orders", "project": "p", "password": "`+password+`"}`),
		resource("azurerm_resource_group.g", `{"id": "/subscriptions/s/resourceGroups/Shop", "name": "Shop", "location": "westeurope", "tags": {}}`),
		resource("azurerm_virtual_network.n", `{"name": "n", "resource_group_name": "Shop", "address_space": ["10.0.0.0/16"], "guid": "1", "dns_servers": ["10.0.0.4"]}`))
	r.want(t, "DatabaseInstance/db", `{"deletionProtection":false,"project":"p","region":"europe-west1","settings":{"ipConfiguration":{"ipv4Enabled":false},"tier":"db-f1-micro","userLabels":{"team":"shop"}}}`)
	r.want(t, "User/app", `{"instanceRef":{"name":"db"},"passwordSecretRef":{"key":"password","name":"app-sql-user","namespace":"system"},"project":"p"}`)
	r.want(t, "VirtualNetwork/n", `{"addressSpace":["10.0.0.0/16"],"resourceGroupNameRef":{"name":"g"}}`)
	r.wantOmissions(t, "azurerm_virtual_network.n: dnsServers")
}

func TestABridgedKindKeepsWhatItsProviderWouldDefault(t *testing.T) {
	flag := schemas.Field{Name: "enabled", Type: schemas.Boolean}
	kind := &schemas.Kind{Group: "dns.example.org", Kind: "Zone", Plural: "zones", Versions: []string{"v1"}, Class: schemas.Managed, Bridged: true, Fields: []schemas.Field{
		flag, {Name: "cache", Type: schemas.Object, Fields: []schemas.Field{flag}}, {Name: "id", Type: schemas.String, Output: true},
		{Name: "rule", Type: schemas.Object, List: true, Fields: []schemas.Field{flag, {Name: "allow", Type: schemas.Object, Fields: []schemas.Field{flag}}}},
		{Name: "headersSecretRef", Type: schemas.Object, Fields: []schemas.Field{{Name: "name", Type: schemas.String}, {Name: "namespace", Type: schemas.String}}},
	}}
	r := fromState(Options{Describe: func(schema.GroupKind, bool) (*schemas.Kind, error) { return kind, nil }},
		resource("dns_zone.z", `{"id": "1", "enabled": false, "cache": [{"enabled": false}], "rule": [{"enabled": false, "allow": [null]}],
			"headers": {"auth": "`+password+`"}, "signing_key": "`+password+`"}`, `"sensitive_attributes": [[{"value": "signing_key"}]]`))
	r.want(t, "Zone/z", `{"headersSecretRef":{"name":"z-dns-zone-headers","namespace":"system"},"rule":[{"allow":{},"enabled":false}]}`)
	r.wantOmissions(t)
	if len(r.Secrets) != 2 || object.String(r.Secrets[0], "data", "auth") == "" || object.String(r.Secrets[1], "data", "attribute.signing_key") == "" {
		t.Errorf("the Secrets are %v", r.Secrets)
	}
}

func TestRegionsChooseByZoneAndByParent(t *testing.T) {
	found := func(kind, name, fields string) Found {
		return Found{survey.Resource{ExternalName: name, Fields: []byte(fields)}, catalog.Kind(schema.ParseGroupKind(kind + ".gcp.upbound.io"))}
	}
	var names []string
	for _, m := range Cloud([]Found{
		found("Cluster.container", "zonal", `{"location": "europe-west1-b"}`), found("Cluster.container", "far", `{"location": "europe-west10"}`),
		found("DatabaseInstance.sql", "near", `{"region": "europe-west1"}`), found("DatabaseInstance.sql", "far", `{"region": "us-east1"}`),
		found("Database.sql", "in-near", `{"instance": "near"}`), found("Database.sql", "in-far", `{"instance": "far"}`), found("Topic.pubsub", "global", `{}`),
	}, CloudOptions{Regions: []string{"europe-west1"}}).Manifests {
		names = append(names, m.Object.GetName())
	}
	if got := fmt.Sprint(names); got != "[zonal in-near near]" {
		t.Errorf("got %s", got)
	}
}

func TestWhatIsNoStateIsRefusedWithoutQuotingIt(t *testing.T) {
	for text, want := range map[string]string{
		"": "holds no state", "{\n\"version\": 4,\n" + password: "state:3: is not JSON", `{"version": 3, "modules": []}`: "state format 3",
		`{"format_version": "1.0"}`: "has no version", `{"encrypted_data": "x"}`: "is encrypted", `{"version": 4, "resources": "` + password + `"}`: "resources is not as",
		strings.Repeat("[", 500): "nested more than",
	} {
		if _, err := ReadState("state", []byte(text)); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), password) {
			t.Errorf("%.40q: got %v, want %q", text, err, want)
		}
	}
}

func TestEveryRuleIsAPattern(t *testing.T) {
	for kind, own := range rules() {
		for field, r := range own {
			for _, pattern := range []string{field, r.pattern} {
				if _, err := path.Match(pattern, ""); err != nil {
					t.Errorf("%s %s: %v", kind, field, err)
				}
			}
		}
	}
}

func TestTagsChooseAResourceWithItsUntaggedParts(t *testing.T) {
	found := func(kind, name, fields string) Found {
		return Found{survey.Resource{ExternalName: name, Fields: []byte(fields)}, catalog.Kind(schema.ParseGroupKind(kind + ".aws.upbound.io"))}
	}
	r := Cloud([]Found{
		found("Zone.route53", "Z1", `{"name": "shop.example", "tags": {"team": "shop"}}`), found("Zone.route53", "Z2", `{"name": "other.example", "tags": {"team": "other"}}`),
		found("Record.route53", "Z1_www_A", `{"zoneId": "Z1", "name": "www", "type": "A"}`), found("Record.route53", "Z2_www_A", `{"zoneId": "Z2", "name": "www", "type": "A"}`),
		found("Queue.sqs", "untagged", `{}`),
	}, CloudOptions{Tags: map[string]string{"team": "shop"}})
	r.want(t, "Record/www-a", `{"name":"www","type":"A","zoneIdRef":{"name":"shop-example"}}`)
	if len(r.Manifests) != 2 {
		t.Errorf("got\n%s", must(r.YAML()))
	}
}

func fromExport(text string) *Result {
	var objects []*object.Object
	for _, document := range must(manifest.Parse("export", []byte(text))) {
		objects = append(objects, document.Object)
	}
	return Crossplane(objects, native)
}

func TestACompositeThatCouldBeMadeTwiceIsLeftOut(t *testing.T) {
	composite := func(name, fields, child string) string {
		return "---\n{apiVersion: x.org/v1, kind: X, metadata: {name: " + name + "}, spec: {" + fields + " crossplane: {resourceRefs: [" + child + "]}}}\n"
	}
	queue := func(name string) string {
		return "{apiVersion: sqs.aws.upbound.io/v1beta1, kind: Queue, name: " + name + "}"
	}
	r := fromExport(composite("a", "", queue("missing")) + composite("b", "", queue("pending")) + composite("c", "dbPassword: "+password+",", "") +
		composite("d", "", "{apiVersion: x.org/v1, kind: X, name: e}") + composite("e", "", "{apiVersion: x.org/v1, kind: X, name: e}") + `---
{apiVersion: sqs.aws.upbound.io/v1beta1, kind: Queue, metadata: {name: pending, annotations: {crossplane.io/external-create-pending: "2026-01-01T00:00:00Z"}}, spec: {forProvider: {}}}`)
	r.wantOmissions(t, "X.x.org a: Queue.sqs.aws.upbound.io missing is not in the export", "X.x.org b: Queue.sqs.aws.upbound.io pending: whether its create",
		"X.x.org c: spec.dbPassword has a secret", "X.x.org d: X.x.org e: ")
	if len(r.Manifests) > 0 {
		t.Errorf("got\n%s", must(r.YAML()))
	}
}

func TestTakeOverPutsBackNarrowerPoliciesAndKeepsComments(t *testing.T) {
	queue := func(name, policies string) string {
		return "---\n{apiVersion: sqs.aws.upbound.io/v1beta1, kind: Queue, metadata: {name: " + name + ", annotations: {crossplane.io/external-name: q}}, " +
			"spec: {forProvider: {}, managementPolicies: " + policies + "}}\n"
	}
	written := must(fromExport(queue("full", `["*"]`) + queue("narrow", "[Observe, Update]") + queue("skipped", `["*"]`) + queue("watched", "[Observe]")).YAML())
	crlf := strings.ReplaceAll("# mine\n"+string(written), "\n", "\r\n")
	edited, taken, err := TakeOver("file", []byte(crlf), func(o *object.Object) bool { return o.GetName() != "skipped" })
	if err != nil || len(taken) != 2 || !strings.HasPrefix(string(edited), "# mine") {
		t.Fatalf("took %d, %v:\n%s", len(taken), err, edited)
	}
	var got []any
	for _, document := range must(manifest.Parse("file", edited)) {
		got = append(got, object.Value(document.Object, "spec", "managementPolicies"), object.Value(document.Object, "spec", "deletionPolicy"))
	}
	if want := "[<nil> Orphan [Observe Update] Orphan [Observe] Orphan [Observe] Orphan]"; fmt.Sprint(got) != want {
		t.Errorf("got %v, want %s", got, want)
	}
}

func TestNobodyIsGivenWhatTheyOnlyName(t *testing.T) {
	const queue = "{apiVersion: sqs.aws.upbound.io/v1beta1, kind: Queue, name: q}"
	const ofOrders = "ownerReferences: [{apiVersion: x.org/v1, kind: XStore, name: orders-1, controller: true}]"
	r := fromExport(`
{apiVersion: x.org/v1, kind: Store, metadata: {name: orders, namespace: shop}, spec: {resourceRef: {apiVersion: x.org/v1, kind: XStore, name: orders-1}}}
---
{apiVersion: x.org/v1, kind: XStore, metadata: {name: orders-1}, spec: {claimRef: {kind: Store, namespace: shop, name: orders}, resourceRefs: [` + queue + `],
  writeConnectionSecretToRef: {namespace: system, name: orders}}}
---
{apiVersion: sqs.aws.upbound.io/v1beta1, kind: Queue, metadata: {name: q, annotations: {crossplane.io/external-name: shops-queue}, ` + ofOrders + `}, spec: {forProvider: {}}}
---
{apiVersion: v1, kind: Secret, metadata: {name: orders, namespace: system, ` + ofOrders + `}, type: connection.crossplane.io/v1alpha1}
---
{apiVersion: v1, kind: Secret, metadata: {name: credentials, namespace: system, annotations: {kedge.io/imported-for: X.x.org//e}}}
---
{apiVersion: sqs.aws.upbound.io/v1beta1, kind: Queue, metadata: {name: lone, annotations: {crossplane.io/external-name: lone}}, spec: {forProvider: {}}}
---
{apiVersion: x.org/v1, kind: Store, metadata: {name: orders, namespace: web}, spec: {resourceRef: {apiVersion: x.org/v1, kind: XStore, name: orders-1}}}
---
{apiVersion: x.org/v1, kind: X, metadata: {name: a}, spec: {crossplane: {resourceRefs: [` + queue + `]}}}
---
{apiVersion: x.org/v1, kind: X, metadata: {name: b, namespace: web}, spec: {crossplane: {resourceRefs: [{apiVersion: sqs.aws.upbound.io/v1beta1, kind: Queue, name: lone}]}}}
---
{apiVersion: x.org/v1, kind: Y1, metadata: {name: d}, spec: {resourceRefs: [], writeConnectionSecretToRef: {namespace: system, name: orders}}}
---
{apiVersion: x.org/v1, kind: Y1, metadata: {name: e}, spec: {resourceRefs: [], writeConnectionSecretToRef: {namespace: system, name: credentials}}}`)
	r.wantOmissions(t, "Store.x.org web/orders: it names XStore.x.org orders-1, which is not its own", "X.x.org a: it names Queue", "X.x.org web/b: it names Queue",
		"Y1.x.org d: writeConnectionSecretToRef: Secret system/orders is not its own", "Y1.x.org e: writeConnectionSecretToRef: Secret system/credentials is not its own")
	r.want(t, "Queue/lone", "{}")
	if text := string(must(r.YAML())); strings.Count(text, "shops-queue") != 1 {
		t.Errorf("got\n%s", text)
	}
	var owners []string
	for _, secret := range r.Secrets {
		owners = append(owners, secret.GetName()+"="+object.Annotation(secret, object.ImportedForAnnotation))
	}
	if got := fmt.Sprint(owners); got != "[credentials= orders=XStore.x.org//orders-1]" {
		t.Errorf("the Secrets pass to %s", got)
	}
}

func TestWhatWasPausedIsNotTakenOver(t *testing.T) {
	queue := func(name string) string {
		return "---\n{apiVersion: sqs.aws.upbound.io/v1beta1, kind: Queue, metadata: {name: " + name +
			`, annotations: {crossplane.io/external-name: q, crossplane.io/paused: "true"}}, spec: {forProvider: {}}}` + "\n"
	}
	r := fromExport(queue("lone") + queue("composed") +
		"---\n{apiVersion: x.org/v1, kind: X, metadata: {name: x}, spec: {resourceRefs: [{apiVersion: sqs.aws.upbound.io/v1beta1, kind: Queue, name: composed}]}}")
	r.wantOmissions(t, "Queue.sqs.aws.upbound.io lone: crossplane.io/paused", "X.x.org x: crossplane.io/paused: Queue.sqs.aws.upbound.io composed was paused")
	written := string(must(r.YAML()))
	for text, want := range map[string]int{written: 0, strings.ReplaceAll(written, formerlyPausedAnnotation, "other"): 2} {
		if _, taken, err := TakeOver("file", []byte(text), func(*object.Object) bool { return true }); err != nil || len(taken) != want {
			t.Errorf("took %d, want %d, %v:\n%s", len(taken), want, err, text)
		}
	}
}

func TestASecretInsideAJSONTextIsFound(t *testing.T) {
	queue := func(name, policy string) string {
		return resource("aws_sqs_queue."+name, fmt.Sprintf(`{"id": %q, "policy": %q}`, name, policy))
	}
	r := fromState(native, resource("random_password.db", `{"result": "Marker<&>1"}`),
		queue("escaped", `{"note": "Marker\u003c\u0026\u003e1"}`),
		queue("named", `[{"environment": [{"name": "DB_PASSWORD", "value": "`+password+`"}]}]`),
		queue("plain", `[{"secrets": [{"name": "DB_PASSWORD", "valueFrom": "arn:aws:ssm:x"}], "Action": "secretsmanager:GetRandomPassword"}]`))
	r.wantOmissions(t, "aws_sqs_queue.escaped: policy: has a secret", "aws_sqs_queue.named: policy: has a secret", "random_password.db")
}

func TestAStoredObjectIsNotWrittenWithoutItsContent(t *testing.T) {
	kind := &schemas.Kind{Group: "s3.example.org", Kind: "Object", Plural: "objects", Versions: []string{"v1"}, Class: schemas.Managed, Bridged: true,
		Fields: []schemas.Field{{Name: "content", Type: schemas.String}, {Name: "id", Type: schemas.String, Output: true}}}
	r := fromState(Options{Describe: func(schema.GroupKind, bool) (*schemas.Kind, error) { return kind, nil }},
		resource("aws_s3_object.file", `{"id": "b/1", "source": "site.zip"}`), resource("aws_s3_object.text", `{"id": "b/2", "content": "hello"}`),
		resource("aws_s3_object.secret", `{"id": "b/3", "content": "password=`+password+`"}`))
	r.want(t, "Object/text", `{"content":"hello"}`)
	r.wantOmissions(t, "aws_s3_object.file: its content", "aws_s3_object.secret: its content")
}
