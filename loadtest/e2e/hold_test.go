package e2e

import (
	"strings"
	"testing"

	"github.com/kedge/kedge/drift"
	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/loadtest/sandbox"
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
