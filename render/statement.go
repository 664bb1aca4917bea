package render

import (
	"slices"
	"strings"

	"km/internal/base/sqlscan"
	"km/km"
	"km/km/plan"
	"km/render/internal/helper"
)

// statement is rendered SQL that has been checked and laid out. It is zero where there is nothing to run.
type statement struct {
	plan.Statement
	parsed       *sqlscan.Statement
	pos          km.Pos
	besideTarget bool            // it runs on the target's server
	numbers      *plan.Statement // see plan.Execute
	included     helper.Included
}

func (s statement) is(kind sqlscan.Kind) bool { return s.parsed != nil && s.parsed.Kind == kind }

// bindNames is the columns of a query, which another statement can bind.
type bindNames struct {
	names []string
	open  bool // a * hides them
}

func bindsOf(query *sqlscan.Statement) *bindNames {
	tokens, known := query.ColumnNames()
	binds := &bindNames{names: []string{plan.ReasonColumn, plan.ValueColumn, plan.VanishedColumn}, open: !known}
	for _, t := range tokens {
		binds.names = append(binds.names, t.Name())
	}
	return binds
}

// feeds reports whether a statement binds any of the columns. It is false of nil.
func (n *bindNames) feeds(s statement) bool {
	return n != nil && slices.ContainsFunc(s.Binds, func(name string) bool { return n.open || containsFold(n.names, name) })
}

func containsFold(names []string, name string) bool {
	return slices.ContainsFunc(names, func(other string) bool { return strings.EqualFold(other, name) })
}

// statement pastes variables into rendered SQL, checks its binds and lays it out.
// rowBinds is set where it runs for the rows of a source query.
func (b *builder) statement(text km.Text, conn *km.Connection, rowBinds *bindNames) statement {
	if text.Pos.Embedded() {
		text.Pos = b.Written.Pos
	}
	tokens, err := b.engine.Tokens.Scan(conn.Dialect, text.Value)
	hasPastes := pasteTotals(tokens, rowBinds) || strings.Contains(text.Value, "#")
	if err == nil && hasPastes {
		tokens, err = b.paste(tokens, conn, text.Pos)
	}
	if err != nil {
		b.addProblem(text.Pos, err)
		return statement{}
	}
	if conn.SameServer(b.Connection) {
		tokens = b.reachTarget(b.withoutLeavers(tokens))
	}
	if conn.KeepsWorkTables() {
		tokens = sqlscan.WithoutAppend(tokens)
	}
	s := statement{parsed: sqlscan.Classify(conn.Dialect, tokens), pos: text.Pos, besideTarget: conn.SameServer(b.Connection)}
	if s.is(sqlscan.Empty) {
		return statement{}
	}
	if s.parsed.Several() {
		b.report(text.Pos, km.CodeSeveralStatements, "the step holds more than one statement; give each its own step")
	}
	if s.Binds = s.parsed.Binds(); b.checkBinds(s.Binds, text.Pos, rowBinds) && rowBinds == nil {
		b.expandSequences(&s, conn)
	}
	if hasPastes {
		s.Pastes = slices.DeleteFunc(sqlscan.Pastes(s.parsed.Tokens), func(name string) bool { return !b.isPastedByRun(name) })
	}
	// Classify leaves out what stands before the first keyword, and an author's comment there should stay.
	whole := s.parsed.Tokens
	if comments := tokens[:slices.IndexFunc(tokens, sqlscan.Token.IsCode)]; len(comments) > 0 {
		whole = slices.Concat(comments, whole)
	}
	layOut := sqlscan.Tidy
	if s.parsed.Procedural || s.is(sqlscan.Block) {
		layOut = sqlscan.Trim
	}
	s.Connection, s.SQL = b.connect(conn), layOut(whole)
	return s
}
