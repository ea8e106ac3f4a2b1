package gotemplate

import (
	"cmp"
	"context"
	"errors"
	"reflect"
	"strings"
	"text/template"

	"github.com/kedge/kedge/internal/composer/internal/pipeline"
)

// run is one execution of a program. The functions that it gives a template fail by panicking,
// which text/template turns into an error that says where.
type run struct {
	*program
	ctx   context.Context
	step  string
	state *pipeline.State
	root  *template.Template

	// path holds the loop turns and template calls that lead to the present place.
	path  []frame
	calls []activeCall
	// draws counts the draws at each place.
	draws map[digest]int
	// failure is the error of the innermost include, which knows the line.
	failure error
}

// activeCall is a template that is running.
type activeCall struct {
	// base is where its own loops start in the path.
	base int
	// nesting is that of all the active templates together, which is what fills the stack.
	nesting int
}

func (p *program) execute(ctx context.Context, step string, state *pipeline.State, data map[string]any) (string, error) {
	r := &run{program: p, ctx: ctx, step: step, state: state, calls: []activeCall{{}}, draws: map[digest]int{}}
	functions := make(template.FuncMap, len(p.functions))
	for name, bind := range p.functions {
		functions[name] = bind(r)
	}
	r.root = template.New(rootName).Option(p.options...).Funcs(functions)
	for name, tree := range p.trees {
		if _, err := r.root.AddParseTree(name, tree); err != nil {
			return "", err
		}
	}
	output := buffer{run: r}
	err := r.root.Execute(&output, data)
	return output.text.String(), cmp.Or(r.failure, err)
}

// buffer takes a template's output, up to the limit.
type buffer struct {
	*run
	text strings.Builder
}

func (b *buffer) Write(text []byte) (int, error) {
	if b.text.Len()+len(text) > maxValue {
		return 0, errLongOutput
	}
	if b.state.Spent.Bytes += len(text); b.state.Spent.Bytes > maxBytes {
		return 0, errTooMuchData
	}
	return b.text.Write(text)
}

// pathTo drops the loops that ended before the site was reached.
func (r *run) pathTo(at site) []frame { return r.path[:r.calls[len(r.calls)-1].base+at.loops] }

// turn returns what a loop calls at the start of each turn, with the item and any key.
func (r *run) turn(at site, operations int) func(reflect.Value, ...reflect.Value) string {
	return func(item reflect.Value, key ...reflect.Value) string {
		r.work(hookOperations + operations)
		if len(key) > 0 && key[0].Kind() == reflect.String {
			item = key[0]
		}
		r.path = append(r.pathTo(at), frame{site: at.id, item: item})
		return ""
	}
}

func (r *run) enter(at site, name string) {
	callee := r.weights[name]
	r.work(hookOperations + callee.operations)
	nesting := r.calls[len(r.calls)-1].nesting + callee.nesting
	if len(r.calls) > maxCalls || nesting > maxNesting {
		panic(errDeepCalls)
	}
	r.path = append(r.pathTo(at), frame{site: at.id})
	r.calls = append(r.calls, activeCall{base: len(r.path), nesting: nesting})
}

// enterWith returns what a template action passes its data through.
func (r *run) enterWith(at site, name string) func(...reflect.Value) reflect.Value {
	return func(data ...reflect.Value) reflect.Value {
		r.enter(at, name)
		if len(data) == 0 {
			return reflect.Value{}
		}
		return data[0]
	}
}

func (r *run) leave() string {
	r.calls = r.calls[:len(r.calls)-1]
	return ""
}

var errInInclude = errors.New("the included template failed")

func (r *run) include(at site, name string, data any) (string, error) {
	if r.trees[name] == nil {
		return "", errors.New("there is no template of that name; define it")
	}
	r.enter(at, name)
	defer r.leave()
	output := buffer{run: r}
	err := r.root.ExecuteTemplate(&output, name, data)
	if _, isLocated := errors.AsType[template.ExecError](err); isLocated {
		r.failure = cmp.Or(r.failure, err)
		return "", errInInclude
	}
	return output.text.String(), err
}
