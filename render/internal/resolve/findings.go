package resolve

import (
	"cmp"
	"slices"
	"strings"

	"km/internal/base/sqlscan"
	"km/km"
	"km/km/dialect"
	"km/km/schema"
)

var clockWords = []string{"sysdate", "systimestamp", "current_date", "current_timestamp", "localtimestamp", "now", "clock_timestamp"}

func isClock(t sqlscan.Token) bool {
	return isRunValue(t) || slices.ContainsFunc(clockWords, t.Is) || t.Kind == sqlscan.String && strings.EqualFold(t.Text, "'now'")
}

// checkColumns finds what the types and expressions tell without a database.
func (m *resolver) checkColumns() {
	for _, c := range m.AllColumns {
		needsValue := c.NotNull && c.Default == "" && c.Generated == "" && c.Identity == schema.NoIdentity
		isFinerStart := func(start *Column) bool { return start.IsEffectiveDate() && c.Type.Narrows(start.Type) }
		switch {
		case needsValue && !c.Insert && !c.Rule.Skip:
			m.warn(m.modelPos(c), km.CodeUnfilledColumn,
				"nothing fills the NOT NULL column %s; give it an expression, or skip: true if a trigger does", c.Name)
		case !c.Mapped:
		case c.Rule.SCD == "end" && slices.ContainsFunc(m.Columns, isFinerStart):
			m.problems.Addf(m.modelPos(c), "column %s is coarser than the start of a version, so a period could end before it begins; "+
				"give both one type", c.Name)
		case (c.Compare || c.Key || stated(c.Rule.Compare, false)) && len(c.value.references) == 0 && c.value.has(isClock):
			m.warn(c.pos, km.CodeClockInCompare, "column %s reads the clock and is compared, so every row would look changed; "+
				"say execute_on: target, without compare", c.Name)
		case c.Compare && c.Type.IsLong():
			m.problems.Addf(m.modelPos(c), "Oracle cannot compare the %s column %s; say %[2]s: {compare: false}, or make it a LOB", c.Type, c.Name)
		case !c.Type.Accepts(c.SourceType):
			m.problems.Addf(m.modelPos(c), "column %s cannot go from %s to %s; convert it in an expression, or say skip: true", c.Name,
				cmp.Or(c.SourceType.Name, "an expression"), c.Type)
		case c.Type.Narrows(c.SourceType) && !onlyBytesDiffer(c.Type, c.SourceType):
			m.warn(m.modelPos(c), km.CodeNarrowingColumn,
				"column %s narrows from %s to %s; values are rounded or rejected", c.Name, c.SourceType, c.Type)
		}
	}
}

// checkCreated warns where a target that km made earlier lacks what it would be made with now.
func (m *resolver) checkCreated() {
	if !m.Written.Create || m.Written.Evolve || m.Target.File != "" || len(m.Written.GroupBy) > 0 {
		return
	}
	for _, c := range m.Sources[0].Table.Columns {
		if m.Target.Column(c.Name) == nil && m.Written.Columns.Get(c.Name) == nil && !m.becomesStart(c.Name) {
			m.warn(m.Written.Target.Pos, km.CodeUnloadedColumn,
				"%s has no column %s, so it is not loaded; evolve: true adds it", m.Written.TargetRef, c.Name)
		}
	}
}

// onlyBytesDiffer is true of VARCHAR2(20) from varchar(20), which is too common to warn about.
func onlyBytesDiffer(to, from dialect.Type) bool {
	to.InBytes = from.InBytes
	return !to.Narrows(from)
}

// Unmatched lists the target's columns that nothing fills and that the mapping does not mention, and the sources' that nothing reads.
func (m *Mapping) Unmatched() (target, source []string) {
	for _, c := range m.AllColumns {
		if !c.Mapped && !c.Rule.Skip && c.Generated == "" {
			target = append(target, c.Name)
		}
	}
	for _, s := range m.Sources {
		for _, c := range s.Table.Columns {
			if !slices.Contains(s.Used, c.Name) && m.Column(c.Name) == nil && m.Written.Columns.Get(c.Name) == nil {
				source = append(source, c.Name)
			}
		}
	}
	return target, source
}

// MatchedByName lists the columns that would lose their source with no edit of the mapping, and with no error.
func (m *Mapping) MatchedByName() (names []string) {
	for _, c := range m.Columns {
		if c.fill == nil && !c.Extra && !c.Rule.Expr.Stated() {
			names = append(names, c.Name)
		}
	}
	return names
}
