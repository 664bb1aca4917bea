package runner

import (
	"context"
	"slices"

	"km/km/plan"
	"km/runner/internal/session"
)

// dropsAtOnce bounds the locks that one transaction of a cleanup holds.
const dropsAtOnce = 20

// cleanUp runs every cleanup step, whether or not the others work.
func (g *group) cleanUp(ctx context.Context) {
	if !g.owned {
		return
	}
	g.dropStandIns(ctx)
	for _, t := range g.tasks {
		t.tidyHeld(ctx)
	}
	for tasks := range slices.Chunk(g.tasks, dropsAtOnce) {
		if g.dropTogether(ctx, tasks) {
			continue
		}
		for _, t := range tasks {
			_ = g.on(t, func() error {
				t.runAll(ctx, plan.Cleanup, t.needsCleanup)
				return nil
			})
		}
	}
}

func (t *task) needsCleanup(step *plan.Step) bool { return !t.result.Resumed && !t.mustSpare(step) }

// runAll runs the wanted steps of a phase in which an error is only a warning.
func (t *task) runAll(ctx context.Context, phase plan.Phase, wanted func(*plan.Step) bool) {
	for step := range t.plan.Each(phase, plan.Staged) {
		if !wanted(step) {
			continue
		}
		if err := t.runStep(ctx, step); err != nil {
			t.warnf("%s: %s", phase, err)
		}
	}
}

// dropTogether runs cleanups that only drop tables in one transaction, because
// PostgreSQL walks all its buffers at each commit that drops any. It reports whether that worked.
func (g *group) dropTogether(ctx context.Context, tasks []*task) bool {
	doesMore := func(t *task) bool {
		return t.plan.Has(func(s *plan.Step) bool {
			return s.Phase == plan.Cleanup && (!s.Effect.OnlyDrops || s.Main().Connection != t.plan.Connection || !t.needsCleanup(s))
		})
	}
	undoesDDL := tasks[0].plan.OwnConnection().Dialect.UndoesDDL()
	if len(tasks) == 1 || !slices.ContainsFunc(tasks, (*task).hasMoreToDo) || !undoesDDL || slices.ContainsFunc(tasks, doesMore) {
		return false
	}
	return session.InTransaction(ctx, g.sessions.Main, func() error {
		for _, t := range tasks {
			if err := g.on(t, func() error { return t.runPhase(ctx, plan.Cleanup, plan.Staged) }); err != nil {
				return err
			}
		}
		return nil
	}) == nil
}
