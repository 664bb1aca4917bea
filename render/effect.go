package render

import (
	"slices"
	"strings"

	"km/internal/base/sqlscan"
	"km/km"
	"km/km/plan"
	"km/km/schema"
	"km/render/internal/helper"
)

// readEffect works out what a step changes. What the module states comes first; its SQL
// fills in the rest, and is held to its phase. The last of the statements is the main one.
func (b *builder) readEffect(scope helper.Scope, s *step, statements ...statement) {
	e, main := &s.Effect, statements[len(statements)-1]
	for _, sent := range statements {
		b.addReach(&e.Reach, sent)
		b.enforcePhase(s.written, sent)
	}
	// A query whose rows nobody reads is there for what its functions do.
	e.Opaque = e.Opaque || main.is(sqlscan.Query) && !rowsAreRead(scope.Module, s.written) && !b.namesOwnTable(main.parsed)
	if e.Counter = s.written.Counter; e.Counter == "none" {
		e.Counter = ""
	}
	if main.besideTarget {
		s.parsed, s.moves = main.parsed, main.parsed.Moves()
	}
	if s.written.Commits {
		e.Commit = &plan.Commit{Afterwards: main.parsed.Kind.IsDML(), Atomic: isAtomic(main.parsed)}
	}
	if b.Standalone {
		b.readProcedureEffect(s, statements)
		return
	}
	if main.besideTarget {
		e.Counter = b.counterOf(scope, s)
		b.noteReservedColumns(scope, s)
	}
	if s.Phase == plan.Apply && main.besideTarget {
		e.Target, e.LooksAround = b.targetEffect(s, len(statements) > 1), b.looksAround(s)
		e.ByFlow = e.Target != nil && len(statements) == 1 && main.parsed.Kind.IsDML() && main.parsed.Names(b.Work.Flow.Table)
	}
	// A preview takes I and U rows for inserts and updates, so it cannot tell what a step that deletes them does.
	deletesWritten := e.Loses() && (s.written.Touches == "I" || s.written.Touches == "U")
	e.Foreseen = s.written.Touches != "" && !deletesWritten || e.Target == nil && e.Objection(b.isWorkTable) == ""
	if e.Reads = e.Counter == plan.Read || s.When.Path == plan.Direct && e.Counter == plan.Inserted; e.Counter == plan.Read {
		e.Counter = ""
	}
	lasting := e.Creates.MayBe(b.Target.Name) || e.Creates.MayBe(b.Work.Summary)
	s.When.UnlessExists = lasting && s.Phase != plan.Apply && slices.Contains(s.Then.Ignore, "exists")
}

// isAtomic reports whether a statement that fails has done nothing. In Oracle each DDL of a block commits.
func isAtomic(parsed *sqlscan.Statement) bool {
	return parsed.Kind != sqlscan.Block || parsed.Dialect.UndoesDDL() && !parsed.Names("commit") && !parsed.Names("call")
}

func rowsAreRead(module *km.Module, s *km.Step) bool {
	return s.Sets || s.Refuse.Stated() || s.Warn.Stated() || s.Counter != "" ||
		slices.ContainsFunc(module.Steps, func(other km.Step) bool { return other.IfRows.Value == s.Name })
}

func (b *builder) isWorkTable(name string) bool { return schema.Name{Table: name}.Among(b.Work.All()) }

func (b *builder) namesOwnTable(parsed *sqlscan.Statement) bool {
	return !b.Standalone && slices.ContainsFunc(append(b.Work.All(), b.Target.Name), func(table schema.Name) bool { return parsed.Names(table.Table) })
}

func (b *builder) addReach(r *plan.Reach, sent statement) {
	parsed := sent.parsed
	objects, complete := parsed.Objects()
	r.Objects, r.Opaque = append(r.Objects, objects...), r.Opaque || !complete
	r.OpensFile, r.Draws = r.OpensFile || parsed.OpensFile(), r.Draws || parsed.Mentions("nextval")
	if !sent.besideTarget {
		return
	}
	r.Writes, r.Clears = append(r.Writes, written(parsed)...), append(r.Clears, cleared(parsed)...)
	r.OnlyDrops = parsed.Tokens[0].Is("drop")
	if parsed.Tokens[0].Is("create") {
		r.Creates = parsed.Table
	}
}

// written lists the tables whose rows a statement changes. An index, a grant or switching a trigger changes none.
func written(parsed *sqlscan.Statement) []schema.Name {
	var tables []schema.Name
	for _, part := range parsed.Parts() {
		if part.Kind.IsDML() {
			tables = append(tables, part.Table)
		}
	}
	for _, move := range parsed.Moves() {
		tables = append(tables, move.From.Table, move.To.Table)
	}
	return slices.DeleteFunc(tables, func(name schema.Name) bool { return name.Table == "" })
}

// cleared lists the tables from which a statement takes rows.
func cleared(parsed *sqlscan.Statement) []schema.Name {
	var tables []schema.Name
	for _, part := range parsed.Parts() {
		if part.Kind == sqlscan.Delete || part.Kind == sqlscan.Merge && parsed.Mentions("delete") {
			tables = append(tables, part.Table)
		}
	}
	for _, move := range parsed.Moves() {
		if move.From != move.To {
			tables = append(tables, move.From.Table)
		}
	}
	return slices.DeleteFunc(tables, func(name schema.Name) bool { return name.Table == "" })
}

// enforcePhase holds a statement to what its phase may do, which is what keeps the target wholly old or wholly new.
func (b *builder) enforcePhase(step *km.Step, sent statement) {
	if step.Phase != plan.Failure && slices.Contains(slices.Concat(sent.Binds, sent.Pastes), plan.Error) {
		b.report(sent.pos, km.CodeUnknownBind, "%s has a value only in a step with phase: failure", plan.Error)
	}
	if !sent.besideTarget {
		return
	}
	inApply, writes := step.Phase == plan.Apply, b.Target.Name.Among(written(sent.parsed))
	for i, part := range sent.parsed.Parts() {
		commits := part.Kind == sqlscan.DDL || part.Kind == sqlscan.Truncate || part.Kind == sqlscan.Statistics
		switch {
		case part.Kind == sqlscan.Transaction && (i == 0 || inApply && !step.Commits):
			b.report(sent.pos, km.CodeTransaction, "km begins and ends transactions itself; drop the %s", strings.ToUpper(part.Tokens[0].Text))
			return
		case inApply && commits && !step.Commits && writes:
			b.report(sent.pos, km.CodeDDLInApply, "DDL on the target's rows cannot be rolled back in Oracle; say commits: true")
			return
		case inApply && commits && !step.Commits:
			b.report(sent.pos, km.CodeDDLInApply, "DDL and statistics commit in Oracle, so the target could be left half changed; "+
				"move the step to prepare or finish, or say commits: true")
			return
		}
	}
	switch {
	case b.Standalone:
	case writes && !inApply && len(sent.parsed.Moves()) > 0:
		b.report(sent.pos, km.CodeWriteOutsideApply, "the step can remove or replace the target's rows in the %s phase, "+
			"where no limit holds; say phase: apply and commits: true%s", step.Phase, b.namesakeHint(sent.parsed))
	case writes && !inApply:
		b.report(sent.pos, km.CodeWriteOutsideApply, "the step writes to the target in the %s phase, outside its one transaction; "+
			"say phase: apply, or place it before or after a step of that phase%s", step.Phase, b.namesakeHint(sent.parsed))
	case !inApply && step.Touches != "nothing" && sent.parsed.SeemsToTake(b.Target.Name.Table):
		b.report(sent.pos, km.CodeWriteOutsideApply, "the step seems to remove or replace the target's rows in the %s phase, "+
			"where no limit holds; say phase: apply and commits: true, or touches: nothing if it does not", step.Phase)
	case writes && step.Touches == "nothing":
		b.report(sent.pos, km.Invalid, "the step says touches: nothing, but it writes to the target")
	}
}

// namesakeHint is for a table of the target's name in a schema that may or may not be the login's own.
func (b *builder) namesakeHint(parsed *sqlscan.Statement) string {
	for _, table := range written(parsed) {
		if table.MayBe(b.Target.Name) && table.Schema != "" && b.Target.Name.Schema == "" {
			return "; if " + table.String() + " is another table, state the schema of the connection " + b.Connection.Name
		}
	}
	return ""
}

// counterOf gives plain DML on the target and the work tables the total that it needs not state.
func (b *builder) counterOf(scope helper.Scope, s *step) plan.Counter {
	stated, kind, table := s.Effect.Counter, s.parsed.Kind, s.parsed.Table
	switch {
	case stated == plan.Rejected && !scope.Static && kind == sqlscan.Insert && table.MayBe(b.Work.Errors):
		return "" // a flow row may break several rules, so it counts when it leaves the flow table
	case stated != "", s.written.Counter == "none":
		return stated
	case scope.Load != nil && kind == sqlscan.Insert && table.MayBe(b.Loads[0].Table):
		return plan.Read
	case scope.Module == b.CKM && kind == sqlscan.Delete && table.MayBe(b.Work.Flow):
		return plan.Rejected
	case s.Phase != plan.Apply || !table.MayBe(b.Target.Name):
		return ""
	}
	switch inserts, updates, _ := verbsOf(s.parsed); {
	case kind == sqlscan.Delete:
		return plan.Deleted
	case updates:
		return plan.Updated
	case inserts:
		return plan.Inserted
	}
	return ""
}

// verbsOf tells what a DML statement does to its own table.
func verbsOf(parsed *sqlscan.Statement) (inserts, updates, deletes bool) {
	if parsed.Kind == sqlscan.Merge {
		return parsed.Effects()
	}
	return parsed.Kind == sqlscan.Insert, parsed.Kind == sqlscan.Update || parsed.Upserts(), parsed.Kind == sqlscan.Delete
}
