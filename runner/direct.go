package runner

import (
	"context"
	"errors"
	"maps"

	"km/km/plan"
	"km/runner/driver"
	"km/runner/internal/transfer"
)

// loadDirectly tries to fill empty targets straight from their sources. It
// reports false, with nothing changed, where the staged path has to be taken.
func (g *group) loadDirectly(ctx context.Context) (bool, error) {
	for _, t := range g.tasks {
		g.culprit = t
		if possible, err := t.mayLoadDirectly(ctx); err != nil || !possible {
			return false, err
		}
	}
	var startOver []func()
	for _, t := range g.tasks {
		startOver = append(startOver, t.bookmark())
	}
	err := g.each(ctx, func(t *task, ctx context.Context) error { return t.runPhase(ctx, plan.Prepare, plan.Direct) })
	if err == nil {
		for _, t := range g.tasks {
			t.prepared = maps.Clone(t.stepRows)
		}
		err = g.apply(ctx, plan.Direct)
	}
	if !isAboutARow(err) || ctx.Err() != nil || g.exposed {
		return err == nil, err
	}
	g.sessions.Rollback(ctx)
	g.sessions.EndSnapshots(ctx)
	g.search = search{}
	for _, forget := range startOver {
		forget()
	}
	if !g.sessions.Works() {
		return false, err
	}
	return false, nil
}

func isAboutARow(err error) bool {
	kind := driver.KindOf(err)
	return errors.Is(err, transfer.ErrBadRow) || kind == driver.Duplicate || kind == driver.ForeignKey || kind == driver.BadValue
}

// mayLoadDirectly reports whether the target is empty, and itself enforces every rule that the plan would check.
func (t *task) mayLoadDirectly(ctx context.Context) (bool, error) {
	p := t.plan
	switch {
	case !p.Has(func(s *plan.Step) bool { return s.When.Path == plan.Direct }), t.isNarrowed():
		return false, nil
	case p.Guard.NeedsSourceKey && t.known&plan.SourceKey == 0:
		return false, nil
	case t.guard.Live == nil:
		return true, nil
	case !t.guard.EnforcesModel(), t.guard.Live.Intercepted: // only the staged path can read its rows back
		return false, nil
	}
	if open, err := t.openRejects(ctx); open > 0 || err != nil { // only the work table tells which of them are read again
		return false, err
	}
	found, err := t.fetch(ctx, nil, p.Guard.AnyRow, 1)
	return err == nil && len(found.Rows) == 0, err
}

// bookmark returns a way to forget all that the task does from here on, once that has been rolled back.
func (t *task) bookmark() (forget func()) {
	tally, steps, set, rows := t.guard.Tally, len(t.result.Steps), maps.Clone(t.set), maps.Clone(t.stepRows)
	warnings, idle, staged := len(t.result.Warnings), t.idle, t.staged
	return func() {
		t.guard.Tally, t.result.Steps, t.set, t.stepRows = tally, t.result.Steps[:steps], maps.Clone(set), maps.Clone(rows)
		t.result.Warnings, t.idle, t.staged = t.result.Warnings[:warnings], idle, staged
		clear(t.drawn) // some may have been rolled back too
	}
}
