package tfmodule

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/ext/typeexpr"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	hcljson "github.com/hashicorp/hcl/v2/json"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
)

// Module is what a module's own folder declares.
type Module struct {
	// Sources are the paths of its configuration files.
	Sources   []string
	Variables map[string]Variable
	Outputs   map[string]Output
	// OwnState is where it says how its state is kept, as in "main.tf:3: the backend block", or empty.
	OwnState string
}

// Variable is an input.
type Variable struct {
	Description string
	Sensitive   bool
	// Type is cty.NilType if none is declared, and Default is cty.NilVal if there is none.
	Type    cty.Type
	Default cty.Value
}

// TakesText reports whether a value from a command line or the environment is taken as it is,
// rather than read as an expression.
func (v Variable) TakesText() bool { return v.Type == cty.NilType || v.Type.IsPrimitiveType() }

// Output is a result.
type Output struct {
	Description string
	Sensitive   bool
}

var (
	sourceName   = regexp.MustCompile(`^[^.].*\.(tf|tofu)(\.json)?$`)
	overrideName = regexp.MustCompile(`(^|[/_])override\.(tf|tofu)(\.json)?$`)

	topBlocks = &hcl.BodySchema{Blocks: []hcl.BlockHeaderSchema{
		{Type: "variable", LabelNames: []string{"name"}}, {Type: "output", LabelNames: []string{"name"}}, {Type: "terraform"},
	}}
	stateBlocks = &hcl.BodySchema{Blocks: []hcl.BlockHeaderSchema{{Type: "backend", LabelNames: []string{"type"}}, {Type: "cloud"}, {Type: "encryption"}}}
	arguments   = &hcl.BodySchema{Attributes: []hcl.AttributeSchema{{Name: "description"}, {Name: "sensitive"}, {Name: "type"}, {Name: "default"}}}
)

// IsOverride tells a file whose blocks are merged into those of the others.
func IsOverride(name string) bool { return overrideName.MatchString(name) }

// Parse reads the module in one folder of the files, which is "." for the top one.
func Parse(files Files, folder string) (Module, error) {
	module := Module{Sources: sourcesIn(files, folder), Variables: map[string]Variable{}, Outputs: map[string]Output{}}
	if len(module.Sources) == 0 {
		return module, fmt.Errorf("there is no .tf or .tofu file in the folder %q", folder)
	}
	for _, name := range module.Sources {
		if !utf8.Valid(files[name].Data) || bytes.IndexByte(files[name].Data, 0) >= 0 {
			return module, fmt.Errorf("%s is not UTF-8, which is all that OpenTofu and Terraform read; save it as that", name)
		}
		for _, problem := range module.read(name, files[name].Data) {
			if problem.Severity == hcl.DiagError {
				return module, fmt.Errorf("%s:%d: %s. %s", name, cmp.Or(problem.Subject, &hcl.Range{}).Start.Line, problem.Summary, problem.Detail)
			}
		}
	}
	return module, nil
}

// sourcesIn puts overrides last, and leaves out a .tf file for which there is a .tofu one.
func sourcesIn(files Files, folder string) []string {
	var plain, overrides []string
	for _, name := range slices.Sorted(maps.Keys(files)) {
		if path.Dir(name) != folder || !sourceName.MatchString(path.Base(name)) {
			continue
		}
		bare := strings.TrimSuffix(name, ".json")
		_, hasTwin := files[strings.TrimSuffix(bare, ".tf")+".tofu"+name[len(bare):]]
		switch {
		case hasTwin:
		case IsOverride(name):
			overrides = append(overrides, name)
		default:
			plain = append(plain, name)
		}
	}
	return append(plain, overrides...)
}

func (m *Module) read(name string, text []byte) (problems hcl.Diagnostics) {
	var file *hcl.File
	if strings.HasSuffix(name, ".json") {
		file, problems = hcljson.Parse(text, name)
	} else {
		file, problems = hclsyntax.ParseConfig(text, name, hcl.InitialPos)
	}
	if problems.HasErrors() {
		return problems
	}
	content, _, problems := file.Body.PartialContent(topBlocks)
	for _, block := range content.Blocks {
		if block.Type == "terraform" {
			settings, _, more := block.Body.PartialContent(stateBlocks)
			for _, found := range settings.Blocks {
				m.OwnState = fmt.Sprintf("%s:%d: the %s block", name, found.DefRange.Start.Line, found.Type)
			}
			problems = append(problems, more...)
			continue
		}
		given, _, more := block.Body.PartialContent(arguments)
		problems = append(problems, more...)
		if label := block.Labels[0]; !hclsyntax.ValidIdentifier(label) {
			problems = append(problems, fault(block.DefRange, "Invalid name", "Use letters, digits, '_' and '-', starting with a letter or '_'.")...)
		} else if block.Type == "variable" {
			variable := m.Variables[label]
			problems = append(problems, variable.read(given.Attributes)...)
			m.Variables[label] = variable
		} else {
			output := m.Outputs[label]
			problems = append(problems, readCommon(given.Attributes, &output.Description, &output.Sensitive)...)
			m.Outputs[label] = output
		}
	}
	return problems
}

func (v *Variable) read(given hcl.Attributes) hcl.Diagnostics {
	problems := readCommon(given, &v.Description, &v.Sensitive)
	if argument := given["type"]; argument != nil {
		var more hcl.Diagnostics
		// The bare words are an older spelling, which is still taken.
		switch hcl.ExprAsKeyword(argument.Expr) {
		case "list":
			v.Type = cty.List(cty.DynamicPseudoType)
		case "map":
			v.Type = cty.Map(cty.DynamicPseudoType)
		default:
			v.Type, _, more = typeexpr.TypeConstraintWithDefaults(argument.Expr)
		}
		problems = append(problems, more...)
	}
	if argument := given["default"]; argument != nil {
		var more hcl.Diagnostics
		v.Default, more = constant(argument, v.Type)
		problems = append(problems, more...)
	}
	return problems
}

func readCommon(given hcl.Attributes, description *string, sensitive *bool) (problems hcl.Diagnostics) {
	if argument := given["description"]; argument != nil {
		value, more := constant(argument, cty.String)
		if problems = more; !more.HasErrors() && !value.IsNull() {
			*description = value.AsString()
		}
	}
	if argument := given["sensitive"]; argument != nil {
		value, more := constant(argument, cty.Bool)
		problems, *sensitive = append(problems, more...), value.RawEquals(cty.True)
	}
	return problems
}

func constant(argument *hcl.Attribute, want cty.Type) (cty.Value, hcl.Diagnostics) {
	value, problems := argument.Expr.Value(nil)
	if problems.HasErrors() || want == cty.NilType {
		return value, problems
	}
	converted, err := convert.Convert(value, want)
	if err != nil {
		return cty.DynamicVal, fault(argument.Range, "Invalid "+argument.Name, "It does not fit the type: "+err.Error()+".")
	}
	return converted, nil
}

func fault(at hcl.Range, summary, detail string) hcl.Diagnostics {
	return hcl.Diagnostics{{Severity: hcl.DiagError, Summary: summary, Detail: detail, Subject: &at}}
}
