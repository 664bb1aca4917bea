package sqlscan

import (
	"slices"
	"strings"

	"km/km/dialect"
	"km/km/schema"
)

// tableUse is a place where a statement names a table to take rows from, or to change those that it has.
type tableUse struct {
	name schema.Name
	at   int // in code
}

// endsFrom holds the keywords behind which a comma no longer separates tables.
var endsFrom = []string{
	"where", "group", "having", "window", "order", "limit", "offset", "fetch", "for", "union", "intersect", "except", "minus",
	"select", "values", "set", "returning", "connect", "start", ";",
}

// endsFromAt tells those keywords from a column or an alias of that name, which some database allows.
func (s *Statement) endsFromAt(i int) bool {
	t, next := s.at(i), s.at(i+1)
	switch {
	case t.Is("start"):
		return next.Is("with")
	case t.Is("connect"):
		return next.Is("by")
	case isAny(t, "minus", "except", "window", "limit", "offset", "fetch", "set", "values", "returning"):
		return !isAny(next, ",", ".", ")", "=", "<", ">", "!", "::", "and", "or", "is", "in", "between") && !isAny(next, joinWords...) &&
			!isAny(s.at(i-1), "=", "<", ">", "as", "on", "and", "or")
	}
	return isAny(t, endsFrom...)
}

func (s *Statement) tableUses() []tableUse {
	type level struct{ query, inFrom bool }
	var uses []tableUse
	levels, expected := []level{{}}, false
	for i := range s.code {
		t, here, wasExpected := s.at(i), &levels[len(levels)-1], expected
		switch expected = false; {
		case t.Is("("):
			levels, expected = append(levels, level{inFrom: wasExpected}), wasExpected // perhaps a join in parentheses
		case t.Is(")") && len(levels) > 1:
			levels = levels[:len(levels)-1]
		case s.at(i - 1).Is("."):
		case t.Is("select"), t.Is("delete"), t.Is("with") && wasExpected:
			*here = level{query: true}
		case t.Is("update") && !isAny(s.at(i-1), "for", "do", "then", "on", "key"):
			here.query, expected = true, true
		case t.Is("from") && here.query && !s.at(i-1).Is("distinct"), t.Is("join"), t.Is("truncate"),
			t.Is("using") && !here.inFrom, t.Is("using") && !s.at(i+1).Is("("):
			here.inFrom, expected = true, true
		case t.Is(",") && here.inFrom, t.Is("into") && s.at(i-1).Is("merge"), t.Is("table") && s.Kind != DDL,
			wasExpected && isAny(t, "only", "lateral"), t.Is("in") && s.Dialect == dialect.SQLite && s.at(i+1).IsName():
			expected = true
		case wasExpected && t.IsName() && !t.Is("values"):
			name, _ := s.nameAt(i)
			uses = append(uses, tableUse{name, i})
		case s.endsFromAt(i):
			here.inFrom = false
		}
	}
	return uses
}

// Reads lists the tables and views that a query or an expression names, at any depth. SQL that cannot be scanned names none.
func Reads(d dialect.Dialect, sql string) []schema.Name {
	s, err := Parse(d, sql)
	if err != nil {
		return nil
	}
	return s.Reads()
}

// Reads is the function of that name, for a statement that has been scanned.
func (s *Statement) Reads() (names []schema.Name) {
	for _, use := range s.tableUses() {
		_, end := s.nameAt(use.at)
		isNoTable := s.at(end).Is("(") || s.at(use.at).Is("dual") && s.Dialect == dialect.Oracle || s.isWithName(use)
		if !isNoTable && !slices.Contains(names, use.name) {
			names = append(names, use.name)
		}
	}
	return names
}

// Defines returns the view that a statement creates or refreshes, or else no name.
func (s *Statement) Defines() (view schema.Name) {
	const latest = 5 // as in CREATE OR REPLACE FORCE EDITIONABLE VIEW
	at := s.find(0, "view")
	if !isAny(s.at(0), "create", "refresh") || at < 0 || at > latest || s.Table.Table != "" {
		return view
	}
	if s.at(at + 1).Is("concurrently") {
		at++
	}
	view, _ = s.nameAt(s.skipToName(at + 1))
	return view
}

// isWithName reports whether a WITH clause before a use has defined its name. Inside that definition it is still the table's, unless it recurs.
func (s *Statement) isWithName(use tableUse) bool {
	for i := 1; i < use.at && use.name.Schema == ""; i++ {
		if !isAny(s.at(i-1), "with", "recursive", ",") || !s.at(i).IsName() || !strings.EqualFold(s.at(i).Name(), use.name.Table) {
			continue
		}
		as, recurs := i+1, s.Mentions("recursive")
		if s.at(as).Is("(") {
			as, recurs = s.find(as+1, ")")+1, recurs || s.Dialect == dialect.Oracle
		}
		if open := s.find(as, "("); s.at(as).Is("as") && open <= as+3 && (recurs || s.find(open+1, ")") < use.at) {
			return true
		}
	}
	return false
}

// ReadsColumn reports whether DML may read a column of that name, other than under one alias. Naming it to be written does not count.
func (s *Statement) ReadsColumn(name, alias string) bool {
	listEnd := 0
	if s.Kind == Insert {
		_, listEnd = s.list(s.tableEnd)
	}
	for i := listEnd; i < len(s.code); i++ {
		t, before := s.at(i), s.at(i-1)
		isAssigned := isAny(before, "set", ",") && s.at(i+1).Is("=")
		if t.IsName() && strings.EqualFold(t.Name(), name) && !isAssigned && (!before.Is(".") || !s.at(i-2).Is(alias)) {
			return true
		}
	}
	return false
}

// Only puts PostgreSQL's ONLY wherever the tokens read or change a table's rows, so that they spare the tables that inherit from it.
func Only(tokens []Token, table schema.Name) []Token {
	s := Classify(dialect.Postgres, tokens)
	skipped := slices.IndexFunc(tokens, Token.IsCode)
	tokens = slices.Clone(tokens)
	for _, use := range slices.Backward(s.tableUses()) {
		if use.name == table && !s.at(use.at-1).Is("only") {
			tokens = slices.Insert(tokens, skipped+s.code[use.at], Token{Word, "only"}, Token{Space, " "})
		}
	}
	return tokens
}

// BeforeProbes puts some SQL in front of a table wherever the tokens say EXISTS (SELECT … FROM that table.
func BeforeProbes(d dialect.Dialect, tokens []Token, table schema.Name, sql string) []Token {
	s := Classify(d, tokens)
	skipped := slices.IndexFunc(tokens, Token.IsCode)
	added, _ := Scan(d, sql+" ")
	tokens = slices.Clone(tokens)
	for _, use := range slices.Backward(s.tableUses()) {
		if use.name.MayBe(table) && s.at(use.at-1).Is("from") && s.at(use.at-3).Is("select") && s.at(use.at-5).Is("exists") {
			tokens = slices.Insert(tokens, skipped+s.code[use.at], added...)
		}
	}
	return tokens
}

// Substitute puts a query in a table's place wherever the tokens select from it. The query goes by the table's alias, or its name.
func Substitute(d dialect.Dialect, tokens []Token, table schema.Name, query string) []Token {
	s := Classify(d, tokens)
	skipped := slices.IndexFunc(tokens, Token.IsCode)
	tokens = slices.Clone(tokens)
	for _, use := range slices.Backward(s.tableUses()) {
		if !use.name.MayBe(table) || !isAny(s.at(use.at-1), "from", "join", ",", "(") || s.at(use.at-2).Is("delete") {
			continue
		}
		_, next := s.nameAt(use.at)
		text := "(" + query + ")"
		if after := s.at(next); !after.IsName() || s.endsFromAt(next) || isAny(after, joinWords...) {
			text += " " + s.at(next-1).Text
		}
		added, _ := Scan(d, text)
		tokens = slices.Replace(tokens, skipped+s.code[use.at], skipped+s.code[next-1]+1, added...)
	}
	return tokens
}

var joinWords = []string{"join", "inner", "left", "right", "full", "cross", "natural", "on", "using"}
