package resolve

import (
	"errors"
	"fmt"
	"slices"

	"km/internal/base/suggest"
	"km/km"
)

// Setting is what a mapping's meaning depends on, beside its own files.
type Setting struct {
	// InGroup is set where it shares a transaction with others, and SharesTarget where its work tables need names of their own.
	InGroup, SharesTarget bool
	// Late is set where it is staged inside that transaction, and InCircle where its target is in a circle of foreign keys.
	Late, InCircle bool
	// LaterParents lists the places of the parents that are loaded after it, to open such a circle.
	LaterParents []string
	// Scratch, if set, goes into the names of all work and error tables.
	Scratch string
	// Missing tells which targets do not exist yet. With Scratch, they become scratch tables too.
	Missing func(km.TableRef) bool
	// Maker finds the mapping that will make or evolve a source.
	Maker func(reader *km.Mapping, source km.TableRef) *km.Mapping
	// Declared, if set, takes the place of what the modules declare.
	Declared *Declared
	// Render renders a module's text for the mapping as far as it is resolved.
	Render func(m *Mapping, module *km.Module, text km.Text, dot any) (string, error)
}

// resolver is a Mapping in the making.
type resolver struct {
	Mapping
	setting  Setting
	problems km.Problems
	readers  []*km.Mapping // those that are waiting to learn what its target will be
}

// Resolve returns nil, with the problems, for a mapping that has mistakes.
func Resolve(project *km.Project, written *km.Mapping, setting Setting) (*Mapping, km.Problems) {
	m := &resolver{Mapping: Mapping{Written: written, Project: project, Late: setting.Late}, setting: setting, problems: slices.Clone(written.Problems)}
	stages := []func(){m.findTablesAndModules, m.mapColumns, m.chooseRoute, m.openCircle, m.renderFills, m.chooseDirect}
	if written.Procedure != nil {
		stages = []func(){m.resolveProcedure}
	}
	for _, stage := range stages {
		if m.ok() {
			stage()
		}
	}
	if !m.ok() {
		return nil, m.problems
	}
	return &m.Mapping, m.problems
}

func (m *resolver) findTablesAndModules() {
	target := m.Written.TargetRef
	m.Connection, m.Dialect = target.Connection, target.Connection.Dialect
	m.loadModules()
	m.resolveSources()
	if !m.Written.Create || m.Project.Knows(target) {
		if m.Target = m.findModel(target, m.Written.Target.Pos); m.ok() && m.Written.Evolve {
			m.evolveTarget()
		}
	} else if m.ok() {
		m.Target = m.designTarget()
	}
	m.leaveHeirs()
}

func (m *resolver) mapColumns() {
	m.resolveColumns()
	m.resolveKey()
	m.reloadIfKeyless()
	m.planLoads()
	m.SourceKey = m.uniqueInSource()
	if m.Written.Scoped() {
		scope := m.parseTarget(m.Written.Scope)
		m.Scope = scope.respelled(m.Dialect, true).enclosed()
		beyondKey := slices.DeleteFunc(scope.references, func(r reference) bool { return slices.Contains(m.Key, r.column.Name) })
		m.ScopeFollowsSource = len(beyondKey) > 0 && !slices.ContainsFunc(beyondKey, func(r reference) bool {
			c := m.Column(r.column.Name)
			return c == nil || !c.Compare || !c.Update
		})
	}
}

func (m *resolver) chooseRoute() {
	m.checkColumns()
	m.checkCreated()
	m.readDeclarations()
	m.resolveWatermark()
	m.chooseLKM()
	m.nameWorkTables()
}

func (m *resolver) renderFills() {
	for _, c := range m.Columns {
		if c.fill != nil {
			c.SQL, c.UpdateSQL = m.render(m.IKM, c.fill.Insert, c.Quoted), m.render(m.IKM, c.fill.Update, c.Quoted)
		}
	}
}

func (m *resolver) render(module *km.Module, text km.Text, dot any) string {
	rendered, err := m.setting.Render(&m.Mapping, module, text, dot)
	m.problems.Add(text.Pos, err)
	return rendered
}

func (m *resolver) ok() bool {
	return !slices.ContainsFunc(m.problems, func(p km.Problem) bool { return !p.Warning })
}

func (m *resolver) report(pos km.Pos, code, format string, args ...any) {
	m.problems = append(m.problems, km.Problem{Pos: pos, Code: code, Message: fmt.Sprintf(format, args...)})
}

func (m *resolver) warn(pos km.Pos, code, format string, args ...any) {
	m.report(pos, code, format, args...)
	m.problems[len(m.problems)-1].Warning = true
}

func (m *resolver) findModel(ref km.TableRef, pos km.Pos) *km.Model {
	model, err := m.Project.Model(ref)
	if errors.Is(err, km.ErrNoModel) {
		m.report(pos, km.CodeNoModel, "%s", err)
	} else {
		m.problems.Add(pos, err)
	}
	return model
}

// targetColumn is Column, and reports that there is none.
func (m *resolver) targetColumn(name km.Text) *Column {
	if c := m.Column(name.Value); c != nil {
		return c
	}
	m.problems.Addf(name.Pos, "%s has no column %q%s", m.Written.TargetRef, name, suggest.Hint(name.Value, m.Target.ColumnNames()))
	return nil
}
