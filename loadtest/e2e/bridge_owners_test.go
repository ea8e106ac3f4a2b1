//go:build conformance

package e2e

import (
	"fmt"
	"testing"

	"github.com/kedge/kedge/internal/object"
)

// Each of these kinds has one id for a resource, and its Terraform provider another.
func TestANativeAndABridgedObjectNeverShareAResource(t *testing.T) {
	t.Parallel()
	moto, s := startCountedMoto(t), startServer(t, withBridge(t))
	s.apply(account(moto.url))
	for _, c := range []struct{ service, kind, fields string }{{"secretsmanager", "Secret", ""}, {"rds", "Instance", postgres}} {
		declare := func(name, annotations string) string {
			s.apply(managed(c.service, c.kind, "name: "+name+", annotations: {"+annotations+"}", "deletionPolicy: Orphan, forProvider: {region: us-east-1, "+c.fields+"}"))
			return c.kind + "." + c.service + "/" + name
		}
		expectOwner := func(name, owner string) {
			o := s.await(name, "to stop or settle", func(o *object.Object) bool { return object.Holds(o, object.Stalled) || object.Settled(o) })
			expectText(t, name+": "+object.FindCondition(o, object.Synced).Message, "already belongs to "+c.kind+" "+owner)
		}
		native := declare("native", "")
		named := fmt.Sprintf("%s: %q", object.ExternalNameAnnotation, s.externalName(native))
		bridged := declare("bridged", `kedge.io/bridge: "true", `+named)
		expectOwner(bridged, "native")

		s.delete(native)
		s.settled(bridged)
		expectOwner(declare("late", named), "bridged")
	}
}
