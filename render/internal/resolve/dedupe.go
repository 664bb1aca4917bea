package resolve

import (
	"fmt"
	"strings"

	"km/internal/base/sqlscan"
	"km/km"
	"km/km/dialect"
)

// ranking is a load's query, with the rows of each key numbered in the order of dedupe.
type ranking struct {
	Load
	selected []string
}

const rankedAlias = "KM_RANKED"

// add selects a value, and returns what the query around it calls that.
func (r *ranking) add(sql string) string {
	name := fmt.Sprint("KM_", len(r.selected)+1)
	r.selected = append(r.selected, sql+" as "+name)
	return rankedAlias + "." + name
}

func (r *ranking) relation(d dialect.Dialect, link string) string {
	lines := []string{"(", "select " + strings.Join(r.selected, ", "), "from " + r.FromClause(d, link)}
	for _, clause := range [][2]string{
		{"where ", strings.Join(r.Filters, "\nand ")}, {"group by ", strings.Join(r.GroupBy, ", ")}, {"having ", r.Having},
	} {
		if clause[1] != "" {
			lines = append(lines, clause[0]+clause[1])
		}
	}
	return strings.Join(append(lines, ") "+rankedAlias), "\n")
}

// dedupe makes the first load keep one row for each key. Rows with no key all go on, to be rejected.
func (m *resolver) dedupe() {
	if !m.Written.Dedupe.Stated() || !m.ok() {
		return
	}
	if len(m.Key) == 0 {
		m.problems = append(m.problems, m.NoKey)
		return
	}
	final, order := m.Loads[0], m.dedupeOrder()
	ranked := &ranking{Load: *final}
	var key, kept []string
	for _, c := range final.Columns {
		inner := c.SQL
		switch c.SQL = ranked.add(inner); {
		case c.Key || c.IsEffectiveDate():
			key, kept = append(key, inner), append(kept, c.SQL+" is null")
		case len(c.value.references) > 0 && c.Type.CanBeSorted() && c.SourceType.CanBeSorted() && !c.value.has(isWindow):
			order = append(order, inner) // so that a tie goes the same way every night
		}
	}
	rank := ranked.add(fmt.Sprintf("row_number() over (\npartition by %s\norder by %s\n)", strings.Join(key, ", "), strings.Join(order, ", ")))
	final.from, final.GroupBy, final.Having, final.Distinct = []joined{{ranked: ranked}}, nil, "", false
	final.Filters = []string{"(" + strings.Join(append([]string{rank + " = 1"}, kept...), " or ") + ")"}
}

func isWindow(t sqlscan.Token) bool { return t.Is("over") }

// dedupeOrder spells the terms of the order. The databases disagree on where NULL comes, so it is last unless stated.
func (m *resolver) dedupeOrder() (terms []string) {
	written := m.Written.Dedupe
	whole := m.parse(written)
	if !m.ok() {
		return nil
	}
	for _, term := range sqlscan.SortTerms(m.Sources[0].Connection.Dialect, whole.tokens) {
		value := m.parse(km.Text{Value: term.Value, Pos: written.Pos})
		value.tables = whole.tables
		if m.ok() && !value.has(sqlscan.Token.IsName) {
			m.problems.Addf(written.Pos, "dedupe orders rows by the source's columns, and %s names none", term.Value)
		}
		terms = append(terms, m.inFinal(value, true).text()+" "+term.Direction+" nulls "+term.Nulls)
	}
	return terms
}
