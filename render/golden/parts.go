package golden

import (
	"maps"
	"slices"
	"strings"

	"km/km/plan"
)

// part is a step, or something that km does between steps. Every statement of a plan is in one.
type part struct {
	step *plan.Step

	title      string // where it is no step
	statements []labelled
	own        bool // the project wrote them
	turn       bool // it decides how the run goes on, so an outline shows it
}

type labelled struct {
	label string
	plan.Statement
}

func (p part) write(out *strings.Builder) {
	if p.step != nil {
		writeStep(out, p.step)
		return
	}
	out.WriteString(partMark + p.title + "\n")
	for _, s := range p.statements {
		writeSQL(out, s.label, s.Statement)
	}
}

func (p part) text() string {
	var out strings.Builder
	p.write(&out)
	return unixText(out.String())
}

// parts lists a plan in running order.
func parts(p *plan.Plan) []part {
	list := make([]part, 0, len(p.Steps)+8)
	add := func(others ...part) {
		for _, other := range others {
			if other.turn || len(other.statements) > 0 {
				list = append(list, other)
			}
		}
	}
	add(keptPart(p.Kept), connectingPart(p), siblingsPart(p.Siblings), queriesPart(p.Queries), marksPart(p.Marks), watermarkPart(p.Watermark))
	onDirectPath, committed := false, false
	for i := range p.Steps {
		step := &p.Steps[i]
		if direct := step.When.Path == plan.Direct; direct != onDirectPath {
			add(forkPart(p, direct))
			onDirectPath = direct
		}
		if !committed && step.Phase.FollowsTransaction() {
			add(replayPart(p.Replay), limitsPart(p))
			committed = true
		}
		list = append(list, part{step: step})
	}
	if !committed {
		add(replayPart(p.Replay), limitsPart(p))
	}
	return list
}

func keptPart(kept *plan.Kept) part {
	if kept == nil {
		return part{}
	}
	statements := []labelled{{"", plan.Statement{SQL: kept.Routine}}}
	for _, table := range kept.Tables {
		for _, sql := range table.DDL {
			statements = append(statements, labelled{"", plan.Statement{SQL: sql}})
		}
	}
	statements = append(statements, labelled{"A run that finds a right missing asks for its login:", kept.Login})
	return part{title: "Created once by a DBA, and never by a run", statements: statements}
}

func connectingPart(p *plan.Plan) part {
	connecting := part{title: "On each new connection", own: true}
	for _, name := range slices.Sorted(maps.Keys(p.Connections)) {
		for _, sql := range p.Connections[name].OnConnect {
			connecting.statements = append(connecting.statements, labelled{"On " + name + ":", plan.Statement{SQL: sql}})
		}
	}
	return connecting
}

func siblingsPart(siblings []plan.Sibling) part {
	standIns := part{title: "A mapping of the group that has staged nothing gets an empty flow table"}
	for _, s := range siblings {
		standIns.statements = append(standIns.statements, labelled{"For " + s.Name + ":", s.Drop}, labelled{"", s.Create})
	}
	return standIns
}

func queriesPart(queries []plan.TypedQuery) part {
	described := part{title: "The run stops if a query has wider columns than its model"}
	for _, query := range queries {
		described.statements = append(described.statements, labelled{"On " + query.Connection + ":", query.Statement})
	}
	return described
}

func marksPart(m *plan.Marks) part {
	if m == nil {
		return part{}
	}
	return part{title: "What km asks about the marks", statements: []labelled{
		{"They hold unless the run has --full, the plan or a variable has changed, the last full comparison is over seven days old, " +
			"a billion transactions have passed, or one of the two hashes has changed. Of the source:", m.Source.State},
		{"Of the target:", m.Target.State},
		{"If they hold, the source's rows and the changed ones:", m.Source.Count}, {"And the target's:", m.Target.Count},
		{"The staged keys that the target has, to tell whether any has vanished, and how many rows it will have:", m.Known},
		{"Before the commit, the staged keys that still differ:", m.Open},
		{"The rows that this transaction wrote count as unchanged next time, if these two agree:", m.Staged}, {"", m.Written},
	}}
}

func watermarkPart(w *plan.Watermark) part {
	if w == nil {
		return part{}
	}
	return part{title: "What km asks about the watermark", statements: []labelled{
		{"The run starts over if this finds no row:", w.AnyRow},
		{"The next mark:", w.HighestSince}, {"Or, where it starts over:", w.Highest}, {"Or, if that is in the future:", w.HighestUpTo},
		{"The rows that have none:", w.CountNulls}, {"All rows, for a max_rejects in percent:", w.CountAll},
		{"Before the commit, where to find the rejected rows again:", w.Rejected},
	}}
}

func forkPart(p *plan.Plan, direct bool) part {
	if !direct {
		return part{title: "Otherwise, and after a bad row has rolled that back", turn: true}
	}
	return part{title: "An empty target is filled directly", turn: true, statements: []labelled{
		{"It is empty if this finds no row:", p.Guard.AnyRow},
	}}
}

func replayPart(r *plan.Replay) part {
	if r == nil {
		return part{}
	}
	return part{title: "If the database refuses a row, the apply phase is tried again in parts", statements: []labelled{
		{"After a rollback, the flow table's rows are held in a copy:", r.Drop}, {"", r.Create}, {"", r.Index}, {"", r.Hold},
		{"", r.CountParts},
		{"Before each try, one of these:", r.EmptyFlow}, {"", r.ClearFlow},
		{"The parts to try, with the flow table's columns for " + plan.FlowColumns + ":", r.Release},
		{"Each key that is refused alone is rejected:", r.Reject}, {"", r.Forget},
	}}
}

func limitsPart(p *plan.Plan) part {
	if p.Procedure != nil {
		return part{title: "The transaction commits", turn: true}
	}
	g := &p.Guard
	return part{title: "The limits are checked, and the transaction commits", turn: true, statements: []labelled{
		{"The rows in scope, asked when a limit first needs them:", g.CountInScope},
		{"The source's rows, unless a step has counted them:", g.CountSource},
		{"Before the apply phase, the rows to update, if max_updates is stated:", g.CountUpdates},
		{"Otherwise the new and changed rows:", g.CountChanges},
		{"If most rows may change, the values that the source has in each column:", g.Blanking.New},
		{"If a column has none, the values that would go:", g.Blanking.Old},
		{"If those are too many, the values that would be left:", g.Blanking.Kept},
		{"The rows that earlier runs rejected, and that are still open:", g.CountOpenRejects},
		{"The rows of each flag, to hold the steps' counts against:", g.CountFlags},
		{"What is left in the target, after a failure behind a step that commits:", g.CountAll},
	}}
}
