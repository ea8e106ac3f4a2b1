package e2e

import (
	"net/http"
	"testing"

	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/internal/sandbox"
)

func TestATeamSeesOnItsClaimThatANameIsInUse(t *testing.T) {
	s, c := startOnSandbox(t, sandbox.Options{})
	c.makeDatabase("prod")
	s.apply(example("definition"), composing(composed("server", "rds", "Instance", "forProvider: {identifier: prod, "+postgres+"}")))
	team := s.team("shop")
	team.apply(`{apiVersion: platform.example.org/v1, kind: Database, metadata: {name: orders, namespace: shop}, spec: {}}`)
	claim := team.shows("database/shop/orders", `"prod" already exists and was not made by this object`)
	expectText(t, object.FindCondition(claim, object.Synced).Message, "Instance "+s.get(s.only("instance.rds", ofOrders)).GetName())
	team.delete("database/shop/orders")
	expect(t, "mutations", c.Counts().Mutations, 0)
	expect(t, "databases", c.databases(), "[prod]")
}

// A replacement, unlike an apply, takes spec.resourceRef out of the claim.
func TestAClaimThatIsReplacedByItsManifestKeepsItsComposite(t *testing.T) {
	s, c := startOnSandbox(t, sandbox.Options{})
	s.apply(example("definition"), composing(composed("firewall", "ec2", "SecurityGroup", https)), claimJSON("orders", ""))
	bound := object.String(s.settled(orders), "spec", "resourceRef", "name")
	if code, answer := ask(s.restConfig(), http.MethodPut, "/apis/platform.example.org/v1/namespaces/default/databases/orders", claimJSON("orders", "")); code != http.StatusOK {
		t.Fatal(code, answer)
	}
	s.await(orders, "to be bound as before", func(o *object.Object) bool {
		return object.Settled(o) && object.String(o, "spec", "resourceRef", "name") == bound
	})
	expect(t, "composites", len(s.list("xdatabase")), 1)
	c.wantCalls("ec2:CreateSecurityGroup", 1)
}
