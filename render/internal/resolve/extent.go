package resolve

import (
	"slices"

	"km/internal/base/sqlscan"
	"km/km/schema"
)

var narrowingWords = []string{"where", "having", "limit", "fetch", "tablesample"}

// selection returns the texts that decide which of the sources' rows are read.
func (m *Mapping) selection() []expression {
	var texts []expression
	add := func(s *Source, sql string) {
		tokens, _ := sqlscan.Scan(s.Connection.Dialect, sql) // its mistakes are reported where it is parsed
		texts = append(texts, expression{tokens: tokens})
	}
	add(m.Sources[0], m.Written.Filter.Value)
	add(m.Sources[0], m.Written.Having.Value)
	for _, s := range m.Sources {
		add(s, s.query)
		texts = append(texts, s.on)
	}
	return texts
}

func narrows(t sqlscan.Token) bool { return slices.ContainsFunc(narrowingWords, t.Is) }

// varies reports whether a text can choose other rows tomorrow, though they are as they were.
func (e expression) varies() bool {
	code := e.code()
	if len(code) > 0 && (code[0].Is("select") || code[0].Is("with")) {
		code = code[1:]
	}
	return len(sqlscan.Pastes(code)) > 0 ||
		slices.ContainsFunc(code, func(t sqlscan.Token) bool { return t.Kind == sqlscan.Bind || isClock(t) || t.Is("select") })
}

// ReadsPart reports whether a row that a run does not read may still be owed to the target. A scope
// says that the filter lets through all that the mapping owns, and so does deleting whatever else there is.
func (m *Mapping) ReadsPart(deletes bool) bool {
	w, texts := m.Written, m.selection()
	if m.Watermark != nil && m.Watermark.Once {
		return true
	}
	if deletes && !w.Scoped() {
		return false
	}
	narrowed := w.Filter.Stated() || w.Having.Stated() || slices.ContainsFunc(texts, func(e expression) bool { return e.has(narrows) })
	if narrowed && w.Scope.Value != "" {
		return slices.ContainsFunc(texts, expression.varies)
	}
	return narrowed || slices.ContainsFunc(m.Sources, func(s *Source) bool { return s.on.varies() || m.dependsOnRun(s) })
}

// dependsOnRun reports whether a variable, or what the target already has, decides which rows a join or a query gives.
func (m *Mapping) dependsOnRun(s *Source) bool {
	if s.Model != nil {
		return len(m.Sources) > 1 && s.Model.Ref.Place() == m.Written.TargetRef.Place()
	}
	tokens, _ := sqlscan.Scan(s.Connection.Dialect, s.query)
	return len(sqlscan.Pastes(tokens)) > 0 || slices.ContainsFunc(tokens, func(t sqlscan.Token) bool {
		return t.Kind == sqlscan.Bind || s.Connection.SameServer(m.Connection) && t.Is(m.Target.Name.Table)
	})
}

// CopiesEveryRow returns the table of which each row is appended on each run, as it is or not.
// A filter only exempts a mapping that also changes a value, as one does that copies a period to the next.
func (m *Mapping) CopiesEveryRow() (table schema.Name, found bool) {
	s, w := m.Sources[0], m.Written
	changes := slices.ContainsFunc(m.Columns, func(c *Column) bool { return c.Rule.Expr.Stated() && !c.OnTarget })
	if !m.Appends || m.Reloads || len(m.Sources) > 1 || len(w.GroupBy) > 0 || w.Filter.Stated() && changes {
		return table, false
	}
	if s.Model != nil {
		return schema.Name{Schema: s.Model.Ref.SchemaName(), Table: s.Table.Table}, true
	}
	return onlyTable(s)
}

// onlyTable finds the table of a query that is no more than select … from TABLE [ALIAS].
func onlyTable(s *Source) (table schema.Name, found bool) {
	tokens, _ := sqlscan.Scan(s.Connection.Dialect, s.query)
	code := expression{tokens: tokens}.code()
	rest := code[slices.IndexFunc(code, func(t sqlscan.Token) bool { return t.Is("from") })+1:]
	if len(rest) > 2 && rest[1].Is(".") {
		table.Schema, rest = s.stored(rest[0]), rest[2:]
	}
	if len(rest) == 0 || len(rest) > 2 && (len(rest) > 3 || !rest[1].Is("as")) || !rest[0].IsName() {
		return table, false
	}
	table.Table = s.stored(rest[0])
	return table, true
}
