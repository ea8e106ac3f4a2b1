//go:build conformance

package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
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

var refreshing = regexp.MustCompile(`.*: (Refreshing state|Reading|Read complete).*\n`)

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
	// The plan is not empty even now, since moto drops a new bucket's tags and makes up a cluster's scaling.
	plan := func() string { return refreshing.ReplaceAllString(tofu("plan", "-no-color"), "") }
	planned, password := plan(), tofu("output", "-raw", "password")
	expectText(t, planned, "Plan: 0 to add, 2 to change, 0 to destroy.")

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

	// skipDestroy is in no read, and is no change.
	s.migrates(file, "28 as declared, 0 to change, 0 missing")
	expect(t, "writes that moto saw", moto.written(), 0)
	expect(t, "OpenTofu's plan", plan(), planned)
	if strings.Contains(s.log.String()+report, password) || strings.Contains(s.run("get", "managed", "-o", "yaml"), executors.OwnerTag) {
		t.Error("the password is shown, or a resource was tagged")
	}

	edited := strings.NewReplacer("retentionInDays: 14", "retentionInDays: 30", "enableDnsHostnames: true", "enableDnsHostnames: false").Replace(textOf(file))
	must(0, os.WriteFile(file, []byte(edited), 0o600))
	s.applyFile(file)
	expect(t, "writes once two fields are edited", moto.written(), 2)
}
