// Package helper holds what templates can call: helpers, tags and selectors.
package helper

import (
	"cmp"
	"text/template"

	"km/internal/base/sqlscan"
	"km/km"
	"km/km/plan"
	"km/km/schema"
	"km/render/internal/resolve"
	"km/render/internal/templating"
)

// Scope is what one text is rendered for.
type Scope struct {
	*resolve.Mapping
	Module   *km.Module
	Load     *resolve.Load // in an LKM
	Static   bool          // in a CKM: the target is checked, not the flow table
	Rule     *resolve.Rule // in a step with for_each
	OnSource bool          // in source_sql, where names are spelled for the source
	// Elsewhere, if set, is the connection that the text is for, in place of the target's or the source's.
	Elsewhere *km.Connection
	Earlier   Earlier
	// Known is the circumstances that this form of a step is for, and Window what it adds to the filter of a load.
	Known  plan.Circumstances
	Window Window
	// ParentFlows lists the flow tables whose rows reach a foreign key's parent in this transaction.
	ParentFlows func(*schema.ForeignKey) []ParentFlow
	// SiblingFlows lists the flow tables of the other mappings that feed the target by scope in this transaction.
	SiblingFlows func() []string

	engine *Engine
}

// Window is a condition on the rows of one load.
type Window struct {
	Load      *resolve.Load
	Condition string
}

// Earlier is what the steps that were rendered before this one do.
type Earlier struct {
	LoadHasMisfits, FlowHasMisfits bool            // the table has rows with KM_REASON and KM_VALUE
	CopiesWithMisfits              []*resolve.Load // and so have these copies for a join
	FlowHasFlags                   bool            // the flow table has IND_UPDATE
	DeletesFirst                   bool            // deletes are the first write of the apply phase
	DeletesFree, UpdatesFree       bool            // other rows can take the unique values that a D row, or a U row, had
	Deletes                        bool            // rows that the source lacks leave the target, or are marked
	KeepsRejects                   bool            // the error table is there before the load, and keeps the errors of rows that are not staged
	WantsVanished                  bool            // a step of the IKM reads the keys that only the target has
}

// ParentFlow is a flow table whose rows reach a foreign key's parent in the same transaction.
type ParentFlow struct {
	Table   string
	Own     bool // the table refers to itself
	Deletes bool // its D rows leave the parent
	Reloads bool // no other row stays in the parent
}

func (s *Scope) currentLoad() *resolve.Load { return cmp.Or(s.Load, s.Loads[0]) }

// Engine renders texts. One goroutine uses it at a time.
type Engine struct {
	// Tokens is for scanning the texts of one mapping.
	Tokens sqlscan.Buffer
	// Included is what the text that was rendered last has included.
	Included Included

	templates *templating.Set
	functions template.FuncMap
	// current is what the helpers read: text/template binds them once, and not for each text.
	current   Scope
	patterns  map[string][]patternPart
	selectors map[string]selector

	namedWorkTable bool // a helper has named a table beside the target
}

// Included tells of the fragments that a text has included, at any depth.
type Included struct {
	SourceQuery bool
	FromProject bool          // one was written in the project's own files
	Tables      []km.TableRef // those that the helper of that name has spelled
	// Asked is the circumstances under which the text might be another.
	Asked plan.Circumstances
}

// NewEngine returns an Engine that has parsed nothing yet.
func NewEngine() *Engine {
	e := &Engine{functions: template.FuncMap{}, patterns: map[string][]patternPart{}, selectors: map[string]selector{}}
	for _, h := range e.current.helpers() {
		e.functions[h.name] = h.function
	}
	e.templates = templating.NewSet(e.functions)
	e.templates.Admit = e.admit
	return e
}

// Templates returns what the engine has parsed.
func (e *Engine) Templates() *templating.Set { return e.templates }

// enter makes a scope the current one, until leave is called.
func (e *Engine) enter(scope Scope) (leave func()) {
	outer := e.current
	if outer.engine == nil {
		e.Included = Included{}
	}
	e.current, e.current.engine = scope, e
	return func() { e.current = outer }
}

// Render renders a text.
func (e *Engine) Render(scope Scope, text km.Text, dot any) (string, error) {
	defer e.enter(scope)()
	return e.templates.Render(text, dot)
}

// RenderSource renders a source_sql, and reports whether it is for the target's server after all, since only that has its tables.
func (e *Engine) RenderSource(scope Scope, text km.Text) (sql string, besideTarget bool, err error) {
	scope.OnSource, e.namedWorkTable = true, false
	if sql, err = e.Render(scope, text, nil); !e.namedWorkTable || scope.Load != nil {
		return sql, false, err
	}
	scope.OnSource = false
	sql, err = e.Render(scope, text, nil)
	return sql, true, err
}

// Include renders a fragment.
func (e *Engine) Include(scope Scope, name string, args ...any) (string, error) {
	defer e.enter(scope)()
	return e.current.include(name, args...)
}
