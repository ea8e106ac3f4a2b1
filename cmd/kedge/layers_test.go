package main

import (
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
	"testing"
)

const module = "github.com/kedge/kedge/"

// rooms lists the folders from the top down. A package may import from its own room and those
// below. Each package under internal is named, so that a new one has to be given a place.
var rooms = [][]string{
	{"cmd/kedge", "internal/cli", "internal/demo", "examples/publishers"},
	{"loadtest", "internal/sandbox"},
	{"services"},
	{"internal/lineage"},
	{"internal/client"},
	{"internal/checkup", "internal/insight", "internal/offer"},
	{"internal/lifecycle"},
	{"executors"},
	{"internal/contract", "internal/editor", "internal/migrate"},
	{"internal/drift"},
	{"internal/composer", "internal/functions", "internal/guardrail"},
	{"events", "internal/store", "internal/lease"},
	{"internal/model"},
	{"schemas"},
	{"internal/kubeconfig", "internal/repository", "internal/tfmodule"},
	{
		"internal/argo", "internal/claim", "internal/credential", "internal/digest", "internal/fair", "internal/fieldpath", "internal/manifest", "internal/mask", "internal/mirror", "internal/multimap", "internal/object", "internal/pki",
		"internal/preview", "internal/seal", "internal/shape", "internal/survey", "internal/telemetry", "internal/terminal", "internal/upbound", "internal/xpkg",
		"internal/awshost", "internal/defaults", "internal/durable", "internal/jsonvalue", "internal/sleep",
	},
	{"examples"},
}

// sdks lists the only folders that may import each cloud's libraries.
var sdks = map[string][]string{
	"github.com/aws":        {"executors/aws", "internal/awshost", "internal/sandbox"},
	"github.com/Azure":      {"executors/azure", "internal/sandbox/azure"},
	"helm.sh":               {"executors/kubernetes"},
	"cloud.google.com":      {"executors/gcp", "internal/sandbox/gcp"},
	"google.golang.org/api": {"executors/gcp", "internal/sandbox/gcp"},
}

func within(name string, folders ...string) bool {
	return slices.ContainsFunc(folders, func(folder string) bool { return strings.HasPrefix(name+"/", folder+"/") })
}

func roomOf(name string) int {
	return slices.IndexFunc(rooms, func(folders []string) bool { return within(name, folders...) })
}

func TestImportsPointDown(t *testing.T) {
	for file, imports := range sourceImports(t) {
		room := roomOf(path.Dir(file))
		if room < 0 {
			t.Errorf("%s is in no room; add its folder to rooms", file)
			continue
		}
		for _, imported := range imports {
			if name, ours := strings.CutPrefix(imported, module); ours && roomOf(name) >= 0 && roomOf(name) < room {
				t.Errorf("%s imports %s, which is above it", file, name)
			}
		}
	}
}

func TestSDKsStayInTheirFolders(t *testing.T) {
	for file, imports := range sourceImports(t) {
		for _, imported := range imports {
			for sdk, folders := range sdks {
				if within(imported, sdk) && !within(file, folders...) {
					t.Errorf("%s imports %s, which belongs in %s", file, imported, strings.Join(folders, " and "))
				}
			}
		}
	}
}

// sourceImports reads the files itself rather than ask go list, so that build tags hide nothing
// and the test cache notices an edit.
func sourceImports(t *testing.T) map[string][]string {
	t.Helper()
	root, imports := os.DirFS("../.."), map[string][]string{}
	err := fs.WalkDir(root, ".", func(file string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && file != "." && (entry.Name() == "testdata" || strings.ContainsAny(entry.Name()[:1], "._")):
			return fs.SkipDir
		case entry.IsDir() && file != "." && isModule(root, file):
			return fs.SkipDir
		case !strings.HasSuffix(file, ".go") || strings.HasSuffix(file, "_test.go"):
			return nil
		}
		parsed, err := parser.ParseFile(token.NewFileSet(), "../../"+file, nil, parser.ImportsOnly)
		if err != nil {
			return err
		}
		imports[file] = nil
		for _, spec := range parsed.Imports {
			imported, _ := strconv.Unquote(spec.Path.Value)
			imports[file] = append(imports[file], imported)
		}
		return nil
	})
	if err != nil || len(imports["cmd/kedge/main.go"]) == 0 {
		t.Fatalf("cannot read the source: %v", err)
	}
	return imports
}

// isModule tells an example that is a program of its own, and so stands outside the rooms.
func isModule(root fs.FS, folder string) bool {
	_, err := fs.Stat(root, path.Join(folder, "go.mod"))
	return err == nil
}
