package runner

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"km/km/dialect"
	"km/km/plan"
	"km/km/schema"
	"km/runner/driver"
)

// runFailure runs the failure phase of each task that did not get through.
func (g *group) runFailure(ctx context.Context) {
	for _, t := range g.tasks {
		if t.result.Error == "" || !t.plan.Has(func(s *plan.Step) bool { return s.Phase == plan.Failure }) {
			continue
		}
		if err := t.readyForFailure(ctx); err != nil {
			t.warnf("the failure phase could not run: %s", err)
			continue
		}
		t.runAll(ctx, plan.Failure, func(step *plan.Step) bool { return !t.mustSpare(step) && (g.owned || !t.changesWorkTable(step)) })
	}
}

// readyForFailure makes up for whatever the task did not get to.
func (t *task) readyForFailure(ctx context.Context) (err error) {
	if !t.sessions.Works() {
		err = t.sessions.Reconnect(ctx, t.plan.OwnConnection())
	}
	if _, opened := t.values[plan.RunTime]; !opened && err == nil {
		t.attempt = cmp.Or(t.attempt, t.run.runner.newAttemptID())
		err = t.setValues(ctx)
	}
	t.guard.Totals = t.result.Totals // without what was rolled back
	t.values[plan.Error] = driver.Text(fmt.Sprintf("%.*s", plan.ErrorLength, driver.AppendPrintable(nil, []byte(t.result.Error), dialect.Text)))
	return err
}

func (t *task) changesWorkTable(step *plan.Step) bool {
	return slices.ContainsFunc(step.Effect.Objects, func(table schema.Name) bool { return table.Among(t.plan.Work.All()) })
}
