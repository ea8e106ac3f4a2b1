package gotemplate

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"text/template"
	"text/template/parse"
)

const (
	rootName = "manifests"
	// hookMark is in the name of every function that a template's author did not call by that name.
	hookMark  = "__kedge"
	hookCheck = hookMark + "_check"
	hookBuilt = hookMark + "_built"
	hookLeave = hookMark + "_leave"
)

// program is a parsed template. text/template cannot be stopped from outside, so its trees are
// given calls that count the work, and fail when there is too much. Renders share it.
type program struct {
	source  source
	options []string
	trees   map[string]*parse.Tree
	weights map[string]weight
	// functions makes, for one run, each function that the trees call.
	functions map[string]func(*run) any
	unsteady  []use
}

// weight is what one pass through a piece of template costs, apart from its loops and calls.
type weight struct{ operations, nesting int }

type use struct {
	name string
	line int
}

// site is a place in a template that bears on what is drawn at random.
type site struct {
	// id survives edits to other lines.
	id string
	// loops is how many loops of its own template it is in.
	loops int
}

func parseProgram(from source, input inputSpec) (*program, error) {
	text := from.text()
	if len(text) > maxSource {
		return nil, fmt.Errorf("the template is longer than the limit of %d MiB", maxSource>>20)
	}
	root := template.New(rootName).Funcs(declarations())
	if input.Delims.Left != nil && input.Delims.Right != nil {
		root.Delims(*input.Delims.Left, *input.Delims.Right)
	}
	if _, err := root.Parse(text); err != nil {
		return nil, err
	}
	p := &program{
		source: from, options: input.Options, trees: map[string]*parse.Tree{}, weights: map[string]weight{},
		functions: map[string]func(*run) any{
			hookCheck: func(r *run) any { return r.check },
			hookBuilt: func(r *run) any { return r.built },
			hookLeave: func(r *run) any { return r.leave },
		},
	}
	templates := root.Templates()
	slices.SortFunc(templates, func(a, b *template.Template) int { return cmp.Compare(a.Name(), b.Name()) })
	for _, t := range templates {
		w := walker{program: p, text: text, template: t.Name(), seen: map[string]int{}}
		w.list(t.Root)
		p.trees[t.Name()], p.weights[t.Name()] = t.Tree, w.weight
	}
	return p, nil
}

// walker instruments one tree.
type walker struct {
	*program
	weight
	text, template string
	loops, depth   int
	seen           map[string]int
}

func (w *walker) descend() (ascend func()) {
	w.depth++
	w.nesting = max(w.nesting, w.depth)
	return func() { w.depth-- }
}

func (w *walker) list(list *parse.ListNode) {
	if list == nil {
		return
	}
	defer w.descend()()
	var nodes []parse.Node
	for _, node := range list.Nodes {
		w.operations++
		nodes = append(nodes, node)
		switch node := node.(type) {
		case *parse.ActionNode:
			w.pipe(node.Pipe)
			if len(node.Pipe.Decl) == 0 {
				node.Pipe.Cmds = append(node.Pipe.Cmds, call(node.Pos, hookCheck))
			}
		case *parse.IfNode:
			w.branch(&node.BranchNode)
		case *parse.WithNode:
			w.branch(&node.BranchNode)
		case *parse.RangeNode:
			w.loop(node)
		case *parse.TemplateNode:
			w.templateCall(node)
			nodes = append(nodes, action(call(node.Pos, hookLeave)))
		}
	}
	list.Nodes = nodes
}

func (w *walker) branch(node *parse.BranchNode) {
	w.pipe(node.Pipe)
	w.list(node.List)
	w.list(node.ElseList)
}

func (w *walker) loop(node *parse.RangeNode) {
	w.pipe(node.Pipe)
	at, outside := w.site("range", node.Pos), w.operations
	w.loops++
	w.list(node.List)
	w.loops--
	operations := w.operations - outside
	w.operations = outside
	turn := call(node.Pos, w.hook("", func(r *run) any { return r.turn(at, operations) }), &parse.DotNode{Pos: node.Pos})
	if len(node.Pipe.Decl) == 2 {
		turn.Args = append(turn.Args, node.Pipe.Decl[0])
	}
	node.List.Nodes = slices.Insert(node.List.Nodes, 0, parse.Node(action(turn)))
	w.list(node.ElseList)
}

func (w *walker) templateCall(node *parse.TemplateNode) {
	if node.Pipe == nil {
		node.Pipe = pipe(node.Pos)
	}
	w.pipe(node.Pipe)
	at := w.site("template", node.Pos)
	node.Pipe.Cmds = append(node.Pipe.Cmds, call(node.Pos, w.hook("", func(r *run) any { return r.enterWith(at, node.Name) })))
}

func (w *walker) pipe(node *parse.PipeNode) {
	defer w.descend()()
	var commands []*parse.CommandNode
	for i, command := range node.Cmds {
		for _, arg := range command.Args {
			w.argument(arg)
		}
		switch function, isFunction := command.Args[0].(*parse.IdentifierNode); {
		case isFunction && (function.Ident == "eq" || function.Ident == "ne"):
			if i > 0 {
				commands = append(commands, call(command.Pos, hookCheck))
			}
			checkOperands(command)
			commands = append(commands, command)
		case !isFunction && (i > 0 || len(command.Args) > 1):
			// This is a method with arguments, such as a time's Format.
			commands = append(commands, command, call(command.Pos, hookBuilt))
		default:
			commands = append(commands, command)
		}
	}
	node.Cmds = commands
}

// checkOperands guards eq and ne, which print in full the operands that they cannot compare.
func checkOperands(command *parse.CommandNode) {
	for i, arg := range command.Args {
		switch arg.(type) {
		case *parse.StringNode, *parse.NumberNode, *parse.BoolNode, *parse.NilNode, *parse.IdentifierNode:
		default:
			at := arg.Position()
			command.Args[i] = pipe(at, &parse.CommandNode{NodeType: parse.NodeCommand, Pos: at, Args: []parse.Node{arg}}, call(at, hookCheck))
		}
	}
}

func (w *walker) argument(node parse.Node) {
	w.operations++
	switch node := node.(type) {
	case *parse.PipeNode:
		w.pipe(node)
	case *parse.ChainNode:
		w.argument(node.Node)
	case *parse.IdentifierNode:
		w.function(node)
	}
}

func (w *walker) function(node *parse.IdentifierNode) {
	name := node.Ident
	if isUnsteady(name) && !slices.ContainsFunc(w.unsteady, func(u use) bool { return u.name == name }) {
		w.unsteady = append(w.unsteady, use{name, 1 + strings.Count(w.text[:node.Pos], "\n")})
	}
	if bind := sited[name]; bind != nil {
		at := w.site(name, node.Pos)
		node.Ident = w.hook(name, func(r *run) any { return r.guard(name, bind(r, at)) })
	} else if bind := library()[name]; bind != nil {
		w.functions[name] = func(r *run) any { return r.guard(name, bind(r)) }
	}
}

// hook registers a function that only one place calls, and returns its name.
func (w *walker) hook(stem string, bind func(*run) any) string {
	name := cmp.Or(stem, hookMark+"_") + hookMark + strconv.Itoa(len(w.functions))
	w.functions[name] = bind
	return name
}

// site knows a place by the text of its line, and by how many such lines came before.
func (w *walker) site(what string, position parse.Pos) site {
	const reach = 200
	at := int(position)
	before, after := w.text[max(0, at-reach):at], w.text[at:min(len(w.text), at+reach)]
	after, _, _ = strings.Cut(after, "\n")
	id := fmt.Sprintf("%q %s %q", w.template, what, strings.TrimSpace(before[strings.LastIndexByte(before, '\n')+1:]+after))
	w.seen[id]++
	return site{id: id + strconv.Itoa(w.seen[id]), loops: w.loops}
}

func call(at parse.Pos, function string, args ...parse.Node) *parse.CommandNode {
	return &parse.CommandNode{NodeType: parse.NodeCommand, Pos: at, Args: append([]parse.Node{parse.NewIdentifier(function).SetPos(at)}, args...)}
}

func pipe(at parse.Pos, commands ...*parse.CommandNode) *parse.PipeNode {
	return &parse.PipeNode{NodeType: parse.NodePipe, Pos: at, Cmds: commands}
}

func action(command *parse.CommandNode) *parse.ActionNode {
	return &parse.ActionNode{NodeType: parse.NodeAction, Pos: command.Pos, Pipe: pipe(command.Pos, command)}
}
