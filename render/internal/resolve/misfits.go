package resolve

import (
	"slices"
)

// A value that does not fit a copy for a join travels as NULL, and its reason goes on with each row of the join.
// That is no use where the NULL would make a row vanish, or change another.

// deciding marks the copied columns of an expression that chooses, joins, groups or ranks rows.
func (m *resolver) deciding(e expression) expression {
	for _, r := range e.references {
		if r.source.load != nil {
			m.copyOf(r).Decides = true
		}
	}
	return e
}

// joining is deciding for a join's condition. Left joins keep each row of the first source, whatever it holds.
func (m *resolver) joining(on expression) expression {
	deciding := on
	if !slices.ContainsFunc(m.Sources[1:], func(s *Source) bool { return s.join != "left" }) {
		deciding.references = slices.DeleteFunc(slices.Clone(on.references), func(r reference) bool { return r.source == m.Sources[0] })
	}
	m.deciding(deciding)
	return on
}

func (m *resolver) findMisfitCopies() {
	ranks := m.Written.Dedupe.Stated() || slices.ContainsFunc(m.Columns, func(c *Column) bool {
		return !c.OnTarget && c.value.has(isWindow)
	})
	m.Loads[0].Aggregates = m.combinesRows()
	for _, load := range m.Loads[1:] {
		load.MayMisfit = !ranks && slices.ContainsFunc(load.Columns, func(c *Column) bool { return !c.Decides && !c.Type.Holds(c.SourceType) })
	}
}
