package resolve

import (
	"slices"

	"km/km"
	"km/km/schema"
)

// onTarget spells an expression for the target, where a source's column is one of the flow table S.
func (m *resolver) onTarget(c *Column) string {
	m.checkReach(c.value, m.Connection)
	return c.value.rewrite(func(r reference) string {
		if !slices.Contains(c.reads, r) {
			return ""
		}
		return "S." + m.carrierOf(r, c.pos).Quoted
	}).text()
}

// findUnloaded takes S.COLUMN for a source's column, where the target has none of that name.
func (m *resolver) findUnloaded(e *expression) {
	for i := 0; i+2 < len(e.tokens); i++ {
		name, known := e.tokens[i+2], slices.ContainsFunc(e.references, func(r reference) bool { return r.from == i })
		if known || !e.tokens[i].Is("S") || !e.tokens[i+1].Is(".") || !name.IsName() || m.Column(name.Name()) != nil {
			continue
		}
		if r := m.bareReference(e.pos, e.tokens, i+2, m.Sources); r.column != nil {
			e.references = append(e.references, reference{r.source, r.column, i, i + 2})
		}
	}
	slices.SortFunc(e.references, func(a, b reference) int { return a.from - b.from })
}

// carrierOf returns a staged column that has just a source column's value, and adds one if there is none.
func (m *resolver) carrierOf(r reference, pos km.Pos) *Column {
	for _, c := range m.Columns {
		if c.stages(r) && (c.Extra || c.Insert && !c.IsEffectiveDate() && c.Type.ComparesWith(r.column.Type)) {
			return c
		}
	}
	if hasNoType(*r.column) {
		m.needQueryModel(r.source, "column "+r.column.Name, "to stage it for an expression on the target")
	}
	distinguish, t := "", r.column.Type.Unlimited()
	if len(m.Sources) > 1 {
		distinguish = r.source.name
	}
	if !r.source.Connection.SameServer(m.Connection) {
		t = t.Portable()
	}
	name := m.Dialect.Shorten(m.Dialect.Fold("KM_SOURCE_"+r.column.Name), distinguish, m.Connection.NameLimit)
	extra := &Column{
		Column: &schema.Column{Name: name, Type: m.Dialect.ConvertForJoin(t)}, Position: len(m.AllColumns) + len(m.Columns) + 1,
		Mapped: true, Extra: true, Quoted: m.Dialect.Quote(name), pos: pos, value: r.alone(),
	}
	m.Columns = append(m.Columns, extra)
	return extra
}

// Extras lists the columns that are staged only for expressions on the target.
func (m *Mapping) Extras() []*Column {
	return slices.DeleteFunc(slices.Clone(m.Columns), func(c *Column) bool { return !c.Extra })
}
