package resolve

import (
	"fmt"
	"slices"
	"strings"

	"km/internal/base/sqlscan"
	"km/km"
	"km/km/dialect"
	"km/km/schema"
)

// planLoads decides where each join, filter and expression runs. With all
// sources on one server, that server does everything. Otherwise each server's
// part is copied to a work table, and the target's server does the rest.
func (m *resolver) planLoads() {
	first := m.Sources[0].Connection
	oneServer := !slices.ContainsFunc(m.Sources, func(s *Source) bool { return !s.Connection.SameServer(first) })
	wantsStaging := slices.ContainsFunc(m.Columns, func(c *Column) bool {
		return c.Rule.ExecuteOn == km.InStaging || c.Rule.ExecuteOn == "" && !c.value.reaches(first)
	})
	var filter expression
	if m.Written.Filter.Stated() {
		filter = m.parse(m.Written.Filter)
		wantsStaging = wantsStaging || !filter.reaches(first)
	}
	final := &Load{Connection: first, Distinct: m.Written.Distinct}
	m.Loads = []*Load{final}
	if !oneServer || wantsStaging && !first.SameServer(m.Connection) {
		final.Connection = m.Connection
		m.splitByServer()
	}
	for _, s := range m.Sources {
		switch {
		case s.load == nil:
			final.from = append(final.from, joined{source: s, join: s.join, on: m.inFinal(m.joining(s.on), true).text()})
		case s.load.from[0].source == s:
			final.from = append(final.from, joined{load: s.load, join: s.join, on: m.inFinal(m.joining(s.on), true).text()})
		}
	}
	m.placeFilter(filter)
	for _, c := range m.Columns {
		if !c.OnTarget {
			m.placeColumn(c)
			final.Columns = append(final.Columns, c)
		}
	}
	for _, text := range m.Written.GroupBy {
		final.GroupBy = append(final.GroupBy, m.inFinal(m.deciding(m.parse(text)), false).text())
	}
	if m.Written.Having.Stated() {
		final.Having = m.inFinal(m.deciding(m.parse(m.Written.Having)), true).text()
	}
	m.findMisfitCopies()
	m.dedupe()
	for _, load := range m.Loads {
		if len(load.Columns) == 0 && load.Index > 0 { // its rows still count, as in a cross join
			load.addColumn(m, "KM_ONE", "1", m.Dialect.IntegerType())
		}
		load.nameAliases()
	}
}

// splitByServer gives each source that is not beside the target a load. A source
// shares an earlier one's load where joining them first gives the same rows.
func (m *resolver) splitByServer() {
	for i, s := range m.Sources {
		if s.Connection.SameServer(m.Connection) {
			continue
		}
		for _, load := range m.Loads[1:] {
			if s.load == nil && load.Connection.SameServer(s.Connection) && m.mayJoinEarly(i, load) {
				s.load = load
				load.from = append(load.from, joined{source: s, join: s.join, on: m.onSource(s.on, load.Connection, true).text()})
			}
		}
		if s.load == nil {
			s.load = &Load{Index: len(m.Loads), Connection: s.Connection, from: []joined{{source: s}}}
			m.Loads = append(m.Loads, s.load)
		}
	}
}

func keepsRight(s *Source) bool { return s.join == "right" || s.join == "full" }

func (m *resolver) mayJoinEarly(i int, load *Load) bool {
	s := m.Sources[i]
	if !slices.ContainsFunc(m.Sources[:i], func(earlier *Source) bool { return earlier.load != load }) {
		return true
	}
	onlyOwn := !slices.ContainsFunc(s.on.references, func(r reference) bool { return r.source != s && r.source.load != load })
	return onlyOwn && s.join != "cross" && !keepsRight(s) && !m.mayBeAbsent(load)
}

// mayBeAbsent reports whether an outer join can put NULLs in place of a load's row.
func (m *resolver) mayBeAbsent(load *Load) bool {
	return load.from[0].source.join == "left" ||
		slices.ContainsFunc(m.Sources, func(s *Source) bool { return keepsRight(s) && (s.load != load || load.from[0].source == s) })
}

// soleLoad returns the one copied load that an expression reads and could run on, or nil.
func soleLoad(e expression) *Load {
	fromAnotherLoad := func(r reference) bool { return r.source.load != e.references[0].source.load }
	if len(e.references) == 0 || slices.ContainsFunc(e.references, fromAnotherLoad) {
		return nil
	}
	if load := e.references[0].source.load; load != nil && e.reaches(load.Connection) {
		return load
	}
	return nil
}

func (m *resolver) placeFilter(whole expression) {
	if !m.Written.Filter.Stated() {
		return
	}
	if len(m.Loads) == 1 || !m.ok() {
		m.Loads[0].Filters = []string{m.inFinal(whole, true).enclosed()}
		return
	}
	for _, text := range sqlscan.Conjuncts(whole.tokens) {
		part := m.parse(km.Text{Value: text, Pos: m.Written.Filter.Pos})
		part.tables = slices.DeleteFunc(slices.Clone(whole.tables), func(table km.Entry[km.TableRef]) bool { return !strings.Contains(text, table.Name) })
		if load := soleLoad(part); load != nil && !m.mayBeAbsent(load) {
			load.Filters = append(load.Filters, m.onSource(part, load.Connection, true).enclosed())
		} else {
			m.Loads[0].Filters = append(m.Loads[0].Filters, m.inFinal(m.deciding(part), true).enclosed())
		}
	}
}

func (m *resolver) placeColumn(c *Column) {
	r, plain := c.value.plain()
	load, where := soleLoad(c.value), c.Rule.ExecuteOn
	// An expression of one server's columns gives the same there, unless grouping or an outer join comes between.
	pushable := load != nil && !m.mayBeAbsent(load) && len(m.Written.GroupBy) == 0 && !c.value.has(isAggregate)
	switch {
	case plain && load == nil:
		r.source.Used = append(r.source.Used, r.column.Name)
		c.SQL, c.SourceType = r.source.Alias+"."+r.source.Connection.Dialect.Quote(r.column.Name), r.column.Type
	case plain && (len(m.Written.GroupBy) > 0 || !m.Dialect.Convert(r.column.Type).StoredAsText()):
		c.SQL, c.SourceType = m.inFinal(c.value, false).text(), m.copyOf(r).Type
	case plain:
		m.computeOn(load, c, r.source.Alias+"."+r.source.Connection.Dialect.Quote(r.column.Name))
		r.source.Used = append(r.source.Used, r.column.Name)
	case pushable && where != km.InStaging:
		m.computeOn(load, c, m.onSource(c.value, load.Connection, false).text())
	case where == km.OnSource && len(m.Loads) > 1:
		m.problems.Addf(c.pos, "column %s needs the rows as they are after the joins, so it cannot run on a source; say execute_on: staging",
			c.Name)
	default:
		m.checkStagedArithmetic(c)
		c.SQL = m.inFinal(c.value, false).text()
	}
}

var aggregateWords = []string{"over", "sum", "count", "min", "max", "avg", "listagg", "string_agg", "group_concat"}

func isAggregate(t sqlscan.Token) bool { return slices.ContainsFunc(aggregateWords, t.Is) }

// computeOn has a source compute a column's value. The copy is text, so that it
// loses nothing, and only the target's own type can reject it.
func (m *resolver) computeOn(load *Load, c *Column, sql string) {
	copyType := dialect.Type{Kind: dialect.Text, Large: c.Type.Large}
	if c.Type.Kind == dialect.Binary {
		copyType.Kind = dialect.Binary
	}
	copied := load.addColumn(m, c.Name, sql, copyType)
	c.SQL = load.Alias() + "." + copied.Quoted
}

// checkStagedArithmetic refuses to keep every digit of what a database without exact decimals computes from them.
func (m *resolver) checkStagedArithmetic(c *Column) {
	keepsNoise := c.Type.Kind == dialect.Text || c.Type.Kind == dialect.Decimal && c.Type.Scale == dialect.Unscaled
	computes := c.value.has(func(t sqlscan.Token) bool {
		return slices.ContainsFunc([]string{"+", "-", "*", "/", "sum", "avg"}, t.Is)
	})
	inexact := func(r reference) bool { return m.becomesFloat(r) && r.column.Type.Scale > 0 }
	if keepsNoise && computes && slices.ContainsFunc(c.value.references, inexact) {
		m.problems.Addf(c.pos, "%s would compute column %s in floats, and %s would keep their errors; "+
			"give the column a scale, or compute it on the source", m.Dialect, c.Name, c.Type)
	}
}

func (m *resolver) becomesFloat(r reference) bool {
	return r.source.load != nil && r.column.Type.Kind == dialect.Decimal && !m.Dialect.HasExactDecimals()
}

func (m *resolver) onSource(e expression, conn *km.Connection, isCondition bool) expression {
	m.checkReach(e, conn)
	for _, r := range e.references {
		r.source.Used = append(r.source.Used, r.column.Name)
	}
	return e.respelled(conn.Dialect, isCondition)
}

// inFinal spells an expression for the query that fills the first load.
func (m *resolver) inFinal(e expression, isCondition bool) expression {
	if len(m.Loads) == 1 {
		return m.onSource(e, m.Loads[0].Connection, isCondition)
	}
	m.checkReach(e, m.Connection)
	divides := e.has(func(t sqlscan.Token) bool { return t.Is("/") })
	return e.rewrite(func(r reference) string {
		if r.source.load != nil {
			copied := r.source.load.Alias() + "." + m.copyOf(r).Quoted
			// SQLite stores 7.00 as the integer 7, and would divide it as one.
			if divides && m.becomesFloat(r) {
				return "(" + copied + " * 1.0)"
			}
			return copied
		}
		r.source.Used = append(r.source.Used, r.column.Name)
		return r.source.Alias + "." + m.Dialect.Quote(r.column.Name)
	})
}

// copyOf returns the work table's column for a source column, so that only those that are needed are read.
func (m *resolver) copyOf(r reference) *Column {
	load, from := r.source.load, r.source.Connection.Dialect
	sql := r.source.Alias + "." + from.Quote(r.column.Name)
	if i := slices.IndexFunc(load.Columns, func(c *Column) bool { return c.SQL == sql && c.SourceType.Dialect != "" }); i >= 0 {
		return load.Columns[i]
	}
	if r.column.Type.Kind == dialect.Unknown {
		m.needQueryModel(r.source, "column "+r.column.Name, "to copy it for the join")
	}
	r.source.Used = append(r.source.Used, r.column.Name)
	c := load.addColumn(m, km.Respell(r.column.Name, from, m.Dialect), sql, r.column.Type)
	c.SourceType = r.column.Type
	return c
}

func (load *Load) addColumn(m *resolver, name, sql string, t dialect.Type) *Column {
	distinguish := ""
	if slices.ContainsFunc(load.Columns, func(c *Column) bool { return strings.EqualFold(c.Name, name) }) {
		distinguish = fmt.Sprint(len(load.Columns))
	}
	if !load.Connection.SameServer(m.Connection) {
		t = t.Portable()
	}
	t = t.Unlimited()
	copied := &schema.Column{Name: m.Dialect.Shorten(name, distinguish, m.Connection.NameLimit), Type: m.Dialect.ConvertForJoin(t)}
	c := &Column{Column: copied, Position: len(load.Columns) + 1, Mapped: true, Insert: true, SQL: sql, Quoted: m.Dialect.Quote(copied.Name)}
	load.Columns = append(load.Columns, c)
	return c
}

// nameAliases gives each column a name that the source can return and no other column has in any case.
func (load *Load) nameAliases() {
	taken := make(map[string]bool, len(load.Columns))
	for _, c := range load.Columns {
		c.Alias = c.Name
		if upper := strings.ToUpper(c.Name); len(c.Name) > load.Connection.NameLimit || strings.Contains(c.Name, `"`) || taken[upper] {
			c.Alias = fmt.Sprint("KM_COLUMN_", c.Position)
		} else {
			taken[upper] = true
		}
	}
}
