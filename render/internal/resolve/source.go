package resolve

import (
	"slices"

	"km/internal/base/sqlscan"
	"km/km"
	"km/km/dialect"
	"km/km/schema"
)

// Source is one table, view or query of a mapping.
type Source struct {
	Alias      string // its name in SQL
	Connection *km.Connection
	Table      *schema.Table
	Model      *km.Model // nil for a query
	Query      string    // as rendered
	Used       []string  // the columns that the mapping reads
	Typed      bool      // a query whose model gives it types
	Evolves    bool      // an earlier mapping has yet to make it as Table says
	Only       bool      // its heirs' rows are left out

	name  string // what the mapping's expressions call it
	query string
	open  bool // a query with a *: it has whatever column is asked of it
	join  string
	on    expression
	load  *Load // the one that copies it before it is joined, if any
}

func (m *resolver) resolveSources() {
	for _, entry := range m.Written.Sources {
		written := entry.Value
		s := &Source{name: entry.Name, Connection: written.Ref.Connection, join: written.Join}
		if written.Query.Stated() {
			m.readQuery(s, entry)
		} else if s.Model = m.findSource(s, written.Ref, entry.Pos); s.Model != nil {
			s.Table = s.Model.Table
		}
		switch {
		case s.name != "":
			s.Alias = s.Connection.Dialect.Quote(s.Connection.Dialect.Fold(s.name))
		case s.Model != nil:
			s.name, s.Alias = s.Table.Table, s.Connection.Dialect.Quote(s.Table.Table)
		default:
			s.name, s.Alias = "Q", "Q"
		}
		m.Sources = append(m.Sources, s)
	}
	for i, entry := range m.Written.Sources {
		if entry.Value.On.Stated() && m.ok() {
			m.Sources[i].on = m.parseAmong(entry.Value.On, m.Sources[:i+1])
		}
	}
}

// findSource is findModel, but for a table that another mapping has yet to make or evolve it works out what that will be.
func (m *resolver) findSource(s *Source, ref km.TableRef, pos km.Pos) *km.Model {
	written, known := m.setting.Maker(m.Written, ref), m.Project.Knows(ref)
	if written == nil || slices.Contains(m.readers, written) || known && !written.Evolve || !known && !written.Create {
		return m.findModel(ref, pos)
	}
	maker := &resolver{Mapping: Mapping{Written: written, Project: m.Project}, setting: m.setting}
	maker.readers = append(slices.Clip(m.readers), m.Written)
	if maker.findTablesAndModules(); !maker.ok() && known {
		return m.findModel(ref, pos)
	} else if !maker.ok() {
		m.problems.Addf(pos, "%s does not exist yet, and mapping %s, which is to make it, has mistakes", ref, written.Name)
		return nil
	}
	s.Evolves = known
	return &km.Model{Table: maker.Target.Table, Ref: ref, File: maker.Target.File}
}

// readQuery takes the names of a query's columns from its text where that shows them, and their types from its model.
func (m *resolver) readQuery(s *Source, written km.Entry[km.Source]) {
	var statement *sqlscan.Statement
	var model *schema.Table
	var err error
	query, problems := written.Value.Query, &m.problems
	s.Table = &schema.Table{}
	if s.Query, err = RenderQuery(m.Project, m.Written, written.Value, m.setting); err == nil {
		statement, err = sqlscan.Parse(s.Connection.Dialect, s.Query)
	}
	if err == nil {
		model, err = m.Project.QueryModel(m.Written.Query(written))
	}
	if err != nil {
		problems.Add(query.Pos, err)
		return
	}
	writes := slices.ContainsFunc(statement.Parts(), func(part *sqlscan.Statement) bool {
		return part.Kind == sqlscan.Delete || part.Kind == sqlscan.Insert
	})
	if statement.Kind != sqlscan.Query || statement.Several() || writes {
		problems.Addf(query.Pos, "a source's query has to be one SELECT")
		return
	}
	s.query = statement.String()
	names, known := statement.ColumnNames()
	s.open, s.Typed = !known && model == nil, model != nil
	if !known && model != nil {
		s.Table.Columns = model.Columns
		return
	}
	for _, name := range names {
		if slices.Contains(s.Table.ColumnNames(), s.stored(name)) { // the database says so, if that matters
			continue
		}
		if c := s.add(s.stored(name)); model != nil && model.Column(c.Name) != nil {
			c.Type = model.Column(c.Name).Type
		}
	}
}

// needQueryModel reports that only a model could tell the type of a query's column.
func (m *resolver) needQueryModel(s *Source, what, purpose string) {
	m.report(m.Written.Pos, km.CodeNoQueryModel, "km has to know the type of the query's %s, %s; `km reverse %s` writes the query's model",
		what, purpose, s.Connection.Name)
}

func (s *Source) stored(name sqlscan.Token) string {
	if name.Kind == sqlscan.Word {
		return s.Connection.Dialect.Fold(name.Text)
	}
	return name.Name()
}

// add gives a query a column, whose type only its database knows.
func (s *Source) add(name string) *schema.Column {
	s.Table.Columns = append(s.Table.Columns, schema.Column{Name: name, Type: dialect.Type{Dialect: s.Connection.Dialect}})
	return &s.Table.Columns[len(s.Table.Columns)-1]
}

func (s *Source) findColumn(name sqlscan.Token) *schema.Column {
	column := s.Table.Column(name.Name())
	if column == nil && s.open {
		return s.add(s.stored(name))
	}
	return column
}

// relation is the source in a FROM clause, through a database link if one is given.
func (s *Source) relation(link string) string {
	if s.Model == nil {
		return "(\n" + s.query + "\n) " + s.Alias
	}
	if s.Only {
		return "only " + s.Table.SQL(s.Connection.Dialect) + " " + s.Alias
	}
	return s.Table.SQL(s.Connection.Dialect) + link + " " + s.Alias
}
