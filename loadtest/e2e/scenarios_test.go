package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/kedge/kedge/internal/client"
	"github.com/kedge/kedge/internal/drift"
	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/internal/sandbox"
	"github.com/kedge/kedge/services"
)

// composing is a Composition of the example's composite. Each resource is the inside of a flow mapping.
func composing(resources ...string) string {
	return `
apiVersion: apiextensions.crossplane.io/v1
kind: Composition
metadata: {name: composing}
spec:
  compositeTypeRef: {apiVersion: platform.example.org/v1, kind: XDatabase}
  resources: [{` + strings.Join(resources, "}, {") + "}]\n"
}

func composed(name, service, kind, spec string) string {
	return fmt.Sprintf("name: %s, base: {apiVersion: %s.aws.upbound.io/v1beta1, kind: %s, spec: {%s}}", name, service, kind, spec)
}

func (u *user) list(kind string) []client.Item {
	return must(u.api.List(u.t.Context(), client.Query{Ref: u.ref(kind + "/")})).Items
}

func TestARefusedCreateHoldsNothingElseUpAndAnEditIsTried(t *testing.T) {
	s, c := startOnSandbox(t, sandbox.Options{})
	attempts := c.refuse("CreateDBInstance", http.StatusForbidden, "AccessDenied", saying("Denied by a service control policy"))
	s.apply(database(postgres))
	s.shows(db, "Denied by a service control policy")
	s.apply(group("web"))
	s.settled(web)

	before := attempts()
	s.apply(database(postgres + ", backupRetentionPeriod: 9"))
	s.shows(db, "Denied by a service control policy")
	expect(t, "the edit was tried", attempts() > before, true)
}

func TestClaimsMadeTogetherWhileReadsLagHaveNoDuplicates(t *testing.T) {
	s, c := startOnSandbox(t, sandbox.Options{ReadLag: 300 * time.Millisecond}, func(config *services.Config) { config.RateLimits = []string{"*=10000"} })
	var resources, claims []string
	for i := range 8 {
		resources = append(resources, composed(fmt.Sprint("group", i), "ec2", "SecurityGroup", "forProvider: {}"))
	}
	for i := range 10 {
		claims = append(claims, strings.ReplaceAll(example("claim"), "orders", fmt.Sprint("claim", i)))
	}
	s.apply(example("definition"), composing(resources...))
	for range 2 {
		s.apply(claims...)
	}
	for i := range claims {
		s.settled(fmt.Sprint("database/default/claim", i))
	}
	listed := map[any]bool{}
	for _, composite := range s.list("xdatabase") {
		for _, ref := range object.Value(composite.Object, "spec", "resourceRefs").([]any) {
			listed[ref.(map[string]any)["name"]] = true
		}
	}
	for _, item := range s.list("securitygroup") {
		expect(t, item.Object.GetName()+" is listed by its parent", listed[item.Object.GetName()], true)
	}
	expect(t, "composites and resources", []int{len(s.list("xdatabase")), len(listed)}, "[10 80]")
	c.wantCalls("ec2:CreateSecurityGroup", 80)
}

func TestADefinitionInUseIsNotDeleted(t *testing.T) {
	s, c := startOnSandbox(t, sandbox.Options{})
	s.applyDatabase()
	s.settled(orders)
	mutations := c.Counts().Mutations
	output, ok := s.try(example("definition"), "delete", "-f", "-")
	expect(t, "deleted", ok, false)
	expectText(t, output, "orders")
	s.settled(orders)
	expect(t, "mutations", c.Counts().Mutations, mutations)
}

func TestAComposedProviderConfigOutlivesWhatUsesIt(t *testing.T) {
	s, c := startOnSandbox(t, sandbox.Options{})
	config := fmt.Sprintf(`name: config, readinessChecks: [{type: None}], base: {apiVersion: aws.upbound.io/v1beta1, kind: ProviderConfig, metadata: {name: own}, spec: {region: us-east-1,
    endpoint: {url: {type: Static, static: %q}}, credentials: {source: Secret, secretRef: {namespace: system, name: aws, key: credentials}}}}`, c.url)
	s.apply(example("definition"), example("claim"), composing(config,
		composed("vpc", "ec2", "VPC", "providerConfigRef: {name: own}, forProvider: {"+network+"}"),
		composed("subnet", "ec2", "Subnet", "providerConfigRef: {name: own}, forProvider: {cidrBlock: 10.1.1.0/24, vpcIdSelector: {matchControllerRef: true}}")))
	s.settled(orders)
	var deletes buffer
	c.intercept.Store(new(func(call sandbox.Call, serve func()) {
		if serve(); call.Mutates {
			fmt.Fprint(&deletes, call.Operation, " ")
		}
	}))
	s.delete(orders)
	expect(t, "calls", deletes.String(), "DeleteSubnet DeleteVpc ")
	expect(t, "VPCs", c.vpcs(), "[]")
	s.gone("providerconfig.aws.upbound.io/own")
}

func TestAPolicyDocumentInAnotherSpellingIsNoDrift(t *testing.T) {
	s, c := startOnSandbox(t, sandbox.Options{})
	const trust = `{"Statement": [{"Effect": "Allow", "Principal": {"Service": "ec2.amazonaws.com"}, "Action": ["sts:AssumeRole"]}]}`
	s.apply(managed("iam", "Role", "name: worker", "forProvider: {assumeRolePolicy: '"+trust+"'}"))
	s.settled("role/worker")
	respelled := strings.NewReplacer(`["sts:AssumeRole"]`, `"sts:AssumeRole"`, `{"Statement"`, `{"Version": "2008-10-17", "Statement"`).Replace(trust)
	c.do("iam:UpdateAssumeRolePolicy", "RoleName=worker", "PolicyDocument="+respelled)
	s.afterSweeps("Role")
	c.wantCalls("iam:UpdateAssumeRolePolicy", 0)

	c.do("iam:UpdateAssumeRolePolicy", "RoleName=worker", "PolicyDocument="+strings.Replace(trust, "ec2", "lambda", 1))
	s.drift("role/worker", 1, drift.Repaired)
	c.wantCalls("iam:UpdateAssumeRolePolicy", 1)
}

func TestAnEngineThatTheCloudUpgradesIsNotDowngraded(t *testing.T) {
	s, c := startOnSandbox(t, sandbox.Options{})
	version := func(version string) string {
		return database(strings.Replace(postgres, `"17"`, `"`+version+`", autoMinorVersionUpgrade: true`, 1))
	}
	s.apply(driftPolicy("undeclared: Revert"), version("15.3"))
	s.settled(db)
	c.modifyDatabase("EngineVersion=15.4")
	s.observes(db, "15.4", "engineVersion")
	c.wantCalls("rds:ModifyDBInstance", 0)
	s.apply(version("15.5"))
	s.observes(db, "15.5", "engineVersion")
}

func TestADatabaseIsMovedOutOfACompositionWithNoDeleteAndNoCreate(t *testing.T) {
	s, c := startOnSandbox(t, sandbox.Options{})
	firewall := composed("firewall", "ec2", "SecurityGroup", https)
	s.apply(example("definition"), example("claim"), composing(firewall, composed("server", "rds", "Instance", "forProvider: {"+postgres+"}")))
	s.settled(orders)
	old := s.only("instance", ofOrders)
	name, mutations := s.externalName(old), c.Counts().Mutations

	s.apply(composing(firewall, composed("server", "rds", "Instance", "deletionPolicy: Orphan, forProvider: {"+postgres+"}")))
	s.await(old, "to be an orphan", func(o *object.Object) bool { return object.String(o, "spec", "deletionPolicy") == "Orphan" })
	s.apply(composing(firewall))
	s.gone(old)
	s.apply(managed("rds", "Instance", "name: db, annotations: {crossplane.io/external-name: "+name+"}", "forProvider: {"+postgres+"}"))
	expect(t, "the adopted database", s.externalName(db), name)
	expect(t, "databases", len(c.databases()), 1)
	expect(t, "mutations", c.Counts().Mutations, mutations)
}

func TestAClaimIsNotReadyBetweenTwoStepsOfItsComposition(t *testing.T) {
	s, c := startOnSandbox(t, sandbox.Options{})
	s.apply(example("definition"), example("claim"), composing(
		composed("first", "ec2", "VPC", "forProvider: {"+network+"}")+", patches: [{type: ToCompositeFieldPath, fromFieldPath: status.atProvider.id, toFieldPath: status.host}]",
		composed("second", "ec2", "Subnet", "forProvider: {cidrBlock: 10.1.1.0/24}")+
			", patches: [{fromFieldPath: status.host, toFieldPath: spec.forProvider.vpcId, policy: {fromFieldPath: Required}}]"))
	var once sync.Once
	ctx, createsWhenReady := bounded(t), make(chan int, 1)
	query := client.Query{Ref: s.ref(orders)}
	go func() {
		_ = s.api.Follow(ctx, query, func(change client.Change) {
			for _, item := range change.Items {
				if object.Holds(item.Object, object.Ready) {
					once.Do(func() { createsWhenReady <- c.calls("ec2:CreateSubnet") })
				}
			}
		})
		once.Do(func() { close(createsWhenReady) })
	}()
	expect(t, "subnets when the claim was first ready", <-createsWhenReady, 1)
}
