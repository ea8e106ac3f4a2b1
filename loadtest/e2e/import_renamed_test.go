package e2e

import (
	"strings"
	"testing"

	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/internal/sandbox"
)

func TestATakeOverStopsAtAResourceThatWasRenamedSinceTheExport(t *testing.T) {
	const (
		uid, store = "6f1d3c1e-2b7a-4f0c-9a44-d2c5b8e7a901", "store/shop/orders"
		server     = "- name: server\n"
	)
	for name, mend := range map[string]*strings.Replacer{
		"in the annotation":  strings.NewReplacer(" server:\n", " database:\n"),
		"in the Composition": strings.NewReplacer("kind: Instance\n        spec:", "kind: Instance\n        metadata: {annotations: {"+object.MovedFromAnnotation+": server}}\n        spec:"),
	} {
		t.Run(name, func(t *testing.T) {
			s, c := startOnSandbox(t, sandbox.Options{}, unlimited)
			// With no identifier from the composite's uid, nothing in the cloud would refuse a second database.
			edited := strings.NewReplacer(server, "- name: database\n", "toFieldPath: spec.forProvider.identifier", "toFieldPath: metadata.labels.store")
			file, _ := s.imports(edited.Replace(crossplaneExport(t, c.url, uid)), "crossplane", "-")
			made := c.Counts().Mutations
			s.run("import", "take-over", file)
			s.apply(textOf(file))
			claim := s.await(store, "to stop or settle", func(o *object.Object) bool { return object.Holds(o, object.Stalled) || object.Settled(o) })
			expect(t, "databases", c.databases(), []string{"store-" + uid})
			expectText(t, object.FindCondition(claim, object.Stalled).Message, "resource database", "server", object.ImportedAnnotation, object.MovedFromAnnotation)

			s.apply(mend.Replace(textOf(file)))
			s.settled(store)
			s.settled("instance/orders-x7k2p-9fj2s")
			expect(t, "mutations", c.Counts().Mutations, made)
		})
	}
}

func TestATakeOverStopsAtAResourceThatWasRenamedWhileItsManifestWasRefused(t *testing.T) {
	const uid, store = "6f1d3c1e-2b7a-4f0c-9a44-d2c5b8e7a901", "store/shop/orders"
	s, c := startOnSandbox(t, sandbox.Options{}, unlimited)
	file, _ := s.imports(strings.Replace(crossplaneExport(t, c.url, uid), "toFieldPath: spec.forProvider.identifier", "toFieldPath: metadata.labels.store", 1), "crossplane", "-")
	s.run("import", "take-over", file)
	s.apply(strings.Replace(textOf(file), "kind: Instance\n        spec:\n", "kind: Instance\n        spec:\n          unheardOf: true\n", 1))
	s.shows(store, "unheardOf")
	s.apply(strings.Replace(textOf(file), "name: server\n", "name: database\n", 1))
	s.shows(store, "may be a new name for what was imported as server")
	expect(t, "databases", c.databases(), []string{"store-" + uid})
}
