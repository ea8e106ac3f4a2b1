//go:build conformance

package workspace

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/internal/offer"
	"github.com/kedge/kedge/internal/preview"
	"github.com/kedge/kedge/internal/repository/gittest"
	"github.com/kedge/kedge/loadtest/internal/suite"
	"github.com/kedge/kedge/services"
)

func TestAWorkspacesWholeLife(t *testing.T) {
	t.Parallel()
	s := startPlain(t)
	file := filepath.Join(s.root, "greeting.txt")
	expectFile := func(path, want string) {
		t.Helper()
		if got, _ := os.ReadFile(path); string(got) != want {
			t.Fatalf("%s holds %q, want %q", path, got, want)
		}
	}
	s.ApplyText(example("config.yaml"))
	w := s.ApplyText(strings.Replace(example("greeting.yaml"), "/tmp/kedge-greeting.txt", file, 1))[0]
	if got := output(s.Settled(w), "file"); got != file {
		t.Errorf("the output is %v", got)
	}
	expectFile(file, "hello\n")
	password := s.Secret("default", "greeting", "password")

	// The path is an output too, and so in the connection secret.
	edited := w.DeepCopy()
	object.Set(edited, map[string]any{"path": file + ".new", "word": password}, "spec", "forProvider", "varmap")
	report := suite.Must(s.API.Diff(t.Context(), preview.Request{Manifests: []json.RawMessage{suite.Must(edited.MarshalJSON())}}, func(int) {}))
	if shown := fmt.Sprint(report.Changes); !strings.Contains(shown, file+".new") || strings.Contains(shown, password) {
		t.Errorf("a diff must show the plain output and hide the sensitive one: %s", shown)
	}

	sent, revision := len(s.Mutations()), s.Get(w).GetResourceVersion()
	s.Restart()
	s.AfterSweeps(w)
	if len(s.Mutations()) != sent || s.Get(w).GetResourceVersion() != revision || len(s.Drifts(w)) > 0 {
		t.Errorf("at rest it sent %v, was written, or drifted: %v", s.Mutations()[sent:], s.Drifts(w))
	}

	suite.Must(0, os.WriteFile(file, []byte("meddled"), 0o600))
	if record := s.Repaired(w, 0); record.Fields[0].Actual != "local_file.greeting is gone" {
		t.Errorf("the drift is %+v", record.Fields)
	}
	expectFile(file, "hello\n")

	s.edit(w, "varmap", map[string]any{"path": file + ".new"})
	s.Shows(w, "the plan would replace local_file.greeting for a change of filename")
	expectFile(file, "hello\n")
	s.edit(w, "allowDestroy", []any{"local_file.greeting"})
	s.Settled(w)
	expectFile(file+".new", "hello\n")
	expectFile(file, "")

	// Its state outlives an orphaned object, so the same manifest makes nothing again.
	object.Set(w, "Orphan", "spec", "deletionPolicy")
	s.Apply(w)
	s.Delete(w)
	object.Set(w, "Delete", "spec", "deletionPolicy")
	s.Apply(w)
	s.Settled(w)
	if got := s.Secret("default", "greeting", "password"); len(password) != 24 || got != password {
		t.Errorf("the password went from %q to %q", password, got)
	}
	s.expectNowhere(password, w)

	s.Delete(w)
	expectFile(file+".new", "")
	if left := suite.Must(os.ReadDir(s.cache)); len(left) > 0 {
		t.Errorf("its working folder is left: %v", left)
	}
}

func TestAnEditWaitsWhileDriftIsLeft(t *testing.T) {
	t.Parallel()
	s := startPlain(t)
	file := filepath.Join(s.root, "file")
	policy := s.ApplyText("{apiVersion: kedge.io/v1alpha1, kind: DriftPolicy, metadata: {name: report}, spec: {selector: {kinds: [Workspace]}, mode: Report}}")
	module := fmt.Sprintf("resource \"local_file\" \"f\" {\n filename = %q\n content = \"declared\"\n}\n", file)
	w := s.ApplyText(fmt.Sprintf("{apiVersion: tf.upbound.io/v1beta1, kind: Workspace, metadata: {name: w}, spec: {forProvider: {source: Inline, module: %q}}}", module))[0]
	s.Settled(w)
	suite.Must(0, os.WriteFile(file, []byte("hotfix"), 0o600))
	s.Await(w, "to have its drift recorded", func(*object.Object) bool { return len(s.Drifts(w)) > 0 })

	object.Set(w, []any{"*"}, "spec", "forProvider", "allowDestroy")
	s.edit(w, "module", module+`output "new" { value = 1 }`)
	s.Shows(w, "would also undo drift that is being left for now (local_file.f is gone)")
	if got := string(suite.Must(os.ReadFile(file))); got != "hotfix" {
		t.Errorf("the file holds %q", got)
	}
	s.Delete(policy...)
	s.Await(w, "to have its edit applied", func(o *object.Object) bool { return output(o, "new") != nil })
	if got := string(suite.Must(os.ReadFile(file))); got != "declared" {
		t.Errorf("the file holds %q", got)
	}
}

const echo = `
variable "a" {}
variable "b" { type = list(number) }
variable "c" { default = "default" }
variable "d" { default = "default" }
variable "token" { sensitive = true }
resource "terraform_data" "run" {
  input = var.token
  provisioner "local-exec" { command = "(env; cat key.txt) > $SEEN" }
}
output "all" { value = [var.a, var.b, var.c, var.d] }
output "token" {
  value     = terraform_data.run.output
  sensitive = true
}
`

func TestAModuleFromGitGetsItsInputsAndNothingOfTheServers(t *testing.T) {
	t.Parallel()
	s := start(t, "{credentials: [{filename: key.txt, source: Secret, secretRef: {namespace: crossplane-system, name: credentials, key: credentials}}]}", "key-Hush1")
	repository, seen := gittest.New(t, filepath.Join(s.root, "modules.git")), filepath.Join(t.TempDir(), "seen")
	repository.Commit(gittest.Files{"stacks/echo/main.tf": echo})
	give := func(token string) {
		s.ApplyText(fmt.Sprintf(`{apiVersion: v1, kind: Secret, metadata: {name: in}, stringData: {token: %q, list: "[1, 2]", file: "a = \"a-file\"\nc = \"weaker\""}}`, token))
	}
	give(`first-"${Hush1}"`)
	w := s.ApplyText(fmt.Sprintf(`
apiVersion: tf.m.upbound.io/v1beta1
kind: Workspace
metadata: {name: echo, namespace: default}
spec:
  writeConnectionSecretToRef: {name: out}
  forProvider:
    source: Remote
    module: git::file://%s//stacks?ref=main
    entrypoint: echo
    env:
      - {name: SEEN, value: %q}
      - {name: TF_VAR_a, value: weakest}
      - {name: TF_VAR_b, secretKeyRef: {name: in, key: list}}
      - {name: TF_VAR_token, secretKeyRef: {name: in, key: token}}
    varFiles: [{source: SecretKey, secretKeyRef: {name: in, key: file}}]
    varmap: {c: varmap, d: weaker}
    vars: [{key: d, value: vars}]`, repository.Dir, seen))[0]
	if got := fmt.Sprint(output(s.Settled(w), "all")); got != "[a-file [1 2] varmap vars]" {
		t.Errorf("the module got %s", got)
	}
	if env := string(suite.Must(os.ReadFile(seen))); !strings.HasSuffix(env, "key-Hush1") || strings.Contains(env, "SERVERS_OWN") || strings.Contains(env, "AWS_") {
		t.Errorf("the module saw:\n%s", env)
	}
	if got := s.Secret("default", "out", "token"); got != `first-"${Hush1}"` {
		t.Errorf("the token came back as %q", got)
	}

	give("second-Hush1")
	s.Eventually("the new token to be applied", func() error {
		if got := s.Secret("default", "out", "token"); got != "second-Hush1" {
			return fmt.Errorf("it is %q", got)
		}
		return nil
	})
	s.Settled(w)
	repository.Commit(gittest.Files{"stacks/echo/main.tf": echo + `output "bad" { value = tonumber(nonsensitive(var.token)) }`})
	s.Shows(w, "main.tf:16: Invalid function argument")
	s.expectNowhere("Hush1", w)
	repository.Commit(gittest.Files{"stacks/echo/main.tf": echo + `output "new" { value = 3 }`})
	s.Await(w, "to have the new commit's output", func(o *object.Object) bool { return output(o, "new") != nil && object.Settled(o) })
	if records := s.Drifts(w); len(records) > 0 {
		t.Errorf("edits passed for drift: %+v", records)
	}

	// A deletion needs neither the Secret nor the repository.
	s.Delete(s.ApplyText("{apiVersion: v1, kind: Secret, metadata: {name: in}}")...)
	suite.Must(0, os.RemoveAll(repository.Dir))
	s.Delete(w)
}

func TestWhatCannotBeRunSaysWhyAndCanBeDeleted(t *testing.T) {
	t.Parallel()
	s, all := startPlain(t), map[*object.Object]string{}
	for forProvider, want := range map[string]string{
		`source: Inline, module: 'resource "missing_thing" "x" {}'`:             "hashicorp/missing is not in the server's --terraform-providers",
		`source: Inline, module: "terraform {\n backend \"local\" {}\n}"`:       "main.tf:2: the backend block keeps the state outside",
		`source: Inline, module: 'variable "x" {}'`:                             "No value for required variable",
		`source: Inline, module: " ", env: [{name: TF_HTTP_ADDRESS, value: x}]`: "remove TF_HTTP_ADDRESS",
		`source: Remote, module: ` + t.TempDir():                                "is not a folder under a --workspace-local-root",
	} {
		all[s.ApplyText(fmt.Sprintf("{apiVersion: tf.upbound.io/v1beta1, kind: Workspace, metadata: {name: w%d}, spec: {forProvider: {%s}}}", len(all), forProvider))[0]] = want
	}
	for w, want := range all {
		s.Shows(w, want)
		s.Delete(w)
	}
}

func TestAClaimOnAnImportedModule(t *testing.T) {
	t.Parallel()
	s := start(t, "{credentials: []}", "unused", func(c *services.Config) { c.SweepInterval = time.Hour })
	api := offer.API{Folder: suite.Must(filepath.Abs(examples + "modules/login")), Group: "modules.example.org", Kind: "Login", ProviderConfig: "default"}
	s.ApplyText(string(suite.Must(api.Write()).Manifests))
	s.Restart() // the client learns the new kinds
	claim := s.ApplyText(example("login-claim.yaml"))[1]
	if got := object.String(s.Settled(claim), "status", "outputs", "username"); got != "ann" {
		t.Errorf("the claim shows %q", got)
	}
	password := s.Secret("default", "ann-login", "password")
	if want := fmt.Sprintf("%x", sha256.Sum256([]byte("not-a-real-pepper"+password))); len(password) != 24 || s.Secret("default", "ann-login", "digest") != want {
		t.Errorf("the password is %q, or the module did not get the Secret", password)
	}
	s.expectNowhere(password, claim)

	object.Set(claim, int64(30), "spec", "variables", "length")
	s.Apply(claim)
	s.Shows(claim, "replace random_password.this for a change of length")
	object.Set(claim, []any{"random_password.this"}, "spec", "allowDestroy")
	s.Apply(claim)
	s.Eventually("a longer password", func() error {
		if got := s.Secret("default", "ann-login", "password"); len(got) != 30 {
			return fmt.Errorf("it is %q", got)
		}
		return nil
	})
	s.Delete(claim)
}
