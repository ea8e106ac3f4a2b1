package gitsync

import (
	"slices"
	"testing"

	"go.opentelemetry.io/otel/attribute"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"

	"github.com/kedge/kedge/internal/argo"
	"github.com/kedge/kedge/internal/model"
	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/internal/store"
	"github.com/kedge/kedge/services/internal/admission"
	"github.com/kedge/kedge/services/internal/platformtest"
)

func TestPushPruneHealAndRevert(t *testing.T) {
	w := newWorld(t, often)
	w.apply(inShop(secret("foreign", "1")))
	w.addApp("app", ".", everything)
	w.shows("app", "sync=Unknown", "ComparisonError", "no default branch")

	first := files{"a.yaml": secret("a", "1"), "b.yaml": secret("b", "1")}
	commit := w.push(first)
	w.expectSecrets("a=1 b=1 foreign=1")
	w.shows("app", "health=Healthy ready=True", "last=Succeeded at "+commit)
	edit := w.get(store.SecretKey("shop", "a")).Edits[0]
	if edit.By != "Application argocd/app at commit "+commit || !slices.ContainsFunc(w.Spans.Ended(), func(span sdktrace.ReadOnlySpan) bool {
		return span.SpanContext().TraceID().String() == edit.TraceID && slices.Contains(span.Attributes(), attribute.String(commitAttribute, commit))
	}) {
		t.Errorf("its history, or that edit's trace, does not name the commit: %+v", edit)
	}
	w.expectRest()

	w.push(files{"a.yaml": secret("a", "2")})
	w.expectSecrets("a=2 foreign=1")
	w.apply(inShop(secret("a", "edited")))
	w.awaitSecrets("a=2 foreign=1")
	w.delete(store.SecretKey("shop", "a"))
	w.awaitSecrets("a=2 foreign=1")

	reverted := w.push(first)
	w.expectSecrets("a=1 b=1 foreign=1")
	if history := w.shows("app").Status.History; len(history) != 3 || history[2].Revision != reverted || history[2].ID != 2 {
		t.Errorf("history: %+v", history)
	}

	w.stop()
	before := platformtest.Must(w.Objects.Revision(t.Context()))(t)
	w.start()
	w.expectRest()
	if after := platformtest.Must(w.Objects.Revision(t.Context()))(t); after != before {
		t.Errorf("a restart cost %d writes", after-before)
	}
}

func TestWithoutSelfHealOrPrune(t *testing.T) {
	w := newWorld(t, often)
	w.addApp("app", ".", "{automated: {}}")
	w.push(files{"a.yaml": secret("a", "1"), "b.yaml": secret("b", "1")})
	w.apply(inShop(secret("a", "edited")))
	w.shows("app", "sync=OutOfSync", "differ from the commit: 1")
	w.expectRest()
	w.expectSecrets("a=edited b=1")

	commit := w.repo.Commit(files{"a.yaml": secret("a", "1")})
	app := w.shows("app", "sync=OutOfSync at "+commit, "last=Succeeded at "+commit)
	w.expectSecrets("a=1 b=1")
	if want := (argo.Resource{Kind: "Secret", Namespace: "shop", Name: "b", Status: argo.OutOfSync, RequiresPruning: true}); app.Status.Resources[1] != want {
		t.Errorf("resources: %+v", app.Status.Resources)
	}
	w.expectRest()
}

func TestManualSync(t *testing.T) {
	w := newWorld(t, never)
	first := w.repo.Commit(files{"a.yaml": secret("a", "1"), "b.yaml": secret("b", "1")})
	w.addApp("app", ".", "{automated: {enabled: false, prune: true}}")
	w.shows("app", "sync=OutOfSync at "+first, "health=Missing")
	w.expectSecrets("")
	w.askSync("app", argo.Sync{})
	if app := w.shows("app", "sync=Synced", "last=Succeeded"); app.Operation != nil {
		t.Error("the operation is still asked for")
	}

	second := w.repo.Commit(files{"a.yaml": secret("a", "2")})
	w.askSync("app", argo.Sync{})
	w.shows("app", "last=Succeeded at "+second, "no longer in it: 1")
	w.expectSecrets("a=2 b=1")
	w.askSync("app", argo.Sync{Prune: true})
	w.shows("app", "sync=Synced at "+second)
	w.expectSecrets("a=2")

	w.askSync("app", argo.Sync{Revision: first})
	w.shows("app", "sync=OutOfSync at "+second, "last=Succeeded at "+first)
	w.expectSecrets("a=1 b=1")
	w.askSync("app", argo.Sync{Revision: "nope"})
	w.shows("app", "last=Failed", `no branch or tag "nope"`)
}

func TestAManualSyncKeepsToItsCommit(t *testing.T) {
	w := newWorld(t, often)
	content := files{"d.yaml": definition, "t.yaml": thing(1), "a.yaml": secret("a", "1", wave(1))}
	asked := w.repo.Commit(content)
	w.addApp("app", ".", "{}")
	w.askSync("app", argo.Sync{})
	w.shows("app", "last=Running at "+asked)
	content["a.yaml"] = secret("a", "unasked", wave(1))
	later := w.repo.Commit(content)
	w.expectRest()
	w.makeReady(thingKey)
	w.shows("app", "sync=OutOfSync at "+later, "last=Succeeded at "+asked)
	w.expectSecrets("a=1")
}

func TestWavesWaitForHealthAndLeaveInReverse(t *testing.T) {
	w := newWorld(t, often)
	w.addApp("app", ".", everything)
	kept := files{"keep.yaml": secret("keep", "1", wave(-5))}
	content := files{"keep.yaml": kept["keep.yaml"], "1.yaml": secret("late", "1", wave(10)), "2.yaml": thing(1), "3.yaml": definition}
	w.repo.Commit(content)
	w.shows("app", "last=Running", "waiting for Thing shop/t to be healthy, before wave 10")
	w.expectRest()
	w.expectSecrets("keep=1")
	w.makeReady(thingKey)
	w.shows("app", "ready=True", "last=Succeeded")
	w.expectSecrets("keep=1 late=1")

	// The readiness of the old spec does not count for the new one.
	content["1.yaml"], content["2.yaml"] = secret("late", "2", wave(10)), thing(2)
	w.shows("app", "last=Running at "+w.repo.Commit(content))
	w.expectSecrets("keep=1 late=1")

	w.repo.Commit(kept)
	w.shows("app", "waiting for Thing shop/t to be deleted")
	if w.expectSecrets("keep=1"); w.get(definitionKey).Object == nil {
		t.Fatal("the definition went before its claim")
	}
	// A revert makes it again, once it is gone.
	w.repo.Commit(content)
	w.shows("app", "waiting for Thing shop/t to")
	platformtest.Eventually(t, "the revert to be seen", func() bool { return len(w.shows("app").Status.Resources) == 4 })
	w.tend(thingKey, admission.FinishTeardown)
	w.shows("app", "health=Missing", "before wave 10")
	platformtest.Eventually(t, "a new claim", func() bool { o := w.get(thingKey).Object; return o != nil && !object.Deleting(o) })
}

func TestAKindMayArriveLater(t *testing.T) {
	w := newWorld(t, never)
	w.repo.Commit(files{"t.yaml": thing(1, options("SkipDryRunOnMissingResource=true")), "a.yaml": secret("a", "1")})
	w.addApp("app", ".", everything)
	w.shows("app", "waiting for the kind of Thing t")
	w.expectSecrets("a=1")
	w.apply(definition)
	w.shows("app", "sync=Synced", "health=Progressing", "last=Succeeded")
}

func TestAnApplicationMaySyncItself(t *testing.T) {
	w := newWorld(t, often)
	w.repo.Commit(files{
		"apps/root.yaml": application("root", w.repo.Dir, "apps", everything), "apps/child.yaml": application("child", w.repo.Dir, "child", everything),
		"child/a.yaml": secret("a", "1"),
	})
	w.addApp("root", "apps", everything)
	w.shows("root", "ready=True")
	w.shows("child", "ready=True")
	w.expectSecrets("a=1")
	w.expectRest()
}

func TestOnlyTheAdministrativeNamespaceReadsLocalRepositories(t *testing.T) {
	w := newWorld(t, often)
	w.repo.Commit(files{"a.yaml": secret("a", "1")})
	w.addApp("shop/app", ".", everything)
	if app := w.shows("shop/app", "only an Application in the namespace argocd"); app.Status.Sync.Revision != "" {
		t.Error("it learnt the commit")
	}
	w.expectSecrets("")
}

func TestPickCredentials(t *testing.T) {
	var secrets []*object.Object
	for _, s := range [][3]string{
		{forMany, "https://example.org", "host"}, {forMany, "https://example.org/team/", "team"}, {forOne, "https://example.org/team/own.git\n", "own"},
		{forMany, "git@example.org:team", "key"},
	} {
		o := &object.Object{Object: map[string]any{"stringData": map[string]any{"url": s[1], "password": s[2]}, "apiVersion": "v1", "kind": "Secret"}}
		o.SetName("s")
		o.SetLabels(map[string]string{secretTypeLabel: s[0]})
		_ = platformtest.Must(model.NewCatalog().Admit(o))(t)
		secrets = append(secrets, o)
	}
	for url, want := range map[string]string{
		"https://EXAMPLE.org/team/own": "own", "https://example.org/team/own/more": "team", "https://example.org/team/other": "team",
		"https://example.org/teammate/x": "host", "ssh://example.org/team/own.git": "key",
		"https://example.org.example.com/team/own": "", "https://example.org:8443/team/own": "",
	} {
		if got := pickCredentials(platformtest.Must(argo.ParseAddress(url))(t), secrets)["password"]; got != want {
			t.Errorf("%s gets %q, want %q", url, got, want)
		}
	}
}

func TestGoingBackUndoesACommitThatWasAppliedInPart(t *testing.T) {
	w := newWorld(t, often)
	app := application("app", w.repo.Dir, ".", "{automated: {}}")
	good := w.repo.Commit(files{"a.yaml": secret("a", "good")})
	w.apply(at(good, app))
	w.shows("app", "ready=True")
	bad := w.repo.Commit(files{"a.yaml": secret("a", "bad"), "d.yaml": definition, "t.yaml": thing(1), "z.yaml": secret("z", "1", wave(1))})
	w.apply(at(bad, app))
	w.shows("app", "last=Running at "+bad)
	w.expectSecrets("a=bad")
	w.apply(at(good, app))
	w.shows("app", "last=Succeeded at "+good)
	w.expectSecrets("a=good")
}
