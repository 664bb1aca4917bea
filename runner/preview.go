package runner

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"

	"km/km/plan"
	"km/km/schema"
	"km/runner/driver"
	"km/runner/internal/guard"
)

// sampleRows is how many rows of each kind a preview shows.
const sampleRows = 5

// preview runs what it safely can of the prepare phase, on scratch tables, and reads from them what would be applied.
// Kept tables have no scratch copies, so there it takes the target's own lock, and works in a transaction that it rolls back.
func (g *group) preview(ctx context.Context) {
	defer func(all []*task) { g.tasks = all }(g.tasks)
	if g.previewProcedures(); len(g.tasks) == 0 {
		return
	}
	kept, lockPrefix := g.tasks[0].plan.Kept != nil, "plan of "
	if kept {
		lockPrefix = ""
	}
	err := g.open(ctx, lockPrefix)
	if err == nil && kept {
		err = g.sessions.Begin(ctx)
	}
	for _, t := range g.tasks {
		t.result.Alters = t.alters()
	}
	if err == nil && slices.ContainsFunc(g.tasks, func(t *task) bool { return t.awaitsSource() || t.awaitsColumn() }) {
		for _, t := range g.tasks {
			t.result.Sample = &Sample{CannotTell: true}
		}
	} else if g.owned = err == nil; g.owned {
		err = g.each(ctx, (*task).foreseeSpared, (*task).checkTables, (*task).foreseeColumns,
			(*task).dropScratch, prepareInScratch(false), g.standInForSiblings, prepareInScratch(true), (*task).foresee)
	}
	if kept && err == nil {
		g.sessions.Rollback(ctx) // now, since the totals of an open transaction would not count
	}
	g.owned = g.owned && !kept
	g.close(ctx, err, func(ctx context.Context) {
		if !g.owned {
			return
		}
		g.dropStandIns(ctx)
		for _, t := range g.tasks {
			t.runAll(ctx, plan.Cleanup, t.staysInScratch)
			if err := t.dropScratch(ctx); err != nil {
				t.warnf("cleanup: %s", err)
			}
		}
	})
}

// awaitsSource reports whether the task reads a table that an earlier mapping has yet to make.
func (t *task) awaitsSource() bool {
	return slices.ContainsFunc(t.plan.Sources, func(source plan.Table) bool { return source.Created && t.findSource(source) == nil })
}

// staysInScratch counts a table as scratch if its name holds a work table's, as those do that a module derives from them.
func (t *task) staysInScratch(step *plan.Step) bool {
	return !step.Effect.Draws && step.Effect.Objection(func(name string) bool {
		return slices.ContainsFunc(t.plan.Work.All(), func(table schema.Name) bool {
			return strings.Contains(strings.ToUpper(name), strings.ToUpper(table.Table))
		})
	}) == ""
}

func (t *task) dropScratch(ctx context.Context) error {
	if t.plan.Preview == nil {
		return errors.New("the plan was not rendered for scratch tables")
	}
	if t.plan.Kept == nil {
		t.catalog().Forget(t.plan.OwnConnection(), t.plan.Work.All()...)
	}
	for _, drop := range t.plan.Preview.Drops {
		if _, err := t.sessions.Main.Exec(ctx, driver.Statement{SQL: drop.SQL}); err != nil && driver.KindOf(err) != driver.NotFound {
			return err
		}
	}
	return nil
}

// noteRefusal lets a preview go on past a limit, since its numbers are what the user is after.
func (t *task) noteRefusal(err error) error {
	if guard.IsLimit(err) {
		t.lateErr = cmp.Or(t.lateErr, err)
		return nil
	}
	return err
}

// prepareInScratch runs the steps that wait for the whole group, or the others.
func prepareInScratch(linking bool) stage {
	return func(t *task, ctx context.Context) error { return t.prepareInScratch(ctx, linking) }
}

func (t *task) prepareInScratch(ctx context.Context, linking bool) error {
	t.result.Sample = cmp.Or(t.result.Sample, &Sample{})
	for i := range t.plan.Steps {
		switch step := &t.plan.Steps[i]; {
		case step.Phase != plan.Prepare, step.When.Linking != linking, step.When.UnlessExists && !t.isDue(step):
		case !t.staysInScratch(step):
			t.result.Sample.Unpredicted = append(t.result.Sample.Unpredicted, step.Name)
		default:
			if err := t.noteRefusal(t.runStep(ctx, step)); err != nil {
				return err
			}
		}
	}
	return nil
}

// foresee works out what the apply phase would do, and whether a guard would refuse it.
func (t *task) foresee(ctx context.Context) error {
	sample := t.result.Sample
	if err := t.noteRefusal(t.checkPrepared(ctx)); err != nil {
		return err
	}
	inBulk, err := t.foreseeCommit(ctx)
	if err != nil {
		return err
	}
	if t.guard.Limits.Reload && !t.plan.Has(t.sparesTheScope) {
		if inBulk, err = t.guard.RowsInScope(ctx); err != nil {
			return err
		}
	}
	if err := t.readFlags(ctx); err != nil {
		return err
	}
	if err := t.readSample(ctx); err != nil {
		return err
	}
	writesUnforeseen := false
	for step := range t.plan.Each(plan.Apply, plan.Staged) {
		if !step.Effect.Foreseen {
			sample.Unpredicted = append(sample.Unpredicted, step.Name)
			writesUnforeseen = writesUnforeseen || step.Effect.Target != nil && (step.Effect.Target.Named || step.Effect.Loses())
		}
	}
	sample.CannotTell = t.plan.Preview.Counts.SQL == "" || writesUnforeseen && !t.guard.Wrote()
	t.guard.Deleted += inBulk
	return t.noteRefusal(t.guard.ForeseeCascades(ctx))
}

// foreseeCommit returns the rows that the first step to move any would take out.
// It cannot count tables that a withheld step would have filled.
func (t *task) foreseeCommit(ctx context.Context) (int64, error) {
	for step := range t.plan.Each(plan.Apply, plan.Staged) {
		if c := step.Effect.Commit; c != nil && t.guard.Moves(c) && len(t.result.Sample.Unpredicted) == 0 {
			rows, err := t.guard.ForeseeCommit(ctx, step)
			return rows, t.noteRefusal(err)
		}
		if len(step.Effect.Objects) > 0 && !step.Effect.Foreseen {
			break
		}
	}
	return 0, nil
}

// mayRun is false of a step that waits for rows of the prepare phase, and has got none.
func (t *task) mayRun(step *plan.Step) bool {
	return step.When.IfRows == nil || slices.ContainsFunc(step.When.IfRows, func(name string) bool {
		rows, ran := t.stepRows[name]
		return rows > 0 || !ran
	})
}

func (t *task) sparesTheScope(step *plan.Step) bool {
	return step.Effect.Target != nil && step.Effect.Target.Empties && !t.mayRun(step)
}

// applies reports whether the apply phase has a step that may act on the rows for a total.
func (t *task) applies(counter plan.Counter) bool {
	return t.plan.Has(func(s *plan.Step) bool {
		e := &s.Effect
		runs := s.Phase == plan.Apply && s.When.Path != plan.Direct && t.mayRun(s)
		return runs && (e.Counter == counter || !e.Foreseen && e.Target != nil && (e.Counter == "" || e.Target.Merges()))
	})
}

func (t *task) readFlags(ctx context.Context) error {
	if t.plan.Preview.Counts.SQL == "" {
		return nil
	}
	counts, err := t.fetch(ctx, nil, t.plan.Preview.Counts, 100)
	if err != nil {
		return err
	}
	for _, row := range counts.Rows {
		counter := map[string]plan.Counter{"I": plan.Inserted, "U": plan.Updated, "D": plan.Deleted}[row[0].Text]
		if rows, _ := strconv.ParseInt(row[1].Text, 10, 64); counter != "" && t.applies(counter) {
			*t.guard.Of(counter) += rows
		}
	}
	return nil
}

func (t *task) readSample(ctx context.Context) error {
	queries, totals, sample := t.plan.Preview, t.guard.Totals, t.result.Sample
	for _, kind := range []struct {
		count int64
		query plan.Statement
		rows  **Rows
	}{
		{totals.Inserted, queries.Inserts, &sample.Inserts}, {totals.Updated, queries.Updates, &sample.Updates},
		{totals.Deleted, queries.Deletes, &sample.Deletes}, {totals.Rejected, queries.Rejects, &sample.Rejects},
	} {
		if kind.count == 0 || kind.query.SQL == "" {
			continue
		}
		found, err := t.fetch(ctx, nil, kind.query, sampleRows)
		if err != nil {
			return err
		}
		*kind.rows = RowsOf(found)
	}
	if updates := sample.Updates; updates != nil {
		half := len(updates.Columns) / 2
		updates.Columns, updates.Key = updates.Columns[:half], t.plan.Key
		for i, row := range updates.Rows {
			updates.Rows[i], updates.Old = row[:half], append(updates.Old, row[half:])
		}
	}
	return nil
}
