package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/kedge/kedge/internal/cli"
	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/internal/preview"
	"github.com/kedge/kedge/internal/sandbox"
	"github.com/kedge/kedge/services"
)

// claim is one of the example's kind. Its metadata and spec are the insides of flow mappings.
func claim(metadata, spec string) string {
	return fmt.Sprintf("apiVersion: platform.example.org/v1\nkind: Database\nmetadata: {%s}\nspec: {%s}\n", metadata, spec)
}

func claims(count int) (manifests []string) {
	for i := range count {
		manifests = append(manifests, claim(fmt.Sprint("name: c", i), ""))
	}
	return manifests
}

func withMetadata(composition, metadata string) string {
	return strings.Replace(composition, "{name: composing}", "{name: composing, "+metadata+"}", 1)
}

func delayed(name string, delay int) string {
	return composed(name, "sqs", "Queue", fmt.Sprintf("forProvider: {delaySeconds: %d}", delay))
}

// delays waits until the queues are synced, and so many of them have each delay.
func (u *user) delays(want map[int64]int) {
	u.t.Helper()
	eventually(u.t, "the queues' delays", func() error {
		got := map[int64]int{}
		for _, item := range u.list("queue") {
			delay, _ := object.Value(item.Object, "spec", "forProvider", "delaySeconds").(int64)
			if !object.Settled(item.Object) {
				delay = -1
			}
			got[delay]++
		}
		return equal(got, want)
	})
}

func (u *user) diff(manifests ...string) (output string, status int) {
	return u.diffWith(nil, manifests...)
}

func (u *user) diffWith(flags []string, manifests ...string) (output string, status int) {
	var out buffer
	status = cli.Run(context.Background(), append([]string{"diff", "-f", "-", "--data-dir", u.dir}, flags...),
		cli.Streams{In: strings.NewReader(strings.Join(manifests, "\n---\n")), Out: &out, Err: &out})
	return out.String(), status
}

// versions stands for the state of every object of the kinds.
func (u *user) versions(kinds ...string) (all []string) {
	for _, kind := range kinds {
		for _, item := range u.list(kind) {
			all = append(all, item.Object.GetResourceVersion())
		}
	}
	return all
}

func (u *user) allSettled(kind string, count int) {
	u.t.Helper()
	eventually(u.t, "every "+kind+" to settle", func() error {
		settled := 0
		for _, item := range u.list(kind) {
			if object.Settled(item.Object) {
				settled++
			}
		}
		return equal(settled, count)
	})
}

func TestOneEditOfAHundredClaimsIsPreviewedTriedStoppedAndPromoted(t *testing.T) {
	const count = 100
	s, c := startOnSandbox(t, sandbox.Options{}, withoutSweeps, brakeAt(count/2), func(config *services.Config) { config.RateLimits = []string{"*=10000"} })
	const canaries = `annotations: {kedge.io/canary: "3"}`
	edited := withMetadata(composing(delayed("kept", 2)), canaries)
	runStages(t, &s.user, []stage{{"made", func() {
		s.apply(append(claims(count), example("definition"), withMetadata(composing(delayed("kept", 1), delayed("dropped", 9)), canaries))...)
		s.delays(map[int64]int{1: count, 9: count})
		s.allSettled("xdatabase", count)
	}}, {"previewed", func() {
		kinds := []string{"queue", "xdatabase", "composition", "compositionrevision"}
		before, mutations := s.versions(kinds...), c.Counts().Mutations
		output, status := s.diff(edited)
		expect(t, "status", status, 1)
		expectText(t, output, "~ update Composition composing", "Database default/c7:", "0 to create, 100 to update, 100 to delete")
		expect(t, "updates", strings.Count(output, "~ spec.forProvider.delaySeconds: 1 -> 2"), count)
		expect(t, "deletes", strings.Count(output, "- delete Queue"), count)
		expect(t, "stored objects", s.versions(kinds...), before)
		expect(t, "mutations", c.Counts().Mutations, mutations)
	}}, {"tried", func() {
		s.apply(edited)
		s.delays(map[int64]int{1: count - 3, 2: 3, 9: count})
		s.allSettled("xdatabase", count)
		expectText(t, strings.Join(strings.Fields(s.run("rollout", "status", "composing")), " "), "on trial 3 3", "released 97 97")
	}}, {"stopped", func() {
		s.run("rollout", "stop", "composing")
		s.delays(map[int64]int{1: count, 9: count})
		c.wantCalls("sqs:DeleteQueue", 0)
	}}, {"promoted, as far as the brake", func() {
		s.run("rollout", "promote", "composing")
		s.delays(map[int64]int{2: count, -1: count / 2})
		c.wantCalls("sqs:DeleteQueue", count/2)
	}}, {"released", func() {
		eventually(t, "the brake to hold the rest", func() error { return equal(strings.Count(s.run("brake"), " delete"), count/2+1) })
		s.run("release", "brake")
		s.delays(map[int64]int{2: count})
		c.wantCalls("sqs:CreateQueue", 2*count)
		s.allSettled("xdatabase", count)
		output, status := s.diff(edited)
		expect(t, "a diff of what is applied", []any{output, status}, []any{"", 0})
	}}})
}

func TestCompositesFollowPinAndSelectRevisions(t *testing.T) {
	s, _ := startOnSandbox(t, sandbox.Options{})
	channel := func(name string, delay int) string {
		return withMetadata(composing(delayed("q", delay)), "labels: {channel: "+name+"}")
	}
	s.apply(example("definition"), channel("stable", 1), claim("name: automatic", ""), claim("name: manual", "compositionUpdatePolicy: Manual"),
		claim("name: selective", "compositionRevisionSelector: {matchLabels: {channel: stable}}"))
	s.delays(map[int64]int{1: 3})
	s.apply(channel("stable", 2))
	s.delays(map[int64]int{1: 1, 2: 2})
	s.apply(channel("beta", 3))
	s.delays(map[int64]int{1: 1, 2: 1, 3: 1})

	s.stop()
	s.start()
	latest := s.only("compositionrevision", "channel=beta")
	expect(t, "its number", object.Value(s.get(latest), "spec", "revision"), 3)
	s.apply(claim("name: manual", "compositionUpdatePolicy: Manual, compositionRevisionRef: {name: "+s.get(latest).GetName()+"}"))
	s.delays(map[int64]int{2: 1, 3: 2})
	s.apply(claim("name: manual", "compositionUpdatePolicy: Manual, compositionRevisionRef: {name: nonesuch}"))
	s.shows("database/default/manual", "CompositionRevision nonesuch")
	s.apply(claim("name: manual", "compositionUpdatePolicy: Manual"), channel("stable", 1))
	s.delays(map[int64]int{1: 2, 3: 1})
	expect(t, "revisions after an edit is undone", len(s.list("compositionrevision")), 3)

	output, _ := s.try(s.run("get", latest, "-o", "yaml"), "apply", "-f", "-")
	expectText(t, output, "apply the Composition instead")
	s.delete("composition/composing")
	for _, name := range []string{"automatic", "manual", "selective"} {
		s.delete("database/default/" + name)
	}
	eventually(t, "the revisions to go", func() error { return equal(len(s.list("compositionrevision")), 0) })
}

func TestAnXRDCanHoldItsCompositesToAChannel(t *testing.T) {
	s, _ := startOnSandbox(t, sandbox.Options{})
	s.apply(strings.Replace(example("definition"), "  versions:", "  defaultCompositionRevisionSelector: {matchLabels: {channel: stable}}\n  versions:", 1),
		withMetadata(composing(delayed("q", 1)), "labels: {channel: stable}"), claim("name: usual", ""), claim("name: eager", "compositionRevisionSelector: {matchLabels: {}}"))
	s.delays(map[int64]int{1: 2})
	s.apply(composing(delayed("q", 2)))
	s.delays(map[int64]int{1: 1, 2: 1})
}

func TestCanariesCanBeChosenByLabel(t *testing.T) {
	s, _ := startOnSandbox(t, sandbox.Options{})
	const staged = "annotations: {kedge.io/canary: stage=dev}"
	s.apply(example("definition"), withMetadata(composing(delayed("q", 1)), staged), claim("name: a, labels: {stage: dev}", ""), claim("name: b", ""))
	s.delays(map[int64]int{1: 2})
	s.apply(withMetadata(composing(delayed("q", 2)), staged), claim("name: late", ""))
	s.delays(map[int64]int{1: 2, 2: 1})
	s.apply(composing(delayed("q", 2)))
	s.delays(map[int64]int{2: 3})
}

func TestDiff(t *testing.T) {
	s, _ := startOnSandbox(t, sandbox.Options{}, withoutSweeps)
	wantDiff := func(status int, manifests []string, parts ...string) string {
		t.Helper()
		output, got := s.diff(manifests...)
		expect(t, "the status of\n"+output, got, status)
		expectText(t, output, parts...)
		return output
	}
	platform := []string{example("claim"), example("composition"), example("definition")}
	wantDiff(1, platform, "+ create Database default/orders", "+ create Instance orders-", "+ spec.forProvider.allocatedStorage: 50")
	expect(t, "XRDs stored", len(s.list("xrd")), 0)
	s.apply(platform...)
	s.settled(orders)
	expect(t, "a diff of what is applied", wantDiff(0, platform), "")

	bigger := strings.Replace(example("claim"), "storageGB: 50", "storageGB: 80", 1)
	wantDiff(1, []string{bigger}, "~ spec.storageGB: 50 -> 80", "~ spec.forProvider.allocatedStorage: 50 -> 80", "0 to create, 1 to update, 0 to delete")
	output, _ := s.diffWith([]string{"-o", "json"}, bigger)
	var report preview.Report
	expect(t, "the JSON", json.Unmarshal([]byte(output), &report), nil)
	expect(t, "the changes in it", len(report.Changes), 2)

	wantDiff(2, []string{strings.Replace(bigger, "80", "5", 1)}, "spec.storageGB")
	wantDiff(2, []string{"kind: ["})
	wantDiff(2, []string{strings.Replace(example("composition"), "small:", "tiny:", 1)}, "Would fail:", "Database default/orders", "not a key of the map")

	const password = "marker-7c1e44"
	output = wantDiff(1, []string{secret("login", password)}, "+ data.password: (secret)")
	expect(t, "the password in a diff", strings.Contains(output, password), false)
}

func TestDiffFollowsAnXRDsNewDefaultAndMarksWhatCannotChange(t *testing.T) {
	s, _ := startOnSandbox(t, sandbox.Options{})
	withRange := func(cidr string) string {
		return composing(composed("net", "ec2", "VPC", "forProvider: {cidrBlock: "+cidr+"}") + ", patches: [{fromFieldPath: spec.tier, toFieldPath: spec.forProvider.tags.tier}]")
	}
	s.apply(example("definition"), example("claim"), withRange("10.1.0.0/16"))
	s.settled(orders)
	output, _ := s.diff(withRange("10.2.0.0/16"))
	expectText(t, output, `! spec.forProvider.cidrBlock: "10.1.0.0/16" -> "10.2.0.0/16" (cannot change`)

	tiered := strings.Replace(example("definition"), "size: {", "tier: {type: string, default: gold}\n                size: {", 1)
	output, _ = s.diff(tiered)
	expectText(t, output, `+ spec.forProvider.tags.tier: "gold"`)
	s.apply(tiered)
	s.await(s.only("vpc", ofOrders), "to have the tag", func(o *object.Object) bool { return object.String(o, "spec", "forProvider", "tags", "tier") == "gold" })
}

func TestDiffReachesReadersOfAnObjectAndMasksBothOfASecretsValues(t *testing.T) {
	s, _ := startOnSandbox(t, sandbox.Options{})
	const old, rotated = "marker-old-3f9a", "marker-new-77c2"
	s.apply(example("definition"), innerDefinition, secret("login", old), claim("name: orders", "size: small"), composing(delayed("q", 1)),
		"apiVersion: platform.example.org/v1\nkind: XInner\nmetadata: {name: reader}", inner(templating(`
apiVersion: meta.gotemplating.fn.crossplane.io/v1alpha1
kind: ExtraResources
requirements:
  login: {apiVersion: v1, kind: Secret, matchName: login, namespace: default}
  store: {apiVersion: platform.example.org/v1, kind: XDatabase, matchLabels: {crossplane.io/claim-name: orders}}
{{ $login := "" }}{{ range getExtraResources . "login" }}{{ $login = b64dec .resource.data.password }}{{ end }}
{{ range getExtraResources . "store" }}
`+templatedQueue("{{ .resource.spec.size }}", "2\n    tags: {dsn: 'pg://{{ $login }}'}")+"{{ end }}")))
	s.delays(map[int64]int{1: 1, 2: 1})
	output, _ := s.diff(claim("name: orders", "size: large"))
	expectText(t, output, "XInner reader:", "1 to create, 0 to update, 1 to delete")
	for _, edit := range []string{secret("login", rotated), inner(templating(templatedQueue("small", "2")))} {
		output, _ = s.diff(edit)
		expectText(t, output, "spec.forProvider.tags.dsn: (secret)")
		expect(t, "a secret in\n"+output, strings.Contains(output, "marker-"), false)
	}
}
