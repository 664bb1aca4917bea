package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"km/km/plan"
	"km/km/schema"
	"km/runner/internal/session"
)

// group is what shares one transaction: one mapping, or several with parents first.
type group struct {
	queued
	tasks    []*task
	sessions *session.Set

	culprit   *task // the one that was at work last, and so has the blame for an error
	owned     bool  // the work tables are known to be km's own
	exposed   bool  // rows have left a target for good, so a rollback would make things worse
	committed bool
	search    search
	standIns  []plan.Sibling // whose flow tables it has made
}

// stage is a part of a run that is done for one task after another.
type stage func(*task, context.Context) error

// each takes all tasks through each stage in turn, as far as the first error.
func (g *group) each(ctx context.Context, stages ...stage) error {
	for _, do := range stages {
		for _, t := range g.tasks {
			if err := g.on(t, func() error { return do(t, ctx) }); err != nil {
				return err
			}
		}
	}
	return nil
}

// on does some of a task's work, and books the time to it.
func (g *group) on(t *task, do func() error) error {
	start := time.Now()
	g.culprit = t
	err := do()
	t.spent += time.Since(start)
	return err
}

// open takes each target's lock, whose name gets a prefix, and reads the dictionaries.
func (g *group) open(ctx context.Context, lockPrefix string) error {
	if g.culprit = g.tasks[0]; ctx.Err() != nil {
		return fmt.Errorf("not started: %w", context.Cause(ctx))
	}
	err := g.checkKept(ctx) // first, since a lock may need a table too
	if err == nil {
		err = g.each(ctx, func(t *task, ctx context.Context) error { return t.open(ctx, lockPrefix) })
	}
	targets, lookers := map[schema.Name]bool{}, slices.DeleteFunc(slices.Clone(g.tasks), (*task).keepsToItself)
	for _, t := range g.tasks {
		targets[t.target] = true
		t.watched = slices.ContainsFunc(lookers, func(other *task) bool { return other != t })
		t.guard.Fellow = func(table schema.Name) bool { return targets[table] && table != t.target }
	}
	return err
}

// keepsToItself reports whether a task reads no table in the transaction but its target and km's own.
func (t *task) keepsToItself() bool {
	live := cmp.Or(t.guard.Live, &schema.Table{})
	return !t.plan.Late && !live.Intercepted && !live.View && t.plan.Siblings == nil &&
		!t.plan.Has(func(s *plan.Step) bool { return s.Effect.LooksAround && s.When.Path != plan.Direct })
}

// close rolls back what is open, tidies up, and frees the locks. tidyUp may clear the work tables only if g.owned still holds.
func (g *group) close(ctx context.Context, err error, tidyUp func(context.Context), last ...func(*task, context.Context)) {
	if !errors.Is(err, session.ErrOutcomeUnknown) {
		err = withCause(err, context.Cause(ctx))
	}
	g.conclude(err)
	tidy, cancel := session.Graceful(ctx)
	defer cancel()
	g.sessions.Rollback(tidy)
	g.sessions.EndSnapshots(tidy)
	// After a lost connection the work tables may be another run's, unless the locks can be taken again.
	g.owned = g.owned && (g.sessions.Works() && (g.committed || g.sessions.CheckLocks(tidy) == nil) || g.sessions.Regain(tidy))
	tidyUp(tidy)
	for _, t := range g.tasks {
		t.result.Seconds = seconds(t.spent)
		for _, do := range last {
			do(t, tidy)
		}
	}
	g.sessions.Release(tidy)
}

// withCause says why a step was cancelled, where the driver can only say that it was.
func withCause(err, cause error) error {
	if cause == nil || !errors.Is(err, context.Canceled) && !errors.Is(err, context.DeadlineExceeded) {
		return err
	}
	if step, ok := errors.AsType[*StepError](err); ok {
		return &StepError{step.Step, step.SQL, cause}
	}
	return cause
}

// conclude sets the tasks' results from how the group ended.
func (g *group) conclude(err error) {
	for _, t := range g.tasks {
		t.dropDifferences()
		r := t.result
		if r.Totals = t.guard.Totals; g.sessions.InTransaction() { // what is about to be rolled back does not count
			r.Inserted, r.Updated, r.Deleted = t.durable.Inserted, t.durable.Updated, t.durable.Deleted
		}
		switch {
		case err != nil && t == g.culprit:
			t.fail(err)
		case err != nil && r.Effect == Unknown:
			t.fail(fmt.Errorf("it shares its transaction with %s, whose outcome is unknown", g.culprit.plan.Name))
		case err != nil && !g.committed && r.Effect == PartlyChanged:
			t.fail(fmt.Errorf("%s failed behind a step that committed a part of their group", g.culprit.plan.Name))
		case err != nil && !g.committed:
			r.Status, r.Error = Skipped, fmt.Sprintf("it shares its transaction with %s, which did not finish", g.culprit.plan.Name)
		case t.lateErr != nil:
			t.fail(t.lateErr)
		case r.Resumed:
			r.Status = Skipped
		case r.Rejected > 0:
			r.Status = Rejects
		default:
			r.Status = OK
		}
	}
}
