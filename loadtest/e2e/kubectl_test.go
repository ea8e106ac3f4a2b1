//go:build conformance

package e2e

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/kedge/kedge/internal/drift"
	"github.com/kedge/kedge/internal/sandbox"
	"github.com/kedge/kedge/services"
)

// kubectl runs the real program with a user's kubeconfig.
type kubectl struct {
	*user
	cache       string
	environment []string
	// manifest is given on standard input.
	manifest string
}

func (k kubectl) with(manifests ...string) kubectl {
	k.manifest = strings.Join(manifests, "\n---\n")
	return k
}

// prepare splits the line at spaces.
func (k kubectl) prepare(line string) *exec.Cmd {
	command := exec.CommandContext(bounded(k.t), "kubectl",
		append([]string{"--kubeconfig", filepath.Join(k.dir, services.KubeconfigFile), "--cache-dir", k.cache}, strings.Fields(line)...)...)
	command.Stdin, command.Env = strings.NewReader(k.manifest), append(os.Environ(), append(k.environment, "KUBERC=off")...)
	return command
}

// exits runs a command line, and holds it to an exit status and to patterns that its output must match.
func (k kubectl) exits(status int, line string, patterns ...string) string {
	k.t.Helper()
	command := k.prepare(line)
	output, err := command.CombinedOutput()
	if _, ran := errors.AsType[*exec.ExitError](err); err != nil && !ran {
		k.t.Fatalf("kubectl must be on PATH (.ci/run installs it): %v", err)
	}
	if got := command.ProcessState.ExitCode(); got != status {
		k.t.Fatalf("kubectl %s: exit status %d, want %d:\n%s", line, got, status, output)
	}
	for _, pattern := range patterns {
		if !regexp.MustCompile("(?m)" + pattern).Match(output) {
			k.t.Errorf("kubectl %s: nothing matches %q in:\n%s", line, pattern, output)
		}
	}
	return string(output)
}

// prints is exits for a command that must succeed, and have nothing to complain of.
func (k kubectl) prints(line string, patterns ...string) string {
	k.t.Helper()
	output := k.exits(0, line, patterns...)
	if complaint := regexp.MustCompile(`(?m)^([Ww]arning:|[EW]\d{4} ).*`).FindString(output); complaint != "" {
		k.t.Errorf("kubectl %s: %s", line, complaint)
	}
	return output
}

func (k kubectl) field(of, path, want string) {
	k.t.Helper()
	expect(k.t, path+" of "+of, k.prints("get "+of+" -o jsonpath={"+path+"}"), want)
}

func (k kubectl) file(name, content string) string {
	path := filepath.Join(k.t.TempDir(), name)
	if err := os.WriteFile(path, []byte(content), 0o700); err != nil {
		k.t.Fatal(err)
	}
	return path
}

// tour is a platform team's day, with nothing but kubectl.
type tour struct {
	kubectl
	server *server
	cloud  *cloud
}

func TestKubectl(t *testing.T) {
	s, c := startOnSandbox(t, sandbox.Options{})
	k := tour{kubectl{user: &s.user, cache: t.TempDir()}, s, c}
	runStages(t, &s.user, []stage{
		{"create", k.create}, {"apply", k.clientSideApply}, {"wait", k.wait}, {"get", k.getting}, {"describe", k.describe},
		{"explain", k.explain}, {"diff and dry run", k.preview}, {"edit and watch", k.edit}, {"server-side apply", k.serverSideApply},
		{"built-in kinds", k.builtIn}, {"auth", k.auth}, {"delete", k.deleting},
	})
}

const shopOrders = "database/orders -n shop"

func claimOf(storageGB string) string { return strings.Replace(example("claim"), "50", storageGB, 1) }

func (k tour) create() {
	k.prints("create namespace shop", "^namespace/shop created$")
	k.exits(1, "create namespace shop", "already exists")
	k.prints("describe namespace shop", `^Status: +Active`)
	const content = "line one\n\x00\xff"
	k.prints("create secret generic creds -n shop --from-file=password="+k.file("password", content), "^secret/creds created$")
	expect(k.t, "the stored file", k.secret("shop/creds", "password"), content)
	k.prints("describe secret creds -n shop", `^password: +11 bytes`)
}

func (k tour) clientSideApply() {
	definition := strings.NewReplacer("      schema:", `      additionalPrinterColumns:
        - {name: Storage, type: integer, jsonPath: .spec.storageGB}
        - {name: Born, type: date, jsonPath: .metadata.creationTimestamp}
        - {name: Host, type: string, jsonPath: .status.host, priority: 1}
      schema:`,
		"plural: databases", "plural: databases, shortNames: [db], categories: [stores]",
		"default: 20", "default: 20, description: How much it holds.").Replace(example("definition"))
	const provider = "{apiVersion: pkg.crossplane.io/v1, kind: Provider, metadata: {name: rds}, spec: {package: xpkg.upbound.io/upbound/provider-aws-rds:v1}}"
	k.with(definition, example("composition"), provider).prints("apply -f -", `xdatabases\S+ created`, `^composition\S+ created`, `/rds created`)
	k.with(definition, example("composition"), provider).prints("apply -f -", `xdatabases\S+ unchanged`, `^composition\S+ unchanged`)

	labelled := strings.Replace(example("claim"), "metadata:", "metadata:\n  labels: {tier: gold, passing: fancy}", 1)
	k.with(labelled).prints("apply -n shop -f -", "/orders created")
	k.with(strings.Replace(labelled, ", passing: fancy", "", 1)).prints("apply -n shop -f -", "/orders configured")
	k.field(shopOrders, ".metadata.labels", `{"tier":"gold"}`)
	k.with(example("claim")+"  storagegb: 1\n").exits(1, "apply -n shop -f -", "spec.storagegb", "storageGB")

	var items []string
	for i := range 5 {
		items = append(items, fmt.Sprintf("{apiVersion: v1, kind: Secret, metadata: {name: s%d, labels: {odd: '%d'}}}", i, i%2))
	}
	k.with("apiVersion: v1\nkind: List\nitems: ["+strings.Join(items, ", ")+"]").prints("apply -n many -f -", "secret/s0 created", "secret/s4 created")
}

func (k tour) wait() {
	k.prints("wait --for=condition=Ready --timeout=1m "+shopOrders, "condition met")
	k.prints("wait --for=jsonpath={.status.host} --timeout=1m "+shopOrders, "condition met")
	k.prints("wait --for=condition=Healthy --timeout=1m provider/rds", "condition met")
	k.exits(1, "wait --for=condition=Never --timeout=1s "+shopOrders, "timed out")
}

func (k tour) getting() {
	k.settled("database/shop/orders")
	k.prints("get managed", `^NAME +READY +SYNCED +EXTERNAL-NAME +AGE$`, `^instance.rds.aws.upbound.io/\S+ +True +True`, `^securitygroup.ec2`)
	k.prints("get claim -A", `^NAMESPACE +NAME +READY +SYNCED +CONNECTION-SECRET +STORAGE +BORN +AGE$`, `^shop +orders +True +True +orders-database +50 +\d\w+ +\d\w+$`)
	k.prints("get db -n shop -o wide", ` HOST `, k.cloud.databases()[0])
	k.prints("get stores,composite -n shop -o name", `^database.platform.example.org/orders$`, `^xdatabase.platform.example.org/orders-`)
	k.prints("get providers", `^rds +True +True +xpkg`)
	k.field("instance.rds.aws", ".items[*].spec.forProvider.allocatedStorage", "50")
	k.field("secrets -n many -l odd=1", ".items[*].metadata.name", "s1 s3")
	k.field("secrets -A --field-selector metadata.namespace=many,metadata.name!=s0", ".items[*].metadata.name", "s1 s2 s3 s4")
	k.field("secrets -n many --chunk-size 2", ".items[*].metadata.name", "s0 s1 s2 s3 s4")
	expect(k.t, "later pages", strings.Count(k.prints("get secrets -n many --chunk-size 2 -v 6", "^s0 ", "^s4 "), "continue="), 2)
	k.exits(1, "get database/absent -n shop", `databases.platform.example.org "absent" not found`)
}

func (k tour) describe() {
	firewall := k.only("securitygroup.ec2.aws.upbound.io", ofOrders)
	k.cloud.openSSH(k.externalName(firewall))
	k.drift(firewall, 1, drift.Repaired)
	k.prints("describe "+shopOrders, `^Events:$`, `Normal +Created .*with kubectl`, `Normal +SentCreate .*Instance orders-`, `Warning +Drifted .*SecurityGroup orders-`)
	k.prints("describe "+firewall, `Warning +Drifted .*kedge +ingress`)
	k.prints("get events -n shop", `^LAST SEEN +TYPE +REASON +KIND +OBJECT +MESSAGE$`, `Warning +Drifted +Database +orders`)
	k.prints("events -n shop --for database/orders --types Warning", `Drifted +Database/orders`)
}

func (k tour) explain() {
	k.prints("explain database.spec", `^KIND: +Database$`, `^ +storageGB\t<integer>\n +How much it holds.`, `enum: small, large`)
	k.prints("explain instance.spec.forProvider --api-version rds.aws.upbound.io/v1beta1", `^ +instanceClass\t<string>`)
	k.prints("explain secret --recursive", `^ +stringData\t<map\[string\]string>`)
	k.prints("api-resources", `^databases +db +platform.example.org/v1 +true +Database$`, `^instances +rds.aws.upbound.io/\w+ +false +Instance$`, `^events +ev +v1`)
	k.exits(0, "version", "^Server Version: v")
	k.prints("api-resources --categories claim -o name", `\Adatabases.platform.example.org\n\z`)
}

func (k tour) preview() {
	k.with(example("composition")).prints("diff -f -", `\A\z`)
	for _, side := range []string{"", " --server-side"} {
		k.with(claimOf("60")).exits(1, "diff -n shop -f -"+side, `^-  storageGB: 50$`, `^\+  storageGB: 60$`)
		// It may warn: kubectl's move from client-side apply takes several requests, and a dry run keeps none.
		k.with(claimOf("60")).exits(0, "apply -n shop -f - --dry-run=server"+side, `server dry run`)
		k.with(claimOf("5")).exits(1, "apply -n shop -f - --dry-run=server"+side, "spec.storageGB", "20")
	}
	k.with(example("claim")).exits(1, "diff -n new -f -", `^\+  region: us-east-1$`)
	k.prints("create namespace dry --dry-run=server", "server dry run")
	k.prints("delete --dry-run=server "+shopOrders, "server dry run")
	k.field(shopOrders, ".metadata.deletionTimestamp}{.spec.storageGB", "50")
	k.field("namespaces,databases -A", ".items[*].metadata.name", "shop orders")
}

func (k tour) edit() {
	var seen buffer
	watch := k.prepare("get databases -n shop -w")
	watch.Stdout, watch.Stderr = &seen, &seen
	if err := watch.Start(); err != nil {
		k.t.Fatal(err)
	}
	defer func() { _, _ = watch.Process.Kill(), watch.Wait() }()
	watched := func(storageGB string) {
		k.t.Helper()
		eventually(k.t, "the watch to show "+storageGB, func() error {
			if !regexp.MustCompile(`orders-database +` + storageGB + ` `).MatchString(seen.String()) {
				return errors.New(seen.String())
			}
			return nil
		})
	}
	watched("50")
	editor := k.kubectl
	editor.environment = []string{"KUBE_EDITOR=" + k.file("editor", "#!/bin/sh\nsed -i 's/^  storageGB: 50/  storageGB: 51/' \"$1\"\n")}
	editor.prints("edit "+shopOrders, "/orders edited")
	watched("51")
	k.prints(`patch --type merge -p {"spec":{"storageGB":52}} `+shopOrders, "patched")
	watched("52")
	k.prints(`patch --type json -p [{"op":"replace","path":"/spec/storageGB","value":53}] `+shopOrders, "patched")
	watched("53")
	k.prints("label "+shopOrders+" tier- owner=ann", "labeled")
	k.prints("annotate "+shopOrders+" note=hello", "annotated")
	k.field(shopOrders, ".metadata.labels}{.metadata.annotations.note", `{"owner":"ann"}hello`)
}

func (k tour) serverSideApply() {
	k.with(claimOf("60")).exits(1, "apply --server-side -n shop -f -", `conflict with "kubectl-patch".*\.spec\.storageGB`)
	k.with(claimOf("60")).prints("apply --server-side --force-conflicts -n shop -f -", "serverside-applied")
	k.with(claimOf("70")).exits(1, "apply --server-side --field-manager other -n shop -f -", `conflict with "kubectl": \.spec\.storageGB`)
	k.field(shopOrders, ".spec.storageGB}{.metadata.labels.owner", "60ann")

	// In each version, what a client-side apply set passes to the server-side one, which can then drop it.
	for _, version := range k.ref("queue.sqs.aws.upbound.io/").Resource.Versions {
		queue := func(fields string) kubectl {
			return k.with(strings.Replace(managed("sqs", "Queue", "name: "+version, "forProvider: {"+fields+"}"), "v1beta1", version, 1))
		}
		queue("delaySeconds: 1, tags: {a: b}").prints("apply -f -", "created")
		k.settled("queue.sqs.aws.upbound.io/" + version)
		queue("delaySeconds: 1, tags: {a: b}").prints("apply --server-side -f -")
		queue("delaySeconds: 2").prints("apply --server-side -f -")
		k.field("queue.sqs.aws/"+version, ".spec.forProvider", `{"delaySeconds":2}`)
		k.prints("get queue.sqs.aws/"+version+" -o yaml", "crossplane.io/external-name: ")
	}
}

// builtIn covers the kinds that kubectl patches by strategic merge.
func (k tour) builtIn() {
	k.with(secret("applied", "one")).prints("apply -f -", "created")
	k.with(secret("applied", "two")).prints("apply -f -", "configured")
	expect(k.t, "the password", k.secret("default/applied", "password"), "two")
	k.prints(`patch secret applied -p {"stringData":{"user":"ann"}}`, "patched")
	k.field("secret/applied", ".data", `{"password":"dHdv","user":"YW5u"}`)

	webhooks := func(names ...string) kubectl {
		text := "apiVersion: admissionregistration.k8s.io/v1\nkind: ValidatingWebhookConfiguration\nmetadata: {name: hooks}\nwebhooks:\n"
		for _, name := range names {
			text += "- {name: " + name + ".example.org, sideEffects: None, admissionReviewVersions: [v1], clientConfig: {url: 'https://127.0.0.1:1'},\n" +
				"   rules: [{apiGroups: [none.example.org], apiVersions: [v1], resources: [none], operations: [CREATE]}]}\n"
		}
		return k.with(text)
	}
	webhooks("a", "b").prints("apply -f -", "created")
	webhooks("b", "c").prints("apply -f -", "configured")
	k.field("validatingwebhookconfiguration/hooks", ".webhooks[*].name", "b.example.org c.example.org")
	k.prints("create quota shop -n shop --hard count/claim=5", "created")
}

func (k tour) auth() {
	ann := kubectl{user: k.server.holderOf("ann", "--group", "shop", "-n", "shop"), cache: k.cache}
	ann.prints("auth whoami", `^Username +ann$`)
	ann.exits(1, "auth can-i create databases", "^no$")
	ann.exits(1, "get events", "Forbidden")

	k.prints("create role events -n shop --verb list --resource events", "created")
	k.prints("create rolebinding events -n shop --role events --user ann", "created")
	ann.prints("get events", "^No resources found")

	k.prints("create rolebinding shop -n shop --clusterrole edit --group shop", "created")
	ann.prints("auth can-i create databases", "^yes$")
	ann.exits(1, "auth can-i create databases -n web", "^no$")
	ann.prints("auth can-i --list", `^databases.platform.example.org .*create`)
	ann.prints("describe database orders", `Warning +Drifted`)
	ann.with(claimOf("60")).prints("apply --server-side -f -")
	ann.exits(1, "get secrets -n many", "Forbidden")
	ann.exits(1, "get events -A", "Forbidden")
}

func (k tour) deleting() {
	k.prints("delete secrets -n many -l odd=0", `"s0" deleted`, `"s4" deleted`)
	k.field("secrets -n many", ".items[*].metadata.name", "s1 s3")
	k.exits(1, "delete --cascade=orphan "+shopOrders, "deletionPolicy")
	k.with(example("claim")).prints("delete -n shop -f -", `"orders" deleted`)
	expect(k.t, "databases once kubectl has returned", k.cloud.databases(), "[]")
	k.prints("wait --for=delete --timeout=1m " + shopOrders)
}
