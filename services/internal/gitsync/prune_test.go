package gitsync

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/kedge/kedge/internal/argo"
	"github.com/kedge/kedge/internal/drift"
	"github.com/kedge/kedge/internal/store"
	"github.com/kedge/kedge/schemas"
	"github.com/kedge/kedge/services/internal/platformtest"
	"github.com/kedge/kedge/services/internal/policy"
)

func TestABadCommitChangesNothing(t *testing.T) {
	w := newWorld(t, often)
	w.addApp("app", "x", everything)
	w.push(files{"x/a.yaml": secret("a", "1"), "x/b.yaml": secret("b", "1")})
	for bad, want := range map[string]string{
		secret("c", "1") + "  x: [\n":                  "ComparisonError: commit %s cannot be used: x/c.yaml:",
		secret("c", "1") + "dta: {}\n":                 "SyncError: commit %s is refused, and nothing of it is applied or pruned: x/c.yaml:8: Secret shop/c: dta:",
		definition + "---\n" + thing(0):                "%s is refused, and nothing of it is applied or pruned: x/c.yaml:18: Thing shop/t: spec.size:",
		thing(1):                                       "%s is refused, and nothing of it is applied or pruned: x/c.yaml:2: Thing t: kind: unknown kind",
		inShop(secret("a", "3")):                       "%s cannot be used: x/c.yaml:1: Secret shop/a: is also declared at x/a.yaml:1",
		secret("c", "1", options("Prune=False")):       "%s cannot be used: x/c.yaml:6: Secret c: metadata.annotations[argocd.argoproj.io/sync-options]: kedge does not support",
		secret("c", "1", argo.HookAnnotation+": Sync"): "%s cannot be used: x/c.yaml:6: Secret c: metadata.annotations[argocd.argoproj.io/hook]: kedge does not support hooks",
		secret("c", "1", argo.WaveAnnotation+": 1"):    "%s is refused, and nothing of it is applied or pruned: x/c.yaml:6: Secret shop/c: metadata.annotations",
	} {
		commit := w.repo.Commit(files{"x/a.yaml": secret("a", "2"), "x/c.yaml": bad})
		w.shows("app", "sync=Unknown at "+commit, "ready=False", fmt.Sprintf(want, short(commit)))
		if w.expectSecrets("a=1 b=1"); w.get(definitionKey).Object != nil {
			t.Fatal("the definition was stored")
		}
	}
	w.expectRest()
	w.repo.Commit(files{"y/a.yaml": secret("a", "1")})
	w.shows("app", `it has no folder "x"`)
	w.repo.Commit(files{"x/.gitkeep": ""})
	w.shows("app", "declares no objects, so none is pruned")
	w.expectRest()

	away := w.repo.Dir + ".away"
	platformtest.Must(0, os.Rename(w.repo.Dir, away))(t)
	w.addApp("app", "x", "{automated: {prune: true, allowEmpty: true}}")
	w.shows("app", "sync=Unknown", "cannot read "+w.repo.Dir)
	w.expectRest()
	w.expectSecrets("a=1 b=1")
	platformtest.Must(0, os.Rename(away, w.repo.Dir))(t)
	w.shows("app", "ready=True")
	w.expectSecrets("")
}

func TestWhatIsKeptFromPruning(t *testing.T) {
	w := newWorld(t, often)
	w.addApp("app", ".", everything)
	a := secret("a", "1")
	w.push(files{"a.yaml": a, "b.yaml": secret("marked", "1", options("Validate=true, Prune=false")), "c.yaml": secret("remade", "1"), "d.yaml": secret("used", "1"), "e.yaml": secret("z", "1")})
	w.addApp("app", ".", "{automated: {prune: true}}")
	w.shows("app", "ready=True")
	w.delete(store.SecretKey("shop", "remade"))
	w.apply(inShop(secret("remade", "byhand")))
	w.apply("{apiVersion: protection.crossplane.io/v1beta1, kind: Usage, metadata: {name: u, namespace: shop}, spec: {reason: needed, of: {apiVersion: v1, kind: Secret, resourceRef: {name: used}}}}")
	w.repo.Commit(files{"a.yaml": a})
	w.shows("app", "SyncError", "Secret shop/used cannot be deleted")
	w.expectRest()
	w.expectSecrets("a=1 marked=1 remade=byhand used=1 z=1")
	w.tend(store.Key{Group: "protection.crossplane.io", Kind: "Usage", Namespace: "shop", Name: "u"}, func(record *store.Record) { record.Object = nil })
	w.awaitSecrets("a=1 marked=1 remade=byhand")
	w.shows("app", "sync=OutOfSync", "no longer in it: 1")
}

func TestPruningObeysTheBrake(t *testing.T) {
	w := newWorld(t, often)
	w.addApp("app", ".", everything)
	few, all := files{"a.yaml": secret("a", "1")}, files{}
	for _, name := range []string{"a", "b", "c", "d", "e"} {
		all[name+".yaml"] = secret(name, "1")
	}
	w.push(all)
	w.repo.Commit(few)
	w.shows("app", "would delete 4 resources, more than the brake's threshold of 3", "kedge sync app -n argocd --prune")
	w.expectRest()
	w.push(all)

	setBrake := func(since time.Time) {
		platformtest.Must(0, policy.UpdateBrake(t.Context(), w.Objects, func(brake *drift.Brake) { brake.EngagedAt = since }))(t)
	}
	setBrake(time.Now())
	w.repo.Commit(few)
	w.askSync("app", argo.Sync{Prune: true})
	w.shows("app", "last=Running", "kedge release brake")
	w.expectSecrets("a=1 b=1 c=1 d=1 e=1")
	setBrake(time.Time{})
	w.shows("app", "ready=True")
	w.expectSecrets("a=1")

	// One claim counts for all the resources beneath it.
	w.push(files{"d.yaml": definition, "t.yaml": thing(1), "a.yaml": few["a.yaml"]})
	for i := range threshold + 2 {
		w.apply(inShop(secret(fmt.Sprint("part", i), "")))
		w.tend(store.SecretKey("shop", fmt.Sprint("part", i)), func(record *store.Record) { record.Parent, record.Class = thingKey, string(schemas.Managed) })
	}
	w.expectSecrets("a=1")
	w.repo.Commit(few)
	w.shows("app", "would delete 5 resources")
}

func TestAPruneThatWaitedLooksAgain(t *testing.T) {
	w := newWorld(t, never)
	content := files{"d.yaml": definition, "t.yaml": thing(1), "a.yaml": secret("a", "1")}
	w.repo.Commit(content)
	w.addApp("app", ".", "{automated: {prune: true}, syncOptions: [PruneLast=true]}")
	w.shows("app", "sync=Synced")
	uid := w.get(store.SecretKey("shop", "a")).Object.GetUID()
	w.repo.Commit(files{"d.yaml": definition, "t.yaml": thing(1)})
	w.refresh("app")
	w.shows("app", "to be healthy, before pruning")
	reverted := w.repo.Commit(content)
	w.makeReady(thingKey)
	w.shows("app", "sync=Synced at "+reverted)
	if w.get(store.SecretKey("shop", "a")).Object.GetUID() != uid || len(w.get(appKey("app")).Object.GetAnnotations()) > 0 {
		t.Error("it was pruned for a commit that had been reverted, or the refresh annotation is still there")
	}
}

func TestTwoApplicationsAndOneObject(t *testing.T) {
	w := newWorld(t, never)
	content := files{"one/a.yaml": secret("a", "1"), "one/s.yaml": secret("shared", "one"), "two/b.yaml": secret("b", "1"), "two/s.yaml": secret("shared", "two")}
	w.repo.Commit(content)
	w.addApp("one", "one", everything)
	w.shows("one", "ready=True")
	w.addApp("two", "two", everything)
	w.shows("two", "SharedResourceWarning", "two/s.yaml:1: Secret shop/shared: belongs to Application argocd/one")
	w.expectSecrets("a=1 shared=one")
	uid := w.get(store.SecretKey("shop", "shared")).Object.GetUID()

	// Only the Application that loses the object is told of each commit.
	move := func(from, want string) {
		t.Helper()
		commit := w.repo.Commit(content)
		w.refresh(from)
		w.shows("one", "sync=Synced at "+commit)
		w.shows("two", "sync=Synced")
		if w.expectSecrets(want); w.get(store.SecretKey("shop", "shared")).Object.GetUID() != uid {
			t.Fatal("it was deleted on the way")
		}
	}
	delete(content, "one/s.yaml")
	move("one", "a=1 b=1 shared=two")
	delete(content, "two/s.yaml")
	content["one/s.yaml"] = secret("shared", "back")
	move("two", "a=1 b=1 shared=back")

	// It also outlasts a taker that is in no hurry.
	w.addApp("two", "two", "{}")
	w.shows("two", "ready=True")
	delete(content, "one/s.yaml")
	content["two/s.yaml"] = secret("shared", "later")
	commit := w.repo.Commit(content)
	w.refresh("one")
	w.shows("one", "last=Succeeded at "+commit, "no longer in it: 1")
	w.expectSecrets("a=1 b=1 shared=back")
	w.askSync("two", argo.Sync{})
	w.shows("two", "sync=Synced at "+commit)
	move("one", "a=1 b=1 shared=later")
}

func TestDeletingAnApplication(t *testing.T) {
	w := newWorld(t, often)
	w.addApp("app", ".", everything)
	w.push(files{"old.yaml": secret("old", "1"), "a.yaml": secret("a", "1")})
	w.delete(appKey("app"))

	// One of the same name takes over what it declares, and no more.
	w.repo.Commit(files{"a.yaml": secret("a", "2"), "b.yaml": secret("b", "1", options("Delete=false")), "c.yaml": secret("c", "1", options("Prune=false"))})
	w.apply(strings.TrimSpace(application("app", w.repo.Dir, ".", everything)) + "\n  finalizers: [resources-finalizer.argocd.argoproj.io]\n")
	w.shows("app", "ready=True")
	w.expectSecrets("a=2 b=1 c=1 old=1")

	platformtest.Must(0, os.RemoveAll(w.repo.Dir))(t)
	w.delete(appKey("app"))
	platformtest.Eventually(t, "it to go", func() bool { return w.get(appKey("app")).Object == nil })
	w.expectSecrets("b=1 c=1 old=1")
}

func TestAFileMovesBetweenTwoSpellingsOfOneBranch(t *testing.T) {
	for _, revision := range []string{"main", "refs/heads/main"} {
		t.Run(revision, func(t *testing.T) {
			w := newWorld(t, never)
			content := files{"one/a.yaml": secret("a", "1"), "one/s.yaml": secret("moved", "1"), "two/b.yaml": secret("b", "1")}
			w.repo.Commit(content)
			w.addApp("one", "one", everything)
			w.apply(at(revision, application("two", w.repo.Dir, "two", everything)))
			w.shows("one", "ready=True")
			w.shows("two", "ready=True")
			unmoved := w.outlasts("moved")
			content["two/s.yaml"] = content["one/s.yaml"]
			delete(content, "one/s.yaml")
			commit := w.repo.Commit(content)
			w.refresh("one")
			w.shows("one", "sync=Synced at "+commit)
			unmoved()
		})
	}
}

func TestNothingIsPrunedUnderASpecThatTheCommitReplaces(t *testing.T) {
	w := newWorld(t, often)
	content := files{"app.yaml": application("app", w.repo.Dir, ".", everything), "a.yaml": secret("a", "1")}
	w.repo.Commit(content)
	w.addApp("app", ".", everything)
	w.shows("app", "ready=True")
	unmoved := w.outlasts("a")
	content["app.yaml"] = strings.Replace(content["app.yaml"], "source: {", "source: {directory: {recurse: true}, ", 1)
	w.push(files{"app.yaml": content["app.yaml"], "deep/a.yaml": content["a.yaml"]})
	unmoved()

	commit := w.repo.Commit(files{"app.yaml": strings.Replace(content["app.yaml"], "prune: true", "prune: false", 1)})
	w.shows("app", "last=Succeeded at "+commit)
	unmoved()
}

func TestAFileMovesToAnApplicationThatTheSameCommitMakesOrAims(t *testing.T) {
	for name, before := range map[string]string{"makes": "", "aims": "idle"} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, often)
			content := files{"apps/d.yaml": definition, "one/a.yaml": secret("a", "1"), "one/s.yaml": secret("moved", "1"), "idle/.gitkeep": ""}
			second := func(path string) string {
				return application("two", w.repo.Dir, path, everything) + "  annotations: {" + wave(1) + "}\n"
			}
			if before != "" {
				content["apps/two.yaml"] = second(before)
			}
			w.repo.Commit(content)
			w.addApp("root", "apps", everything)
			w.addApp("one", "one", everything)
			w.shows("root", "ready=True")
			w.shows("one", "ready=True")
			unmoved := w.outlasts("moved")

			content["apps/two.yaml"], content["apps/t.yaml"], content["two/s.yaml"] = second("two"), thing(1), content["one/s.yaml"]
			delete(content, "one/s.yaml")
			commit := w.repo.Commit(content)
			w.shows("root", "before wave 1")
			w.shows("one", "at "+commit)
			w.expectRest()
			unmoved()
			w.makeReady(thingKey)
			w.shows("one", "sync=Synced at "+commit)
			unmoved()
		})
	}
}

func TestAnApplicationThatPrunesItselfCountsAllItsResources(t *testing.T) {
	w := newWorld(t, often)
	content := files{"app.yaml": application("app", w.repo.Dir, ".", everything) + "  finalizers: [resources-finalizer.argocd.argoproj.io]\n"}
	for i := range threshold + 1 {
		content[fmt.Sprint(i, ".yaml")] = secret(fmt.Sprint("s", i), "1")
	}
	w.repo.Commit(content)
	w.addApp("app", ".", everything)
	w.shows("app", "ready=True")
	for i := range threshold + 1 {
		w.tend(store.SecretKey("shop", fmt.Sprint("s", i)), func(record *store.Record) { record.Class = string(schemas.Managed) })
	}
	w.expectSecrets("s0=1 s1=1 s2=1 s3=1")
	delete(content, "app.yaml")
	w.repo.Commit(content)
	w.shows("app", "would delete 4 resources")
	w.expectSecrets("s0=1 s1=1 s2=1 s3=1")
}
