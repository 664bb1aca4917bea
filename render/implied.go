package render

import (
	"slices"
	"strings"

	"km/internal/base/sqlscan"
	"km/km"
	"km/km/plan"
)

// An IKM's declarations are held against its SQL, since a wrong one loses or doubles rows. One
// that declares nothing depends on this reading.

// reloadsBySQL reports whether the IKM's steps bear out a reload, or show one that it does not declare.
func (b *builder) reloadsBySQL(steps []step) bool {
	option := b.ReloadOption()
	return slices.ContainsFunc(steps, func(s step) bool {
		switch always := !s.written.IfRows.Stated() && !s.written.UnlessEnforced; {
		case !s.isStagedApply():
			return false
		case s.empties() && always:
			return true
		}
		text := strings.ToUpper(s.written.When.Value + s.written.SQL.Value)
		followsOption := option != "" && (strings.Contains(text, `"`+option+`"`) || strings.Contains(text, `"FULL_RELOAD"`))
		declared := b.Reloads && b.IKM.Declares.Reloads.Stated()
		// One that goes by the flow table is the module's ordinary delete, unless it is there for the reload.
		ordinary := option != "" && s.parsed != nil && s.parsed.Kind.IsDML() && s.parsed.Names(b.Work.Flow.Table)
		return (declared && !ordinary || followsOption) && b.mayEmpty(s)
	})
}

// reportDoubtfulReload stops a CKM from rejecting new rows for clashing with old ones that may be about to go.
func (b *builder) reportDoubtfulReload(check *km.Step, steps []step) {
	hasKeys := len(b.Target.PrimaryKey.Columns)+len(b.Target.UniqueKeys) > 0
	i := slices.IndexFunc(steps, func(s step) bool { return s.isStagedApply() && s.empties() })
	if i >= 0 && check.Check == "flow" && b.Appends && hasKeys && !b.shown.Reloads {
		b.report(steps[i].written.SQL.Pos, km.Invalid, "step %q empties the target only if another has rows, so the CKM cannot tell "+
			"which keys are taken; say declares: {reloads: true}, and it leaves that to the database", steps[i].Name)
	}
}

// mayEmpty is false of a step that removes only flagged rows, or only those of another table.
func (b *builder) mayEmpty(s step) bool {
	t := s.Effect.Target
	if t == nil || !t.Removes || t.Screened && !t.Empties {
		return false
	}
	return t.Named || s.Effect.Opaque || b.Written.Scoped() && b.Dialect.PartitionsAreTables()
}

// appendsBySQL reports whether an IKM that does not say inserts its rows with no look at those that the target has.
func (b *builder) appendsBySQL(steps []step) bool {
	if b.IKM.Declares.Appends.Stated() {
		return b.Appends
	}
	inserts := false
	for _, s := range steps {
		switch parsed := s.parsed; {
		case parsed == nil, s.empties(), s.Effect.Counter == plan.WouldDelete, s.Phase.FollowsTransaction():
		case parsed.Kind == sqlscan.DDL && !parsed.Mentions("select"), parsed.Kind == sqlscan.Statistics:
		case parsed.Kind == sqlscan.Insert && parsed.Table.MayBe(b.Target.Name) && !parsed.Upserts() && !parsed.Mentions("conflict"):
			if inserts = true; b.readsTarget(parsed) {
				return false
			}
		case parsed.Names(b.Target.Table.Table), s.Phase == plan.Apply && s.Effect.Opaque:
			return false
		}
	}
	return inserts
}

// readsTarget reports whether a statement names the target, other than as the table that it inserts into.
func (b *builder) readsTarget(parsed *sqlscan.Statement) bool {
	if parsed.Kind == sqlscan.Insert {
		query, err := sqlscan.Parse(b.Dialect, parsed.InsertedQuery())
		return err != nil || query.Names(b.Target.Table.Table)
	}
	return parsed.Names(b.Target.Table.Table)
}
