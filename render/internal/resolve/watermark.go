package resolve

import (
	"slices"

	"km/internal/base/sqlscan"
	"km/km"
	"km/km/dialect"
)

// Watermark is a mapping's watermark with its names resolved.
type Watermark struct {
	// Load is the one that it narrows, and SQL its value there.
	Load *Load
	SQL  string
	Type dialect.Type
	// Relation is its own source, where the load's FROM clause has work tables and so cannot be asked beforehand.
	Relation string
	// Loaded is the target's column that takes its value, if any.
	Loaded *Column
	// Once is set where no key tells a row that was loaded, so that none may be read twice.
	Once bool
}

func (m *resolver) resolveWatermark() {
	written := m.Written.Watermark
	if written == nil {
		return
	}
	pos := written.Column.Pos
	if written.Column.Value == "" {
		m.problems.Addf(m.Written.Pos, "the watermark needs a column")
		return
	}
	value := m.parse(written.Column)
	if !m.ok() {
		return
	}
	w := &Watermark{Load: m.Loads[0], Once: len(m.Key) == 0}
	if r, plain := value.plain(); plain {
		w.Type, w.Loaded = r.column.Type, m.takerOf(r)
	} else if picksATime(value) {
		w.Type = value.references[0].column.Type
	}
	switch load := soleLoad(value); {
	case len(value.references) == 0:
		m.problems.Addf(pos, "the watermark has to be a column of the source, or an expression of its columns")
	case m.combinesRows():
		m.problems.Addf(pos, "a watermark would leave rows out of what the mapping groups or ranks; "+
			"group them in a query, and let that give each row its highest value")
	case m.Written.Dedupe.Stated() && len(m.Loads) > 1:
		m.problems.Addf(pos, "with sources on several servers, a watermark would leave rows out of what dedupe ranks; rank them in a query")
	case m.Written.Dedupe.Stated(): // all rows are ranked, since one outside the window may come first
		w.SQL = m.Loads[0].from[0].ranked.add(m.inFinal(value, true).text())
	case load != nil && !m.mayBeAbsent(load):
		w.Load, w.SQL = load, m.onSource(value, load.Connection, true).text()
	case len(m.Loads) == 1:
		w.SQL = m.inFinal(value, true).text()
	case !slices.ContainsFunc(value.references, func(r reference) bool { return r.source != value.references[0].source || r.source.load != nil }):
		w.SQL, w.Relation = m.inFinal(value, true).text(), value.references[0].source.relation("")
	default:
		m.problems.Addf(pos, "with sources on several servers, the watermark has to come from one of them, and not from the outer side of a join")
	}
	if _, plain := value.plain(); !plain {
		w.SQL = "(" + w.SQL + ")"
	}
	if m.checkWatermark(w, written); !m.Reloads {
		m.Watermark = w
	}
}

func (m *resolver) checkWatermark(w *Watermark, written *km.Watermark) {
	d, overlap := w.Load.Connection.Dialect, written.Overlap
	if overlap.Time > 0 && d.KeepsTimesAsText() && !w.Type.Kind.IsTime() && !w.Type.Kind.IsNumber() {
		w.Type = d.Convert(runTimeType)
	}
	switch kind := w.Type.Kind; {
	case w.Once && overlap.String() != "":
		m.problems.Addf(written.Column.Pos, "with no key, an overlap would load rows twice; name the columns that identify a row with key: [COLUMN]")
	case kind == dialect.Unknown || kind == dialect.Any:
	case !kind.IsTime() && !kind.IsNumber() && (kind != dialect.Text || w.Type.Large):
		m.problems.Addf(written.Column.Pos, "a watermark is a time, a number or text, and %s is %s", written.Column, w.Type)
	default:
		m.problems.Add(written.Column.Pos, overlap.Check(kind))
	}
}

// picksATime reports whether an expression only chooses among columns of one type of time.
func picksATime(e expression) bool {
	isOther := func(r reference) bool {
		return !r.column.Type.Kind.IsTime() || r.column.Type != e.references[0].column.Type
	}
	computes := e.rewrite(func(reference) string { return "null" }).has(func(t sqlscan.Token) bool {
		return t.IsCode() && !slices.ContainsFunc([]string{"(", ")", ",", "null", "coalesce", "ifnull", "nvl", "greatest", "max"}, t.Is)
	})
	return len(e.references) > 0 && !computes && !slices.ContainsFunc(e.references, isOther)
}

// takerOf returns the target's column that is filled from nothing but a source's column, or nil.
func (m *resolver) takerOf(r reference) *Column {
	for _, c := range m.Columns {
		if c.stages(r) && !c.Extra {
			return c
		}
	}
	return nil
}

// combinesRows reports whether a target row may depend on other source rows than those that are joined for it.
func (m *resolver) combinesRows() bool {
	return len(m.Written.GroupBy) > 0 || m.Written.Having.Stated() || slices.ContainsFunc(m.Columns, func(c *Column) bool {
		inSubquery := sqlscan.InSubquery(c.value.tokens)
		for i, t := range c.value.tokens {
			isCall := c.value.neighbour(i, 1).Is("(")
			if !c.OnTarget && !inSubquery[i] && isAggregate(t) && isCall {
				return true
			}
		}
		return false
	})
}
