//go:build conformance

package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// Compiling for one more platform takes minutes, so this checks its types instead.
func TestTypesOnOtherPlatforms(t *testing.T) {
	t.Parallel()
	source := &sources{positions: token.NewFileSet(), parsed: map[sourceFile]*ast.File{}}
	for _, platform := range []string{"windows/amd64", "darwin/arm64"} {
		system, architecture, _ := strings.Cut(platform, "/")
		listed := run(t, ".", []string{"GOOS=" + system, "GOARCH=" + architecture}, "go", "list", "-deps", "-json=ImportPath,Dir,GoFiles,IgnoredGoFiles,Imports,ImportMap,Standard")
		checked := map[string]*types.Package{}
		for decoder := json.NewDecoder(bytes.NewBufferString(listed)); decoder.More(); {
			p := listedPackage{checked: checked}
			if err := decoder.Decode(&p); err != nil {
				t.Fatal(err)
			}
			config := types.Config{Importer: p, IgnoreFuncBodies: !p.needsBodies(), Sizes: types.SizesFor("gc", architecture)}
			var err error
			if p.ImportPath == "unsafe" {
				checked[p.ImportPath] = types.Unsafe
			} else if checked[p.ImportPath], err = config.Check(p.ImportPath, source.positions, source.of(t, p), nil); err != nil {
				t.Fatalf("%s: %v", platform, err)
			}
		}
		if checked[module+"cmd/kedge"] == nil {
			t.Errorf("%s: the command was not checked", platform)
		}
	}
}

type listedPackage struct {
	ImportPath, Dir                  string
	GoFiles, IgnoredGoFiles, Imports []string
	ImportMap                        map[string]string
	Standard                         bool

	checked map[string]*types.Package
}

func (p listedPackage) Import(path string) (*types.Package, error) {
	return p.checked[cmp.Or(p.ImportMap[path], path)], nil
}

// needsBodies picks all of kedge, and the libraries whose code can differ between platforms.
func (p listedPackage) needsBodies() bool {
	touchesSystem := slices.ContainsFunc(p.Imports, func(path string) bool { return within(path, "syscall", "golang.org/x/sys") })
	return strings.HasPrefix(p.ImportPath, module) || !p.Standard && (touchesSystem || len(p.IgnoredGoFiles) > 0)
}

type sourceFile struct {
	path   string
	bodies bool
}

// sources parses each file once for all platforms, and keeps only the bodies that will be checked.
type sources struct {
	positions *token.FileSet
	parsed    map[sourceFile]*ast.File
}

func (s *sources) of(t *testing.T, p listedPackage) (files []*ast.File) {
	for _, name := range p.GoFiles {
		file := sourceFile{filepath.Join(p.Dir, name), p.needsBodies()}
		if s.parsed[file] == nil {
			parsed, err := parser.ParseFile(s.positions, file.path, nil, parser.SkipObjectResolution)
			if err != nil {
				t.Fatal(err)
			}
			for _, declaration := range parsed.Decls {
				if function, is := declaration.(*ast.FuncDecl); is && function.Body != nil && !file.bodies {
					function.Body.List = nil
				}
			}
			s.parsed[file] = parsed
		}
		files = append(files, s.parsed[file])
	}
	return files
}
