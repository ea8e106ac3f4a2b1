package model_test

import (
	"strings"
	"testing"
	"time"

	"github.com/kedge/kedge/internal/model"
)

func TestPoliciesAndHoldsMustCoverSomething(t *testing.T) {
	defined, err := model.FromXRD(parse(t, xrdText))
	if err != nil {
		t.Fatal(err)
	}
	catalog := model.NewCatalog(append(defined, server("vm.cloud.test", false))...)
	const header = "apiVersion: kedge.io/v1alpha1\nmetadata: {name: a}\n"
	policy := func(spec string) string { return header + "kind: DriftPolicy\nspec: {" + spec + "}" }
	kinds := func(names string) string { return policy("selector: {kinds: [" + names + "]}") }
	ignoring := func(paths string) string { return policy("selector: {kinds: [Server]}, ignoreFields: [" + paths + "]") }
	hold := func(target string) string {
		return header + "kind: Hold\nspec: {until: '2030-01-01T00:00:00Z', reason: r, target: {name: a, " + target + "}}"
	}
	inShop := func(text string) string { return strings.Replace(text, "{name: a}", "{name: a, namespace: shop}", 1) }
	const aServer = "group: vm.cloud.test, kind: Server"

	for _, c := range []struct{ text, refusal, warning string }{
		{text: kinds("Server, server, Server.vm.cloud.test")},
		{text: kinds("servers"), refusal: "did you mean Server.vm.cloud.test?"},
		{text: kinds("server.vm"), refusal: "did you mean Server.vm.cloud.test?"},
		{text: kinds("Sever"), refusal: "did you mean Server.vm.cloud.test?"},
		{text: kinds("Disk.vm.cloud.test"), refusal: "no managed kind"},
		{text: kinds("Cache"), refusal: "is not a managed resource"},
		{text: kinds("Topic"), warning: "no effect for now"},
		{text: kinds("Server.other.test"), warning: "did you mean Server.vm.cloud.test?"},
		{text: kinds(""), refusal: "spec.selector.kinds: is empty"},
		{text: policy("selector: {namespaces: []}"), refusal: "spec.selector.namespaces: is empty"},
		{text: policy("selector: {namespaces: null}"), refusal: "spec.selector.namespaces: is empty"},
		{text: ignoring("size, backup, backup.days, tags, tags.a.b/c, tags.team_*")},
		{text: ignoring("Size"), refusal: "did you mean size?"},
		{text: ignoring("backup.dais"), refusal: "did you mean backup.days?"},
		{text: ignoring("tag.team"), refusal: "did you mean tags.team?"},
		{text: ignoring("groupIds.first.second"), refusal: "did you mean groupIds?"},
		{text: ignoring("masterUsername"), refusal: "did you mean username?"},
		{text: ignoring("retention"), refusal: "no selected kind has"},
		{text: policy("ignoreFields: [usrname]"), refusal: "did you mean username?"},
		{text: policy("ignoreFields: [retention]"), warning: "no selected kind has"},
		{text: policy("selector: {kinds: [Server, Topic]}, ignoreFields: [sizes]"), warning: "did you mean size?"},
		{text: inShop(policy("")), refusal: "use spec.selector.namespaces"},

		{text: hold(aServer)},
		{text: hold("group: example.org, kind: Cache, namespace: shop")},
		{text: hold("group: vm.cloud.test, kind: server"), refusal: "did you mean kind Server in group vm.cloud.test?"},
		{text: hold("group: vm, kind: Server"), refusal: "did you mean kind Server in group vm.cloud.test?"},
		{text: hold("group: example.org, kind: caches"), refusal: "did you mean kind Cache"},
		{text: hold("group: example.org, kind: Queue"), warning: "no effect for now"},
		{text: hold("group: kedge.io, kind: AuditFeed"), refusal: "has no cloud resource"},
		{text: hold(aServer + ", namespace: shop"), refusal: "is cluster-scoped"},
		{text: hold("group: example.org, kind: Cache"), refusal: "spec.target.namespace: is required"},
		{text: inShop(hold(aServer)), refusal: "use spec.target.namespace"},
	} {
		warnings, err := catalog.Admit(parse(t, c.text))
		var refusal string
		if err != nil {
			refusal = err.Error()
		}
		says := func(got, want string) bool { return strings.Contains(got, want) && (got == "") == (want == "") }
		if !says(refusal, c.refusal) || !says(warnings.Error(), c.warning) {
			t.Errorf("%s\ngot %q and the warning %q, want %q and %q", c.text, refusal, warnings.Error(), c.refusal, c.warning)
		}
	}

	for year, want := range map[int]int{2029: 0, 2031: 1} {
		if got := model.Lapsed(parse(t, hold(aServer)), time.Date(year, 1, 1, 0, 0, 0, 0, time.UTC)); len(got) != want {
			t.Errorf("in %d the warnings are %v", year, got)
		}
	}
}
