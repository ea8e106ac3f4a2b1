package e2e

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/kedge/kedge/internal/sandbox"
)

func TestAZoneIsSweptByPagesWithNoCallForEachRecord(t *testing.T) {
	const records, pageSize = 28, 10
	s, c := startOnSandbox(t, sandbox.Options{PageSize: pageSize}, withoutSweeps, unlimited)
	s.apply(managed("route53", "Zone", "name: zone", "forProvider: {name: example.test}"))
	s.applyMany(records, func(name string) string {
		return managed("route53", "Record", "name: "+name, "forProvider: {zoneIdRef: {name: zone}, name: "+name+", type: A, records: [192.0.2.1], ttl: 60}")
	})
	s.stop()
	before := c.calls("route53:ListResourceRecordSets")
	s.config.SweepInterval = 300 * time.Millisecond
	s.start()
	s.afterSweeps("Record")
	s.stop()
	// The zone's own two records fill the third page.
	if lists, sweeps := c.calls("route53:ListResourceRecordSets")-before, s.spansNamed("sweep Record"); lists < 3 || lists > 3*sweeps {
		t.Errorf("%d sweeps of %d records made %d calls, want 3 each", sweeps, records, lists)
	}
}

// With no sweep and no feed, only the first resource's own write can wake the second.
func TestNewWorkCostsTheSameCallsBesideOldWork(t *testing.T) {
	s, c := startOnSandbox(t, sandbox.Options{}, withoutSweeps, unlimited)
	callsFor := func(name string) string {
		var calls buffer
		c.intercept.Store(new(func(call sandbox.Call, serve func()) {
			if serve(); call.Service == "ec2" {
				fmt.Fprint(&calls, call.Operation, " ")
			}
		}))
		defer c.intercept.Store(nil)
		s.apply(managed("ec2", "Subnet", "name: "+name, "forProvider: {cidrBlock: 10.1.1.0/24, vpcIdRef: {name: "+name+"}}"), vpc(name, network))
		s.settled("subnet/" + name)
		s.settled("vpc/" + name)
		return calls.String()
	}
	alone := callsFor("first")
	s.applyMany(30, func(name string) string { return vpc(name, network) })
	expectText(t, alone, "CreateVpc", "CreateSubnet")
	expect(t, "calls", len(strings.Fields(callsFor("second"))), len(strings.Fields(alone)))
}

func TestARespelledTrustPolicyCostsNoWriteInTenSweeps(t *testing.T) {
	s, c := startOnSandbox(t, sandbox.Options{}, unlimited)
	const statement = `"Statement": [{"Effect": "Allow", "Principal": {"Service": "ec2.amazonaws.com"}, "Action": %s}]}`
	s.apply(managed("iam", "Role", "name: worker", "forProvider: {assumeRolePolicy: '{"+fmt.Sprintf(statement, `["sts:AssumeRole"]`)+"'}"))
	s.settled("role/worker")
	c.do("iam:UpdateAssumeRolePolicy", "RoleName=worker", `PolicyDocument={"Version": "2008-10-17", `+fmt.Sprintf(statement, `"sts:AssumeRole"`))
	mutations, sweeps := c.Counts().Mutations, s.spansNamed("sweep Role")
	eventually(t, "ten sweeps", func() error { return equal(s.spansNamed("sweep Role") > sweeps+10, true) })
	expect(t, "mutations", c.Counts().Mutations, mutations)
}
