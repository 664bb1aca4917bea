package resolve

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"km/internal/base/sqlscan"
	"km/km"
	"km/km/dialect"
	"km/km/plan"
	"km/km/schema"
)

// Column is a column of the target or of a work table, with how it is filled.
type Column struct {
	*schema.Column
	Position int // from 1
	Rule     km.ColumnRule

	Mapped, OnTarget             bool
	Key, Insert, Update, Compare bool
	Draws                        bool // takes a number from a sequence
	Extra                        bool // is no column of the target, and only carries a source's value to an expression there
	Decides                      bool // in a copy for a join: its value decides which rows there are, or what others hold
	Circular                     bool // refers to a parent that is loaded afterwards, and is written only then

	SQL        string // as the source, or for OnTarget the target, computes it
	UpdateSQL  string // for OnTarget
	SourceType dialect.Type
	Quoted     string // its name in the target's SQL
	Alias      string // its name in a source query, and as a bind
	Parent     string // in a foreign key, the column that it refers to

	pos   km.Pos
	fill  *km.Fill    // set where the IKM fills it
	value expression  // as the mapping states it
	reads []reference // of those in value, the sources' columns
}

func (m *resolver) resolveColumns() {
	columns := make([]Column, len(m.Target.Columns))
	for i := range columns {
		c := &columns[i]
		*c = Column{Column: &m.Target.Columns[i], Position: i + 1, pos: m.Written.Target.Pos, Quoted: m.Dialect.Quote(m.Target.Columns[i].Name)}
		if plan.IsOwnColumn(c.Name) {
			m.problems.Addf(m.modelPos(c), "the target's column %s has a name that km uses in its work tables; "+
				"rename it, or load a view that does", c.Name)
		}
		m.AllColumns = append(m.AllColumns, c)
	}
	listed := map[*Column]bool{}
	for _, entry := range m.Written.Columns {
		if entry.Value.Skip && (m.Written.Create || m.Written.Evolve) && m.Column(entry.Name) == nil && m.isInSource(entry.Name) {
			continue // it keeps a column of the source out of the target
		}
		if c := m.targetColumn(km.Text{Value: entry.Name, Pos: entry.Pos}); listed[c] {
			m.problems.Addf(entry.Pos, "column %s is listed twice", c.Name)
		} else if c != nil {
			c.Rule, c.pos, listed[c] = entry.Value, entry.Pos, true
		}
	}
	m.assignFills()
	for _, c := range m.AllColumns {
		if m.resolveColumn(c, listed[c]); c.Mapped {
			m.Columns = append(m.Columns, c)
		}
	}
	if m.ok() && !slices.ContainsFunc(m.Columns, func(c *Column) bool { return !c.OnTarget }) {
		m.problems.Addf(m.Written.Target.Pos, "no column of %s has the name of a source column; say where each comes from under columns",
			m.Written.TargetRef)
	}
	for _, c := range m.Columns {
		if c.OnTarget && c.fill == nil {
			c.SQL = m.onTarget(c)
			c.UpdateSQL = c.SQL
		}
	}
}

// IsEffectiveDate reports whether the source says from when each version of a row holds, and this is that column.
func (c *Column) IsEffectiveDate() bool { return c.Rule.SCD == "start" && c.Mapped && !c.OnTarget }

// stages reports whether the column is staged with nothing but a source's column.
func (c *Column) stages(r reference) bool {
	own, plain := c.value.plain()
	return plain && !c.OnTarget && own.source == r.source && own.column.Name == r.column.Name
}

func (m *resolver) isInSource(name string) bool {
	return m.Sources[0].Table.Column(km.Unquote(name)) != nil
}

// modelPos is where a target column is declared, or else where the mapping names it.
func (m *resolver) modelPos(c *Column) km.Pos {
	if m.Target.File == "" || c.pos != m.Written.Target.Pos {
		return c.pos
	}
	return m.Target.Pos(c.Name)
}

// assignFills hands the IKM the columns that it fills itself.
func (m *resolver) assignFills() {
	for i := range m.IKM.Fills {
		fill := &m.IKM.Fills[i]
		filled := slices.DeleteFunc(slices.Clone(m.AllColumns), func(c *Column) bool { return fill.SCD == "" || c.Rule.SCD != fill.SCD })
		if option := m.Options[m.IKM].Get(fill.Option); option != nil && option.Value != "" {
			if c := m.Column(option.Value); c != nil {
				filled = append(filled, c)
			} else {
				m.problems.Addf(m.optionPos(*option), "%s has no column %s; name the right one with options: {%s: COLUMN}",
					m.Written.TargetRef, option, fill.Option)
			}
		}
		if len(filled) > 1 {
			m.problems.Addf(filled[1].pos, "only one column can have scd: %s", fill.SCD)
		}
		for _, c := range filled {
			c.fill = fill
		}
	}
}

func (m *resolver) resolveColumn(c *Column, listed bool) {
	rule := &c.Rule
	switch role := rule.SCD; {
	case c.fill != nil && rule.Expr.Stated() && c.fill.FromSource:
		c.fill, c.Mapped, c.value = nil, true, m.parse(rule.Expr)
		if m.place(c); c.OnTarget {
			m.problems.Addf(c.pos, "the expression of column %s has to be the source's; with none, %s uses the run's time", c.Name, m.IKM.Name)
		}
		c.Update, c.Compare = false, false
	case c.fill != nil && rule.Expr.Stated():
		m.problems.Addf(c.pos, "%s fills column %s itself, so it takes no expression", m.IKM.Name, c.Name)
	case c.fill != nil:
		c.Mapped, c.OnTarget, c.Insert, c.Update = true, true, true, c.fill.Update.Stated()
	case role == "start", role == "end", role == "current":
		m.problems.Addf(c.pos, "scd: %s needs an IKM that keeps history, such as scd2; %s does not", role, m.IKM.Name)
	case c.Generated != "" && rule.Expr.Stated():
		m.problems.Addf(c.pos, "the database computes column %s, so nothing can be written to it", c.Name)
	case rule.Skip, c.Generated != "":
	case rule.Expr.Stated():
		if c.Mapped, c.value = true, m.parse(rule.Expr); rule.ExecuteOn == km.OnTarget {
			m.findUnloaded(&c.value)
		}
		m.place(c)
	default:
		if c.value, c.Mapped = m.sameName(c); c.Mapped {
			m.place(c)
		} else if listed {
			m.problems.Addf(c.pos, "the source has no column %s; give it an expr, or skip: true", c.Name)
		}
	}
}

func stated(setting *bool, otherwise bool) bool {
	if setting == nil {
		return otherwise
	}
	return *setting
}

// place decides where a column's value is computed, and in which statements it takes part.
func (m *resolver) place(c *Column) {
	rule := &c.Rule
	c.reads = slices.DeleteFunc(slices.Clone(c.value.references), func(r reference) bool {
		// On the target, S is the flow table and T the row being updated, whatever the sources are called.
		first := c.value.tokens[r.from]
		return rule.ExecuteOn == km.OnTarget && r.qualified() && (first.Is("S") || first.Is("T")) && m.Column(r.column.Name) != nil
	})
	perRow := c.value.has(func(t sqlscan.Token) bool { return t.Kind == sqlscan.Bind && plan.IsNextValue(t.Name()) })
	c.Draws = perRow || slices.ContainsFunc(sqlscan.Pastes(c.value.tokens), plan.IsNextValue)
	// What the run supplies differs each time, and would make every row look changed.
	if perRow || len(c.reads) == 0 && (c.Draws || c.value.has(isRunValue)) {
		rule.ExecuteOn = cmp.Or(rule.ExecuteOn, km.OnTarget)
	}
	c.OnTarget = rule.ExecuteOn == km.OnTarget
	c.Insert, c.Update = stated(rule.Insert, true), stated(rule.Update, !c.Draws)
	c.Compare = c.Update && !c.OnTarget && stated(rule.Compare, !c.Draws)
	c.Update = c.Update && c.Identity != schema.IdentityAlways // an insert can override that, and no update can
	switch {
	case perRow && !c.OnTarget:
		m.report(c.pos, km.CodeSequenceUse, "column %s draws a number for each row, so it needs execute_on: target", c.Name)
	case perRow && c.Update:
		m.report(c.pos, km.CodeSequenceUse, "column %s comes from a sequence, so it can only be inserted; drop update: true", c.Name)
	case c.Insert && c.Identity == schema.IdentityAlways && m.Dialect == dialect.Oracle:
		m.problems.Addf(c.pos, "column %s is GENERATED ALWAYS AS IDENTITY, so Oracle refuses supplied values; "+
			"make it BY DEFAULT, or say %s: {skip: true}", c.Name, c.Name)
	}
}

func isRunValue(t sqlscan.Token) bool {
	return (t.Kind == sqlscan.Bind || t.Kind == sqlscan.Paste) && plan.IsRunValue(strings.ToUpper(t.Name()))
}

// IsFixed reports whether a column computed on the target has one value for the whole run.
func (c *Column) IsFixed(d dialect.Dialect) bool {
	tokens, err := sqlscan.Scan(d, c.SQL)
	return c.OnTarget && c.Insert && err == nil && !slices.ContainsFunc(tokens, func(t sqlscan.Token) bool {
		literalWord := slices.ContainsFunc([]string{"null", "true", "false", "date", "timestamp"}, t.Is)
		return t.IsName() && !literalWord || t.Kind == sqlscan.Bind && plan.IsNextValue(t.Name())
	})
}

// IsShown reports whether a query may select the column twice. The shortest limit on a select list is Oracle's 1,000.
func (c *Column) IsShown() bool { return c.Position <= 500 }

// DrawnBind returns the bind of a column that is nothing but :NAME_NEXTVAL, or "".
func (c *Column) DrawnBind() string {
	if code := c.value.code(); c.Draws && len(code) == 1 && code[0].Kind == sqlscan.Bind {
		return code[0].Name()
	}
	return ""
}

// drawingDefault matches a default that is a sequence's next number, as PostgreSQL and Oracle spell it.
var drawingDefault = regexp.MustCompile(`(?i)^\(*nextval\(+('(?:[^']|'')+')(?:::[\w ]+|\))*$|^[\w$#".]+\."?nextval"?$`)

// Sequence reports whether the column's default draws from a sequence. name is a literal, if the default has one.
func (c *Column) Sequence() (name string, draws bool) {
	match := drawingDefault.FindStringSubmatch(strings.TrimSpace(c.Default))
	if match == nil || !c.Type.Kind.IsNumber() {
		return "", false
	}
	return match[1], true
}
