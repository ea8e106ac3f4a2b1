package source

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/kedge/kedge/internal/argo"
	"github.com/kedge/kedge/internal/repository"
	"github.com/kedge/kedge/internal/repository/gittest"
)

type files = gittest.Files

const planted = "hunter2-planted"

func secret(name string) string {
	return "apiVersion: v1\nkind: Secret\nmetadata:\n  name: " + name + "\nstringData:\n  password: " + planted + "\n"
}

// render returns the names of what a source declares, or its error.
func render(t *testing.T, content files, source argo.Source) string {
	repo := gittest.New(t, t.TempDir())
	repo.Commit(content)
	commit, err := repository.Fetch(t.Context(), repository.Request{Address: argo.Address{Scheme: argo.Local, Path: repo.Dir}, LocalRoots: []string{repo.Dir}})
	if err != nil {
		t.Fatal(err)
	}
	rendering, err := Render(t.Context(), commit.Tree, source)
	if err != nil {
		if len(rendering.Documents) > 0 || strings.Contains(err.Error(), planted) {
			t.Errorf("%d documents came with an error, or it quotes a secret: %v", len(rendering.Documents), err)
		}
		return "error: " + err.Error()
	}
	var names []string
	for _, document := range rendering.Documents {
		names = append(names, strings.TrimPrefix(document.Object.GetNamespace()+"/"+document.Object.GetName(), "/"))
	}
	return strings.Join(names, " ")
}

type renderCase struct {
	files  files
	source argo.Source
	// want is the names, or "error: " and a part of it.
	want string
}

func runCases(t *testing.T, cases map[string]renderCase) {
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			got := render(t, c.files, c.source)
			if part, fails := strings.CutPrefix(c.want, "error: "); got != c.want && (!fails || !strings.HasPrefix(got, "error: ") || !strings.Contains(got, part)) {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}

func aliasBomb() string {
	text := "a0: &a0 [x, x, x, x, x, x, x, x, x]\n"
	for i := 1; i < 12; i++ {
		text += fmt.Sprintf("a%d: &a%d [%s]\n", i, i, strings.Repeat(fmt.Sprintf("*a%d, ", i-1), 9))
	}
	return text
}

func TestDirectory(t *testing.T) {
	estate := files{
		"top.yaml": secret("top"), "x/a.yaml": secret("a"), "x/b.YML": secret("b"), "x/README.md": "# Hello", "x/.hidden.yaml": "no",
		"x/.github/ci.yaml": "on: push", "x/eu/c.json": `{"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "c"}}`, "x/us/deep/d.yaml": secret("d"),
	}
	in := func(options argo.Directory) argo.Source { return argo.Source{Path: "x", Directory: options} }
	all := argo.Source{Directory: argo.Directory{Recurse: true}}
	var many strings.Builder
	for i := range MaxObjects + 1 {
		many.WriteString(secret(fmt.Sprint("s", i)) + "---\n")
	}
	runCases(t, map[string]renderCase{
		"the root":               {estate, argo.Source{Path: "."}, "top"},
		"one folder":             {estate, argo.Source{Path: "./x/"}, "a b"},
		"recursion":              {estate, in(argo.Directory{Recurse: true}), "a b c d"},
		"a star crosses folders": {estate, in(argo.Directory{Recurse: true, Include: "*.yaml"}), "a d"},
		"exclusion wins":         {estate, in(argo.Directory{Recurse: true, Include: "{*.yaml,*.json}", Exclude: "{a.yaml,us/*}"}), "c"},
		"classes":                {estate, in(argo.Directory{Include: "[!a].???"}), "b"},
		"a bad pattern":          {estate, in(argo.Directory{Exclude: "{a"}), "error: spec.source.directory.exclude"},
		"no folder":              {estate, argo.Source{Path: "y"}, `error: it has no folder "y"`},
		"a file for a folder":    {estate, argo.Source{Path: "top.yaml"}, "error: it has no folder"},
		"one bad file":           {files{"a.yaml": secret("a"), "b.yaml": secret("b") + "  x: [\n"}, all, "error: b.yaml:"},
		"a misspelt kind":        {files{"a.yaml": strings.Replace(secret("a"), "kind", "knd", 1)}, all, "error: a.yaml:1: the object has no kind"},
		"a merge conflict":       {files{"a.yaml": "<<<<<<< HEAD\n" + secret("a") + "=======\n>>>>>>> other\n"}, all, "error: a.yaml:"},
		"an LFS pointer":         {files{"a.yaml": "version https://git-lfs.github.com/spec/v1\noid sha256:ab\nsize 12\n"}, all, "error: a.yaml:"},
		"the skip marker":        {files{"a.yaml": secret("a"), "values.yaml": "# +argocd:skip-file-rendering\r\nx: 1\n"}, all, "a"},
		"the marker in a value":  {files{"a.yaml": secret("a") + "  note: '# +argocd:skip-file-rendering'\n"}, all, "a"},
		"a link inside":          {files{"x/a.yaml": gittest.Link + "../common/a.txt", "common/a.txt": secret("a")}, in(argo.Directory{}), "a"},
		"a path through a link":  {files{"x": gittest.Link + "y", "y/a.yaml": secret("a")}, in(argo.Directory{Include: "a.yaml"}), "a"},
		"a link upwards":         {files{"a.yaml": gittest.Link + "../a.yaml"}, all, "error: leads out of the repository"},
		"an absolute link":       {files{"a.yaml": gittest.Link + "/b.yaml", "b.yaml": secret("b")}, all, "error: leads out of the repository"},
		"a broken link":          {files{"a.yaml": gittest.Link + "gone"}, all, "error: a.yaml: file does not exist"},
		"a ring of links":        {files{"a.yaml": gittest.Link + "a.yaml"}, all, "error: too many links"},
		"a link to a folder":     {files{"x": gittest.Link + "y", "y/a.yaml": secret("a")}, all, "error: x is a submodule or a link to a folder"},
		"a submodule":            {files{"vendor": gittest.Submodule}, all, "error: vendor is a submodule"},
		"an excluded submodule":  {files{"x/vendor": gittest.Submodule, "x/a.yaml": secret("a")}, in(argo.Directory{Recurse: true, Exclude: "vendor/*"}), "a"},
		"Helm":                   {files{"Chart.yaml": "name: x"}, argo.Source{}, "error: does not support Helm"},
		"Jsonnet":                {files{"a.jsonnet": "{}"}, argo.Source{}, "error: does not support Jsonnet"},
		"overrides":              {files{".argocd-source.yaml": "{}"}, argo.Source{}, "error: parameter overrides"},
		"a nested kustomization": {files{"x/kustomization.yaml": "resources: []"}, all, "error: is a kustomization among plain manifests"},
		"too many objects":       {files{"a.yaml": many.String()}, all, "error: more than 2000 objects"},
		"too many bytes":         {files{"a.yaml": strings.Repeat("#", maxBytes+1)}, all, "error: more than 16 MiB"},
		"aliases":                {files{"a.yaml": secret("a") + aliasBomb()}, all, "error: more than 16 MiB"},
	})
}

// However an editor saves a file, a reader gives its objects or an error. Fewer would be pruned.
func TestFilesAsPeopleSaveThem(t *testing.T) {
	text := secret("a") + "---\n" + secret("b")
	crlf := strings.ReplaceAll(text, "\n", "\r\n")
	const a, b = `{"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "a"}}`, `{"apiVersion": "example.org/v1", "kind": "AllowList", "metadata": {"name": "b"}}`
	for name, saved := range map[string]string{
		"CRLF": crlf, "CR": strings.ReplaceAll(text, "\n", "\r"), "BOM": "\ufeff" + text, "BOM and CRLF": "\ufeff" + crlf, "UTF-16": inUTF16(crlf),
		"JSON values": a + "\r\n" + b, "a JSON array": "[" + a + "," + b + "]", "a List": `{"apiVersion": "v1", "kind": "List", "items": [` + a + "," + b + "]}",
		"no last newline": strings.TrimSpace(text), "spaces at the ends": strings.ReplaceAll(text, "\n", "  \n"),
		"empty documents": "---\n---\n# Title\n" + text + "---\n\n", "a comment on the separator": strings.Replace(text, "---", "--- # next", 1),
		"end markers": strings.Replace(text, "---", "...\n---", 1),
	} {
		runCases(t, map[string]renderCase{
			name + " as it is":     {files{"my file é.yaml": saved}, argo.Source{}, "a b"},
			name + " in Kustomize": {files{"a.yaml": saved, "kustomization.yaml": "\ufeffresources:\r\n- a.yaml\r\n"}, argo.Source{}, "a b"},
		})
	}
	for name, saved := range map[string]string{
		"no separator": secret("a") + secret("b"), "Latin-1": text + "# caf\xe9\n", "tabs": strings.ReplaceAll(text, "  ", "\t"),
	} {
		runCases(t, map[string]renderCase{
			name + " as it is":     {files{"a.yaml": saved}, argo.Source{}, "error: a.yaml:"},
			name + " in Kustomize": {files{"a.yaml": saved, "kustomization.yaml": "resources: [a.yaml]"}, argo.Source{}, "error: a.yaml"},
		})
	}
}

func inUTF16(text string) string {
	encoded, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
	return encoded
}

func TestKustomizationsAsPeopleSaveThem(t *testing.T) {
	const both = "resources:\n- a.yaml\n- b.yaml\n"
	cases := map[string]renderCase{}
	for name, c := range map[string][2]string{
		"UTF-16":             {inUTF16(both), "a b"},
		"CR":                 {strings.ReplaceAll(both, "\n", "\r"), "a b"},
		"JSON":               {"\ufeff{\r\n\t\"resources\": [\"a.yaml\", \"b.yaml\"]\r\n}", "a b"},
		"separators":         {"# Title\n---\n" + both + "---\n# End\n", "a b"},
		"anchors":            {both + "labels:\n- &l {pairs: {x: z}}\n- {<<: *l, pairs: {x: w}}\n", "a b"},
		"an empty document":  {"---\n---\n" + both, "error: kustomization.yaml:3: Kustomize reads only the first"},
		"two documents":      {"resources: [a.yaml]\n---\nresources: [b.yaml]\n", "error: kustomization.yaml:3: Kustomize reads only the first"},
		"a key that repeats": {"resources: [a.yaml]\nresources: [b.yaml]\n", `error: kustomization.yaml: line 2: mapping key "resources" already defined`},
		"nothing":            {"# To do\n", "error: is empty"},
	} {
		cases[name] = renderCase{files{"kustomization.yaml": c[0], "a.yaml": secret("a"), "b.yaml": secret("b")}, argo.Source{}, c[1]}
	}
	const generator, patched = "secretGenerator: [{name: g, envs: [values], options: {disableNameSuffixHash: true}}]", "resources: [a.yaml]\npatches: [{path: values, target: {name: a}}]"
	const rename = `[{"op": "replace", "path": "/metadata/name", "value": "z"}]`
	for name, c := range map[string][3]string{
		"variables with a BOM and CRLF": {generator, "\ufeffa=1\r\nb=2\r\n", "g"},
		"variables in Latin-1":          {generator, "password=" + planted + "\xe9\n", "error: values: Kustomize would misread it; save it as UTF-8"},
		"variables in UTF-16":           {generator, inUTF16("password=" + planted), "error: values: Kustomize would misread it"},
		"variables with CR":             {generator, "a=1\rb=2\r", "error: values: Kustomize would misread it"},
		"a binary file":                 {strings.Replace(generator, "envs", "files", 1), "\xff\x00", "g"},
		"a patch with a BOM":            {patched, "\ufeff" + rename + "\r\n", "z"},
		"a JSON patch in UTF-16":        {patched, inUTF16(rename), "error: values: Kustomize would misread it"},
		"a patch that does not parse":   {patched, secret("a") + "  x: [\n", `error: unable to parse SM or JSON patch from [path: "values"]`},
	} {
		cases[name] = renderCase{files{"kustomization.yaml": c[0], "values": c[1], "a.yaml": secret("a")}, argo.Source{}, c[2]}
	}
	runCases(t, cases)
}

func TestKustomize(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { t.Errorf("Kustomize asked for %s", r.URL) }))
	defer server.Close()
	with := func(kustomization string) files {
		return files{"base/kustomization.yaml": "resources: [a.yaml]", "base/a.yaml": secret("a"), "prod/kustomization.yml": strings.ReplaceAll(kustomization, "URL", server.URL+"/a/b")}
	}
	prod := argo.Source{Path: "prod"}
	rename := json.RawMessage(`{"target": {"name": "a"}, "patch": "- {op: replace, path: /metadata/name, value: z}"}`)
	cases := map[string]renderCase{
		"an overlay":              {with("resources: [../base]\nnamePrefix: prod-\nnamespace: shop"), prod, "shop/prod-a"},
		"the Application's edits": {with("resources: [../base]\nnamePrefix: prod-"), argo.Source{Path: "prod", Kustomize: &argo.Kustomize{NamePrefix: "eu-", Patches: []json.RawMessage{rename}}}, "eu-z"},
		"a generator":             {with("secretGenerator: [{name: g, literals: [a=b], options: {disableNameSuffixHash: true}}]"), prod, "g"},
		"no kustomization":        {files{"prod/a.yaml": secret("a")}, argo.Source{Path: "prod", Kustomize: &argo.Kustomize{}}, "error: unable to find one of"},
		"a missing file":          {with("resources: [b.yaml]"), prod, "error: b.yaml"},
		"a base outside":          {with("resources: [../../base]"), prod, "error: outside the repository"},
		"a file outside":          {with("secretGenerator: [{name: g, files: [/outside/key]}]"), prod, "error: outside the repository"},
		"a link outside":          {files{"kustomization.yaml": "resources: [a.yaml]", "a.yaml": gittest.Link + "../a.yaml"}, argo.Source{}, "error: leads out of the repository"},
		"a linked kustomization":  {files{"kustomization.yaml": gittest.Link + "k", "k": "resources: ['" + server.URL + "/a/b']"}, argo.Source{}, "error: remote bases"},
		"a remote component":      {with("resources: [../base]"), argo.Source{Path: "prod", Kustomize: &argo.Kustomize{Components: []string{server.URL + "/a/b"}}}, "error: remote bases"},
		"Helm":                    {with("helmCharts: [{name: x}]"), prod, "error: does not support helmCharts"},
		"a plugin":                {with("transformers: [t.yaml]"), prod, "error: does not support transformers"},
		"a patch in UTF-16":       {files{"kustomization.yaml": "resources: [a.yaml]\npatches: [{path: p.yaml}]", "a.yaml": secret("a"), "p.yaml": "\xff\xfea\x00"}, argo.Source{}, "error: p.yaml: Kustomize would misread it"},
		"a bad literal":           {with("secretGenerator: [{name: g, literals: [" + planted + "]}]"), prod, "error: literal source"},
		"a bad patch":             {with("resources: [../base]\npatches: [{patch: 'password: " + planted + "'}]"), prod, "error: kustomize build prod"},
		"aliases":                 {files{"kustomization.yaml": "resources: [a.yaml]", "a.yaml": secret("a") + aliasBomb()}, argo.Source{}, "error: more than 16 MiB"},
		"aliases in a patch":      {with(fmt.Sprintf("patches: [{patch: %q}]", secret("a")+aliasBomb())), prod, "error: more than 16 MiB"},
		"a patch that doubles": {
			with("resources: [../base]\npatches: [{target: {name: a}, patch: '[" +
				`{"op":"add","path":"/l","value":["x"]}` + strings.Repeat(`,{"op":"copy","from":"/l","path":"/l/-"}`, 40) + "]'}]"), prod, "error: exceeding the limit",
		},
	}
	for _, remote := range []string{
		"resources: ['URL']", "Resources: ['URL']", "bases: ['URL']", "components: ['URL']", "crds: ['URL']", "configurations: ['URL']",
		"patches: [{path: 'URL'}]", "patchesJson6902: [{path: 'URL', target: {name: a}}]", "patchesStrategicMerge: ['URL']", "replacements: [{path: 'URL'}]",
		"configMapGenerator: [{name: g, files: ['k=URL']}]", "secretGenerator: [{name: g, envs: ['URL']}]", "secretGenerator: [{name: g, env: 'URL'}]",
	} {
		cases[remote] = renderCase{with(remote), prod, "error: does not support remote bases or files"}
	}
	runCases(t, cases)
}

func TestEveryFormOfRemoteBaseIsKnown(t *testing.T) {
	for path, want := range map[string]bool{
		"GitHub.com/org/repo": true, "git@example.org/org/repo": true, "git::ssh://example.org/a/b": true, "file:///a": true,
		"../base": false, "teams/a@b.yaml": false, "github.com.yaml": false,
	} {
		if remotePath.MatchString(path) != want {
			t.Errorf("%s: remote should be %v", path, want)
		}
	}
}
