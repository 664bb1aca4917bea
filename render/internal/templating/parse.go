package templating

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"text/template/parse"

	"km/internal/base/suggest"
	"km/km"
)

var builtinFunctions = []string{"and", "or", "not", "eq", "ne", "lt", "le", "gt", "ge", "len", "index", "slice"}

// parse adds a text and the templates that it defines to the set, under names
// that no other text has, and returns them by their own names.
func (s *Set) parse(text km.Text) (map[string]*Template, error) {
	prefix := strconv.Itoa(len(s.files)) + "\x00"
	s.files = append(s.files, text.Pos.File)
	// The comment makes the template's line numbers those of the file.
	padded := "{{/*" + strings.Repeat("\n", max(0, text.Pos.Line-1)) + "*/}}" + text.Value
	trees := map[string]*parse.Tree{}
	tree := parse.New(prefix)
	tree.Mode = parse.SkipFuncCheck
	if _, err := tree.Parse(padded, "", "", trees); err != nil {
		return nil, s.locate(err, text.Pos)
	}
	parsed := map[string]*Template{}
	for name, tree := range trees {
		walk := treeWalk{set: s, tree: tree, prefix: prefix, defined: trees}
		if err := walk.prepare(tree.Root); err != nil {
			return nil, s.locate(err, text.Pos)
		}
		tree.Root.Nodes = append([]parse.Node{tick()}, tree.Root.Nodes...)
		t, err := s.templates.AddParseTree(prefix+name, tree)
		if err != nil {
			return nil, err
		}
		parsed[strings.TrimPrefix(name, prefix)] = &Template{parsed: t, Includes: walk.includes, helpers: walk.helpers}
	}
	return parsed, nil
}

// tick writes nothing, but the write is counted, so that a loop with no output ends too.
func tick() parse.Node { return &parse.TextNode{NodeType: parse.NodeText} }

// treeWalk goes through one parsed template.
type treeWalk struct {
	set      *Set
	tree     *parse.Tree
	prefix   string
	defined  map[string]*parse.Tree // by the same text
	includes []string
	helpers  []string
}

// prepare checks the names that a tree uses, and readies it for the shared set.
func (w *treeWalk) prepare(node parse.Node) error {
	var children []parse.Node
	fail := func(format string, args ...any) error {
		place, _ := w.tree.ErrorContext(node)
		return fmt.Errorf("template: %s: %s", place, fmt.Sprintf(format, args...))
	}
	switch n := node.(type) {
	case *parse.ListNode:
		if n != nil {
			children = n.Nodes
		}
	case *parse.ActionNode:
		children = []parse.Node{n.Pipe}
	case *parse.PipeNode:
		for i := 0; n != nil && i < len(n.Cmds); i++ {
			children = append(children, n.Cmds[i].Args...)
			w.noteInclude(n.Cmds[i].Args)
		}
	case *parse.ChainNode:
		children = []parse.Node{n.Node}
	case *parse.IfNode:
		children = []parse.Node{n.Pipe, n.List, n.ElseList}
	case *parse.WithNode:
		children = []parse.Node{n.Pipe, n.List, n.ElseList}
	case *parse.RangeNode:
		n.List.Nodes = append([]parse.Node{tick()}, n.List.Nodes...)
		children = []parse.Node{n.Pipe, n.List, n.ElseList}
	case *parse.TemplateNode:
		if w.defined[n.Name] == nil {
			return fail("this text defines no template %q; a fragment is called with include", n.Name)
		}
		n.Name, children = w.prefix+n.Name, []parse.Node{n.Pipe}
	case *parse.IdentifierNode:
		w.helpers = append(w.helpers, n.Ident)
		if w.set.functions[n.Ident] == nil && !slices.Contains(builtinFunctions, n.Ident) {
			if isInSprig(n.Ident) {
				return fail("sprig's %s is not available, so that rendering gives the same safe SQL every time; see `km help helpers`", n.Ident)
			}
			return fail("unknown helper %q%s", n.Ident, suggest.Hint(n.Ident, slices.Sorted(maps.Keys(w.set.functions))))
		}
	}
	for _, child := range children {
		if err := w.prepare(child); err != nil {
			return err
		}
	}
	return nil
}

func (w *treeWalk) noteInclude(command []parse.Node) {
	if helper, ok := command[0].(*parse.IdentifierNode); !ok || helper.Ident != "include" {
		return
	}
	name := ComputedName
	if len(command) > 1 {
		if literal, ok := command[1].(*parse.StringNode); ok {
			name = literal.Text
		}
	}
	w.includes = append(w.includes, name)
}
