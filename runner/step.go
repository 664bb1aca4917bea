package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"km/km/plan"
	"km/km/schema"
	"km/runner/driver"
	"km/runner/internal/guard"
	"km/runner/internal/transfer"
)

func (t *task) runOpening(ctx context.Context) error {
	return t.runPhase(ctx, plan.Prepare, plan.Opening)
}

func (t *task) runPhase(ctx context.Context, phase plan.Phase, path plan.Path) error {
	for step := range t.plan.Each(phase, path) {
		if err := t.runStep(ctx, step); err != nil {
			return err
		}
	}
	return nil
}

// hadRows reports whether any of some steps had rows. It is true of none.
func (t *task) hadRows(steps []string) bool {
	return steps == nil || slices.ContainsFunc(steps, func(name string) bool { return t.stepRows[name] > 0 })
}

func (t *task) isDue(step *plan.Step) bool {
	when := &step.When
	switch {
	case !when.Fits(t.known):
		return false
	case t.idle && when.Path == plan.Staged && (step.Phase == plan.Prepare || step.Phase == plan.Apply):
		return false
	case when.IfTotal != "" && *t.guard.Of(when.IfTotal) == 0:
		return false
	case !t.hadRows(when.IfRows):
		return false
	case when.UnlessEnforced && t.guard.Live != nil && t.guard.Live.IsUnique(t.plan.Key):
		return false
	case when.IfThere && !t.mayBeThere(step.Effect.Clears[0]), when.UnlessFew != nil && t.hasFewRows(when.UnlessFew):
		return false
	case when.UnlessWatched != "" && t.guard.Live != nil && t.guard.Live.Watches(when.UnlessWatched), when.InWholeGroup && t.watched:
		return false
	}
	return !when.UnlessExists || t.find(step.Effect.Creates) == nil
}

// runStep runs a step if its condition holds.
func (t *task) runStep(ctx context.Context, step *plan.Step) error {
	if !step.When.Fits(t.known) { // its other form may have run
		return nil
	}
	if !t.isDue(step) {
		delete(t.stepRows, step.Name) // a CKM that is called twice has each name twice
		return nil
	}
	return t.perform(ctx, step)
}

// perform runs a step under the guard, and reports it.
func (t *task) perform(ctx context.Context, step *plan.Step) error {
	start := time.Now()
	t.observe(Event{Step: step.Name})
	rows, err := t.confirmed(ctx, step, func() (int64, error) { return t.measured(ctx, step) })
	if t.isProcedure() && err == nil {
		t.noteProcedureStep(step)
	}
	return t.report(step, start, rows, err)
}

func (t *task) measured(ctx context.Context, step *plan.Step) (int64, error) {
	ctx = driver.OnWait(ctx, func(message string) { t.observe(Event{Step: step.Name, Waiting: message}) })
	return t.guard.Measure(ctx, step, func() (int64, error) { return t.tolerantly(ctx, step) })
}

func (t *task) report(step *plan.Step, start time.Time, rows int64, err error) error {
	ended := StepResult{Name: step.Name, Rows: rows, Seconds: seconds(time.Since(start)), step: step}
	if err != nil {
		ended.Error, ended.SQL = err.Error(), step.Main().SQL
		if query, ok := errors.AsType[*transfer.QueryError](err); ok {
			ended.SQL = query.SQL
		}
		err = &StepError{step.Name, ended.SQL, err}
	}
	t.stepRows[step.Name] = rows
	t.result.Steps = append(t.result.Steps, ended)
	if mayBeRetried := step.Phase == plan.Apply && isAboutARow(err); err == nil || step.When.Path != plan.Direct && !mayBeRetried {
		t.observe(Event{Step: step.Name, Ended: &ended})
	}
	return err
}

// tolerantly runs a step, again and again if it repeats, and passes over the errors that it ignores.
func (t *task) tolerantly(ctx context.Context, step *plan.Step) (int64, error) {
	const maxRounds = 10_000
	ignored := step.Then.Ignore
	if name, live := step.Then.Constraint, t.guard.Live; name != "" && live != nil &&
		slices.ContainsFunc(live.Checks, func(check schema.Check) bool { return check.Name == name }) {
		ignored = append(slices.Clip(ignored), string(driver.BadValue))
	}
	return t.ignoring(ctx, ignored, func() (total int64, err error) {
		for range maxRounds {
			rows, err := t.act(ctx, step)
			if driver.KindOf(err) == driver.Denied && driver.Matches(err, step.Then.Ignore) {
				t.warnf("step %q was passed over: %s", step.Name, err)
			}
			if total += rows; err != nil || !step.Then.Repeat || rows == 0 {
				return total, err
			}
			delete(t.drawn, step)
		}
		return total, fmt.Errorf("it still changes rows after %d rounds", maxRounds)
	})
}

// ignoring turns some errors into no rows. In PostgreSQL any error spoils the transaction, unless there is a savepoint to go back to.
func (t *task) ignoring(ctx context.Context, ignored []string, do func() (int64, error)) (int64, error) {
	if len(ignored) == 0 {
		return do()
	}
	undo, err := t.sessions.Savepoint(ctx, "KM_STEP")
	if err != nil {
		return 0, err
	}
	rows, err := do()
	if driver.Matches(err, ignored) {
		return 0, undo()
	}
	return rows, err
}

// react gives the message that a step has for the case that it has rows. found, if set, holds the first of them.
func (t *task) react(step *plan.Step, rows int64, found *driver.Result) error {
	then := &step.Then
	if rows <= 0 || then.Refuse == "" && then.Warn == "" {
		return nil
	}
	detail := " (" + guard.Rows(rows) + ")"
	if found != nil {
		detail = examples(found)
	}
	if step.When.Linking && step.Phase == plan.Apply { // it stands in for the check of a deferred key
		return &driver.Error{Kind: driver.ForeignKey, Message: then.Refuse + detail}
	}
	if then.Refuse != "" {
		return &Refusal{Message: then.Refuse + detail, ByStep: true}
	}
	t.warnf("%s%s", then.Warn, detail)
	return nil
}

// examplesShown is how many of a query's rows go into its message.
const examplesShown = 3

// examples spells a query's first rows, unless all that it returns is a bare 1.
func examples(found *driver.Result) string {
	if name := found.Columns[0]; len(found.Columns) == 1 && (name == "1" || name == "?column?") {
		return ""
	}
	var rows []string
	for i, row := range RowsOf(found).Rows {
		var values []string
		for k, value := range row {
			values = append(values, fmt.Sprintf("%s = %.60s", found.Columns[k], *cmp.Or(value, new("NULL"))))
		}
		if i == examplesShown {
			values = []string{"and more"}
		}
		rows = append(rows, strings.Join(values, ", "))
	}
	return ": " + strings.Join(rows, "; ")
}
