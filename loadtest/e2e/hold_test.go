package e2e

import (
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/kedge/kedge/internal/drift"
	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/internal/sandbox"
)

func TestAHoldOnAClaimProtectsAHotfixUntilItIsReleased(t *testing.T) {
	s, c := startOnSandbox(t, sandbox.Options{})
	s.applyDatabase()
	s.settled(orders)
	firewall := s.only("securitygroup", ofOrders)
	id := s.externalName(firewall)
	s.run("hold", "claim", "orders", "--for", "2h", "--reason", "let the on-call in")
	c.openSSH(id)
	expect(t, "the record's hold", s.drift(firewall, 1, drift.Held).Hold.Reason, "let the on-call in")
	for _, command := range []string{"get holds", "get managed -o wide", "describe claim orders", "drift"} {
		expectText(t, s.run(strings.Fields(command)...), "let the on-call in")
	}

	s.restart()
	s.apply(example("claim"), strings.Replace(example("composition"), "ingress:", "tags: {edited: today}\n                  ingress:", 1))
	s.observes(firewall, "today", "tags", "edited")
	expect(t, "ports", c.ports(id), "[22 5432]")
	if output, ok := s.try("", "release", firewall); ok {
		t.Errorf("a resource was released from its claim's hold:\n%s", output)
	}

	s.run("release", "claim", "orders")
	s.drift(firewall, 1, drift.Repaired)
	s.without(firewall, object.Held)
	expect(t, "ports", c.ports(id), "[5432]")
}

func TestAHoldExpiresAcrossARestart(t *testing.T) {
	s, c := startOnSandbox(t, sandbox.Options{}, withoutSweeps)
	s.apply(c.feed(), group("web"))
	id := s.externalName(web)
	s.run("hold", web, "--for", "2h", "--reason", "incident")
	c.openSSH(id)
	s.drift(web, 1, drift.Held)
	s.run("hold", web, "--for", "1500ms", "--reason", "nearly done")
	s.restart()
	s.drift(web, 1, drift.Repaired)
	expect(t, "ports", c.ports(id), "[443]")
	eventually(t, "the hold to go", func() error { return equal(strings.Contains(s.run("get", "holds"), "No resources"), true) })
}

func TestADeletionWaitsForAHold(t *testing.T) {
	s, c := startOnSandbox(t, sandbox.Options{})
	s.apply(group("web"))
	s.settled(web)
	s.run("hold", web, "--for", "2h", "--reason", "incident")
	s.requestDeletion(web)
	s.shows(web, "kedge release securitygroup.ec2.aws.upbound.io web")
	c.wantCalls("ec2:DeleteSecurityGroup", 0)
	s.run("release", web)
	s.gone(web)
}

func TestAHotfixOnTheHeelsOfARepairIsLeft(t *testing.T) {
	s, c := startOnSandbox(t, sandbox.Options{ProvisionTime: time.Hour})
	finish := func() { c.ahead.Add(int64(time.Hour)) }
	s.apply(database(postgres))
	s.shows(db, "the cloud reports it as creating")
	finish()
	s.settled(db)

	// No read may come between the end of one modification and the start of the next.
	var between sync.RWMutex
	c.intercept.Store(new(func(_ sandbox.Call, serve func()) {
		between.RLock()
		defer between.RUnlock()
		serve()
	}))
	resize := func() {
		between.Lock()
		defer between.Unlock()
		finish()
		c.modifyDatabase("DBInstanceClass=db.m6g.large")
		finish()
	}
	resize()
	s.await(db, "to show the repair under way", func(o *object.Object) bool {
		return object.String(o, "status", "atProvider", "status") == "modifying" && object.String(o, "status", "atProvider", "instanceClass") == "db.t4g.micro"
	})
	s.run("hold", db, "--for", "2h", "--reason", "it needs the size")
	modified := c.calls("rds:ModifyDBInstance")
	resize()
	s.condition(db, object.Drifted, "instanceClass is not as declared, and it is held")
	s.observes(db, "db.m6g.large", "instanceClass")
	expect(t, "the latest record", s.drifts(db)[0].Status, drift.Held)
	c.wantCalls("rds:ModifyDBInstance", modified)
}

func TestEndingAHoldMakesNoEmptyDatabaseUnasked(t *testing.T) {
	s, c := startOnSandbox(t, sandbox.Options{}, quickReads)
	vanishUnderAHold := func(why string) {
		s.settled(db)
		s.run("hold", db, "--for", "2h", "--reason", "incident")
		c.do("rds:DeleteDBInstance", "DBInstanceIdentifier=db", "SkipFinalSnapshot=true")
		s.shows(db, "is not made again, since "+why)
	}
	s.apply(database(postgres))
	vanishUnderAHold("it is held")
	s.refuses("", []string{"release", db}, "would make an empty one", "--recreate")
	expectText(t, s.run("get", "holds"), "incident")
	c.wantCalls("rds:CreateDBInstance", 1)
	s.run("release", db, "--recreate")
	s.drift(db, 1, drift.Repaired)

	s.apply(driftPolicy("vanished: Wait"))
	vanishUnderAHold("a DriftPolicy says to wait")
	expectText(t, s.run("release", db), "no longer held", "--recreate")
	s.without(db, object.Held)
	s.refuses("", []string{"release", db}, "--recreate")
	c.wantCalls("rds:CreateDBInstance", 2)
}

func TestAHoldIsNotEndedWhileTheCloudDeletesADatabase(t *testing.T) {
	s, c := startOnSandbox(t, sandbox.Options{ProvisionTime: time.Hour})
	s.apply(database(postgres))
	s.shows(db, "the cloud reports it as creating")
	c.ahead.Add(int64(time.Hour))
	s.settled(db)
	s.run("hold", db, "--for", "2h", "--reason", "incident")
	c.do("rds:DeleteDBInstance", "DBInstanceIdentifier=db", "SkipFinalSnapshot=true")
	s.condition(db, object.Ready, "deleting")
	s.refuses("", []string{"release", db}, "is being deleted in the cloud", "--recreate")
	expectText(t, s.run("get", "holds"), "incident")
}
