package resolve

import (
	"cmp"
	"slices"
	"strings"

	"km/km"
	"km/km/dialect"
	"km/km/schema"
)

// evolveTarget takes the target to have the source's new columns, and types that hold the source's values. The run makes it so.
func (m *resolver) evolveTarget() {
	if m.Target.View {
		return
	}
	table, evolved := *m.Target.Table, *m.Target
	table.Columns = slices.Clone(table.Columns)
	for i := range table.Columns {
		m.widen(&table.Columns[i])
	}
	m.Unevolved, evolved.Table, m.Target = m.Target.Table, &table, &evolved
	read := m.readByExpressions()
	for _, c := range m.designColumns() {
		isIt := func(r reference) bool { return r.source == m.Sources[0] && strings.EqualFold(r.column.Name, c.Name) }
		isListed := m.Written.Columns.Get(c.Name) != nil
		if table.Column(c.Name) == nil && (isListed || !slices.ContainsFunc(read, isIt)) {
			c.NotNull = false // the rows that are there have no value
			m.convertColumn(&c, &table)
			table.Columns = append(table.Columns, c)
		}
	}
}

// readByExpressions lists the source columns that reach the target under another name.
func (m *resolver) readByExpressions() (read []reference) {
	for _, entry := range m.Written.Columns {
		if entry.Value.Expr.Stated() {
			read = append(read, m.parse(entry.Value.Expr).references...)
		}
	}
	return read
}

// widen follows the column's stated type, or else the source column that it takes as it is.
func (m *resolver) widen(c *schema.Column) {
	var from dialect.Type
	switch rule := cmp.Or(m.Written.Columns.Get(c.Name), &km.ColumnRule{}); {
	case rule.Skip, slices.Contains([]string{"start", "end", "current"}, rule.SCD):
	case rule.Type.Stated():
		from = m.typeOfRule(*rule)
	case rule.Expr.Stated():
		if r, plain := m.parse(rule.Expr).plain(); plain {
			from = r.column.Type
		}
	case !m.Sources[0].open:
		if value, found := m.sameName(&Column{Column: c, pos: m.Written.Target.Pos}); found {
			from = value.references[0].column.Type
		}
	}
	c.Type, _ = c.Widened(from)
}
