package resolve

import (
	"slices"

	"km/km/schema"
)

// leaveHeirs decides whether the rows of inheriting tables count as the source's and the target's. A target's heirs are tables
// of their own, unless it sends its inserts to them. A source's are read with it, unless the target has the same heirs.
func (m *resolver) leaveHeirs() {
	with := m.Written.WithHeirs
	if !m.ok() || with != nil && *with {
		return
	}
	m.OnlyTarget = len(m.Target.Heirs) > 0 && (with != nil || !m.Target.Routes)
	inTarget := func(heir schema.Name) bool {
		return m.OnlyTarget && schema.Name{Table: heir.Table}.Among(m.Target.Heirs)
	}
	for _, s := range m.Sources {
		s.Only = len(s.Table.Heirs) > 0 && (with != nil || slices.ContainsFunc(s.Table.Heirs, inTarget))
	}
}

// isUnique is false of a table that is read with its heirs, since its keys do not reach them.
func (s *Source) isUnique(columns []string) bool {
	return s.Table.IsUniqueAsRead(columns, s.Only)
}
