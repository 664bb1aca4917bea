package km

import (
	"slices"

	"km/internal/base/sqlscan"
	"km/km/schema"
)

// Uses is the tables and views that a mapping or a procedure names. Not all of them need exist.
type Uses struct {
	Reads, Writes []TableRef
	// Of Writes, Fills holds those that get new rows, Resets those that are emptied or created,
	// Drains those that are read and then emptied, and Thins those that lose some rows.
	Fills, Resets, Drains, Thins []TableRef
	// Spelled holds those that {{table}} has spelled.
	Spelled []TableRef
}

// Among reports whether a list has the table.
func (r TableRef) Among(refs []TableRef) bool {
	return slices.ContainsFunc(refs, func(other TableRef) bool { return other.Place() == r.Place() })
}

// NamedIn lists the tables and views that SQL for the connection takes rows from.
func (c *Connection) NamedIn(sql string) []TableRef { return c.Refs(sqlscan.Reads(c.Dialect, sql)) }

// Refs is Ref for the names in some SQL.
func (c *Connection) Refs(names []schema.Name) (refs []TableRef) {
	for _, name := range names {
		if !c.Dialect.HasSchemas() {
			name.Schema = ""
		}
		refs = append(refs, c.Ref(name))
	}
	return refs
}

// UsesOf lists a mapping's tables, apart from those inside its queries. An expression may run on any
// of the mapping's connections, so its tables are listed for each.
func (p *Project) UsesOf(m *Mapping) Uses {
	uses := Uses{Writes: []TableRef{m.TargetRef}, Fills: []TableRef{m.TargetRef}}
	add := func(text Text, connections ...*Connection) {
		sql, tables, _ := p.ExpandTables(text.Value) // its mistakes are reported where it is rendered
		for _, table := range tables {
			uses.Spelled = append(uses.Spelled, table.Value)
		}
		for _, c := range connections {
			uses.Reads = append(uses.Reads, c.NamedIn(sql)...)
		}
	}
	connections := []*Connection{m.TargetRef.Connection}
	expressions := append([]Text{m.Filter, m.Having, m.Dedupe}, m.GroupBy...)
	for _, entry := range m.Sources {
		source := entry.Value
		if source.Ref.Table != "" {
			uses.Reads = append(uses.Reads, source.Ref)
		}
		if expressions = append(expressions, source.On); !slices.Contains(connections, source.Ref.Connection) {
			connections = append(connections, source.Ref.Connection)
		}
	}
	for _, entry := range m.Columns {
		expressions = append(expressions, entry.Value.Expr)
	}
	for _, expression := range expressions {
		add(expression, connections...)
	}
	add(m.Scope, m.TargetRef.Connection)
	for _, check := range m.Checks {
		add(check.Value, m.TargetRef.Connection)
	}
	return uses
}

// Database is equal for two connections that surely lead to the same tables.
func (p *Project) Database(c *Connection) string { return c.Dialect.Identity(c.URL, p.Dir) }

// NoteReads tells the project how a dictionary spells a table or view, and what that reads, without making it a model.
// It may not run beside any other method.
func (p *Project) NoteReads(c *Connection, live *schema.Table, ownSchema string) {
	if p.models.reads == nil {
		p.models.reads, p.models.spelled = map[string][]schema.Name{}, map[string]string{}
	}
	table := c.localize(live, ownSchema)
	p.models.reads[c.Ref(table.Name).Place()], p.models.spelled[c.Ref(table.Name).Place()] = table.Reads, table.Table
	p.models.reads[c.Ref(live.Name).Place()] = table.Reads // SQL may spell out the login's schema
}

// Behind lists the tables whose rows show in a view or a partitioned table, as the dictionary or else the model has them.
func (p *Project) Behind(ref TableRef) []TableRef {
	names, noted := p.models.reads[ref.Place()]
	if model := p.usableModel(ref); !noted && model != nil {
		names = model.Reads
	}
	refs := make([]TableRef, len(names))
	for i, name := range names {
		refs[i] = ref.Connection.Ref(name)
	}
	return refs
}
