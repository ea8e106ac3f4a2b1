package e2e

import (
	"testing"

	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/internal/sandbox"
)

const revertAll = "{apiVersion: kedge.io/v1alpha1, kind: DriftPolicy, metadata: {name: strict}, spec: {undeclared: Revert}}\n"

func TestAnAutoscalerOwnsWhatInitProviderStarted(t *testing.T) {
	s, c := startOnSandbox(t, sandbox.Options{})
	const enforced = "forProvider: {engine: postgres, instanceClass: db.t4g.micro, tags: {team: "
	const initial = ", initProvider: {instanceClass: db.t4g.large, allocatedStorage: 20, skipFinalSnapshot: true, tags: {team: nobody, born: today}}"
	observed := func(path ...string) any {
		return object.Value(s.get("instance/scaled"), append([]string{"status", "atProvider"}, path...)...)
	}
	declare := func(spec string) {
		s.apply(managed("rds", "Instance", "name: scaled", spec))
		s.settled("instance/scaled")
	}
	s.apply(revertAll)
	declare(enforced + "a}}" + initial)
	expect(t, "as created", []any{observed("instanceClass"), observed("allocatedStorage"), observed("tags", "team"), observed("tags", "born")}, "[db.t4g.micro 20 a today]")

	c.do("rds:ModifyDBInstance", "DBInstanceIdentifier=scaled", "AllocatedStorage=50", "ApplyImmediately=true")
	eventually(t, "the new size to show", func() error { return equal(observed("allocatedStorage"), 50) })
	declare(enforced + "b}}" + initial)
	expect(t, "after an edit", []any{observed("allocatedStorage"), observed("tags", "team")}, "[50 b]")
	expect(t, "size in forProvider", object.Value(s.get("instance/scaled"), "spec", "forProvider", "allocatedStorage"), nil)

	declare(enforced + "c}}, initProvider: {allocatedStorage: 30, skipFinalSnapshot: true}")
	expect(t, "after initProvider changed", []any{observed("allocatedStorage"), observed("tags", "born")}, "[50 today]")
	c.wantCalls("rds:ModifyDBInstance", 0)
	expect(t, "drift", len(s.drifts("instance/scaled")), 0)
}

func TestInitProviderCountsAgainForARecreation(t *testing.T) {
	s, c := startOnSandbox(t, sandbox.Options{})
	const rules = "ingress: [{protocol: tcp, fromPort: 443, toPort: 443, cidrBlocks: [10.0.0.0/8]}]"
	s.apply(managed("ec2", "SecurityGroup", "name: web", "initProvider: {vpcIdSelector: {matchLabels: {net: main}}, "+rules+"}"))
	s.shows(web, "spec.initProvider.vpcIdSelector")
	s.apply(managed("ec2", "VPC", "name: main, labels: {net: main}", "initProvider: {"+network+"}"))
	s.settled(web)
	first := s.externalName(web)
	expect(t, "ports", c.ports(first), "[443]")

	c.do("ec2:DeleteSecurityGroup", "GroupId="+first)
	s.await(web, "to be made again", func(o *object.Object) bool {
		name := object.Annotation(o, object.ExternalNameAnnotation)
		return name != first && name != "" && object.Settled(o)
	})
	expect(t, "ports", c.ports(s.externalName(web)), "[443]")
	expect(t, "network", object.String(s.get(web), "status", "atProvider", "vpcId"), s.externalName("vpc/main"))
	s.requestDeletion("vpc/main")
	s.shows("vpc/main", "SecurityGroup web, which depends on it")
}

func TestWhatMovesToInitProviderStaysInTheCloud(t *testing.T) {
	s, c := startOnSandbox(t, sandbox.Options{})
	const fields = "{tags: {team: a}, ingress: [{protocol: tcp, fromPort: 443, toPort: 443, cidrBlocks: [10.0.0.0/8]}]}"
	for _, spec := range []string{"forProvider: " + fields, "initProvider: " + fields, "forProvider: {tags: {other: b}}"} {
		s.apply(managed("ec2", "SecurityGroup", "name: web", spec))
		expect(t, "tag with "+spec, object.String(s.settled(web), "status", "atProvider", "tags", "team"), "a")
		expect(t, "ports with "+spec, c.ports(s.externalName(web)), "[443]")
	}
}

func TestReferencePolicies(t *testing.T) {
	s, _ := startOnSandbox(t, sandbox.Options{})
	s.apply(vpc("old", network), managed("ec2", "VPC", "name: new, labels: {net: main}", "forProvider: {"+network+"}"))
	s.settled("vpc/old")
	s.settled("vpc/new")
	old := s.externalName("vpc/old")
	for name, row := range map[string]struct{ fields, want string }{
		"ref-first":       {"vpcIdRef: {name: old}, vpcIdSelector: {matchLabels: {net: main}}", "old"},
		"value-first":     {"vpcId: " + old + ", vpcIdRef: {name: new}", "old"},
		"ref-always":      {"vpcId: " + old + ", vpcIdRef: {name: new, policy: {resolve: Always}}", "new"},
		"selector-always": {"vpcIdRef: {name: old}, vpcIdSelector: {matchLabels: {net: main}, policy: {resolve: Always}}", "new"},
		"optional":        {"vpcId: " + old + ", vpcIdRef: {name: none, policy: {resolve: Always, resolution: Optional}}", "old"},
	} {
		s.apply(managed("ec2", "SecurityGroup", "name: "+name, "forProvider: {"+row.fields+"}"))
		expect(t, name, object.String(s.settled("securitygroup/"+name), "status", "atProvider", "vpcId"), s.externalName("vpc/"+row.want))
	}
	// Objects that no composite made share no controller.
	s.apply(managed("ec2", "SecurityGroup", "name: web", "forProvider: {vpcIdSelector: {matchControllerRef: true}}"))
	s.shows(web, "a VPC that matches spec.forProvider.vpcIdSelector")
}
