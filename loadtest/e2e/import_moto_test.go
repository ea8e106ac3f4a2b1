//go:build conformance

package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/kedge/kedge/executors"
	"github.com/kedge/kedge/internal/manifest"
	"github.com/kedge/kedge/internal/object"
)

// tofuIn returns a way to run OpenTofu on a copy of a configuration, against an endpoint.
func tofuIn(t *testing.T, configuration, endpoint string) func(args ...string) string {
	dir := t.TempDir()
	must(0, os.CopyFS(dir, os.DirFS(configuration)))
	source := filepath.Base(must(filepath.Glob(filepath.Join(providerMirror, "*")))[0]) + "/hashicorp/"
	required := fmt.Sprintf("terraform {\n required_providers {\n aws = { source = %q }\n random = { source = %q }\n}\n}\n", source+"aws", source+"random")
	for name, text := range map[string]string{
		"providers.tf": required, "network/providers.tf": required,
		"tofurc": fmt.Sprintf("provider_installation {\n filesystem_mirror {\n path = %q\n}\n}\n", providerMirror),
	} {
		must(0, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}
	return func(args ...string) string {
		t.Helper()
		var complaint strings.Builder
		command := exec.Command("tofu", args...)
		// A bucket's tags are read from a host that starts with the account, which only a proxy leads to moto.
		command.Env = append(os.Environ(), "TF_CLI_CONFIG_FILE="+filepath.Join(dir, "tofurc"), "AWS_ENDPOINT_URL="+endpoint, "HTTP_PROXY="+endpoint, "NO_PROXY=", "no_proxy=")
		command.Dir, command.Stderr = dir, &complaint
		output, err := command.Output()
		if err != nil {
			t.Fatalf("tofu %s: %v\n%s%s", strings.Join(args, " "), err, output, &complaint)
		}
		return string(output)
	}
}

func (m *countedMoto) written() int {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.writes
}

func TestAnEstateMadeByTofuIsTakenOverUnchanged(t *testing.T) {
	t.Parallel()
	moto := startCountedMoto(t)
	s, tofu := startServer(t, withBridge(t)), tofuIn(t, "testdata/import/terraform", moto.direct)
	s.apply(account(moto.url))
	tofu("init", "-no-color")
	tofu("apply", "-auto-approve", "-no-color")
	password := tofu("output", "-raw", "password")

	file, report := s.imports(tofu("state", "pull"), "terraform", "-")
	expectText(t, report, "random_password.orders: it stands for nothing in a cloud", "Manifests written: 28. Secrets stored: 3. Left out: 1 whole, 0 in part.")
	expectText(t, textOf(file), "name: network-data-1", "name: events-refunds", "vpcIdRef:", "masterPasswordSecretRef:", "valueSecretRef:", `kedge.io/bridge: "true"`, "skipDestroy: true")
	for _, document := range must(manifest.Load([]string{file}, nil)) {
		o := document.Object
		if text := string(must(json.Marshal(o.Object))); strings.Contains(text, password) || strings.Contains(text, `:""`) || strings.Contains(text, ":[]") || strings.Contains(text, ":null") {
			t.Errorf("%s has the password or an empty value", text)
		}
		expect(t, "policies of "+o.GetName(), []any{object.Value(o, "spec", "managementPolicies"), object.Value(o, "spec", "deletionPolicy")}, "[[Observe] Orphan]")
	}
	expect(t, "the stored password", s.secret("crossplane-system/orders-rds-cluster", "master_password"), password)

	// skipDestroy is in no read, so the provider is asked to note it. That must not reach the cloud either.
	documents := strings.Split(textOf(file), "---\n")
	at := slices.IndexFunc(documents, func(document string) bool { return strings.Contains(document, "skipDestroy") })
	optedIn := filepath.Join(t.TempDir(), "group.yaml")
	must(0, os.WriteFile(optedIn, []byte(documents[at]), 0o600))
	must(0, os.WriteFile(file, []byte(strings.Join(slices.Delete(documents, at, at+1), "---\n")), 0o600))
	s.migrates(file, "27 as declared, 0 to change, 0 missing")
	s.run("import", "take-over", optedIn)
	s.applyFile(optedIn)
	expect(t, "writes that moto saw", moto.written(), 0)
	// It fails unless the plan is empty.
	tofu("plan", "-detailed-exitcode", "-no-color")
	if strings.Contains(s.log.String()+report, password) || strings.Contains(s.run("get", "managed", "-o", "yaml"), executors.OwnerTag) {
		t.Error("the password is shown, or a resource was tagged")
	}

	edited := strings.NewReplacer("retentionInDays: 14", "retentionInDays: 30", "enableDnsHostnames: true", "enableDnsHostnames: false").Replace(textOf(file))
	must(0, os.WriteFile(file, []byte(edited), 0o600))
	s.applyFile(file)
	expect(t, "writes once two fields are edited", moto.written(), 2)
}

// crossplaneKinds stand in for Crossplane's own CRDs, with the categories that it gives them.
var crossplaneKinds = []string{
	"apiextensions.crossplane.io/v1 CompositeResourceDefinition crossplane", "apiextensions.crossplane.io/v1 Composition crossplane",
	"shop.example.org/v1 Store claim", "shop.example.org/v1 XStore composite", "shop.example.org/v1 XMailbox composite",
	"ec2.aws.upbound.io/v1beta1 SecurityGroup managed", "rds.aws.upbound.io/v1beta1 Instance managed",
	"sqs.aws.upbound.io/v1beta1 Queue managed", "s3.aws.upbound.io/v1beta1 Bucket managed",
}

func TestACrossplaneClusterIsTakenOverUnchanged(t *testing.T) {
	t.Parallel()
	cluster, moto := startAPIServer(t), startCountedMoto(t)
	var definitions []string
	for _, line := range crossplaneKinds {
		words := strings.Fields(strings.Replace(line, "/", " ", 1))
		definitions = append(definitions, fmt.Sprintf(`
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: %[5]s.%[1]s}
spec:
  group: %[1]s
  scope: %[6]s
  names: {kind: %[3]s, plural: %[5]s, categories: [%[4]s]}
  versions: [{name: %[2]s, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]`,
			words[0], words[1], words[2], words[3], executors.Plural(words[2]), map[bool]string{true: "Namespaced", false: "Cluster"}[words[3] == "claim"]))
	}
	cluster.apply(strings.Join(definitions, "\n---"))
	cluster.kubectl("wait", "--for=condition=Established", "crd", "--all")
	cluster.kubectl("create", "namespace", "shop")
	cluster.kubectl("create", "namespace", "crossplane-system")
	// The cluster picks the composite's uid, and the resources' names come from that.
	cluster.apply("{apiVersion: shop.example.org/v1, kind: XStore, metadata: {name: orders-x7k2p}}")
	uid := cluster.field("default/xstore/orders-x7k2p", ".metadata.uid")
	cluster.apply(strings.Replace(crossplaneExport(t, moto.direct, uid), "    uid: 0b9c7f52", "    #", 1))

	s := startServer(t)
	s.apply(account(moto.url))
	exported := cluster.write("objects.yaml", cluster.kubectl("get", "crossplane,managed,composite,claim", "-A", "-o", "yaml"))
	fromFiles, report := s.imports(cluster.kubectl("get", "secrets", "-A", "-o", "yaml"), "crossplane", exported, "-", "--dry-run")
	expectText(t, report, "Manifests written: 6. Secrets not stored: 3. Left out: 0 whole, 0 in part.")
	expect(t, "a Secret after a dry run", s.get("secret/shop/orders"), nil)

	file, _ := s.imports("", "crossplane", "--from-kubeconfig", cluster.write("kedge", cluster.kubeconfig("kedge")))
	expect(t, "the manifests from the cluster", textOf(file), textOf(fromFiles))
	expect(t, "writes to the cluster", cluster.writes(), 0)
	s.takesOverFromCrossplane(file, uid)
	expect(t, "writes that moto saw", moto.written(), 0)
}
