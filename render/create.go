package render

import (
	"slices"

	"km/km"
	"km/km/dialect"
	"km/km/plan"
	"km/km/schema"
)

// designTarget makes up the model of a target that `create: true` is to make:
// the first source's columns in types that lose nothing, those that the mapping
// and the IKM add, and the key.
func (f *flow) designTarget() *km.Model {
	first, d := f.sources[0], f.dialect
	name := schema.Name{Schema: f.TargetRef.SchemaName(), Table: f.newName(f.TargetRef.Table, f.Target.Value)}
	table := &schema.Table{Name: name}
	if len(f.GroupBy) == 0 {
		for _, c := range first.table.Columns {
			rule := f.Columns.Get(c.Name)
			if rule == nil || !rule.Skip {
				notNull := c.NotNull && rule == nil && !slices.ContainsFunc(f.sources, keepsRight)
				table.Columns = append(table.Columns, schema.Column{Name: km.Respell(c.Name, first.conn.Dialect, d), Type: c.Type, NotNull: notNull})
			}
		}
	}
	put := func(name string, t dialect.Type) {
		if table.Column(unquote(name)) == nil {
			table.Columns = append(table.Columns, schema.Column{Name: f.newName(unquote(name), name)})
		}
		if t.Kind != dialect.Unknown {
			table.Column(unquote(name)).Type = t
		}
	}
	for _, entry := range f.Columns {
		if !entry.Value.Skip {
			put(entry.Name, f.typeOfRule(entry.Value))
		}
	}
	for _, fill := range f.ikm.Fills {
		if option := f.options[f.ikm].Get(fill.Option); option != nil && option.Value != "" {
			put(option.Value, map[string]dialect.Type{"text": {Kind: dialect.Text, Length: 30}, "time": runTimeType}[fill.Type])
		}
	}
	f.designKey(table)
	for i := range table.Columns {
		f.convertColumn(&table.Columns[i], table)
	}
	return &km.Model{Table: table, Ref: f.TargetRef}
}

var runTimeType = dialect.Type{Kind: dialect.Timestamp, Scale: 6}

// newName spells a name that no dictionary has yet: as if unquoted, unless it was typed in quotes.
func (f *flow) newName(name, typed string) string {
	if typed[len(typed)-1] == '"' || km.IsPattern(typed) {
		return name
	}
	return f.dialect.Fold(name)
}

func (f *flow) typeOfRule(rule km.ColumnRule) dialect.Type {
	integer := dialect.Type{Kind: dialect.Integer, Precision: 64}
	switch {
	case rule.Type.Stated():
		t, err := f.dialect.ParseType(rule.Type.Value)
		f.problems.Add(rule.Type.Pos, err)
		return t
	case rule.SCD == "start", rule.SCD == "end":
		return runTimeType
	case rule.SCD == "current":
		return integer
	case !rule.Expr.Stated():
		return dialect.Type{}
	}
	value := f.parse(rule.Expr)
	if r, plain := value.plain(); plain {
		return r.column.Type
	}
	switch code := value.code(); {
	case len(code) == 1 && isNextValue(code[0].Name()):
		return integer
	case len(code) == 1 && isRunValue(code[0]) && code[0].Name() == plan.RunTime:
		return runTimeType
	}
	return dialect.Type{}
}

func (f *flow) designKey(table *schema.Table) {
	names := km.Strings(f.Key)
	if len(names) == 0 && len(f.GroupBy) == 0 {
		names = slices.Clone(f.sources[0].table.PrimaryKey.Columns)
	}
	for _, entry := range f.Columns {
		if entry.Value.SCD == "start" && len(names) > 0 { // a key has many versions
			names = append(names, entry.Name)
		}
	}
	for _, name := range names {
		if c := table.Column(unquote(name)); c != nil {
			c.NotNull = true
			table.PrimaryKey.Columns = append(table.PrimaryKey.Columns, c.Name)
		}
	}
	if len(table.PrimaryKey.Columns) < len(names) { // a part of a key is no key
		table.PrimaryKey.Columns = nil
	}
}

func (f *flow) convertColumn(c *schema.Column, table *schema.Table) {
	if c.Type.Kind == dialect.Unknown {
		if value, found := f.sameName(&column{Column: c, pos: f.Target.Pos}); found {
			c.Type = value.references[0].column.Type
		}
	}
	isRemote := func(s *source) bool { return !s.conn.SameServer(f.home) }
	if rule := f.Columns.Get(c.Name); (rule == nil || !rule.Type.Stated()) && slices.ContainsFunc(f.sources, isRemote) {
		c.Type = c.Type.Portable()
	}
	switch {
	case c.Type.Kind == dialect.Unknown:
		f.problems.Addf(f.Target.Pos, "create: true cannot tell the type of column %s; state it under columns, as %[1]s: {type: …}", c.Name)
	case f.dialect.IsSystemColumn(c.Name):
		f.problems.Addf(f.Target.Pos, "%s keeps the name %s for a column of its own; map it to another name, and say %[2]s: {skip: true}", f.dialect, c.Name)
	case len(c.Name) > f.home.NameLimit:
		f.problems.Addf(f.Target.Pos, "the name of column %s is longer than the target's limit of %d bytes; see name_limit", c.Name, f.home.NameLimit)
	case slices.Contains(table.PrimaryKey.Columns, c.Name):
		c.Type = f.dialect.ConvertKey(c.Type)
	default:
		c.Type = f.dialect.Convert(c.Type)
	}
}
