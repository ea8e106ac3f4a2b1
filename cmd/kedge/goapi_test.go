package main

import (
	"fmt"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"io"
	"os"
	"os/exec"
	"path"
	"reflect"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/kedge/kedge/internal/contract/baseline"
)

func isInternal(folder string) bool { return slices.Contains(strings.Split(folder, "/"), "internal") }

func isLibrary(t *testing.T, file string) bool {
	parsed, err := parser.ParseFile(token.NewFileSet(), "../../"+file, nil, parser.PackageClauseOnly)
	if err != nil {
		t.Fatal(err)
	}
	return parsed.Name.Name != "main"
}

// The compiler's export data is read from the build cache, where building this command has put it.
func TestContractOfTheGoAPI(t *testing.T) {
	public := sets.New[string]()
	for file := range sourceImports(t) {
		if !isInternal(file) && !within(file, "examples") && isLibrary(t, file) {
			public.Insert(module + path.Dir(file))
		}
	}
	list := exec.Command("go", append([]string{"list", "-export", "-f", "{{.ImportPath}}={{.Export}}"}, sets.List(public)...)...)
	list.Stderr = t.Output()
	listed, err := list.Output()
	if err != nil {
		t.Fatal(err)
	}
	exports := map[string]string{}
	for line := range strings.Lines(string(listed)) {
		name, file, _ := strings.Cut(strings.TrimSpace(line), "=")
		exports[name] = file
	}
	compiled := importer.ForCompiler(token.NewFileSet(), "gc", func(name string) (io.ReadCloser, error) { return os.Open(exports[name]) })

	face := face{seen: sets.New[*types.TypeName]()}
	for name := range public {
		imported, err := compiled.Import(name)
		if err != nil {
			t.Fatal(err)
		}
		scope := imported.Scope()
		for _, name := range scope.Names() {
			if token.IsExported(name) {
				face.declare(scope.Lookup(name))
			}
		}
	}
	baseline.Check(t, "../../internal/contract/testdata/go.txt", face.lines)
}

// face lists what an outside program can reach, which includes an internal type that an exported name leads to.
type face struct {
	lines []string
	seen  sets.Set[*types.TypeName]
}

func (f *face) add(format string, args ...any) {
	f.lines = append(f.lines, fmt.Sprintf(format, args...))
}

func qualify(p *types.Package) string { return strings.TrimPrefix(p.Path(), module) }

func (f *face) declare(object types.Object) {
	name := qualify(object.Pkg()) + "." + object.Name()
	switch object := object.(type) {
	case *types.Const:
		f.add("%s const %s = %s", name, f.spell(object.Type()), object.Val().ExactString())
	case *types.Var:
		f.add("%s var %s", name, f.spell(object.Type()))
	case *types.Func:
		f.add("%s %s", name, f.spell(object.Type()))
	case *types.TypeName:
		if object.IsAlias() {
			f.add("%s = %s", name, f.spell(object.Type()))
		} else if !f.seen.Has(object) {
			f.seen.Insert(object)
			f.declareType(name, object.Type().(*types.Named))
		}
	}
}

func (f *face) declareType(name string, named *types.Named) {
	parameters := f.spellTypeParameters(named.TypeParams())
	if types.Comparable(named) {
		f.add("%s is comparable", name)
	}
	structure, isStruct := named.Underlying().(*types.Struct)
	if !isStruct {
		// An interface is one line, since a new method breaks whoever implements it.
		f.add("%s type%s %s", name, parameters, f.spell(named.Underlying()))
	} else {
		f.add("%s type%s struct", name, parameters)
		for i := range structure.NumFields() {
			if field := structure.Field(i); field.Exported() {
				f.add("%s.%s field %s", name, field.Name(), f.spell(field.Type()))
				if key, _, _ := strings.Cut(reflect.StructTag(structure.Tag(i)).Get("json"), ","); key != "" {
					f.add("%s.%s in JSON is %s", name, field.Name(), key)
				}
			}
		}
	}
	ofValues := types.NewMethodSet(named)
	for method := range types.NewMethodSet(types.NewPointer(named)).Methods() {
		if object := method.Obj(); object.Exported() {
			receiver := "pointer method"
			if ofValues.Lookup(object.Pkg(), object.Name()) != nil {
				receiver = "method"
			}
			f.add("%s.%s %s %s", name, object.Name(), receiver, f.spell(object.Type()))
		}
	}
}

// spell writes a type without aliases or parameters' names, which may change freely.
func (f *face) spell(t types.Type) string {
	switch t := types.Unalias(t).(type) {
	case *types.Named:
		object, name := t.Origin().Obj(), t.Obj().Name()
		if object.Pkg() != nil {
			if name = qualify(object.Pkg()) + "." + name; strings.HasPrefix(object.Pkg().Path(), module) {
				f.declare(object)
			}
		}
		if t.TypeArgs().Len() > 0 {
			name += "[" + f.spellAll(slices.Collect(t.TypeArgs().Types())) + "]"
		}
		return name
	case *types.Pointer:
		return "*" + f.spell(t.Elem())
	case *types.Slice:
		return "[]" + f.spell(t.Elem())
	case *types.Map:
		return "map[" + f.spell(t.Key()) + "]" + f.spell(t.Elem())
	case *types.Signature:
		return f.spellSignature(t)
	case *types.Interface:
		if !t.IsMethodSet() {
			break
		}
		var methods []string
		for method := range t.Methods() {
			methods = append(methods, method.Name()+" "+f.spell(method.Type()))
		}
		return "interface{" + strings.Join(methods, "; ") + "}"
	}
	return types.TypeString(t, qualify)
}

func (f *face) spellSignature(signature *types.Signature) string {
	tuple := func(variables *types.Tuple) string {
		var each []types.Type
		for variable := range variables.Variables() {
			each = append(each, variable.Type())
		}
		return f.spellAll(each)
	}
	parameters := tuple(signature.Params())
	if signature.Variadic() {
		parameters += "..."
	}
	return fmt.Sprintf("func%s(%s) (%s)", f.spellTypeParameters(signature.TypeParams()), parameters, tuple(signature.Results()))
}

func (f *face) spellTypeParameters(parameters *types.TypeParamList) (spelled string) {
	for parameter := range parameters.TypeParams() {
		spelled += "[" + f.spell(parameter.Constraint()) + "]"
	}
	return spelled
}

func (f *face) spellAll(each []types.Type) string {
	var spelled []string
	for _, t := range each {
		spelled = append(spelled, f.spell(t))
	}
	return strings.Join(spelled, ", ")
}
