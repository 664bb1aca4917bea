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

// carrierOf returns a staged column that has just a source column's value, and adds one if there is none.
func (m *resolver) carrierOf(r reference, pos km.Pos) *Column {
	for _, c := range m.Columns {
		other, plain := c.value.plain()
		isIt := plain && !c.OnTarget && other.source == r.source && other.column.Name == r.column.Name
		if isIt && (c.Extra || c.Insert && !c.IsEffectiveDate() && c.Type.ComparesWith(r.column.Type)) {
			return c
		}
	}
	if hasNoType(*r.column) {
		m.needQueryModel(r.source, r.column.Name, "to stage it for an expression on the target")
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
