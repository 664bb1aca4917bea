package render

import (
	"cmp"
	"fmt"
	"slices"

	"km/km"
	"km/km/plan"
	"km/render/graph"
	"km/render/internal/helper"
	"km/render/internal/resolve"
)

// builder renders one resolved mapping into a plan.
type builder struct {
	*resolve.Mapping // nil where it has mistakes
	renderer         *Renderer
	engine           *helper.Engine
	node             *graph.Node
	fellows          map[*graph.Node]*resolve.Mapping

	plan      *plan.Plan
	problems  km.Problems
	setBinds  []string        // what steps with sets provide
	variables map[string]bool // those in use
	uses      km.Uses         // of a procedure

	earlier    helper.Earlier
	window     helper.Window // of a run that is not narrowed
	reserved   reservedColumns
	touchesD   bool             // for an outline, a step acts on the D rows
	loading    bool             // the LKM is being rendered, or what a procedure does before its commit
	checksFlow bool             // the CKM is called for the flow table
	deletes    bool             // a step's SQL removes rows from the target
	inserts    bool             // or, for an outline, adds some
	shown      resolve.Declared // what the IKM's SQL makes of its declarations
}

// build resolves a mapping and, if that finds no mistake, renders it. node is
// nil for a mapping that is rendered as if it stood alone.
func (r *Renderer) build(m *km.Mapping, node *graph.Node, render func(*builder)) *builder {
	engine := r.borrowEngine()
	defer r.returnEngine(engine)
	node = cmp.Or(node, &graph.Node{Mapping: m})
	setting := r.setting(node, engine)
	b := r.buildWith(engine, node, setting, render)
	if b.Mapping != nil && b.shown != b.Declared {
		setting.Declared = &b.shown
		// Steps may come and go with the declarations, and then the first reading stands.
		if again := r.buildWith(engine, node, setting, render); again.Mapping == nil || again.shown.Reloads == again.Reloads {
			b = again
		}
	}
	for i := range b.problems {
		b.problems[i].Mapping = m.Name
	}
	return b
}

func (r *Renderer) newBuilder(engine *helper.Engine, node *graph.Node) *builder {
	return &builder{renderer: r, engine: engine, node: node, fellows: map[*graph.Node]*resolve.Mapping{}, variables: map[string]bool{}}
}

func (r *Renderer) buildWith(engine *helper.Engine, node *graph.Node, setting resolve.Setting, render func(*builder)) *builder {
	b := r.newBuilder(engine, node)
	var problems km.Problems
	b.Mapping, problems = resolve.Resolve(r.project, node.Mapping, setting)
	if b.addProblem(node.Pos, slices.Concat(problems, node.OrderProblems)); b.Mapping == nil {
		return b
	}
	b.shown = b.Declared
	for _, module := range []*km.Module{b.LKM, b.IKM, b.CKM} {
		for ancestor := module; ancestor != nil && !ancestor.Pos.Embedded(); ancestor = ancestor.Parent {
			b.problems = append(b.problems, r.moduleProblems(engine.Templates(), ancestor)...)
		}
	}
	if b.ok() {
		b.startPlan()
		render(b)
	}
	return b
}

func (r *Renderer) setting(node *graph.Node, engine *helper.Engine) resolve.Setting {
	var laterParents []string
	for _, parent := range node.LaterParents {
		laterParents = append(laterParents, parent.TargetRef.Place())
	}
	// Kept tables cannot take turns at one name, since each mapping has its own columns.
	target := node.TargetRef
	takesTurns := target.Connection != nil && target.Connection.KeepsWorkTables() && len(r.writers()[target.Place()]) > 1
	return resolve.Setting{
		Late: node.Late, InCircle: node.InCircle, LaterParents: laterParents,
		InGroup: node.Group != "", SharesTarget: node.SharesTarget || takesTurns,
		Scratch: r.options.Scratch, Missing: r.options.Missing,
		Maker: func(reader *km.Mapping, source km.TableRef) *km.Mapping { return r.graph().Maker(reader, source) },
		Render: func(m *resolve.Mapping, module *km.Module, text km.Text, dot any) (string, error) {
			return engine.Render(helper.Scope{Mapping: m, Module: module}, text, dot)
		},
	}
}

func (b *builder) startPlan() {
	b.plan = &plan.Plan{
		Name: b.Written.Name, Project: b.Project.Name, Connection: b.Connection.Name, Key: b.Key, Work: b.Work,
		Scope: b.Scope, Connections: map[string]plan.Connection{},
	}
	if b.connect(b.Connection); b.Standalone {
		return
	}
	target := &plan.Table{
		Connection: b.Connection.Name, Label: b.Target.Ref.String(), Table: b.Target.Table, File: b.Target.File, Created: b.Written.Create,
	}
	target.Only = b.OnlyTarget
	for _, c := range b.Columns {
		if !c.Extra {
			target.Used = append(target.Used, c.Name)
		}
	}
	if b.plan.Target = target; b.Written.Evolve && !b.Target.View {
		b.plan.Evolve = &plan.Evolve{Pending: cmp.Or(b.Unevolved, b.Target.Table).Alters(b.Target.Table, target.Used)}
	}
}

// scope is what a text of that module is rendered for, at this point of the plan.
func (b *builder) scope(module *km.Module) helper.Scope {
	return helper.Scope{
		Mapping: b.Mapping, Module: module, Earlier: b.earlier, Window: b.window, ParentFlows: b.parentFlows, SiblingFlows: b.siblingFlows,
	}
}

// text renders a template, and reports its mistake.
func (b *builder) text(scope helper.Scope, template km.Text) string {
	text, err := b.engine.Render(scope, template, nil)
	b.addProblem(template.Pos, err)
	return text
}

func (b *builder) ok() bool {
	return !slices.ContainsFunc(b.problems, func(p km.Problem) bool { return !p.Warning })
}

func (b *builder) report(pos km.Pos, code, format string, args ...any) {
	b.addProblem(pos, km.Problem{Pos: pos, Code: code, Message: fmt.Sprintf(format, args...)})
}

// addProblem reports an error. One inside a built-in module can only have been caused by the mapping.
func (b *builder) addProblem(pos km.Pos, err error) {
	known := len(b.problems)
	b.problems.Add(pos, err)
	for i := known; i < len(b.problems); i++ {
		if p := &b.problems[i]; p.Embedded() || p.File == "" {
			p.Pos = b.node.Pos
		}
	}
}

// connect notes that the plan uses a connection, and returns its name.
func (b *builder) connect(c *km.Connection) string {
	b.plan.Connections[c.Name] = c.ForPlan(b.Project.Dir)
	return c.Name
}
