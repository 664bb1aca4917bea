package runner

import (
	"cmp"
	"context"
	"slices"

	"km/km/plan"
)

// load brings the group's targets in step with their sources.
func (g *group) load(ctx context.Context) {
	err := g.open(ctx, "")
	if err == nil {
		err = g.each(ctx, (*task).claim, (*task).readHistory)
	}
	if g.owned = err == nil; g.owned {
		err = g.change(ctx)
	}
	if err == nil {
		g.finish(ctx)
	}
	tidyUp := func(ctx context.Context) {
		g.runFailure(ctx)
		g.cleanUp(ctx)
	}
	g.close(ctx, err, tidyUp, (*task).describeDamage, (*task).record)
}

// change runs the prepare and apply phases, unless an earlier attempt at this run has committed them.
func (g *group) change(ctx context.Context) error {
	if g.committed = g.resume(); g.committed {
		return nil
	}
	if err := g.each(ctx, (*task).checkSpared, (*task).checkTables, (*task).checkColumns, (*task).evolve); err != nil {
		return err
	}
	if err := g.each(ctx, (*task).checkQueries, (*task).runOpening); err != nil {
		return err
	}
	if loaded, err := g.loadDirectly(ctx); loaded || err != nil {
		return err
	}
	if err := g.each(ctx, (*task).prepareAhead, g.standInForSiblings, (*task).prepareLinking); err != nil {
		return err
	}
	if !slices.ContainsFunc(g.tasks, func(t *task) bool { return t.plan.Late }) {
		g.sessions.EndSnapshots(ctx)
	}
	return g.applyWithoutRefused(ctx)
}

// prepareAhead does what it can of the prepare phase before the transaction begins.
func (t *task) prepareAhead(ctx context.Context) error {
	if t.plan.Late {
		return t.stageIdleParents(ctx)
	}
	return t.prepare(ctx)
}

// finish runs each task's finish phase. One that fails is no reason for the others not to.
func (g *group) finish(ctx context.Context) {
	for _, t := range g.tasks {
		if !t.result.Resumed {
			err := g.on(t, func() error { return t.runPhase(ctx, plan.Finish, plan.Staged) })
			t.lateErr = cmp.Or(t.lateErr, withCause(err, context.Cause(ctx)))
		}
	}
}

// prepare runs a task's prepare phase on the staged path.
func (t *task) prepare(ctx context.Context) error {
	for step := range t.plan.Each(plan.Prepare, plan.Staged) {
		if step.When.Linking {
			continue
		}
		if _, executes := step.Action.(plan.Execute); executes {
			if rows, done := t.prepared[step.Name]; done {
				t.stepRows[step.Name] = rows
				continue
			}
		}
		if _, compares := step.Action.(plan.Compare); !compares && t.isDue(step) && step.When.Path == plan.Staged && !t.staged {
			if err := t.stageIdleParents(ctx); err != nil {
				return err
			}
			t.staged = true
		}
		if err := t.runStep(ctx, step); err != nil {
			return err
		}
	}
	if err := t.checkPrepared(ctx); err != nil {
		return err
	}
	return t.expectRows(ctx)
}

// stageIdleParents makes the empty flow tables that a task's checks of foreign keys read.
func (t *task) stageIdleParents(ctx context.Context) error {
	for _, parent := range t.parents {
		if !parent.idle || parent.staged {
			continue
		}
		for step := range parent.plan.Each(plan.Prepare, plan.Staged) {
			e, flow := &step.Effect, parent.plan.Work.Flow
			if e.Creates.MayBe(flow) || e.OnlyDrops && flow.Among(e.Clears) && (!step.When.IfThere || parent.mayBeThere(flow)) {
				if err := parent.perform(ctx, step); err != nil {
					return err
				}
			}
		}
		parent.staged = true
	}
	return nil
}
