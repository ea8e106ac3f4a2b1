// Package gotemplate is function-go-templating. Its templates reach nothing of the host, draw the
// same random values at every render, and run within limits.
package gotemplate

import (
	"cmp"
	"context"
	"strings"

	"github.com/kedge/kedge/internal/composer/internal/pipeline"
	"github.com/kedge/kedge/internal/fieldpath"
	"github.com/kedge/kedge/internal/shape"
)

type inputSpec struct {
	Source string `json:"source"`
	Inline struct {
		Template  string   `json:"template"`
		Templates []string `json:"templates"`
	} `json:"inline"`
	Environment struct {
		Key string `json:"key"`
	} `json:"environment"`
	Delims struct {
		Left  *string `json:"left"`
		Right *string `json:"right"`
	} `json:"delims"`
	Options []string `json:"options"`
}

var decode = pipeline.InputDecoder[inputSpec](shape.Fields{
	"source":      shape.Enum("Inline", "Environment", "FileSystem"),
	"inline":      shape.Object(shape.Fields{"template": shape.String, "templates": shape.List(shape.String)}),
	"environment": shape.Object(shape.Fields{"key": shape.String}),
	"fileSystem":  shape.Object(shape.Fields{"dirPath": shape.String}),
	"delims":      shape.Object(shape.Fields{"left": shape.String, "right": shape.String}),
	"options":     shape.List(shape.Enum("missingkey=default", "missingkey=invalid", "missingkey=zero", "missingkey=error")),
}, "source")

type function struct {
	step  pipeline.Step
	input inputSpec
	// inline is nil if the template comes from the environment.
	inline *program
}

// Compile prepares a step of the function.
func Compile(step pipeline.Step, found *pipeline.Findings) pipeline.Function {
	input, ok := decode(step, found)
	if !ok {
		return nil
	}
	f := &function{step: step, input: input}
	switch input.Source {
	case "Inline":
		f.compileInline(found)
	case "Environment":
		if input.Environment.Key == "" {
			found.Fail(step.At.Child("environment", "key"), shape.Required)
		}
	default:
		found.Lack(step.At.Child("source"), "step %q cannot run: the source FileSystem reads the function's own image, and the built-in function has none; put the files' text in inline.templates, with source Inline", step.Name)
	}
	return f.run
}

func (f *function) compileInline(found *pipeline.Findings) {
	var from source
	at := f.step.At.Child("inline")
	switch inline := f.input.Inline; {
	case inline.Template != "":
		from = source{{at.Child("template"), inline.Template}}
		if len(inline.Templates) > 0 {
			found.Warn(at.Child("templates"), "has no effect beside template; remove one")
		}
	case len(inline.Templates) > 0:
		for i, text := range inline.Templates {
			from = append(from, part{at.Child("templates").Item(i), text})
		}
	default:
		found.Fail(at, "needs template or templates; add one")
		return
	}
	var err error
	if f.inline, err = parseProgram(from, f.input); err != nil {
		at, message := from.explain(err)
		found.Fail(at, "step %q: %s", f.step.Name, message)
		return
	}
	for _, use := range f.inline.unsteady {
		at, line := from.locate(use.line)
		found.Warn(at, "template line %d: %s differs at every render, so what holds its value is rewritten each time; use it only while there is no observed value", line, use.name)
	}
}

func (f *function) program(state *pipeline.State) (*program, error) {
	if f.inline != nil {
		return f.inline, nil
	}
	at := f.step.At.Child("environment", "key")
	value, _, _ := fieldpath.Of(pipeline.EnvironmentKey, f.input.Environment.Key).Get(state.Context)
	text, isText := value.(string)
	if !isText {
		return nil, f.step.Failure(at, "the environment has no string under %q; load it in an earlier step", f.input.Environment.Key)
	}
	from := source{{at, text}}
	p, err := parseProgram(from, f.input)
	if err != nil {
		at, message := from.explain(err)
		return nil, f.step.Failure(at, "%s", message)
	}
	return p, nil
}

// run repeats the template until it has the objects that it asks for. As in Crossplane, an attempt
// sees the context that the one before it left, and only the last one's resources count.
func (f *function) run(ctx context.Context, state *pipeline.State) ([]pipeline.Result, error) {
	p, err := f.program(state)
	if err != nil {
		return nil, err
	}
	var last *yield
	err = state.Settle(ctx, func(answers pipeline.Answers) (pipeline.Asks, error) {
		output, err := p.execute(ctx, f.step.Name, state, requestData(f.step.Input, state, answers.Required))
		if err != nil {
			at, message := p.source.explain(err)
			return pipeline.Asks{}, cmp.Or(ctx.Err(), f.step.Failure(at, "%s", message))
		}
		if last, err = readOutput(ctx, output, state); err != nil {
			return pipeline.Asks{}, cmp.Or(ctx.Err(), f.step.Failure(p.source.at(), "%v", err))
		}
		shareFound(state.Context, answers.Required)
		return pipeline.Asks{Required: last.wanted}, nil
	})
	if err == nil {
		last.applyTo(state)
	}
	return nil, err
}

// source is a step's templates, which run as one.
type source []part

type part struct {
	at   fieldpath.Path
	text string
}

func (s source) text() string {
	texts := make([]string, len(s))
	for i, part := range s {
		texts[i] = part.text
	}
	return strings.Join(texts, "\n---\n")
}

func (s source) at() fieldpath.Path {
	if len(s) == 1 {
		return s[0].at
	}
	return s[0].at[:len(s[0].at)-1]
}

// locate turns a line of the whole text into a template and a line of that.
func (s source) locate(line int) (fieldpath.Path, int) {
	for _, part := range s[:len(s)-1] {
		lines := strings.Count(part.text, "\n") + 2
		if line <= lines {
			return part.at, line
		}
		line -= lines
	}
	return s[len(s)-1].at, line
}
