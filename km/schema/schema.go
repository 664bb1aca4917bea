// Package schema describes tables, whether they come from a model file or from
// a database's dictionary. Names are spelled as the dictionary stores them.
package schema

import (
	"slices"
	"strings"

	"km/km/dialect"
)

// Name is a table's name. An empty Schema means the login's own.
type Name struct {
	Schema string `json:"schema,omitempty"`
	Table  string `json:"table"`
}

func (n Name) String() string {
	if n.Schema == "" {
		return n.Table
	}
	return n.Schema + "." + n.Table
}

// SQL spells the name for a database.
func (n Name) SQL(d dialect.Dialect) string { return d.Qualify(n.Schema, n.Table) }

// MayBe reports whether two names can mean one table. Either may be typed in any case, and without its schema.
func (n Name) MayBe(other Name) bool {
	return n.Table != "" && strings.EqualFold(n.Table, other.Table) &&
		(n.Schema == "" || other.Schema == "" || strings.EqualFold(n.Schema, other.Schema))
}

// Among reports whether the name may be one of some others.
func (n Name) Among(others []Name) bool { return slices.ContainsFunc(others, n.MayBe) }

// Table is a table or a view.
type Table struct {
	Name
	View        bool
	Columns     []Column
	PrimaryKey  Key // no columns where there is none
	UniqueKeys  []Key
	ForeignKeys []ForeignKey
	Checks      []Check
	// ReferencedBy lists the foreign keys that point here, from any schema and
	// from the table itself. Only a dictionary fills it.
	ReferencedBy []ForeignKey
	// Partitions lists the tables whose rows are part of this table's: its partitions
	// at every depth, and tables that inherit from it. Only a dictionary fills it.
	Partitions []Name
	// Intercepted is set where a trigger, a rule or a policy, also of a partition, may
	// change or swallow what a statement writes. Only a dictionary fills it.
	Intercepted bool
	// Heirs lists those of Partitions that inherit from the table, and so are tables in their own right.
	Heirs []Name
	// Routes is set where the table has heirs, and a trigger or a rule that diverts inserts, as partitioning was once done.
	Routes bool
	// Reads lists the other tables and views whose rows show in this one: all that a view selects from at any
	// depth, their partitions and its own, and the tables that any of them is a partition of.
	Reads []Name
	// Virtual is set for a virtual table of SQLite, and Shadow for one in which that keeps its data. Only a dictionary fills them.
	Virtual, Shadow bool
}

// Identity says whether the database numbers a column itself.
type Identity string

// The kinds of identity column.
const (
	NoIdentity        Identity = ""
	IdentityByDefault Identity = "BY DEFAULT"
	IdentityAlways    Identity = "ALWAYS"
)

// Column is one column of a table.
type Column struct {
	Name      string
	Type      dialect.Type
	NotNull   bool
	Default   string // an SQL expression
	Generated string // the expression of a virtual or stored generated column
	Identity  Identity
	// Collation is set only where it makes different bytes compare equal, as NOCASE does.
	Collation string
	// SortsBy is any collation but the database's own, as SQL, and InDomain is set where Type is only the base
	// of the column's type. A change of type would lose them. Only a dictionary fills them.
	SortsBy  string
	InDomain bool
}

// Key is a primary or unique key.
type Key struct {
	Name    string
	Columns []string
	// Unproven is set where older rows may break the key, as after Oracle's NOVALIDATE. Only a dictionary fills it.
	Unproven bool
}

// DeleteRule says what happens to child rows when their parent is deleted.
type DeleteRule string

// The rules of a foreign key.
const (
	Restrict   DeleteRule = "" // also NO ACTION
	Cascade    DeleteRule = "cascade"
	SetNull    DeleteRule = "set null"
	SetDefault DeleteRule = "set default"
)

// ForeignKey ties columns of a child table to a key of its parent.
type ForeignKey struct {
	Name          string
	Child         Name
	Columns       []string
	Parent        Name
	ParentColumns []string
	OnDelete      DeleteRule
	Deferrable    bool // its check can wait until the commit
	// Unchecked is set where km cannot restate the database's rule, so that the key only orders the loads.
	Unchecked bool

	// Only a dictionary fills the rest.
	OnUpdate    DeleteRule
	Defaults    []string // of Columns, where a rule is SetDefault; "" for NULL
	ChildWholes []Name   // the tables that Child is a partition of
}

// Check is a condition that is not false for any row.
type Check struct {
	Name      string
	Condition string
}

// Find returns the item whose name matches exactly, or else the only one that
// matches ignoring case.
func Find[T any](items []T, name string, nameOf func(T) string) (int, bool) {
	if i := slices.IndexFunc(items, func(item T) bool { return nameOf(item) == name }); i >= 0 {
		return i, true
	}
	found, matches := -1, 0
	for i, item := range items {
		if strings.EqualFold(nameOf(item), name) {
			found, matches = i, matches+1
		}
	}
	return found, matches == 1
}

// Column returns the column of that name, or nil.
func (t *Table) Column(name string) *Column {
	for i := range t.Columns {
		if t.Columns[i].Name == name {
			return &t.Columns[i]
		}
	}
	if i, ok := Find(t.Columns, name, func(c Column) string { return c.Name }); ok {
		return &t.Columns[i]
	}
	return nil
}

// ColumnNames lists the columns' names in order.
func (t *Table) ColumnNames() []string {
	names := make([]string, len(t.Columns))
	for i := range t.Columns {
		names[i] = t.Columns[i].Name
	}
	return names
}

// Keys lists the primary key, where there is one, and the unique keys.
func (t *Table) Keys() []Key {
	if len(t.PrimaryKey.Columns) == 0 {
		return t.UniqueKeys
	}
	return append([]Key{t.PrimaryKey}, t.UniqueKeys...)
}

// IsUnique reports whether some key guarantees that no two rows agree in these columns.
func (t *Table) IsUnique(columns []string) bool {
	return slices.ContainsFunc(t.Keys(), func(key Key) bool {
		return !key.Unproven && !slices.ContainsFunc(key.Columns, func(c string) bool { return !slices.Contains(columns, c) })
	})
}

// IsUniqueAsRead is IsUnique for a query, which also returns the rows of the table's heirs unless it says ONLY.
func (t *Table) IsUniqueAsRead(columns []string, only bool) bool {
	return t.IsUnique(columns) && (only || len(t.Heirs) == 0)
}

// Watches reports whether a change of a column may reach beyond the table's own row.
func (t *Table) Watches(column string) bool {
	return t.View || t.Intercepted ||
		slices.ContainsFunc(t.ReferencedBy, func(key ForeignKey) bool { return slices.Contains(key.ParentColumns, column) })
}
