package render

import (
	"slices"

	"km/km"
	"km/km/plan"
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
