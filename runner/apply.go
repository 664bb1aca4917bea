package runner

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"km/km/plan"
	"km/runner/driver"
)

// applyStep is a step of the apply phase, with the mapping that it belongs to.
type applyStep struct {
	job  *job
	step *plan.Step
}

// applyOrder merges the mappings' apply steps so that foreign keys hold
// throughout: deletes run children first, and all else parents first. Each
// mapping's own steps keep their order.
func (u *unit) applyOrder(path plan.Path) []applyStep {
	var leading, middle, trailing []applyStep
	for _, j := range u.jobs {
		var steps []applyStep
		for step := range j.steps(plan.Apply, path) {
			if !j.idle || step.Path == plan.Both {
				steps = append(steps, applyStep{j, step})
			}
		}
		writes := func(s applyStep) bool { return s.step.Counter == plan.Inserted || s.step.Counter == plan.Updated }
		from, to := 0, len(steps)
		if first := slices.IndexFunc(steps, writes); first < 0 {
			to = 0
		} else if slices.ContainsFunc(steps[:first], func(s applyStep) bool { return s.step.Loss != plan.NoLoss }) {
			from = first
		}
		for i := len(steps) - 1; i > from && !writes(steps[i]) && to > 0; i-- {
			to = i
		}
		leading, middle, trailing = slices.Concat(steps[:from], leading), append(middle, steps[from:to]...), slices.Concat(steps[to:], trailing)
	}
	return slices.Concat(leading, middle, trailing)
}

// apply changes the targets in one transaction, which also holds the record of its success.
func (u *unit) apply(ctx context.Context, path plan.Path) error {
	steps := u.applyOrder(path)
	if u.jobs[0].plan.Home().Dialect.OneWriter() {
		// Numbers are committed before they are used, and the one writer is about to be taken.
		for _, s := range steps {
			if err := u.on(s.job, func() error { return s.job.reserve(ctx, s.step) }); err != nil {
				return &StepError{s.step.Name, s.step.SQL, err}
			}
		}
	}
	if err := u.begin(ctx); err != nil {
		return err
	}
	for _, s := range steps {
		var err error
		if s.step.Commits {
			err = u.applyAndCommit(ctx, s)
		} else {
			err = u.on(s.job, func() error { return s.job.step(ctx, s.step) })
		}
		if err != nil {
			return err
		}
	}
	if err := u.each(ctx, (*job).checkLoss); err != nil {
		return err
	}
	if err := u.each(ctx, (*job).recordSuccess); err != nil {
		return err
	}
	err := u.commit(ctx, Changed)
	u.committed = err == nil
	return err
}

// applyAndCommit runs a step that ends the transaction, and begins another behind it.
func (u *unit) applyAndCommit(ctx context.Context, s applyStep) error {
	if err := u.each(ctx, (*job).checkLoss); err != nil {
		return err
	}
	if err := u.commit(ctx, PartlyChanged); err != nil {
		return err
	}
	if err := u.on(s.job, func() error { return s.job.step(ctx, s.step) }); err != nil {
		return err
	}
	s.job.result.Effect = PartlyChanged
	return u.begin(ctx)
}

func (u *unit) begin(ctx context.Context) error {
	err := u.home.Begin(ctx, driver.Durable)
	u.inTransaction = err == nil
	return err
}

func (u *unit) commit(ctx context.Context, effect Effect) error {
	for _, lock := range u.locks {
		if err := lock.Check(ctx); err != nil {
			return fmt.Errorf("the target's lock was lost, so another run may have begun: %w", err)
		}
	}
	if err := context.Cause(ctx); err != nil {
		return err
	}
	// Past this point a cancellation could only blur the outcome.
	patient, cancel := graceful(ctx)
	defer cancel()
	err := u.home.Commit(patient)
	if refused, ok := errors.AsType[*driver.Error](err); ok && refused.Kind != driver.Lost {
		return fmt.Errorf("commit: %w", err)
	}
	u.inTransaction = false
	for _, j := range u.jobs {
		switch {
		case err != nil:
			j.result.Effect = Unknown
		case j.wrote() || j.result.Effect == PartlyChanged:
			j.result.Effect = effect
		}
	}
	if err != nil {
		return fmt.Errorf("the connection was lost during the commit, so the outcome is unknown: the target is wholly old or wholly new, "+
			"and `km history %s` lists the mapping only if it is new: %w", u.RunID, err)
	}
	return nil
}

func (u *unit) rollback(ctx context.Context) {
	if !u.inTransaction {
		return
	}
	u.inTransaction = false
	if err := u.home.Rollback(ctx); err != nil {
		u.discardHome() // the server rolls back what a closed connection leaves
	}
}
