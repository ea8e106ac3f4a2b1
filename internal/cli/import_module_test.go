package cli

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/kedge/kedge/internal/manifest"
	"github.com/kedge/kedge/internal/object"
)

const everyType = `# {{ .observed }} is only text here.
variable "name" {
  type        = string
  description = "What it is called."
}
variable "ports" {
  type    = set(number)
  default = ["443"]
}
variable "disk" {
  type    = object({ size = number, kind = optional(string, "ssd") })
  default = { size = 10 }
}
variable "tags" {
  type    = map(string)
  default = null
}
variable "anything" { default = { a = [1] } }
variable "token" {
  sensitive = true
  default   = "Hush1"
}
output "name" { value = var.name }
`

func moduleFolder(t *testing.T, files map[string]string) string {
	folder := filepath.Join(t.TempDir(), "terraform-aws-web-app")
	for name, text := range files {
		if err := os.MkdirAll(folder, 0o700); err != nil || os.WriteFile(filepath.Join(folder, name), []byte(text), 0o600) != nil {
			t.Fatal("cannot write", name)
		}
	}
	return folder
}

func importModule(t *testing.T, folder string) (manifests, messages string, status int) {
	run := runOffline(t, "", "import", "module", folder)
	return run.stdout, run.stderr, run.status
}

func TestAnImportedModuleRendersItsInputs(t *testing.T) {
	manifests, messages, status := importModule(t, moduleFolder(t, map[string]string{"main.tf": "\ufeff" + strings.ReplaceAll(everyType, "\n", "\r\n")}))
	if definition, _, _ := strings.Cut(manifests, "\n---\n"); status != 0 || messages != "" || strings.Contains(definition, "Hush1") || !strings.Contains(definition, "What it is called.") {
		t.Fatalf("exit %d: %s%s", status, messages, definition)
	}
	render := func(spec string) (string, int) {
		all := filepath.Join(moduleFolder(t, map[string]string{
			"all.yaml": manifests + "---\n{apiVersion: modules.example.org/v1alpha1, kind: XWebApp, metadata: {name: shop}, spec: " + spec + "}",
		}), "all.yaml")
		run := runOffline(t, "", "validate", "-f", all)
		if run.status == 0 {
			run = runOffline(t, "", "render", all, all, "--xrd", all)
		}
		return run.stdout + run.stderr, run.status
	}

	rendered, status := render(`{variables: {name: "${a}\nb: c"}, secretVariables: {token: {name: s, key: k}}}`)
	documents, err := manifest.Parse("rendered", []byte(rendered))
	if status != 0 || err != nil || len(documents) < 2 {
		t.Fatal(rendered)
	}
	got := object.Map(documents[1].Object, "spec", "forProvider")
	if got["module"] != everyType {
		t.Errorf("the module became:\n%s", got["module"])
	}
	const want = `[{"anything":{"a":[1]},"disk":{"size":10},"name":"${a}\nb: c","ports":[443]},` +
		`[{"name":"TF_VAR_token","secretKeyRef":{"key":"k","name":"s","namespace":"crossplane-system"}}]]`
	if inputs, _ := json.Marshal([]any{got["varmap"], got["env"]}); string(inputs) != want {
		t.Errorf("the inputs are %s", inputs)
	}
	for spec, field := range map[string]string{"{variables: {}}": "name", "{variables: {name: a, ports: [x]}}": "ports[0]", "{variables: {name: a, disk: {}}}": "disk.size"} {
		if said, status := render(spec); status == 0 || !strings.Contains(said, "spec.variables."+field) {
			t.Errorf("%s: exit %d: %s", spec, status, said)
		}
	}
}

func TestImportModuleSaysWhatItCannotTake(t *testing.T) {
	for want, files := range map[string]map[string]string{
		"main.tf:2: Invalid type specification": {"main.tf": "variable \"a\" {\n type = text\n}"},
		"main.tf:2: the backend block":          {"main.tf": "terraform {\n backend \"s3\" {}\n}"},
		"main.tf is not UTF-8":                  {"main.tf": "\xff\xfe#\x00"},
		"there is no .tf or .tofu file":         {"README": ""},
	} {
		if manifests, messages, status := importModule(t, moduleFolder(t, files)); status != 1 || manifests != "" || !strings.Contains(messages, want) {
			t.Errorf("want %q, got exit %d: %s", want, status, messages)
		}
	}
	folder := moduleFolder(t, map[string]string{"main.tf": `output "a" { value = file("a.txt") }`, "a.txt": "a"})
	if manifests, messages, _ := importModule(t, folder); !strings.Contains(manifests, "module: "+folder) || !strings.Contains(messages, "--workspace-local-root") {
		t.Errorf("a module with files gave %s%s", messages, manifests)
	}
}
