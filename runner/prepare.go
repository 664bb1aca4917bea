package runner

import (
	"context"
	"slices"
	"time"

	"km/km/plan"
)

// prepare runs the prepare phase of the staged path. Where the plan allows, it
// first compares the two sides, since with no difference there is nothing to stage.
func (j *job) prepare(ctx context.Context) error {
	defer j.dropComparison()
	looked := false
	for step := range j.steps(plan.Prepare, plan.Staged) {
		if step.Path != plan.Both && !looked {
			looked = true
			if err := j.lookAhead(ctx); err != nil {
				return err
			}
			if !j.idle {
				if err := j.stageIdleParents(ctx); err != nil {
					return err
				}
			}
		}
		if !j.idle || step.Path == plan.Both {
			if err := j.step(ctx, step); err != nil {
				return err
			}
		}
	}
	j.staged = !j.idle
	return nil
}

func (j *job) lookAhead(ctx context.Context) error {
	i := slices.IndexFunc(j.plan.Steps, func(s plan.Step) bool { return s.LooksAhead })
	if i < 0 {
		return nil
	}
	step, start := &j.plan.Steps[i], time.Now()
	j.Observe(Event{Mapping: j.plan.Name, Step: step.Name})
	err := j.reserve(ctx, step)
	if err == nil {
		err = j.readBothSides(ctx, step)
	}
	if err == nil {
		c := j.comparison
		c.elapsed, j.idle = time.Since(start), c.Same() && (!step.KeepsVanished || !c.Target.HasMarks())
	}
	if err != nil || j.idle {
		return j.endStep(step, start, 0, err)
	}
	return nil
}

// stageIdleParents makes the empty flow tables that this mapping's checks of foreign keys read.
func (j *job) stageIdleParents(ctx context.Context) error {
	for _, parent := range j.jobs {
		if !parent.idle || parent.staged || !slices.Contains(j.plan.After, parent.plan.Name) {
			continue
		}
		for step := range parent.steps(plan.Prepare, plan.Staged) {
			if step.Writes == parent.plan.Work.Flow && step.IsDDL {
				if err := parent.step(ctx, step); err != nil {
					return err
				}
			}
		}
		parent.staged = true
	}
	return nil
}
