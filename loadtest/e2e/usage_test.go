package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/internal/sandbox"
)

// groupEnd is one end of a Usage: a SecurityGroup, and the way that it is picked.
func groupEnd(how string) string {
	return "{apiVersion: ec2.aws.upbound.io/v1beta1, kind: SecurityGroup, " + how + "}"
}

func groupNamed(name string) string { return groupEnd("resourceRef: {name: " + name + "}") }

func clusterUsage(name, spec string) string {
	return fmt.Sprintf("apiVersion: protection.crossplane.io/v1beta1\nkind: ClusterUsage\nmetadata: {name: %s}\nspec: {%s}\n", name, spec)
}

func groupUses(user, used string) string {
	return clusterUsage(user+"-uses-"+used, "of: "+groupNamed(used)+", by: "+groupNamed(user))
}

func (u *user) refusal(input string, args ...string) string {
	u.t.Helper()
	output, ok := u.try(input, args...)
	if ok {
		u.t.Fatalf("kedge %v succeeded:\n%s", args, output)
	}
	return output
}

func (u *user) deleteFiles(manifests ...string) string {
	u.t.Helper()
	output, ok := u.try(strings.Join(manifests, "---\n"), "delete", "-f", "-", "--timeout", patience.String())
	if !ok {
		u.t.Fatalf("delete failed:\n%s", output)
	}
	return output
}

func TestAUsageProtectsUntilItsUserHasGone(t *testing.T) {
	s, c := startOnSandbox(t, sandbox.Options{})
	s.apply(managed("ec2", "SecurityGroup", "name: web, labels: {tier: web}", https), group("app"))
	s.settled(web)
	s.apply(clusterUsage("u", "of: "+groupEnd("resourceSelector: {matchLabels: {tier: web}}")+", by: "+groupNamed("app")+", reason: serves it"))
	expectText(t, s.refusal("", "delete", web), "ClusterUsage u", "SecurityGroup app", "serves it")
	expect(t, "choice", object.String(s.settled("clusterusage/u"), "spec", "of", "resourceRef", "name"), "web")
	expectText(t, s.run("get", "clusterusages"), "DETAILS", "serves it", "True")

	s.apply(group("web"))
	s.refusal("", "delete", web)
	s.delete("securitygroup/app")
	s.gone("clusterusage/u")
	expect(t, "deleted unasked", object.Deleting(s.get(web)), false)
	s.delete(web)
	c.wantCalls("ec2:DeleteSecurityGroup", 2)
}

func TestAUsageReplaysOnlyADeletionThatWasTried(t *testing.T) {
	s, _ := startOnSandbox(t, sandbox.Options{})
	s.apply(group("web"), group("idle"))
	for _, name := range []string{"web", "idle"} {
		s.apply(clusterUsage(name, "of: "+groupNamed(name)+", reason: r, replayDeletion: true"))
	}
	expectText(t, s.refusal("", "delete", web), "replayDeletion")
	s.run("delete", "clusterusage", "web", "idle")
	s.gone(web)
	expect(t, "deleted unasked", object.Deleting(s.get("securitygroup/idle")), false)
}

func TestANamespacedUsageReachesOnlyWhatItNames(t *testing.T) {
	s, _ := startOnSandbox(t, sandbox.Options{})
	const usage = "{apiVersion: protection.crossplane.io/v1beta1, kind: Usage, metadata: {name: %s, namespace: team}, spec: {reason: r, of: %s}}\n"
	s.apply(secret("a", "x"), secret("b", "x"), group("web"),
		fmt.Sprintf(usage, "a", "{apiVersion: v1, kind: Secret, resourceRef: {name: a}}"),
		fmt.Sprintf(usage, "any", "{apiVersion: v1, kind: Secret, resourceSelector: {}}"),
		fmt.Sprintf(usage, "b", "{apiVersion: v1, kind: Secret, resourceRef: {name: b, namespace: default}}"),
		fmt.Sprintf(usage, "web", groupNamed("web")))
	s.shows("usage.protection/team/web", "use a ClusterUsage")
	s.run("delete", "secret", "a")
	s.delete(web)
	expectText(t, s.refusal("", "delete", "secret", "b"), "Usage team/b")
}

func TestALateUsageStopsADeletionThatWasWaiting(t *testing.T) {
	s, c := startOnSandbox(t, sandbox.Options{})
	s.apply(vpc("main", network), managed("ec2", "SecurityGroup", "name: web", "forProvider: {vpcIdRef: {name: main}}"))
	s.settled(web)
	s.requestDeletion("vpc/main")
	s.apply(clusterUsage("late", "of: {apiVersion: ec2.aws.upbound.io/v1beta1, kind: VPC, resourceRef: {name: main}}, reason: second thoughts"))
	s.delete(web)
	s.shows("vpc/main", "second thoughts")
	c.wantCalls("ec2:DeleteVpc", 0)
	s.delete("clusterusage/late")
	s.gone("vpc/main")
	c.wantCalls("ec2:DeleteVpc", 1)
}

func TestDeletingFilesFollowsTheirUsages(t *testing.T) {
	s, _ := startOnSandbox(t, sandbox.Options{})
	files := []string{
		group("a"), group("b"), group("c"), groupUses("a", "b"), groupUses("b", "c"), groupUses("never", "c"),
		group("x"), group("z"), groupUses("x", "z"), groupUses("z", "x"), groupUses("x", "x"),
		clusterUsage("unresolved", "reason: r, of: "+groupEnd("resourceSelector: {matchLabels: {matches: nothing}}")),
	}
	s.apply(files...)
	for _, name := range strings.Fields("a b c x z") {
		s.settled("securitygroup/" + name)
	}
	output := s.deleteFiles(files...)
	at := func(name string) int { return strings.Index(output, "upbound.io/"+name+" deleted") }
	expect(t, "in order:\n"+output, 0 <= at("a") && at("a") < at("b") && at("b") < at("c"), true)
	expect(t, "left", len(s.list("securitygroup"))+len(s.list("clusterusage")), 0)
}

func TestAUsageOverridesTheOrderOfReferences(t *testing.T) {
	s, _ := startOnSandbox(t, sandbox.Options{})
	s.apply(vpc("main", network), managed("ec2", "SecurityGroup", "name: web", "forProvider: {vpcIdRef: {name: main}}"))
	s.settled(web)
	s.apply(clusterUsage("u", "of: "+groupNamed("web")+", by: {apiVersion: ec2.aws.upbound.io/v1beta1, kind: VPC, resourceRef: {name: main}}"))
	s.requestDeletion("vpc/main")
	s.shows("vpc/main", "DependencyViolation")
}

func composedUsage(name, of, by string) string {
	return fmt.Sprintf("name: %s, base: {apiVersion: apiextensions.crossplane.io/v1alpha1, kind: Usage, spec: {of: %s, by: %s}}", name, of, by)
}

func composedGroup(role string) string {
	return fmt.Sprintf("name: %s, base: {apiVersion: ec2.aws.upbound.io/v1beta1, kind: SecurityGroup, metadata: {labels: {role: %[1]s}}, spec: {forProvider: {}}}", role)
}

func sibling(role string) string {
	return groupEnd("resourceSelector: {matchControllerRef: true, matchLabels: {role: " + role + "}}")
}

func TestAComposedUsageOrdersTeardown(t *testing.T) {
	s, _ := startOnSandbox(t, sandbox.Options{})
	s.apply(example("definition"), example("claim"), composing(composedGroup("used"), composedGroup("user"), composedUsage("u", sibling("used"), sibling("user"))))
	s.settled("database/default/orders")
	used, user := s.only("securitygroup", "role=used"), s.only("securitygroup", "role=user")
	s.apply(clusterUsage("pin", "reason: pinned, of: "+groupNamed(s.get(user).GetName())))

	s.requestDeletion("database/default/orders")
	s.shows(nameOf(s.list("usage.apiextensions")[0].Object), "to be deleted first")
	expect(t, "deleted before its user", object.Deleting(s.get(used)), false)
	s.delete("clusterusage/pin")
	s.gone("database/default/orders")
	s.gone(used)
}

func TestNoComposedUsageWaitsForEver(t *testing.T) {
	s, _ := startOnSandbox(t, sandbox.Options{})
	s.apply(example("definition"), example("claim"), composing(composedGroup("a"), composedGroup("b"),
		composedUsage("ab", sibling("a"), sibling("b")), composedUsage("ba", sibling("b"), sibling("a")),
		composedUsage("self", sibling("a"), sibling("a")), composedUsage("never", sibling("a"), groupNamed("never")),
		composedUsage("unresolved", sibling("none"), sibling("none")),
		composedUsage("parent", sibling("b"), "{apiVersion: platform.example.org/v1, kind: XDatabase, resourceSelector: {}}")))
	eventually(t, "the Usages", func() error { return equal(len(s.list("usage.apiextensions")), 6) })
	s.settled(s.only("securitygroup", "role=a"))
	s.delete("database/default/orders")
	eventually(t, "all to go", func() error { return equal(len(s.list("usage.apiextensions"))+len(s.list("securitygroup")), 0) })
}
