package render

import (
	"slices"

	"km/internal/base/sqlscan"
	"km/km"
	"km/km/plan"
	"km/km/schema"
	"km/render/internal/helper"
)

// procedure renders the plan of a task that is no more than steps.
func (b *builder) procedure() {
	stated := b.Written.Procedure.Stated
	b.uses = km.Uses{Reads: slices.Clone(stated.Reads), Writes: slices.Clone(stated.Writes), Fills: slices.Clone(stated.Writes)}
	var steps []step
	for i := range b.IKM.Steps {
		written := &b.IKM.Steps[i]
		scope := b.scope(b.IKM)
		if written.Connection.Stated() {
			scope.Mapping = b.On(b.Project.Connections.Get(written.Connection.Value))
		}
		b.loading = !written.Phase.FollowsTransaction()
		steps = append(steps, b.renderSteps(scope, written)...)
	}
	b.loading = false
	b.uses.Reads, b.uses.Writes = withoutRepeats(b.uses.Reads), withoutRepeats(b.uses.Writes)
	b.plan.Procedure = &plan.Procedure{Reads: b.placesOf(b.uses.Reads), Writes: b.placesOf(b.uses.Writes)}
	b.arrange(b.stageLate(linked(steps)))
}

func (b *builder) placesOf(refs []km.TableRef) (places []plan.Origin) {
	for _, ref := range refs {
		places = append(places, plan.Origin{Connection: b.connect(ref.Connection), Table: ref.Name()})
	}
	return places
}

// sourceScope is what the source_sql of a procedure's step is rendered for.
func (b *builder) sourceScope(scope helper.Scope, written *km.Step) helper.Scope {
	_, tables, _ := b.Project.ExpandTables(written.SourceSQL.Value) // rendering reports its mistakes
	switch {
	case written.SourceConnection.Stated():
		scope.Mapping = b.On(b.Project.Connections.Get(written.SourceConnection.Value))
	case len(tables) > 0 && !tables[0].Value.Connection.SameServer(scope.Connection):
		scope.Mapping = b.On(tables[0].Value.Connection)
	}
	return scope
}

// noteUses adds the tables of one statement to those of the procedure.
func (b *builder) noteUses(sent statement) {
	on, uses := b.Project.Connections.Get(sent.Connection), &b.uses
	note := func(list *[]km.TableRef, tables ...schema.Name) {
		*list = append(*list, on.Refs(slices.DeleteFunc(tables, func(table schema.Name) bool { return table.Table == "" }))...)
	}
	note(&uses.Writes, written(sent.parsed)...)
	for _, move := range sent.parsed.Moves() {
		note(&uses.Fills, move.To.Table)
		if move.From == (sqlscan.Place{Table: move.From.Table}) && move.To == (sqlscan.Place{}) {
			note(&uses.Resets, move.From.Table)
		}
	}
	for _, part := range sent.parsed.Parts() {
		note(&uses.Reads, part.Reads()...)
		inserts, _, _ := verbsOf(part)
		switch refreshed := part.Refreshes(); {
		case len(part.Tokens) == 0:
		case refreshed.Table != "":
			note(&uses.Reads, refreshed) // and so what is behind it
			note(&uses.Writes, refreshed)
			note(&uses.Fills, refreshed)
		case part.Tokens[0].Is("create") && part.Table.Table != "":
			note(&uses.Writes, part.Table)
			note(&uses.Resets, part.Table)
			note(&uses.Fills, part.Table)
		case inserts:
			note(&uses.Fills, part.Table)
		case part.Kind == sqlscan.Delete && part.Condition() == "" && len(part.Reads()) == 1:
			note(&uses.Resets, part.Table)
		}
	}
	uses.Spelled = append(uses.Spelled, sent.included.Tables...)
	for _, table := range sent.included.Tables { // as in a call, or in DDL that changes no rows
		if !table.Among(uses.Writes) {
			uses.Reads = append(uses.Reads, table)
		}
	}
}

// readProcedureEffect notes the tables of a step, and gives its rows the total that its verb tells.
func (b *builder) readProcedureEffect(s *step, statements []statement) {
	for _, sent := range statements {
		b.noteUses(sent)
	}
	e, main := &s.Effect, statements[len(statements)-1].parsed
	switch inserts, updates, deletes := verbsOf(main); {
	case s.written.Counter != "" || !main.Kind.IsDML():
	case updates:
		e.Counter, e.Target = plan.Updated, &plan.TargetEffect{Inserts: inserts, Updates: true, Deletes: deletes}
	case inserts:
		e.Counter = plan.Inserted
	case deletes:
		e.Counter = plan.Deleted
	}
	if e.Reads = len(statements) > 1 || e.Counter == plan.Read; e.Counter == plan.Read {
		e.Counter = ""
	}
}
