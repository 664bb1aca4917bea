package resolve

import (
	"slices"
	"strings"

	"km/internal/base/sqlscan"
	"km/internal/base/suggest"
	"km/km"
	"km/km/dialect"
	"km/km/schema"
)

// expression is a piece of a user's SQL, with the columns that it names found.
type expression struct {
	tokens     []sqlscan.Token
	references []reference
	tables     km.Map[km.TableRef] // those that {{table}} has spelled
	pos        km.Pos
}

// reference is a column in an expression. It spans tokens from to to.
type reference struct {
	source   *Source
	column   *schema.Column
	from, to int
}

func (r reference) qualified() bool { return r.to > r.from }

// alone is an expression of nothing but the column.
func (r reference) alone() expression {
	name := sqlscan.Token{Kind: sqlscan.QuotedName, Text: `"` + strings.ReplaceAll(r.column.Name, `"`, `""`) + `"`}
	return expression{tokens: []sqlscan.Token{name}, references: []reference{{source: r.source, column: r.column}}}
}

func (e expression) has(matches func(sqlscan.Token) bool) bool {
	return slices.ContainsFunc(e.tokens, matches)
}

func (e expression) code() []sqlscan.Token {
	return slices.DeleteFunc(slices.Clone(e.tokens), func(t sqlscan.Token) bool { return !t.IsCode() })
}

// plain returns the column of an expression that is nothing else.
func (e expression) plain() (reference, bool) {
	if len(e.references) == 1 && e.references[0].from == 0 && e.references[0].to == len(e.tokens)-1 {
		return e.references[0], true
	}
	return reference{}, false
}

func (e expression) text() string { return sqlscan.Join(e.tokens) }

func (e expression) enclosed() string { return "(" + e.text() + ")" }

// rewrite returns the expression with each column spelled anew, unless spell returns "".
func (e expression) rewrite(spell func(reference) string) expression {
	var tokens []sqlscan.Token
	next := 0
	for _, r := range e.references {
		if text := spell(r); text != "" {
			tokens = append(append(tokens, e.tokens[next:r.from]...), sqlscan.Token{Kind: sqlscan.Word, Text: text})
			next = r.to + 1
		}
	}
	return expression{tokens: append(tokens, e.tokens[next:]...)}
}

// respelled changes only the names that the database would not find as they are written.
func (e expression) respelled(d dialect.Dialect, isCondition bool) expression {
	return e.rewrite(func(r reference) string {
		written, name := e.tokens[r.to], d.Quote(r.column.Name)
		found := written.Kind == sqlscan.QuotedName && written.Name() == r.column.Name ||
			!strings.HasPrefix(name, `"`) && written.Kind == sqlscan.Word
		if r.qualified() && r.source.Alias != "" {
			name, found = r.source.Alias+"."+name, found && strings.EqualFold(e.tokens[r.from].Text, r.source.Alias)
		}
		switch {
		case isCondition && r.column.Type.StoredAsText():
			return "cast(" + name + " as numeric)" // as text, 9 would come after 10
		case found && (!r.qualified() || r.source.Alias != ""):
			return ""
		}
		return name
	})
}

// parse finds the columns of the mapping's sources in an expression.
func (m *resolver) parse(text km.Text) expression { return m.parseAmong(text, m.Sources) }

func (m *resolver) parseTarget(text km.Text) expression {
	e := m.parseAmong(text, []*Source{{name: m.Target.Name.Table, Connection: m.Connection, Table: m.Target.Table}})
	m.checkReach(e, m.Connection)
	inSubquery := sqlscan.InSubquery(e.tokens)
	for _, r := range e.references {
		// Steps know the target under several aliases, and without one the name would mean a column of the subquery.
		if inSubquery[r.from] {
			m.problems.Addf(text.Pos, "a subquery here cannot refer to the row's %s; write the condition as %[1]s in (select …)", r.column.Name)
		}
	}
	return e
}

func (m *resolver) parseAmong(text km.Text, sources []*Source) expression {
	d := sources[0].Connection.Dialect
	var tokens []sqlscan.Token
	sql, tables, err := m.Project.ExpandTables(strings.TrimSpace(text.Value))
	if err == nil {
		tokens, err = sqlscan.Scan(d, sql)
	}
	if err != nil {
		m.problems.Add(text.Pos, err)
		return expression{}
	}
	e := expression{tokens: withoutLineComments(tokens), tables: tables, pos: text.Pos}
	if !isWhole(e.tokens) {
		m.problems.Addf(text.Pos, "%q is not one SQL expression: it is empty, has a ; or its parentheses do not pair up", text)
		return expression{}
	}
	inSubquery := sqlscan.InSubquery(e.tokens)
	for i := 0; i < len(e.tokens); i++ {
		if !e.tokens[i].IsName() || e.neighbour(i, -1).Is(".") {
			continue
		}
		var r reference
		if i+2 < len(e.tokens) && e.tokens[i+1].Is(".") {
			r = m.qualifiedReference(text.Pos, e.tokens, i, sources)
		} else if !inSubquery[i] && e.mayBeColumn(d, i) {
			r = m.bareReference(text.Pos, e.tokens, i, sources)
		}
		if r.column != nil {
			e.references, i = append(e.references, r), r.to
		}
	}
	return e
}

// reaches reports whether SQL on a connection can name all the expression's tables.
func (e expression) reaches(from *km.Connection) bool {
	return !slices.ContainsFunc(e.tables, func(table km.Entry[km.TableRef]) bool { return table.Value.CheckReach(from) != nil })
}

func (m *resolver) checkReach(e expression, from *km.Connection) {
	for _, table := range e.tables {
		if err := table.Value.CheckReach(from); err != nil {
			m.problems.Addf(e.pos, "%s; make that table one of the sources", err)
		}
	}
}

// withoutLineComments drops what would swallow the SQL that a template puts behind the expression.
func withoutLineComments(tokens []sqlscan.Token) []sqlscan.Token {
	tokens = slices.DeleteFunc(tokens, func(t sqlscan.Token) bool { return t.Kind == sqlscan.Comment && t.Text[0] == '-' })
	for len(tokens) > 0 && tokens[len(tokens)-1].Kind == sqlscan.Space {
		tokens = tokens[:len(tokens)-1]
	}
	return tokens
}

func isWhole(tokens []sqlscan.Token) bool {
	depth := 0
	for _, t := range tokens {
		if t.Is("(") {
			depth++
		} else if t.Is(")") {
			depth--
		}
		if depth < 0 || t.Is(";") {
			return false
		}
	}
	return depth == 0 && slices.ContainsFunc(tokens, sqlscan.Token.IsCode)
}

// neighbour returns the nearest token of code in a direction, or a blank one.
func (e expression) neighbour(i, direction int) sqlscan.Token {
	for i += direction; i >= 0 && i < len(e.tokens); i += direction {
		if e.tokens[i].IsCode() {
			return e.tokens[i]
		}
	}
	return sqlscan.Token{}
}

// mayBeColumn rules out functions, types, typed literals, the field of an EXTRACT and keywords.
func (e expression) mayBeColumn(d dialect.Dialect, i int) bool {
	before, after := e.neighbour(i, -1), e.neighbour(i, 1)
	isField := after.Is("from") && i >= 2 && e.tokens[i-2].Is("extract")
	isKeyword := e.tokens[i].Kind == sqlscan.Word && d.IsReserved(e.tokens[i].Text) && len(e.tokens) > 1
	return !isField && !isKeyword && !after.Is("(") && after.Kind != sqlscan.String &&
		!before.Is("as") && !before.Is("::") && before.Kind != sqlscan.String
}

func (m *resolver) qualifiedReference(pos km.Pos, tokens []sqlscan.Token, i int, sources []*Source) reference {
	which, ok := schema.Find(sources, tokens[i].Name(), func(s *Source) string { return s.name })
	name := tokens[i+2]
	if !ok || !name.IsName() {
		return reference{}
	}
	s := sources[which]
	column := s.findColumn(name)
	if column == nil && (name.Kind != sqlscan.Word || !s.Connection.Dialect.IsReserved(name.Text)) { // ROWID is no mistake
		m.problems.Addf(pos, "%s has no column %q%s", s.name, name.Name(), suggest.Hint(name.Name(), s.Table.ColumnNames()))
	}
	return reference{s, column, i, i + 2}
}

func (m *resolver) bareReference(pos km.Pos, tokens []sqlscan.Token, i int, sources []*Source) reference {
	name, alone := tokens[i], len(tokens) == 1
	var found reference
	var known []string
	for _, s := range sources {
		column := s.Table.Column(name.Name())
		if column == nil && alone && len(sources) == 1 && !s.Connection.Dialect.IsReserved(name.Text) {
			column = s.findColumn(name)
		}
		switch {
		case column == nil && alone:
			known = append(known, s.Table.ColumnNames()...)
		case column != nil && found.column != nil:
			m.problems.Addf(pos, "both %s and %s have a column %s; say which, as in %s.%[3]s", found.source.name, s.name, name.Name(), s.name)
		case column != nil:
			found = reference{s, column, i, i}
		}
	}
	if found.column == nil && alone && !sources[0].Connection.Dialect.IsReserved(name.Text) {
		m.problems.Addf(pos, "the source has no column %q%s", name.Name(), suggest.Hint(name.Name(), known))
	}
	return found
}

// sameName finds the source column that has a target column's name.
func (m *resolver) sameName(c *Column) (expression, bool) {
	var found reference
	for _, s := range m.Sources {
		column := s.Table.Column(c.Name)
		if column == nil && s.open && len(m.Sources) == 1 {
			column = s.add(km.Respell(c.Name, m.Dialect, s.Connection.Dialect))
		}
		if column != nil && found.column != nil {
			m.problems.Addf(c.pos, "both %s and %s have a column %s; say which under columns", found.source.name, s.name, c.Name)
		} else if column != nil {
			found = reference{source: s, column: column}
		}
	}
	if found.column == nil {
		return expression{}, false
	}
	return found.alone(), true
}
