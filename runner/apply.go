package runner

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"km/km/plan"
	"km/km/schema"
	"km/runner/internal/session"
)

// applyStep is a step of the apply phase, with the task that it belongs to. With no Step, it is where a late task is staged.
type applyStep struct {
	*plan.Step
	task *task
}

func (s applyStep) writes() bool {
	return s.Effect.Counter == plan.Inserted || s.Effect.Counter == plan.Updated || s.Effect.Vacates
}

func (s applyStep) removes() bool { return s.Effect.Target != nil && s.Effect.Target.Removes }

func (s applyStep) empties() bool { return s.Effect.Target != nil && s.Effect.Target.Empties }

// applyOrder merges the tasks' apply steps so that foreign keys hold throughout: deletes
// run children first, and all else parents first. Each task's own steps keep their order.
func (g *group) applyOrder(path plan.Path) []applyStep {
	var leading, middle, linking, trailing []applyStep
	isLate := func(t *task) bool { return t.plan.Late }
	isEarly := func(t *task) bool { return !t.plan.Late }
	tasks := slices.Concat(slices.DeleteFunc(slices.Clone(g.tasks), isLate), slices.DeleteFunc(slices.Clone(g.tasks), isEarly))
	for i, t := range tasks {
		if t.plan.Late { // it is to see the deletes too, wherever they need not wait for it
			awaited := referredToBy(tasks[i:], tasks[:i])
			for _, later := range []*[]applyStep{&linking, &trailing} {
				middle = append(middle, slices.DeleteFunc(slices.Clone(*later), func(s applyStep) bool { return awaited[s.task] })...)
				*later = slices.DeleteFunc(*later, func(s applyStep) bool { return !awaited[s.task] })
			}
		}
		var steps []applyStep
		for step := range t.plan.Each(plan.Apply, path) {
			if step.When.Linking {
				linking = append(linking, applyStep{step, t})
			} else if !t.idle || step.When.Path == plan.Both {
				steps = append(steps, applyStep{step, t})
			}
		}
		from, to := writingSpan(steps)
		if t.isProcedure() { // those behind it are to see all that it does
			from, to = 0, len(steps)
		}
		if t.plan.Late { // only emptying can do without the flow table
			for from = 0; from < len(steps) && steps[from].empties(); {
				from++
			}
			to, middle = max(from, to), append(middle, applyStep{task: t})
		}
		leading, trailing = slices.Concat(steps[:from], leading), slices.Concat(steps[to:], trailing)
		middle = append(middle, steps[from:to]...)
	}
	return slices.Concat(leading, middle, linking, trailing)
}

// referredToBy returns the candidates whose targets some tasks' targets refer to or are, directly or through each other.
func referredToBy(tasks, candidates []*task) map[*task]bool {
	found := map[*task]bool{}
	for open := slices.Clone(tasks); len(open) > 0; open = open[1:] {
		for _, parent := range candidates {
			if !found[parent] && (parent.target == open[0].target || open[0].refersTo(parent)) {
				found[parent], open = true, append(open, parent)
			}
		}
	}
	return found
}

func (t *task) refersTo(parent *task) bool {
	return slices.ContainsFunc(parent.referrers(), func(key schema.ForeignKey) bool {
		return key.Child.MayBe(t.target) || t.target.Among(key.ChildWholes)
	})
}

// writingSpan finds the steps from the first insert or update to the last. It starts at the very first step unless one before it deletes.
func writingSpan(steps []applyStep) (from, to int) {
	for i, s := range steps {
		if !s.writes() {
			continue
		}
		if to == 0 && slices.ContainsFunc(steps[:i], applyStep.removes) {
			from = i
		}
		to = i + 1
	}
	return from, to
}

// apply changes the targets in one transaction, which also holds the record of its success.
func (g *group) apply(ctx context.Context, path plan.Path) error {
	steps := g.applyOrder(path)
	if err := g.reserveAhead(ctx, steps); err != nil {
		return err
	}
	if err := g.begin(ctx); err != nil {
		return err
	}
	for _, s := range steps {
		if err := g.runApplyStep(ctx, s); err != nil {
			return err
		}
	}
	if g.search.foundMore {
		return errReplay
	}
	checkLoss := (*task).checkLoss
	if g.exposed {
		checkLoss = (*task).noteLoss
	}
	if err := g.each(ctx, checkLoss, (*task).recordSuccess); err != nil {
		return err
	}
	if err := g.commit(ctx); err != nil {
		return err
	}
	g.committed = true
	for _, t := range g.tasks {
		t.noteSuccess()
	}
	return nil
}

func (g *group) begin(ctx context.Context) error {
	err := g.sessions.Begin(ctx)
	switch {
	case err != nil:
		return err
	case g.defers():
		err = g.sessions.Main.Defer(ctx, true)
	case g.search.atOnce:
		err = g.sessions.Main.Defer(ctx, false)
	}
	if err != nil {
		return err
	}
	return g.each(ctx, func(t *task, ctx context.Context) error {
		if t.plan.Late {
			return nil
		}
		return t.setAsideRefused(ctx)
	})
}

func (g *group) defers() bool {
	return slices.ContainsFunc(g.tasks, func(t *task) bool { return t.plan.Defers })
}

func (g *group) runApplyStep(ctx context.Context, s applyStep) error {
	switch {
	case s.Step == nil:
		return g.on(s.task, func() error {
			if err := s.task.prepare(ctx); err != nil {
				return err
			}
			return s.task.setAsideRefused(ctx)
		})
	case s.Effect.Commit != nil && g.search.foundMore:
		return errReplay
	case s.Effect.Commit != nil:
		g.search = search{over: true}
		return g.runAndCommit(ctx, s)
	case g.search.begun && s.Effect.ByFlow && s.task.plan.Replay != nil:
		return g.on(s.task, func() error { return g.runOrSift(ctx, s) })
	}
	return g.runInTransaction(ctx, s)
}

// reserveAhead is for a database with one writer: numbers are committed before they are used, and that writer is about to be taken.
func (g *group) reserveAhead(ctx context.Context, steps []applyStep) error {
	for _, s := range steps {
		if !s.task.plan.OwnConnection().Dialect.OneWriter() {
			return nil
		}
		if s.task.plan.Late {
			continue
		}
		if err := g.on(s.task, func() error { return s.task.reserve(ctx, s.Step) }); err != nil {
			return &StepError{s.Name, s.Main().SQL, err}
		}
	}
	return nil
}

func (g *group) runInTransaction(ctx context.Context, s applyStep) error {
	return g.on(s.task, func() error {
		if g.exposed {
			return s.task.runOrWithhold(ctx, s.Step)
		}
		return s.task.runStep(ctx, s.Step)
	})
}

func (t *task) checkLoss(ctx context.Context) error { return t.guard.CheckLoss(ctx) }

// commit ends the transaction. What it has changed is a part of the whole, until noteSuccess says otherwise.
func (g *group) commit(ctx context.Context) error {
	err := g.sessions.Commit(ctx)
	unknown := errors.Is(err, session.ErrOutcomeUnknown)
	if err != nil && !unknown {
		return err
	}
	for _, t := range g.tasks {
		if t.durable = t.guard.Totals; unknown {
			t.result.Effect = Unknown
		} else if t.guard.Wrote() {
			t.result.Effect = PartlyChanged
		}
	}
	if unknown {
		return fmt.Errorf("%w: the target is wholly old or wholly new, and `km history %s` lists the mapping only if it is new",
			err, g.tasks[0].run.options.RunID)
	}
	return nil
}
