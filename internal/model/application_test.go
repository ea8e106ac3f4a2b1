package model

import (
	"strings"
	"testing"

	"github.com/kedge/kedge/internal/manifest"
)

func TestApplications(t *testing.T) {
	const source = "source: {repoURL: 'https://example.org/a'"
	for spec, want := range map[string]string{
		source + ", directory: {jsonnet: {}}}, project: default, destination: {server: 'https://kubernetes.default.svc'}": "",
		"source: {repoURL: 'git@example.org:a/b.git', kustomize: {namePrefix: a-}}":                                       "",

		"destination: {}":                                       "spec.source: is required",
		"sources: [{}]":                                         "spec.sources: kedge does not support several sources",
		source + ", helm: {}}":                                  "spec.source.helm: kedge does not support Helm",
		source + ", chart: a}":                                  "spec.source.chart: kedge does not support Helm",
		source + ", plugin: {}}":                                "spec.source.plugin: kedge does not support config management plugins",
		source + ", directory: {jsonnet: {libs: [a]}}}":         "does not support Jsonnet",
		source + ", kustomize: {images: [a]}}":                  "does not support the Kustomize option images",
		source + ", kustomize: {}, directory: {recurse: true}}": "keep one",
		source + ", path: a/../..}":                             "spec.source.path: must be a folder inside",
		source + "}, destination: {name: staging}":              "spec.destination.name: kedge syncs only into itself",
		source + "}, project: shop":                             "does not support AppProjects",
		source + "}, ignoreDifferences: [{}]":                   "does not support ignoreDifferences",
		source + "}, syncPolicy: {syncOptions: [Replace=true]}": `does not support the sync option "Replace=true"`,
		source + "}, syncPolicy: {automated: {selfheal: true}}": "selfHeal",
		"source: {repoURL: 'https://a:planted@example.org/a'}":  "must hold no credential",
		"source: {repoURL: 'https://planted@example.org/a'}":    "must hold no credential",
		"source: {repoURL: 'a:planted@example.org:a'}":          "is not a repository's address",
		"source: {repoURL: 'http://example.org/a'}":             "does not support http://",
		"source: {repoURL: 'example.org/a'}":                    "is not a repository's address",
		"source: {repoURL: 'git@example.org:--upload-pack=a'}":  "starts with '-'",
	} {
		documents, err := manifest.Parse("test", []byte("apiVersion: argoproj.io/v1alpha1\nkind: Application\nmetadata: {name: a, namespace: argocd}\nspec: {"+spec+"}"))
		if err != nil {
			t.Fatal(err)
		}
		var got string
		if _, err := NewCatalog().Admit(documents[0].Object); err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, want) || (got == "") != (want == "") || strings.Contains(got, "planted") {
			t.Errorf("%s: got %q, want %q", spec, got, want)
		}
	}
}
