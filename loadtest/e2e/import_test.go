package e2e

import (
	"context"
	"encoding/base64"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/kedge/kedge/internal/cli"
	"github.com/kedge/kedge/internal/manifest"
	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/internal/sandbox"
	"github.com/kedge/kedge/services"
)

const importedPassword = "marker-Passw0rd-from-before"

// imports runs an import, and returns the file of its manifests with what it reported.
func (u *user) imports(input string, args ...string) (file, report string) {
	u.t.Helper()
	var out, errOut buffer
	args = slices.Concat([]string{"import"}, args, []string{"--data-dir", u.dir})
	if cli.Run(context.Background(), args, cli.Streams{In: strings.NewReader(input), Out: &out, Err: &errOut}) != 0 {
		u.t.Fatalf("kedge %s:\n%s", strings.Join(args, " "), &errOut)
	}
	file = filepath.Join(u.t.TempDir(), "imported.yaml")
	must(0, os.WriteFile(file, []byte(out.String()), 0o600))
	return file, errOut.String()
}

func textOf(file string) string { return string(must(os.ReadFile(file))) }

func (u *user) applyFile(file string) {
	u.t.Helper()
	u.run("apply", "-f", file, "--wait", "--timeout", patience.String())
}

// migrates follows the guide, and holds every step to changing nothing in the cloud.
func (s *server) migrates(file, summary string) {
	s.t.Helper()
	before := s.mutations()
	s.applyFile(file)
	expectText(s.t, s.run("diff", "-f", file), summary)
	s.run("import", "take-over", file)
	preview, _ := s.try("", "diff", "-f", file)
	expectText(s.t, preview, summary, "Cloud resources: 0 to create, 0 to update, 0 to delete,", " to control.")
	s.applyFile(file)
	if listed := s.run("get", "managed", "-o", "yaml"); strings.Contains(listed, "- Observe") {
		s.t.Errorf("something is still only observed:\n%s", listed)
	}
	s.run("diff", "-f", file)
	expect(s.t, "calls that changed something", s.mutations()-before, 0)
}

// crossplaneExport has another kedge make what Crossplane would have, and returns the export that goes with it.
func crossplaneExport(t *testing.T, endpoint, uid string) string {
	old := startServer(t)
	old.apply(account(endpoint), `
{apiVersion: v1, kind: Secret, metadata: {name: password, namespace: default}, stringData: {password: `+importedPassword+`}}
---
{apiVersion: ec2.aws.upbound.io/v1beta1, kind: SecurityGroup, metadata: {name: orders}, spec: {forProvider: {description: orders}}}
---
{apiVersion: sqs.aws.upbound.io/v1beta1, kind: Queue, metadata: {name: orders}, spec: {forProvider: {delaySeconds: 5}}}
---
{apiVersion: s3.aws.upbound.io/v1beta1, kind: Bucket, metadata: {name: shop-uploads}, spec: {forProvider: {tags: {team: shop}}}}
---
apiVersion: rds.aws.upbound.io/v1beta1
kind: Instance
metadata: {name: orders}
spec:
  forProvider:
    {identifier: store-`+uid+`, engine: postgres, instanceClass: db.t4g.micro, allocatedStorage: 20, username: shop,
    vpcSecurityGroupIdRefs: [{name: orders}], passwordSecretRef: {namespace: default, name: password, key: password}}`)
	old.settled("bucket/shop-uploads")
	values := map[string]string{
		"uid": uid, "password": base64.StdEncoding.EncodeToString([]byte(importedPassword)),
		"group": old.externalName("securitygroup/orders"), "database": old.externalName("instance/orders"), "queue": old.externalName("queue/orders"),
	}
	old.stop()
	return os.Expand(textOf("testdata/import/crossplane.yaml"), func(name string) string { return values[name] })
}

// takesOverFromCrossplane checks the import of crossplaneExport.
func (s *server) takesOverFromCrossplane(file, uid string) {
	s.t.Helper()
	for _, unwanted := range []string{importedPassword, base64.StdEncoding.EncodeToString([]byte(importedPassword)), "status:", "finalizers", "last-applied", "crossplane-kind", "store-5d1f0c2"} {
		if strings.Contains(textOf(file), unwanted) {
			s.t.Errorf("the manifests have %q:\n%s", unwanted, textOf(file))
		}
	}
	unapplied, _ := s.try("", "diff", "-f", file)
	expectText(s.t, unapplied, "0 to create, 0 to update, 0 to delete, 4 to observe", "4 as declared, 0 to change, 0 missing")

	s.migrates(file, "4 as declared, 0 to change, 0 missing")
	expect(s.t, "objects", slices.Sorted(strings.FieldsSeq(s.run("get", "managed", "-o", "name")+s.run("get", "composite", "-o", "name"))), []string{
		"bucket.s3.aws.upbound.io/uploads", "instance.rds.aws.upbound.io/orders-x7k2p-9fj2s", "queue.sqs.aws.upbound.io/orders-x7k2p-t6v4c",
		"securitygroup.ec2.aws.upbound.io/orders-x7k2p-4qzlm", "xmailbox.shop.example.org/orders-x7k2p-b8w5n", "xstore.shop.example.org/orders-x7k2p",
	})
	for secret, key := range map[string]string{"shop/orders": "password", "crossplane-system/" + uid: "password", "crossplane-system/" + uid + "-rds": "attribute.password"} {
		expect(s.t, secret, s.secret(secret, key), importedPassword)
		expect(s.t, "owners of "+secret, len(s.get("secret/"+secret).GetOwnerReferences()), 1)
	}
}

func TestAClaimFromCrossplaneKeepsItsResources(t *testing.T) {
	const uid = "6f1d3c1e-2b7a-4f0c-9a44-d2c5b8e7a901"
	s, c := startOnSandbox(t, sandbox.Options{})
	export := crossplaneExport(t, c.url, uid)
	file, _ := s.imports(export, "crossplane", "-")
	observing, made := textOf(file), c.Counts().Mutations
	s.takesOverFromCrossplane(file, uid)
	expect(t, "mutations that the cloud counted", c.Counts().Mutations, made)

	// The claim as its team first wrote it has no annotation, and still keeps its resources.
	s.apply(`{apiVersion: shop.example.org/v1, kind: Store, metadata: {name: orders, namespace: shop}, spec: {storageGB: 30}}`)
	s.await("instance/orders-x7k2p-9fj2s", "to grow", func(o *object.Object) bool {
		return equal(object.Value(o, "status", "atProvider", "allocatedStorage"), 30) == nil
	})
	expect(t, "databases", c.databases(), []string{"store-" + uid})

	// A resource that is pointed at a restored copy stays with it when the claim changes.
	restored := elements(c.do("ec2:CreateSecurityGroup", "GroupName=restored", "GroupDescription=orders"), "groupId")[0]
	group := s.get("securitygroup/orders-x7k2p-4qzlm")
	object.Set(group, restored, "metadata", "annotations", object.ExternalNameAnnotation)
	s.apply(string(must(group.MarshalJSON())))
	s.apply(strings.Replace(regexp.MustCompile(`(?s)apiVersion: apiextensions.crossplane.io/v1\nkind: Composition\nmetadata:\n  name: store\n.*?\n---`).FindString(observing),
		"description: orders", "description: orders\n            tags: {edited: once}", 1))
	group = s.await("securitygroup/orders-x7k2p-4qzlm", "to be rendered again", func(o *object.Object) bool { return object.Map(o, "spec", "forProvider", "tags") != nil })
	expect(t, "the group's external name", object.Annotation(group, object.ExternalNameAnnotation), restored)

	// Another cluster's claim of the same name would point the stored one's objects elsewhere.
	s.refuses(strings.ReplaceAll(export, uid, "0a0a"), []string{"import", "crossplane", "-", "--dry-run"}, "Store.shop.example.org shop/orders would be named", "is stored already")

	team := s.team("shop")
	team.refused(regexp.MustCompile(`(?s)apiVersion: shop.example.org/v1\nkind: Store\n.*`).FindString(observing), "only an administrator may set the annotation kedge.io/imported")
	output, _ := team.try("", "import", "cloud")
	expectText(t, output, "may not")
	code, _ := ask(team.restConfig(), "POST", "/survey", `{"kind": {"group": "ec2.aws.upbound.io", "kind": "VPC"}, "config": "default"}`)
	expect(t, "a team's survey", code, 403)
}

func TestAComposedSecretKeepsItsGeneratedPassword(t *testing.T) {
	t.Parallel()
	s := startServer(t)
	file, _ := s.imports(`
apiVersion: apiextensions.crossplane.io/v2
kind: CompositeResourceDefinition
metadata: {name: logins.shop.example.org}
spec:
  group: shop.example.org
  names: {kind: Login, plural: logins}
  versions: [{name: v1, served: true, referenceable: true, schema: {openAPIV3Schema: {type: object, properties: {spec: {type: object}}}}}]
---
apiVersion: apiextensions.crossplane.io/v1
kind: Composition
metadata: {name: login}
spec:
  compositeTypeRef: {apiVersion: shop.example.org/v1, kind: Login}
  mode: Pipeline
  pipeline:
  - step: render
    functionRef: {name: function-go-templating}
    input:
      apiVersion: gotemplating.fn.crossplane.io/v1beta1
      kind: GoTemplate
      source: Inline
      inline:
        template: |
          apiVersion: v1
          kind: Secret
          metadata:
            annotations: {gotemplating.fn.crossplane.io/composition-resource-name: login, gotemplating.fn.crossplane.io/ready: "True"}
          data:
            password: {{ dig "resources" "login" "resource" "data" "password" (randAlphaNum 16 | b64enc) .observed }}
            rendered: eWVz
---
apiVersion: shop.example.org/v1
kind: Login
metadata: {name: app, namespace: shop, uid: 1a2b}
spec: {crossplane: {compositionRef: {name: login}, resourceRefs: [{apiVersion: v1, kind: Secret, name: app-q2w9z}]}}
---
apiVersion: v1
kind: Secret
metadata: {name: app-q2w9z, namespace: shop, annotations: {crossplane.io/composition-resource-name: login}}
data: {password: `+base64.StdEncoding.EncodeToString([]byte(importedPassword))+`}`, "crossplane", "-")
	s.applyFile(file)
	expect(t, "the Secret", s.secret("shop/app-q2w9z", "rendered")+" "+s.secret("shop/app-q2w9z", "password"), "yes "+importedPassword)
	expect(t, "Secrets", s.run("get", "secrets", "-A", "-o", "name"), "secret/app-q2w9z\n")
}

func TestDiffShowsWhatControlWouldChangeInTheCloud(t *testing.T) {
	s, c := startOnSandbox(t, sandbox.Options{})
	group := elements(c.do("ec2:CreateSecurityGroup", "GroupName=web", "GroupDescription=web"), "groupId")[0]
	c.do("ec2:AuthorizeSecurityGroupIngress", "GroupId="+group, "IpProtocol=tcp", "FromPort=443", "ToPort=443", "CidrIp=0.0.0.0/0")
	file, _ := s.imports("", "cloud", "--kind", "securitygroup")
	s.applyFile(file)
	c.openSSH(group)
	made := c.Counts().Mutations

	edited := strings.Replace(textOf(file), "description: web", "description: shop", 1) + `---
{apiVersion: sqs.aws.upbound.io/v1beta1, kind: Queue, metadata: {name: gone, annotations: {crossplane.io/external-name: gone}}, spec: {managementPolicies: [Observe]}}`
	output, same := s.try(edited, "diff", "-f", "-")
	expect(t, "whether diff found nothing", same, false)
	expectText(t, output, "~ SecurityGroup web ("+group+")", `! description: "web" -> "shop" (cannot change`, ".fromPort: 22",
		"+ Queue gone is not in the cloud", "0 as declared, 1 to change, 1 missing")
	expect(t, "mutations", c.Counts().Mutations, made)

	s.run("import", "take-over", file)
	s.applyFile(file)
	eventually(t, "the port to close", func() error { return equal(c.ports(group), "[443]") })
	_, report := s.imports("", "cloud", "--kind", "securitygroup", "--kind", "route")
	expectText(t, report, "it is SecurityGroup web already", "Route.ec2.aws.upbound.io: it cannot be listed", "Manifests written: 0")
}

func TestImportOfEachCloudsExamplesChangesNothing(t *testing.T) {
	quick := func(config *services.Config) { config.RateLimits = []string{"*=1000"} }
	for cloud, files := range map[string][]string{"gcp": {"."}, "azure": {"."}, "aws": {"vpc.yaml", "subnet.yaml", "securitygroup.yaml", "zone.yaml", "record.yaml", "role.yaml", "queue.yaml", "bucket.yaml", "bucketsettings.yaml"}} {
		t.Run(cloud, func(t *testing.T) {
			t.Parallel()
			var access string
			var kinds []string
			switch options := (sandbox.Options{}); cloud {
			case "gcp":
				google := sandbox.NewGCP(options)
				access = google.Manifests(serveREST(t, google))
			case "azure":
				microsoft := sandbox.NewAzure(options)
				access = microsoft.Manifests(serveREST(t, microsoft))
			default:
				access = account(newCloud(t, options).url)
			}
			old := startServer(t, onEveryCloud, quick)
			old.apply(access)
			var paths []string
			for _, file := range files {
				paths = append(paths, filepath.Join("../../examples", cloud, file))
			}
			old.run(append([]string{"apply", "--wait", "--timeout", patience.String(), "-f"}, paths...)...)
			want := map[string]int{}
			for _, document := range must(manifest.Load(paths, nil)) {
				if kind := document.Object.GroupVersionKind().GroupKind(); kind.Group != "" {
					if want[kind.String()]++; cloud == "aws" {
						kinds = append(kinds, "--kind", kind.String())
					}
				}
			}
			old.stop()

			s := startServer(t, onEveryCloud, quick)
			s.apply(access)
			file, _ := s.imports("", append([]string{"cloud"}, kinds...)...)
			for _, document := range must(manifest.Load([]string{file}, nil)) {
				want[document.Object.GroupVersionKind().GroupKind().String()]--
			}
			for kind, lacking := range want {
				if lacking > 0 {
					t.Errorf("%d of %s were not imported:\n%s", lacking, kind, textOf(file))
				}
			}
			s.migrates(file, "as declared, 0 to change, 0 missing.")
		})
	}
}
