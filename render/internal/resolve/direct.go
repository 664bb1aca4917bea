package resolve

import (
	"km/km"
)

func (m *resolver) chooseDirect() {
	m.Direct = m.setting.Scratch == "" && !m.setting.Late && !m.setting.InCircle && m.mayLoadDirectly()
}

// AcceptsDirect reports whether all three modules say that their steps may be left out.
func (m *Mapping) AcceptsDirect() bool {
	return m.LKM.Says(km.AcceptsDirect) && m.IKM.Says(km.AcceptsDirect) && m.CKM.Says(km.AcceptsDirect)
}

// mayLoadDirectly reports whether an empty target can be filled with no work
// table, and with the same outcome: every row that the checks would reject has
// to be one that km or the target's own constraints refuse.
func (m *resolver) mayLoadDirectly() bool {
	load := m.Loads[0]
	for _, c := range m.Columns {
		drawnByKM := c.DrawnBind() != "" && !m.Dialect.OneWriter()
		nothingRefusesNull := c.Key && !c.NotNull && !load.ThroughKM
		kmCannotCompute := load.ThroughKM && c.OnTarget && c.Insert && !c.IsFixed(m.Dialect) && !drawnByKM
		// No subquery can convert a LONG, and a bind has the type of the work table's column.
		needsWorkTable := !load.ThroughKM && c.SourceType.IsLong() || load.ThroughKM && c.Type.IsStagedAsLOB()
		if nothingRefusesNull || kmCannotCompute || needsWorkTable {
			return false
		}
	}
	return m.AcceptsDirect() && len(m.Loads) == 1 && len(m.Written.Checks) == 0 && !m.Target.View && !m.Recycles &&
		(len(m.Key) == 0 || m.Target.IsUnique(m.Key) || m.SourceKey != nil)
}

// uniqueInSource returns the columns of the one source table whose constraint keeps the key unique, or nil.
func (m *resolver) uniqueInSource() []string {
	var names []string
	for _, c := range m.Named(m.Key) {
		r, plain := c.value.plain()
		if !plain || len(m.Sources) > 1 || c.Collation != "" || !c.Type.Holds(r.column.Type) && !c.Type.KeepsAsKey(r.column.Type) {
			return nil
		}
		names = append(names, r.column.Name)
	}
	if len(names) == 0 || !m.Sources[0].isUnique(names) {
		return nil
	}
	return names
}
