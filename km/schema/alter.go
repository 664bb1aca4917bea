package schema

import "km/km/dialect"

// Widened returns the type that lets the column take the values of another, if it needs one and can be changed to that.
func (c *Column) Widened(from dialect.Type) (dialect.Type, bool) {
	if c.InDomain || c.Generated != "" {
		return c.Type, false
	}
	return c.Type.Widened(from)
}

// Alter returns the statement that adds a column to the table or widens it, or "" where none is needed or none would do.
func (t *Table) Alter(want *Column) string {
	d, have := want.Type.Dialect, t.Column(want.Name)
	switch {
	case t.View || want.Generated != "":
		return ""
	case have == nil && want.Identity == NoIdentity:
		return d.AddColumn(t.SQL(d), d.Quote(want.Name), want.Type.Storable().Name)
	case have == nil:
		return ""
	}
	d = have.Type.Dialect
	wide, widens := have.Widened(want.Type)
	if !widens {
		return ""
	}
	if have.SortsBy != "" {
		wide.Name += " collate " + have.SortsBy
	}
	return d.WidenColumn(t.SQL(d), d.Quote(have.Name), wide.Name)
}

// Alters is Alter for some columns of a model of the table.
func (t *Table) Alters(model *Table, columns []string) (statements []string) {
	for _, name := range columns {
		if sql := t.Alter(model.Column(name)); sql != "" {
			statements = append(statements, sql)
		}
	}
	return statements
}
