package e2e

import (
	"strings"
	"testing"
	"time"

	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/internal/sandbox"
	"github.com/kedge/kedge/services"
)

func (c *cloud) makeDatabase(name string) {
	c.do("rds:CreateDBInstance", "DBInstanceIdentifier="+name, "Engine=postgres", "DBInstanceClass=db.r6g.large",
		"AllocatedStorage=1000", "MasterUsername=owner", "MasterUserPassword=made-by-hand")
}

func TestANameInUseIsLeftAlone(t *testing.T) {
	s, c := startOnSandbox(t, sandbox.Options{})
	c.makeDatabase("prod")
	s.apply(managed("rds", "Instance", "name: prod", "forProvider: {"+postgres+"}"))
	s.shows("instance/prod", `"prod" already exists and was not made by this object`)
	s.delete("instance/prod")
	expect(t, "mutations", c.Counts().Mutations, 0)
	expect(t, "databases", c.databases(), "[prod]")
}

func TestAdoptionSetsNoPassword(t *testing.T) {
	s, c := startOnSandbox(t, sandbox.Options{})
	c.makeDatabase("prod")
	s.apply(secret("password", "another-password"), managed("rds", "Instance", "name: adopted, annotations: {crossplane.io/external-name: prod}",
		"forProvider: {passwordSecretRef: {namespace: default, name: password, key: password}}"))
	s.settled("instance/adopted")
	s.afterSweeps("Instance")
	expect(t, "mutations", c.Counts().Mutations, 0)
}

func TestOneObjectOwnsAResource(t *testing.T) {
	s, c := startOnSandbox(t, sandbox.Options{})
	record := func(name, more string) string {
		return managed("route53", "Record", "name: "+name, "forProvider: {zoneIdRef: {name: zone}, name: txt, type: TXT, ttl: 60, records: ["+name+"]"+more+"}")
	}
	s.apply(managed("route53", "Zone", "name: zone", "forProvider: {name: example.test}"), record("first", ""))
	s.settled("record/first")
	s.apply(record("second", ""), record("third", ", allowOverwrite: true"))
	s.shows("record/second", "already belongs to Record first")
	s.shows("record/third", "already belongs to Record first")
	s.delete("record/third")
	c.wantCalls("route53:ChangeResourceRecordSets", 1)

	s.delete("record/first")
	expect(t, "value", object.Value(s.settled("record/second"), "status", "atProvider", "records"), "[second]")
}

func TestEditsThatWouldReplaceAResourceAreReportedAndUndone(t *testing.T) {
	s, c := startOnSandbox(t, sandbox.Options{})
	s.apply(vpc("main", network))
	id := s.externalName("vpc/main")
	otherAccount := strings.Replace(strings.Split(account(c.url), "---")[1], "spec:", "spec:\n  assumeRoleChain: [{roleARN: 'arn:aws:iam::999988887777:role/other'}]", 1)
	for _, edit := range []struct{ manifest, message string }{
		{vpc("main", "cidrBlock: 10.2.0.0/16"), "spec.forProvider.cidrBlock cannot change"},
		{vpc("main", "region: eu-west-1, "+network), "spec.forProvider.region cannot change"},
		{managed("ec2", "VPC", "name: main, annotations: {crossplane.io/external-name: vpc-0123}", "forProvider: {"+network+"}"), "would leave it behind"},
		{otherAccount, "leads to account 999988887777"},
	} {
		s.apply(edit.manifest)
		expect(t, "stalled", object.Holds(s.shows("vpc/main", edit.message), object.Stalled), true)
		s.apply(account(c.url), vpc("main", network))
		expect(t, "id after "+edit.message, s.externalName("vpc/main"), id)
	}
	expect(t, "mutations", c.Counts().Mutations, 1)
}

func TestALaggingReadCausesNoSecondCreateAndNoLeak(t *testing.T) {
	s, c := startOnSandbox(t, sandbox.Options{ReadLag: time.Hour}, func(config *services.Config) { config.Providers = impatientAWS(2 * time.Hour) })
	s.apply(vpc("main", network))
	s.shows("vpc/main", "its reads may be lagging")
	s.requestDeletion("vpc/main")
	s.shows("vpc/main", "its reads may be lagging")
	c.ahead.Add(int64(time.Hour))
	s.gone("vpc/main")
	c.wantCalls("ec2:CreateVpc", 1)
	expect(t, "VPCs", c.vpcs(), "[]")
}

func TestAnEditDuringACreateLosesNeither(t *testing.T) {
	s, c := startOnSandbox(t, sandbox.Options{})
	calling, edited := make(chan struct{}), make(chan struct{})
	c.onFirst("CreateVpc", func(serve func()) {
		close(calling)
		<-edited
		serve()
	})
	s.apply(vpc("main", network))
	<-calling
	s.apply(vpc("main", network+", tags: {edited: yes-indeed}"))
	close(edited)
	expect(t, "tag", object.String(s.settled("vpc/main"), "status", "atProvider", "tags", "edited"), "yes-indeed")
	c.wantCalls("ec2:CreateVpc", 1)
}

func TestACreateThatLandsLateIsCleanedUp(t *testing.T) {
	s, c := startOnSandbox(t, sandbox.Options{})
	var land func()
	failed := c.onFirst("CreateVpc", func(serve func()) { land = serve })
	s.apply(vpc("main", network))
	<-failed
	id := s.externalName("vpc/main")
	land()
	eventually(t, "the twin to be deleted", func() error { return equal(c.calls("ec2:DeleteVpc"), 1) })
	eventually(t, "the bound VPC to be the one left", func() error { return equal(c.vpcs(), []string{id}) })
}

func TestAResourceOutlivesWhatDependsOnIt(t *testing.T) {
	s, c := startOnSandbox(t, sandbox.Options{})
	s.apply(vpc("main", network))
	s.apply(managed("ec2", "Subnet", "name: a", "forProvider: {cidrBlock: 10.1.1.0/24, vpcId: "+s.externalName("vpc/main")+"}"))
	s.settled("subnet/a")
	if output, ok := s.try("", "delete", "providerconfig.aws.upbound.io", "default"); ok {
		t.Errorf("a ProviderConfig in use was deleted:\n%s", output)
	}
	s.requestDeletion("vpc/main")
	s.shows("vpc/main", "waiting for Subnet a")
	c.wantCalls("ec2:DeleteVpc", 0)
	s.delete("subnet/a")
	s.gone("vpc/main")
	c.wantCalls("ec2:DeleteVpc", 1)
}

func TestDeletionProtectionIsLiftedOnlyWhenAsked(t *testing.T) {
	s, c := startOnSandbox(t, sandbox.Options{})
	declared := managed("rds", "Instance", "name: db", "forProvider: {deletionProtection: true, "+postgres+"}")
	s.apply(declared)
	s.settled("instance/db")
	s.requestDeletion("instance/db")
	s.shows("instance/db", "cannot delete it")
	c.wantCalls("rds:ModifyDBInstance", 0)

	s.apply(strings.Replace(declared, "deletionProtection: true", "deletionProtection: false", 1))
	s.gone("instance/db")
	expect(t, "databases", c.databases(), "[]")
}
