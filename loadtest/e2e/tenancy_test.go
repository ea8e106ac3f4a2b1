package e2e

import (
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/internal/sandbox"
)

// gullible is a platform that copies whatever a claim says into a resource of the kind that it names.
func gullible(kinds ...string) (manifests []string) {
	manifests = []string{strings.Replace(example("definition"), "size: {", "raw: {type: object, x-kubernetes-preserve-unknown-fields: true}\n                size: {", 1)}
	for _, kind := range kinds {
		service, name, _ := strings.Cut(kind, "/")
		composition := composes(fmt.Sprintf("{apiVersion: %s.aws.upbound.io/v1beta1, kind: %s}", service, name), "spec.raw", "spec", "metadata.labels.role", "metadata.labels.role",
			"metadata.annotations[crossplane.io/external-name]", "metadata.annotations[crossplane.io/external-name]")
		manifests = append(manifests, strings.Replace(composition, "postgres-on-rds", strings.ToLower(name), 1))
	}
	return manifests
}

func rawClaim(metadata, composition, spec string) string {
	return fmt.Sprintf("apiVersion: platform.example.org/v1\nkind: Database\nmetadata: {%s}\nspec: {compositionRef: {name: %s}, raw: {%s}}\n", metadata, composition, spec)
}

func TestATeamCannotReachAnothers(t *testing.T) {
	s, c := startOnSandbox(t, sandbox.Options{})
	s.apply(gullible("ec2/VPC", "ec2/Subnet", "rds/Instance")...)
	shop, web := s.team("shop"), s.team("web")
	const outside = "is outside the namespace web"
	shop.apply(rawClaim("name: net, labels: {role: net}", "vpc", "forProvider: {"+network+"}"), strings.Replace(secret("pw", "the-shops-password"), "default", "shop", 1))
	shop.settled("database/shop/net")
	theirs := s.only("vpc.ec2.aws.upbound.io", object.ClaimNameLabel+"=net")
	id, name := s.externalName(theirs), s.get(theirs).GetName()
	reserved := strings.SplitN(account(c.url), "---", 3)[1]
	s.apply(strings.Replace(reserved, "{name: default}", "{name: shops, labels: {kedge.io/team: shop}}", 1))
	password := func(namespace, name, key string) string {
		return fmt.Sprintf("forProvider: {%s, username: app, passwordSecretRef: {namespace: %s, name: %s, key: %s}}", postgres, namespace, name, key)
	}

	attempts := []struct{ name, more, composition, spec, shown string }{
		{"reference", "", "subnet", "forProvider: {cidrBlock: 10.1.1.0/24, vpcIdRef: {name: " + name + "}}", outside},
		{"selector", "", "subnet", "forProvider: {cidrBlock: 10.1.2.0/24, vpcIdSelector: {matchLabels: {role: net}}}", "waiting for a VPC that matches"},
		{"id", "", "subnet", "forProvider: {cidrBlock: 10.1.3.0/24, vpcId: " + id + "}", outside},
		{"adopt", ", annotations: {crossplane.io/external-name: " + id + "}", "vpc", "forProvider: {}", outside},
		{"observe", ", annotations: {crossplane.io/external-name: " + id + "}", "vpc", "managementPolicies: [Observe], forProvider: {}", outside},
		{"config", "", "vpc", "providerConfigRef: {name: shops}, forProvider: {" + network + "}", outside},
		{"password", "", "instance", password("shop", "pw", "password"), outside},
		{"credentials", "", "instance", password("system", "aws", "credentials"), outside},
	}
	for _, attempt := range attempts {
		web.apply(rawClaim("name: "+attempt.name+attempt.more, attempt.composition, attempt.spec))
	}
	for _, attempt := range attempts {
		web.shows("database/web/"+attempt.name, attempt.shown)
	}
	c.wantCalls("ec2:CreateSubnet", 0)
	c.wantCalls("ec2:CreateVpc", 1)
	c.wantCalls("rds:CreateDBInstance", 0)

	web.apply(rawClaim("name: target", "instance", "writeConnectionSecretToRef: {namespace: shop, name: planted}, forProvider: {"+postgres+"}"))
	web.shows("database/web/target", "another team's namespace")
	_, found := s.try("", "get", "secret", "planted", "-n", "shop")
	expect(t, "whether a Secret was planted", found, false)
	web.refused(strings.Replace(example("claim"), "name: orders-database", "name: planted\n    namespace: shop", 1), "writeConnectionSecretToRef.namespace")
	web.refused("apiVersion: protection.crossplane.io/v1beta1\nkind: Usage\nmetadata: {name: block}\nspec: {reason: mine, of: {apiVersion: platform.example.org/v1, kind: Database, resourceRef: {namespace: shop, name: net}}}",
		`may not delete databases.platform.example.org "net" in the namespace "shop"`)

	direct := "apiVersion: ec2.aws.m.upbound.io/v1beta1\nkind: VPC\nmetadata: {name: direct}\nspec: {forProvider: {" + network + "}}"
	web.refused(direct, `may not use clusterproviderconfigs.aws.m.upbound.io "default"`)
	s.apply(rbac("ClusterRole", "name: shared-account", "rules: [{apiGroups: [aws.m.upbound.io], resources: [clusterproviderconfigs], resourceNames: [default], verbs: [use]}]"),
		binding("ClusterRoleBinding", "name: shared-account", "ClusterRole/shared-account", "web-member"))
	web.apply(direct)

	s.apply(`{"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "shop", "labels": {"kedge.io/shared": "true"}}}`)
	web.apply(rawClaim("name: shared", "subnet", "forProvider: {cidrBlock: 10.1.4.0/24, vpcIdSelector: {matchLabels: {role: net}}}"))
	web.settled("database/web/shared")
}

func TestAQuotaHoldsForClaimsAndForWhatTheyMake(t *testing.T) {
	s, c := startOnSandbox(t, sandbox.Options{})
	s.apply(gullible("ec2/VPC")...)
	shop := s.team("shop")
	quota := func(claims, resources int) string {
		return fmt.Sprintf("apiVersion: v1\nkind: ResourceQuota\nmetadata: {name: shop, namespace: shop}\nspec: {hard: {count/databases.platform.example.org: %d, count/managed: '%d'}}", claims, resources)
	}
	s.refused(strings.Replace(quota(3, 2), "count/managed", "count/claims", 1), "write count/claim,")
	s.apply(quota(3, 2))
	var racing sync.WaitGroup
	for i := range 8 {
		racing.Go(func() {
			shop.try(rawClaim(fmt.Sprint("name: net", i), "vpc", "forProvider: {"+network+"}"), "apply", "-f", "-")
		})
	}
	racing.Wait()
	expect(t, "claims", len(strings.Fields(shop.run("get", "claim", "-o", "name"))), 3)
	shop.refused(claimJSON("more", ""), "the quota shop/shop allows 3 of count/databases.platform.example.org, and 3 are in use")
	eventually(t, "one claim to be held back", func() error {
		return equal(fmt.Sprint(strings.Contains(shop.run("get", "claim", "-o", "yaml"), "count/managed"), c.calls("ec2:CreateVpc")), "true 2")
	})
	expect(t, "resources", len(strings.Fields(s.run("get", "vpc.ec2.aws.upbound.io", "-o", "name"))), 2)
	s.apply(quota(3, 3))
	eventually(t, "the third", func() error { return equal(c.calls("ec2:CreateVpc"), 3) })
}

func TestTeamsStayApartInAPlatformsNamespace(t *testing.T) {
	s, c := startOnSandbox(t, sandbox.Options{})
	// These kinds are namespaced, and so are all put in default.
	s.apply(strings.ReplaceAll(strings.Join(gullible("ec2/VPC", "ec2/Subnet", "rds/Instance"), "\n---\n"), ".aws.upbound.io", ".aws.m.upbound.io"), secret("platforms", "the-platforms-password"),
		"apiVersion: ec2.aws.m.upbound.io/v1beta1\nkind: VPC\nmetadata: {name: common, namespace: default}\nspec: {forProvider: {"+network+"}}")
	shop, web := s.team("shop"), s.team("web")
	const selecting = "forProvider: {cidrBlock: 10.1.2.0/24, vpcIdSelector: {matchLabels: {role: net}}}"
	shop.apply(rawClaim("name: net, labels: {role: net}", "vpc", "forProvider: {"+network+"}"), rawClaim("name: own", "subnet", selecting))
	shop.settled("database/shop/own")
	web.apply(rawClaim("name: selector", "subnet", selecting), rawClaim("name: common", "subnet", "forProvider: {cidrBlock: 10.1.3.0/24, vpcIdRef: {name: common}}"),
		rawClaim("name: password", "instance", "forProvider: {"+postgres+", username: app, passwordSecretRef: {name: platforms, key: password}}"))
	web.shows("database/web/selector", "waiting for a VPC that matches")
	web.shows("database/web/password", "is outside the namespace web")
	web.settled("database/web/common")
	c.wantCalls("ec2:CreateSubnet", 2)

	s.apply(strings.Replace(exampleFile("teams/shop.yaml"), `"100"`, `"2"`, 1))
	shop.apply(rawClaim("name: more", "vpc", "forProvider: {"+network+"}"))
	shop.shows("database/shop/more", "allows 2 of count/managed, and 2 are in use")
}

func TestATeamCannotHoldBackAnothersDelete(t *testing.T) {
	s, _ := startOnSandbox(t, sandbox.Options{})
	s.apply(append(gullible("ec2/VPC"), composes("{apiVersion: protection.crossplane.io/v1beta1, kind: Usage}", "spec.raw", "spec"))...)
	shop, web := s.team("shop"), s.team("web")
	shop.apply(rawClaim("name: net, labels: {role: net}", "vpc", "forProvider: {"+network+"}"))
	const of, theirs = "reason: mine, replayDeletion: true, of: {apiVersion: platform.example.org/v1, kind: Database, ", "resourceRef: {namespace: shop, name: net}"
	web.refused("apiVersion: protection.crossplane.io/v1beta1\nkind: Usage\nmetadata: {name: block}\nspec: {"+of+theirs+", resourceSelector: {namespace: web}}}",
		`may not delete databases.platform.example.org "net" in the namespace "shop"`)
	web.apply(rawClaim("name: named", "postgres-on-rds", of+theirs+"}"),
		rawClaim("name: selected", "postgres-on-rds", of+"resourceSelector: {namespace: shop, matchLabels: {role: net}}}"))
	eventually(t, "both Usages to wait", func() error {
		usages := s.run("get", "usages.protection.crossplane.io", "-n", "default", "-o", "json")
		return equal(strings.Contains(usages, "which is another team's") && strings.Contains(usages, "that matches its resourceSelector"), true)
	})
	shop.delete("database/shop/net")
}

func TestAStepsCredentialsServeATeamsClaims(t *testing.T) {
	s, _ := startOnSandbox(t, sandbox.Options{})
	composition := templating(templatedQueue("q", `{{ len (getCredentialData . "login").password }}`))
	s.apply(example("definition"), secret("login", "7-bytes"),
		strings.Replace(composition, "step: render,", "step: render, credentials: [{name: login, source: Secret, secretRef: {namespace: default, name: login}}],", 1))
	s.team("shop").apply(claimJSON("orders", ""))
	s.delays(map[int64]int{7: 1})
}

func TestAPreviewShowsATeamOnlyItsOwn(t *testing.T) {
	s, _ := startOnSandbox(t, sandbox.Options{})
	s.apply(example("definition"), innerDefinition, composing(delayed("q", 1)))
	web := s.team("web")
	web.apply(claimJSON("orders", `"size": "small"`))
	s.apply("apiVersion: platform.example.org/v1\nkind: XInner\nmetadata: {name: reader}", inner(templating(`
apiVersion: meta.gotemplating.fn.crossplane.io/v1alpha1
kind: ExtraResources
requirements:
  store: {apiVersion: platform.example.org/v1, kind: XDatabase, matchLabels: {crossplane.io/claim-name: orders}}
{{ range getExtraResources . "store" }}{{ if eq .resource.spec.region "eu-west-1" }}{{ fail "private words" }}{{ end }}
`+templatedQueue("{{ .resource.spec.size }}", "2")+"{{ end }}")))
	s.delays(map[int64]int{1: 1, 2: 1})
	for edit, shown := range map[string]string{`"size": "large"`: "you may not read their objects: 2", `"region": "eu-west-1"`: "eu-west-1"} {
		everything, _ := s.diffWith([]string{"-n", "web"}, claimJSON("orders", edit))
		expectText(t, everything, "XInner reader")
		theirs, status := web.diff(claimJSON("orders", edit))
		expectText(t, theirs, shown)
		expect(t, "the status, and whether another's is shown, in\n"+theirs, fmt.Sprint(status, strings.Contains(theirs, "reader")), "1 false")
	}
}

func TestATeamCannotCopyAnothersDatabase(t *testing.T) {
	s, c := startOnSandbox(t, sandbox.Options{})
	s.apply(gullible("rds/Instance")...)
	shop, web := s.team("shop"), s.team("web")
	shop.apply(rawClaim("name: orders", "instance", "forProvider: {"+postgres+", identifier: orders, username: app, autoGeneratePassword: true}"))
	shop.settled("database/shop/orders")
	id := s.externalName(s.only("instance.rds.aws.upbound.io", ofOrders))
	for i, source := range []string{"sourceDbInstanceIdentifier: orders", "sourceDbInstanceIdentifier: ORDERS", "sourceDbiResourceId: " + id} {
		web.apply(rawClaim(fmt.Sprint("name: copy", i), "instance", "forProvider: {"+postgres+", restoreToPointInTime: [{useLatestRestorableTime: true, "+source+"}]}"))
		web.shows(fmt.Sprint("database/web/copy", i), "is outside the namespace web")
	}
	c.wantCalls("rds:RestoreDBInstanceToPointInTime", 0)
}
