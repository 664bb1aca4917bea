package resolve

import (
	"slices"
	"strings"

	"km/km"
	"km/km/dialect"
	"km/km/plan"
	"km/km/schema"
)

// designTarget makes up the model of a target that `create: true` is to make:
// the first source's columns in types that lose nothing, those that the mapping
// and the IKM add, and the key.
func (m *resolver) designTarget() *km.Model {
	name := schema.Name{Schema: m.Written.TargetRef.SchemaName(), Table: m.Written.NewTarget().Table}
	table := &schema.Table{Name: name, Columns: m.designColumns()}
	m.designKey(table)
	for i := range table.Columns {
		m.convertColumn(&table.Columns[i], table)
	}
	m.fitKey(table)
	return &km.Model{Table: table, Ref: m.Written.TargetRef}
}

// designColumns lists those columns, in the types that they come with.
func (m *resolver) designColumns() []schema.Column {
	first, d := m.Sources[0], m.Dialect
	table := &schema.Table{}
	if len(m.Written.GroupBy) == 0 {
		if first.open {
			m.needQueryModel(first, "columns behind its *", "to create or evolve the target")
		}
		for _, c := range first.Table.Columns {
			rule := m.Written.Columns.Get(c.Name)
			if (rule == nil || !rule.Skip) && (rule != nil || !m.becomesStart(c.Name)) {
				notNull := c.NotNull && rule == nil && !slices.ContainsFunc(m.Sources, keepsRight)
				name := km.Respell(c.Name, first.Connection.Dialect, d)
				table.Columns = append(table.Columns, schema.Column{Name: name, Type: c.Type, NotNull: notNull})
			}
		}
	}
	put := func(name string, t dialect.Type) {
		if table.Column(km.Unquote(name)) == nil {
			table.Columns = append(table.Columns, schema.Column{Name: m.newName(km.Unquote(name), name)})
		}
		if t.Kind != dialect.Unknown {
			table.Column(km.Unquote(name)).Type = t
		}
	}
	for _, entry := range m.Written.Columns {
		if !entry.Value.Skip {
			put(entry.Name, m.typeOfRule(entry.Value))
		}
	}
	for _, fill := range m.IKM.Fills {
		if option := m.Options[m.IKM].Get(fill.Option); option != nil && option.Value != "" {
			put(option.Value, map[string]dialect.Type{"text": {Kind: dialect.Text, Length: 30}, "time": runTimeType}[fill.Type])
		}
	}
	return table.Columns
}

// becomesStart reports whether a source column is the effective date. As a column of its own, it would make each row a new version.
func (m *resolver) becomesStart(column string) bool {
	return slices.ContainsFunc(m.Written.Columns, func(entry km.Entry[km.ColumnRule]) bool {
		parts := km.SplitName(entry.Value.Expr.Value)
		return entry.Value.SCD == "start" && strings.EqualFold(km.Unquote(parts[len(parts)-1]), column)
	})
}

var runTimeType = dialect.Type{Kind: dialect.Timestamp, Scale: 6}

// newName spells a name that no dictionary has yet: as if unquoted, unless it was typed in quotes.
func (m *resolver) newName(name, typed string) string {
	if km.IsQuoted(typed) {
		return name
	}
	return m.Dialect.Fold(name)
}

func (m *resolver) typeOfRule(rule km.ColumnRule) dialect.Type {
	integer := dialect.Type{Kind: dialect.Integer, Precision: 64}
	switch {
	case rule.Type.Stated():
		t, err := m.Dialect.ParseType(rule.Type.Value)
		m.problems.Add(rule.Type.Pos, err)
		return t
	case rule.SCD == "start", rule.SCD == "end":
		return runTimeType
	case rule.SCD == "current":
		return integer
	case !rule.Expr.Stated():
		return dialect.Type{}
	}
	value := m.parse(rule.Expr)
	if r, plain := value.plain(); plain {
		return r.column.Type
	}
	switch code := value.code(); {
	case len(code) == 1 && plan.IsNextValue(code[0].Name()):
		return integer
	case len(code) == 1 && isRunValue(code[0]) && code[0].Name() == plan.RunTime:
		return runTimeType
	}
	return dialect.Type{}
}

func (m *resolver) designKey(table *schema.Table) {
	names := km.Strings(m.Written.Key)
	if len(names) == 0 && len(m.Written.GroupBy) == 0 {
		names = slices.Clone(m.Sources[0].Table.PrimaryKey.Columns)
	}
	for _, entry := range m.Written.Columns {
		if entry.Value.SCD == "start" && len(names) > 0 { // a key has many versions, and the source may tell its own apart by that date
			isDate := func(name string) bool { return strings.EqualFold(name, entry.Name) || m.becomesStart(name) }
			names = append(slices.DeleteFunc(names, isDate), entry.Name)
		}
	}
	for _, name := range names {
		if c := table.Column(km.Unquote(name)); c != nil {
			c.NotNull = true
			table.PrimaryKey.Columns = append(table.PrimaryKey.Columns, c.Name)
		}
	}
	if len(table.PrimaryKey.Columns) < len(names) { // a part of a key is no key
		table.PrimaryKey.Columns = nil
	}
}

// fitKey leaves alone the types that the mapping states.
func (m *resolver) fitKey(table *schema.Table) {
	var free []*dialect.Type
	var stated []dialect.Type
	for _, name := range table.PrimaryKey.Columns {
		if c, rule := table.Column(name), m.Written.Columns.Get(name); rule != nil && rule.Type.Stated() {
			stated = append(stated, c.Type)
		} else {
			free = append(free, &c.Type)
		}
	}
	m.Dialect.FitKey(free, stated)
}

func hasNoType(c schema.Column) bool { return c.Type.Kind == dialect.Unknown }

func (m *resolver) convertColumn(c *schema.Column, table *schema.Table) {
	if c.Type.Kind == dialect.Unknown {
		if value, found := m.sameName(&Column{Column: c, pos: m.Written.Target.Pos}); found {
			c.Type = value.references[0].column.Type
		}
	}
	isRemote := func(s *Source) bool { return !s.Connection.SameServer(m.Connection) }
	if rule := m.Written.Columns.Get(c.Name); rule == nil || !rule.Type.Stated() {
		if c.Type = c.Type.Unlimited(); slices.ContainsFunc(m.Sources, isRemote) {
			c.Type = c.Type.Portable()
		}
	}
	inQuery := slices.IndexFunc(m.Sources, func(s *Source) bool { return s.Model == nil && slices.ContainsFunc(s.Table.Columns, hasNoType) })
	switch {
	case c.Type.Kind == dialect.Unknown && inQuery >= 0:
		m.needQueryModel(m.Sources[inQuery], "column "+c.Name, "to create or evolve the target")
	case c.Type.Kind == dialect.Unknown:
		m.problems.Addf(m.Written.Target.Pos, "km cannot tell the type of the new column %s; state it under columns, as %[1]s: {type: …}",
			c.Name)
	case m.Dialect.IsSystemColumn(c.Name):
		m.problems.Addf(m.Written.Target.Pos, "%s keeps the name %s for a column of its own; "+
			"map it to another name, and say %[2]s: {skip: true}", m.Dialect, c.Name)
	case len(c.Name) > m.Connection.NameLimit:
		m.problems.Addf(m.Written.Target.Pos, "the name of column %s is longer than the target's limit of %d bytes; see name_limit",
			c.Name, m.Connection.NameLimit)
	case slices.Contains(table.PrimaryKey.Columns, c.Name):
		c.Type = m.Dialect.ConvertKey(c.Type)
	default:
		c.Type = m.Dialect.Convert(c.Type)
	}
}
