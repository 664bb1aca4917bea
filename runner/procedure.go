package runner

import (
	"slices"

	"km/km/plan"
)

func (t *task) isProcedure() bool { return t.plan.Procedure != nil }

// noteProcedureStep books what only a procedure's steps can do: change tables unseen, or for good outside the transaction.
func (t *task) noteProcedureStep(step *plan.Step) {
	if e := &step.Effect; e.Opaque || e.Counter == "" && len(e.Objects) > 0 {
		t.guard.Touched = t.guard.Touched || e.Opaque || len(e.Clears) > 0
		for _, written := range t.plan.Procedure.Writes { // it may have made or altered what a later mapping needs
			t.catalog().Forget(t.plan.Connections[written.Connection], written.Table)
		}
		t.catalog().Forget(t.plan.OwnConnection(), e.Objects...)
	}
	if t.sessions.InTransaction() || !t.guard.Wrote() || step.Phase == plan.Failure || step.Phase == plan.Cleanup {
		return
	}
	if t.durable, t.result.Effect = t.guard.Totals, PartlyChanged; t.succeeded {
		t.result.Effect = Changed
	}
}

// previewProcedures takes the procedures out of a group, since none of their steps can be tried.
func (g *group) previewProcedures() {
	for _, t := range g.tasks {
		if !t.isProcedure() {
			continue
		}
		t.result.Status, t.result.Sample = OK, &Sample{CannotTell: true}
		for _, step := range t.plan.Steps {
			t.result.Sample.Unpredicted = append(t.result.Sample.Unpredicted, step.Name)
		}
	}
	g.tasks = slices.DeleteFunc(slices.Clone(g.tasks), (*task).isProcedure)
}
