package contract

import (
	"encoding/json"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"path"
	"path/filepath"
	"reflect"
	"strconv"
	"strings"
	"time"
)

const module = "github.com/kedge/kedge/"

// schema is the part of JSON Schema, draft 7, that the events need.
type schema struct {
	Dialect     string             `json:"$schema,omitempty"`
	Ref         string             `json:"$ref,omitempty"`
	Title       string             `json:"title,omitempty"`
	Description string             `json:"description,omitempty"`
	Type        any                `json:"type,omitempty"`
	Format      string             `json:"format,omitempty"`
	Const       string             `json:"const,omitempty"`
	Enum        []string           `json:"enum,omitempty"`
	MinLength   int                `json:"minLength,omitempty"`
	Required    []string           `json:"required,omitempty"`
	Properties  map[string]*schema `json:"properties,omitempty"`
	Items       *schema            `json:"items,omitempty"`
	AnyOf       []*schema          `json:"anyOf,omitempty"`
	AllOf       []*schema          `json:"allOf,omitempty"`
}

// source holds what reflection cannot see. Both maps are keyed by "package.Type".
type source struct {
	// comments also has the key "package.Type.Field".
	comments  map[string]string
	constants map[string][]string
}

func readSource(root string, packages ...string) (source, error) {
	s := source{comments: map[string]string{}, constants: map[string][]string{}}
	for _, name := range packages {
		folder := filepath.Join(root, strings.TrimPrefix(name, module))
		entries, err := os.ReadDir(folder)
		if err != nil {
			return s, err
		}
		for _, entry := range entries {
			if path.Ext(entry.Name()) != ".go" || strings.HasSuffix(entry.Name(), "_test.go") {
				continue
			}
			file, err := parser.ParseFile(token.NewFileSet(), filepath.Join(folder, entry.Name()), nil, parser.ParseComments)
			if err != nil {
				return s, err
			}
			for _, declaration := range file.Decls {
				if general, ok := declaration.(*ast.GenDecl); ok {
					s.add(file.Name.Name+".", general)
				}
			}
		}
	}
	return s, nil
}

func (s source) add(prefix string, declaration *ast.GenDecl) {
	prose := func(comment *ast.CommentGroup) string { return strings.Join(strings.Fields(comment.Text()), " ") }
	for _, spec := range declaration.Specs {
		switch spec := spec.(type) {
		case *ast.TypeSpec:
			s.comments[prefix+spec.Name.Name] = prose(declaration.Doc)
			if structure, ok := spec.Type.(*ast.StructType); ok {
				for _, field := range structure.Fields.List {
					for _, name := range field.Names {
						s.comments[prefix+spec.Name.Name+"."+name.Name] = prose(field.Doc)
					}
				}
			}
		case *ast.ValueSpec:
			typeName, typed := spec.Type.(*ast.Ident)
			for _, value := range spec.Values {
				if literal, ok := value.(*ast.BasicLit); ok && typed && literal.Kind == token.STRING && declaration.Tok == token.CONST {
					text, _ := strconv.Unquote(literal.Value)
					s.constants[prefix+typeName.Name] = append(s.constants[prefix+typeName.Name], text)
				}
			}
		}
	}
}

// describe returns the schema of what encoding/json makes of a type.
func (s source) describe(t reflect.Type) *schema {
	switch t {
	case reflect.TypeFor[time.Time]():
		return &schema{Type: "string", Format: "date-time"}
	case reflect.TypeFor[json.RawMessage](), reflect.TypeFor[any]():
		return &schema{}
	}
	described := &schema{Description: s.comments[t.String()]}
	switch t.Kind() {
	case reflect.Pointer:
		return s.describe(t.Elem())
	case reflect.String:
		described.Type, described.Enum = "string", s.constants[t.String()]
	case reflect.Bool:
		described.Type = "boolean"
	case reflect.Int, reflect.Int64:
		described.Type = "integer"
	case reflect.Slice:
		described.Type, described.Items = "array", s.describe(t.Elem())
	case reflect.Struct:
		described.Type, described.Properties = "object", map[string]*schema{}
		for field := range t.Fields() {
			s.addField(described, t, field)
		}
	default:
		panic(fmt.Sprintf("an event holds a %s, which describe has to be taught", t))
	}
	return described
}

func (s source) addField(parent *schema, owner reflect.Type, field reflect.StructField) {
	name, options, _ := strings.Cut(field.Tag.Get("json"), ",")
	if name == "-" || !field.IsExported() {
		return
	}
	if name == "" {
		panic(fmt.Sprintf("%s.%s is in an event, so it needs a JSON name", owner, field.Name))
	}
	described := s.describe(field.Type)
	if comment := s.comments[owner.String()+"."+field.Name]; comment != "" {
		described.Description = comment
	}
	if !strings.Contains(options, "omit") {
		parent.Required = append(parent.Required, name)
		if kind := field.Type.Kind(); kind == reflect.Slice || kind == reflect.Pointer {
			described.Type = []any{described.Type, "null"}
		}
	}
	parent.Properties[name] = described
}
