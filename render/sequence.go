package render

import (
	"fmt"
	"slices"
	"strings"

	"km/internal/base/sqlscan"
	"km/km"
	"km/km/plan"
	"km/km/schema"
)

// useSequence adds to the plan what the run needs in order to draw from a sequence.
func (b *builder) useSequence(name string) {
	if slices.ContainsFunc(b.plan.Sequences, func(s plan.Sequence) bool { return s.Name == name }) {
		return
	}
	entry := b.Project.Sequences.Entry(name)
	written, conn := entry.Value, b.Project.Connections.Get(entry.Value.Connection.Value)
	s := plan.Sequence{Name: name, Connection: b.connect(conn), Start: *written.Start, Increment: *written.Increment}
	// It is listed first, so that a mention in its own condition cannot recurse.
	b.plan.Sequences = append(b.plan.Sequences, s)
	at := len(b.plan.Sequences) - 1
	sql := func(fragment string, dot any) plan.Statement {
		text := km.Text{Value: b.ownFragment(conn, fragment, dot), Pos: entry.Pos}
		return b.statement(text, conn, &bindNames{names: []string{plan.CountBind}}).Statement
	}
	switch written.Type {
	case km.StandardSequence:
		s.Stored = either(written.Scope == "global", "", b.Project.Name+".") + name
	case km.NativeSequence:
		s.Object = b.objectIn(conn, written.Name, entry.Pos)
		s.Draw = sql("draw values", s.Object.SQL(conn.Dialect))
	case km.TableSequence:
		s.Object = b.objectIn(conn, written.Table, entry.Pos)
		cell := []string{s.Object.SQL(conn.Dialect), conn.Dialect.Quote(km.StoredName(conn.Dialect, written.Column)), written.Where.Value}
		s.Advance, s.Read = sql("advance cell", cell), sql("read cell", cell)
	}
	b.plan.Sequences[at] = s
}

// objectIn reads NAME or SCHEMA.NAME for a connection.
func (b *builder) objectIn(conn *km.Connection, text string, pos km.Pos) schema.Name {
	ref, err := conn.TableIn(text)
	if err != nil {
		b.problems.Add(pos, err)
		return schema.Name{Table: text}
	}
	parts := km.SplitName(text)
	return schema.Name{Schema: ref.SchemaName(), Table: km.StoredName(conn.Dialect, parts[len(parts)-1])}
}

// expandSequences makes :NAME_NEXTVAL give each row of a set-based statement its own
// number. A native sequence does that itself. For the others the run reserves a
// block, the bind holds its first number, and the statement counts on from there.
func (b *builder) expandSequences(s *statement, conn *km.Connection) {
	countsRows, pos := false, s.pos
	sql := s.parsed.Rewrite(func(bind string) string {
		name, draws := strings.CutSuffix(bind, plan.NextValue)
		sequence := b.Project.Sequences.Get(name)
		if !draws || sequence == nil {
			return ":" + bindName(bind)
		}
		home := b.Project.Connections.Get(sequence.Connection.Value)
		switch native := sequence.Type == km.NativeSequence; {
		case !numbersItsRows(s.parsed, bind, native):
			b.report(b.whereWritten(":"+bind, pos), km.CodeSequenceUse,
				":%s draws a number for each inserted row, so it belongs in the VALUES or the outermost "+
					"select list of an INSERT with no DISTINCT or UNION; #%[1]s draws one number for the whole statement, anywhere", bind)
		case native && home.SameServer(conn):
			return b.ownFragment(conn, "next value", b.objectIn(home, sequence.Name, pos))
		case s.parsed.InsertedQuery() == "":
		case native:
			b.report(b.whereWritten(":"+bind, pos), km.CodeSequenceUse,
				"native sequence %s is on another server than the statement, so it cannot number its rows; use a standard one", name)
		default:
			countsRows = true
			step := either(*sequence.Increment == 1, "", fmt.Sprintf(" * %d", *sequence.Increment))
			return fmt.Sprintf("(:%s + (%s - 1)%s)", bind, b.ownFragment(conn, "row number"), step)
		}
		return ":" + bind
	})
	if countsRows {
		s.numbers = new(b.statement(km.Text{Value: countQuery(s.parsed), Pos: pos}, conn, nil).Statement)
	}
	if expanded, err := sqlscan.Parse(conn.Dialect, sql); err == nil {
		s.parsed, s.Binds = expanded, expanded.Binds()
	}
}

func bindName(name string) string {
	if strings.IndexFunc(name, func(r rune) bool { return r < 0x80 && !sqlscan.IsNameByte(byte(r)) }) < 0 {
		return name
	}
	return `"` + name + `"`
}

// numbersItsRows reports whether a bind stands where it is evaluated once for each written row.
func numbersItsRows(s *sqlscan.Statement, bind string, native bool) bool {
	if native && (s.Kind == sqlscan.Merge || s.Kind == sqlscan.Update || s.Kind == sqlscan.Block) {
		return true
	}
	if s.Kind != sqlscan.Insert || s.HasClause("distinct", "union", "minus", "except", "intersect") {
		return false
	}
	inSubquery, uses, rows, pastList := sqlscan.InSubquery(s.Tokens), 0, s.InsertedQuery() != "", false
	for i, t := range s.Tokens {
		pastList = pastList || t.Is("where") && !inSubquery[i]
		if t.Kind == sqlscan.Bind && t.Name() == bind {
			if uses++; inSubquery[i] || pastList {
				return false
			}
		}
	}
	return rows || native || uses == 1 // several lists of VALUES would share the one number
}

// countQuery counts the rows of an insert … select.
func countQuery(insert *sqlscan.Statement) string {
	query, err := sqlscan.Parse(insert.Dialect, insert.InsertedQuery())
	if err != nil {
		return ""
	}
	sql := "select count(*) " + query.FromOn()
	if query.HasClause("group", "with", "limit", "fetch", "order", "distinct", "union", "minus", "except", "intersect") ||
		query.FromOn() == "" {
		inner := query.Rewrite(func(bind string) string { return either(plan.IsNextValue(bind), "null", ":"+bindName(bind)) })
		sql = "select count(*) from (\n" + inner + "\n) Q"
	}
	return sql
}

func either[T any](condition bool, yes, no T) T {
	if condition {
		return yes
	}
	return no
}
