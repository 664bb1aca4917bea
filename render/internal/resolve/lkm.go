package resolve

import (
	"fmt"
	"slices"

	"km/km"
)

// The LKMs that km chooses between.
const (
	copyingLKM   = "sql-to-sql"
	comparingLKM = "compare"
	inPlaceLKM   = "compare-in-place"
)

// needsEveryRow says why no unchanged row may be left out, or returns "".
func (m *resolver) needsEveryRow() string {
	if m.Reloads {
		return "a full reload"
	}
	if m.Recycles {
		return "recycling errors"
	}
	if m.setting.Late && m.Loads[0].Connection.SameServer(m.Connection) {
		return "reading inside the transaction"
	}
	if m.NeedsEveryRow {
		return m.IKM.Name + ", with these options,"
	}
	return ""
}

// unsafeToCompare says why leaving unchanged rows out could give a wrong result, or returns "".
func (m *resolver) unsafeToCompare() string {
	switch {
	case !m.IKM.Says(km.AcceptsChanges):
		return m.IKM.Name + ` does not say "accepts: changes"`
	case len(m.Key) == 0:
		return "the mapping has no key"
	}
	for _, c := range m.Columns {
		if c.Key && (!c.Type.ComparesExactly() || c.Collation != "") {
			return fmt.Sprintf("only the target can compare the key column %s exactly", c.Name)
		}
	}
	return ""
}

// unsafeInPlace says why the server cannot find the differences itself, or returns "".
func (m *resolver) unsafeInPlace() string {
	switch {
	case !m.Loads[0].Connection.SameServer(m.Connection):
		return "source and target are on two servers"
	case m.needsSnapshot():
		return "the sources of a group are read in one snapshot"
	case slices.ContainsFunc(m.Loads, func(load *Load) bool { return load.MayMisfit }):
		return "a value may not fit its copy for the join"
	}
	for _, c := range m.Loads[0].Columns {
		r, plain := c.value.plain()
		keyMayChange := c.Key && !c.Type.Holds(c.SourceType) && !c.Type.KeepsAsKey(c.SourceType)
		if !plain || !c.Type.ComparesWith(c.SourceType) || keyMayChange || r.column.Collation != "" || c.Alias != c.Name {
			return fmt.Sprintf("km has to convert column %s before it can be compared", c.Name)
		}
	}
	return ""
}

func comparesThroughKM(lkm *km.Module) bool {
	return slices.ContainsFunc(lkm.Steps, func(s km.Step) bool { return s.TargetSQL.Stated() })
}

// chooseLKM takes the mapping's LKM, or else the fastest that is safe.
func (m *resolver) chooseLKM() {
	unsafe, everyRow := m.unsafeToCompare(), m.needsEveryRow()
	if m.Written.LKM.Stated() {
		m.acceptLKM(unsafe, everyRow)
	} else {
		m.pickLKM(unsafe, everyRow)
	}
	m.routeLoads()
}

func (m *resolver) acceptLKM(unsafe, everyRow string) {
	inPlace := m.holds(m.LKM, m.LKM.Declares.Compares, false)
	m.LKMReason = "named by the mapping"
	switch {
	case !inPlace && !comparesThroughKM(m.LKM):
	case everyRow != "":
		m.LKMReason += ", but " + everyRow + " needs every row"
	case unsafe != "":
		m.problems.Addf(m.Written.LKM.Pos, "%s leaves unchanged rows out, which is not safe here: %s", m.LKM.Name, unsafe)
	case inPlace && m.unsafeInPlace() != "":
		m.LKMReason += ", but it loads every row, since " + m.unsafeInPlace()
	default:
		m.Comparing, m.InPlace = true, inPlace
	}
}

func (m *resolver) pickLKM(unsafe, everyRow string) {
	load := m.Loads[0]
	switch {
	case unsafe != "":
		m.LKMReason = unsafe
	case everyRow != "":
		m.LKMReason = everyRow + " needs every row"
	case m.unsafeInPlace() == "":
		m.LKM = m.module(km.Text{Value: inPlaceLKM}, km.LKM)
		m.LKMReason = "source and target are on one server, and " + m.IKM.Name + " needs only the rows that differ"
		m.InPlace = m.ok() && m.holds(m.LKM, m.LKM.Declares.Compares, false)
		m.Comparing = m.InPlace
	case len(m.Loads) > 1:
		m.LKMReason = "the rows are put together beside the target"
	case !m.passesThroughKM(load):
		m.LKMReason = "source and target are on one server"
	case m.Written.Filter.Stated() && m.Written.Scope.Value == "":
		m.LKMReason = "with a filter and no scope, the target may be far larger than what is read"
	default:
		m.LKM = m.module(km.Text{Value: comparingLKM}, km.LKM)
		m.LKMReason, m.Comparing = m.IKM.Name+" needs only the rows that differ", m.ok() && comparesThroughKM(m.LKM)
	}
}

// routeLoads gives each load its module, and decides whether its rows pass through km.
func (m *resolver) routeLoads() {
	for _, load := range m.Loads {
		load.LKM, load.Compares = m.LKM, m.Comparing && !m.InPlace && load.Index == 0
		// A mapping's LKM is for getting rows from afar, unless it compares.
		if len(m.Loads) > 1 && (load.Index == 0 && !m.Comparing || load.Index > 0 && m.InPlace) {
			load.LKM = m.module(km.Text{Value: copyingLKM}, km.LKM)
		}
		load.ThroughKM = load.Compares || m.passesThroughKM(load)
	}
}

func (m *resolver) passesThroughKM(load *Load) bool {
	mayNotFit := slices.ContainsFunc(load.Columns, func(c *Column) bool { return !c.Type.Holds(c.SourceType) })
	return !load.Connection.SameServer(m.Connection) || mayNotFit && !m.InDatabase || m.needsSnapshot()
}

// needsSnapshot reports whether the source is read with those of a group, which takes a connection of its own.
func (m *resolver) needsSnapshot() bool {
	return m.setting.InGroup && !m.setting.Late && len(m.Loads) == 1 && !m.InDatabase
}
