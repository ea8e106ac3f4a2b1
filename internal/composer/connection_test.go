package composer_test

import (
	"fmt"
	"testing"
)

func TestConnectionDetails(t *testing.T) {
	for _, spec := range []string{
		pipeline(oneResource(`connectionDetails: [
			{name: password, type: FromConnectionSecretKey, fromConnectionSecretKey: password},
			{name: absent, type: FromConnectionSecretKey, fromConnectionSecretKey: absent},
			{name: port, type: FromFieldPath, fromFieldPath: status.port},
			{name: below, type: FromFieldPath, fromFieldPath: status.port.below},
			{name: ssl, type: FromValue, value: require}]`)),
		legacy(oneResource("connectionDetails: [{fromConnectionSecretKey: password}, {name: port, fromFieldPath: status.port}, {name: ssl, value: require}]")),
	} {
		out := render(t, spec, given(t, "", "status: {port: 5432}"))
		if got := fmt.Sprintf("%s", out.Connection); got != "map[password:hunter2 port:5432 ssl:require]" {
			t.Errorf("got %s", got)
		}
		if early := render(t, spec, given(t, "")).Connection; len(early) > 0 {
			t.Errorf("a resource that does not exist gave %s", early)
		}
	}
}

func TestModernCompositesGetASecret(t *testing.T) {
	resource := oneResource("connectionDetails: [{name: user, type: FromValue, value: app}]")
	for _, c := range []struct{ target, spec, want string }{
		{"", "", "name: shop-connection, namespace: retail"},
		{"name: a, namespace: b", "", "name: a, namespace: b"},
		{"name: a", "writeConnectionSecretToRef: {name: own}", "name: own, namespace: retail"},
		{"patches: [{fromFieldPath: spec.secret, toFieldPath: name}]", "secret: patched", "name: patched, namespace: retail"},
	} {
		in := given(t, "crossplane: {}, "+c.spec, isReady)
		in.Composite.SetNamespace("retail")
		out := render(t, pipeline("writeConnectionSecretToRef: {"+c.target+"}, "+resource), in)
		if len(out.Resources) != 2 || out.Resources[1].Name != "shop-connection-secret" || len(out.Connection) > 0 || !out.Ready {
			t.Fatalf("%+v", out)
		}
		wantFields(t, out.Resources[1].Object.Object,
			"apiVersion: v1, kind: Secret, type: connection.crossplane.io/v1alpha1, data: {user: YXBw}, metadata: {"+c.want+"}")
	}
	if out := render(t, pipeline(resource), given(t, "crossplane: {}")); len(out.Resources) != 1 {
		t.Errorf("a Secret was made with nothing to hold: %+v", out.Resources)
	}
}

func TestTheSecretHoldsEveryStepsDetails(t *testing.T) {
	detail := func(name string) string {
		return step(name, oneResource("connectionDetails: [{name: "+name+", type: FromValue, value: app}]"))
	}
	out := render(t, steps(detail("user"), detail("database")), given(t, "crossplane: {}", isReady))
	wantFields(t, out.Resources[1].Object.Object["data"], "user: YXBw, database: YXBw")
}
