package e2e

import (
	"net/http"
	"strings"
	"testing"

	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/internal/sandbox"
)

func subnetOfMain() string {
	return managed("ec2", "Subnet", "name: a", "forProvider: {cidrBlock: 10.1.1.0/24, vpcIdRef: {name: main}}")
}

func TestDeletingFilesWithoutWaitingStopsAtADependentOutsideThem(t *testing.T) {
	s, c := startOnSandbox(t, sandbox.Options{})
	files := vpc("main", network) + "---\n" + secret("later", "kept")
	s.apply(files, subnetOfMain())
	s.settled("subnet/a")
	output, ok := s.try(files, "delete", "-f", "-", "--wait=false", "--timeout", patience.String())
	expect(t, "success", ok, false)
	expectText(t, output, "nothing more will happen", "Subnet a, which depends on it", "kept 1 more")
	expect(t, "the later round", s.secret("default/later", "password"), "kept")

	if output, ok := s.try(files+"---\n"+subnetOfMain(), "delete", "-f", "-", "--wait=false"); !ok {
		t.Fatal(output)
	}
	expect(t, "VPCs", c.vpcs(), "[]")
}

func TestAHalfMadeClaimIsDeletedWithNoEdit(t *testing.T) {
	s, c := startOnSandbox(t, sandbox.Options{})
	c.refuse("CreateDBInstance", http.StatusForbidden, "AccessDenied", saying("Not allowed"))
	s.applyDatabase()
	s.shows(orders, "Not allowed")
	s.delete(orders)
	c.wantCalls("ec2:DeleteSecurityGroup", 1)
	expect(t, "what is left", strings.Fields(s.run("get", "managed,composite,secrets", "-A", "-o", "name")), "[secret/aws]")
}

func TestAClaimSaysWhatItsDeletionWaitsForWhileCallsGetNoAnswer(t *testing.T) {
	s, c := startOnSandbox(t, sandbox.Options{}, unlimited)
	s.applyDatabase()
	s.settled(orders)
	instance := s.get(s.only("instance.rds", ofOrders)).GetName()
	c.front.Store(new(func(http.ResponseWriter, *http.Request) bool { panic(http.ErrAbortHandler) }))
	s.requestDeletion(orders)
	claim := s.shows(orders, instance+": cannot read it")
	expect(t, "why it is not ready", object.FindCondition(claim, object.Ready).Reason, object.ReasonDeleting)

	c.front.Store(nil)
	s.gone(orders)
	expect(t, "databases", c.databases(), "[]")
}
